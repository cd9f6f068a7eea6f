// Smoothed-aggregation multigrid: the levels are built on the host, and a V-cycle is one expression of sparse products.
import { epsilonOf } from '../../../core/dtype.ts';
import type { Tensor } from '../../../tensor/tensor.ts';
import { type Csr, type FloatArray, multiplyCsr, transposeCsr } from '../../csr.ts';
import { diagonalOf, mapEntries } from '../../entrywise.ts';
import type { SparseMatrix } from '../../matrix.ts';
import type { LinearMap, Setup } from '../setup.ts';
import { coarsen } from './aggregation.ts';
import { coarseInverse } from './coarse-inverse.ts';
import { jacobiRadius } from './spectral-radius.ts';

interface MultigridSettings {
  readonly strength: number;
  readonly coarseSize: number;
  readonly smoothingSteps: number;
}

interface Level {
  readonly csr: Csr;
  readonly smooth: Float64Array;
  /** What the diagonal would be if nothing had cancelled on the way here, by which rounding is judged. */
  readonly scales: Float64Array;
  readonly strength: number;
}

/** Smoothing damps the part of the spectrum from its top down to this share of it. The next level takes the rest. */
const smoothedShare = 1 / 6;

function reciprocalsOf(setup: Setup, diagonal: FloatArray): FloatArray {
  return setup.reciprocals(diagonal, 'the diagonal', "use 'ilut', which does without it");
}

/** Jacobi steps whose weights make Chebyshev's polynomial. They commute, so the cycle is symmetric if the matrix is. */
function smoother(setup: Setup, csr: Csr, A: SparseMatrix, steps: number): (b: Tensor, start?: Tensor) => Tensor {
  const diagonal = diagonalOf(csr);
  const reciprocals = setup.resident(reciprocalsOf(setup, diagonal));
  const radius = jacobiRadius(csr, diagonal);
  const weights = Array.from({ length: steps }, (_, step) => {
    const root = (1 + smoothedShare + (1 - smoothedShare) * Math.cos((Math.PI * (step + 0.5)) / steps)) / 2;
    return 1 / (root * radius);
  });
  return (b, start) => {
    let x = start;
    for (const weight of weights) {
      const change = (x ? b.sub(A.matmul(x)) : b).mul(reciprocals()).mul(weight);
      x = x ? x.add(change) : change;
    }
    return x as Tensor;
  };
}

/** The next level, with the maps between the two. Undefined where there is nothing to gain from one. */
function nextLevel({ csr, smooth, scales, strength }: Level): { level: Level; up: Csr; down: Csr } | undefined {
  const coarsening = coarsen(csr, smooth, strength) ?? coarsen(csr, smooth, strength / 16);
  if (!coarsening) return undefined;
  const up = coarsening.prolongator;
  const down = transposeCsr(up);
  const coarse = multiplyCsr(down, multiplyCsr(csr, up));
  const coarseScales = new Float64Array(coarse.shape[0]);
  const squares = mapEntries('amg', up, 'float64', (value, row) => value * value * scales[row]);
  squares.indices.forEach((column, at) => (coarseScales[column] += squares.values[at]));
  return { level: { csr: coarse, smooth: coarsening.smooth, scales: coarseScales, strength: strength / 2 }, up, down };
}

function cycleFrom(
  setup: Setup,
  level: Level,
  settings: MultigridSettings,
  noise: number,
  given?: SparseMatrix,
): LinearMap {
  const { csr, scales } = level;
  const [size] = csr.shape;
  if (size <= settings.coarseSize) {
    const inverse = setup.resident(coarseInverse(csr, scales, noise), [size, size]);
    return (b) => inverse().matmul(b);
  }
  // An aggregate that covers a whole floating part of the problem has no energy. It needs no correction.
  const lifted = mapEntries('amg', csr, 'float64', (value, row, column) =>
    row === column && Math.abs(value) <= noise * scales[row] ? scales[row] : value,
  );
  const A = given ?? setup.matrix(lifted);
  const smooth = smoother(setup, lifted, A, settings.smoothingSteps);
  const next = nextLevel({ ...level, csr: lifted });
  if (!next) return (b) => smooth(b);
  const [prolongator, restrictor] = [setup.matrix(next.up), setup.matrix(next.down)];
  const correct = cycleFrom(setup, next.level, settings, noise);
  return (b) => {
    const x = smooth(b);
    const correction = correct(restrictor.matmul(b.sub(A.matmul(x))));
    return smooth(b, x.add(prolongator.matmul(correction)));
  };
}

/** `csr` is `A` in float64. The finest level uses `A` itself, and so shares its arrays on the device with the solver. */
export function multigrid(setup: Setup, csr: Csr, A: SparseMatrix, settings: MultigridSettings): LinearMap {
  const diagonal = diagonalOf(csr);
  // A zero on the user's diagonal is an error, also where the matrix is small enough to need no smoothing.
  reciprocalsOf(setup, diagonal);
  const scales = Float64Array.from(diagonal, Math.abs);
  const finest = { csr, smooth: new Float64Array(scales.length).fill(1), scales, strength: settings.strength };
  return cycleFrom(setup, finest, settings, 16 * epsilonOf(A.dtype), A.astype(setup.dtype));
}
