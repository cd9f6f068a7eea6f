// The exchange before a sparse product: each rank gets the elements of other ranks' rows that its own entries meet.
import { type DType, type StorageArray, cellsPerElement } from '../core/dtype.ts';
import { type Shape, sizeOf } from '../core/shape.ts';
import { fromHostArray } from '../tensor/host.ts';
import { allocate } from '../tensor/operands/data.ts';
import { scope } from '../tensor/scope.ts';
import type { Tensor } from '../tensor/tensor.ts';
import { exchanged } from './exchanged.ts';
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

let halosMade = 0;

export class Halo {
  private readonly number = halosMade++;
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

  /** Whether this rank both sends and receives, without which a trace has no data to order the exchange by. */
  get isMutual(): boolean {
    return this.count > 0 && this.wanted.length > 0;
  }

  /** The ghost rows of the vector or matrix of which `local` is this rank's part. It is collective. */
  fetch(local: Tensor): Tensor {
    const { dtype } = local;
    const shape = local.shape.with(0, this.count);
    return scope(() => {
      const rows = fromHostArray({ shape: [this.wanted.length], dtype: 'int32', data: this.wanted.slice() });
      return exchanged(
        'halo',
        String(this.number),
        [local.take(rows)],
        [{ shape, dtype }],
        this.exchange(shape, dtype),
      )[0];
    });
  }

  private exchange(shape: Shape, dtype: DType): (sent: readonly StorageArray[]) => StorageArray[] {
    const { ranks, outgoing, incoming } = this;
    const width = sizeOf(shape.slice(1)) * cellsPerElement(dtype);
    return ([sent]) => {
      const data = allocate('matmul', dtype, sizeOf(shape));
      ranks.exchange(parcelsOf(outgoing, sent, width), parcelsOf(incoming, data, width));
      return [data];
    };
  }
}
