// The matrix exponential: a Taylor polynomial of the balanced matrix over a power of two, and then as many squarings.
// A stiff matrix needs many, and its slow part would be lost beside the 1s on the diagonal. So each 1 is kept apart
// until its element has decayed.
import { type FloatType, epsilonOf, leastNormalOf } from '../core/dtype.ts';
import { refuseSurplus } from '../core/surplus.ts';
import { isTaped } from '../expr/tape.ts';
import { eye, ones, zeros } from '../tensor/functions/making.ts';
import { where } from '../tensor/functions/ternary.ts';
import { nodeOf } from '../tensor/operands/handle.ts';
import type { Floating, KindOf, TensorLike } from '../tensor/operands/types.ts';
import { evaluateNow, peek } from '../tensor/primitive.ts';
import type { Tensor } from '../tensor/tensor.ts';
import { whileLoop } from '../transforms/control/while-loop.ts';
import { squareBatchOf, transposed, unbatched, withoutGradient } from './arguments.ts';
import { reachOf, scaledUp } from './orthogonal/scaling.ts';
import { after, finiteCheck, statusCheck } from './status.ts';
import { canPeek } from './steps.ts';

/** How many squarings a derivative is taken through where their number cannot be read. It keeps the values of each. */
const blindSquarings = 35;
/** The balancing looks at products of up to so many elements. */
const longestPath = 6;

const statuses = { tooWide: 1, illConditioned: 2, tooManySquarings: 3 } as const;
const causes: Readonly<Record<number, string>> = {
  [statuses.tooWide]: 'has elements that are too far apart in size for its type',
  [statuses.illConditioned]: 'is so large that the rounding of its elements decides its exponential: use a wider type',
  [statuses.tooManySquarings]:
    `needs more than ${blindSquarings} squarings, the most for a derivative that is traced or on a device that is read asynchronously: ` +
    'scale it down, or take its exponential elsewhere',
};

/**
 * The matrix exponential, by scaling and squaring. NaN, an infinity, or a matrix whose exponential would have no correct
 * digit raises a `LinAlgError`.
 */
export function expm<A extends TensorLike>(a: A): Tensor<Floating<KindOf<A>>>;
export function expm(a: TensorLike): Tensor {
  refuseSurplus('expm', arguments, 1);
  const batch = squareBatchOf('expm', a);
  if (batch.matrices.size === 0) return unbatched(batch, batch.matrices);
  const matrices = after(finiteCheck('expm', batch), batch.matrices);
  const sizes = withoutGradient(matrices).abs();
  const { shifts, squarings } = scalingOf(sizes);
  const scaled = scaledUp(matrices, shifts.sub(squarings));
  const needed = squarings.max();
  const unread = isTaped(nodeOf('expm', scaled)) ? blindSquarings : Infinity;
  const most = canPeek(needed) ? peek('expm', needed)[0] : unread;
  const { result, illConditioned } = squared(scaled, squarings, most);

  const tooWide = losesToUnderflow(sizes, scaled, shifts, result);
  const doubt = where(tooWide, statuses.tooWide, illConditioned.astype('int32').mul(statuses.illConditioned));
  const status = where(squarings.flatten().gt(most), statuses.tooManySquarings, doubt);
  const check = statusCheck('expm', batch, status, (code, name) => `${name('the matrix')} ${causes[code]}`);
  const shaped = unbatched(batch, after(check, scaledUp(result, shifts.neg())));
  evaluateNow('expm', [shaped]);
  return shaped;
}

/**
 * The exponents of a diagonal similarity, and how often to halve its result for a 1-norm of at most 1. With the longest
 * paths through the logarithms as its diagonal, no element stays much larger than the geometric mean along a path.
 */
function scalingOf(sizes: Tensor): { shifts: Tensor; squarings: Tensor } {
  const logs = sizes.log2().maximum(-4 * longestPath * reachOf(sizes));
  const paths: Tensor[] = [logs.max(1, { keepDims: true })];
  while (paths.length < longestPath)
    paths.push(
      transposed(paths[paths.length - 1])
        .add(logs)
        .max(1, { keepDims: true }),
    );
  const mean = paths[longestPath - 1].max(2, { keepDims: true }).div(longestPath).maximum(0);
  const excesses = paths.map((path, i) => path.sub(mean.mul(i + 1)));
  const diagonal = excesses
    .reduce((most, excess) => most.maximum(excess))
    .maximum(0)
    .floor();
  const shifts = transposed(diagonal).sub(diagonal);
  const norm = logs.add(shifts).sub(mean).exp2().sum(1, { keepDims: true }).max(2, { keepDims: true });
  return { shifts, squarings: norm.log2().add(mean).ceil().maximum(0) };
}

