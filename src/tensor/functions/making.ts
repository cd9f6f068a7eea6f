// Functions that make tensors.
import { refuseSurplus } from '../../core/surplus.ts';
import { type Overloading, overloaded } from '../operands/overloads.ts';
import {
  type AnyFloat,
  type ComplexType,
  type DType,
  type DefaultFloat,
  type DefaultInteger,
  defaultFloat,
} from '../../core/dtype.ts';
import type { ComplexNumber } from '../../core/elements.ts';
import type { Shape } from '../../core/shape.ts';
import { constant } from '../../expr/leaves.ts';
import { broadcast } from '../../expr/views.ts';
import {
  type DTypeOptions,
  checkFunction,
  dtypeOption,
  flagArgument,
  inexactTypeArgument,
  optionalDType,
  optionsArgument,
  shapeArgument,
} from '../operands/checks.ts';
import { nodeFrom } from '../operands/operand.ts';
import type { Common, Integral, KindOf, Leaves, Made, Nested, Same, TensorLike } from '../operands/types.ts';
import * as generators from '../operations/generators.ts';
import * as making from '../operations/making.ts';
import { type IndexOptions, modeArgument } from '../operations/index-ranges.ts';
import { type TriangleOptions, triangleIndices } from '../operations/repeat.ts';
import { Tensor } from '../tensor.ts';

/** The options of `tensor`. */
export interface TensorOptions<D extends DType = DType> {
  /** The type of the elements. `'stored'` keeps that of a typed array of 8 or 16 bits, which is otherwise widened. */
  dtype?: D | 'stored';
  /** A shape for the data's elements, taken in row-major order. One length may be -1. */
  shape?: number | Shape;
}

/** The options of `eye`. */
export interface EyeOptions<D extends DType = DType> extends DTypeOptions<D> {
  /** The number of columns, if it is not the number of rows. */
  columns?: number;
  /** Which diagonal holds the ones: above the main one if positive. */
  offset?: number | bigint;
}

/** The options of `linspace`. */
export interface LinspaceOptions<D extends AnyFloat | ComplexType = AnyFloat | ComplexType> extends DTypeOptions<D> {
  /** Whether `stop` is the last value, as it is by default. */
  endpoint?: boolean;
}

/** A tensor with a copy of a typed array, in that array's own type, however narrow. */
export function tensor(data: TensorLike, options: TensorOptions & { dtype: 'stored' }): Tensor;
/**
 * A tensor with a copy of the data: a number, nested arrays, a typed array or another tensor. Plain numbers make `float64`,
 * booleans make `bool`, and a typed array keeps its type, widened to 32 bits.
 */
export function tensor<T extends TensorLike, D extends DType = Made<KindOf<T>>>(
  data: T,
  options?: TensorOptions<D>,
): Tensor<NoInfer<D>>;
/** Nested arrays that hold tensors, joined as by `stack`: `tensor([[c, s.neg()], [s, c]])`. It is lazy and differentiable. */
export function tensor<T extends readonly Nested<TensorLike>[], D extends DType = Made<Common<Leaves<T>, Leaves<T>>>>(
  data: T,
  options?: TensorOptions<D>,
): Tensor<NoInfer<D>>;
export function tensor(data: unknown, options?: TensorOptions): Tensor {
  refuseSurplus('tensor', arguments, 2);
  return new Tensor(making.tensor(data, options, defaultFloat));
}

/** A tensor of zeros, `float64` by default. */
export function zeros<D extends DType = DefaultFloat>(
  shape: number | Shape,
  options?: DTypeOptions<D>,
): Tensor<NoInfer<D>> {
  refuseSurplus('zeros', arguments, 2);
  return new Tensor(constant(0, dtypeOption('zeros', options) ?? defaultFloat, shapeArgument('zeros', shape)));
}

/** A tensor of ones, `float64` by default. */
export function ones<D extends DType = DefaultFloat>(
  shape: number | Shape,
  options?: DTypeOptions<D>,
): Tensor<NoInfer<D>> {
  refuseSurplus('ones', arguments, 2);
  return new Tensor(constant(1, dtypeOption('ones', options) ?? defaultFloat, shapeArgument('ones', shape)));
}

