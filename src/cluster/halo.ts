// The exchange before a sparse product: each rank gets the elements of other ranks' rows that its own entries meet.
import { sizeOf } from '../core/shape.ts';
import { fromHostArray, toHostArray } from '../tensor/host.ts';
import { allocate } from '../tensor/operands/data.ts';
import { scope } from '../tensor/scope.ts';
import type { Tensor } from '../tensor/tensor.ts';
import { type Communicator, type Parcel, offsetsOf } from './mpi/communicator.ts';
import type { Partition } from './partition.ts';

/** Consecutive places of an array that go to a rank, or come from it. */
type Stretch = readonly [rank: number, start: number, stop: number];

export function stretchesOf(counts: readonly number[]): Stretch[] {
  const offsets = offsetsOf(counts);
  return counts
    .map((_, rank): Stretch => [rank, offsets[rank], offsets[rank + 1]])
    .filter((_, rank) => counts[rank] > 0);
}

export function parcelsOf(
  stretches: readonly Stretch[],
  data: { subarray(start: number, stop: number): ArrayBufferView },
  width: number = 1,
): Parcel[] {
  return stretches.map(([rank, start, stop]) => [rank, data.subarray(start * width, stop * width)]);
}

export class Halo {
  private readonly ranks: Communicator;
  private readonly incoming: readonly Stretch[];
  private readonly outgoing: readonly Stretch[];
  private readonly count: number;
  /** The local rows that others want, rank by rank. */
  private readonly wanted: Int32Array;

  /** `ghosts` are the rows that this rank wants, in rising order. It is collective. */
  constructor(partition: Partition, ghosts: Int32Array) {
    const { ranks, range } = partition;
    const asked = Array<number>(ranks.size).fill(0);
    for (const row of ghosts) asked[partition.ownerOf(row)]++;
    const owed = ranks.allToAll(asked);
    this.ranks = ranks;
    this.count = ghosts.length;
    this.incoming = stretchesOf(asked);
    this.outgoing = stretchesOf(owed);
    const rows = new Int32Array(offsetsOf(owed)[ranks.size]);
    ranks.exchange(parcelsOf(this.incoming, ghosts), parcelsOf(this.outgoing, rows));
    this.wanted = rows.map((row) => row - range.start);
  }

  /** The ghost rows of the vector or matrix of which `local` is this rank's part. It is collective. */
  fetch(local: Tensor): Tensor {
    const { dtype } = local;
    const shape = local.shape.with(0, this.count);
    const width = sizeOf(shape.slice(1));
    const data = allocate('matmul', dtype, sizeOf(shape));
    const sent = scope(() => {
      const rows = fromHostArray({ shape: [this.wanted.length], dtype: 'int32', data: this.wanted.slice() });
      return toHostArray('matmul', local.take(rows)).data;
    });
    this.ranks.exchange(parcelsOf(this.outgoing, sent, width), parcelsOf(this.incoming, data, width));
    return fromHostArray({ shape, dtype, data });
  }
}
