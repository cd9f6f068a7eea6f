// Which rows each rank holds. To a solver it is the space of the vectors that are cut so.
import { ShapeError } from '../core/errors.ts';
import type { Space } from '../sparse/solvers/space.ts';
import type { Tensor } from '../tensor/tensor.ts';
import { gatherNumbers, together } from './agreement.ts';
import { reduceData } from './collectives.ts';
import { exchanged } from './exchanged.ts';
import { type Communicator, offsetsOf } from './mpi/communicator.ts';

/** The rows from `start` up to, and without, `stop`. `slice` takes it as an index. */
export interface RowRange {
  readonly start: number;
  readonly stop: number;
}

export class Partition implements Space {
  /** Hidden, as the offsets are many, from the walks that look for tensors in an object. */
  readonly #ranks: Communicator;
  readonly #offsets: readonly number[];

  constructor(ranks: Communicator, offsets: readonly number[]) {
    this.#ranks = ranks;
    this.#offsets = offsets;
  }

  /** The first ranks hold one row more than the others, where the rows do not divide. */
  static even(ranks: Communicator, rows: number): Partition {
    const [each, extra] = [Math.floor(rows / ranks.size), rows % ranks.size];
    const offsets = Array.from({ length: ranks.size + 1 }, (_, rank) => rank * each + Math.min(rank, extra));
    return new Partition(ranks, offsets);
  }

  /** From each rank's own count. It is collective. */
  static counted(ranks: Communicator, count: number): Partition {
    return new Partition(ranks, offsetsOf(gatherNumbers(ranks, [count])));
  }

  get ranks(): Communicator {
    return this.#ranks;
  }

  /** The first row of each rank, and then the number of rows. */
  get offsets(): readonly number[] {
    return this.#offsets;
  }

  get size(): number {
    return this.#offsets[this.#ranks.size];
  }

  get local(): boolean {
    return this.#ranks.size === 1;
  }

  /** With no rows the partial sums are constants, and a trace could merge their exchanges. */
  get traceable(): boolean {
    return this.count > 0;
  }

  get range(): RowRange {
    return this.rangeOf(this.#ranks.rank);
  }

  /** The number of this rank's rows. */
  get count(): number {
    const { start, stop } = this.range;
    return stop - start;
  }

  rangeOf(rank: number): RowRange {
    return { start: this.#offsets[rank], stop: this.#offsets[rank + 1] };
  }

  ownerOf(row: number): number {
    let [low, high] = [0, this.#ranks.size - 1];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (this.#offsets[middle + 1] > row) high = middle;
      else low = middle + 1;
    }
    return low;
  }

  /** The same cuts, where each row has become `factor` rows. */
  scaled(factor: number): Partition {
    const offsets = this.#offsets.map((row) => row * factor);
    return factor === 1 ? this : new Partition(this.#ranks, offsets);
  }

  /** Every rank knows all the cuts, so all refuse alike. */
  checkSame(operation: string, other: Partition): void {
    const rank = other === this ? -1 : this.#offsets.findIndex((row, i) => row !== other.offsets[i]);
    if (rank < 0) return;
    if (this.size !== other.size) {
      throw new ShapeError(`${operation}: sharded axes of ${this.size} and ${other.size} do not fit`);
    }
    throw new ShapeError(
      `${operation}: the operands are cut differently, with rank ${rank} from row ${this.#offsets[rank]} and from row ` +
        `${other.offsets[rank]}: move one with y.shardLike(x)`,
    );
  }

  agree(operation: string, settings: string): void {
    together(this.#ranks, operation, () => settings, String);
  }

  /** A solver's ranks are in step once they agree on its settings, so this spends no reduction on checking that. */
  reduce(partials: readonly Tensor[], reducer: 'sum' | 'max'): Tensor[] {
    if (this.local) return [...partials];
    const ranks = this.#ranks;
    return exchanged('allReduce', reducer, partials, partials, (arrays) => {
      const starts = offsetsOf(arrays.map(({ length }) => length));
      const joined = new Float64Array(starts[arrays.length]);
      arrays.forEach((data, i) => joined.set(data, starts[i]));
      reduceData(ranks, 'float64', joined, reducer);
      return arrays.map((data, i) => data.map((_, at) => joined[starts[i] + at]));
    });
  }
}
