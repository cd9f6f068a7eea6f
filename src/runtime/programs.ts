// The cache of compiled kernels, keyed by their IR.
import type { Device } from '../backends/device.ts';
import { BoundedCache } from '../core/bounded-cache.ts';
import { counters } from './stats.ts';
import type { Launch } from '../scheduler/templates/launch.ts';

interface Entry {
  readonly program: unknown;
  /** The cache's own instance of the key, which compares by identity and not letter by letter. */
  readonly key: string;
}

const caches = new Map<Device, BoundedCache<string, Entry>>();

export function programFor(launch: Launch, device: Device): unknown {
  if ('run' in launch) return undefined;
  let cache = caches.get(device);
  if (!cache) caches.set(device, (cache = new BoundedCache(1024, ({ program }) => device.release(program))));
  const { program, key } = cache.obtain(launch.key, () => {
    const compiled = device.compile(launch.kernel);
    counters.compiles++;
    return { program: compiled, key: launch.key };
  });
  launch.key = key;
  return program;
}

/** `program` is what `programFor` gave. */
export function dispatch(
  launch: Launch,
  device: Device,
  program: unknown,
  buffers: readonly unknown[],
  scalars: readonly number[],
): void {
  if ('run' in launch) launch.run(buffers, scalars);
  else device.launch(program, buffers, scalars, launch.groups, launch.work);
}

export function sourceOf(launch: Launch, device: Device): string {
  return 'run' in launch ? launch.source : device.render(launch.kernel);
}
