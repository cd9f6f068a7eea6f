// Gathers launches into one submit, which costs several times what a dispatch does.
import { BoundedCache } from '../../core/bounded-cache.ts';
import { Uniforms } from '../shader/uniforms.ts';
import type { Outcome, Outcomes } from './outcome.ts';
import { type Program, type StorageBuffer, usage } from './resources.ts';

/** What fills the first batch of a turn: launches, or operations. */
const fullLaunches = 16;
const firstWork = 2 ** 26;
/**
 * Node frees what a submit leaves behind, some kilobytes, only between turns of its event loop. So batches grow as one
 * turn goes on, by which time the GPU has work in hand.
 */
const growthPerSubmit = 1 / 8;
const maxGrowth = 16;
/** How many doubtful launches go alone before the device has reported on any. A long loop is batched regardless. */
const maxIsolated = 64;
const uniformBytes = 2 ** 16;
const maxBindGroups = 4096;

interface Dispatch {
  readonly program: Program;
  readonly buffers: readonly StorageBuffer[];
  readonly uniformOffset: number;
  readonly groups: number;
}

export class Batch {
  private readonly device: GPUDevice;
  private readonly outcomes: Outcomes;
  /** A submit can take as long as a large kernel, so the operations that fill a batch double with each, up to this. */
  private readonly mostWork: number;
  private readonly alignment: number;
  private readonly maxColumns: number;
  /** One buffer serves every batch, since the queue orders each write to it after the submits before. */
  private readonly uniformBuffer: GPUBuffer;
  private readonly uniforms = new Uniforms(uniformBytes / 4);
  /** A bind group costs more than the rest of a launch, and it too is freed only between turns. */
  private readonly bindGroups = new BoundedCache<string, GPUBindGroup>(maxBindGroups);

  private dispatches: Dispatch[] = [];
  private readonly causes = new Set<Outcome>();
  private readonly used = new Set<StorageBuffer>();
  private readonly written = new Set<StorageBuffer>();
  private freed: StorageBuffer[] = [];
  private uniformOffset = 0;
  private work = 0;
  private isolated = 0;
  private growth = 1;
  private fullWork = firstWork;
  private submitIsQueued = false;

  constructor(device: GPUDevice, outcomes: Outcomes, mostWork: number) {
    this.device = device;
    this.mostWork = mostWork;
    this.outcomes = outcomes;
    this.alignment = device.limits.minUniformBufferOffsetAlignment;
    this.maxColumns = device.limits.maxComputeWorkgroupsPerDimension;
    [this.uniformBuffer] = outcomes.create('opening the device', () =>
      device.createBuffer({ size: uniformBytes, usage: usage.uniform | usage.copyDestination }),
    );
  }

  add(
    program: Program,
    buffers: readonly StorageBuffer[],
    scalars: readonly number[],
    groups: number,
    work: number,
  ): void {
    const causes = openCauses(program, buffers);
    const failed = causes.find((cause) => cause.failure);
    // One invalid object voids a whole submit, so what may hold one goes alone and takes no other work with it.
    const alone = this.isolated < maxIsolated && causes.some((cause) => cause.doubtful);
    if (failed || alone || this.uniformOffset + program.uniformBytes > uniformBytes) this.submit();
    if (failed) {
      for (const [index, buffer] of buffers.entries()) if (program.written[index]) buffer.contents = failed;
      return;
    }

    for (const cause of causes) this.causes.add(cause);
    for (let index = 0; index < buffers.length; index++) {
      this.used.add(buffers[index]);
      if (program.written[index]) this.written.add(buffers[index]);
    }
    this.uniforms.write(this.uniformOffset / 4, groups, program.scalars, program.scalarsOf(scalars));
    this.dispatches.push({ program, buffers: buffers.slice(), uniformOffset: this.uniformOffset, groups });
    this.uniformOffset += Math.ceil(program.uniformBytes / this.alignment) * this.alignment;
    this.work += work;

    if (alone) this.isolated++;
    if (alone || this.dispatches.length >= fullLaunches * this.growth || this.work >= this.fullWork) {
      this.submit();
    }
    this.submitSoon();
  }

  uses(buffer: StorageBuffer): boolean {
    return this.used.has(buffer);
  }

  /** Keeps the outcome of the waiting launches from becoming that of the buffer's contents. */
  forget(buffer: StorageBuffer): void {
    this.written.delete(buffer);
  }

  /** A submit that names a destroyed buffer is invalid, while one that was already made keeps it alive. */
  destroy(buffer: StorageBuffer): void {
    if (this.uses(buffer)) this.freed.push(buffer);
    else buffer.handle.destroy();
  }

  submit(): void {
    const { dispatches, freed } = this;
    if (dispatches.length === 0) return;
    this.dispatches = [];
    this.freed = [];
    const outcome = this.outcomes.perform('a launch', [...this.causes], () => this.encode(dispatches));
    for (const buffer of this.written) buffer.contents = outcome;
    for (const buffer of freed) buffer.handle.destroy();
    for (const set of [this.causes, this.used, this.written]) set.clear();
    this.fullWork = Math.min(Math.max(this.fullWork, 2 * this.work), this.mostWork);
    this.uniformOffset = this.work = 0;
    this.growth = Math.min(this.growth + growthPerSubmit, maxGrowth);
  }

  /** Submits what is left as soon as the caller's synchronous code ends. */
  private submitSoon(): void {
    if (this.submitIsQueued) return;
    this.submitIsQueued = true;
    queueMicrotask(() => {
      this.submitIsQueued = false;
      this.submit();
      this.isolated = 0;
      this.growth = 1;
      this.fullWork = firstWork;
    });
  }

  private encode(dispatches: readonly Dispatch[]): void {
    const { device } = this;
    const encoder = device.createCommandEncoder();
    const pass = encoder.beginComputePass();
    let current: Program | undefined;
    for (const { program, buffers, uniformOffset, groups } of dispatches) {
      if (program !== current) pass.setPipeline((current = program).pipeline);
      pass.setBindGroup(0, this.bindGroup(program, buffers), [uniformOffset]);
      const rows = Math.ceil(groups / this.maxColumns);
      pass.dispatchWorkgroups(Math.ceil(groups / rows), rows);
    }
    pass.end();
    device.queue.writeBuffer(this.uniformBuffer, 0, this.uniforms.words.buffer, 0, this.uniformOffset);
    device.queue.submit([encoder.finish()]);
  }

  private bindGroup(program: Program, buffers: readonly StorageBuffer[]): GPUBindGroup {
    let key = String(program.id);
    for (const buffer of buffers) key += ` ${buffer.id}`;
    return this.bindGroups.obtain(key, () => {
      const resources: GPUBufferBinding[] = [
        ...buffers.map(({ handle }) => ({ buffer: handle })),
        { buffer: this.uniformBuffer, size: program.uniformBytes },
      ];
      const entries = resources.map((resource, binding) => ({ binding, resource }));
      return this.device.createBindGroup({ layout: program.layout, entries });
    });
  }
}

/** What a launch rests on that is not yet known to be good. A kernel may keep part of what a written buffer held. */
function openCauses(program: Program, buffers: readonly StorageBuffer[]): Outcome[] {
  const causes: Outcome[] = [];
  const note = (outcome: Outcome | undefined): void => {
    if (outcome && (outcome.pending || outcome.failure)) causes.push(outcome);
  };
  note(program.compilation);
  for (const buffer of buffers) {
    note(buffer.allocation);
    note(buffer.contents);
  }
  return causes;
}
