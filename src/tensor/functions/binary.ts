// Elementwise functions of two tensors, which broadcast.
import { refuseSurplus } from '../../core/surplus.ts';
import type { Bits, Common, Inexact, Integral, Numeric, Same, TensorLike } from '../operands/types.ts';
import { elementwise } from '../operations/elementwise.ts';
import * as neighbours from '../operations/next-after.ts';
import { Tensor } from '../tensor.ts';

/** The sum, element by element. Operands broadcast. */
export function add<A extends TensorLike, B extends TensorLike>(a: A, b: B): Tensor<Same<Common<A, B>>> {
  refuseSurplus('add', arguments, 2);
  return new Tensor(elementwise('add', a, b));
}

/** The difference, element by element. */
export function sub<A extends TensorLike, B extends TensorLike>(a: A, b: B): Tensor<Numeric<Common<A, B>>> {
  refuseSurplus('sub', arguments, 2);
  return new Tensor(elementwise('sub', a, b));
}

/** The product, element by element. For matrices, see `matmul`. */
export function mul<A extends TensorLike, B extends TensorLike>(a: A, b: B): Tensor<Same<Common<A, B>>> {
  refuseSurplus('mul', arguments, 2);
  return new Tensor(elementwise('mul', a, b));
}

/** The quotient, element by element. Integers give `float64`. */
export function div<A extends TensorLike, B extends TensorLike>(a: A, b: B): Tensor<Inexact<Common<A, B>>> {
  refuseSurplus('div', arguments, 2);
  return new Tensor(elementwise('div', a, b));
}

/** The quotient rounded down. An integer divided by 0 gives 0. */
export function floorDiv<A extends TensorLike, B extends TensorLike>(a: A, b: B): Tensor<Numeric<Common<A, B>>> {
  refuseSurplus('floorDiv', arguments, 2);
  return new Tensor(elementwise('floorDiv', a, b));
}

/** The remainder of `floorDiv`, which has the divisor's sign. */
export function mod<A extends TensorLike, B extends TensorLike>(a: A, b: B): Tensor<Numeric<Common<A, B>>> {
  refuseSurplus('mod', arguments, 2);
  return new Tensor(elementwise('mod', a, b));
}

/** The power, element by element. An integer takes no negative power. */
export function pow<A extends TensorLike, B extends TensorLike>(a: A, b: B): Tensor<Numeric<Common<A, B>>> {
  refuseSurplus('pow', arguments, 2);
  return new Tensor(elementwise('pow', a, b));
}

/** The angle of the point whose y is `a` and whose x is `b`, from -π to π. */
export function atan2<A extends TensorLike, B extends TensorLike>(a: A, b: B): Tensor<Inexact<Common<A, B>>> {
  refuseSurplus('atan2', arguments, 2);
  return new Tensor(elementwise('atan2', a, b));
}

/** The root of the sum of two squares, with no overflow on the way. */
export function hypot<A extends TensorLike, B extends TensorLike>(a: A, b: B): Tensor<Inexact<Common<A, B>>> {
  refuseSurplus('hypot', arguments, 2);
  return new Tensor(elementwise('hypot', a, b));
}

/** The lesser of each pair, or NaN if either is NaN. */
export function minimum<A extends TensorLike, B extends TensorLike>(a: A, b: B): Tensor<Same<Common<A, B>>> {
  refuseSurplus('minimum', arguments, 2);
  return new Tensor(elementwise('minimum', a, b));
}

/** The greater of each pair, or NaN if either is NaN. */
export function maximum<A extends TensorLike, B extends TensorLike>(a: A, b: B): Tensor<Same<Common<A, B>>> {
  refuseSurplus('maximum', arguments, 2);
  return new Tensor(elementwise('maximum', a, b));
}

/** The magnitude of `a` with the sign of `b`. */
export function copySign<A extends TensorLike, B extends TensorLike>(a: A, b: B): Tensor<Inexact<Common<A, B>>> {
  refuseSurplus('copySign', arguments, 2);
  return new Tensor(elementwise('copySign', a, b));
}

/** The next float after `a` in the direction of `b`. */
export function nextAfter<A extends TensorLike, B extends TensorLike>(a: A, b: B): Tensor<Inexact<Common<A, B>>> {
  refuseSurplus('nextAfter', arguments, 2);
  return new Tensor(neighbours.nextAfter(a, b));
}

