// What a device's limits mean for a kernel that is written once for every group size.
import { powerOfTwoBelow } from '../core/counts.ts';
import type { DeviceLimits } from './device.ts';

/** Whether items share local memory and meet at barriers. */
export function hasGroups(limits: DeviceLimits): boolean {
  return limits.model === 'group';
}

/** The largest power of two up to `wanted` that the device allows: 1 where it has no groups. */
export function groupSizeOn(limits: DeviceLimits, wanted: number = 256): number {
  return powerOfTwoBelow(Math.min(limits.maxGroupSize, wanted));
}
