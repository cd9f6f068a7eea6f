// This process's life in an MPI job: joining it, waiting for the others, and leaving without letting them hang.
import { type Pointer, addressOf } from '../../backends/native/library.ts';
import { DeviceError, LinfuseError, messageOf } from '../../core/errors.ts';
import { environment, nodeModule } from '../../core/platform.ts';
import type { Launch } from './launcher.ts';
import { type Mpi, type MpiHandle, loadMpi } from './library.ts';

/** Starts one nonblocking call, whose request goes to the address. */
export type Start = (request: Pointer) => void;

export const dataTag = 0;
const farewellTag = 1;
/** A wait that outlasts the slowest link's time for its bytes is for a rank that is busy. */
const slowestBytesPerMillisecond = 1e5;
const napMilliseconds = 0.05;
const pollsBetweenNaps = 16;

/** The launcher drops what it has not passed on when a job ends, and other ranks may be about to print the reason. */
const lastWordsMilliseconds = 500;

let sleeper: Int32Array | undefined;

function sleep(milliseconds: number): void {
  Atomics.wait((sleeper ??= new Int32Array(new SharedArrayBuffer(4))), 0, 0, milliseconds);
}

export function pointerTo(view: ArrayBufferView): Pointer {
  return view.byteLength === 0 ? 0n : addressOf(view.buffer as ArrayBuffer) + BigInt(view.byteOffset);
}

/**
 * MPICH's launcher overlooks the end of a process that never reached MPI, and lets the others wait for it. So one whose
 * library does not load says what `MPI_Abort` would, on the descriptor that the launcher gave it (the PMI-1 protocol).
 */
function abortThroughLauncher(cause: string): void {
  const descriptor = environment('PMI_FD');
  if (!descriptor) return;
  const fs = nodeModule('fs');
  try {
    if (!fs.fstatSync(Number(descriptor)).isSocket()) return;
    fs.writeSync(2, `linfuse: a rank ends the job: ${cause}\n`);
    sleep(lastWordsMilliseconds);
    fs.writeSync(Number(descriptor), 'cmd=abort exitcode=1\n');
  } catch {
    // The variable was inherited from a rank without its descriptor, so there is no job to end.
  }
}

export class Job {
  readonly mpi: Mpi;
  readonly rank: number;
  readonly size: number;
  /** How long a wait polls before it naps between polls, in milliseconds. */
  patience = 1;
  /** The collective steps so far, which every rank counts alike. */
  private steps = 0;
  /** A rank that ends tells the next one how many steps it took. So some rank notices if the others go on. */
  private readonly farewell = new Float64Array(new ArrayBuffer(16));
  private readonly farewellRequest: ArrayBufferView;
  private readonly flag = new Int32Array(new ArrayBuffer(4));
  private ended = false;

  constructor(launch: Launch) {
    try {
      this.mpi = loadMpi(launch);
    } catch (thrown) {
      process.once('exit', () => abortThroughLauncher(messageOf(thrown)));
      throw thrown;
    }
    const { call, funneled, handles, newHandle } = this.mpi;
    call.init(null, null, funneled, this.flag);
    [this.rank, this.size] = this.placeIn(handles.world);
    if (this.rank !== (launch.rank ?? this.rank) || this.size !== (launch.size ?? this.size)) {
      throw new DeviceError(
        `init: the launcher made this process rank ${launch.rank} of ${launch.size ?? 'several'}, and ` +
          `${this.mpi.version} sees rank ${this.rank} of ${this.size}, so each would run alone: use the library's own ` +
          'mpirun, give srun the --mpi that it was built for, or set LINFUSE_MPI to the right library',
      );
    }
    this.farewellRequest = newHandle();
    const [heard, request] = [pointerTo(this.farewell), pointerTo(this.farewellRequest)];
    call.receive(heard, 1, handles.float64, this.previous, farewellTag, handles.world, request);

    let uncaught: string | undefined;
    process.on('uncaughtExceptionMonitor', (error) => {
      if (process.listenerCount('uncaughtException') === 0) uncaught = nodeModule('util').inspect(error);
    });
    process.once('exit', (given) => {
      const code = Number(process.exitCode ?? given);
      if (uncaught !== undefined || code !== 0) this.abort(uncaught ?? `it ended with exit code ${code}`, code || 1);
      else this.leave();
    });
  }

  /** The lowest rank that shares memory with this one, which so names their node. */
  firstOnNode(): number {
    const { call, handles, newHandle, sharedMemory } = this.mpi;
    const node = newHandle();
    call.split(handles.world, sharedMemory, this.rank, handles.noInfo, node);
    const first = Float64Array.of(this.rank);
    this.step([(request) => call.broadcast(pointerTo(first), 1, handles.float64, 0, node[0], request)], 0);
    return first[0];
  }

  /** Starts some calls, which move so many bytes, and waits for them. Every rank takes every step, if only with none. */
  step(starts: readonly Start[], bytes: number): void {
    if (this.ended) throw new LinfuseError('a collective cannot run in an exit handler: MPI has ended by then');
    this.steps++;
    const requests = starts.map(() => this.mpi.newHandle());
    starts.forEach((start, i) => start(pointerTo(requests[i])));
    const restless = performance.now() + this.patience + bytes / slowestBytesPerMillisecond;
    for (const request of requests) {
      while (!this.poll(request)) {
        if (performance.now() < restless) continue;
        if (this.poll(this.farewellRequest) && this.farewell[0] < this.steps) this.abandoned(this.previous);
        sleep(napMilliseconds);
      }
    }
  }

  /** Ends every rank. */
  abort(cause: string, code: number): never {
    this.ended = true;
    nodeModule('fs').writeSync(2, `linfuse: rank ${this.rank} of ${this.size} ends the job: ${cause}\n`);
    sleep(lastWordsMilliseconds);
    this.mpi.call.abort(this.mpi.handles.world, code);
    return process.exit(code);
  }

  private get previous(): number {
    return (this.rank + this.size - 1) % this.size;
  }

  private placeIn(communicator: MpiHandle): number[] {
    const { rank, size } = this.mpi.call;
    return [rank, size].map((ask) => (ask(communicator, this.flag), this.flag[0]));
  }

  /** Whether a request is complete, which it then stays. */
  private poll(request: ArrayBufferView): boolean {
    const { call, noStatus } = this.mpi;
    for (let polls = 0; polls < pollsBetweenNaps; polls++) {
      call.test(request, this.flag, noStatus);
      if (this.flag[0] !== 0) return true;
    }
    return false;
  }

  private abandoned(rank: number): never {
    return this.abort(`rank ${rank} has ended without a collective that others called: every rank must call each`, 1);
  }

  private leave(): void {
    const { call, handles, newHandle } = this.mpi;
    const [said, request] = [this.farewell.subarray(1).fill(this.steps), newHandle()];
    const next = (this.rank + 1) % this.size;
    call.send(pointerTo(said), 1, handles.float64, next, farewellTag, handles.world, pointerTo(request));
    while (!this.poll(request) || !this.poll(this.farewellRequest)) sleep(1);
    if (this.farewell[0] !== this.steps) this.abandoned(this.farewell[0] < this.steps ? this.previous : this.rank);
    this.ended = true;
    call.finalize();
  }
}
