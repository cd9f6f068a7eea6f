import { apply } from '../../expr/elementwise.ts';
import { type Node, release, retain } from '../../expr/node.ts';
import { slice, update } from '../../expr/views.ts';
import { flushIfDue } from '../../runtime/index.ts';
import { activeTrace } from '../../tensor/operands/trace.ts';
import { type Patch, zerosLike } from './transposes.ts';

/** The tangent or cotangent of each node so far. A node that has none has zero. */
export class Ledger {
  private readonly changes = new Map<Node, Node>();

  of(node: Node): Node | undefined {
    return this.changes.get(node);
  }

  add(node: Node, change: Node | Patch): void {
    const old = this.changes.get(node);
    this.changes.set(node, retain(sumOf(node, old, change)));
    if (old) release(old);
  }

  /** Evaluates what has grown heavy, as a handle would. No node may be in use that nothing holds. */
  flush(node: Node): void {
    const change = this.changes.get(node);
    if (change && !activeTrace && !change.traced) flushIfDue(change);
  }

  forget(node: Node): void {
    const old = this.changes.get(node);
    if (old) release(old);
    this.changes.delete(node);
  }

  close(): void {
    for (const change of this.changes.values()) release(change);
    this.changes.clear();
  }
}

function sumOf(node: Node, old: Node | undefined, change: Node | Patch): Node {
  if (!('ranges' in change)) return old ? apply('add', old, change) : change;
  const { ranges, part } = change;
  // A small part is added in place, so that a loop over rows stays linear.
  if (old && 8 * part.size <= node.size) return update(old, ranges, apply('add', slice(old, ranges), part));
  return sumOf(node, old, update(zerosLike(node), ranges, part));
}
