// Runs kernel IR on a device, with typed arrays in and out.
import { type Device, bufferGranularity } from '../../src/backends/device.ts';
import { type StorageArray, bytesPerElement, cellsPerElement, createStorage } from '../../src/core/dtype.ts';
import type { Kernel } from '../../src/kernel/ir.ts';

export interface Launch {
  /**
   * For each buffer of the kernel, in order: its contents, or the length of one that starts undefined. A written buffer
   * may have contents too.
   */
  readonly buffers: readonly (StorageArray | number)[];
  readonly scalars?: readonly number[];
  readonly groups: number;
  readonly work?: number;
}

/** The size of a buffer that holds `bytes`. */
export function paddedBytes(bytes: number): number {
  return Math.max(1, Math.ceil(bytes / bufferGranularity)) * bufferGranularity;
}

/** Compiles and launches a kernel, and returns its written buffers in order. */
export async function runKernel(device: Device, kernel: Kernel, launch: Launch): Promise<StorageArray[]> {
  const program = device.compile(kernel);
  const lengths = launch.buffers.map((given, i) =>
    typeof given === 'number' ? given : given.length / cellsPerElement(kernel.buffers[i].dtype),
  );
  const buffers = kernel.buffers.map(({ dtype }, i) =>
    device.allocate(paddedBytes(lengths[i] * bytesPerElement(dtype))),
  );
  try {
    launch.buffers.forEach((given, i) => typeof given !== 'number' && device.upload(buffers[i], given));
    device.launch(program, buffers, launch.scalars ?? [], launch.groups, launch.work ?? launch.groups);
    const results: StorageArray[] = [];
    for (const [i, { dtype, written }] of kernel.buffers.entries()) {
      if (!written) continue;
      const result = createStorage(dtype, lengths[i]);
      await device.download(buffers[i], result, 0);
      results.push(result);
    }
    return results;
  } finally {
    for (const buffer of buffers) device.free(buffer);
    device.release(program);
  }
}
