// Householder reductions of square matrices to tridiagonal and bidiagonal form. The update of one step is put off until
// the next reflector is known, so that one pass over the rows both applies it and multiplies by that reflector.
import type { FloatType } from '../../core/dtype.ts';
import type { Value } from '../../kernel/value.ts';
import { stack } from '../../tensor/functions/views.ts';
import { type Launcher, call } from '../../tensor/primitive.ts';
import type { Tensor } from '../../tensor/tensor.ts';
import { type Phase, type Task, launchPhases } from './phases.ts';
import type { Reflectors } from './reflectors.ts';
import { type Vector, copy, makeReflector, rowOf } from './vector.ts';

/** `a` is the matrix so far, and `y` holds two vectors for each matrix, which with reflectors make the pending update. */
type Arrays = 'source' | 'a' | 'y' | 'v' | 'taus' | 'band';
type Reduction = Task<Arrays, 'n'>;

/** What the two phases of a step share. */
interface Step {
  /** The step's row among all matrices' rows, and so the place of its reflector. */
  readonly current: Value;
  /** The pending update, as two outer products. */
  readonly pairs: readonly Vector[][];
}

/** Takes `first[row] · second` off a row, for each of two pairs in turn. */
function updated(x: Vector, row: Value, pairs: readonly Vector[][]): (i: Value, lanes: number) => Value {
  const weights = pairs.map(([first]) => first.get(row).neg());
  return (i, lanes) => {
    const entry = pairs.reduce((sum, [, second], p) => second.get(i, lanes).mad(weights[p], sum), x.get(i, lanes));
    x.set(i, entry);
    return entry;
  };
}

/** Copies a row of `source`, and leaves no update pending. */
function beginning(side: number, sides: number): Phase<Arrays, 'n'> {
  return {
    tasks: 'n',
    work: sides * side,
    run({ team, matrix, task, source, a, y, v, taus, n }) {
      const first = matrix.mul(sides).mul(n);
      for (let i = 0; i < sides; i++) {
        const row = first.add(n.mul(i)).add(task);
        copy(team, rowOf(source, row, n), rowOf(a, row, n), n);
      }
      team.once(() => {
        for (const i of [0, 1]) rowOf(y, matrix.mad(2, i), n).set(task, 0);
        rowOf(v, first, n).set(task, 0);
        taus.set(first.add(task), 0);
      });
    },
  };
}

/** `source` has `sides` copies of each matrix. Gives their reflectors and the band, `[count, 2, n]`. */
function reduce(
  name: string,
  source: Tensor,
  eachStep: readonly Phase<Arrays, 'n'>[],
): { reflectors: Reflectors[]; band: Tensor } {
  const [count, sides, n] = source.shape;
  const dtype = source.dtype as FloatType;
  const emit = (launcher: Launcher): void => {
    const [v, taus, band] = launcher.outputs;
    launchPhases(launcher, {
      dtype,
      count,
      elements: n * n,
      length: n,
      reads: { source: launcher.inputs[0] },
      writes: { a: launcher.scratch(dtype, source.size), y: launcher.scratch(dtype, 2 * count * n), v, taus, band },
      sizes: { n },
      steps: sides * n,
      first: beginning(n, sides),
      eachStep,
    });
  };
  const outputs = [source.shape, [count, sides, n], [count, 2, n]].map((shape) => ({ shape, dtype }));
  const primitive = { name, outputs, work: 2 * source.size * n, body: { kind: 'kernels', emit } } as const;
  const [vectors, tau, band] = call(primitive, [source]);
  const reflectorsOf = (side: number): Reflectors => ({ vectors: vectors.slice(':', side), tau: tau.slice(':', side) });
  return { reflectors: Array.from({ length: sides }, (_, side) => reflectorsOf(side)), band };
}

/** The pending update is `v wᵀ + w vᵀ` with the last step's `v`, and `w` is made from `p`, the matrix times that `v`. */
function symmetricStep({
  matrix,
  step,
  y,
  v,
  n,
}: Reduction): Step & { last: Value } & Record<'previous' | 'p' | 'w', Vector> {
  const last = matrix.mad(n, step.sub(1).maximum(0));
  const [previous, p, w] = [rowOf(v, last, n), rowOf(y, matrix.mul(2), n), rowOf(y, matrix.mad(2, 1), n)];
  return {
    last,
    previous,
    p,
    w,
    current: matrix.mad(n, step),
    pairs: [
      [previous, w],
      [w, previous],
    ],
  };
}

