// Garbage collection inside a synchronous loop. There, finalisers never run, and a WeakRef keeps its target alive.
import { nodeModule } from '../../core/platform.ts';

let checkpoint: (() => void) | null | undefined;
type Collector = (options?: { type: 'minor' }) => void;

let collector: Collector | null | undefined;
let proven = false;

/** Whether `releaseWeakTargets` works here. It does not in a web page. */
export function canReleaseWeakTargets(): boolean {
  if (checkpoint === undefined) checkpoint = makeCheckpoint();
  return checkpoint !== null;
}

/** Ends the hold that WeakRefs have on their targets until the current job is over. It takes microseconds. */
export function releaseWeakTargets(): void {
  if (canReleaseWeakTargets()) checkpoint?.();
}

/** A context with a microtask queue of its own reaches a checkpoint after each script, and that clears the kept targets. */
function makeCheckpoint(): (() => void) | null {
  try {
    const vm = nodeModule('vm');
    const context = vm.createContext({}, { microtaskMode: 'afterEvaluate' });
    const nothing = new vm.Script('');
    return () => nothing.runInContext(context);
  } catch {
    return null;
  }
}

/** V8 gives `gc` to the contexts that are made while its flag is on. The flag is left as it was. */
function makeCollector(): Collector | null {
  const inNewContext = (): Collector | undefined => nodeModule('vm').runInNewContext('globalThis.gc');
  try {
    let gc = (globalThis as { gc?: Collector }).gc ?? inNewContext();
    // The flag belongs to the process, so another thread that does the same may turn it off too soon.
    for (let attempt = 0; !gc && attempt < 8; attempt++) {
      nodeModule('v8').setFlagsFromString('--expose-gc');
      gc = inNewContext();
      nodeModule('v8').setFlagsFromString('--no-expose-gc');
    }
    return gc ?? null;
  } catch {
    return null;
  }
}

/** In a function of its own, or a register of the caller would keep the target alive. */
function makeCanary(): WeakRef<object> {
  return new WeakRef({});
}

/** Collects now, so that the WeakRefs of all dead objects are empty. Gives false where that cannot be done. */
export function collectGarbage(): boolean {
  if (collector === null) return false;
  const canary = proven ? undefined : makeCanary();
  proven = true;
  collector ??= makeCollector();
  releaseWeakTargets();
  collector?.();
  if (canary?.deref()) collector = null;
  return collector !== null;
}

/** Collects the young generation, where that can be done. */
export function collectYoungGarbage(): void {
  if (collector === undefined) collector = makeCollector();
  collector?.({ type: 'minor' });
}
