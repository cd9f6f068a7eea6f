// A mesh as separate triangles, with their normals and boxes.
import type { FloatType } from '../core/dtype.ts';
import { type KernelScope, type ReadableArray, defineKernel } from '../custom/index.ts';
import type { Tensor } from '../tensor/tensor.ts';
import type { Mesh } from './arguments.ts';
import {
  type Condition,
  type Integer,
  type Vector,
  allFinite,
  allOf,
  anyOf,
  directionAndLength,
  lengthOf,
  perType,
  precision,
} from './floats.ts';

/** The first two corners are the ends of its longest edge. The normal has length 1, or is 0 if there is no area. */
export interface Triangle {
  readonly corners: readonly Vector[];
  readonly normal: Vector;
}

export interface Triangles {
  /** [m, 3, 4]: each corner, and after it one component of the normal. */
  readonly triangles: Tensor<FloatType>;
  /** [m, 6]: the low corner and the negated high one, so that the box of several is a minimum. Empty is Infinity. */
  readonly boxes: Tensor<FloatType>;
}

export const sides = [0, 1, 2] as const;

export function readTriangle(k: KernelScope, triangles: ReadableArray<FloatType>, face: Integer): Triangle {
  const rows = sides.map((i) => triangles.vector(face.mul(3).add(i), 4));
  return { corners: rows.map((row) => row.slice(0, 3)), normal: k.vector(...rows.map((row) => row.w)) };
}

export function hasArea({ normal }: Triangle): Condition {
  return anyOf(normal.components.map((component) => component.ne(0)));
}

function longestEdgeFirst(k: KernelScope, corners: readonly Vector[]): Vector[] {
  const [first, second, third] = sides.map((i) => lengthOf(corners[(i + 1) % 3].sub(corners[i])));
  const [stays, turnsOnce] = [first.ge(second).and(first.ge(third)), second.ge(third)];
  return sides.map((i) => k.where(stays, corners[i], k.where(turnsOnce, corners[(i + 1) % 3], corners[(i + 2) % 3])));
}

/** From the shortest edge and the longest, to which it is made perpendicular: a sliver's can then only roll about that. */
function normalOf(k: KernelScope, [a, b, c]: readonly Vector[]): Vector {
  const [along] = directionAndLength(b.sub(a));
  const [[fromA, lengthA], [fromB, lengthB]] = [a, b].map((end) => directionAndLength(c.sub(end)));
  const across = along.cross(k.where(lengthA.lt(lengthB), fromA, fromB));
  const [normal, sine] = directionAndLength(along.mad(across.dot(along).neg(), across));
  return normal.map((component) => sine.gt(6 * precision[a.dtype].rounding).where(component, 0));
}

/** It is wider than the triangle on every side, so a ray along a side of it never decides a hit. */
function boxOf(k: KernelScope, [a, b, c]: readonly Vector[]): Vector {
  const { rounding, tiny } = precision[a.dtype];
  const [low, high] = [a.minimum(b).minimum(c), a.maximum(b).maximum(c)];
  const margin = high
    .mul(4 * rounding)
    .sub(low.mul(4 * rounding))
    .max()
    .maximum(tiny);
  const box = k.vector(...low.components, ...high.neg().components);
  return box.sub(
    box
      .abs()
      .mul(2 * rounding)
      .add(margin),
  );
}

const separate = perType((dtype) =>
  defineKernel(
    { name: 'triangles', inputs: { vertices: dtype, faces: 'int32' }, outputs: { triangles: dtype, boxes: dtype } },
    (k, { vertices, faces, triangles, boxes }) => {
      const face = k.globalId();
      const indices = faces.vector(face, 3).components;
      const given = indices.map((index) => vertices.vector(index, 3));
      const inRange = indices.map((index) => index.ge(0).and(index.lt(vertices.dim(0))));
      const counts = allOf([face.lt(faces.dim(0)), ...inRange, allFinite(...given)]);
      const corners = longestEdgeFirst(
        k,
        given.map((corner) => corner.map((component) => counts.where(component, 0))),
      );
      const normal = normalOf(k, corners);
      triangles.set(face, k.vector(...corners.flatMap((corner, i) => [...corner.components, normal.get(i)])));
      boxes.set(
        face,
        boxOf(k, corners).map((bound) => counts.where(bound, Infinity)),
      );
    },
  ),
);

/**
 * A face with a corner that is missing or not finite has an empty box and no area. So have those that are added to
 * make two, the fewest that a tree can hold.
 */
export function trianglesOf({ vertices, faces }: Mesh): Triangles {
  const range = Math.max(faces.shape[0], 2);
  const shapes = { triangles: [range, 3, 4], boxes: [range, 6] };
  return separate(vertices.dtype)({ vertices, faces }, { range, shapes });
}
