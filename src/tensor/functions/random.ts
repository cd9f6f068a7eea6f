// The `random` namespace.
import { type AnyFloat, type DefaultFloat, type IntegerType, computeTypeOf } from '../../core/dtype.ts';
import { DTypeError } from '../../core/errors.ts';
import { type Shape, checkLimits } from '../../core/shape.ts';
import { refuseSurplus } from '../../core/surplus.ts';
import { apply, convert } from '../../expr/elementwise.ts';
import type { Node } from '../../expr/node.ts';
import { broadcast } from '../../expr/views.ts';
import {
  type DTypeOptions,
  realTypeArgument,
  optionalDType,
  optionsArgument,
  shapeArgument,
  wholeArgument,
} from '../operands/checks.ts';
import { hostNumberArgument, storableNode } from '../operands/operand.ts';
import type { TensorLike } from '../operands/types.ts';
import * as draws from '../operations/random.ts';
import { Tensor } from '../tensor.ts';

/** A number, or the tensor that a number arrived as under `jit`. */
type Scalar = number | Tensor;

/** The options of every draw. */
export interface DrawOptions {
  /** A whole number that fixes the values, on every device. Without one, each call draws afresh. */
  seed?: Scalar;
  /** A whole number that picks one of the seed's independent sequences. It is 0 by default. */
  stream?: Scalar;
}

/** The options of `random.uniform`. */
export interface UniformOptions<D extends AnyFloat = AnyFloat> extends DrawOptions, DTypeOptions<D> {
  /** The least value, 0 by default. */
  low?: Scalar;
  /** The bound that values stay below, 1 by default. */
  high?: Scalar;
}

/** The options of `random.normal`. */
export interface NormalOptions<D extends AnyFloat = AnyFloat> extends DrawOptions, DTypeOptions<D> {
  /** The mean, 0 by default. It broadcasts to the shape. */
  mean?: TensorLike;
  /** The standard deviation, 1 by default. It broadcasts to the shape. */
  std?: TensorLike;
}

/** The options of `random.integers`. */
export interface IntegersOptions<D extends IntegerType = IntegerType> extends DrawOptions, DTypeOptions<D> {
  /** The least value, 0 by default. */
  low?: Scalar;
  /** The bound that values stay below. */
  high: Scalar;
}

/** Makes the draws that have no seed of their own repeat from here on. */
export function seed(value: number): void {
  refuseSurplus('random.seed', arguments, 1);
  draws.setSeed(value);
}

/** Values spread evenly over [low, high), `float64` by default. A seed gives the same bits on every device. */
export function uniform<D extends AnyFloat = DefaultFloat>(
  shape: number | Shape,
  options?: UniformOptions<D>,
): Tensor<NoInfer<D>> {
  refuseSurplus('random.uniform', arguments, 2);
  const name = 'random.uniform';
  const { low = 0, high = 1, ...rest } = optionsArgument(name, options, ['low', 'high', 'seed', 'stream', 'dtype']);
  const bounds = [hostNumberArgument(name, 'low', low), hostNumberArgument(name, 'high', high)];
  const draw = (): draws.Source => draws.sourceOf(name, rest.seed, rest.stream);
  return new Tensor(draws.uniform(shapeArgument(name, shape), bounds, realTypeArgument(name, rest.dtype), draw));
}

/** Normally distributed values, `float64` by default. A seed gives the same values, to rounding, on every device. */
export function normal<D extends AnyFloat = DefaultFloat>(
  shape: number | Shape,
  options?: NormalOptions<D>,
): Tensor<NoInfer<D>> {
  refuseSurplus('random.normal', arguments, 2);
  const name = 'random.normal';
  const { mean, std, ...rest } = optionsArgument(name, options, ['mean', 'std', 'seed', 'stream', 'dtype']);
  const lengths = shapeArgument(name, shape);
  const wanted = realTypeArgument(name, rest.dtype);
  const dtype = computeTypeOf(wanted);
  if (typeof std === 'number' && !(std >= 0)) throw new DTypeError(`${name}: std is from 0 up, not ${std}`);
  const [shift, scale] = [mean, std].map((given): Node | undefined =>
    given === undefined ? undefined : broadcast(name, storableNode(name, given, dtype), lengths),
  );
  const standard = draws.standardNormal(lengths, dtype, draws.sourceOf(name, rest.seed, rest.stream));
  const scaled = scale ? apply('mul', standard, scale) : standard;
  return new Tensor(convert(shift ? apply('add', scaled, shift) : scaled, wanted));
}

/** Whole numbers spread evenly over [low, high), `int32` by default. A seed gives the same values on every device. */
export function integers<D extends IntegerType = 'int32'>(
  shape: number | Shape,
  options: IntegersOptions<D>,
): Tensor<NoInfer<D>> {
  refuseSurplus('random.integers', arguments, 2);
  const name = 'random.integers';
  const { low = 0, high, ...rest } = optionsArgument(name, options, ['low', 'high', 'seed', 'stream', 'dtype']);
  const bounds = [hostNumberArgument(name, 'low', low), hostNumberArgument(name, 'high', high)];
  const draw = (): draws.Source => draws.sourceOf(name, rest.seed, rest.stream);
  return new Tensor(
    draws.integers(shapeArgument(name, shape), bounds, optionalDType(name, rest.dtype) ?? 'int32', draw),
  );
}

/** The numbers 0 to `n` - 1 in a random order. */
export function permutation(n: number, options?: DrawOptions): Tensor<'int32'> {
  refuseSurplus('random.permutation', arguments, 2);
  const name = 'random.permutation';
  const given = optionsArgument(name, options, ['seed', 'stream']);
  const [length] = checkLimits(name, [wholeArgument(name, 'the length', n, 0)]);
  return new Tensor(draws.permutation(length, draws.sourceOf(name, given.seed, given.stream)));
}
