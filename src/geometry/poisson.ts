import { type FloatType, isDouble } from '../core/dtype.ts';
import { LinfuseError, ShapeError, describeValue } from '../core/errors.ts';
import { refuseSurplus } from '../core/surplus.ts';
import { tensor, zeros } from '../tensor/functions/making.ts';
import { evaluate, toHost } from '../tensor/functions/running.ts';
import { optionsArgument, wholeArgument } from '../tensor/operands/checks.ts';
import { scope } from '../tensor/scope.ts';
import type { Tensor } from '../tensor/tensor.ts';
import { type MeshLike, meshArgument } from './arguments.ts';
import { type Candidates, candidatesOf, gridsOf } from './candidates.ts';
import { precision } from './floats.ts';
import { taken, thin, undecided } from './thinning.ts';
import { trianglesOf } from './triangles.ts';

/** The options of `poissonSample`. */
export interface PoissonOptions {
  /** A whole number that fixes the samples on a device. Without one, each call draws afresh. */
  readonly seed?: number;
}

/** Points on a mesh. */
export type Samples = {
  /** [n, 3]. */
  points: Tensor<FloatType>;
  /** The face that each lies on. */
  face: Tensor<'int32'>;
};

const name = 'poissonSample';
/** A dropped candidate is within a radius of a sample, so this leaves no point farther than 1 + √2 / 3 radii from one. */
const cellsPerRadius = 3;
const maxCandidates = 2 ** 27;
/** Beyond so many radii from the origin, float32 places a point too roughly, and a cell's number leaves int32. */
const maxReach: Readonly<Record<FloatType, number>> = { float32: 2 ** 17, float64: 2 ** 30 };
const roundsPerRead = 8;

function checkSize(radius: number, cells: number, reach: number, dtype: FloatType): void {
  if (!(cells <= maxCandidates)) {
    throw new ShapeError(
      `${name}: a radius of ${radius} needs ${cells.toPrecision(2)} candidates on this mesh, past the limit of 2^27: use a larger one`,
    );
  }
  if (reach > radius * maxReach[dtype]) {
    throw new ShapeError(
      `${name}: a radius of ${radius} is too fine for ${dtype} coordinates as large as ${reach}: ` +
        `move the mesh to the origin${isDouble(dtype) ? '' : ', or use float64'}`,
    );
  }
}

/** The positions of those that are taken. Every round takes at least the highest that is left, so this ends. */
async function choose(candidates: Candidates, radius: number, reach: number): Promise<Int32Array> {
  const { rounding, huge } = precision[candidates.points.dtype];
  const safeRadius = Math.min(radius * (1 + 16 * rounding), huge);
  const side = Math.min(safeRadius + 16 * rounding * (reach + radius), huge);
  const states = zeros(candidates.faces.shape, { dtype: 'int32' });
  for (let isOpen = true; isOpen;) {
    for (let round = 0; round < roundsPerRead; round++) {
      scope(() => evaluate(states.assign(thin(candidates, states, safeRadius, side))));
    }
    isOpen = (await scope(() => states.min()).toHost()).item() === undecided;
  }
  const chosen: number[] = [];
  (await states.toHost()).data().forEach((state, position) => state === taken && chosen.push(position));
  states.dispose();
  return Int32Array.from(chosen);
}

/**
 * Points at random on a mesh, no two nearer than `radius` in a straight line, and no point of the surface farther than
 * 1.5 radii from one. Their number depends on the values, hence the promise.
 */
export async function poissonSample(mesh: MeshLike, radius: number, options?: PoissonOptions): Promise<Samples> {
  refuseSurplus('poissonSample', arguments, 3);
  const { seed } = optionsArgument(name, options, ['seed']);
  if (seed !== undefined) wholeArgument(name, 'seed', seed);
  if (!Number.isFinite(radius) || radius <= 0) {
    throw new LinfuseError(`${name}: the radius is a finite number above 0, not ${describeValue(radius)}`);
  }
  const measured = scope(() => {
    const { triangles } = trianglesOf(meshArgument(name, mesh));
    const grids = gridsOf(triangles, radius / cellsPerRadius);
    const cells = grids.col(2).astype('int32');
    // The sum of the integers is exact, unless that of the floats is past the limit.
    return {
      triangles,
      grids,
      cells,
      roughCount: grids.col(2).sum(),
      count: cells.sum({ dtype: 'int32' }),
      reach: grids.col(3).max(),
    };
  });
  let candidates: Candidates | undefined;
  try {
    const { triangles, grids, cells, roughCount, count, reach } = measured;
    const { dtype } = triangles;
    await toHost(roughCount, count, reach);
    checkSize(radius, roughCount.item(), reach.item(), dtype);
    if (count.item() === 0) return { points: zeros([0, 3], { dtype }), face: zeros([0], { dtype: 'int32' }) };
    candidates = scope(() => candidatesOf(triangles, grids, cells, count.item(), { seed }));
    evaluate(candidates);
    const chosen = tensor(await choose(candidates, radius, reach.item()));
    const samples = { points: candidates.points.take(chosen), face: candidates.faces.take(chosen) };
    evaluate(samples);
    return samples;
  } finally {
    for (const part of Object.values({ ...measured, ...candidates })) part.dispose();
  }
}
