import { type StorageArray, dtypes } from '../../core/dtype.ts';
import { OutOfMemoryError } from '../../core/errors.ts';
import type { DeviceDescription } from '../../database/identity.ts';
import type { Kernel } from '../../kernel/ir.ts';
import { legalize } from '../../kernel/legalize/index.ts';
import type { LegalKernel } from '../../kernel/legalize/native.ts';
import { type Flavour, openclFlavour } from '../c/flavour.ts';
import { entryPoint, hardwareOf, renderC } from '../c/renderer.ts';
import { type Device, type DeviceLimits, doubles } from '../device.ts';
import { ArgumentBlock } from '../native/argument-block.ts';
import type { Pointer } from '../native/library.ts';
import { argumentLimits, checkArguments, checkGroupSize } from '../native/limits.ts';
import type { BuiltProgram, ProgramSource } from '../program.ts';
import { type Api, constants } from './api.ts';
import { buildProgram } from './build.ts';
import { Queue } from './queue.ts';
import type { Traits } from './survey.ts';
import { Transfers } from './transfers.ts';
import { OpenclProgram } from './user-program.ts';

/** An object, because a driver reuses the handle of a freed buffer and a kernel must not take one for the other. */
interface Buffer {
  readonly handle: Pointer;
}

interface Program extends Pick<LegalKernel, 'scalars' | 'scalarsOf'> {
  readonly kernel: Pointer;
  readonly groupSize: number;
  /** The arguments that the kernel holds from its last launch, which need not be set again. */
  readonly held: (Buffer | number | undefined)[];
}

/** A driver may hold launches back until it is flushed. This much work is worth starting at once. */
const flushFromWork = 2 ** 22;
/** A queue has no bound of its own, so a loop that never reads waits after this many launches. */
const maxQueuedLaunches = 4096;
/** The slots of the argument block. */
const [valueSlot, itemsSlot, groupSizeSlot] = [0, 1, 2];

export class OpenclDevice implements Device<Buffer, Program> {
  readonly description: DeviceDescription;
  readonly limits: DeviceLimits;
  readonly asynchronous = false;
  private readonly traits: Traits;
  private readonly flavour: Flavour;
  private readonly queue: Queue;
  private readonly transfers: Transfers;
  private readonly block = new ArgumentBlock(3);
  private queuedLaunches = 0;
  private unflushedWork = 0;

  constructor(api: Api, traits: Traits) {
    const { description, maxGroupSize, localBytes, maxBufferBytes, memoryBytes } = traits;
    this.description = description;
    this.limits = {
      dtypes,
      emulated: traits.float64 ? undefined : doubles,
      model: 'group',
      ...argumentLimits(traits.parameterBytes),
      maxGroupSize,
      // NVIDIA's driver may answer 256 whatever the kernel, while its compiler fits the registers to the required size.
      kernelsLimitGroups: !traits.nvidia,
      localBytes,
      maxIterations: Infinity,
      roundsCorrectly: traits.roundsCorrectly,
      maxBufferBytes,
      memoryBytes,
    };
    this.traits = traits;
    this.flavour = openclFlavour(traits);
    this.queue = new Queue(api, traits);
    this.transfers = new Transfers(this.queue, traits.unifiedMemory);
  }

  allocate(bytes: number): Buffer {
    const { queue } = this;
    const api = queue.enter();
    // Not every driver enforces its own limit.
    if (bytes > this.limits.maxBufferBytes) {
      const most = this.limits.maxBufferBytes;
      throw new OutOfMemoryError(
        `${queue.label}: a buffer holds at most ${most} bytes, not ${bytes}: use smaller tensors`,
      );
    }
    const handle = queue.create(`clCreateBuffer of ${bytes} bytes`, (status) =>
      api.createBuffer(queue.context, constants.MEM_READ_WRITE, bytes, null, status),
    );
    // Drivers allocate at a buffer's first use. This is one, so a full device shows here and not in the midst of a step.
    const flags = constants.MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED;
    const status = api.enqueueMigrateMemObjects(queue.handle, 1, BigUint64Array.of(handle), flags, 0, null, null);
    try {
      queue.checkAllocation(`placing ${bytes} bytes on the device`, status);
    } catch (thrown) {
      this.free({ handle });
      throw thrown;
    }
    return { handle };
  }

  /** A lost device has nothing left to free. */
  free({ handle }: Buffer): void {
    if (this.queue.lost) return;
    // The driver would put the release off by itself, but the caller may need the memory now.
    this.synchronize();
    this.queue.check('clReleaseMemObject', this.queue.api.releaseMemObject(handle));
  }

