/// <reference lib="es2024.arraybuffer" />
// Tells the engine about memory outside its heap, so that it collects as it would for typed arrays. JavaScript has no call
// for that, so this allocates array buffers and never touches them: the engine counts them, and they take no pages.
import { quietly } from '../../core/errors.ts';
import { inNode, nodeModule } from '../../core/platform.ts';
import type { Copy, Stored } from './stored.ts';

const mebibyte = 2 ** 20;
/** V8 starts a major collection each time that outside memory has grown by this much. */
const engineThreshold = 64 * mebibyte;
/** Small values are reported together. */
const leastReport = 4 * mebibyte;

/** Up to V8 12, half that growth starts a minor collection. Later ones answer with a major one, which is paced below. */
const collectsYoungMemory: boolean = inNode && Number.parseInt(process.versions.v8) <= 12;

const ballast = new WeakMap<Stored, ArrayBuffer>();
let unreported = 0;

/** For new values, most of which a minor collection will find dead. */
export function reportYoung(bytes: number): void {
  if (collectsYoungMemory) quietly(() => Buffer.allocUnsafeSlow(Math.min(bytes, engineThreshold / 4)));
}

/**
 * For a value that only a major collection can find dead. The report is scaled down so that one comes when the device has
 * its allowance of garbage, or about as much as the JS heap that must be marked.
 */
export function reportOld(value: Stored, { home, device }: Copy, bytes: number): void {
  unreported += bytes;
  if (unreported < leastReport) return;
  const heapBytes = (inNode && quietly(() => nodeModule('v8').getHeapStatistics().used_heap_size)) || 0;
  const interval = Math.max(home.roomForGarbage(), Math.min(heapBytes, device.limits.memoryBytes / 8));
  // Reports of new values use up the other half.
  const trigger = collectsYoungMemory ? engineThreshold / 2 : engineThreshold;
  const length = Math.ceil(trigger * Math.min(1, unreported / interval));
  unreported = 0;
  // A resizable buffer gets fresh pages from the system. `malloc` might give it pages that are already resident.
  quietly(() => ballast.set(value, new ArrayBuffer(length, { maxByteLength: length })));
}
