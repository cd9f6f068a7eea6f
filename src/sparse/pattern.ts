import type { Csr } from './csr.ts';

/** Where a matrix is not 0, on a grid that may be coarser than the matrix. */
export interface Pattern {
  readonly rows: number;
  readonly columns: number;
  /** Row by row, the number of elements in each cell that are not 0. */
  readonly counts: Uint32Array;
}

/** A grid of at most so many rows and columns. `visit` calls its argument with the place of each element that counts. */
export function countPattern(
  shape: readonly number[],
  mostRows: number,
  mostColumns: number,
  visit: (count: (row: number, column: number) => void) => void,
): Pattern {
  const [height, width] = shape;
  const [rows, columns] = [Math.min(height, mostRows), Math.min(width, mostColumns)];
  const counts = new Uint32Array(rows * columns);
  visit(
    (row, column) => counts[Math.floor((row * rows) / height) * columns + Math.floor((column * columns) / width)]++,
  );
  return { rows, columns, counts };
}

export function patternOf({ shape, indptr, indices, values }: Csr, mostRows: number, mostColumns: number): Pattern {
  return countPattern(shape, mostRows, mostColumns, (count) => {
    for (let row = 0; row < shape[0]; row++) {
      for (let at = indptr[row]; at < indptr[row + 1]; at++) if (values[at] !== 0) count(row, indices[at]);
    }
  });
}

/** SVG path data for the cells that are not empty, in units of a cell. `gap` parts them; with none, runs are joined. */
export function patternPath({ rows, columns, counts }: Pattern, gap: number): string {
  let path = '';
  for (let row = 0; row < rows; row++) {
    for (let column = 0; column < columns; column++) {
      if (counts[row * columns + column] === 0) continue;
      const first = column;
      while (gap === 0 && column + 1 < columns && counts[row * columns + column + 1] > 0) column++;
      const width = column - first + 1 - gap;
      path += `M${first + gap / 2} ${row + gap / 2}h${width}v${1 - gap}h${-width}z`;
    }
  }
  return path;
}
