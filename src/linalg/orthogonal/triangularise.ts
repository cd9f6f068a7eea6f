// Blocked Householder QR. Matrices are held by their columns: `[count, columns, rows]`.
import type { FloatType } from '../../core/dtype.ts';
import { concat } from '../../tensor/functions/views.ts';
import { type Launcher, type Target, asRoutine, call } from '../../tensor/primitive.ts';
import type { Tensor } from '../../tensor/tensor.ts';
import { hasGroups, refusesLoops } from '../elimination/teams.ts';
import { launchPhases } from './phases.ts';
import { type Reflectors, blockSize, identityColumns, reflectAtOnce } from './reflectors.ts';
import { copy, makeReflector, reflect, rowOf } from './vector.ts';

export interface Triangularised extends Reflectors {
  /** The columns of `R`: `[count, columns, reflectors]`. */
  readonly triangle: Tensor;
}

/** Column by column. */
function factorPanel(panel: Tensor): Triangularised {
  const [count, columns, rows] = panel.shape;
  const dtype = panel.dtype as FloatType;
  const least = Math.min(rows, columns);
  const emit = (launcher: Launcher): void => {
    const [factors, vectors, taus] = launcher.outputs;
    launchPhases(launcher, {
      dtype,
      count,
      elements: rows * columns,
      length: rows,
      reads: { source: launcher.inputs[0] },
      writes: { a: factors, v: vectors, taus },
      sizes: { m: rows, n: columns, reflectors: least },
      steps: least,
      first: {
        tasks: 'n',
        work: rows,
        run: ({ team, matrix, task, source, a, m, n }) =>
          copy(team, rowOf(source, matrix.mad(n, task), m), rowOf(a, matrix.mad(n, task), m), m),
      },
      eachStep: [
        {
          work: 6 * rows,
          run({ team, matrix, step, a, v, m, n, reflectors, ...named }) {
            const [x, j] = [rowOf(a, matrix.mad(n, step), m), matrix.mad(reflectors, step)];
            const { tau, beta } = makeReflector(team, x, rowOf(v, j, m), step, m);
            team.once(() => (x.set(step, beta), named.taus.set(j, tau)));
          },
        },
        {
          tasks: 'n',
          stepsPerTask: 1,
          work: 4 * rows,
          run({ team, matrix, task, step, a, v, m, n, reflectors, ...named }) {
            const j = matrix.mad(reflectors, step);
            reflect(team, rowOf(a, matrix.mad(n, task), m), rowOf(v, j, m), named.taus.get(j), step, m);
          },
        },
      ],
    });
  };
  const outputs = [panel.shape, [count, least, rows], [count, least]].map((shape) => ({ shape, dtype }));
  const body = { kind: 'kernels', refuses: refusesLoops(rows / 32), emit } as const;
  const [factors, vectors, tau] = call({ name: 'qrPanel', outputs, work: 2 * panel.size * least, body }, [panel]);
  return { vectors, tau, triangle: factors.slice(':', ':', { stop: least }).tril() };
}

function factorByLibrary(matrices: Tensor): Triangularised {
  const [count, columns, rows] = matrices.shape;
  const dtype = matrices.dtype as FloatType;
  const least = Math.min(rows, columns);
  const outputs = [matrices.shape, [count, least]].map((shape) => ({ shape, dtype }));
  const routine = asRoutine('geqrf', dtype, { batch: count, rows, columns });
  const [factors, tau] = call({ ...routine, outputs, work: 2 * matrices.size * least }, [matrices]);
  const vectors = factors
    .slice(':', { stop: least })
    .triu(1)
    .add(identityColumns(count, least, rows, dtype));
  return { vectors, tau, triangle: factors.slice(':', ':', { stop: least }).tril() };
}

/** A library takes the matrices of a batch one at a time, which pays only if each is large enough. */
export function forBatch(target: Target, matrices: Tensor): Target {
  const [count, ...sides] = matrices.shape;
  const [least, longest] = [Math.min(...sides), Math.max(...sides)];
  const pays = least * longest > 16 ** 2 && (!hasGroups(target.limits) || 16 * (count - 1) < least);
  return pays ? target : { ...target, hasRoutine: () => false };
}

export function triangularise(matrices: Tensor, target: Target): Triangularised {
  if (target.hasRoutine('geqrf', matrices.dtype)) return factorByLibrary(matrices);
  const least = Math.min(...matrices.shape.slice(1));
  if (least <= blockSize) return factorPanel(matrices);
  const [vectors, taus, rowsOfR]: Tensor[][] = [[], [], []];
  let rest = matrices;
  for (let start = 0; start < least; start += blockSize) {
    const width = Math.min(blockSize, least - start);
    const panel = factorPanel(rest.slice(':', { stop: width }));
    const finished = [panel.triangle];
    if (rest.shape[1] > width) {
      const reflected = reflectAtOnce(panel, rest.slice(':', { start: width }), true);
      finished.push(reflected.slice(':', ':', { stop: width }));
      rest = reflected.slice(':', ':', { start: width });
    }
    vectors.push(
      panel.vectors.pad([
        [0, 0],
        [0, 0],
        [start, 0],
      ]),
    );
    taus.push(panel.tau);
    rowsOfR.push(
      concat(finished, 1).pad([
        [0, 0],
        [start, 0],
        [0, 0],
      ]),
    );
  }
  return { vectors: concat(vectors, 1), tau: concat(taus, 1), triangle: concat(rowsOfR, 2) };
}
