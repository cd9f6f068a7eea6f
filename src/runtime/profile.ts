import { openDevices } from '../backends/catalogue.ts';
import { isLost, noteFailure, pinOpening } from '../backends/choice.ts';
import type { Device } from '../backends/device.ts';
import { LinfuseError, describeValue } from '../core/errors.ts';
import { refuseSurplus } from '../core/surplus.ts';
import type { BackendName } from '../database/identity.ts';
import { heapOf } from './memory/heap.ts';
import { Stored } from './memory/stored.ts';
import { dispatch, programFor, sourceOf } from './programs.ts';
import type { Launch } from '../scheduler/templates/launch.ts';

/** The time of one kernel, over all its launches. */
export interface KernelTime {
  readonly template: string;
  readonly backend: BackendName;
  readonly launches: number;
  /** From each launch until the device was idle again, so the cost of launching is in it. Compiling is not. */
  readonly milliseconds: number;
  readonly source: string;
}

/** The time of a loop's body, over all its turns. That of a loop inside it is listed apart. */
export interface LoopTime {
  readonly turns: number;
  readonly kernels: readonly KernelTime[];
  /** The sum over those. */
  readonly milliseconds: number;
}

/** What `profile` measured. */
export interface Profile<Result> {
  /** What the work returned. */
  readonly result: Result;
  /** In the order in which they first ran. */
  readonly kernels: readonly KernelTime[];
  /** The same kernels again, for each plain loop, `scan` or `whileLoop` that launches its turns one by one. */
  readonly loops: readonly LoopTime[];
  /** The sum over the kernels. */
  readonly milliseconds: number;
}

interface Tally {
  readonly launch: Launch;
  readonly device: Device;
  readonly scalars: readonly number[];
  /** By the loop that it was in, if any. */
  readonly counts: Map<Loop | undefined, { launches: number; milliseconds: number }>;
}

interface Loop {
  turns: number;
}

class Profiler {
  readonly tallies = new Map<Launch, Tally>();
  /** By what stands for each one's body. */
  readonly loops = new Map<object, Loop>();
  /** The innermost one that is running. */
  loop: Loop | undefined;
  private lastPiece: { body: object; period: number | undefined } | undefined;

  /** The caller restores `loop` after them. */
  beginTurns(body: object, turns: number): void {
    this.loops.set(body, (this.loop = this.loops.get(body) ?? { turns: 0 }));
    this.loop.turns += turns;
  }

  /** The same for a piece of a long graph. Successive ones of one period are a loop, though their forms differ at its ends. */
  beginPiece(form: object, length: number, period: number | undefined): void {
    if (!this.lastPiece || this.lastPiece.period !== period) this.lastPiece = { body: form, period };
    if (period) this.beginTurns(this.lastPiece.body, length / period);
  }

  time(
    launch: Launch,
    device: Device,
    program: unknown,
    buffers: readonly unknown[],
    scalars: readonly number[],
  ): void {
    const tally: Tally = this.tallies.get(launch) ?? { launch, device, scalars, counts: new Map() };
    const count = tally.counts.get(this.loop) ?? { launches: 0, milliseconds: 0 };
    this.tallies.set(launch, tally);
    tally.counts.set(this.loop, count);
    if (!device.asynchronous) void device.synchronize();
    const start = performance.now();
    dispatch(launch, device, program, buffers, scalars);
    if (!device.asynchronous) void device.synchronize();
    count.launches++;
    count.milliseconds += performance.now() - start;
  }
}

let active: Profiler | undefined;

export function activeProfiler(): Profiler | undefined {
  return active;
}

/** Waits until every device has finished all that was evaluated so far. */
export async function synchronize(): Promise<void> {
  refuseSurplus('synchronize', arguments, 0);
  await pinOpening();
  for (const device of openDevices()) {
    try {
      if (!isLost(device)) await device.synchronize();
    } catch (error) {
      noteFailure(device, error);
      throw error;
    }
  }
}

/** An asynchronous device cannot be waited for inside the user's code, so its kernel runs once more, on spare buffers. */
async function timeAgain({ launch, device, scalars }: Tally): Promise<number> {
  const spares = launch.buffers.map(({ dtype, size }) => new Stored(dtype, size));
  for (const spare of spares) spare.retain();
  try {
    const buffers = spares.map((spare) => heapOf(device).place(spare).buffer);
    await device.synchronize();
    const start = performance.now();
    dispatch(launch, device, programFor(launch, device), buffers, scalars);
    await device.synchronize();
    return performance.now() - start;
  } finally {
    for (const spare of spares) spare.release();
  }
}

/** Those of one loop, or else all. Launches of one kernel are added up. */
function timesOf(tallies: readonly Tally[], only?: Loop): Omit<LoopTime, 'turns'> {
  const sums = new Map<string, KernelTime>();
  for (const { launch, device, counts } of tallies) {
    const { backend } = device.description;
    for (const [loop, { launches, milliseconds }] of counts) {
      if (only && loop !== only) continue;
      const sum = sums.get(backend + launch.key);
      sums.set(backend + launch.key, {
        template: sum?.template ?? launch.tuning.template,
        backend,
        launches: (sum?.launches ?? 0) + launches,
        milliseconds: (sum?.milliseconds ?? 0) + milliseconds,
        source: sum?.source ?? sourceOf(launch, device),
      });
    }
  }
  const kernels = [...sums.values()];
  return { kernels, milliseconds: kernels.reduce((sum, kernel) => sum + kernel.milliseconds, 0) };
}

/** Runs `work`, and gives the time of each kernel that it evaluates. */
export async function profile<Result>(work: () => Result | Promise<Result>): Promise<Profile<Result>> {
  refuseSurplus('profile', arguments, 1);
  if (typeof work !== 'function') throw new LinfuseError(`profile: it takes a function, not ${describeValue(work)}`);
  await pinOpening();
  if (active) throw new LinfuseError('profile: another profile is still running: await it first');
  const profiler = new Profiler();
  active = profiler;
  let result: Result;
  try {
    result = await work();
  } finally {
    active = undefined;
  }
  const tallies = [...profiler.tallies.values()];
  for (const tally of tallies.filter(({ device }) => device.asynchronous)) {
    const milliseconds = await timeAgain(tally);
    for (const count of tally.counts.values()) count.milliseconds = count.launches * milliseconds;
  }
  const loops = [...profiler.loops.values()].map((loop) => ({ turns: loop.turns, ...timesOf(tallies, loop) }));
  return { result, ...timesOf(tallies), loops };
}
