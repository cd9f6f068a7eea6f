// How a buffer holds its value once an evaluation is over, so that the value can die and the buffer be taken back.
import type { Device } from '../../backends/device.ts';
import { quietly } from '../../core/errors.ts';
import { nextSerial } from '../../expr/node.ts';
import { canReleaseWeakTargets, collectYoungGarbage, releaseWeakTargets } from './collector.ts';
import { enrol, survivors } from './nursery.ts';
import { reportOld, reportYoung } from './pressure.ts';
import type { Copy, Stored } from './stored.ts';
import { mayForce, noteAllocation, willSoonForce } from './synchronous-work.ts';

/** However small its buffer, a value costs about this much in objects and in the driver. */
export const bookkeepingBytes = 4096;

let weaklyHeldBytes = 0;
let weakeningIsDue = false;
const waiting = new Set<Copy>();
/** The copies of the values in the nursery, their load by device, and the time before which sweeping them would cost too much. */
const young = new Set<Copy>();
const youngLoads = new Map<Device, number>();
let youngUntil = 0;
/** The serial of the next node when the nursery was last listed. */
let listedAt = 0;
/** An error in a finaliser would end the process. A device that has failed says so at its next use. */
const finalisers = new FinalizationRegistry<Copy>((copy) => quietly(() => copy.home.free(copy)));

/** From here on only a major collection finds the value dead: the engine's own, or one forced in synchronous work. */
function promote(copy: Copy, value: Stored): void {
  copy.owner = new WeakRef(value);
  finalisers.register(value, copy, copy);
  if (!mayForce('major')) reportOld(value, copy, copy.bytes + bookkeepingBytes);
}

/**
 * Where a WeakRef keeps its target until the job ends, it would keep a spilled value's JS array too, and a synchronous
 * loop would never free one. So there a value is held strongly, which a spill ends, until the job is over.
 */
function weakenLater(copy: Copy): void {
  waiting.add(copy);
  if (weakeningIsDue) return;
  weakeningIsDue = true;
  setTimeout(() => {
    weakeningIsDue = false;
    for (const held of waiting) promote(held, held.owner as Stored);
    waiting.clear();
  });
}

function addToLoad({ device, bytes }: Copy, sign: number): void {
  youngLoads.set(device, Math.max((youngLoads.get(device) ?? 0) + sign * (bytes + bookkeepingBytes), 0));
}

/** Lets a value that outlives its evaluation die like any other object. */
export function holdWeakly(value: Stored): void {
  for (const copy of value.copies) {
    if (copy.owner !== value) continue;
    noteAllocation(copy.bytes);
    if (!canReleaseWeakTargets()) {
      weakenLater(copy);
    } else if (enrol(value)) {
      copy.owner = 'nursery';
      young.add(copy);
      addToLoad(copy, 1);
    } else {
      promote(copy, value);
      weaklyHeldBytes += bookkeepingBytes + (value.host?.byteLength ?? 0);
    }
  }
  if (weaklyHeldBytes < 2 ** 25 || !mayForce('major')) return;
  weaklyHeldBytes = 0;
  releaseWeakTargets();
}

/**
 * Frees the buffers of values that died young, and promotes those that have been met often, or with `emptying` all the
 * others. In a program that yields it finds only what the engine has collected, which takes a few rounds.
 */
export function sweepNursery(emptying: boolean = false): void {
  let load = 0;
  for (const bytes of youngLoads.values()) load += bytes;
  if (young.size === 0) return youngLoads.clear();
  const start = performance.now();
  const forcing = mayForce('minor');
  if (forcing) collectYoungGarbage();
  else reportYoung(load);
  if (listNursery(emptying ? 1 : forcing ? 3 : 6) && forcing) releaseWeakTargets();
  const end = performance.now();
  youngUntil = end + 3 * (end - start);
}

/** Frees what the engine has collected, and promotes the values that have been met `oldAge` times. Gives whether there were any. */
export function listNursery(oldAge: number = 12): boolean {
  youngLoads.clear();
  listedAt = nextSerial();
  const alive = survivors(oldAge);
  if (!alive) return false;
  const dead = new Set(young);
  for (const { value, leaving } of alive) {
    for (const copy of value.copies) {
      if (dead.delete(copy) && leaving && young.delete(copy)) promote(copy, value);
    }
  }
  for (const copy of dead) copy.home.free(copy);
  return alive.some(({ leaving }) => leaving);
}

/** Undefined if it has died. */
export function ownerOf({ owner }: Copy): Stored | 'nursery' | undefined {
  return owner instanceof WeakRef ? owner.deref() : owner;
}

/**
 * Whether the nursery holds over `bytes` of a device, and sweeping it is affordable or `urgent`. Other devices do not count:
 * sweeps in quick succession would make the values that are in use old. A forced sweep is worth waiting for: any other may
 * list dead values while the engine marks, which makes those old too.
 */
export function nurseryIsDue(device: Device, bytes: number, urgent: () => boolean): boolean {
  return !willSoonForce() && (youngLoads.get(device) ?? 0) > bytes && (performance.now() > youngUntil || urgent());
}

/** A loop that stores a state only now and then would take long to fill the nursery, but its nodes make the engine collect. */
export function nurseryIsStale(device: Device): boolean {
  return nextSerial() - listedAt > 2 ** 13 && (youngLoads.get(device) ?? 0) > 2 ** 20;
}

/** To be called when a copy is freed. */
export function forget(copy: Copy): void {
  waiting.delete(copy);
  if (copy.owner instanceof WeakRef) finalisers.unregister(copy);
  if (young.delete(copy)) addToLoad(copy, -1);
}
