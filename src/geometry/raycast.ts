// Rays against triangles. Space is sheared so that the ray is an axis, and a corner lands on the same point for every
// triangle that has it (Woop, Benthin and Wald 2013). A sign that rounding leaves open is not trusted: the ray then hits
// if it passes within rounding of an edge. So none leaks, however a compiler contracts the products.
import { type KernelScope, defineKernel } from '../custom/index.ts';
import {
  type Real,
  type Vector,
  allFinite,
  allOf,
  anyOf,
  greater,
  lesser,
  perType,
  precision,
  scaleOf,
} from './floats.ts';
import { search } from './search.ts';
import { hasArea, sides } from './triangles.ts';

/** A corner as seen along the ray, which is at (0, 0). */
interface Seen {
  /** Its place divided by `scale`, so that its error is a few roundings of 1. */
  readonly place: Vector;
  readonly scale: Real;
  readonly depth: Real;
}

const cross = (a: Vector, b: Vector): Real => a.x.mul(b.y).sub(a.y.mul(b.x));
const total = (terms: readonly Real[]): Real => terms.reduce((a, b) => a.add(b));

function viewAlong(k: KernelScope, origin: Vector, direction: Vector): (corner: Vector) => Seen {
  const { x, y, z } = direction.abs();
  const [alongX, alongY] = [x.ge(y).and(x.ge(z)), y.ge(z)];
  const turn = (v: Vector): Vector =>
    k.where(alongX, k.vector(v.y, v.z, v.x), k.where(alongY, k.vector(v.z, v.x, v.y), v));
  const turned = turn(direction);
  const [slope, stretch] = [turned.slice(0, 2).div(turned.z), turned.z.reciprocal()];
  return (corner) => {
    const offset = turn(corner.sub(origin));
    const sheared = slope.mad(offset.z.neg(), offset.slice(0, 2));
    const scale = scaleOf([offset.x, offset.y, sheared.x, sheared.y]);
    return { place: sheared.mul(scale.reciprocal()), scale, depth: offset.z.mul(stretch) };
  };
}

/** The depth of the point whose scaled places have these weights. */
function depthAt(corners: readonly Seen[], weights: readonly Real[]): Real {
  const least = corners.map(({ scale }) => scale).reduce((a, b) => lesser(a, b));
  const shares = weights.map((weight, i) => weight.mul(least.div(corners[i].scale)));
  // From the corner with the greatest share, so that equal depths give that depth exactly.
  let [base, most] = [corners[0].depth, shares[0]];
  for (let i = 1; i < corners.length; i++) {
    [base, most] = [shares[i].gt(most).where(corners[i].depth, base), greater(shares[i], most)];
  }
  return base.add(total(shares.map((share, i) => share.mul(corners[i].depth.sub(base)))).div(total(shares)));
}

/** One step of refinement makes up for the digits that the areas of a thin triangle lose. */
function depthInside(corners: readonly Seen[], areas: readonly Real[]): Real {
  const inverse = total(areas).reciprocal();
  const rough = areas.map((area) => area.mul(inverse));
  const miss = corners.map(({ place }, i) => place.mul(rough[i])).reduce((a, b) => a.add(b));
  const refined = sides.map((i) => {
    const edge = corners[(i + 2) % 3].place.sub(corners[(i + 1) % 3].place);
    return greater(cross(miss, edge).mad(inverse, rough[i]), 0);
  });
  return depthAt(corners, refined);
}

function meetTriangle(k: KernelScope, corners: readonly Seen[], offer: (depth: Real) => void): void {
  const { rounding, tiny } = precision[corners[0].depth.dtype];
  const edges = sides.map((i) => [corners[(i + 1) % 3], corners[(i + 2) % 3]]);
  const areas = edges.map(([a, b]) => cross(a.place, b.place));
  const errors = edges.map(([a, b]) =>
    a.place
      .abs()
      .sum()
      .add(b.place.abs().sum())
      .mul(4 * rounding),
  );
  const positive = areas.map((area, i) => area.gt(errors[i]));
  const negative = areas.map((area, i) => area.lt(errors[i].neg()));
  const isOutside = anyOf(positive).and(anyOf(negative));
  const isEdgeOn = allOf(areas.map((area) => area.eq(0)));
  const meetEdges = (): void => {
    for (const [a, b] of edges) {
      const edge = b.place.sub(a.place);
      const along = a.place
        .dot(edge)
        .neg()
        .div(greater(edge.dot(edge), tiny))
        .clamp(0, 1);
      const miss = edge.mad(along, a.place);
      k.if(miss.dot(miss).le((16 * rounding) ** 2), () => offer(depthAt([a, b], [along.neg().add(1), along])));
    }
  };
  k.if(isOutside.or(isEdgeOn).not(), () =>
    k.if(allOf(positive).or(allOf(negative)), () => offer(depthInside(corners, areas)), meetEdges),
  );
}

export const raycastKernel = perType((dtype) =>
  defineKernel(
    {
      name: 'raycast',
      inputs: { triangles: dtype, children: 'int32', bounds: dtype, origins: dtype, directions: dtype },
      outputs: { distances: dtype, faces: 'int32' },
      scalars: { minDistance: dtype, maxDistance: dtype },
    },
    (k, { origins, directions, distances, faces, minDistance, maxDistance, ...tree }) => {
      const { tiny, huge } = precision[dtype];
      const ray = k.globalId();
      const [origin, given] = [origins.vector(ray, 3), directions.vector(ray, 3)];
      const direction = given.div(scaleOf(given.components)).normalize();
      // Finite, so that no product with it is NaN.
      const inverse = direction.map((x) => x.abs().lt(tiny).where(huge, x.reciprocal()));
      const backwards = inverse.components.map((x) => x.lt(0));
      const see = viewAlong(k, origin, direction);
      const isFinite = allFinite(origin, given);
      const { distance, face } = search(k, tree, {
        isValid: isFinite.and(given.abs().max().gt(0)),
        maxDistance,
        toBox(low, high) {
          const [entries, exits] = [
            [high, low],
            [low, high],
          ].map(
            ([a, b]) =>
              a
                .map((x, axis) => backwards[axis].where(x, b.get(axis)))
                .sub(origin)
                .mul(inverse).components,
          );
          return {
            near: entries.reduce((a, b) => greater(a, b), minDistance),
            far: exits.reduce((a, b) => lesser(a, b)),
          };
        },
        toTriangle(triangle, offer) {
          // The absolute value turns -0 into 0.
          const offerAhead = (depth: Real): void => void k.if(depth.ge(minDistance), () => offer(depth.abs()));
          k.if(hasArea(triangle), () => meetTriangle(k, triangle.corners.map(see), offerAhead));
        },
      });
      distances.set(ray, isFinite.where(distance, NaN));
      faces.set(ray, face);
    },
  ),
);
