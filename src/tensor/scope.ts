import { refuseSurplus } from '../core/surplus.ts';
import { checkFunction, runSynchronously } from './operands/checks.ts';
import { type Handle, disposeHandle, openScopes } from './operands/handle.ts';
import { handlesIn } from './operands/structure.ts';

/**
 * Runs a synchronous function, and then disposes every tensor made in it but those in its result, also when it throws.
 * Assignments to tensors from outside last. Memory is freed without this too; it only frees it sooner.
 */
export function scope<Result>(work: () => Result): Result {
  refuseSurplus('scope', arguments, 1);
  checkFunction('scope', work);
  const made: Handle[] = [];
  let kept: Set<Handle> | undefined;
  openScopes.push(made);
  try {
    const result = runSynchronously('scope', work, work);
    kept = handlesIn(result);
    return result;
  } finally {
    openScopes.pop();
    for (const handle of made) {
      if (kept?.has(handle)) openScopes.at(-1)?.push(handle);
      else disposeHandle(handle);
    }
  }
}