/** `A = Q T Qᵀ` for symmetric matrices. The band is the diagonal of `T`, and the entries beside it followed by a 0. */
export function tridiagonalise(matrices: Tensor): { q: Reflectors; band: Tensor } {
  const side = matrices.shape[1];
  const { reflectors, band } = reduce('tridiagonalise', matrices.expandDims(1), [
    {
      work: 12 * side,
      run(task) {
        const { team, matrix, step, a, v, taus, n } = task;
        const { last, previous, p, w, current, pairs } = symmetricStep(task);
        const lastTau = taus.get(last);
        const product = team.sum(step, n, (i, lanes) => p.get(i, lanes).mul(previous.get(i, lanes)));
        const weight = product.mul(lastTau).mul(-0.5);
        team.each(step, n, (i, lanes) => w.set(i, previous.get(i, lanes).mad(weight, p.get(i, lanes)).mul(lastTau)));
        team.meet();
        const x = rowOf(a, current, n);
        team.each(step, n, updated(x, step, pairs));
        team.meet();
        const { tau, beta } = makeReflector(team, x, rowOf(v, current, n), step.add(1), n);
        team.once(() => {
          taus.set(current, tau);
          rowOf(task.band, matrix.mul(2), n).set(step, x.get(step));
          rowOf(task.band, matrix.mad(2, 1), n).set(step, beta);
        });
      },
    },
    {
      tasks: 'n',
      stepsPerTask: 1,
      work: 4 * side,
      run(task) {
        const { team, matrix, task: row, step, a, v, n } = task;
        const { p, current, pairs } = symmetricStep(task);
        const [entry, reflector] = [updated(rowOf(a, matrix.mad(n, row), n), row, pairs), rowOf(v, current, n)];
        const product = team.sum(step.add(1), n, (i, lanes) => entry(i, lanes).mul(reflector.get(i, lanes)));
        team.once(() => p.set(row, product));
      },
    },
  ]);
  return { q: reflectors[0], band };
}

/**
 * Even steps reflect from the left and work on the matrix's columns; odd steps reflect from the right and work on a
 * copy held by rows. Both copies take the same updates in the same order, and no pass has to cross its copy's grain.
 */
function twoSidedStep({ matrix, step, y, v, n }: Reduction): Step & { own: Vector; held: Value; start: Value } {
  const copyAt = (time: Value): Value => matrix.mad(2, time.bitAnd(1));
  const reflectorAt = (time: Value): Value => copyAt(time).mad(n, time.shiftRight(1));
  const [lastOwn, lastOther] = [2, 1].map((ago) => rowOf(v, reflectorAt(step.sub(ago).maximum(0)), n));
  const [own, other] = [step, step.add(1)].map((time) => rowOf(y, copyAt(time), n));
  return {
    own,
    held: copyAt(step),
    current: reflectorAt(step),
    start: step.add(1).shiftRight(1),
    pairs: [
      [own, lastOwn],
      [lastOther, other],
    ],
  };
}

/** `A = U B Vᵀ`, from the columns of `A`. The band is the diagonal of `B`, and the entries above it followed by a 0. */
export function bidiagonalise(columns: Tensor): { u: Reflectors; v: Reflectors; band: Tensor } {
  const side = columns.shape[1];
  const { reflectors, band } = reduce('bidiagonalise', stack([columns, columns.transpose([0, 2, 1])], 1), [
    {
      work: 8 * side,
      run(task) {
        const { team, step, a, v, taus, n } = task;
        const { current, start, pairs } = twoSidedStep(task);
        const x = rowOf(a, current, n);
        team.each(start, n, updated(x, step.shiftRight(1), pairs));
        team.meet();
        const { tau, beta } = makeReflector(team, x, rowOf(v, current, n), start, n);
        team.once(() => (taus.set(current, tau), task.band.set(current, beta)));
      },
    },
    {
      tasks: 'n',
      stepsPerTask: 2,
      work: 4 * side,
      run(task) {
        const { team, task: row, a, v, taus, n } = task;
        const { own, held, current, start, pairs } = twoSidedStep(task);
        const [entry, reflector] = [updated(rowOf(a, held.mad(n, row), n), row, pairs), rowOf(v, current, n)];
        const product = team.sum(start, n, (i, lanes) => entry(i, lanes).mul(reflector.get(i, lanes)));
        team.once(() => own.set(row, product.mul(taus.get(current))));
      },
    },
  ]);
  return { u: reflectors[0], v: reflectors[1], band };
}
