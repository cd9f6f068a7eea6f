// Indices in a tensor are checked on the device, and the verdict waits there until a result is read. Each node lists the
// checks of all the indices that it depends on.
import { type Node, createNode, release, retain } from './node.ts';

export interface IndexCheck {
  readonly operation: string;
  /** What the indices must fit, as an error names it. Merged checks may have none in common. */
  readonly range: string | undefined;
  readonly signed: boolean;
  /** It checks values that are narrowed to the type that `range` names, and its fault is 1. */
  readonly narrows?: boolean;
  /** A 0-d `uint32`: the bits of an index that is out of range, or else 0. It is dropped once that is known to be 0. */
  fault: Node | undefined;
}

export type IndexChecks = readonly IndexCheck[];

/** A longer list is merged, so that a loop which reads nothing holds only so many faults. */
const mostChecks = 32;

export function indexCheck(about: Omit<IndexCheck, 'fault'>, fault: Node): IndexCheck {
  // What a fault rests on is checked by those who hold this check.
  fault.checks = undefined;
  return { ...about, fault: retain(fault) };
}

export function markPassed(check: IndexCheck): void {
  if (check.fault) release(check.fault);
  check.fault = undefined;
}

/** One check for each operation. */
function merged(checks: IndexChecks): IndexCheck[] {
  const byKind = new Map<string, IndexCheck>();
  for (const check of checks) {
    const kind = check.operation + check.signed + check.narrows;
    const earlier = byKind.get(kind);
    const faults = earlier && ([earlier.fault, check.fault] as Node[]);
    const either = faults && createNode({ kind: 'binary', operator: 'maximum' }, [], 'uint32', faults);
    const range = earlier?.range === check.range ? check.range : undefined;
    byKind.set(kind, either ? { ...check, range, fault: either } : check);
  }
  return [...byKind.values()].map((check) => (checks.includes(check) ? check : indexCheck(check, check.fault as Node)));
}

/** The checks of both lists that have not passed. Where one list holds them all, it is that list. */
export function joinChecks(first: IndexChecks | undefined, second: IndexChecks | undefined): IndexChecks | undefined {
  if (!first || !second || first === second) return first ?? second;
  const [long, short] = first.length < second.length ? [second, first] : [first, second];
  const added = short.filter((check) => check.fault && !long.includes(check));
  if (added.length === 0) return long;
  const all = [...long.filter(({ fault }) => fault), ...added];
  return all.length > mostChecks ? merged(all) : all;
}

/** An equal node that depends on more checks. */
export function withChecks(node: Node, checks: IndexChecks | undefined): Node {
  if (!checks) return node;
  const checked = createNode({ kind: 'alias' }, node.shape, node.dtype, [node]);
  checked.checks = joinChecks(checked.checks, checks);
  return checked;
}
