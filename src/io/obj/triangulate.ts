// A polygon as triangles that cover it exactly, and turn the way it does.

/** Twice the signed area of the triangle of three corners, which is positive where the polygon is convex. */
type Turn = (a: number, b: number, c: number) => number;

/** As seen along the axis that shows the most area. */
function turnOf(vertices: readonly number[], corners: readonly number[]): Turn {
  const turnAbout = (axis: number, a: number, b: number, c: number): number => {
    const offset = (corner: number, along: number): number =>
      vertices[3 * corners[corner] + (along % 3)] - vertices[3 * corners[a] + (along % 3)];
    return offset(b, axis + 1) * offset(c, axis + 2) - offset(b, axis + 2) * offset(c, axis + 1);
  };
  let [best, largest] = [0, 0];
  for (let axis = 0; axis < 3; axis++) {
    let area = 0;
    for (let i = 2; i < corners.length; i++) area += turnAbout(axis, 0, i - 1, i);
    if (Math.abs(area) > Math.abs(largest)) [best, largest] = [axis, area];
  }
  return (a, b, c) => Math.sign(largest) * turnAbout(best, a, b, c);
}

/**
 * Adds n - 2 triangles to `faces`. A convex polygon becomes a fan from its first corner. From any other, ears are cut off
 * (Meisters 1975), and if it crosses itself and runs out of them, what is left becomes a fan.
 */
export function triangulate(vertices: readonly number[], corners: readonly number[], faces: number[]): void {
  const { length } = corners;
  if (length === 3) return void faces.push(corners[0], corners[1], corners[2]);
  const turn = turnOf(vertices, corners);
  const after = corners.map((_, i) => (i + 1) % length);
  const before = corners.map((_, i) => (i + length - 1) % length);
  const turnAt = (i: number): number => turn(before[i], i, after[i]);
  // Only a corner that is not convex can lie inside an ear.
  const dents = new Set([...corners.keys()].filter((i) => turnAt(i) <= 0));
  const coincide = (i: number, j: number): boolean =>
    [0, 1, 2].every((axis) => vertices[3 * corners[i] + axis] === vertices[3 * corners[j] + axis]);
  const isEar = (b: number): boolean => {
    const [a, c] = [before[b], after[b]];
    if (dents.has(b)) return coincide(a, b) || coincide(b, c) || coincide(a, c);
    for (const dent of dents) {
      const isInside = turn(c, a, dent) >= 0 && turn(a, b, dent) >= 0 && turn(b, c, dent) >= 0;
      if (isInside && ![a, b, c].some((corner) => coincide(corner, dent))) return false;
    }
    return true;
  };

  let [at, left] = [1, length];
  for (let tried = 0; left > 3 && tried < left; tried++) {
    const [a, c] = [before[at], after[at]];
    if (isEar(at)) {
      faces.push(corners[a], corners[at], corners[c]);
      [after[a], before[c], tried] = [c, a, -1];
      left--;
      dents.delete(at);
      for (const neighbour of [a, c]) {
        if (turnAt(neighbour) <= 0) dents.add(neighbour);
        else dents.delete(neighbour);
      }
    }
    at = c;
  }
  for (const first = before[at]; left > 2; left--, at = after[at]) {
    faces.push(corners[first], corners[at], corners[after[at]]);
  }
}
