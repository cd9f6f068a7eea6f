// Where to cut the pending graph of a loop, so that little is stored and the pieces have the same plans.
import { pinnedDevice } from '../backends/choice.ts';
import { isCpu } from '../backends/device.ts';
import { type Node, type Operation, bytesOf, isView, nextSerial } from '../expr/node.ts';
import { mayStore } from '../scheduler/storable.ts';

/** A graph is measured before it may have the first number of operations, and is cut if it has the second. */
export const mostOperations = 352;
export const fewestOperations = 320;
/** A graph this long, such as a list of all the states of a loop, is cut many times. */
export const longHistory = 4 * fewestOperations;
/** The state of each turn is stored if it is no larger than this, and the turn has so many operations for each of its arrays. */
const mostStateBytes = 256;
const operationsPerState = 6;
/** A piece has at least so many operations. A loop with so many turns in one piece has at most as many in a turn. */
const shortestPiece = 32;
const shortLoopTurns = 8;

const nameOf = (operation: Operation): string => ('operator' in operation ? operation.operator : operation.kind);

/** Whether a node could be another's like from an earlier turn, whose past may be stored already. */
function resembles(earlier: Node, node: Node, depth: number): boolean {
  const { inputs } = earlier;
  if (earlier.size !== node.size) return false;
  if (earlier.value) return true;
  if (inputs.length !== node.inputs.length || nameOf(earlier.operation) !== nameOf(node.operation)) return false;
  return depth === 0 || inputs.every((input, i) => resembles(input, node.inputs[i], depth - 1));
}

/**
 * The likes in earlier turns of the small state that a cut stores. A program may keep them in a list, which cannot be told
 * from garbage. On the CPU, storing them costs far less than keeping their graphs and computing them again.
 */
function earlierStates(past: readonly Node[], state: readonly Node[]): Node[] {
  const [pinned, most] = [pinnedDevice(), past.length / operationsPerState];
  const small = state.filter((node) => bytesOf(node) <= mostStateBytes);
  if ((pinned && !isCpu(pinned)) || small.length < state.length || state.length > most / 2) return [];
  const states = past.filter((earlier) => state.some((node) => resembles(earlier, node, 2)));
  return states.length <= most ? states : [];
}

/** A hash of the operations just below a node. It is the same at the same place in each turn of a loop. */
function motifOf({ operation, inputs, shape }: Node, depth: number): number {
  const name = nameOf(operation);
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
export class History {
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
      // A cut after a view stores the same as the one before it.
      if (weight > best.weight || (weight === best.weight && isView(this.nodes[time].operation))) continue;
      const motif = motifOf(this.nodes[time], 2);
      if (weight < best.weight || motif <= best.motif) best = { time, weight, motif };
    }
    return best.time;
  }

  /**
   * A long turn may hold a short loop, through which the cuts would drift. If `cut` is in one, this gives a place before it
   * that stores no more, and that each turn has once.
   */
  private landmarkBefore(cut: number): number {
    const weights = this.change.slice(0, cut + 1);
    for (let time = 1; time <= cut; time++) weights[time] += weights[time - 1];
    const timesOf = new Map<number, number[]>();
    for (let time = cut; time >= shortestPiece; time--) {
      if (weights[time] > weights[cut]) continue;
      const motif = motifOf(this.nodes[time], 2);
      (timesOf.get(motif) ?? (timesOf.set(motif, []).get(motif) as number[])).push(time);
    }
    const [repeats] = timesOf.values();
    const unique = [...timesOf].filter(([, times]) => times.length === 1).sort(([a], [b]) => a - b);
    return repeats?.length >= shortLoopTurns && unique.length > 0 ? unique[0][1][0] : cut;
  }

  /** The nodes from `start` on that a cut has to store. */
  storedAt(start: number, cut: number): Node[] {
    return this.nodes.slice(start, cut + 1).filter((node, i) => this.lastRead[start + i] > cut && mayStore(node));
  }

  /** What to store, one list after another. The newest nodes are left out, since their readers are yet to come. */
  cuts(): Node[][] {
    const { length } = this.nodes;
    if (length < longHistory) {
      // When a graph is found too long varies by some nodes. Were the cut to vary with it, so would all later plans.
      const usual = length < 1.5 * mostOperations ? Math.min(length, fewestOperations) : length;
      const cut = this.landmarkBefore(this.cheapestCut(0.4 * usual, 0.8 * usual));
      const state = this.storedAt(0, cut);
      return [[...new Set([...state, ...earlierStates(this.nodes.slice(0, cut + 1), state)])]];
    }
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
