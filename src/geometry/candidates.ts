// Points from which a Poisson-disk sample is chosen: one at random in each cell of a grid over each triangle's longest
// edge. One that falls beside its triangle moves to the nearest point of it, which brings it no farther from any other.
// So every point of the surface is within a cell's diagonal of a candidate, even on a sliver or a speck.
import type { FloatType } from '../core/dtype.ts';
import { defineKernel } from '../custom/index.ts';
import { arange } from '../tensor/functions/making.ts';
import { type DrawOptions, permutation, uniform } from '../tensor/functions/random.ts';
import type { Tensor } from '../tensor/tensor.ts';
import { type Real, type Vector, directionAndLength, perType } from './floats.ts';
import { towardsTriangle } from './nearest.ts';
import { type Triangle, hasArea, readTriangle } from './triangles.ts';

export type Candidates = {
  readonly points: Tensor<FloatType>;
  readonly faces: Tensor<'int32'>;
  /** All different, and from 1 up. Those that moved to an edge have the lowest, so that they only fill gaps. */
  readonly priorities: Tensor<'int32'>;
};

/** The rectangle around a triangle, and how far along its base the third corner is. */
function rectangleOf({
  corners: [a, b, c],
  normal,
}: Triangle): Record<'along' | 'up', Vector> & Record<'width' | 'height' | 'peak', Real> {
  const [along, width] = directionAndLength(b.sub(a));
  const up = normal.cross(along);
  return { along, up, width, height: c.sub(a).dot(up), peak: c.sub(a).dot(along) };
}

const measureGrids = perType((dtype) =>
  defineKernel(
    { name: 'measureGrids', inputs: { triangles: dtype }, outputs: { grids: dtype }, scalars: { spacing: dtype } },
    (k, { triangles, grids, spacing }) => {
      const triangle = readTriangle(k, triangles, k.globalId());
      const { width, height } = rectangleOf(triangle);
      const isSurface = hasArea(triangle);
      const [columns, rows] = [width, height].map((side) => isSurface.where(side.div(spacing).ceil().maximum(1), 0));
      const reach = triangle.corners.map((corner) => corner.abs().max()).reduce((a, b) => a.maximum(b));
      grids.set(k.globalId(), k.vector(columns, rows, columns.mul(rows), isSurface.where(reach, 0)));
    },
  ),
);

/** [m, 4]: each triangle's columns, rows and cells, and the largest magnitude of its coordinates. */
export function gridsOf(triangles: Tensor<FloatType>, spacing: number): Tensor<FloatType> {
  const range = triangles.shape[0];
  return measureGrids(triangles.dtype)({ triangles, spacing }, { range, shapes: { grids: [range, 4] } }).grids;
}

const placeCandidates = perType((dtype) =>
  defineKernel(
    {
      name: 'placeCandidates',
      inputs: { triangles: dtype, grids: dtype, ends: 'int32', faces: 'int32', jitter: dtype, ranks: 'int32' },
      outputs: { points: dtype, priorities: 'int32' },
    },
    (k, { triangles, grids, ends, faces, jitter, ranks, points, priorities }) => {
      const item = k.globalId();
      const face = faces.get(item);
      const triangle = readTriangle(k, triangles, face);
      const { along, up, width, height, peak } = rectangleOf(triangle);
      const grid = grids.vector(face, 4).slice(0, 2);
      const [cell, columns] = [ends.get(face).sub(item).sub(1), grid.x.astype('int32')];
      const { x, y } = k
        .vector(cell.mod(columns), cell.floorDiv(columns))
        .astype(dtype)
        .add(jitter.vector(item, 2))
        .div(grid);
      const drawn = up.mad(y.mul(height), along.mad(x.mul(width), triangle.corners[0]));
      const apex = peak.div(width);
      const isInside = x.ge(y.mul(apex)).and(x.le(y.mad(apex.sub(1), 1)));
      points.set(item, drawn.add(towardsTriangle(k, drawn, triangle)[0]));
      priorities.set(item, ranks.get(item).add(isInside.where(k.globalSize(), 0)).add(1));
    },
  ),
);

/** `cells` is the count of each triangle, and `range` their sum. */
export function candidatesOf(
  triangles: Tensor<FloatType>,
  grids: Tensor<FloatType>,
  cells: Tensor<'int32'>,
  range: number,
  { seed }: DrawOptions,
): Candidates {
  const { dtype } = triangles;
  const ends = cells.cumsum(0, { dtype: 'int32' });
  const faces = ends.searchSorted(arange(range, { dtype: 'int32' }), { side: 'right' });
  const streams = [0, 1].map((stream) => (seed === undefined ? {} : { seed, stream }));
  const [jitter, ranks] = [uniform([range, 2], { ...streams[0], dtype }), permutation(range, streams[1])];
  const inputs = { triangles, grids, ends, faces, jitter, ranks };
  return { faces, ...placeCandidates(dtype)(inputs, { range, shapes: { points: [range, 3] } }) };
}
