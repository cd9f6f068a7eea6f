import type { Device } from '../../backends/device.ts';
import { type DType, type StorageArray, bytesPerElement } from '../../core/dtype.ts';
import { DeviceError } from '../../core/errors.ts';
import type { StoredValue } from '../../expr/node.ts';

/** What a copy needs of its heap. */
export interface Home {
  readonly device: Device;
  /** Takes the buffer back. */
  free(copy: Copy): void;
  /** The bytes of dead values that may pile up between two full collections. */
  roomForGarbage(): number;
}

/** A buffer on a device that holds a value. */
export class Copy {
  readonly home: Home;
  readonly device: Device;
  readonly bytes: number;
  /** The value: held strongly while an evaluation works on it, then by the nursery alone, and later weakly. */
  owner: Stored | 'nursery' | WeakRef<Stored>;
  /** When it was last used, on a clock that counts uses. */
  lastUse = 0;
  /** In its heap's list. */
  place = 0;
  private held: unknown;

  constructor(home: Home, buffer: unknown, bytes: number, owner: Stored) {
    this.home = home;
    this.device = home.device;
    this.bytes = bytes;
    this.owner = owner;
    this.held = buffer;
  }

  /** The only way to the buffer, so one that another value may have by now is never read or written. */
  get buffer(): unknown {
    if (this.held !== undefined) return this.held;
    throw new DeviceError(
      `${this.device.description.backend}: a tensor's memory was freed while it was in use: this is a fault of linfuse, so please report it`,
    );
  }

  /** Gives the buffer up, once. */
  detach(): unknown {
    const { buffer } = this;
    this.held = undefined;
    return buffer;
  }
}

const noCopies: readonly Copy[] = [{} as Copy].slice(1);
let bytesMade = 0;

/** The bytes of all the values that there have ever been. */
export function bytesEverStored(): number {
  return bytesMade;
}

/** A computed value, and the places where it is. It belongs to no device. */
export class Stored implements StoredValue {
  readonly dtype: DType;
  /** It may have padding after its node's elements. */
  readonly size: number;
  readonly bytes: number;
  /** In JS memory, which the ordinary collector frees. */
  host: StorageArray | undefined;
  copies: readonly Copy[] = noCopies;
  /** Nodes and evaluations that need it. */
  holders = 0;
  /** Steps that are using it now. While there are any, its copies stay where they are. */
  pins = 0;
  /** Work done with it on the CPU that a GPU could have done, had it been there. */
  hostWork = 0;
  /** Bytes of overwritten parts that older values keep in order to be restored from this one. */
  undoBytes = 0;
  /** What stands for it in the nursery. */
  badge: object | undefined;
  /** Where on the CPU's shelf it was last. */
  bin: object | undefined;

  constructor(dtype: DType, size: number, host?: StorageArray) {
    this.dtype = dtype;
    this.size = size;
    this.host = host;
    this.bytes = size * bytesPerElement(dtype);
    bytesMade += this.bytes;
  }

  copyOn(device: Device): Copy | undefined {
    const { copies } = this;
    for (let i = 0; i < copies.length; i++) if (copies[i].device === device) return copies[i];
    return undefined;
  }

  /** Whether it can be read with no waiting. */
  get readable(): boolean {
    return this.host !== undefined || this.copies.some(({ device }) => !device.asynchronous);
  }

  drop(copy: Copy): void {
    this.copies = this.copies.filter((other) => other !== copy);
    copy.home.free(copy);
  }

  retain(): void {
    this.holders++;
  }

  release(): void {
    if (--this.holders > 0) return;
    for (const copy of this.copies) copy.home.free(copy);
    this.copies = noCopies;
    this.host = undefined;
  }
}
