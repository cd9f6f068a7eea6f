// A pending node keeps alive all the arrays that it rests on. A list of losses, one from each step of a training loop, would
// so keep every version of the weights. A small result that nothing reads is therefore computed along with the work that
// shares its operands, or else once a backlog of them holds too much.
import { type Node, bytesOf } from '../../expr/node.ts';
import { postOrder } from '../../expr/walk.ts';
import { releaseWeakTargets } from '../memory/collector.ts';
import { bytesEverStored } from '../memory/stored.ts';
import { leastPinned, mostStranded, pinsTooMuch } from './worth.ts';

/** The oldest are forgotten beyond this number. */
const mostWatched = 256;
/** A backlog that alone keeps this many arrays alive is computed, however small they are. */
const mostArrays = 64;
const leastNewBytes = 2 ** 16;
/** A node is held strongly for so many evaluations, or milliseconds, so that the collector's timing decides no plan. */
const strongEvaluations = 4;
const strongMilliseconds = 1000;

class Watch {
  node: Node | WeakRef<Node>;
  evaluations = 0;

  constructor(node: Node) {
    this.node = node;
  }
}

let watches: Watch[] = [];
/** The nodes that were watched since the backlog was last looked at, and the bytes that they rest on. */
const added = { count: 0, bytes: 0 };
/** When the backlog's graphs were last walked: the bytes stored by then, and the least that the backlog has been since. */
let walked = { bytes: 0, count: 0 };
let weakened = 0;
let smallEvaluations = 0;
let timer: ReturnType<typeof setTimeout> | undefined;

function weaken(watch: Watch): void {
  if (watch.node instanceof WeakRef) return;
  watch.node = new WeakRef(watch.node);
  // A WeakRef keeps its target until the job ends, which a synchronous loop never lets it do.
  if (++weakened % mostWatched === 0) releaseWeakTargets();
}

/** Stops watching the nodes that are computed, read by another node, or gone, and gives the others, oldest first. */
function unread(): Node[] {
  const nodes: Node[] = [];
  watches = watches.slice(-mostWatched).filter(({ node: held }) => {
    const node = held instanceof WeakRef ? held.deref() : held;
    return node && node.inputs.length > 0 && !node.hasReader && nodes.push(node);
  });
  return nodes;
}

function weakenAll(): void {
  timer = undefined;
  if (unread().length > 0) watches.forEach(weaken);
}

function forget(nodes: readonly Node[], among: readonly Node[]): void {
  watches = watches.filter((_, i) => !nodes.includes(among[i]));
}

function arraysUnder(nodes: readonly Node[]): Node[] {
  return postOrder(nodes).filter(({ value }) => value);
}

const totalBytes = (arrays: readonly Node[]): number => arrays.reduce((sum, array) => sum + bytesOf(array), 0);

/** To be called with each node that a handle takes. Gives the earlier ones that should be evaluated now, if any. */
export function watch(node: Node): readonly Node[] | undefined {
  if (node.inputs.length === 0 || !pinsTooMuch(node, node.pinnedBytes)) return undefined;
  // Most are slices that the next operation reads.
  while (watches.length > 0 && (watches[watches.length - 1].node as Partial<Node>).hasReader) watches.pop();
  if (watches.length > 0 && watches[watches.length - 1].node === node) return undefined;
  watches.push(new Watch(node));
  if (!timer) (timer = setTimeout(weakenAll, strongMilliseconds)).unref?.();
  added.bytes += node.pinnedBytes;
  if (++added.count < (added.bytes < mostStranded / 4 ? mostArrays : 4)) return undefined;
  added.count = added.bytes = 0;
  return hasGrown(watches.length) ? backlogBefore(node) : undefined;
}

/** A walk takes as long as building the graph did. It can find more only if there are new arrays, or many more results. */
function hasGrown(count: number): boolean {
  return count >= 4 && (bytesEverStored() - walked.bytes >= leastNewBytes || count >= 4 * walked.count + mostArrays);
}

function backlogBefore(node: Node): Node[] | undefined {
  const nodes = unread();
  walked.count = Math.min(walked.count, nodes.length);
  if (!hasGrown(nodes.length)) return undefined;
  walked = { bytes: bytesEverStored(), count: nodes.length };
  // What the newest node rests on is likely to be in use anyway.
  const inUse = new Set(arraysUnder([node]));
  // `pinnedBytes` counts an array once for each path to it.
  const bytes = totalBytes([...inUse]);
  if (!pinsTooMuch(node, bytes)) return undefined;
  const earlier = nodes.filter((other) => other !== node && pinsTooMuch(other, bytes));
  const stranded = arraysUnder(earlier).filter((array) => !inUse.has(array));
  if (stranded.length < (totalBytes(stranded) < mostStranded ? mostArrays : 3)) return undefined;
  forget(earlier, nodes);
  return earlier;
}

export function isWatching(): boolean {
  return watches.length > 0;
}

/**
 * The watched nodes to compute with some roots: those that were made before them and share pending work with them, if the
 * roots are large enough to replace their arrays.
 */
export function takeCompanions(roots: readonly Node[]): Node[] {
  const largest = roots.reduce((most, root) => Math.max(most, bytesOf(root)), 0);
  // Small work takes none along, and need not look at them each time.
  if (largest < leastPinned && ++smallEvaluations % mostArrays !== 0) return [];
  const nodes = unread();
  for (const entry of watches) if (++entry.evaluations > strongEvaluations) weaken(entry);
  const newest = roots.reduce((most, { serial }) => Math.max(most, serial), 0);
  const earlier = nodes.filter((node) => node.serial < newest && pinsTooMuch(node, largest));
  if (earlier.length === 0) return earlier;
  const work = new Set(postOrder(roots).filter(({ inputs }) => inputs.length > 0));
  for (const node of postOrder(earlier)) if (node.inputs.some((input) => work.has(input))) work.add(node);
  const companions = earlier.filter((node) => work.has(node));
  forget(companions, nodes);
  return companions;
}
