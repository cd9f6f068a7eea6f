import type { Device } from '../../backends/device.ts';
import { usesLibraries } from '../settings.ts';
import { tuningFor } from '../templates/parameters.ts';
import type { Target } from './body.ts';

export function targetOf(device: Device): Target {
  return {
    limits: device.limits,
    hasRoutine: (name, dtype) => usesLibraries() && device.routine?.(name, dtype) !== undefined,
    tuning: (template, dtype, size) => tuningFor(template, device, dtype, size),
  };
}
