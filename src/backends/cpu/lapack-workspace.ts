import { roundUp } from '../../core/counts.ts';
import { type Real, realBytes } from '../native/lapack-layout.ts';
import { type Pointer, addressOf } from '../native/library.ts';
import type { Blas, SubroutineName } from './blas-library.ts';
import type { Subroutine } from './fortran.ts';

/** A larger workspace is left to the collector after its call. */
const keptBytes = 64 * 2 ** 20;
const alignment = 64;

/** One type's subroutines, and the memory that they work in. It lies outside the wasm memory, which is limited. */
export class Lapack {
  readonly call: Readonly<Record<SubroutineName, Subroutine>>;
  readonly library: Blas['name'];
  readonly setThreads: Blas['setThreads'];
  /** The bytes of an element, and of LAPACK's integer. */
  readonly real: number;
  readonly integer: number;
  /** Addresses of 1 and -1, and of the `info` of every call. */
  readonly one: Pointer;
  readonly minusOne: Pointer;
  readonly info: Pointer;
  /** 1, the answer to a query, and -1. */
  private readonly numbers: Float32Array | Float64Array;
  private readonly status: Int32Array | BigInt64Array;
  private workspace = new ArrayBuffer(0);

  constructor(call: Record<SubroutineName, Subroutine>, dtype: Real, { name, wide, setThreads }: Blas) {
    const [numbers, status] = [new ArrayBuffer(24), new ArrayBuffer(8)];
    this.call = call;
    this.library = name;
    this.setThreads = setThreads;
    this.real = realBytes[dtype];
    this.integer = wide ? 8 : 4;
    this.numbers = dtype === 'float32' ? new Float32Array(numbers) : new Float64Array(numbers);
    this.numbers.set([1, 1, -1]);
    this.status = wide ? new BigInt64Array(status) : new Int32Array(status);
    this.one = addressOf(numbers);
    this.minusOne = this.one + BigInt(2 * this.real);
    this.info = addressOf(status);
  }

  get lastInfo(): number {
    return Number(this.status[0]);
  }

  /** The elements of workspace that a subroutine wants. It answers in a float, which may have been rounded down. */
  ask(subroutine: (answer: Pointer) => void): number {
    subroutine(this.one + BigInt(this.real));
    return Math.max(1, Math.ceil(this.numbers[1] * (1 + 2 ** -22)));
  }

  /** Arrays of these sizes in bytes, valid until the next call of this. The first is the one that `integers` reads. */
  reserve(...sizes: number[]): Pointer[] {
    const rounded = sizes.map((size) => roundUp(size, alignment));
    const total = rounded.reduce((sum, size) => sum + size, alignment);
    if (total > this.workspace.byteLength) this.workspace = new ArrayBuffer(total);
    let next = addressOf(this.workspace) + BigInt(this.start());
    return rounded.map((size) => (next += BigInt(size)) - BigInt(size));
  }

  integers(count: number): Int32Array | BigInt64Array {
    return new (this.integer === 8 ? BigInt64Array : Int32Array)(this.workspace, this.start(), count);
  }

  trim(): void {
    if (this.workspace.byteLength > keptBytes) this.workspace = new ArrayBuffer(0);
  }

  /** Vector kernels sum in an order that follows the alignment, so a fixed one keeps the bits the same. */
  private start(): number {
    return Number(-addressOf(this.workspace) & BigInt(alignment - 1));
  }
}
