// Locks among the threads of this process. Workers share no JS memory unless their program arranges it, so a lock is an
// flock on a folder that belongs to the process. Only Linux has one; elsewhere, and without koffi, nothing is locked.
import { quietly } from '../../core/errors.ts';
import { inNode } from '../../core/platform.ts';
import { type Bound, bind, lastErrno, processLibrary } from './library.ts';
import { closeAtEnd } from './thread-end.ts';

const prototypes = {
  open: 'int open(const char *path, int flags)',
  close: 'int close(int descriptor)',
  flock: 'int flock(int descriptor, int operation)',
} as const;

/** `LOCK_SH`, `LOCK_EX`, `LOCK_EX | LOCK_NB` and `LOCK_UN`. */
const operations = { shared: 1, exclusive: 2, exclusiveIfFree: 6, none: 8 } as const;
/** `O_RDONLY | O_CLOEXEC`, and `EINTR`. */
const readOnly = 0o2000000;
const interrupted = 4;

class ProcessLock {
  private readonly folder: string;
  /** Null where there is no lock. */
  private file: { system: Bound<typeof prototypes>; descriptor: number } | null | undefined;
  private held = false;

  constructor(folder: string) {
    this.folder = folder;
  }

  /**
   * Runs `action` under the lock, and tells it whether other threads are shut out. `exclusiveIfFree` shares the lock where
   * it would have to wait for it. A nested call keeps the outer one's hold.
   */
  hold<T>(mode: 'shared' | 'exclusive' | 'exclusiveIfFree', action: (exclusive: boolean) => T): T {
    if (this.held) return action(false);
    const granted = this.apply(mode);
    if (!granted) this.apply('shared');
    this.held = true;
    try {
      return action(granted && mode !== 'shared');
    } finally {
      this.held = false;
      this.apply('none');
    }
  }

  private apply(operation: keyof typeof operations): boolean {
    if (this.file === undefined) this.file = quietly(() => this.open()) ?? null;
    if (!this.file) return true;
    while (this.file.system.flock(this.file.descriptor, operations[operation]) !== 0) {
      if (lastErrno() !== interrupted) return false;
    }
    return true;
  }

  private open(): typeof this.file {
    if (!inNode || process.platform !== 'linux') return null;
    const system = bind(processLibrary(), prototypes);
    const descriptor = system.open(this.folder, readOnly);
    if (descriptor < 0) return null;
    // This also releases the lock of a worker that is terminated while it holds it.
    closeAtEnd([system.close, BigInt(descriptor)]);
    return { system, descriptor };
  }
}

/** Held while OpenCL's devices are found and opened. PoCL shows a second thread devices that it has not yet set up. */
export const openclLock: ProcessLock = new ProcessLock('/proc/self');

/** Exclusive while OpenBLAS uses its threads, and shared by calls that do not, and by whatever forks. */
export const blasLock: ProcessLock = new ProcessLock('/proc/self/task');