/** A tensor filled with a value, which broadcasts to the shape. Its type is the one that `tensor(value)` would have. */
export function full<T extends TensorLike, D extends DType = Made<KindOf<T>>>(
  shape: number | Shape,
  value: T,
  options?: DTypeOptions<D>,
): Tensor<NoInfer<D>> {
  refuseSurplus('full', arguments, 3);
  return new Tensor(making.full(shape, value, options, defaultFloat));
}

/** The identity matrix of `n` rows, `float64` by default. */
export function eye<D extends DType = DefaultFloat>(n: number, options?: EyeOptions<D>): Tensor<NoInfer<D>> {
  refuseSurplus('eye', arguments, 2);
  const { columns = n, offset = 0, dtype } = optionsArgument('eye', options, ['columns', 'offset', 'dtype']);
  return new Tensor(generators.eye(n, columns, offset, optionalDType('eye', dtype) ?? defaultFloat));
}

/** 0, 1, 2 ... up to but without `stop`. Whole numbers make `int64`, and others `float64`. */
export function arange<D extends DType = DefaultInteger | DefaultFloat>(
  stop: number | bigint,
  options?: DTypeOptions<D>,
): Tensor<NoInfer<D>>;
/** From `start` up to but without `stop`, 1 apart. Whole numbers make `int64`, and others `float64`. */
export function arange<D extends DType = DefaultInteger | DefaultFloat>(
  start: number | bigint,
  stop: number | bigint,
  options?: DTypeOptions<D>,
): Tensor<NoInfer<D>>;
/** From `start` up to but without `stop`, `step` apart. Whole numbers make `int64`, and others `float64`. */
export function arange<D extends DType = DefaultInteger | DefaultFloat>(
  start: number | bigint,
  stop: number | bigint,
  step?: number | bigint,
  options?: DTypeOptions<D>,
): Tensor<NoInfer<D>>;
export function arange(...given: unknown[]): Tensor {
  return new Tensor(making.arange(given, defaultFloat));
}

/** `count` evenly spaced values whose ends are exactly `start` and `stop`, `float64` by default. */
export function linspace<D extends AnyFloat | ComplexType = DefaultFloat>(
  start: number,
  stop: number,
  count: number,
  options?: LinspaceOptions<D>,
): Tensor<NoInfer<D>>;
/** The same along a line in the complex plane. */
export function linspace<D extends ComplexType = ComplexType>(
  start: number | ComplexNumber,
  stop: number | ComplexNumber,
  count: number,
  options?: LinspaceOptions<D>,
): Tensor<NoInfer<D>>;
export function linspace(start: unknown, stop: unknown, count: number, options?: LinspaceOptions): Tensor {
  refuseSurplus('linspace', arguments, 4);
  const { endpoint = true, dtype } = optionsArgument('linspace', options, ['endpoint', 'dtype']);
  const closed = flagArgument('linspace', 'endpoint', endpoint);
  return new Tensor(making.linspace([start, stop], count, closed, inexactTypeArgument('linspace', dtype)));
}

/** The matrix with a vector on its diagonal, or the diagonal of a matrix. A positive `offset` is above the main one. */
export function diag<T extends TensorLike>(x: T, offset?: number | bigint): Tensor<Same<KindOf<T>>> {
  refuseSurplus('diag', arguments, 2);
  return new Tensor(generators.diag(x, offset));
}

/** A new last axis of length `count`, with 1 at each index and 0 elsewhere, `float64` by default. */
export function oneHot<D extends DType = DefaultFloat>(
  indices: Integral,
  count: number,
  options?: DTypeOptions<D> & IndexOptions,
): Tensor<NoInfer<D>>;
/** As for a tensor, with sharded indices. */
export function oneHot<S extends Overloading>(indices: S, count: number, options?: DTypeOptions & IndexOptions): S;
export function oneHot(indices: unknown, count: number, options?: DTypeOptions & IndexOptions): unknown {
  refuseSurplus('oneHot', arguments, 3);
  const { mode, ...typed } = optionsArgument('oneHot', options, ['dtype', 'mode']);
  const dtype = dtypeOption('oneHot', typed) ?? defaultFloat;
  return (
    overloaded('oneHot', indices, count, options) ??
    new Tensor(generators.oneHot(indices, count, dtype, modeArgument('oneHot', mode)))
  );
}

