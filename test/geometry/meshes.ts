// Generated meshes, and every query answered by trying all triangles in float64.
import * as assert from 'uvu/assert';
import * as lf from '../support/float32.ts';
import { seeded } from '../support/seeded.ts';

export type Point = number[];
export interface PlainMesh {
  vertices: Point[];
  faces: number[][];
}

export const range = (length: number): number[] => Array.from({ length }, (_, i) => i);
export const minus = (a: Point, b: Point): Point => [a[0] - b[0], a[1] - b[1], a[2] - b[2]];
export const times = (a: Point, t: number): Point => [a[0] * t, a[1] * t, a[2] * t];
export const along = (a: Point, b: Point, t: number): Point => [a[0] + b[0] * t, a[1] + b[1] * t, a[2] + b[2] * t];
export const dot = (a: Point, b: Point): number => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
export const cross = (a: Point, b: Point): Point => [
  a[1] * b[2] - a[2] * b[1],
  a[2] * b[0] - a[0] * b[2],
  a[0] * b[1] - a[1] * b[0],
];
export const length = (a: Point): number => Math.sqrt(dot(a, a));
export const narrow = (a: Point): Point => a.map(Math.fround);

export function moved({ vertices, faces }: PlainMesh, move: (vertex: Point) => Point): PlainMesh {
  return { vertices: vertices.map((vertex) => narrow(move(vertex))), faces };
}

export function joined(...meshes: PlainMesh[]): PlainMesh {
  return meshes.reduce((a, b) => ({
    vertices: [...a.vertices, ...b.vertices],
    faces: [...a.faces, ...b.faces.map((face) => face.map((corner) => corner + a.vertices.length))],
  }));
}

export function soup(...triangles: Point[][]): PlainMesh {
  return { vertices: triangles.flat().map(narrow), faces: triangles.map((_, i) => [3 * i, 3 * i + 1, 3 * i + 2]) };
}

export function sheet(rows: number, columns: number, place: (i: number, j: number) => Point): PlainMesh {
  const vertices = range(rows + 1).flatMap((i) => range(columns + 1).map((j) => narrow(place(i, j))));
  const corners = range(rows).flatMap((i) => range(columns).map((j) => i * (columns + 1) + j));
  return {
    vertices,
    faces: corners.flatMap((a) => [
      [a, a + 1, a + columns + 2],
      [a, a + columns + 2, a + columns + 1],
    ]),
  };
}

/** Closed, with radius 1. Half of the triangles at each pole have no area. */
export function sphere(rows: number, columns: number): PlainMesh {
  return sheet(rows, columns, (i, j) => {
    const [ring, turn] = [i % rows && Math.sin((Math.PI * i) / rows), (2 * Math.PI * (j % columns)) / columns];
    return [ring * Math.cos(turn), ring * Math.sin(turn), Math.cos((Math.PI * i) / rows)];
  });
}

/** From -1 to 1, with n by n squares on each side. */
export function cube(n: number): PlainMesh {
  const side = (axis: number, height: number): PlainMesh =>
    sheet(n, n, (i, j) => range(3).map((at) => [height, (2 * i) / n - 1, (2 * j) / n - 1][(at + 3 - axis) % 3]));
  return joined(...range(3).flatMap((axis) => [side(axis, -1), side(axis, 1)]));
}

/** A rotation that leaves no axis in place. */
export const tilt = ([x, y, z]: Point): Point => [
  (2 * x - 3 * y + 6 * z) / 7,
  (3 * x + 6 * y + 2 * z) / 7,
  (-6 * x + 2 * y + 3 * z) / 7,
];

export function scattered(seed: number, count: number, reach: number, centre: Point = [0, 0, 0]): Point[] {
  const random = seeded(seed);
  return range(count).map(() => narrow(centre.map((x) => x + reach * (2 * random() - 1))));
}

export const cornersOf = ({ vertices, faces }: PlainMesh, face: number): Point[] =>
  faces[face].map((corner) => vertices[corner]);

