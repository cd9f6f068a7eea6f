import type { Device } from '../../backends/device.ts';
import { usesLibraries } from '../settings.ts';
import { tuningFor } from '../templates/parameters.ts';
import type { Target } from './body.ts';

/** A call that `repeats` ran without a vendor's library before, or its result would have been stored. */
export function targetOf(device: Device, repeats: boolean = false): Target {
  return {
    limits: device.limits,
    hasRoutine: (name, dtype) => !repeats && usesLibraries() && device.routine?.(name, dtype) !== undefined,
    tuning: (template, dtype, size) => tuningFor(template, device, dtype, size),
  };
}