/**
 * Whether something has underflowed that large elements would have brought back into range: an element when it was
 * scaled, or two on the diagonal of the balanced result, with all that lies between them.
 */
function losesToUnderflow(sizes: Tensor, scaled: Tensor, shifts: Tensor, result: Tensor): Tensor {
  const dtype = sizes.dtype as FloatType;
  const isLost = (values: Tensor): Tensor => values.abs().lt(leastNormalOf(dtype));
  const decayed = isLost(result.diagonal(0, 1, 2));
  const magnified = decayed
    .expandDims(1)
    .and(decayed.expandDims(2))
    .and(shifts.lt(Math.log2(epsilonOf(dtype))));
  const hasLarge = sizes.max([1, 2]).gt(1 / epsilonOf(dtype));
  return sizes.gt(0).and(isLost(scaled)).or(magnified).any([1, 2]).and(hasLarge);
}

/** exp(x) - I to rounding, for a norm of at most 1, by Paterson and Stockmeyer's scheme. */
function taylor(x: Tensor): Tensor {
  const coefficients = [1];
  while (coefficients[coefficients.length - 1] > epsilonOf(x.dtype as FloatType))
    coefficients.push(coefficients[coefficients.length - 1] / (coefficients.length + 1));
  const square = x.matmul(x);
  const powers = [x, square, square.matmul(x), square.matmul(square)];
  const from = (first: number): Tensor => {
    const terms = coefficients.slice(first, first + powers.length).map((weight, i) => powers[i].mul(weight));
    const sum = terms.reduceRight((small, term) => small.add(term));
    const next = first + powers.length;
    return next < coefficients.length ? powers[powers.length - 1].matmul(from(next)).add(sum) : sum;
  };
  return from(0);
}

/** The exponential so far is `rest` plus a diagonal of `units`, each 1 or 0. */
interface Squaring {
  readonly rest: Tensor;
  readonly units: Tensor;
  readonly illConditioned: Tensor;
}

function plusDiagonal(matrices: Tensor, diagonal: Tensor): Tensor {
  return where(eye(matrices.shape[1], { dtype: 'bool' }), matrices.add(diagonal), matrices);
}

/** exp(x), squared as often as `squarings` says, which is at most `most`. With no such bound, the device counts the turns. */
function squared(x: Tensor, squarings: Tensor, most: number): { result: Tensor; illConditioned: Tensor } {
  const [{ dtype }, [count, n]] = [x, x.shape];
  const epsilon = epsilonOf(dtype as FloatType);
  /** Before this squaring, rounding is too small to spoil anything. */
  const firstDoubtful = Math.ceil(Math.log2(1 / (8 * n * epsilon)));
  const once = (before: Squaring, done: number | Tensor): Squaring => {
    const decayed = where(before.rest.diagonal(0, 1, 2).expandDims(1).lt(-0.5), before.units, 0);
    const [moved, units] = [plusDiagonal(before.rest, decayed), before.units.sub(decayed)];
    const active = squarings.ge(done);
    const rest = where(active, moved.matmul(moved).add(moved.mul(units.add(transposed(units)))), moved);
    if (typeof done === 'number' && done < firstDoubtful) return { ...before, rest, units };
    const rounding = typeof done === 'number' ? epsilon * 2 ** done : done.add(Math.log2(epsilon)).exp2();
    const spoilt = isSpoilt(x.mul(rounding), plusDiagonal(rest, units), squarings.flatten().eq(done));
    const counts = active.flatten().and(typeof done === 'number' || done.ge(firstDoubtful));
    return { rest, units, illConditioned: before.illConditioned.or(counts.and(spoilt)) };
  };
  let state: Squaring = {
    rest: taylor(x),
    units: ones([count, 1, n], { dtype }),
    illConditioned: zeros([count], { dtype: 'bool' }),
  };
  if (most === Infinity) {
    const needed = squarings.max();
    state = whileLoop(
      ({ done }) => done.le(needed),
      ({ done, before }) => ({ done: done.add(1), before: once(before, done) }),
      { done: ones([], { dtype }), before: state },
    ).before;
  } else for (let done = 1; done <= most; done++) state = once(state, done);
  return { result: plusDiagonal(state.rest, state.units), illConditioned: state.illConditioned };
}

/**
 * Whether changes of the exponent as large as `change` could move the trace of its exponential `e` by a good part of its
 * size. Before the last squaring a small `e` is not judged by its own size, since it may yet decay to 0.
 */
function isSpoilt(change: Tensor, e: Tensor, isLast: Tensor): Tensor {
  const [moved, squares] = [change, e].map((factor) => factor.mul(transposed(e)).abs().sum([1, 2]));
  return moved.gt(
    where(isLast, squares.maximum(leastNormalOf(e.dtype as FloatType)), squares.maximum(1))
      .sqrt()
      .div(2),
  );
}
