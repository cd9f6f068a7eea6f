// The cpu device: one wasm memory, and a module for each kernel.
import { type DType, type StorageArray, dtypes } from '../../core/dtype.ts';
import { DeviceError, messageOf } from '../../core/errors.ts';
import { inNode } from '../../core/platform.ts';
import type { DeviceDescription } from '../../database/identity.ts';
import type { Kernel } from '../../kernel/ir.ts';
import { legalize } from '../../kernel/legalize/index.ts';
import type { Hardware, LegalKernel } from '../../kernel/legalize/native.ts';
import { serialized } from '../../kernel/passes/serialize.ts';
import type { Device, DeviceLimits } from '../device.ts';
import { askForHugePages } from '../native/huge-pages.ts';
import type { Routine, RoutineName } from '../routines.ts';
import { isRepeatable } from './analysis.ts';
import { maxPages } from './assembler.ts';
import { blasGemm } from './blas.ts';
import { type Blas, findBlas } from './blas-library.ts';
import { libraryProductIsFaster } from './blas-threads.ts';
import { type Extent, Heap, heapCapacity } from './heap.ts';
import { type LapackRoutines, lapackRoutines } from './lapack.ts';
import { firstBufferSlot, maxBuffers, maxScalars, scratchSlot, slotBytes, tablesSlot } from './layout.ts';
import { listing } from './listing.ts';
import { type Binary, assemble } from './module.ts';
import type { SharedProgram } from './pool.ts';
import { LostWorker, Team, threadCount } from './threads.ts';

interface Program extends SharedProgram, Pick<LegalKernel, 'scalars' | 'scalarsOf'> {
  readonly tables: Extent | undefined;
  readonly scratchBytes: number;
}

const initialPages = 256;
const largestFill = 2 ** 30;

const hardware: Hardware = { float64: true, bytes: true, float16: false, unalignedVectors: true };

/** The memory as each type of array, by its tag. Growth replaces them. */
function viewsOf({ buffer }: WebAssembly.Memory): Record<StorageArray[typeof Symbol.toStringTag], StorageArray> {
  return {
    Int8Array: new Int8Array(buffer),
    Uint8Array: new Uint8Array(buffer),
    Int16Array: new Int16Array(buffer),
    Uint16Array: new Uint16Array(buffer),
    Int32Array: new Int32Array(buffer),
    Uint32Array: new Uint32Array(buffer),
    Float32Array: new Float32Array(buffer),
    Float64Array: new Float64Array(buffer),
  };
}

const legalHere = (kernel: Kernel): LegalKernel =>
  legalize(kernel.groupSize === 1 ? kernel : serialized(kernel), hardware);

export class CpuDevice implements Device<Extent, Program> {
  readonly description: DeviceDescription;
  readonly asynchronous = false;
  readonly limits: DeviceLimits = {
    dtypes,
    model: 'scatter',
    maxBuffers,
    maxWrittenBuffers: maxBuffers,
    maxScalars,
    maxGroupSize: 1,
    localBytes: 0,
    maxIterations: Infinity,
    saturates: true,
    roundsCorrectly: true,
    maxBufferBytes: heapCapacity,
    memoryBytes: heapCapacity,
  };
  private readonly memory = new WebAssembly.Memory({ initial: initialPages, maximum: maxPages, shared: inNode });
  private readonly team = new Team(this.memory);
  private readonly heap = new Heap(this.memory, () => {
    this.views = viewsOf(this.memory);
    askForHugePages(this.memory);
    this.team.pool?.memoryGrew();
  });
  private views = viewsOf(this.memory);
  /** The private and local arrays of all threads. */
  private scratch: Extent | undefined;
  /** Null once it has been sought in vain. */
  private blas: Blas | null | undefined;
  private readonly gemms = new Map<DType, Routine<'gemm', Extent>>();
  private readonly lapack = new Map<DType, LapackRoutines | undefined>();

  constructor(description: DeviceDescription) {
    this.description = description;
  }

  allocate(bytes: number): Extent {
    return this.heap.allocate(bytes);
  }

  free(buffer: Extent): void {
    this.heap.free(buffer);
  }

  upload(buffer: Extent, data: StorageArray): void {
    checkRange('upload', buffer, 0, data);
    copy(this.viewLike(data), buffer.address / data.BYTES_PER_ELEMENT, data);
  }

  download(buffer: Extent, target: StorageArray, byteOffset: number): void {
    checkRange('download', buffer, byteOffset, target);
    const first = (buffer.address + byteOffset) / target.BYTES_PER_ELEMENT;
    const view = this.viewLike(target);
    // Making a subarray costs more than a short loop.
    if (target.length > 32) copy(target, 0, view.subarray(first, first + target.length));
    else for (let i = 0; i < target.length; i++) target[i] = view[first + i];
  }

  render(kernel: Kernel): string {
    return listing(legalHere(kernel));
  }

  compile(kernel: Kernel): Program {
    const { tables, ...program } = this.instantiate(kernel);
    const extent = tables.length > 0 ? this.heap.allocate(tables.length) : undefined;
    if (extent) new Uint8Array(this.memory.buffer, extent.address, tables.length).set(tables);
    const repeatable = isRepeatable(kernel);
    return { id: this.team.nextId(), repeatable, tables: extent, ...program };
  }

