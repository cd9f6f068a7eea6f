// How many threads the cpu back end uses, and how a launch is shared among them.
import { DeviceError, LinfuseError, describeValue } from '../../core/errors.ts';
import { inNode } from '../../core/platform.ts';
import { Pool, type SharedProgram } from './pool.ts';
import { usableProcessors } from './processor.ts';
import { maxThreads } from './worker.ts';

/**
 * The operations in one call of a kernel: some tens of microseconds. V8 swaps in optimised code only between calls, so
 * one thread alone works in chunks too.
 */
const chunkWork = 2 ** 17;
/** A launch of less work runs on the calling thread alone. */
export const leastSharedWork = 2 * chunkWork;
/** Starting a worker costs the caller about as much as this many operations, so each must be earned first. */
const workPerStart = 2 ** 24;

let count: number | undefined;
const teams = new Set<Team>();

/** The most threads that a launch uses, the calling one included. A web page has one. */
export function threadCount(): number {
  return inNode ? (count ??= usableProcessors()) : 1;
}

/** Sets the most threads that a launch uses. Workers beyond that stop, and new ones start when there is work. */
export function setThreads(threads: number): void {
  if (!Number.isInteger(threads) || threads < 1 || threads > maxThreads) {
    throw new LinfuseError(
      `configure: threads is a whole number from 1 to ${maxThreads}, not ${describeValue(threads)}`,
    );
  }
  count = threads;
  for (const team of teams) team.pool?.shrinkTo(threads - 1);
}

/** A worker died in a launch that builds on what its buffers hold, so they must be made anew. */
export class LostWorker extends DeviceError {}

/** The threads that run kernels on one memory. */
export class Team {
  /** Absent until there has been enough work for a second thread. */
  pool: Pool | undefined;
  private readonly memory: WebAssembly.Memory;
  private sharableWork = 0;
  private programs = 0;

  constructor(memory: WebAssembly.Memory) {
    this.memory = memory;
  }

  /** The `id` for a new program. */
  nextId(): number {
    return this.programs++;
  }

  run(program: SharedProgram, items: number, work: number): void {
    if (items === 1 || !(work >= leastSharedWork)) return program.run(0, items, 0);
    const itemsPerChunk = Math.max(1, Math.ceil((items * chunkWork) / work));
    const chunks = Math.max(2, Math.ceil(items / itemsPerChunk));
    this.recruit(chunks, work);
    if (this.pool) {
      const ending = this.pool.run(program, items, chunks);
      if (ending === 'done') return;
      if (ending === 'lost' && !program.repeatable)
        throw new LostWorker('cpu: a worker thread died in a kernel that writes in place');
      if (!program.repeatable) throw new Error('a worker thread stopped in the middle of it');
    }
    for (let first = 0; first < items; first += itemsPerChunk) {
      program.run(first, Math.min(first + itemsPerChunk, items), 0);
    }
  }

  private recruit(chunks: number, work: number): void {
    this.sharableWork += work;
    if (this.sharableWork < workPerStart) return;
    const workers = Math.min(threadCount() - 1, chunks - 1, Math.floor(this.sharableWork / workPerStart));
    if (workers === 0) return;
    teams.add(this);
    (this.pool ??= new Pool(this.memory)).growTo(workers);
  }
}
