import { isCpu } from '../../backends/device.ts';
import { noteFailure } from '../../backends/choice.ts';
import { type StorageArray, bytesPerElement } from '../../core/dtype.ts';
import { elementsOf, hostStorage } from '../../core/elements.ts';
import { DeviceError } from '../../core/errors.ts';
import { counters } from '../stats.ts';
import type { Copy, Stored } from './stored.ts';

function download({ device, buffer }: Copy, target: StorageArray, byteOffset: number): void | Promise<void> {
  if (!isCpu(device)) counters.bytesDownloaded += target.byteLength;
  const fail = (error: unknown): never => {
    noteFailure(device, error);
    throw error;
  };
  try {
    return device.download(buffer, target, byteOffset)?.catch(fail);
  } catch (error) {
    return fail(error);
  }
}

export function upload({ device, buffer }: Copy, data: StorageArray): void {
  if (!isCpu(device)) counters.bytesUploaded += data.byteLength;
  device.upload(buffer, data);
}

export function mustWait(): DeviceError {
  return new DeviceError('webgpu can be read only asynchronously: await x.toHost() or toHost(x, y) before reading');
}

/** Part of a value, in a new array, from the nearest place that has it. */
export function readPart(value: Stored, start: number, count: number): StorageArray {
  // A subarray of a short array would first have to give it a buffer of its own.
  if (value.host && count === value.size) return value.host.slice();
  if (value.host) return elementsOf(value.dtype, value.host, start, start + count).slice();
  const copy =
    value.copies.find(({ device }) => isCpu(device)) ?? value.copies.find(({ device }) => !device.asynchronous);
  if (!copy) throw mustWait();
  const part = hostStorage(value.dtype, count);
  if (count > 0) void download(copy, part, start * bytesPerElement(value.dtype));
  return part;
}

/** Brings a value that only an asynchronous device has to the host. */
export async function makeReadable(value: Stored): Promise<void> {
  if (value.readable) return;
  const host = hostStorage(value.dtype, value.size);
  // The hold keeps an update from overwriting the value while it is on its way.
  value.retain();
  try {
    await download(value.copies[0], host, 0);
    value.host = host;
  } finally {
    value.release();
  }
}
