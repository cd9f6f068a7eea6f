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

/** What `profile` measured. */
export interface Profile<Result> {
  /** What the work returned. */
  readonly result: Result;
  /** In the order in which they first ran. */
  readonly kernels: readonly KernelTime[];
  /** The sum over the kernels. */
  readonly milliseconds: number;
}

interface Tally {
  readonly device: Device;
  readonly scalars: readonly number[];
  launches: number;
  milliseconds: number;
}

class Profiler {
  readonly tallies = new Map<Launch, Tally>();

  time(
    launch: Launch,
    device: Device,
    program: unknown,
    buffers: readonly unknown[],
    scalars: readonly number[],
  ): void {
    const tally = this.tallies.get(launch) ?? { device, scalars, launches: 0, milliseconds: 0 };
    this.tallies.set(launch, tally);
    if (!device.asynchronous) void device.synchronize();
    const start = performance.now();
    dispatch(launch, device, program, buffers, scalars);
    if (!device.asynchronous) void device.synchronize();
    tally.launches++;
    tally.milliseconds += performance.now() - start;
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
async function timeAgain(launch: Launch, { device, scalars }: Tally): Promise<number> {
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
  const kernels = new Map<string, KernelTime>();
  for (const [launch, tally] of profiler.tallies) {
    const { device, launches } = tally;
    const { backend } = device.description;
    const milliseconds = device.asynchronous ? launches * (await timeAgain(launch, tally)) : tally.milliseconds;
    const key = backend + launch.key;
    const sum = kernels.get(key) ?? {
      template: launch.tuning.template,
      backend,
      launches: 0,
      milliseconds: 0,
      source: sourceOf(launch, device),
    };
    kernels.set(key, { ...sum, launches: sum.launches + launches, milliseconds: sum.milliseconds + milliseconds });
  }
  const list = [...kernels.values()];
  return { result, kernels: list, milliseconds: list.reduce((sum, kernel) => sum + kernel.milliseconds, 0) };
}
