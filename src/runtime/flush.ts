// Keeps the pending graph of a long loop short, by evaluating its older half at points that repeat.
import { type Node, bytesOf, release, retain } from '../expr/node.ts';
import { postOrder } from '../expr/walk.ts';
import { memoryLimit } from '../scheduler/settings.ts';
import { mayStore } from '../scheduler/storable.ts';

const mostOperations = 320;
/** So many arrays are a loop's history, and no single expression's operands. */
const manyArrays = 12;

function mostPinnedBytes(): number {
  return Math.min(2 ** 28, memoryLimit() / 4);
}

/** A hash of the operations just below a node. It is the same at the same place in each turn of a loop. */
function motifOf({ operation, inputs, shape }: Node, depth: number): number {
  const name = 'operator' in operation ? operation.operator : operation.kind;
  let hash = shape.length;
  for (let i = 0; i < name.length; i++) hash = Math.imul(hash ^ name.charCodeAt(i), 0x01000193);
  if (depth > 0) for (const input of inputs.slice(0, 3)) hash = Math.imul(hash ^ motifOf(input, depth - 1), 0x01000193);
  return hash >>> 0;
}

/**
 * The nodes to store in order to cut a history in two. Of all cuts through its middle, this takes the one that stores
 * least, which in a loop lies between two turns; among equals the motif decides, so that every flush cuts at the same
 * place in the loop's body and reuses the same kernels. The newest nodes are left out, since their readers are yet to come.
 */
function cheapestCut(operations: readonly Node[]): Node[] {
  const history = operations.toSorted((a, b) => a.serial - b.serial);
  const times = new Map(history.map((node, time) => [node, time]));
  const lastRead = history.map((_, time) => time);
  for (let time = history.length - 1; time >= 0; time--) {
    const node = history[time];
    // A view or a blown-up broadcast is never stored: its inputs are, for as long as it is read.
    const until = mayStore(node) ? time : lastRead[time];
    for (const input of node.inputs) {
      const made = times.get(input);
      if (made !== undefined) lastRead[made] = Math.max(lastRead[made], until);
    }
  }
  const weightOf = (node: Node): number => (mayStore(node) ? bytesOf(node) + 256 : 0);
  const change = history.map(() => 0);
  history.forEach((node, time) => {
    if (lastRead[time] <= time) return;
    change[time] += weightOf(node);
    change[lastRead[time]] -= weightOf(node);
  });

  let best = { time: 0, weight: Infinity, motif: 0 };
  let weight = 0;
  for (let time = 0; time < history.length * 0.8; time++) {
    weight += change[time];
    if (time < history.length * 0.4 || weight > best.weight) continue;
    const motif = motifOf(history[time], 2);
    if (weight < best.weight || motif <= best.motif) best = { time, weight, motif };
  }
  return history.filter((node, time) => time <= best.time && lastRead[time] > best.time && mayStore(node));
}

/** Replaces the upper bounds on what is pending at a node, which count shared nodes many times, by the truth. */
function measure(node: Node): { operations: Node[]; arrays: number } {
  const order = postOrder([node]);
  const operations = order.filter(({ inputs }) => inputs.length > 0);
  const arrays = order.filter(({ value }) => value);
  const bytes = arrays.reduce((sum, array) => sum + bytesOf(array), 0);
  for (const pending of operations) {
    pending.pendingCount = Math.min(pending.pendingCount, operations.length);
    pending.pinnedBytes = Math.min(pending.pinnedBytes, bytes);
  }
  return { operations, arrays: arrays.length };
}

let quietUntil = 0;

/** Evaluates the past of a new node if that has grown heavy. `evaluate` may leave what cannot run now. */
export function flushWith(node: Node, evaluate: (roots: readonly Node[]) => unknown): void {
  const pinsMuch = (arrays: number): boolean => arrays >= manyArrays && node.pinnedBytes > mostPinnedBytes();
  if ((node.pendingCount < mostOperations && !pinsMuch(node.pendingCount + 1)) || node.serial < quietUntil) return;
  const { operations, arrays } = measure(node);
  if (operations.length < mostOperations && !pinsMuch(arrays)) return;
  const cut = cheapestCut(operations).map(retain);
  try {
    evaluate(cut);
  } finally {
    for (const held of cut) release(held);
  }
  // Where little could be done, looking again at each new node would take quadratic time.
  const left = measure(node).operations.length;
  if (left > 0.9 * operations.length) quietUntil = node.serial + left;
}
