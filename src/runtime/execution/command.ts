import { type Device, isCpu } from '../../backends/device.ts';
import { type DType, roundTo } from '../../core/dtype.ts';
import type { Launch } from '../../scheduler/templates/launch.ts';
import { activeProfiler } from '../profile.ts';
import { dispatch, programFor } from '../programs.ts';
import { counters } from '../stats.ts';

/** A launch with all that is the same in each run worked out: its program, and the places of its buffers in its stage. */
export class Command {
  readonly launch: Launch;
  private readonly device: Device;
  private readonly places: readonly number[];
  /** Its arguments, but for those that come with the run. A kernel of the CPU is done with the lists when it returns, and so `reuses` them. */
  private readonly buffers: unknown[];
  private readonly scalars: number[];
  private readonly reuses: boolean;
  private readonly varying: readonly { place: number; slot: number; dtype: DType }[];
  /** Those of a generated kernel. Launches have many layouts, which makes them slow to read. */
  private readonly groups: number | undefined;
  private readonly work: number;
  private program: unknown;
  /** Only a compile evicts a program from its cache, so `program` holds until the count of those changes. */
  private compiles = -1;

  constructor(launch: Launch, device: Device, places: readonly number[]) {
    this.launch = launch;
    this.device = device;
    this.places = places;
    this.groups = 'run' in launch ? undefined : launch.groups;
    this.work = launch.work;
    this.buffers = places.map(() => undefined);
    this.reuses = isCpu(device) && !('run' in launch);
    this.scalars = launch.scalars.map((scalar) => (typeof scalar === 'number' ? scalar : NaN));
    this.varying = launch.scalars.flatMap((scalar, place) =>
      typeof scalar === 'number' ? [] : { place, slot: scalar.slot, dtype: scalar.dtype },
    );
  }

  /** `table` holds the stage's buffers. */
  start(table: readonly unknown[], numbers: readonly number[]): void {
    const { launch, device, places, varying } = this;
    if (this.compiles !== counters.compiles) {
      this.program = programFor(launch, device);
      this.compiles = counters.compiles;
    }
    const buffers = this.reuses ? this.buffers : this.buffers.slice();
    const scalars = this.reuses || varying.length === 0 ? this.scalars : this.scalars.slice();
    for (let i = 0; i < places.length; i++) buffers[i] = table[places[i]];
    for (let i = 0; i < varying.length; i++) {
      const { place, slot, dtype } = varying[i];
      scalars[place] = roundTo(dtype, numbers[slot]);
    }
    counters.launches++;
    const profiler = activeProfiler();
    if (profiler) profiler.time(launch, device, this.program, buffers, scalars);
    else if (this.groups !== undefined) device.launch(this.program, buffers, scalars, this.groups, this.work);
    else dispatch(launch, device, this.program, buffers, scalars);
  }
}
