import { setThreads, threadCount } from '../backends/cpu/threads.ts';
import type { Device } from '../backends/device.ts';
import { LinfuseError, describeValue } from '../core/errors.ts';
import { checkOptions } from '../core/options.ts';
import { refuseSurplus } from '../core/surplus.ts';

/** What `configure` sets. */
export interface Settings {
  /** Threads of the `cpu` back end. By default, the CPUs that the process may use. */
  readonly threads: number;
  /** Whether large matrix products may use cuBLAS, OpenBLAS or Accelerate where they are installed. By default true. */
  readonly libraries: boolean;
  /** The most bytes to hold on any one device. Past it, values move to ordinary JS memory. By default `Infinity`. */
  readonly memoryLimit: number;
}

let limit = Infinity;
let libraries = true;
let registers = true;
let version = 0;

export function memoryLimit(): number {
  return limit;
}

/** The bytes that values may take on a device. A tenth is left to the driver and to other programs. */
export function capacityOf({ limits }: Device): number {
  return Math.min(memoryLimit(), limits.memoryBytes * 0.9);
}

export function usesLibraries(): boolean {
  return libraries;
}

export function usesRegisters(): boolean {
  return registers;
}

/** For tests and timings: without registers, small work takes the kernels that large work does. */
export function setUsesRegisters(wanted: boolean): void {
  if (wanted !== registers) version++;
  registers = wanted;
}

/** Changes whenever a setting that plans depend on does. */
export function settingsVersion(): number {
  return version;
}

/** Changes the settings that are given, and returns all of them. */
export function configure(changes?: Partial<Settings>): Settings {
  refuseSurplus('configure', arguments, 1);
  const given = checkOptions('configure', changes, ['threads', 'libraries', 'memoryLimit']);
  const { threads, libraries: wanted = libraries, memoryLimit: bytes = limit } = given;
  if (typeof bytes !== 'number' || !(bytes > 0)) {
    throw new LinfuseError(`configure: memoryLimit is a positive number of bytes, not ${describeValue(bytes)}`);
  }
  if (typeof wanted !== 'boolean')
    throw new LinfuseError(`configure: libraries is true or false, not ${describeValue(wanted)}`);
  if (threads !== undefined) setThreads(threads);
  if (bytes !== limit || wanted !== libraries) version++;
  limit = bytes;
  libraries = wanted;
  return { threads: threadCount(), libraries, memoryLimit: limit };
}
