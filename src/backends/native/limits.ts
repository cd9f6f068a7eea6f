import { DeviceError } from '../../core/errors.ts';
import type { Kernel } from '../../kernel/ir.ts';
import { type DeviceLimits, GroupTooLarge } from '../device.ts';

/** Divides the bytes that a kernel's arguments may take, at eight each, between buffers and scalars. */
export function argumentLimits(bytes: number): Pick<DeviceLimits, 'maxBuffers' | 'maxWrittenBuffers' | 'maxScalars'> {
  const slots = Math.min(Math.floor(bytes / 8), 384);
  const maxBuffers = Math.floor(slots / 3);
  return { maxBuffers, maxWrittenBuffers: maxBuffers, maxScalars: slots - maxBuffers };
}

/** Refuses a kernel whose arguments would not fit a device's argument block. */
export function checkArguments(device: string, { buffers, scalars }: Kernel, limits: DeviceLimits): void {
  if (buffers.length <= limits.maxBuffers && scalars.length <= limits.maxScalars) return;
  throw new DeviceError(
    `${device}: a kernel has ${buffers.length} buffers and ${scalars.length} scalars, ` +
      `and the device takes ${limits.maxBuffers} and ${limits.maxScalars}: split the kernel`,
  );
}

/** Refuses a kernel that, as compiled, runs only in smaller groups than it was written for. */
export function checkGroupSize(device: string, { groupSize }: Kernel, most: number): void {
  if (groupSize <= most) return;
  throw new GroupTooLarge(
    `${device}: a kernel has groups of ${groupSize} items, and the device runs it in groups of at most ${most}: ` +
      'use a smaller group size',
    most,
  );
}
