// Who may use OpenBLAS's threads. Their number is one setting for the process, and a fork, which `child_process` makes,
// waits for ever if they are at work. So only the main thread uses them, and only while no worker is in the library.
import { isMainThread } from '../../core/platform.ts';
import { blasLock } from '../native/process-lock.ts';
import type { GemmCall } from '../routines.ts';
import type { Blas } from './blas-library.ts';
import { threadCount } from './threads.ts';

/** A generated product has about a quarter of the library's speed on each thread. */
const threadsThatMatchLibrary = 4;

function keepsToOneThread({ name }: Blas): boolean {
  return name === 'OpenBLAS' && !isMainThread();
}

/** False where generated products are faster, since they can use all threads and the library cannot. */
export function libraryProductIsFaster(blas: Blas): boolean {
  return !keepsToOneThread(blas) || threadCount() <= threadsThatMatchLibrary;
}

/** From so many multiplications on, a product is long enough to wake the library's threads. */
const longProduct = 2 ** 28;

/**
 * Whose threads share a product. The library's must be woken, and spin against those of the kernels before and after it. So
 * the kernels' `team` takes a short product, unless that would cut it into many thin pieces. A few of the library's threads
 * gain little on a small one, and lose much whenever one of them must wait for a core.
 */
export function threadsOfProduct(blas: Blas, { batch, rows, columns, depth }: GemmCall): 'team' | 'library' | 'none' {
  const [each, few] = [rows * columns * depth, threadCount() <= threadsThatMatchLibrary];
  // koffi aborts the process if a worker is terminated while it loads, which only Node's main thread can rule out.
  const shares = blas.reentrant && isMainThread() && !process.versions.deno && !process.versions.bun;
  if (shares && each < longProduct && (few || batch >= threadCount())) return 'team';
  return batch * each >= 2 ** 23 || !few ? 'library' : 'none';
}

/** Runs calls of the library with its threads set. `action` gets their number, which it may lower. */
export function withBlasThreads(blas: Blas, parallel: boolean, action: (threads: number) => void): void {
  const wanted = parallel && !keepsToOneThread(blas) ? threadCount() : 1;
  blasLock.hold(wanted > 1 ? 'exclusiveIfFree' : 'shared', (exclusive) => {
    const threads = exclusive ? wanted : 1;
    blas.setThreads(threads);
    action(threads);
  });
}
