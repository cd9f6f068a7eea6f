import type { Device } from '../backends/device.ts';
import { roundTo } from '../core/dtype.ts';
import { activeProfiler } from './profile.ts';
import { dispatch, programFor } from './programs.ts';
import { counters } from './stats.ts';
import type { Launch } from '../scheduler/templates/launch.ts';

/** Starts a launch on its buffers, with the numbers of this run. */
export function startLaunch(
  launch: Launch,
  device: Device,
  buffers: readonly unknown[],
  numbers: readonly number[],
): void {
  const program = programFor(launch, device);
  const scalars = launch.scalars.map((scalar) =>
    typeof scalar === 'number' ? scalar : roundTo(scalar.dtype, numbers[scalar.slot]),
  );
  counters.launches++;
  const profiler = activeProfiler();
  if (profiler) profiler.time(launch, device, program, buffers, scalars);
  else dispatch(launch, device, program, buffers, scalars);
}
