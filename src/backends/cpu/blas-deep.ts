// Products with a long inner axis, such as the covariances and the normal equations of a table.
import type { GemmCall, StridedMatrices } from '../routines.ts';

/** The depth of a slab, whose factors stay in the cache. */
const slabDepth = 512;
const slabsAtOnce = 64;
const mostResults = 2 ** 10;
/** The elements that hold the products of slabs. */
export const slabScratch = slabsAtOnce * mostResults;

type Elements = Float32Array | Float64Array;

/** Whether threads should share the inner axis. With a piece of so few results, each would read a whole factor. */
export function goesInSlabs({ batch, rows, columns, depth }: GemmCall): boolean {
  return batch === 1 && rows * columns <= mostResults && depth >= 8 * slabDepth;
}

/** Sums the products of slabs in order. `multiply` puts those of a batch into `scratch`. */
export function sumOfSlabs(
  call: GemmCall,
  multiply: (slabs: GemmCall) => void,
  scratch: Elements,
  result: Elements,
): void {
  const { rows, columns, a, b, c } = call;
  const size = rows * columns;
  const totals = new Float64Array(size);
  for (let done = 0; done < call.depth;) {
    const depth = Math.min(slabDepth, call.depth - done);
    const batch = Math.min(slabsAtOnce, Math.floor((call.depth - done) / depth));
    const slabs = (factor: StridedMatrices, stride: number): StridedMatrices => ({
      ...factor,
      offset: factor.offset + done * stride,
      batchStride: depth * stride,
    });
    const dense = { offset: 0, rowStride: columns, columnStride: 1, batchStride: size };
    multiply({ batch, rows, columns, depth, a: slabs(a, a.columnStride), b: slabs(b, b.rowStride), c: dense });
    for (let slab = 0; slab < batch; slab++) for (let i = 0; i < size; i++) totals[i] += scratch[slab * size + i];
    done += batch * depth;
  }
  for (let row = 0; row < rows; row++)
    result.set(totals.subarray(row * columns, (row + 1) * columns), c.offset + row * c.rowStride);
}

/** Whether two factors in one buffer are each other's transposes, and deep enough for half of the work to repay `mirror`. */
export function isGram(call: GemmCall): boolean {
  const { batch, rows, columns, depth, a, b } = call;
  const mirrored = a.offset === b.offset && a.rowStride === b.columnStride && a.columnStride === b.rowStride;
  return batch === 1 && rows === columns && mirrored && depth >= 2 * slabDepth;
}

/** Copies the upper triangle of a result to the lower one. */
export function mirror({ rows, c: { offset, rowStride } }: GemmCall, result: Elements): void {
  for (let row = 1; row < rows; row++) {
    for (let column = 0; column < row; column++)
      result[offset + row * rowStride + column] = result[offset + column * rowStride + row];
  }
}
