// Keeps the pending graph of a long loop short, by evaluating its older half at points that repeat.
import { type Node, bytesOf, nextSerial, release, retain } from '../expr/node.ts';
import { postOrder } from '../expr/walk.ts';
import { memoryLimit } from '../scheduler/settings.ts';
import { History, fewestOperations, longHistory, mostOperations } from './history.ts';

/** The nodes that are made between two measurements, unless large arrays come in. */
const leastPause = mostOperations - fewestOperations;
/** So many arrays are a loop's history, and no single expression's operands. */
const manyArrays = 12;

/** Gives false if the nodes cannot be evaluated now. */
type Evaluator = (nodes: readonly Node[]) => boolean;

function mostPinnedBytes(): number {
  return Math.min(2 ** 28, memoryLimit() / 4);
}

/** Gives false if one could not be evaluated now. */
function evaluateCuts(history: History, evaluate: Evaluator): boolean {
  const cuts = history.cuts();
  for (const cut of cuts) cut.forEach(retain);
  let next = 0;
  try {
    while (next < cuts.length && evaluate(cuts[next])) cuts[next++].forEach(release);
    return next === cuts.length;
  } finally {
    for (const cut of cuts.slice(next)) cut.forEach(release);
  }
}

const isOperation = ({ inputs }: Node): boolean => inputs.length > 0;

/** Evaluates all but the end of a very long graph, in pieces whose plans repeat. Gives whether it was one. */
export function evaluatePast(order: readonly Node[], evaluate: Evaluator, roots: readonly Node[]): boolean {
  if (order.length < longHistory || order.filter(isOperation).length < longHistory) return false;
  evaluateCuts(new History(order, roots), evaluate);
  return true;
}

let measuredAt = 0;

/** Replaces the upper bounds on what is pending at a node, which count shared nodes many times, by the truth. */
function measure(node: Node): { order: Node[]; operations: number; arrays: number } {
  const order = postOrder([node]);
  let [operations, arrays, bytes] = [0, 0, 0];
  for (const below of order) {
    if (below.value) {
      arrays++;
      bytes += bytesOf(below);
    } else if (isOperation(below)) {
      operations++;
    }
  }
  // One that stays long after a cut gets a full pause.
  const since = nextSerial() - (operations < fewestOperations ? operations : 0);
  measuredAt = nextSerial();
  for (const below of order) {
    below.growingSince = since;
    if (!isOperation(below)) continue;
    below.pendingCount = Math.min(below.pendingCount, operations);
    below.pinnedBytes = Math.min(below.pinnedBytes, bytes);
  }
  return { order, operations, arrays };
}

const pinsMuch = (node: Node, arrays: number): boolean => arrays >= manyArrays && node.pinnedBytes > mostPinnedBytes();

let quietUntil = 0;

/** Evaluates the past of a new node if that has grown heavy. */
export function flushWith(node: Node, evaluate: Evaluator): void {
  const { serial, growingSince } = node;
  if (growingSince !== 0 && (serial - growingSince < mostOperations || Math.abs(serial - measuredAt) < leastPause))
    return;
  if ((node.pendingCount < mostOperations && !pinsMuch(node, node.pendingCount + 1)) || node.serial < quietUntil)
    return;
  const { order, operations, arrays } = measure(node);
  if (operations < fewestOperations && !pinsMuch(node, arrays)) return;
  const done = evaluateCuts(new History(order, []), evaluate);
  const left = measure(node).operations;
  // Where nothing can run, looking again so soon would take quadratic time.
  if (!done) quietUntil = node.serial + left;
}
