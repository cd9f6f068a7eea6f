// Non-negative factorisation by hierarchical alternating least squares (Cichocki and Phan, 2009).
import { notConverged } from '../core/convergence.ts';
import { type DType, type StorageArray, createStorage } from '../core/dtype.ts';
import { LinfuseError } from '../core/errors.ts';
import { refuseSurplus } from '../core/surplus.ts';
import { integers, writeKernel } from '../kernel/named.ts';
import { full, zeros } from '../tensor/functions/making.ts';
import { uniform } from '../tensor/functions/random.ts';
import { where } from '../tensor/functions/ternary.ts';
import { fromHostArray } from '../tensor/host.ts';
import { finiteArgument, flagArgument, optionsArgument, wholeArgument } from '../tensor/operands/checks.ts';
import type { Floating, KindOf, TensorLike } from '../tensor/operands/types.ts';
import { type Launcher, call, evaluateNow } from '../tensor/primitive.ts';
import { scope } from '../tensor/scope.ts';
import type { Tensor } from '../tensor/tensor.ts';
import { cond } from '../transforms/control/cond.ts';
import { scan } from '../transforms/control/scan.ts';
import { whileLoop } from '../transforms/control/while-loop.ts';
import { type Batch, batchOf, transposed, unbatched } from './arguments.ts';
import { after, nonFinite, notFiniteMessage, statusCheck } from './status.ts';
import { Sweep, refusesLoops } from './teams.ts';

/** The options of `nmf`. */
export interface NmfOptions {
  /** The most updates of both factors: 5000 by default. */
  maxIterations?: number;
  /** It stops once an update changes `h` by no more than this fraction of its norm. The default is 1e-4. */
  tolerance?: number;
  /** Fixes the random start. It is 0 by default, so that the same input gives the same factors. */
  seed?: number;
  /** With `false`, factors that have not converged are returned. By default they come in a `ConvergenceError`. */
  check?: boolean;
}

/** `v ≈ w @ h`. */
export interface Nmf<D extends DType = DType> {
  /** `rows` by `rank`. */
  w: Tensor<D>;
  /** `rank` by `columns`. */
  h: Tensor<D>;
}

interface Progress extends Nmf {
  /** That of `h` in the last update, over its norm: the greatest in the batch. */
  change: Tensor;
}

const iterationsPerCheck = 10;

/**
 * Factors with no negative element, whose product is near `v` in the Frobenius norm. The minimum is a local one. A negative
 * element of `v`, NaN or an infinity raises a `LinAlgError`, and factors that have not converged a `ConvergenceError`.
 */
export function nmf<V extends TensorLike>(v: V, rank: number, options?: NmfOptions): Nmf<Floating<KindOf<V>>>;
export function nmf(v: TensorLike, rank: number, options?: NmfOptions): Nmf {
  refuseSurplus('nmf', arguments, 3);
  const batch = batchOf('nmf', v);
  const {
    maxIterations = 5000,
    tolerance = 1e-4,
    seed = 0,
    check = true,
  } = optionsArgument('nmf', options, ['maxIterations', 'tolerance', 'seed', 'check']);
  wholeArgument('nmf', 'the rank', rank, 1);
  wholeArgument('nmf', 'maxIterations', maxIterations, 1);
  wholeArgument('nmf', 'the seed', seed);
  flagArgument('nmf', 'check', check);
  if (finiteArgument('nmf', 'the tolerance', tolerance) < 0)
    throw new LinfuseError(`nmf: the tolerance is 0 or more, not ${tolerance}`);
  const settings = { maxIterations, tolerance, seed, check };
  // An error is raised outside the scope, which would dispose of the factors that it holds.
  const { change, ...factors } = scope(() => {
    const { count, rows, columns, dtype } = batch;
    const found =
      batch.matrices.size > 0
        ? alternate(batch, rank, settings)
        : {
            w: zeros([count, rows, rank], { dtype }),
            h: zeros([count, rank, columns], { dtype }),
            change: zeros([], { dtype }),
          };
    const shaped = { w: unbatched(batch, found.w), h: unbatched(batch, found.h), change: found.change };
    evaluateNow('nmf', Object.values(shaped));
    return shaped;
  });
  if (!check) return factors;
  const converged = convergenceCheck(factors, change, settings);
  const [w, h] = [factors.w, factors.h].map((factor) => after(converged, factor));
  evaluateNow('nmf', [w, h]);
  return { w, h };
}

/** A lazy `true`, or a `ConvergenceError` with copies of the factors, also under `jit`. */
function convergenceCheck(
  { w, h }: Nmf,
  change: Tensor,
  { maxIterations, tolerance }: Required<NmfOptions>,
): Tensor<'bool'> {
  const layouts = [w, h].map(({ shape, dtype }) => ({ shape, dtype }));
  const run = ([[reached], ...factors]: readonly StorageArray[]): StorageArray[] => {
    if (reached <= tolerance) return [createStorage('bool', 1).fill(1)];
    const copies = factors.map((data, i) => fromHostArray({ ...layouts[i], data: data.slice() }));
    const measure = ['the relative change of h', reached] as const;
    const shortfall = { iterations: maxIterations, measure, tolerance, advice: 'raise maxIterations' };
    throw notConverged('nmf', shortfall, { w: copies[0], h: copies[1] });
  };
  const outputs = [{ shape: [], dtype: 'bool' }] as const;
  const primitive = { name: 'nmf check', variant: `${maxIterations} ${tolerance}`, outputs, work: w.size + h.size };
  return call({ ...primitive, body: { kind: 'host', run } }, [change, w, h])[0] as Tensor<'bool'>;
}

