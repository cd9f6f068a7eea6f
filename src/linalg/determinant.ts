import type { DType } from '../core/dtype.ts';
import { refuseSurplus } from '../core/surplus.ts';
import { full } from '../tensor/functions/making.ts';
import { optionsArgument } from '../tensor/operands/checks.ts';
import type { Floating, KindOf, TensorLike } from '../tensor/operands/types.ts';
import { type TensorPrimitive, call } from '../tensor/primitive.ts';
import type { Tensor } from '../tensor/tensor.ts';
import { squareBatchOf } from './arguments.ts';
import { determinantOf } from './elimination/determinant.ts';
import { factorScaled, withoutZeroPivots } from './elimination/scaled-lu.ts';
import { type Caller, type CheckOptions, callerOf, delivered, derivative, guarded } from './failures.ts';
import { inverseTransposed } from './solve.ts';

/** A determinant as `sign * exp(logAbsDet)`. */
export interface SignedLogarithm<D extends DType = DType> {
  /** 1 or -1, or 0 for a singular matrix. */
  sign: Tensor<D>;
  /** The natural logarithm of the determinant's size, which is -Infinity for a singular matrix. */
  logAbsDet: Tensor<D>;
}

/** The determinant, which is 0 for a singular matrix. NaN or an infinity raises a `LinAlgError`. */
export function det<A extends TensorLike>(a: A, options?: CheckOptions): Tensor<Floating<KindOf<A>>>;
export function det(a: TensorLike, options?: CheckOptions): Tensor {
  refuseSurplus('det', arguments, 2);
  const { matrices, leading } = squareBatchOf('det', a);
  const caller = callerOf('det', leading, optionsArgument('det', options, ['check']));
  return delivered(caller, [determinants(matrices, caller).value])[0];
}

/** The sign and the logarithm of the determinant, which fit the type where the determinant itself does not. */
export function slogdet<A extends TensorLike>(a: A, options?: CheckOptions): SignedLogarithm<Floating<KindOf<A>>>;
export function slogdet(a: TensorLike, options?: CheckOptions): SignedLogarithm {
  refuseSurplus('slogdet', arguments, 2);
  const { matrices, leading } = squareBatchOf('slogdet', a);
  const caller = callerOf('slogdet', leading, optionsArgument('slogdet', options, ['check']));
  const found = determinants(matrices, caller);
  const [sign, logAbsDet] = delivered(caller, [found.sign, found.logAbs]);
  return { sign, logAbsDet };
}

/** With `nudged`, a singular matrix gives way to one within rounding of it. */
function determinants(matrices: Tensor, caller: Caller, nudged: boolean = false): ReturnType<typeof determinantOf> {
  const [{ dtype }, [count, rows]] = [matrices, matrices.shape];
  const output = { shape: [count], dtype };
  const primitive: TensorPrimitive = {
    name: 'det',
    variant: JSON.stringify([caller, nudged]),
    outputs: [output, output, output],
    work: (matrices.size * rows) / 1.5,
    body: {
      kind: 'tensors',
      expand: ([a], target) => {
        const lu = factorScaled(a, target);
        const { value, sign, logAbs } = determinantOf(nudged ? withoutZeroPivots(lu) : lu, lu.shifts);
        return guarded(caller, { nonFinite: lu.nonFinite }, [value, sign, logAbs]);
      },
    },
    backward: ([a], _, [ofValue, , ofLogarithm]) => {
      const spread = (numbers: Tensor): Tensor => numbers.reshape([count, 1, 1]);
      // The cofactors are det · a⁻ᵀ. A singular matrix has them too, and its neighbour's are as good (Stewart, 1998).
      if (ofValue)
        return [
          spread(ofValue).mul(
            spread(determinants(a, derivative, true).value).mul(inverseTransposed(a, derivative, true)),
          ),
        ];
      return [ofLogarithm ? spread(ofLogarithm).mul(inverseTransposed(a, derivative)) : full(a.shape, 0, { dtype })];
    },
  };
  const [value, sign, logAbs] =
    rows > 0 ? call(primitive, [matrices]) : [1, 1, 0].map((empty) => full([count], empty, { dtype }));
  return { value, sign, logAbs };
}
