// The cache of built programs.
import type { Device } from '../../backends/device.ts';
import type { BuiltProgram, Language, Parameter, ProgramKernel, ProgramSource } from '../../backends/program.ts';
import { BoundedCache } from '../../core/bounded-cache.ts';
import { counters } from '../../runtime/stats.ts';

export interface Definition {
  /** Equal for programs of the same language, sources and options. */
  readonly id: number;
  readonly language: Language;
  readonly source: ProgramSource;
}

export interface Signature {
  readonly name: string;
  readonly parameters: readonly Parameter[];
  /** The two as text. */
  readonly key: string;
}

interface Build {
  readonly program: BuiltProgram;
  readonly kernels: Map<string, ProgramKernel>;
}

const keptPrograms = 64;
const ids = new BoundedCache<string, number>(4 * keptPrograms);
const builds = new Map<Device, BoundedCache<number, Build>>();
let nextId = 0;

/** A short stand-in for a program's text, for the keys of plans. */
export function idOf(text: string): number {
  return ids.obtain(text, () => nextId++);
}

/** The device must take the program's language. */
export function buildOn(device: Device, { id, source }: Definition): Build {
  const cache = builds.get(device) ?? new BoundedCache<number, Build>(keptPrograms, ({ program }) => program.release());
  builds.set(device, cache);
  return cache.obtain(id, () => {
    const program = device.build!(source);
    counters.compiles++;
    return { program, kernels: new Map() };
  });
}

/** Valid until another program is built. */
export function kernelOn(device: Device, definition: Definition, { name, parameters, key }: Signature): ProgramKernel {
  const { program, kernels } = buildOn(device, definition);
  const kernel = kernels.get(key) ?? program.kernel(name, parameters);
  kernels.set(key, kernel);
  return kernel;
}