function nonNegativeCheck(batch: Batch): Tensor<'bool'> {
  const { matrices } = batch;
  const status = where(nonFinite(matrices), -1, matrices.lt(0).any([1, 2]).astype('int32'));
  const describe = (code: number, name: (what: string) => string): string =>
    code < 0
      ? notFiniteMessage(name('the matrix'))
      : `${name('the matrix')} has a negative element: shift or clamp it first`;
  return statusCheck('nmf', batch, status, describe);
}

function alternate(batch: Batch, rank: number, { maxIterations, tolerance, seed }: Required<NmfOptions>): Progress {
  const { matrices, rows, columns, dtype } = batch;
  // Only the results depend on the check, so that a device that is read asynchronously need not wait for it.
  const check = nonNegativeCheck(batch);
  evaluateNow('nmf', [check]);
  // The products square the elements, which are therefore brought to at most 1.
  const root = matrices.max([1, 2], { keepDims: true }).sqrt();
  const divisor = where(root.gt(0), root, 1);
  const v = matrices.div(divisor).div(divisor);
  const high = v.mean([1, 2], { keepDims: true }).div(rank).sqrt().mul(2);
  // Both factors have a row for each component, and each matrix starts as it would alone.
  const [w, h] = [rows, columns].map((length, stream) => uniform([rank, length], { seed, stream, dtype }).mul(high));
  evaluateNow('nmf', [v, w, h]);

  const goesOn = ({ change }: Progress): Tensor => change.gt(tolerance);
  const [rounds, rest] = [Math.floor(maxIterations / iterationsPerCheck), maxIterations % iterationsPerCheck];
  let found: Progress = { w, h, change: full([], Infinity, { dtype }) };
  if (rounds > 0)
    found = whileLoop(goesOn, (state) => updated(v, state, iterationsPerCheck), found, { maxIterations: rounds });
  if (rest > 0)
    found = cond(
      goesOn(found),
      (state) => updated(v, state, rest),
      (state) => state,
      found,
    );
  const [left, right] = [transposed(found.w), found.h].map((factor) => after(check, factor.mul(root)));
  return { w: left, h: right, change: found.change };
}

/** The factors after `length` more updates of both. */
function updated(v: Tensor, start: Nmf, length: number): Progress {
  const update = ({ w, h }: Nmf): [Nmf & { before: Tensor }] => {
    const next = improved(w, h.matmul(transposed(v)), h.matmul(transposed(h)));
    return [{ w: next, h: improved(h, next.matmul(v), next.matmul(transposed(next))), before: h }];
  };
  const [{ w, h, before }] = scan(update, { w: start.w, h: start.h, before: start.h }, null, { length });
  const [moved, size] = [h.sub(before), h].map((values) => values.square().sum([1, 2]));
  return { w, h, change: where(moved.eq(0), 0, moved.div(size).sqrt()).max() };
}

/**
 * Makes each component of a factor `[count, rank, length]` in turn the best that it can be, given the others. `products`
 * and `gram` are the other factor times the matrix and times itself.
 */
function improved(factor: Tensor, products: Tensor, gram: Tensor): Tensor {
  const { shape, dtype } = factor;
  const [count, rank, length] = shape;
  const work = 2 * factor.size * rank;
  const emit = (launcher: Launcher): void => {
    const sweep = new Sweep(launcher.limits);
    const signature = {
      reads: { old: dtype, products: dtype, gram: dtype },
      writes: { updated: dtype },
      scalars: integers('count', 'rank', 'length'),
      groupSize: sweep.groupSize,
    };
    const kernel = writeKernel(signature, (k, named) =>
      sweep.each(
        k,
        named.count,
        named.length,
        (entry) => (place, lanes) =>
          k.for(0, named.rank, 1, (component) => {
            const first = entry.mul(named.rank).mad(named.length, place);
            const weights = entry.mad(named.rank, component).mul(named.rank);
            const own = component.mad(named.length, first);
            const rest = k.variable(named.products.get(own, lanes));
            for (const [source, from, to] of [
              [named.updated, 0, component],
              [named.old, component.add(1), named.rank],
            ] as const) {
              k.for(from, to, 1, (other) =>
                rest.set(
                  source
                    .get(other.mad(named.length, first), lanes)
                    .mad(named.gram.get(weights.add(other)).neg(), rest.get()),
                ),
              );
            }
            // A component that the other factor does not use is kept, so that it can come back.
            const weight = named.gram.get(weights.add(component));
            named.updated.set(own, weight.gt(0).select(rest.get().div(weight).maximum(0), named.old.get(own, lanes)));
          }),
      ),
    );
    const [[old, productsSlot, gramSlot], [updated]] = [launcher.inputs, launcher.outputs];
    const args = { old, products: productsSlot, gram: gramSlot, updated, count, rank, length };
    launcher.launch(kernel, args, { groups: sweep.groupsFor(count, length), work });
  };
  const body = { kind: 'kernels', refuses: refusesLoops(rank * rank), emit } as const;
  return call({ name: 'nmf', outputs: [{ shape, dtype }], work, body }, [factor, products, gram])[0];
}