/** By the plane's equation. `slack` widens the triangle by that share of its size. */
export function rayToTriangle(origin: Point, direction: Point, [a, b, c]: Point[], slack = 0): number {
  const normal = cross(minus(b, a), minus(c, a));
  const t = dot(normal, minus(a, origin)) / dot(normal, direction);
  if (!(t >= 0 && t < Infinity)) return Infinity;
  const point = along(origin, direction, t);
  const isInside = (p: Point, q: Point): boolean =>
    dot(cross(minus(q, p), minus(point, p)), normal) >= -slack * dot(normal, normal);
  return isInside(a, b) && isInside(b, c) && isInside(c, a) ? t * length(direction) : Infinity;
}

export function pointToTriangle(point: Point, [a, b, c]: Point[]): number {
  const toSegment = (p: Point, q: Point): number => {
    const edge = minus(q, p);
    const t = Math.min(Math.max(dot(minus(point, p), edge) / dot(edge, edge) || 0, 0), 1);
    return length(minus(along(p, edge, t), point));
  };
  const normal = cross(minus(b, a), minus(c, a));
  const toInside = rayToTriangle(point, dot(normal, minus(a, point)) < 0 ? times(normal, -1) : normal, [a, b, c]);
  return Math.min(toInside, toSegment(a, b), toSegment(b, c), toSegment(c, a));
}

const known = new WeakMap<Point[], number[]>();

/** The least distance for each query. A list of queries is for one mesh, and is answered once for all back ends. */
function bruteForce(
  mesh: PlainMesh,
  queries: Point[],
  distance: (query: number, corners: Point[]) => number,
): number[] {
  if (!known.has(queries)) {
    const triangles = mesh.faces.map((_, face) => cornersOf(mesh, face));
    known.set(
      queries,
      queries.map((_, i) => triangles.reduce((least, corners) => Math.min(least, distance(i, corners)), Infinity)),
    );
  }
  return known.get(queries)!;
}

export interface Found {
  distance: number[];
  face: number[];
  point: Point[];
}

export async function read(hits: lf.geometry.Hits): Promise<Found> {
  await lf.toHost(hits);
  return { distance: hits.distance.toArray(), face: hits.face.toArray(), point: hits.point.toArray() };
}

export function near(found: number, expected: number, tolerance: number, what: string): void {
  if (found === expected || Math.abs(found - expected) <= tolerance) return;
  assert.unreachable(`${what}: ${found}, not ${expected}`);
}

export function checkRays(
  mesh: PlainMesh,
  origins: Point[],
  directions: Point[],
  found: Found,
  tolerance: number,
): void {
  const expected = bruteForce(mesh, directions, (i, corners) =>
    rayToTriangle(origins[i], directions[i], corners, 1e-12),
  );
  expected.forEach((distance, i) => {
    near(found.distance[i], distance, tolerance, `ray ${i}`);
    if (distance === Infinity) return assert.ok(found.face[i] === -1 && found.point[i].every(Number.isNaN));
    const point = along(origins[i], directions[i], distance / length(directions[i]));
    near(length(minus(found.point[i], point)), 0, 2 * tolerance, `the point of ray ${i}`);
    near(pointToTriangle(point, cornersOf(mesh, found.face[i])), 0, tolerance, `the face of ray ${i}`);
  });
}

export function checkNearest(mesh: PlainMesh, points: Point[], found: Found, tolerance: number): void {
  bruteForce(mesh, points, (i, corners) => pointToTriangle(points[i], corners)).forEach((distance, i) => {
    const corners = cornersOf(mesh, found.face[i]);
    near(found.distance[i], distance, tolerance, `point ${i}`);
    near(pointToTriangle(points[i], corners), distance, tolerance, `the face of point ${i}`);
    near(pointToTriangle(found.point[i], corners), 0, tolerance, `the foot of point ${i}, from its face`);
    near(length(minus(found.point[i], points[i])), distance, tolerance, `the foot of point ${i}`);
  });
}
