// A buffer and a compiled kernel, each with the outcome of the calls that made it.
import type { LegalKernel } from '../../kernel/legalize/native.ts';
import type { Outcome, Outcomes } from './outcome.ts';
import { uniformVectors } from './wgsl.ts';

/** The values of `GPUBufferUsage` and `GPUShaderStage`, which are no globals in Node. */
export const usage = { mapRead: 0x1, copySource: 0x4, copyDestination: 0x8, uniform: 0x40, storage: 0x80 } as const;
export const computeStage = 0x4;

export interface StorageBuffer {
  id: number;
  handle: GPUBuffer;
  allocation: Outcome;
  /** Of the work that gave the buffer what it holds. */
  contents: Outcome | undefined;
}

export interface Program extends Pick<LegalKernel, 'scalars' | 'scalarsOf'> {
  readonly id: number;
  readonly pipeline: GPUComputePipeline;
  readonly layout: GPUBindGroupLayout;
  readonly compilation: Outcome;
  readonly written: readonly boolean[];
  readonly uniformBytes: number;
}

let resources = 0;

export function createBuffer(device: GPUDevice, outcomes: Outcomes, size: number): StorageBuffer {
  const [handle, allocation] = outcomes.create(`allocating ${size} bytes`, () =>
    device.createBuffer({ size, usage: usage.storage | usage.copySource | usage.copyDestination }),
  );
  return { id: resources++, handle, allocation, contents: undefined };
}

export function createProgram(device: GPUDevice, outcomes: Outcomes, kernel: LegalKernel, code: string): Program {
  const written = kernel.buffers.map((buffer) => buffer.written);
  const uniformBytes = 16 * uniformVectors(kernel);
  const bindings: GPUBufferBindingLayout[] = [
    ...written.map((writes) => ({ type: writes ? 'storage' : 'read-only-storage', minBindingSize: 16 }) as const),
    { type: 'uniform', hasDynamicOffset: true, minBindingSize: uniformBytes },
  ];
  const [compiled, compilation] = outcomes.create('compiling a kernel', () => {
    const module = device.createShaderModule({ code });
    const layout = device.createBindGroupLayout({
      entries: bindings.map((buffer, binding) => ({ binding, visibility: computeStage, buffer })),
    });
    const pipeline = device.createComputePipeline({
      layout: device.createPipelineLayout({ bindGroupLayouts: [layout] }),
      compute: { module, entryPoint: 'main' },
    });
    return { layout, pipeline };
  });
  return {
    id: resources++,
    ...compiled,
    compilation,
    written,
    scalars: kernel.scalars,
    scalarsOf: kernel.scalarsOf,
    uniformBytes,
  };
}