  upload(buffer: Buffer, data: StorageArray): void {
    this.transfers.upload(buffer.handle, data);
  }

  download(buffer: Buffer, target: StorageArray, byteOffset: number): void {
    this.transfers.download(buffer.handle, target, byteOffset);
  }

  render(kernel: Kernel): string {
    return renderC(legalize(kernel, hardwareOf(this.flavour)), this.flavour);
  }

  compile(kernel: Kernel): Program {
    const { queue } = this;
    const api = queue.enter();
    checkArguments(queue.label, kernel, this.limits);
    checkGroupSize(queue.label, kernel, this.limits.maxGroupSize);
    const legal = legalize(kernel, hardwareOf(this.flavour));
    const built = buildProgram(queue, this.traits, renderC(legal, this.flavour));
    let handle: Pointer;
    try {
      handle = queue.create('clCreateKernel', (status) => api.createKernel(built, entryPoint, status));
    } finally {
      // The kernel keeps its program alive.
      queue.check('clReleaseProgram', api.releaseProgram(built));
    }
    const held = Array.from({ length: kernel.buffers.length + legal.scalars.length }, () => undefined);
    const program = {
      kernel: handle,
      scalars: legal.scalars,
      scalarsOf: legal.scalarsOf,
      groupSize: kernel.groupSize,
      held,
    };
    try {
      checkGroupSize(queue.label, kernel, this.largestGroup(handle));
    } catch (thrown) {
      this.release(program);
      throw thrown;
    }
    return program;
  }

  /** The driver keeps a kernel until its launches have finished. */
  release({ kernel }: Program): void {
    if (!this.queue.lost) this.queue.check('clReleaseKernel', this.queue.api.releaseKernel(kernel));
  }

  launch(program: Program, buffers: readonly Buffer[], given: readonly number[], groups: number, work: number): void {
    const { block, queue } = this;
    const api = queue.enter();
    const { kernel, groupSize, held } = program;
    const scalars = program.scalarsOf(given);
    for (let i = 0; i < buffers.length; i++) {
      if (held[i] === buffers[i]) continue;
      block.setPointer(valueSlot, buffers[i].handle);
      this.setArgument(program, i, 8, buffers[i]);
    }
    for (let i = 0; i < scalars.length; i++) {
      if (Object.is(held[buffers.length + i], scalars[i])) continue;
      block.setScalar(valueSlot, program.scalars[i], scalars[i]);
      this.setArgument(program, buffers.length + i, program.scalars[i] === 'float64' ? 8 : 4, scalars[i]);
    }
    block.setPointer(itemsSlot, BigInt(groups * groupSize));
    block.setPointer(groupSizeSlot, BigInt(groupSize));
    const [items, group] = [block.addresses[itemsSlot], block.addresses[groupSizeSlot]];
    const status = api.enqueueNDRangeKernel(queue.handle, kernel, 1, null, items, group, 0, null, null);
    if (status !== 0) queue.check(`clEnqueueNDRangeKernel with groups of ${groupSize} items`, status);
    this.noteLaunch(work);
  }

  build(source: ProgramSource): BuiltProgram<Buffer> {
    return new OpenclProgram(this.queue, this.traits.device, source, () => this.noteLaunch(flushFromWork));
  }

  synchronize(): void {
    this.queuedLaunches = 0;
    this.unflushedWork = 0;
    this.queue.finish();
  }

  private noteLaunch(work: number): void {
    const { queue } = this;
    this.unflushedWork += work;
    if (++this.queuedLaunches >= maxQueuedLaunches) this.synchronize();
    else if (this.unflushedWork >= flushFromWork) {
      this.unflushedWork = 0;
      queue.checkWait('clFlush', queue.api.flush(queue.handle));
    }
  }

  /** Gives the kernel what the block's value slot holds. */
  private setArgument({ kernel, held }: Program, index: number, bytes: number, value: Buffer | number): void {
    held[index] = undefined;
    this.queue.check(
      'clSetKernelArg',
      this.queue.api.setKernelArg(kernel, index, bytes, this.block.addresses[valueSlot]),
    );
    held[index] = value;
  }

  private largestGroup(kernel: Pointer): number {
    if (!this.limits.kernelsLimitGroups) return this.limits.maxGroupSize;
    const most = new BigUint64Array(1);
    const name = constants.KERNEL_WORK_GROUP_SIZE;
    const status = this.queue.api.getKernelWorkGroupInfo(kernel, this.traits.device, name, most.byteLength, most, null);
    this.queue.check('clGetKernelWorkGroupInfo', status);
    return Number(most[0]);
  }
}
