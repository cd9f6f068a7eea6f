// Emulation makes a kernel longer, and adds loops, which count towards the total at which some drivers end a thread's
// loops in silence.
import type { Device } from '../backends/device.ts';
import { BoundedCache } from '../core/bounded-cache.ts';
import { type Overhead, overheadOf } from '../kernel/legalize/overhead.ts';
import type { Launch } from './templates/launch.ts';

/** Compile time grows faster than the length. At this one, llvmpipe and SwiftShader take about five seconds. */
const maxInstructions = 14_000;

const overheads = new BoundedCache<string, Overhead | undefined>(1024);

function overheadIn(launch: Launch): Overhead | undefined {
  return 'run' in launch ? undefined : overheads.obtain(launch.key, () => overheadOf(launch.kernel));
}

/** If a launch could be cut short, the loop iterations that one thread may have instead. */
export function iterationsAllowed(launches: readonly Launch[], { limits }: Device): number | undefined {
  const { loopCutoff, maxIterations } = limits;
  if (loopCutoff === undefined) return undefined;
  const lowered = launches.flatMap((launch) => {
    const added = overheadIn(launch);
    if (!added || 'run' in launch) return [];
    const allowed = Math.floor((loopCutoff - added.once) / (1 + added.each));
    const needed = (added.each > 0 && launch.iterations) || maxIterations;
    return needed > allowed ? allowed : [];
  });
  return lowered.length > 0 ? Math.min(...lowered) : undefined;
}

/** Why a device cannot run some launches once they are emulated. */
export function exceededByEmulation(launches: readonly Launch[], device: Device): string | undefined {
  const { limits, description } = device;
  const isLong = (launch: Launch): boolean => (overheadIn(launch)?.instructions ?? 0) > maxInstructions;
  if (limits.emulated && launches.some(isLong))
    return `emulated type: ${description.backend} would take too long to compile this kernel`;
  if (iterationsAllowed(launches, device) === undefined) return undefined;
  return `emulated type: ${description.backend} would cut this kernel's loops short`;
}
