// Between complex tensors and their parts.
import type { FloatType } from '../../core/dtype.ts';
import { refuseSurplus } from '../../core/surplus.ts';
import { complexNode, isComplexOperand, operandOf } from '../operands/operand.ts';
import type { Common, ComplexOf, Inexact, KindOf, Real, Same, TensorLike } from '../operands/types.ts';
import { elementwise } from '../operations/elementwise.ts';
import { Tensor } from '../tensor.ts';

/** A complex tensor with parts of type `D`: `Complex<'float32'>` is `Tensor<'complex64'>`. */
export type Complex<D extends FloatType = FloatType> = Tensor<ComplexOf<D>>;

/** What a complex operation takes, which is what any operation takes. */
export type ComplexLike = TensorLike;

/** A complex tensor of these real and imaginary parts, which broadcast. `im` is 0 by default, and a complex value may stand alone. */
export function complex<A extends TensorLike, B extends TensorLike = 0>(
  re: A,
  im?: B,
): Tensor<ComplexOf<Inexact<Common<A, B>>>> {
  refuseSurplus('complex', arguments, 2);
  const operand = im === undefined ? operandOf('complex', re) : undefined;
  return new Tensor(
    operand && isComplexOperand(operand) ? operand : complexNode('complex', re, im === undefined ? 0 : im),
  );
}

/** The real parts, as `x.re`. A real tensor is its own. */
export function re<T extends TensorLike>(x: T): Tensor<Real<Same<KindOf<T>>>> {
  refuseSurplus('re', arguments, 1);
  return new Tensor(elementwise('re', x), '.re');
}

/** The imaginary parts, as `x.im`. Those of a real tensor are 0. */
export function im<T extends TensorLike>(x: T): Tensor<Real<Same<KindOf<T>>>> {
  refuseSurplus('im', arguments, 1);
  return new Tensor(elementwise('im', x), '.im');
}
