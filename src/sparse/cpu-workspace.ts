// Runs kernels on the CPU's threads for host code, whose arrays are not tensors.
import { cpuDevice } from '../backends/choice.ts';
import { bufferGranularity } from '../backends/device.ts';
import { roundUp } from '../core/counts.ts';
import { type DType, type StorageArray, bytesPerElement } from '../core/dtype.ts';
import { OutOfMemoryError } from '../core/errors.ts';
import type { NamedKernel } from '../kernel/named.ts';

interface Compiled extends Omit<NamedKernel<string, string>, 'kernel'> {
  readonly program: unknown;
}

const programs = new Map<string, Compiled>();

/** Buffers by name. A kernel gets those that have the names of its arrays. */
export class CpuWorkspace<Name extends string> {
  private readonly device = cpuDevice();
  private readonly buffers = new Map<string, unknown>();

  /** It replaces any buffer of that name. */
  allocate(name: Name, dtype: DType, length: number): void {
    const { device, buffers } = this;
    const buffer = device.allocate(roundUp(length * bytesPerElement(dtype), bufferGranularity));
    if (buffers.has(name)) device.free(buffers.get(name));
    buffers.set(name, buffer);
  }

  upload(name: Name, data: StorageArray): void {
    this.device.upload(this.buffers.get(name), data);
  }

  /** Fills the target with the elements from `first` on. */
  download(name: Name, target: StorageArray, first: number = 0): void {
    void this.device.download(this.buffers.get(name), target, first * target.BYTES_PER_ELEMENT);
  }

  /** `write` is called once for each `key`. */
  launch<Scalar extends string>(
    key: string,
    write: () => NamedKernel<Name, Scalar>,
    scalars: Readonly<Record<NoInfer<Scalar>, number>>,
    { items, work }: { readonly items: number; readonly work: number },
  ): void {
    let compiled = programs.get(key);
    if (!compiled) {
      const { kernel, ...names } = write();
      programs.set(key, (compiled = { ...names, program: this.device.compile(kernel) }));
    }
    const buffers = compiled.arrays.map((name) => this.buffers.get(name));
    const numbers = compiled.scalars.map((name) => scalars[name as Scalar]);
    this.device.launch(compiled.program, buffers, numbers, items, work);
  }

  dispose(): void {
    for (const buffer of this.buffers.values()) this.device.free(buffer);
  }
}

/** Gives false if the CPU's memory for kernels ran out. It may be full of tensors, which should only cost speed. */
export function withCpuWorkspace<Name extends string>(use: (workspace: CpuWorkspace<Name>) => void): boolean {
  const workspace = new CpuWorkspace<Name>();
  try {
    use(workspace);
    return true;
  } catch (thrown) {
    if (thrown instanceof OutOfMemoryError) return false;
    throw thrown;
  } finally {
    workspace.dispose();
  }
}
