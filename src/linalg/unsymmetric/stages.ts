// The unsymmetric eigenproblem as one step on the CPU. Either type is solved in float64, as NumPy does it.
import type { FloatType } from '../../core/dtype.ts';
import { type Launcher, type Slot, type Target, call } from '../../tensor/primitive.ts';
import type { Tensor } from '../../tensor/tensor.ts';
import { balanceKernel } from './balance.ts';
import { hessenbergKernel } from './hessenberg.ts';
import { presentKernel } from './present.ts';
import { schurKernel } from './schur.ts';
import { vectorsKernel } from './vectors.ts';

interface Problem {
  readonly count: number;
  readonly n: number;
  readonly dtype: FloatType;
  readonly vectors: boolean;
}

/** The buffers of LAPACK's `geev`, in its order. */
type Buffers = Readonly<Record<'balanced' | 're' | 'im' | 'packed' | 'info', Slot>>;

/** Below this order LAPACK has no better algorithm, and would take a batch on one thread. */
const leastLibraryOrder = 48;
/** V8 swaps in optimised code only between calls, so a long stage takes this many rows in each. */
const rowsPerLaunch = 16;

/** The two parts of the values and, if wanted, of the vectors. `status` is 0 for each matrix that converged. */
export function unsymmetricEigen(matrices: Tensor, vectors: boolean): { results: Tensor[]; status: Tensor } {
  const [count, n] = matrices.shape;
  const dtype = matrices.dtype as FloatType;
  const shapes = (
    vectors
      ? [
          [count, n],
          [count, n, n],
        ]
      : [[count, n]]
  ).flatMap((shape) => [shape, shape]);
  const [status, ...results] = call(
    {
      name: 'eig',
      outputs: [{ shape: [count], dtype: 'int32' }, ...shapes.map((shape) => ({ shape, dtype }))],
      work: 25 * matrices.size * n,
      body: {
        kind: 'kernels',
        refuses: refusal,
        emit: (launcher) => emitStages(launcher, { count, n, dtype, vectors }),
      },
    },
    [matrices],
  );
  return { results, status };
}

function refusal({ limits }: Target): string | undefined {
  return limits.model === 'scatter' ? undefined : 'serial stage: QR iteration runs on the CPU';
}

function emitStages(launcher: Launcher, problem: Problem): void {
  const { count, n, dtype, vectors } = problem;
  const reals = (each: number): Slot => launcher.scratch('float64', count * each);
  const [a] = launcher.inputs;
  const [info, valuesRe, valuesIm, vectorsRe = launcher.scratch(dtype, 1), vectorsIm = vectorsRe] = launcher.outputs;
  const balancing = { origins: launcher.scratch('int32', count * n), scales: reals(n), factors: reals(2), n };
  const buffers: Buffers = {
    balanced: reals(n * n),
    re: reals(n),
    im: reals(n),
    packed: reals(vectors ? n * n : 0),
    info,
  };
  const work = 50 * count * n * n;
  launcher.launch(balanceKernel(dtype), { a, ...buffers, ...balancing }, { groups: count, work });
  if (n >= leastLibraryOrder && launcher.hasRoutine('geev', 'float64'))
    launcher.routine('geev', 'float64', Object.values(buffers), { batch: count, rows: n, columns: n, vectors });
  else emitIteration(launcher, problem, buffers);
  const outputs = { valuesRe, valuesIm, vectorsRe, vectorsIm };
  launcher.launch(presentKernel(dtype, vectors), { ...buffers, ...balancing, ...outputs }, { groups: count * n, work });
}

function emitIteration(launcher: Launcher, { count, n, vectors }: Problem, buffers: Buffers): void {
  const { balanced: h, info } = buffers;
  const reals = (each: number): Slot => launcher.scratch('float64', count * each);
  const [z, spare] = [reals(vectors ? n * n : 0), reals(2 * n)];
  const [hessenberg, schur] = [hessenbergKernel(vectors), schurKernel(vectors)];
  const extent = (passes: number): { groups: number; work: number } => ({
    groups: count,
    work: passes * count * Math.min(n, rowsPerLaunch) * (n + 8) ** 2,
  });
  for (let from = 0; from < n; from += rowsPerLaunch)
    launcher.launch(hessenberg, { h, z, spare, n, from, to: from + rowsPerLaunch }, extent(4));
  for (let from = n; from > 0; from -= rowsPerLaunch)
    launcher.launch(
      schur,
      { ...buffers, h, z, left: info, n, from, to: Math.max(0, from - rowsPerLaunch) },
      extent(20),
    );
  if (!vectors) return;
  const args = { ...buffers, t: h, z, spareRe: reals(n * n), spareIm: reals(n * n), n };
  launcher.launch(vectorsKernel(), args, { groups: count * n, work: 2 * count * n * (n + 8) ** 2 });
}
