// What the system tells about the processor and about this process's share of it.
import { inNode, isPermitted, nodeModule } from '../../core/platform.ts';
import type { DeviceDescription } from '../../database/identity.ts';

/** The start of a system file, or nothing. Linux writes /proc/cpuinfo as it is read, slowly on many cores. */
function startOf(path: string, length: number = 2048): string {
  // Deno wants every permission for /proc and /sys.
  if (!isPermitted({ name: 'read' }, { name: 'sys' }, { name: 'run' })) return '';
  const fs = nodeModule('fs');
  let file: number | undefined;
  try {
    file = fs.openSync(path, 'r');
    const bytes = Buffer.allocUnsafe(length);
    return bytes.toString('latin1', 0, fs.readSync(file, bytes));
  } catch {
    return '';
  } finally {
    if (file !== undefined) fs.closeSync(file);
  }
}

function processorName(): string {
  if (!inNode || !isPermitted({ name: 'sys' })) return 'WebAssembly';
  const listed = /^model name\s*:(.*)$/m.exec(startOf('/proc/cpuinfo'))?.[1];
  return (listed ?? nodeModule('os').cpus()[0]?.model)?.trim() || `${process.arch} processor`;
}

/** The name is looked up only when somebody asks for it. */
export function describeProcessor(): DeviceDescription {
  let name: string | undefined;
  return {
    backend: 'cpu',
    get name() {
      return (name ??= processorName());
    },
    get vendor() {
      return /AMD|Intel|Apple|Qualcomm|ARM/i.exec(this.name)?.[0] ?? 'unknown';
    },
    type: 'cpu',
    software: false,
  };
}

/** The CPUs' worth of time that control groups of either version allow: the least quota from the process's group up. */
export function cgroupQuota(read: (path: string) => string): number {
  let least = Infinity;
  for (const [, controllers, group] of read('/proc/self/cgroup').matchAll(/^\d+:([^:]*):(.*)$/gm)) {
    if (controllers !== '' && !controllers.split(',').includes('cpu')) continue;
    const steps = group.split('/').filter(Boolean);
    for (let depth = 0; depth <= steps.length; depth++) {
      const folder = ['/sys/fs/cgroup', controllers, ...steps.slice(0, depth)].filter(Boolean).join('/');
      const [quota, period] = controllers
        ? [read(`${folder}/cpu.cfs_quota_us`), read(`${folder}/cpu.cfs_period_us`)].map(Number)
        : read(`${folder}/cpu.max`).split(' ').map(Number);
      if (quota > 0 && period > 0) least = Math.min(least, quota / period);
    }
  }
  return least;
}

export const processorQuota = (): number => cgroupQuota(startOf);

/** The numbers of the CPUs that the process may run on, where the system tells. */
export function allowedProcessors(): number[] | undefined {
  const list = /^Cpus_allowed_list:\s*(\S+)\n/m.exec(startOf('/proc/self/status', 2 ** 14))?.[1];
  return list?.split(',').flatMap((range) => {
    const [first, last = first] = range.split('-').map(Number);
    return Array.from({ length: last - first + 1 }, (_, i) => first + i);
  });
}

/** The CPUs that this process may really use. Node 20 counts its affinity but not its quota. */
export function usableProcessors(): number {
  if (!inNode) return 1;
  return Math.max(1, Math.min(nodeModule('os').availableParallelism(), Math.floor(processorQuota())));
}
