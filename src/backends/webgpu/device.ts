import type { DType, StorageArray } from '../../core/dtype.ts';
import { DeviceError, messageOf, OutOfMemoryError } from '../../core/errors.ts';
import type { DeviceDescription } from '../../database/identity.ts';
import type { Kernel } from '../../kernel/ir.ts';
import { legalize } from '../../kernel/legalize/index.ts';
import { shaderHardware } from '../../kernel/legalize/native.ts';
import { bufferGranularity, bytesIn, type Device, type DeviceLimits, doubles } from '../device.ts';
import type { BuiltProgram, ProgramSource } from '../program.ts';
import { cutsLoops, estimateMemory, mesaLoops } from '../shader/hardware.ts';
import { faithfulTypes } from '../shader/probe.ts';
import { inWholeWords, wordsAround } from '../shader/whole-words.ts';
import { Batch } from './batch.ts';
import { type Outcome, Outcomes } from './outcome.ts';
import { createBuffer, createProgram, type Program, type StorageBuffer, usage } from './resources.ts';
import { WgslProgram } from './user-program.ts';
import { renderWgsl } from './wgsl.ts';

/** A device gets only the defaults of the limits that it does not ask for. */
const wantedLimits = [
  'maxBufferSize',
  'maxStorageBufferBindingSize',
  'maxStorageBuffersPerShaderStage',
  'maxComputeWorkgroupStorageSize',
  'maxComputeInvocationsPerWorkgroup',
  'maxComputeWorkgroupSizeX',
  'maxComputeWorkgroupsPerDimension',
] as const;

/** Downloads up to this size share a few staging buffers. A larger one has its own. */
const smallStagingBytes = 2 ** 16;
const maxIdleStaging = 4;
/** `GPUMapMode.READ`. */
const mapForReading = 0x1;

export class WebGpuDevice implements Device<StorageBuffer, Program> {
  readonly description: DeviceDescription;
  readonly asynchronous = true;
  limits: DeviceLimits;
  private readonly device: GPUDevice;
  private readonly laneStores: boolean;
  private readonly outcomes: Outcomes;
  private readonly batch: Batch;
  private readonly idleStaging: GPUBuffer[] = [];

  /** `laneStores` is as for `renderWgsl`. */
  static async open(description: DeviceDescription, adapter: GPUAdapter, laneStores: boolean): Promise<WebGpuDevice> {
    const requiredLimits = Object.fromEntries(wantedLimits.map((name) => [name, adapter.limits[name]]));
    const handle = await adapter.requestDevice({ requiredLimits }).catch((cause: unknown) => {
      throw new DeviceError(`webgpu: ${description.name} did not open: ${messageOf(cause)}`, { cause });
    });
    const device = new WebGpuDevice(description, handle, laneStores);
    device.limits = limitsOf(description, handle.limits, await faithfulTypes(device));
    return device;
  }

  private constructor(description: DeviceDescription, device: GPUDevice, laneStores: boolean) {
    this.description = description;
    this.device = device;
    this.laneStores = laneStores;
    this.limits = limitsOf(description, device.limits, []);
    this.outcomes = new Outcomes(device);
    // A GPU's speed goes roughly with its memory: an operation for each byte keeps a submit short of a watchdog's patience.
    this.batch = new Batch(device, this.outcomes, this.limits.memoryBytes);
  }

  allocate(bytes: number): StorageBuffer {
    this.checkNotLost();
    const { maxBufferBytes } = this.limits;
    if (bytes > maxBufferBytes) {
      throw new OutOfMemoryError(`webgpu: ${bytes} bytes do not fit the largest buffer, of ${maxBufferBytes}`);
    }
    return createBuffer(this.device, this.outcomes, bytes);
  }

  free(buffer: StorageBuffer): void {
    this.batch.destroy(buffer);
  }

  /** Says that what the buffer holds is no longer wanted, so a failure behind it does not pass to its next use. */
  discard(buffer: StorageBuffer): void {
    this.batch.forget(buffer);
    buffer.contents = undefined;
    if (buffer.allocation.failure && !this.outcomes.lost) Object.assign(buffer, this.allocate(buffer.handle.size));
  }

  upload(buffer: StorageBuffer, data: StorageArray): void {
    this.checkNotLost();
    if (data.byteLength === 0) return;
    if (this.batch.uses(buffer)) this.batch.submit();
    // Dawn takes no shared memory.
    const words = inWholeWords(data);
    const source = words.buffer instanceof ArrayBuffer ? words : words.slice();
    buffer.contents = this.outcomes.perform('an upload', [buffer.allocation], () =>
      this.device.queue.writeBuffer(buffer.handle, 0, source.buffer, source.byteOffset, source.byteLength),
    );
  }

