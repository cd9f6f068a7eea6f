import type { DType } from '../core/dtype.ts';
import { refuseSurplus } from '../core/surplus.ts';
import { full, zeros } from '../tensor/functions/making.ts';
import { where } from '../tensor/functions/ternary.ts';
import { optionsArgument } from '../tensor/operands/checks.ts';
import { realNodes } from '../tensor/operands/operand.ts';
import type { Floating, KindOf, TensorLike } from '../tensor/operands/types.ts';
import { type Target, type TensorPrimitive, call, overEntries } from '../tensor/primitive.ts';
import type { Tensor } from '../tensor/tensor.ts';
import { cofactors } from './elimination/cofactors.ts';
import { type Determinant, determinantOf } from './elimination/determinant.ts';
import { factorScaled, pivotsOf } from './elimination/scaled-lu.ts';
import { substituteProbed } from './elimination/singularity.ts';
import { type Caller, type CheckOptions, derivativeOf, guarded, inLanes } from './failures.ts';
import { scaledUp } from './orthogonal/scaling.ts';
import { isSmallSystem } from './small/matrix.ts';
import { smallDeterminant } from './small/solve.ts';
import { inverseTransposed } from './solve.ts';
import { type SquareFunction, applySquare } from './square-functions.ts';

/** A determinant as `sign * exp(logAbsDet)`. */
export interface SignedLogarithm<D extends DType = DType> {
  /** 1 or -1, or 0 for a matrix that is singular to working precision. */
  sign: Tensor<D>;
  /** The natural logarithm of the determinant's size, which is -Infinity for a singular matrix. */
  logAbsDet: Tensor<D>;
}

/** The determinant, which is 0 to rounding for a singular matrix. NaN or an infinity raises a `LinAlgError`. */
export function det<A extends TensorLike>(a: A, options?: CheckOptions): Tensor<Floating<KindOf<A>>>;
export function det(a: TensorLike, options?: CheckOptions): Tensor {
  refuseSurplus('det', arguments, 2);
  const [matrices] = realNodes('det', [a]);
  return applySquare('det', determinant, matrices, optionsArgument('det', options, ['check']))[0];
}

/** The sign and the logarithm of the determinant, which fit the type where the determinant itself does not. */
export function slogdet<A extends TensorLike>(a: A, options?: CheckOptions): SignedLogarithm<Floating<KindOf<A>>>;
export function slogdet(a: TensorLike, options?: CheckOptions): SignedLogarithm {
  refuseSurplus('slogdet', arguments, 2);
  const [[matrices], given] = [realNodes('slogdet', [a]), optionsArgument('slogdet', options, ['check'])];
  const [sign, logAbsDet] = applySquare('slogdet', signedLogarithm, matrices, given);
  return { sign, logAbsDet };
}

const determinant: SquareFunction = {
  variant: '',
  ranks: [0],
  cost: 2 / 3,
  compute: ({ matrices }, caller) => [determinants(matrices, caller)],
};

const signedLogarithm: SquareFunction = {
  ...determinant,
  ranks: [0, 0],
  compute: ({ matrices }, caller) => logarithms(matrices, caller),
};

const spread = (numbers: Tensor): Tensor => numbers.reshape([numbers.size, 1, 1]);

/** With `probed`, the significand is 0 for a matrix that is singular to working precision. */
function inParts(a: Tensor, probed: boolean, target: Target): Determinant & { nonFinite: Tensor<'bool'> } {
  if (isSmallSystem(a)) return smallDeterminant(a, probed);
  const [{ dtype }, [count, rows]] = [a, a.shape];
  const lu = factorScaled(a, target);
  const { significand, exponent } = determinantOf(pivotsOf(lu), lu);
  const singular = probed && substituteProbed(lu, zeros([count, 0, rows], { dtype }), target).singular;
  return { significand: singular ? where(singular, 0, significand) : significand, exponent, nonFinite: lu.nonFinite };
}

function determinants(matrices: Tensor, caller: Caller): Tensor {
  const [{ dtype }, [count, rows]] = [matrices, matrices.shape];
  if (rows === 0) return full([count], 1, { dtype });
  const primitive: TensorPrimitive = {
    name: 'det',
    variant: JSON.stringify(caller),
    outputs: [{ shape: [count], dtype }],
    work: (matrices.size * rows) / 1.5,
    refusesEmulation: true,
    body: {
      kind: 'tensors',
      expand: ([a], target) => {
        const { significand, exponent, nonFinite } = inParts(a, false, target);
        return guarded(caller, { nonFinite }, [scaledUp(significand, exponent)]);
      },
    },
    batch: overEntries(([a], lanes) => [determinants(a, inLanes(caller, lanes))]),
    backward: ([a], _, [cotangent]) => [spread(cotangent as Tensor).mul(cofactors(a))],
  };
  return call(primitive, [matrices])[0];
}

/** The signs and the logarithms. Rounding alone would decide both for a matrix that is singular to working precision. */
function logarithms(matrices: Tensor, caller: Caller): Tensor[] {
  const [{ dtype }, [count, rows]] = [matrices, matrices.shape];
  if (rows === 0) return [1, 0].map((empty) => full([count], empty, { dtype }));
  const output = { shape: [count], dtype };
  const primitive: TensorPrimitive = {
    name: 'slogdet',
    variant: JSON.stringify(caller),
    outputs: [output, output],
    work: (matrices.size * rows) / 1.5,
    refusesEmulation: true,
    body: {
      kind: 'tensors',
      expand: ([a], target) => {
        const { significand, exponent, nonFinite } = inParts(a, caller.check, target);
        return guarded(caller, { nonFinite }, [significand.sign(), exponent.mad(Math.LN2, significand.abs().log())]);
      },
    },
    batch: overEntries(([a], lanes) => logarithms(a, inLanes(caller, lanes))),
    backward: ([a], _, [, cotangent]) => [
      cotangent ? spread(cotangent).mul(inverseTransposed(a, derivativeOf(caller))) : zeros(a.shape, { dtype }),
    ],
  };
  return call(primitive, [matrices]);
}
