// A polygon as triangles that cover it exactly, and turn the way it does.

/** A polygon as seen along the axis that shows the most area, from the side where it runs anticlockwise. */
class Outline {
  readonly x: number[];
  readonly y: number[];

  constructor(vertices: readonly number[], corners: readonly number[]) {
    const columns = [0, 1, 2].map((axis) => corners.map((corner) => vertices[3 * corner + axis]));
    let [view, largest] = [[columns[0], columns[1]], 0];
    for (let axis = 0; axis < 3; axis++) {
      const [x, y] = [columns[axis], columns[(axis + 1) % 3]];
      let area = 0;
      for (let i = 2; i < x.length; i++) area += (x[i - 1] - x[0]) * (y[i] - y[0]) - (y[i - 1] - y[0]) * (x[i] - x[0]);
      if (Math.abs(area) > largest) [view, largest] = [area > 0 ? [x, y] : [y, x], Math.abs(area)];
    }
    [this.x, this.y] = view;
  }

  /** Twice the signed area of three corners, which is positive where the polygon is convex. */
  turn(a: number, b: number, c: number): number {
    const { x, y } = this;
    return (x[b] - x[a]) * (y[c] - y[a]) - (y[b] - y[a]) * (x[c] - x[a]);
  }

  coincide(a: number, b: number): boolean {
    return this.x[a] === this.x[b] && this.y[a] === this.y[b];
  }

  /** Whether another corner lies in the triangle or on its edge. */
  holds(a: number, b: number, c: number, other: number): boolean {
    if (this.turn(c, a, other) < 0 || this.turn(a, b, other) < 0 || this.turn(b, c, other) < 0) return false;
    return !this.coincide(a, other) && !this.coincide(b, other) && !this.coincide(c, other);
  }
}

/** Cuts ears off (Meisters 1975) until three corners are left, or it has none as it crosses itself. Gives the rest. */
function clipEars(outline: Outline, cut: (a: number, b: number, c: number) => void): number[] {
  const { x } = outline;
  const { length } = x;
  const after = x.map((_, i) => (i + 1) % length);
  const before = x.map((_, i) => (i + length - 1) % length);
  // Only a corner that is not convex can lie in an ear, and only one within the ear's span of x need be tried.
  const isDent = x.map((_, i) => outline.turn(before[i], i, after[i]) <= 0);
  const byX = [...x.keys()].sort((a, b) => x[a] - x[b]);
  const rank = new Int32Array(length);
  byX.forEach((corner, place) => (rank[corner] = place));
  const isEar = (a: number, b: number, c: number): boolean => {
    if (isDent[b]) return outline.coincide(a, b) || outline.coincide(b, c) || outline.coincide(a, c);
    const [low, high] = [Math.min(x[a], x[b], x[c]), Math.max(x[a], x[b], x[c])];
    for (const step of [-1, 1]) {
      for (let place = rank[b] + step; place >= 0 && place < length; place += step) {
        const other = byX[place];
        if (x[other] < low || x[other] > high) break;
        if (isDent[other] && outline.holds(a, b, c, other)) return false;
      }
    }
    return true;
  };

  let [at, left] = [0, length];
  for (let tried = 0; left > 3 && tried < left; tried++, at = after[at]) {
    const [a, c] = [before[at], after[at]];
    if (!isEar(a, at, c)) continue;
    cut(a, at, c);
    [after[a], before[c], isDent[at]] = [c, a, false];
    for (const end of [a, c]) isDent[end] = outline.turn(before[end], end, after[end]) <= 0;
    // The next corner is passed over, so that ears stay small and do not fan out from one.
    [at, tried, left] = [c, -1, left - 1];
  }
  return Array.from({ length: left }, () => (at = after[at]));
}

/** Adds n - 2 triangles to `faces`. A convex polygon becomes a fan from its first corner, as does one that is not finite. */
export function triangulate(vertices: readonly number[], corners: readonly number[], faces: number[]): void {
  const { length } = corners;
  let rest = corners;
  if (length > 3) {
    const outline = new Outline(vertices, corners);
    const turns = corners.map((_, i) => outline.turn(i, (i + 1) % length, (i + 2) % length));
    if (turns.every(Number.isFinite) && turns.some((turn) => turn <= 0)) {
      rest = clipEars(outline, (a, b, c) => faces.push(corners[a], corners[b], corners[c])).map((i) => corners[i]);
    }
  }
  for (let i = 2; i < rest.length; i++) faces.push(rest[0], rest[i - 1], rest[i]);
}
