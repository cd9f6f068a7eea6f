// The eigenvalues of the small projected matrix, on the host and in float64 whatever the device has.

export interface RitzPair {
  readonly value: number;
  /** The weights of the basis vectors. */
  readonly weights: Float64Array;
}

function rotate(a: Float64Array, b: Float64Array, cosine: number, sine: number): void {
  for (let i = 0; i < a.length; i++) {
    const first = a[i];
    a[i] = cosine * first - sine * b[i];
    b[i] = sine * first + cosine * b[i];
  }
}

/** By Jacobi's rotations. `columns[j]` holds the symmetric matrix's column `j`, from the top to the diagonal. */
export function ritzPairs(columns: readonly (readonly number[])[]): RitzPair[] {
  const rows = columns.map((_, i) => Float64Array.from(columns, (column, j) => (j < i ? columns[i][j] : column[i])));
  const vectors = rows.map((row, i) => row.map((_, j) => Number(i === j)));
  const negligible = 2 ** -60 * Math.max(...rows.map((row) => Math.max(...row.map(Math.abs))));
  for (let rotated = true; rotated;) {
    rotated = false;
    for (let p = 0; p < rows.length; p++) {
      for (let q = p + 1; q < rows.length; q++) {
        const [first, second, coupling] = [rows[p][p], rows[q][q], rows[p][q]];
        if (Math.abs(coupling) <= negligible) continue;
        rotated = true;
        const cotangent = (second - first) / (2 * coupling);
        const tangent = (cotangent < 0 ? -1 : 1) / (Math.abs(cotangent) + Math.hypot(cotangent, 1));
        const cosine = 1 / Math.hypot(tangent, 1);
        rotate(rows[p], rows[q], cosine, tangent * cosine);
        rotate(vectors[p], vectors[q], cosine, tangent * cosine);
        rows[p][p] = first - tangent * coupling;
        rows[q][q] = second + tangent * coupling;
        rows[p][q] = rows[q][p] = 0;
        for (let i = 0; i < rows.length; i++) {
          rows[i][p] = rows[p][i];
          rows[i][q] = rows[q][i];
        }
      }
    }
  }
  return vectors.map((weights, i) => ({ value: rows[i][i], weights }));
}
