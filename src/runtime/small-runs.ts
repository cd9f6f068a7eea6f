// A plan on the CPU whose arrays all rest in JS memory needs buffers only while it runs. Nothing can sweep or spill those,
// so it goes without the heap's bookkeeping, which would cost more than all the rest.
import { type Device, isCpu } from '../backends/device.ts';
import { type StorageArray, createStorage } from '../core/dtype.ts';
import { OutOfMemoryError } from '../core/errors.ts';
import { bytesOf } from '../expr/node.ts';
import type { Run } from './execute.ts';
import { Stored } from './memory/stored.ts';
import { passOnHostWork } from './placement.ts';
import type { Plan } from '../scheduler/plan.ts';
import { startLaunch } from './start.ts';
import type { Slot } from '../scheduler/terms/term.ts';

/** Up to this size a value rests in JS memory and not in the CPU's heap, where it would have to be swept. */
export const smallBytes = 1024;

/** The arrays of each plan that is small, or else null. */
const arrays = new WeakMap<Plan, Slot[] | null>();

function arraysIfSmall({ steps, outputs }: Plan): Slot[] | null {
  const slots = [...new Set(steps.flatMap(({ reads, writes, scratch }) => [...reads, ...writes, ...scratch]))];
  const written = new Set(steps.flatMap(({ writes }) => writes));
  const plain = steps.length > 0 && steps.every(({ device, base, control, fallback }) => isCpu(device) && !base && !control && !fallback);
  const small = slots.every((slot) => slot.size > 0 && bytesOf(slot) <= smallBytes);
  return plain && small && outputs.every((slot) => written.has(slot)) ? slots : null;
}

/** Gives false if there is no room, which the heap can mend. */
function allocate(device: Device, slots: readonly Slot[], buffers: unknown[]): boolean {
  try {
    for (const slot of slots) buffers[slot.id] = device.allocate(bytesOf(slot));
    return true;
  } catch (error) {
    if (error instanceof OutOfMemoryError) return false;
    throw error;
  }
}

/** Gives what `execute` would, or undefined, having done nothing, for a run that is not small. */
export function runIfSmall({ plan, inputs, numbers }: Run): Stored[] | undefined {
  let slots = arrays.get(plan);
  if (slots === undefined) arrays.set(plan, (slots = arraysIfSmall(plan)));
  if (!slots || !inputs.every(({ host }) => host)) return undefined;
  const [{ device }] = plan.steps;
  const buffers = new Array<unknown>(plan.slotCount);
  try {
    if (!allocate(device, slots, buffers)) return undefined;
    for (const { id } of slots) if (id < inputs.length) device.upload(buffers[id], inputs[id].host as StorageArray);
    for (const { launches } of plan.steps) {
      for (const launch of launches) {
        const own = launch.buffers.map(({ id }) => buffers[id]);
        startLaunch(launch, device, own, numbers);
      }
    }
    const outputs = plan.outputs.map(({ id, dtype, size }) => {
      const host = createStorage(dtype, size);
      void device.download(buffers[id], host, 0);
      const value = new Stored(dtype, size, host);
      value.retain();
      return value;
    });
    passOnHostWork(inputs, outputs);
    return outputs;
  } finally {
    for (const { id } of slots) if (buffers[id]) device.free(buffers[id]);
  }
}
