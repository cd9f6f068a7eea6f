// What a driver must be told when this thread ends. A worker that is terminated runs no more JavaScript, so there the
// driver's own functions are registered as Node-API cleanup hooks, which Node calls last to first.
import { isMainThread } from '../../core/platform.ts';
import { type Argument, type Pointer, addressOfFunction, bind, nodeApiEnvironment, processLibrary } from './library.ts';

type NativeFunction = (...parameters: Argument[]) => unknown;
/** A function of a driver, and its one argument. */
type Call = readonly [call: NativeFunction, handle: Pointer];

const prototypes = {
  add: 'int napi_add_env_cleanup_hook(void *environment, void *hook, void *argument)',
  remove: 'int napi_remove_env_cleanup_hook(void *environment, void *hook, void *argument)',
} as const;

const drains: { readonly isLost: () => boolean; readonly calls: readonly Call[] }[] = [];
let hooks: Record<keyof typeof prototypes, NativeFunction> | undefined;

/** The main thread's end is the process's, which frees everything. Deno and Bun only imitate these hooks. */
function needsHooks(): boolean {
  return !isMainThread() && !process.versions.deno && !process.versions.bun;
}

function dueDrains(): Call[] {
  return drains.flatMap(({ isLost, calls }) => (isLost() ? [] : calls));
}

function changeHook(change: keyof typeof prototypes, [call, handle]: Call): void {
  const address = addressOfFunction(call);
  if (address) (hooks ??= bind(processLibrary(), prototypes))[change](nodeApiEnvironment(), address, handle);
}

/** Registers a hook so that the drains still run first. Node aborts on a hook that it has already. */
function addHook(...calls: Call[]): void {
  for (const call of [...calls, ...dueDrains().toReversed()]) {
    changeHook('remove', call);
    changeHook('add', call);
  }
}

/** Makes calls that wait for a device's work when the thread ends. A driver that is torn down while busy may crash. */
export function drainAtEnd(isLost: () => boolean, ...calls: Call[]): void {
  if (drains.push({ isLost, calls }) === 1) {
    process.once('exit', () => dueDrains().forEach(([call, handle]) => call(handle)));
  }
  if (needsHooks()) addHook();
}

/** Makes a call when a worker ends. */
export function closeAtEnd(call: Call): void {
  if (needsHooks()) addHook(call);
}

/**
 * The same functions, but what they create is released when a worker ends. `releases` names the function that undoes each.
 * A handle is the result, as in OpenCL, or with a result of 0 it is written to the first argument, as in CUDA.
 */
export function releasingAtEnd<Api extends Partial<Record<string, NativeFunction>>>(
  api: Api,
  releases: Partial<Record<keyof Api, keyof Api>>,
): Api {
  if (!needsHooks()) return api;
  const tracked: Partial<Record<string, NativeFunction>> = { ...api };
  for (const [createName, releaseName] of Object.entries(releases) as [string, string][]) {
    const [create, release] = [api[createName], api[releaseName]] as NativeFunction[];
    tracked[createName] = (...parameters) => {
      const result = create(...parameters);
      const handle = result === 0 ? (parameters[0] as BigUint64Array)[0] : result;
      if (typeof handle === 'bigint') addHook([release, handle]);
      return result;
    };
    tracked[releaseName] = (handle) => {
      changeHook('remove', [release, handle as Pointer]);
      return release(handle);
    };
  }
  return tracked as Api;
}