  async download(buffer: StorageBuffer, target: StorageArray, byteOffset: number): Promise<void> {
    this.checkNotLost();
    this.batch.submit();
    const { device, outcomes } = this;
    const { start, bytes, skipped } = wordsAround(byteOffset, target.byteLength);
    const causes: Outcome[] = buffer.contents ? [buffer.allocation, buffer.contents] : [buffer.allocation];
    const small = bytes <= smallStagingBytes;
    let staging = small ? this.idleStaging.pop() : undefined;
    let mapping: Promise<string | undefined> | undefined;
    const copy = outcomes.perform(`a download of ${bytes} bytes`, causes, () => {
      const size = Math.max(bytes, smallStagingBytes);
      staging ??= device.createBuffer({ size, usage: usage.mapRead | usage.copyDestination });
      const encoder = device.createCommandEncoder();
      encoder.copyBufferToBuffer(buffer.handle, start, staging, 0, bytes);
      device.queue.submit([encoder.finish()]);
      mapping = staging.mapAsync(mapForReading, 0, bytes).then(() => undefined, messageOf);
    });
    const [refusal] = await Promise.all([mapping, copy.settled]);

    const unmapped = refusal === undefined ? undefined : new DeviceError(`webgpu: a download failed: ${refusal}`);
    const failure = outcomes.lost ?? copy.failure ?? unmapped;
    if (failure) {
      staging?.destroy();
      throw outcomes.deliver(failure);
    }
    const mapped = staging!;
    bytesIn(target).set(new Uint8Array(mapped.getMappedRange(0, bytes), skipped, target.byteLength));
    mapped.unmap();
    if (small && this.idleStaging.length < maxIdleStaging) this.idleStaging.push(mapped);
    else mapped.destroy();
  }

  render(kernel: Kernel): string {
    return renderWgsl(legalize(kernel, shaderHardware), this.laneStores, this.description);
  }

  compile(kernel: Kernel): Program {
    this.checkNotLost();
    const legal = legalize(kernel, shaderHardware);
    return createProgram(this.device, this.outcomes, legal, renderWgsl(legal, this.laneStores, this.description));
  }

  /** WebGPU has no call that frees a pipeline: it goes when it is collected. */
  release(): void {}

  launch(
    program: Program,
    buffers: readonly StorageBuffer[],
    scalars: readonly number[],
    groups: number,
    work: number,
  ): void {
    this.checkNotLost();
    this.batch.add(program, buffers, scalars, groups, work);
  }

  build(source: ProgramSource): BuiltProgram<StorageBuffer> {
    this.checkNotLost();
    return new WgslProgram(this.device, this.outcomes, this.batch, source);
  }

  async synchronize(): Promise<void> {
    this.checkNotLost();
    this.batch.submit();
    await this.device.queue.onSubmittedWorkDone().catch((cause: unknown) => {
      throw (
        this.outcomes.lost ?? new DeviceError(`webgpu: waiting for the device failed: ${messageOf(cause)}`, { cause })
      );
    });
    await this.outcomes.check();
  }

  private checkNotLost(): void {
    if (this.outcomes.lost) throw this.outcomes.lost;
  }
}

function limitsOf(description: DeviceDescription, limits: GPUSupportedLimits, dtypes: readonly DType[]): DeviceLimits {
  const largest = Math.min(limits.maxBufferSize, limits.maxStorageBufferBindingSize);
  const maxBufferBytes = largest - (largest % bufferGranularity);
  return {
    dtypes,
    emulated: doubles,
    model: 'group',
    maxBuffers: limits.maxStorageBuffersPerShaderStage,
    maxWrittenBuffers: limits.maxStorageBuffersPerShaderStage,
    maxScalars: 512,
    maxGroupSize: Math.min(limits.maxComputeInvocationsPerWorkgroup, limits.maxComputeWorkgroupSizeX),
    // Each array is charged in steps of 16 bytes.
    localBytes: limits.maxComputeWorkgroupStorageSize - 256,
    maxIterations: 2 ** 31 - 1,
    ...(cutsLoops(`${description.name} ${description.architecture}`) && mesaLoops),
    maxBufferBytes,
    memoryBytes: Math.max(estimateMemory(description), maxBufferBytes),
  };
}
