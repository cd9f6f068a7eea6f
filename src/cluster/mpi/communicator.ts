// Collectives on typed arrays of any length. With no job there is one rank, and they only copy.
import { type Job, type Start, dataTag, pointerTo } from './job.ts';

/** What this rank has handed to MPI. How a collective travels on from there is the library's choice. */
export interface Traffic {
  /** Messages sent to single ranks, and their bytes. */
  messages: number;
  messageBytes: number;
  /** Calls in which all ranks take part, such as a reduction, and the bytes that this rank gave to them. */
  collectives: number;
  collectiveBytes: number;
}

export type Parcel = readonly [rank: number, data: ArrayBufferView];
type Reducible = Float32Array | Float64Array | Uint32Array | BigUint64Array;

export const bytesOf = (view: ArrayBufferView): Uint8Array =>
  new Uint8Array(view.buffer, view.byteOffset, view.byteLength);

/** Where each of some consecutive stretches starts, and where the last ends. */
export function offsetsOf(counts: Iterable<number>): number[] {
  const offsets = [0];
  for (const count of counts) offsets.push(offsets[offsets.length - 1] + count);
  return offsets;
}

export class Communicator {
  readonly rank: number;
  readonly size: number;
  readonly traffic: Traffic = { messages: 0, messageBytes: 0, collectives: 0, collectiveBytes: 0 };
  /** Hidden from the walks that look for tensors in an object. */
  readonly #job: Job | undefined;
  /** MPI counts in 32 bits, so longer data goes in pieces. It is a multiple of 8. */
  private readonly pieceBytes: number;

  constructor(job: Job | undefined, pieceBytes: number) {
    this.rank = job?.rank ?? 0;
    this.size = job?.size ?? 1;
    this.#job = this.size > 1 ? job : undefined;
    this.pieceBytes = pieceBytes;
  }

  /** Combines the ranks' arrays in place. MPI promises every rank the same bits. */
  allReduce(values: Reducible, reducer: 'sum' | 'prod' | 'max'): void {
    const job = this.#job;
    if (!job) return;
    const { call, handles } = job.mpi;
    const width = values.BYTES_PER_ELEMENT;
    const isFloat = values instanceof Float32Array || values instanceof Float64Array;
    const type = isFloat ? handles[width === 8 ? 'float64' : 'float32'] : handles[width === 8 ? 'uint64' : 'uint32'];
    for (const piece of this.piecesOf(values)) {
      const own = piece.slice();
      const [from, to, count] = [pointerTo(own), pointerTo(piece), piece.length / width];
      const start: Start = (request) => call.allReduce(from, to, count, type, handles[reducer], handles.world, request);
      this.collective(job, start, piece, own);
    }
  }

  /** Overwrites the other ranks' arrays with the root's. */
  broadcast(data: ArrayBufferView, root: number): void {
    const job = this.#job;
    if (!job) return;
    const { call, handles } = job.mpi;
    for (const piece of this.piecesOf(data)) {
      const start: Start = (request) =>
        call.broadcast(pointerTo(piece), piece.length, handles.byte, root, handles.world, request);
      this.collective(job, start, piece, this.rank === root ? piece : undefined);
    }
  }

  /** Fills `whole` with the ranks' arrays, which start at these offsets in bytes. */
  allGather(own: ArrayBufferView, whole: ArrayBufferView, offsets: readonly number[]): void {
    const job = this.#job;
    if (!job || whole.byteLength > this.pieceBytes) {
      const bytes = bytesOf(whole);
      bytes.set(bytesOf(own), offsets[this.rank]);
      for (let root = 0; root < this.size; root++)
        this.broadcast(bytes.subarray(offsets[root], offsets[root + 1]), root);
      return;
    }
    if (whole.byteLength === 0) return;
    const { call, handles } = job.mpi;
    const { byte, world } = handles;
    const table = Int32Array.from([...offsets.slice(1).map((end, rank) => end - offsets[rank]), ...offsets]);
    const [counts, starts] = [pointerTo(table), pointerTo(table.subarray(this.size))];
    const start: Start = (request) =>
      call.allGather(pointerTo(own), own.byteLength, byte, pointerTo(whole), counts, starts, byte, world, request);
    this.collective(job, start, whole, own, table);
  }

  /** Gives each rank one of the numbers, and gets one from each. */
  allToAll(numbers: readonly number[]): number[] {
    const job = this.#job;
    if (!job) return [...numbers];
    const { call, handles } = job.mpi;
    const { float64, world } = handles;
    const [given, got] = [Float64Array.from(numbers), new Float64Array(this.size)];
    const start: Start = (request) =>
      call.allToAll(pointerTo(given), 1, float64, pointerTo(got), 1, float64, world, request);
    this.collective(job, start, got, given);
    return [...got];
  }

  /** Sends and receives at once. Every rank calls it, and parcels between two ranks match in order and in length. */
  exchange(sends: readonly Parcel[], receives: readonly Parcel[]): void {
    const isOwn = ([rank]: Parcel): boolean => rank === this.rank;
    const kept = sends.filter(isOwn);
    receives.filter(isOwn).forEach(([, data], i) => bytesOf(data).set(bytesOf(kept[i][1])));
    const job = this.#job;
    if (!job) return;
    const { call, handles } = job.mpi;
    const starts: Start[] = [];
    let bytes = 0;
    for (const [parcels, post] of [[receives, call.receive] as const, [sends, call.send] as const]) {
      for (const [rank, data] of parcels.filter((parcel) => !isOwn(parcel))) {
        for (const piece of this.piecesOf(data)) {
          starts.push((request) =>
            post(pointerTo(piece), piece.length, handles.byte, rank, dataTag, handles.world, request),
          );
          bytes += piece.length;
          if (post !== call.send) continue;
          this.traffic.messages++;
          this.traffic.messageBytes += piece.length;
        }
      }
    }
    this.inFlight = [sends, receives];
    job.step(starts, bytes);
    this.inFlight = undefined;
  }

  /** MPI knows only addresses, so this keeps the arrays from the collector while it works. */
  protected inFlight: unknown;

  private collective(job: Job, start: Start, result: ArrayBufferView, ...given: (ArrayBufferView | undefined)[]): void {
    this.traffic.collectives++;
    this.traffic.collectiveBytes += given[0]?.byteLength ?? 0;
    this.inFlight = [result, given];
    job.step([start], result.byteLength);
    this.inFlight = undefined;
  }

  private *piecesOf({ buffer, byteOffset, byteLength }: ArrayBufferView): Generator<Uint8Array> {
    for (let start = 0; start < byteLength; start += this.pieceBytes) {
      yield new Uint8Array(buffer, byteOffset + start, Math.min(this.pieceBytes, byteLength - start));
    }
  }
}
