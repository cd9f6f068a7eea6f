// Emulation adds loops of its own, which count towards the total at which some drivers end a thread's loops in silence.
import type { Device } from '../backends/device.ts';
import { addedIterations } from '../kernel/legalize/iterations.ts';
import type { Launch } from './templates/launch.ts';

/** If a launch could be cut short, the loop iterations that one thread may have instead. */
export function iterationsAllowed(launches: readonly Launch[], { limits }: Device): number | undefined {
  const { loopCutoff, maxIterations } = limits;
  if (loopCutoff === undefined) return undefined;
  const lowered = launches.flatMap((launch) => {
    if ('run' in launch) return [];
    const { once, each } = addedIterations(launch.kernel);
    const allowed = Math.floor((loopCutoff - once) / (1 + each));
    const needed = each > 0 ? (launch.iterations ?? maxIterations) : 0;
    return needed > allowed ? allowed : [];
  });
  return lowered.length > 0 ? Math.min(...lowered) : undefined;
}
