// The point of a mesh that is nearest to another.
import { type KernelScope, defineKernel } from '../custom/index.ts';
import {
  type Real,
  type Vector,
  allFinite,
  allOf,
  directionAndLength,
  greater,
  lengthOf,
  lesser,
  perType,
  precision,
  scaleOf,
} from './floats.ts';
import { search } from './search.ts';
import { type Triangle, readTriangle, sides } from './triangles.ts';

/**
 * From a point to the nearest of a triangle: its foot on the plane if that is surely inside, and otherwise the best of the
 * edges, which is all that a triangle with no area has. Each part is measured from its nearest corner, which rounds least.
 */
export function towardsTriangle(k: KernelScope, point: Vector, { corners, normal }: Triangle): [Vector, Real] {
  const offsets = corners.map((corner) => corner.sub(point));
  const scales = offsets.map(({ components }) => scaleOf(components));
  const edges = sides.map((i) => {
    const j = (i + 1) % 3;
    const [direction, length] = directionAndLength(corners[j].sub(corners[i]));
    const fromStart = scales[i].le(scales[j]);
    const corner = k.where(fromStart, offsets[i], offsets[j]);
    const along = greater(corner.dot(direction).neg(), fromStart.where(0, length.neg()));
    const step = direction.mad(lesser(along, fromStart.where(length, 0)), corner);
    const error = lesser(scales[i], scales[j]).mul(4 * precision[point.dtype].rounding);
    return { corner, step, distance: lengthOf(step), isInside: corner.cross(direction).dot(normal).gt(error) };
  });
  const height = k.where(scales[2].lt(lesser(scales[0], scales[1])), offsets[2], edges[0].corner).dot(normal);
  const isInside = allOf(edges.map((edge) => edge.isInside));
  let { step, distance } = edges[0];
  for (const edge of edges.slice(1)) {
    [step, distance] = [k.where(edge.distance.lt(distance), edge.step, step), lesser(edge.distance, distance)];
  }
  return [k.where(isInside, normal.mul(height), step), isInside.where(height.abs(), distance)];
}

export const nearestKernel = perType((dtype) =>
  defineKernel(
    {
      name: 'nearest',
      inputs: { triangles: dtype, children: 'int32', bounds: dtype, points: dtype },
      outputs: { distances: dtype, faces: 'int32', feet: dtype },
      scalars: { maxDistance: dtype },
    },
    (k, { points, distances, faces, feet, maxDistance, ...tree }) => {
      const item = k.globalId();
      const point = points.vector(item, 3);
      const isValid = allFinite(point);
      const { distance, face } = search(k, tree, {
        isValid,
        maxDistance,
        toBox(low, high) {
          const gap = point.map((x, axis) => greater(greater(low.get(axis).sub(x), x.sub(high.get(axis))), 0));
          return { near: lengthOf(gap) };
        },
        toTriangle: (triangle, offer) => offer(towardsTriangle(k, point, triangle)[1]),
      });
      const [step] = towardsTriangle(k, point, readTriangle(k, tree.triangles, face));
      distances.set(item, isValid.where(distance, NaN));
      faces.set(item, face);
      feet.set(
        item,
        point.add(step).map((x) => face.ge(0).where(x, NaN)),
      );
    },
  ),
);
