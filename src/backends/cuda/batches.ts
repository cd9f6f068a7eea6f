// What the routines of cuSOLVER and cuBLAS share: walking a batch, copies, and workspaces.
import { type Real, realBytes } from '../native/lapack-layout.ts';
import type { Argument, Pointer } from '../native/library.ts';
import type { Context } from './context.ts';
import type { Cublas } from './cublas.ts';
import type { Cusolver } from './cusolver.ts';
import type { Workspace } from './workspace.ts';

/** `cublasFillMode_t`. */
export const fillMode = (lower: boolean): number => (lower ? 0 : 1);

/** Consecutive matrices of a call. */
export class Batch {
  /** Where the first one's part of each buffer is, and the bytes to the next one's. */
  readonly parts: readonly Pointer[];
  readonly strides: readonly number[];
  readonly count: number;

  constructor(parts: readonly Pointer[], strides: readonly number[], count: number) {
    this.parts = parts;
    this.strides = strides;
    this.count = count;
  }

  slice(first: number, count: number): Batch {
    const parts = this.parts.map((part, i) => part + BigInt(first * this.strides[i]));
    return new Batch(parts, this.strides, Math.min(count, this.count - first));
  }

  *split(most: number): Generator<Batch> {
    for (let first = 0; first < this.count; first += most) yield this.slice(first, most);
  }

  bytes(buffer: number): number {
    return this.count * this.strides[buffer];
  }
}

/** The libraries of one GPU, for one type. */
export class Toolkit {
  readonly context: Context;
  readonly workspace: Workspace;
  readonly blas: Cublas;
  readonly dtype: Real;
  /** The bytes of an element, and its `cudaDataType`. */
  readonly real: number;
  readonly type: number;

  constructor(context: Context, workspace: Workspace, blas: Cublas, dtype: Real) {
    this.context = context;
    this.workspace = workspace;
    this.blas = blas;
    this.dtype = dtype;
    this.real = realBytes[dtype];
    this.type = dtype === 'float32' ? 0 : 1;
  }

  reals(length: number): Float32Array | Float64Array {
    return this.dtype === 'float32' ? new Float32Array(length) : new Float64Array(length);
  }

  /** Gives the target. */
  copy(target: Pointer, source: Pointer, bytes: number): Pointer {
    if (bytes > 0) this.context.check('cuMemcpyDtoD', this.context.driver.memcpyDtoD(target, source, bytes));
    return target;
  }

  /** The batch's first input, in a place where it may be destroyed. */
  spareCopy(batch: Batch): Pointer {
    return this.copy(this.workspace.take('copy', batch.bytes(0)), batch.parts[0], batch.bytes(0));
  }

  fillIntegers(target: Pointer, value: number, count: number): void {
    this.context.check('cuMemsetD32', this.context.driver.memsetD32(target, value, count));
  }

  /** Waits for the GPU. */
  read<Target extends ArrayBufferView>(target: Target, source: Pointer): Target {
    this.context.check('cuMemcpyDtoH', this.context.driver.memcpyDtoH(target, source, target.byteLength));
    return target;
  }

  /** For each of these buffers, an array on the GPU of the address of each matrix, as batched functions want. */
  addresses({ parts, strides, count }: Batch, ...buffers: number[]): Pointer[] {
    const table = new BigUint64Array(buffers.length * count);
    buffers.forEach((buffer, row) => {
      const stride = BigInt(strides[buffer]);
      for (let i = 0, address = parts[buffer]; i < count; i++, address += stride) table[row * count + i] = address;
    });
    const first = this.workspace.table(table);
    return buffers.map((_, row) => first + BigInt(row * count * table.BYTES_PER_ELEMENT));
  }

  /** The workspace of one of cuSOLVER's typed functions, which `ask` has count its elements. */
  work(ask: (size: Int32Array) => void): [address: Pointer, size: number] {
    const size = new Int32Array(1);
    ask(size);
    return [this.workspace.take('library', size[0] * this.real), size[0]];
  }
}

type Generic = 'Xpotrf' | 'Xsyevd' | 'XsyevBatched' | 'Xgesvd' | 'Xgesvdp';

/** The bytes that one of cuSOLVER's generic functions needs on the GPU and on the host. */
export function workspaceBytes(
  { type }: Toolkit,
  solver: Cusolver,
  name: Generic,
  problem: readonly Argument[],
  ...last: Argument[]
): [device: number, host: number] {
  const [device, host] = [new BigUint64Array(1), new BigUint64Array(1)];
  solver.call(`${name}_bufferSize`, solver.parameters, ...problem, type, device, host, ...last);
  return [Number(device[0]), Number(host[0])];
}

/** Calls one of cuSOLVER's generic functions. `problem` is what precedes the workspace, and `last` what follows `info`. */
export function callGeneric(
  toolkit: Toolkit,
  solver: Cusolver,
  name: Generic,
  problem: readonly Argument[],
  info: Pointer,
  ...last: Argument[]
): void {
  const { workspace, type } = toolkit;
  const [device, host] = workspaceBytes(toolkit, solver, name, problem, ...(name === 'XsyevBatched' ? last : []));
  const spaces = [workspace.take('library', device), device, workspace.takeOnHost(host), host];
  solver.call(name, solver.parameters, ...problem, type, ...spaces, info, ...last);
}
