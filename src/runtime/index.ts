// What the tensor layer sees of the scheduler. Every node passed here must be retained by the caller.
import { cpuDevice, pinOpening, pinnedDevice } from '../backends/choice.ts';
import { LostWorker } from '../backends/cpu/threads.ts';
import { emulates } from '../backends/device.ts';
import type { StorageArray } from '../core/dtype.ts';
import { countOf, fillStorage, hostStorage } from '../core/elements.ts';
import { LinfuseError } from '../core/errors.ts';
import type { HostArray } from '../core/host-array.ts';
import { checkLimits } from '../core/shape.ts';
import { constantOf } from '../expr/leaves.ts';
import { type Node, release, retain, storedNode, whileHeld } from '../expr/node.ts';
import { postOrder } from '../expr/walk.ts';
import { complete, evaluateTogether, evaluateWaiting, pendingOf, prepareEvaluation, valueOf } from './evaluate.ts';
import { flushWith } from './pieces/flush.ts';
import { isLong } from './pieces/lengths.ts';
import { evaluateLong } from './pieces/long-graphs.ts';
import { forgetSideResults, growthOf } from './pieces/side-results.ts';
import { faultsOf, raiseFaults } from './index-faults.ts';
import { Stored } from './memory/stored.ts';
import { makeReadable, mustWait, readPart } from './memory/transfer.ts';
import { replayer } from './replay.ts';
import { isWatching, takeCompanions, watch } from './retention/small-results.ts';
import { counters } from './stats.ts';
import { surveyOf } from './survey.ts';
import { evaluateInPlace } from './updates/in-place.ts';
import { storeIndices } from './updates/versions.ts';
import { narrowJoins } from './wide-joins.ts';

export { boundsOnHost } from './index-faults.ts';
export { type Plan, type PlannedKernel, explain } from './explain.ts';

/** A node for data, which it takes over with no copy. */
export function bufferNode({ shape, dtype, data }: HostArray): Node {
  return storedNode(shape, dtype, new Stored(dtype, countOf(dtype, data), data));
}

/**
 * Runs the nodes together and leaves their values on the device. Work that needs a value from an asynchronous device
 * stays pending until `fetchToHost`, and then this gives false.
 */
export function evaluate(nodes: readonly Node[]): boolean {
  const roots = pendingOf(nodes);
  if (roots.length === 0) return true;
  if (pinOpening()) return false;
  const companions = isWatching() ? takeCompanions(roots) : [];
  if (companions.length > 0 && evaluateUnasked([...nodes, ...companions])) return true;
  try {
    return evaluatePending(nodes, companions.length > 0 ? pendingOf(nodes) : roots);
  } catch (error) {
    throwUnlessRepeatable(error, nodes);
    return evaluate(nodes);
  }
}

/**
 * A worker that dies while it writes in place fails the run, and the nodes stay pending. They can be evaluated again, unless a
 * call among them may be an exchange between processes.
 */
function throwUnlessRepeatable(error: unknown, nodes: readonly Node[]): void {
  if (!(error instanceof LostWorker) || postOrder(nodes).some(({ kind }) => kind === 'call')) throw error;
}

function evaluatePending(nodes: readonly Node[], pending: readonly Node[]): boolean {
  for (let roots = pending, inPieces = true; roots.length > 0; roots = pendingOf(nodes)) {
    // An update in place may take the value of a node that had one, so after any other work all the nodes are looked at again.
    const order = postOrder(roots);
    const survey = surveyOf(order);
    if (survey.hasWideJoin) narrowJoins(order, evaluate);
    else if (survey.hasLargeUpdate && storeIndices(order, evaluate)) continue;
    else if (inPieces && isLong(order)) inPieces = evaluateLong({ ...growthOf(roots), part: 'whole' }, nodes);
    else {
      forgetSideResults();
      if (survey.hasLargeUpdate) return evaluateInPlace(order, roots, nodes);
      return complete(prepareEvaluation(order, roots, true, undefined, survey));
    }
  }
  return true;
}

/** Gives false if that fails. An error belongs to whoever reads the node that causes it. */
function evaluateUnasked(nodes: readonly Node[]): boolean {
  try {
    return whileHeld(nodes, () => evaluatePending(nodes, pendingOf(nodes)));
  } catch (error) {
    if (error instanceof LinfuseError) return false;
    throw error;
  }
}

