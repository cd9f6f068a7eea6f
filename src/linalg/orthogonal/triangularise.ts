// Blocked Householder QR. Matrices are held by their columns: `[count, columns, rows]`.
import { hasGroups } from '../../backends/groups.ts';
import type { FloatType } from '../../core/dtype.ts';
import { type Launcher, type Target, asRoutine, call } from '../../tensor/primitive.ts';
import type { Tensor } from '../../tensor/tensor.ts';
import { type Piece, assembled, byColumns, columnsOf, partOf } from '../elimination/blocks.ts';
import { refusesLoops } from '../teams.ts';
import { launchPhases } from './phases.ts';
import { type Reflectors, blockSize, identityColumns, reflectAtOnce } from './reflectors.ts';
import { copy, makeReflector, reflect, rowOf } from './vector.ts';

interface Triangularised extends Reflectors {
  /** The columns of `R`: `[count, columns, reflectors]`. */
  readonly triangle: Tensor;
}

/** Column by column. `factors` has `R` on and above its diagonal. */
function factorPanel(panel: Tensor): Reflectors & { factors: Tensor } {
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
  return { vectors, tau, factors };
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
  const [count, columns, rows] = matrices.shape;
  const least = Math.min(rows, columns);
  if (least <= blockSize) {
    const { factors, ...reflectors } = factorPanel(matrices);
    return { ...reflectors, triangle: factors.slice(':', ':', { stop: least }).tril() };
  }
  const [ofVectors, ofTau, ofTriangle]: Piece[][] = [[], [], []];
  let rest = byColumns(matrices);
  for (let start = 0; start < least; start += blockSize) {
    const width = Math.min(blockSize, least - start);
    const panel = factorPanel(assembled(rest.rows, width, [{ block: partOf(rest, [0], [0, width]) }]).stored);
    ofVectors.push({ block: byColumns(panel.vectors), row: start, column: start });
    ofTau.push({ block: byColumns(panel.tau.expandDims(1)), row: start });
    ofTriangle.push({ block: partOf(byColumns(panel.factors), [0, width]), row: start, column: start });
    if (rest.columns === width) break;
    const reflected = byColumns(reflectAtOnce(panel, columnsOf(partOf(rest, [0], [width])), true));
    ofTriangle.push({ block: partOf(reflected, [0, width]), row: start, column: start + width });
    rest = partOf(reflected, [width]);
  }
  return {
    vectors: assembled(rows, least, ofVectors).stored.triu(),
    tau: assembled(least, 1, ofTau).stored.reshape([count, least]),
    triangle: assembled(least, columns, ofTriangle).stored.tril(),
  };
}