/** `log(exp(a) + exp(b))`, with no overflow. */
export function logAddExp<A extends TensorLike, B extends TensorLike>(a: A, b: B): Tensor<Inexact<Common<A, B>>> {
  refuseSurplus('logAddExp', arguments, 2);
  return new Tensor(elementwise('logAddExp', a, b));
}

/** Whether the elements are equal. NaN equals nothing. */
export function eq(a: TensorLike, b: TensorLike): Tensor<'bool'> {
  refuseSurplus('eq', arguments, 2);
  return new Tensor(elementwise('eq', a, b));
}

/** Whether the elements differ. NaN differs from everything. */
export function ne(a: TensorLike, b: TensorLike): Tensor<'bool'> {
  refuseSurplus('ne', arguments, 2);
  return new Tensor(elementwise('ne', a, b));
}

/** Where `a` is less than `b`. */
export function lt(a: TensorLike, b: TensorLike): Tensor<'bool'> {
  refuseSurplus('lt', arguments, 2);
  return new Tensor(elementwise('lt', a, b));
}

/** Where `a` is at most `b`. */
export function le(a: TensorLike, b: TensorLike): Tensor<'bool'> {
  refuseSurplus('le', arguments, 2);
  return new Tensor(elementwise('le', a, b));
}

/** Where `a` is greater than `b`. */
export function gt(a: TensorLike, b: TensorLike): Tensor<'bool'> {
  refuseSurplus('gt', arguments, 2);
  return new Tensor(elementwise('gt', a, b));
}

/** Where `a` is at least `b`. */
export function ge(a: TensorLike, b: TensorLike): Tensor<'bool'> {
  refuseSurplus('ge', arguments, 2);
  return new Tensor(elementwise('ge', a, b));
}

/** Logical and. Any value but 0 is true. */
export function and(a: TensorLike, b: TensorLike): Tensor<'bool'> {
  refuseSurplus('and', arguments, 2);
  return new Tensor(elementwise('and', a, b));
}

/** Logical or. Any value but 0 is true. */
export function or(a: TensorLike, b: TensorLike): Tensor<'bool'> {
  refuseSurplus('or', arguments, 2);
  return new Tensor(elementwise('or', a, b));
}

/** Logical exclusive or. Any value but 0 is true. */
export function xor(a: TensorLike, b: TensorLike): Tensor<'bool'> {
  refuseSurplus('xor', arguments, 2);
  return new Tensor(elementwise('xor', a, b));
}

/** Bitwise and, of integers or booleans. */
export function bitAnd<A extends Integral, B extends Integral>(a: A, b: B): Tensor<Bits<Common<A, B>>> {
  refuseSurplus('bitAnd', arguments, 2);
  return new Tensor(elementwise('bitAnd', a, b));
}

/** Bitwise or, of integers or booleans. */
export function bitOr<A extends Integral, B extends Integral>(a: A, b: B): Tensor<Bits<Common<A, B>>> {
  refuseSurplus('bitOr', arguments, 2);
  return new Tensor(elementwise('bitOr', a, b));
}

/** Bitwise exclusive or, of integers or booleans. */
export function bitXor<A extends Integral, B extends Integral>(a: A, b: B): Tensor<Bits<Common<A, B>>> {
  refuseSurplus('bitXor', arguments, 2);
  return new Tensor(elementwise('bitXor', a, b));
}

/** The bits of `a` moved left by `b`. A count outside 0 to 31 moves them all out. */
export function shiftLeft<A extends Integral, B extends Integral>(a: A, b: B): Tensor<Numeric<Bits<Common<A, B>>>> {
  refuseSurplus('shiftLeft', arguments, 2);
  return new Tensor(elementwise('shiftLeft', a, b));
}

/** The bits of `a` moved right by `b`, keeping the sign of a signed integer. */
export function shiftRight<A extends Integral, B extends Integral>(a: A, b: B): Tensor<Numeric<Bits<Common<A, B>>>> {
  refuseSurplus('shiftRight', arguments, 2);
  return new Tensor(elementwise('shiftRight', a, b));
}
