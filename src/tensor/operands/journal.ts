// Taking back assignments and disposals, so that a function can be run a second time.
import { type Node, release, retain } from '../../expr/node.ts';

/** A handle, or its binding in a trace. */
export interface Pointer {
  node: Node;
  disposed?: boolean;
}

/** For each open journal, what each changed pointer held before. The journal holds those nodes. */
const journals: Map<Pointer, Node>[] = [];

/** Comes before each change of a pointer. */
export function noteChange(pointer: Pointer): void {
  for (const journal of journals) if (!journal.has(pointer)) journal.set(pointer, retain(pointer.node));
}

/** Runs a function, and undoes what it did to tensors unless `isKept` accepts its result. */
export function tentatively<T>(run: () => T, isKept: (result: T) => boolean): T {
  const journal = new Map<Pointer, Node>();
  journals.push(journal);
  try {
    const result = run();
    if (isKept(result)) return result;
    for (const [pointer, node] of journal) {
      if (pointer.disposed) pointer.disposed = false;
      else release(pointer.node);
      pointer.node = retain(node);
    }
    return result;
  } finally {
    journals.pop();
    for (const node of journal.values()) release(node);
  }
}