/**
 * A tensor whose elements are an expression of their indices. The function is called once, with a tensor of indices for
 * each axis. These are `int32` unless `dtype` says otherwise.
 */
export function fromFunction<T extends TensorLike, D extends DType = 'int32'>(
  shape: number | Shape,
  expression: (...indices: Tensor<NoInfer<D>>[]) => T,
  options?: DTypeOptions<D>,
): Tensor<Same<KindOf<T>>> {
  refuseSurplus('fromFunction', arguments, 3);
  const lengths = shapeArgument('fromFunction', shape);
  checkFunction('fromFunction', expression);
  const dtype = dtypeOption('fromFunction', options) ?? 'int32';
  const indices = lengths.map((_, axis) => new Tensor<D>(generators.coordinates(lengths, axis, dtype)));
  return new Tensor(broadcast('fromFunction', nodeFrom('fromFunction', expression(...indices)), lengths));
}

/** A tensor to assign to, whose elements mean nothing yet. It costs what `zeros` does. */
export function empty<D extends DType = DefaultFloat>(
  shape: number | Shape,
  options?: DTypeOptions<D>,
): Tensor<NoInfer<D>> {
  refuseSurplus('empty', arguments, 2);
  return new Tensor(constant(0, dtypeOption('empty', options) ?? defaultFloat, shapeArgument('empty', shape)));
}

/** Zeros in the shape of `x`, and by default in its type. */
export function zerosLike<T extends TensorLike, D extends DType = Made<KindOf<T>>>(
  x: T,
  options?: DTypeOptions<D>,
): Tensor<NoInfer<D>> {
  refuseSurplus('zerosLike', arguments, 2);
  return new Tensor(making.fullLike('zerosLike', x, 0, options));
}

/** Ones in the shape of `x`, and by default in its type. */
export function onesLike<T extends TensorLike, D extends DType = Made<KindOf<T>>>(
  x: T,
  options?: DTypeOptions<D>,
): Tensor<NoInfer<D>> {
  refuseSurplus('onesLike', arguments, 2);
  return new Tensor(making.fullLike('onesLike', x, 1, options));
}

/** As `empty`, in the shape of `x`, and by default in its type. */
export function emptyLike<T extends TensorLike, D extends DType = Made<KindOf<T>>>(
  x: T,
  options?: DTypeOptions<D>,
): Tensor<NoInfer<D>> {
  refuseSurplus('emptyLike', arguments, 2);
  return new Tensor(making.fullLike('emptyLike', x, 0, options));
}

/** A value broadcast to the shape of `x`, and by default converted to its type. */
export function fullLike<T extends TensorLike, D extends DType = Made<KindOf<T>>>(
  x: T,
  value: TensorLike,
  options?: DTypeOptions<D>,
): Tensor<NoInfer<D>> {
  refuseSurplus('fullLike', arguments, 3);
  return new Tensor(making.fullLike('fullLike', x, value, options));
}

/**
 * The rows and the columns of the upper triangle of a matrix of `n` rows: `x.index(...triuIndices(n))` lists its elements.
 */
export function triuIndices(
  n: number,
  offset?: number | bigint | TriangleOptions,
  options?: Omit<TriangleOptions, 'offset'>,
): [rows: Tensor<'int32'>, columns: Tensor<'int32'>] {
  refuseSurplus('triuIndices', arguments, 3);
  const [rows, columns] = triangleIndices('triuIndices', n, offset, options);
  return [new Tensor(rows), new Tensor(columns)];
}

/**
 * The rows and the columns of the lower triangle of a matrix of `n` rows: `x.index(...trilIndices(n))` lists its elements.
 */
export function trilIndices(
  n: number,
  offset?: number | bigint | TriangleOptions,
  options?: Omit<TriangleOptions, 'offset'>,
): [rows: Tensor<'int32'>, columns: Tensor<'int32'>] {
  refuseSurplus('trilIndices', arguments, 3);
  const [rows, columns] = triangleIndices('trilIndices', n, offset, options);
  return [new Tensor(rows), new Tensor(columns)];
}
