// A small array of the CPU rests in JS memory, and needs a buffer only while a stage runs. Nothing can sweep or spill that, so it
// comes from this shelf and not from the heap. The array stays in it until another needs the room, which spares most uploads.
import type { Device } from '../../backends/device.ts';
import { type DType, type StorageArray, bytesPerElement, createStorage, storageOver } from '../../core/dtype.ts';
import { OutOfMemoryError } from '../../core/errors.ts';
import { Stored } from './stored.ts';

/** Up to this size a value rests in JS memory and not in the CPU's heap, where it would have to be swept. */
export const smallBytes = 1024;
/** The shelf grows to the first number to keep arrays, and to the second for a stage that needs them at once. */
const bins = { kept: 32, most: 256 };
/** The engine holds an array of up to the first size in its own heap. A longer one is far quicker to make as a part of a slab. */
const [inlineBytes, slabBytes] = [64, 4096];

export interface Bin {
  readonly shelf: Shelf;
  readonly buffer: unknown;
  contents: StorageArray | undefined;
  users: number;
}

let slab = new ArrayBuffer(0);
let slabUsed = slabBytes;

function smallStorage(dtype: DType, size: number): StorageArray {
  const bytes = (size * bytesPerElement(dtype) + 15) & -16;
  if (bytes <= inlineBytes) return createStorage(dtype, size);
  if (slabUsed + bytes > slabBytes) {
    slab = new ArrayBuffer(slabBytes);
    slabUsed = 0;
  }
  return storageOver(dtype, slab, (slabUsed += bytes) - bytes, size);
}

export class Shelf {
  private readonly device: Device;
  private readonly all: Bin[] = [];
  private readonly empty: Bin[] = [];
  private next = 0;

  constructor(device: Device) {
    this.device = device;
  }

  /** A bin with undefined contents, to be given back. There is none for a large array, or where the heap must make room. */
  take(bytes: number): Bin | undefined {
    if (bytes === 0 || bytes > smallBytes) return undefined;
    const bin = this.empty.pop() ?? this.oldest() ?? this.added();
    if (!bin) return undefined;
    bin.contents = undefined;
    bin.users = 1;
    return bin;
  }

  /** As `take`, for a bin that holds a value of the host's. */
  holding(value: Stored, host: StorageArray): Bin | undefined {
    const last = value.bin as Bin | undefined;
    if (last?.contents === host && last.shelf === this) return (last.users++, last);
    const bin = this.take(value.bytes);
    if (!bin) return undefined;
    this.device.upload(bin.buffer, host);
    bin.contents = host;
    return (value.bin = bin);
  }

  /** A new value, with what a kernel has written into a bin. */
  valueIn(bin: Bin, dtype: DType, size: number): Stored {
    const value = new Stored(dtype, size, (bin.contents = smallStorage(dtype, size)));
    void this.device.download(bin.buffer, bin.contents, 0);
    value.bin = bin;
    return value;
  }

  giveBack(bin: Bin): void {
    if (--bin.users === 0 && !bin.contents) this.empty.push(bin);
  }

  private oldest(): Bin | undefined {
    const { all } = this;
    for (let tried = 0; all.length >= bins.kept && tried < all.length; tried++) {
      if (++this.next >= all.length) this.next = 0;
      if (all[this.next].users === 0) return all[this.next];
    }
    return undefined;
  }

  private added(): Bin | undefined {
    if (this.all.length === bins.most) return undefined;
    try {
      return this.all[
        this.all.push({ shelf: this, buffer: this.device.allocate(smallBytes), contents: undefined, users: 0 }) - 1
      ];
    } catch (error) {
      if (error instanceof OutOfMemoryError) return undefined;
      throw error;
    }
  }
}

const shelves = new Map<Device, Shelf>();

export function shelfOf(cpu: Device): Shelf {
  return shelves.get(cpu) ?? (shelves.set(cpu, new Shelf(cpu)).get(cpu) as Shelf);
}
