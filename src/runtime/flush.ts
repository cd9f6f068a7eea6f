// Keeps the pending graph of a long loop short, by evaluating its older half at points that repeat.
import { type Node, bytesOf, nextSerial, release, retain } from '../expr/node.ts';
import { postOrder } from '../expr/walk.ts';
import { memoryLimit } from '../scheduler/settings.ts';
import { mayStore } from '../scheduler/storable.ts';

const mostOperations = 320;
/** A graph this long, such as a list of all the states of a loop, is cut many times. */
const longHistory = 4 * mostOperations;
/** A graph that was just measured is left alone for at least this many nodes. */
const leastPause = 32;
/** So many arrays are a loop's history, and no single expression's operands. */
const manyArrays = 12;

/** Gives false if the nodes cannot be evaluated now. */
type Evaluator = (nodes: readonly Node[]) => boolean;

function mostPinnedBytes(): number {
  return Math.min(2 ** 28, memoryLimit() / 4);
}

/** A hash of the operations just below a node. It is the same at the same place in each turn of a loop. */
function motifOf({ operation, inputs, shape }: Node, depth: number): number {
  const name = 'operator' in operation ? operation.operator : operation.kind;
  let hash = shape.length;
  for (let i = 0; i < name.length; i++) hash = Math.imul(hash ^ name.charCodeAt(i), 0x01000193);
  for (let i = 0; depth > 0 && i < 3 && i < inputs.length; i++)
    hash = Math.imul(hash ^ motifOf(inputs[i], depth - 1), 0x01000193);
  return hash >>> 2;
}

/** Ages and places below this fit one number together, and numbers sort several times as fast as nodes. */
const span = 2 ** 26;

/** The operations of a post-order whose places are still valid, oldest first, and each after its inputs. */
function operationsByAge(order: readonly Node[]): Node[] {
  const [ages, keys] = [new Int32Array(order.length), new Float64Array(order.length)];
  const now = nextSerial();
  let count = 0;
  for (let place = 0; place < order.length; place++) {
    const { inputs, serial } = order[place];
    let age = Math.min(now - serial, span);
    // An old version that is restored from a newer one was made before its inputs.
    for (let i = 0; i < inputs.length; i++) age = Math.min(age, ages[inputs[i].place]);
    ages[place] = age;
    if (inputs.length > 0) keys[count++] = (span - age) * span + place;
  }
  const sorted = keys.subarray(0, count).sort();
  const nodes = new Array<Node>(count);
  for (let i = 0; i < count; i++) nodes[i] = order[sorted[i] - Math.floor(sorted[i] / span) * span];
  return nodes;
}

/** A graph's operations in the order in which they were made, and the last time at which each is read. */
class History {
  readonly nodes: readonly Node[];
  private readonly lastRead: Int32Array;
  /** How the bytes to store change from one cut to the next. What is read only much later must be stored wherever the cut is. */
  private readonly change: Float64Array;

  /** `order` is the post-order of `roots`, with its places still valid. */
  constructor(order: readonly Node[], roots: readonly Node[]) {
    const nodes = operationsByAge(order);
    const times = new Int32Array(order.length).fill(-1);
    nodes.forEach(({ place }, time) => (times[place] = time));
    const [lastRead, soonRead] = [new Int32Array(nodes.length), new Int32Array(nodes.length)];
    const change = new Float64Array(nodes.length);
    for (const { place } of roots) if (times[place] >= 0) lastRead[times[place]] = nodes.length;
    for (let time = nodes.length - 1; time >= 0; time--) {
      const node = nodes[time];
      const storable = mayStore(node);
      if (storable && soonRead[time] > time) {
        change[time] += bytesOf(node) + 256;
        change[soonRead[time]] -= bytesOf(node) + 256;
      }
      // A view or a blown-up broadcast is never stored: its inputs are, for as long as it is read.
      const until = storable ? time : lastRead[time];
      const soon = storable ? time : soonRead[time];
      for (const input of node.inputs) {
        const earlier = times[input.place];
        if (earlier < 0) continue;
        lastRead[earlier] = Math.max(lastRead[earlier], until);
        if (soon - earlier < longHistory) soonRead[earlier] = Math.max(soonRead[earlier], soon);
      }
    }
    [this.nodes, this.lastRead, this.change] = [nodes, lastRead, change];
  }

  /**
   * The time of the cut that stores least, of those from `first` up to `end`. In a loop that lies between two turns. Among
   * equals the motif decides, so that every cut is at the same place in the loop's body and reuses the same kernels.
   */
  cheapestCut(first: number, end: number): number {
    let best = { time: 0, weight: Infinity, motif: 0 };
    let weight = 0;
    for (let time = Math.ceil(first); time < end; time++) {
      weight += this.change[time];
      if (weight > best.weight) continue;
      const motif = motifOf(this.nodes[time], 2);
      if (weight < best.weight || motif <= best.motif) best = { time, weight, motif };
    }
    return best.time;
  }

  /** The nodes from `start` on that a cut has to store. */
  storedAt(start: number, cut: number): Node[] {
    return this.nodes.slice(start, cut + 1).filter((node, i) => this.lastRead[start + i] > cut && mayStore(node));
  }

  /** What to store, one list after another. The newest nodes are left out, since their readers are yet to come. */
  cuts(): Node[][] {
    const { length } = this.nodes;
    if (length < longHistory) return [this.storedAt(0, this.cheapestCut(0.4 * length, 0.8 * length))];
    const cuts: Node[][] = [];
    for (let start = 0; length - start >= mostOperations;) {
      const end = Math.min(start + 2 * mostOperations, length - 0.2 * mostOperations);
      const cut = this.cheapestCut(start + 0.4 * mostOperations, end);
      cuts.push(this.storedAt(start, cut));
      start = cut + 1;
    }
    return cuts;
  }
}

function evaluateCuts(history: History, evaluate: Evaluator): void {
  const cuts = history.cuts();
  for (const cut of cuts) cut.forEach(retain);
  let next = 0;
  try {
    while (next < cuts.length && evaluate(cuts[next])) cuts[next++].forEach(release);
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
  const since = nextSerial() - Math.min(operations, mostOperations - leastPause);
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
  if (node.growingSince !== 0 && node.serial - node.growingSince < mostOperations) return;
  if ((node.pendingCount < mostOperations && !pinsMuch(node, node.pendingCount + 1)) || node.serial < quietUntil)
    return;
  const { order, operations, arrays } = measure(node);
  if (operations < mostOperations && !pinsMuch(node, arrays)) return;
  evaluateCuts(new History(order, []), evaluate);
  // Where little could be done, looking again at each new node would take quadratic time.
  const left = measure(node).operations;
  if (left > 0.9 * operations) quietUntil = node.serial + left;
}
