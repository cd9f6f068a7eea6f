import type { AnyFloat, ComplexType, DType, DefaultInteger } from '../core/dtype.ts';
import type { Shape } from '../core/shape.ts';
import { refuseSurplus } from '../core/surplus.ts';
import {
  type EyeOptions,
  type LinspaceOptions,
  type TensorOptions,
  empty,
  eye,
  linspace,
  oneHot,
  ones,
  zeros,
} from './functions/making.ts';
import * as random from './functions/random.ts';
import { type DTypeOptions, realTypeArgument } from './operands/checks.ts';
import { isRecord } from './operands/structure.ts';
import type { Integral, KindOf, Made, Nested, TensorLike } from './operands/types.ts';
import type { IndexOptions } from './operations/index-ranges.ts';
import * as making from './operations/making.ts';
import { Tensor } from './tensor.ts';

type Size = number | Shape;

/** The functions that make tensors, with `F` as their default float. Each is otherwise the function of its name. */
export interface Makers<F extends AnyFloat> {
  /** Plain numbers make `F`. */
  tensor<T extends TensorLike, D extends DType = Made<KindOf<T>, F>>(
    data: T,
    options?: TensorOptions<D>,
  ): Tensor<NoInfer<D>>;
  /** Nested arrays that hold tensors. */
  tensor<D extends DType = DType>(data: readonly Nested<TensorLike>[], options?: TensorOptions<D>): Tensor<NoInfer<D>>;
  /** A plain number makes `F`. */
  full<T extends TensorLike, D extends DType = Made<KindOf<T>, F>>(
    shape: Size,
    value: T,
    options?: DTypeOptions<D>,
  ): Tensor<NoInfer<D>>;
  /** Zeros of `F`. */
  zeros<D extends DType = F>(shape: Size, options?: DTypeOptions<D>): Tensor<NoInfer<D>>;
  /** A tensor of `F` to assign to. */
  empty<D extends DType = F>(shape: Size, options?: DTypeOptions<D>): Tensor<NoInfer<D>>;
  /** Ones of `F`. */
  ones<D extends DType = F>(shape: Size, options?: DTypeOptions<D>): Tensor<NoInfer<D>>;
  /** The identity matrix of `F`. */
  eye<D extends DType = F>(n: number, options?: EyeOptions<D>): Tensor<NoInfer<D>>;
  /** Fractions make `F`, and whole numbers still make integers. */
  arange<D extends DType = DefaultInteger | F>(
    ...given: [...bounds: (number | bigint)[], options: DTypeOptions<D> | number | bigint]
  ): Tensor<NoInfer<D>>;
  /** Evenly spaced values of `F`. */
  linspace<D extends AnyFloat | ComplexType = F>(
    start: number,
    stop: number,
    count: number,
    options?: LinspaceOptions<D>,
  ): Tensor<NoInfer<D>>;
  /** Rows of `F` with a single 1. */
  oneHot<D extends DType = F>(
    indices: Integral,
    count: number,
    options?: DTypeOptions<D> & IndexOptions,
  ): Tensor<NoInfer<D>>;
  /** Draws of `F`. */
  readonly random: Omit<typeof random, 'uniform' | 'normal'> & {
    uniform<D extends AnyFloat = F>(shape: Size, options?: random.UniformOptions<D>): Tensor<NoInfer<D>>;
    normal<D extends AnyFloat = F>(shape: Size, options?: random.NormalOptions<D>): Tensor<NoInfer<D>>;
  };
}

/**
 * The makers with another default float: `const { tensor, zeros, random } = withDType('float32')`. Nothing else changes, so
 * each module may choose its own.
 */
export function withDType<F extends AnyFloat>(dtype: F): Makers<F> {
  refuseSurplus('withDType', arguments, 1);
  const float = realTypeArgument('withDType', dtype ?? null);
  /** `place` is that of the options. Whatever is wrong with them is left for the maker to refuse. */
  const defaulting =
    <Maker extends (...given: never[]) => unknown>(make: Maker, place: number) =>
    (...given: unknown[]): never => {
      const options = given[place] ?? {};
      if (isRecord(options)) given[place] = { ...options, dtype: options.dtype ?? float };
      return make(...(given as never[])) as never;
    };
  return {
    tensor(data: unknown, options?: TensorOptions) {
      refuseSurplus('tensor', arguments, 2);
      return new Tensor(making.tensor(data, options, float));
    },
    full(shape, value, options) {
      refuseSurplus('full', arguments, 3);
      return new Tensor(making.full(shape, value, options, float));
    },
    arange: (...given) => new Tensor(making.arange(given, float)),
    zeros: defaulting(zeros, 1),
    empty: defaulting(empty, 1),
    ones: defaulting(ones, 1),
    eye: defaulting(eye, 1),
    linspace: defaulting(linspace, 3),
    oneHot: defaulting(oneHot, 2),
    random: { ...random, uniform: defaulting(random.uniform, 1), normal: defaulting(random.normal, 1) },
  };
}
