import { createStorage, dtypes, isLong } from '../../core/dtype.ts';
import { longsOf, storeNumbers } from '../../core/elements.ts';
import type { HostArray } from '../../core/host-array.ts';
import { fits } from '../../tensor/operands/data.ts';

/** The integers of one column that lie beyond 2^53, where a float64 drops digits. */
export class LongColumn {
  /** By row, modulo 2^64. */
  private bits = new BigUint64Array(0);
  private least = 0n;
  private most = 0n;

  add(row: number, value: bigint): void {
    if (row >= this.bits.length) {
      const grown = new BigUint64Array(2 * row + 1);
      grown.set(this.bits);
      this.bits = grown;
    }
    this.bits[row] = value;
    if (value < this.least) this.least = value;
    if (value > this.most) this.most = value;
  }

  /** Puts the integers in their rows, in one column of a matrix. */
  restore({ dtype, shape: [height, width = 1], data }: HostArray, column: number): void {
    const longs = longsOf(dtype, data);
    for (let row = 0; row < Math.min(height, this.bits.length); row++) {
      if (this.bits[row] !== 0n) longs[row * width + column] = this.bits[row];
    }
  }

  /** The whole column, from its rounded values, if a 64-bit type holds it. Where one is missing it has 0. */
  complete(rounded: Float64Array): HostArray | undefined {
    if (!rounded.every((value) => Number.isInteger(value) || Number.isNaN(value))) return undefined;
    const least = rounded.some((value) => value < 0) && this.least === 0n ? -1n : this.least;
    const dtype = dtypes.find((type) => isLong(type) && fits(least, type) && fits(this.most, type));
    if (!dtype) return undefined;
    const array = { dtype, shape: [rounded.length], data: createStorage(dtype, rounded.length) };
    storeNumbers(
      dtype,
      rounded.map((value) => value || 0),
      array.data,
    );
    this.restore(array, 0);
    return array;
  }
}
