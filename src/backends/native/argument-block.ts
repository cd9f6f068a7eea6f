import type { DType } from '../../core/dtype.ts';
import { type Pointer, addressOf } from './library.ts';

/** Memory for a kernel's arguments, eight bytes each, that is filled in place so that a launch allocates nothing. */
export class ArgumentBlock {
  /** The address of each slot. */
  readonly addresses: readonly Pointer[];
  private readonly pointers: BigUint64Array;
  private readonly float32: Float32Array;
  private readonly float64: Float64Array;
  private readonly int32: Int32Array;

  constructor(slots: number) {
    const memory = new ArrayBuffer(8 * slots);
    const first = addressOf(memory);
    this.addresses = Array.from({ length: slots }, (_, slot) => first + BigInt(8 * slot));
    this.pointers = new BigUint64Array(memory);
    this.float32 = new Float32Array(memory);
    this.float64 = new Float64Array(memory);
    this.int32 = new Int32Array(memory);
  }

  setPointer(slot: number, pointer: Pointer): void {
    this.pointers[slot] = pointer;
  }

  /** More than eight bytes run on into the next slot. */
  setBytes(slot: number, bytes: Uint8Array): void {
    new Uint8Array(this.pointers.buffer).set(bytes, 8 * slot);
  }

  setScalar(slot: number, dtype: DType, value: number): void {
    if (dtype === 'float32') this.float32[2 * slot] = value;
    else if (dtype === 'float64') this.float64[slot] = value;
    else this.int32[2 * slot] = value;
  }
}
