// Whole powers and the exponential of a matrix.
import type { FloatType } from '../core/dtype.ts';
import { refuseSurplus } from '../core/surplus.ts';
import { eye } from '../tensor/functions/making.ts';
import { where } from '../tensor/functions/ternary.ts';
import { wholeArgument } from '../tensor/operands/checks.ts';
import { nodeFrom } from '../tensor/operands/operand.ts';
import type { Floating, KindOf, Same, TensorLike } from '../tensor/operands/types.ts';
import { evaluateNow, peek } from '../tensor/primitive.ts';
import { Tensor } from '../tensor/tensor.ts';
import { squareBatchOf, transposed, unbatched } from './arguments.ts';
import { callerOf, delivered } from './failures.ts';
import { inverseTransposed, solve } from './solve.ts';
import { after, finiteCheck, statusCheck } from './status.ts';
import { canPeek } from './steps.ts';

/**
 * A square matrix to a whole power, by repeated squaring. Integers stay integers, and wrap, unless the power is negative:
 * that is a power of the inverse, and raises a `LinAlgError` as `inv` does.
 */
export function matrixPower<A extends TensorLike>(a: A, power: number): Tensor<Same<KindOf<A>> | Floating<KindOf<A>>>;
export function matrixPower(a: TensorLike, power: number): Tensor {
  refuseSurplus('matrixPower', arguments, 2);
  const operation = 'matrixPower';
  const given = new Tensor(nodeFrom(operation, a));
  const { matrices, leading, rows } = squareBatchOf(operation, given);
  if (wholeArgument(operation, 'the power', power) === 0)
    return eye(rows, { dtype: given.dtype }).broadcastTo(given.shape).clone();
  const caller = callerOf(operation, leading, {});
  let square = power > 0 ? given : delivered(caller, [transposed(inverseTransposed(matrices, caller))])[0];
  let product: Tensor | undefined;
  for (let rest = Math.abs(power); ; rest = Math.floor(rest / 2)) {
    if (rest % 2 === 1) product = product?.matmul(square) ?? square;
    if (rest === 1) return product as Tensor;
    square = square.matmul(square);
  }
}

/**
 * The degree of the Padé approximant, and the norm up to which it is exact to rounding (Higham, 2005). `reach` is the
 * binary logarithm of the largest norm whose sixth power fits the type.
 */
const approximants = {
  float32: { degree: 7, norm: 3.92572478313866, reach: 20 },
  float64: { degree: 13, norm: 5.371920351148152, reach: 160 },
} as const;

/** How many squarings stand ready where their number cannot be read. */
const blindSquarings = 32;

/** The matrix exponential, by scaling and squaring. NaN or an infinity raises a `LinAlgError`. */
export function expm<A extends TensorLike>(a: A): Tensor<Floating<KindOf<A>>>;
export function expm(a: TensorLike): Tensor {
  refuseSurplus('expm', arguments, 1);
  const batch = squareBatchOf('expm', a);
  if (batch.matrices.size === 0) return unbatched(batch, batch.matrices);
  const matrices = after(finiteCheck('expm', batch), batch.matrices);
  const needed = squaringsFor(matrices);
  const most = canPeek() ? peek('expm', needed.max())[0] : blindSquarings;
  const tooLarge = (_: number, name: (what: string) => string): string =>
    `${name('the matrix')} needs more than ${blindSquarings} squarings, the most under jit or on a device that is ` +
    'read asynchronously: scale it down, or take its exponential elsewhere';
  const squarings = canPeek()
    ? needed
    : after(statusCheck('expm', batch, needed.gt(most).astype('int32'), tooLarge), needed);

  const each = squarings.reshape([batch.count, 1, 1]);
  // In two steps, as the whole factor may be too small for the type.
  const [half, rest] = [each.shiftRight(1), each.sub(each.shiftRight(1))].map((part) =>
    part.astype(batch.dtype).neg().exp2(),
  );
  let result = approximant(matrices.mul(half).mul(rest), approximants[batch.dtype].degree);
  for (let done = 0; done < most; done++) result = where(each.gt(done), result.matmul(result), result);
  const shaped = unbatched(batch, result);
  evaluateNow('expm', [shaped]);
  return shaped;
}

/**
 * How often to halve each matrix. Its norm would often ask for too much, which loses digits (Al-Mohy and Higham, 2009), so
 * this goes by the 5th and 6th powers of |a|, whose norms take only products with a vector.
 */
function squaringsFor(matrices: Tensor): Tensor {
  const { norm, reach } = approximants[matrices.dtype as FloatType];
  const rows = matrices.shape[1];
  const largest = matrices.abs().max([1, 2], { keepDims: true });
  const least = largest
    .log2()
    .add(Math.log2(rows) - reach)
    .ceil()
    .maximum(0);
  const sizes = matrices.abs().mul(least.neg().exp2());
  const sums = [sizes.sum(1, { keepDims: true })];
  while (sums.length < 6) sums.push(sums[sums.length - 1].matmul(sizes));
  const [fifth, sixth] = [5, 6].map((power) => sums[power - 1].max(2, { keepDims: true }).log2().div(power));
  return fifth.maximum(sixth).sub(Math.log2(norm)).ceil().maximum(0).add(least).astype('int32').flatten();
}

/** The diagonal Padé approximant of an odd degree up to 13, whose numerator is even + odd and denominator even - odd. */
function approximant(a: Tensor, degree: number): Tensor {
  const coefficients = [1];
  for (let j = 1; j <= degree; j++)
    coefficients.push((coefficients[j - 1] * (degree - j + 1)) / (j * (2 * degree - j + 1)));
  const second = a.matmul(a);
  const fourth = second.matmul(second);
  const powers = [eye(a.shape[1], { dtype: a.dtype }), second, fourth, fourth.matmul(second)];
  const combined = (weights: readonly number[], from: number): Tensor =>
    weights.map((weight, i) => powers[from + i].mul(weight)).reduce((sum, term) => sum.add(term));
  const polynomial = (parity: number): Tensor => {
    const weights = coefficients.filter((_, j) => j % 2 === parity);
    const low = combined(weights.slice(0, 4), 0);
    return weights.length > 4 ? powers[3].matmul(combined(weights.slice(4), 1)).add(low) : low;
  };
  const [even, odd] = [polynomial(0), a.matmul(polynomial(1))];
  return solve(even.sub(odd), even.add(odd), { check: false });
}