/** Evaluates a node and gives `count` elements from flat position `start`, in a new array that the caller owns. */
export function read(node: Node, start: number = 0, count: number = node.size - start): StorageArray {
  checkLimits('read', [count]);
  const uniform = constantOf(node);
  if (uniform !== undefined) return fillStorage(node.dtype, hostStorage(node.dtype, count), uniform);
  if (!evaluateToRead(node)) throw mustWait();
  if (node.checks) raiseFaults(node);
  return readPart(valueOf(node), start, count);
}

/**
 * As `read`, for a caller that cannot wait: the CPU stands in for an asynchronous device if it has all that is needed.
 * The `kept` nodes get their values in the same run.
 */
export function readWithoutWaiting(node: Node, kept: readonly Node[] = []): StorageArray {
  const waits = (pinOpening() || pinnedDevice()?.asynchronous) && pendingOf([node]).length > 0;
  if (waits && evaluateTogether([node, ...kept], cpuDevice())) counters.fallbacks++;
  if (kept.length > 0) evaluate([node, ...kept]);
  return read(node);
}

const isOnHost = (node: Node): boolean => node.value !== undefined && valueOf(node).readable;

/** Whether a node only joins or takes apart complex numbers that the host has. */
function onlyRearranges({ operation, inputs }: Node): boolean {
  const rearranges = 'operator' in operation && ['re', 'im', 'complex'].includes(operation.operator);
  return (
    rearranges && inputs.every((input) => isOnHost(input) || constantOf(input) !== undefined || onlyRearranges(input))
  );
}

/** The parts of a complex tensor are readable as soon as it is, with no second wait for an asynchronous device. */
function evaluateToRead(node: Node): boolean {
  return pinnedDevice()?.asynchronous && onlyRearranges(node)
    ? evaluateTogether([node], cpuDevice())
    : evaluate([node]);
}

/** Lets `converted` be read as soon as its `source` can be, with no second wait for an asynchronous device. */
export function convertOnHost(converted: Node, source: Node): void {
  if (pinnedDevice()?.asynchronous && isOnHost(source)) evaluateTogether([converted], cpuDevice());
}

/** Whether `read` would work now. It is false only where an asynchronous device has to be waited for. */
export function isReadable(node: Node): boolean {
  return constantOf(node) !== undefined || (evaluateToRead(node) && [node, ...faultsOf([node])].every(isOnHost));
}

/** As `isReadable`, but a type that an asynchronous device would emulate is tried on the CPU first. */
export function isReadableOnCpu(node: Node): boolean {
  const device = pinnedDevice();
  const triesCpu = device?.asynchronous && emulates(device.limits, node.dtype) && pendingOf([node]).length > 0;
  if (triesCpu && evaluateTogether([node], cpuDevice())) counters.fallbacks++;
  return isReadable(node);
}

/** Evaluates the nodes and makes them readable. It rejects if one depends on an index that is out of range. */
export async function fetchToHost(nodes: readonly Node[]): Promise<void> {
  const roots = [...nodes, ...faultsOf(nodes)].filter((node) => constantOf(node) === undefined).map(retain);
  try {
    await pinOpening();
    // While this waits, an update in place may take a root's value.
    while (!roots.every(isOnHost)) {
      if (evaluate(roots)) await Promise.all([...new Set(roots.map(valueOf))].map(makeReadable));
      else await evaluateWaiting(roots);
    }
    nodes.forEach(raiseFaults);
  } finally {
    for (const root of roots) release(root);
  }
}

/** To be called with each new node that a handle takes, outside tracing. It evaluates a graph that has grown heavy. */
export function flushIfDue(node: Node): void {
  try {
    flushWith(node, evaluate);
  } catch (error) {
    throwUnlessRepeatable(error, [node]);
  }
  const backlog = watch(node);
  if (backlog && !pinOpening()) evaluateUnasked(backlog);
}

/**
 * Prepares a traced graph to run many times. The function takes one node for each parameter slot (a float64 constant for a
 * scalar parameter, any node of the right shape and type for an array) and gives one new node for each root.
 */
export function prepare(roots: readonly Node[]): (args: readonly Node[]) => Node[] {
  return replayer(roots, evaluate);
}
