// The products that stand for the sparse template, with matrices whose entries follow from a rule.
import type { DeviceLimits } from '../backends/device.ts';
import type { FloatType } from '../core/dtype.ts';
import { csrFromTriplets, valueArray } from '../sparse/csr.ts';
import { SparseMatrix } from '../sparse/matrix.ts';
import { processorOf } from '../sparse/product/multiplier.ts';
import { nodeOf } from '../tensor/operands/handle.ts';
import { Tensor } from '../tensor/tensor.ts';
import type { Workload } from './workloads.ts';

/** Calls `visit` with each entry of a row. Values are small integers, so sums are exact. */
type Rule = (row: number, visit: (column: number, value: number) => void) => void;

function matrixOf(side: number, rule: Rule, dtype: FloatType): SparseMatrix {
  let count = 0;
  for (let row = 0; row < side; row++) rule(row, () => count++);
  const [rows, cols, values] = [new Int32Array(count), new Int32Array(count), valueArray('tune', dtype, count)];
  for (let row = 0, at = 0; row < side; row++) {
    rule(row, (column, value) => {
      rows[at] = row;
      cols[at] = column;
      values[at++] = value;
    });
  }
  return new SparseMatrix(csrFromTriplets('tune', [side, side], { rows, cols, values }));
}

function product(name: string, side: number, rule: Rule, limits: DeviceLimits): Workload {
  return {
    name: `${name} of ${side} rows times a vector`,
    shapes: [[side]],
    build: (x) => {
      const dtype = x.dtype as FloatType;
      return new Tensor(matrixOf(side, rule, dtype).multiplier.times(nodeOf('tune', x), processorOf(limits, dtype)));
    },
    expected: (row, x) => {
      let sum = 0;
      rule(row, (column, value) => (sum += value * x[column]));
      return sum;
    },
  };
}

/** Five entries a row, or fewer at the ends. */
function grid(entries: number, limits: DeviceLimits): Workload {
  const side = Math.ceil(entries / 4.5);
  const across = Math.round(Math.sqrt(side));
  const offsets = [-across, -1, 0, 1, across];
  const rule: Rule = (row, visit) => {
    for (const offset of offsets) if (row + offset >= 0 && row + offset < side) visit(row + offset, offset ? -1 : 4);
  };
  return product('a grid', side, rule, limits);
}

/** From 12 to 20 entries a row, scattered near the diagonal, with too many values for a table. */
function mesh(entries: number, limits: DeviceLimits): Workload {
  const side = Math.ceil(entries / 15);
  const rule: Rule = (row, visit) => {
    const hash = Math.imul(row, 0x9e3779b1) >>> 16;
    for (let i = 0; i < 12 + (hash % 9); i++)
      visit((row + 64 * i + ((hash >> (i % 8)) & 63)) % side, ((hash + i) % 601) - 300);
  };
  return product('a mesh', side, rule, limits);
}

export function sparseWorkloads(work: number, lesser: number, limits: DeviceLimits): Workload[] {
  return [grid(work, limits), mesh(lesser, limits)];
}