  release(program: Program): void {
    if (program.tables) this.heap.free(program.tables);
    this.team.pool?.drop(program);
  }

  launch(program: Program, buffers: readonly Extent[], given: readonly number[], groups: number, work: number): void {
    // First, since it may grow the memory and so replace the views.
    const scratch = program.scratchBytes > 0 ? this.reserveScratch(program.scratchBytes * threadCount()) : 0;
    const { Float32Array: float32, Float64Array: float64, Int32Array: int32 } = this.views;
    const scalars = program.scalarsOf(given);
    const wordsPerSlot = slotBytes / 4;
    if (program.tables) int32[wordsPerSlot * tablesSlot] = program.tables.address;
    int32[wordsPerSlot * scratchSlot] = scratch;
    let slot = firstBufferSlot;
    for (let i = 0; i < buffers.length; i++, slot++) int32[wordsPerSlot * slot] = buffers[i].address;
    for (let i = 0; i < scalars.length; i++, slot++) {
      if (program.scalars[i] === 'float64') float64[slot] = scalars[i];
      else if (program.scalars[i] === 'float32') float32[wordsPerSlot * slot] = scalars[i];
      else int32[wordsPerSlot * slot] = scalars[i];
    }
    try {
      this.team.run(program, groups, work);
    } catch (cause) {
      if (cause instanceof LostWorker) throw cause;
      throw new DeviceError(`cpu: a kernel failed: ${messageOf(cause)}`, { cause });
    }
  }

  routine<Name extends RoutineName>(name: Name, dtype: DType): Routine<Name, Extent> | undefined;
  routine(name: RoutineName, dtype: DType): Routine<RoutineName, Extent> | undefined {
    if (dtype !== 'float32' && dtype !== 'float64') return undefined;
    if (this.blas === undefined) this.blas = findBlas() ?? null;
    if (!this.blas) return undefined;
    if (name === 'gemm') {
      if (!this.gemms.has(dtype)) this.gemms.set(dtype, blasGemm(this.blas, dtype, this.memory, this.team));
      return libraryProductIsFaster(this.blas) ? this.gemms.get(dtype) : undefined;
    }
    if (!this.lapack.has(dtype)) this.lapack.set(dtype, lapackRoutines(this.blas, dtype, this.memory));
    return this.lapack.get(dtype)?.(name);
  }

  /** A launch has finished by the time it returns. */
  synchronize(): void {}

  private reserveScratch(bytes: number): number {
    if (!this.scratch || this.scratch.bytes < bytes) {
      const larger = this.heap.allocate(bytes);
      if (this.scratch) this.heap.free(this.scratch);
      this.scratch = larger;
    }
    return this.scratch.address;
  }

  private viewLike(array: StorageArray): StorageArray {
    if (array instanceof Float64Array) return this.views.Float64Array;
    // By tag, since an array from another realm, such as a notebook's, is no instance of our classes.
    return this.views[array[Symbol.toStringTag]];
  }

  private instantiate(kernel: Kernel): Pick<Program, 'code' | 'run' | 'scalars' | 'scalarsOf'> & Omit<Binary, 'code'> {
    if (kernel.buffers.length > maxBuffers || kernel.scalars.length > maxScalars) {
      throw new DeviceError(`cpu: a kernel takes at most ${maxBuffers} buffers and ${maxScalars} scalars`);
    }
    try {
      const legal = legalHere(kernel);
      const { code, ...needs } = assemble(legal, inNode);
      const module = new WebAssembly.Module(code);
      const { exports } = new WebAssembly.Instance(module, { host: { memory: this.memory } });
      return {
        code: { module },
        run: exports.run as SharedProgram['run'],
        scalars: legal.scalars,
        scalarsOf: legal.scalarsOf,
        ...needs,
      };
    } catch (cause) {
      throw new DeviceError(`cpu: a kernel did not compile: ${messageOf(cause)}`, { cause });
    }
  }
}

/** V8 copies shared memory a word at a time, or a byte at a time if unaligned. Node's `fill` is a plain `memcpy`. */
function copy(target: StorageArray, first: number, source: StorageArray): void {
  const { byteLength } = source;
  if (!inNode || byteLength < 2048) return target.set(source, first);
  const start = target.byteOffset + first * target.BYTES_PER_ELEMENT;
  for (let done = 0; done < byteLength; done += largestFill) {
    const bytes = Math.min(largestFill, byteLength - done);
    Buffer.from(target.buffer, start + done, bytes).fill(
      new Uint8Array(source.buffer, source.byteOffset + done, bytes),
    );
  }
}

function checkRange(operation: string, buffer: Extent, byteOffset: number, array: StorageArray): void {
  if (byteOffset + array.byteLength <= buffer.bytes) return;
  throw new DeviceError(
    `cpu: ${operation} of ${array.byteLength} bytes at ${byteOffset} passes the end of a buffer of ${buffer.bytes}`,
  );
}
