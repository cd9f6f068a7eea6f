// ILUT (Saad, 1994): elimination row by row, which keeps the largest entries of each row wherever they arise.
import { type Csr, transposeCsr } from '../csr.ts';
import { mapEntries } from '../entrywise.ts';
import type { Factors } from './factors.ts';
import { RowBuilder, heaviest } from './row-builder.ts';
import { type Setup, largestInRow, whyNotDefinite } from './setup.ts';

interface ThresholdSettings {
  readonly dropTolerance: number;
  readonly entriesPerRow: number;
}

/** A binary heap of the columns that are yet to be eliminated from a row. */
class ColumnQueue {
  length = 0;
  private readonly heap: Int32Array;

  constructor(capacity: number) {
    this.heap = new Int32Array(capacity);
  }

  add(column: number): void {
    const { heap } = this;
    let at = this.length++;
    for (; at > 0 && heap[(at - 1) >> 1] > column; at = (at - 1) >> 1) heap[at] = heap[(at - 1) >> 1];
    heap[at] = column;
  }

  takeLeast(): number {
    const { heap } = this;
    const least = heap[0];
    const last = heap[--this.length];
    let at = 0;
    for (let child = 1; child < this.length; child = 2 * at + 1) {
      if (child + 1 < this.length && heap[child + 1] < heap[child]) child++;
      if (heap[child] >= last) break;
      heap[at] = heap[child];
      at = child;
    }
    heap[at] = last;
    return least;
  }
}

/**
 * Dropping treats the two triangles differently. For a definite matrix the upper one therefore serves as both, with
 * positive pivots, so that CG can use the result.
 */
export function thresholdLu(setup: Setup, csr: Csr, precision: Setup['dtype'], settings: ThresholdSettings): Factors {
  const factors = eliminate(setup, csr, settings);
  if (whyNotDefinite(csr, precision)) return factors;
  const { upper } = factors;
  const lower = transposeCsr(mapEntries('ilut', upper, 'float64', (value, row) => value / factors.pivots[row]));
  const pivots = factors.pivots.map((pivot, row) => (pivot > 0 ? pivot : (setup.noteBadPivot(row, pivot), -pivot)));
  const signed = mapEntries('ilut', upper, 'float64', (value, row) => value * Math.sign(factors.pivots[row]));
  return { lower, pivots, upper: signed };
}

/** Entries are weighed before their division by the pivot, so that the scale of a row changes nothing. */
function eliminate(setup: Setup, csr: Csr, { dropTolerance, entriesPerRow }: ThresholdSettings): Factors {
  const { shape, indptr, indices, values } = csr;
  const [size] = shape;
  const [lower, upper] = [new RowBuilder(shape), new RowBuilder(shape)];
  const pivots = new Float64Array(size);
  const work = new Float64Array(size);
  const lastRowOf = new Int32Array(size).fill(-1);
  const pending = new ColumnQueue(size);
  const weightOf = (column: number): number => Math.abs(work[column]);
  const open = (row: number, column: number, right: number[]): void => {
    lastRowOf[column] = row;
    work[column] = 0;
    if (column < row) pending.add(column);
    else if (column > row) right.push(column);
  };

  for (let row = 0; row < size; row++) {
    const largest = largestInRow(csr, row);
    const negligible = dropTolerance * largest;
    const left: number[] = [];
    const right: number[] = [];
    open(row, row, right);
    for (let at = indptr[row]; at < indptr[row + 1]; at++) {
      open(row, indices[at], right);
      work[indices[at]] = values[at];
    }
    const diagonal = work[row];

    // Fill can breed fill all the way along a row. Past this many eliminations it no longer does, so time stays linear.
    const mostEliminations = indptr[row + 1] - indptr[row] + 8 * entriesPerRow;
    while (pending.length > 0) {
      const pivotRow = pending.takeLeast();
      if (weightOf(pivotRow) <= negligible) continue;
      const fills = left.push(pivotRow) <= mostEliminations;
      const factor = work[pivotRow] / pivots[pivotRow];
      for (let at = upper.indptr[pivotRow], end = upper.indptr[pivotRow + 1]; at < end; at++) {
        const column = upper.indices[at];
        if (lastRowOf[column] !== row && fills) open(row, column, right);
        work[column] -= factor * upper.values[at];
      }
    }

    pivots[row] = setup.usablePivot(row, work[row], diagonal, largest);
    for (const column of heaviest(left, entriesPerRow, weightOf)) lower.add(column, work[column] / pivots[column]);
    const large = right.filter((column) => weightOf(column) > negligible);
    for (const column of heaviest(large, entriesPerRow, weightOf)) upper.add(column, work[column]);
    lower.endRow();
    upper.endRow();
  }
  return { lower: lower.finish(), pivots, upper: upper.finish() };
}
