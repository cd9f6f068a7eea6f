// The memory of one run. Outside a loop, a value that the run lets go of is freed or left to the collector at once. Inside
// one it waits here for the next turn, which so needs nothing of the heap.
import { type Device, isCpu } from '../../backends/device.ts';
import type { Slot } from '../../scheduler/terms/term.ts';
import { heapOf, touch } from '../memory/heap.ts';
import { smallBytes } from '../memory/shelf.ts';
import { type Copy, Stored } from '../memory/stored.ts';
import { readPart, upload } from '../memory/transfer.ts';
import { holdWeakly } from '../memory/weak-holds.ts';
import { stageBytes } from './executable.ts';

/** By slot. The run has a hold on each. */
export type Values = (Stored | undefined)[];

const isOnCpu = ({ device }: Copy): boolean => isCpu(device);

/** Leaves a value as it should be between runs. */
function putToRest(value: Stored): void {
  if (value.copies.length === 0) return;
  const small = value.pins === 0 && value.bytes <= smallBytes && value.copies.find(isOnCpu);
  if (small) {
    value.host ??= readPart(value, 0, value.size);
    value.drop(small);
  }
  holdWeakly(value);
}

export function bringTo(device: Device, value: Stored): Copy {
  const present = value.copyOn(device);
  if (present) return (touch(present), present);
  const data = value.host ?? readPart(value, 0, value.size);
  const copy = heapOf(device).place(value);
  try {
    upload(copy, data);
  } catch (error) {
    value.drop(copy);
    throw error;
  }
  // The CPU's heap is the same memory, and can be read at any time.
  if (isCpu(device) && value.bytes > smallBytes) value.host = undefined;
  return copy;
}

interface Loop {
  /** Whether small arrays of the CPU go by the shelf, as is best where nodes keep them. */
  readonly shelves: boolean;
  /** Values whose contents are dead, by size, and the bytes by which they may still grow. */
  readonly idle: Map<number, Stored[]>;
  room: number;
  /** Values that others still hold, to be put to rest when the loop ends. */
  readonly shared: Set<Stored>;
}

/** An input that an update may overwrite, though one node holds it. */
export interface Donation {
  readonly value: Stored;
  /** Set before the first write. */
  taken: boolean;
}

export class Workspace {
  private readonly donations: readonly Donation[] | undefined;
  /** The outermost loop that is running. */
  private loop: Loop | undefined;

  constructor(donations: readonly Donation[] | undefined) {
    this.donations = donations;
  }

  /** Whether a value may be overwritten at its last use. If so, the caller is about to do that. */
  take(value: Stored, mayBeDonated: boolean): boolean {
    if (value.holders !== 2 || !mayBeDonated) return value.holders === 1;
    const donation = this.donations?.find((given) => given.value === value);
    return donation !== undefined && (donation.taken = true);
  }

  get looping(): boolean {
    return this.loop !== undefined;
  }

  get shelves(): boolean {
    return this.loop?.shelves ?? true;
  }

  beginLoop(device: Device, shelves: boolean): void {
    this.loop = { shelves, idle: new Map(), room: stageBytes(device), shared: new Set() };
  }

  endLoop(): void {
    const { idle, shared } = this.loop as Loop;
    this.loop = undefined;
    for (const values of idle.values()) for (const value of values) value.release();
    shared.forEach(putToRest);
  }

  /** A value with undefined contents, whose one copy is on the device. The caller has the hold on it. */
  create(device: Device, { dtype, size }: Slot): Stored {
    const idle = this.loop?.idle.get(size);
    for (let i = idle ? idle.length - 1 : -1; idle && i >= 0; i--) {
      const value = idle[i];
      // One that was spilled has no copy.
      if (value.dtype !== dtype || value.copies[0]?.device !== device) continue;
      idle[i] = idle[idle.length - 1];
      idle.pop();
      (this.loop as Loop).room += value.bytes;
      value.host = undefined;
      return value;
    }
    const value = new Stored(dtype, size);
    heapOf(device).place(value);
    value.retain();
    return value;
  }

  /** Ends the run's hold on a value of a list. */
  letGo(values: Values, id: number): void {
    const value = values[id];
    if (!value) return;
    values[id] = undefined;
    const { loop } = this;
    if (!loop) {
      value.release();
      putToRest(value);
    } else if (value.holders > 1) {
      value.release();
      if (value.copies.length > 0) loop.shared.add(value);
    } else if (value.copies.length === 1 && value.bytes <= loop.room) {
      loop.room -= value.bytes;
      const idle = loop.idle.get(value.size);
      if (idle) idle.push(value);
      else loop.idle.set(value.size, [value]);
    } else {
      const wasPlaced = value.copies.length > 0;
      value.release();
      if (wasPlaced) loop.shared.delete(value);
    }
  }

  letGoOfAll(values: Values): void {
    for (let id = 0; id < values.length; id++) this.letGo(values, id);
  }
}
