// Small updates of large arrays, at the cost of the part and not of the whole.
import { cpuDevice, pinnedDevice } from '../backends/choice.ts';
import type { Device } from '../backends/device.ts';
import { type Node, bytesOf, createNode, isView, release, retain, settle, unsettle } from '../expr/node.ts';
import { gather, reshape, slice } from '../expr/views.ts';
import { postOrder } from '../expr/walk.ts';
import { complete, evaluateTogether, isSettled, prepareEvaluation, valueOf } from './evaluate.ts';
import type { Stored } from './memory/stored.ts';
import { updatesInPlace } from '../scheduler/plan.ts';
import { counters } from './stats.ts';

/** Below this size a copy is cheaper than an evaluation of its own. */
const leastBytes = 2 ** 15;
/** What one saved part costs beyond its elements. */
const undoRecordBytes = 1024;

/** What an update overwrites of its base. */
function overwrittenPart({ operation, inputs }: Node): Node {
  const [base] = inputs;
  const { shape } = inputs[inputs.length - 1];
  if (operation.kind === 'update') {
    return slice(
      base,
      shape.map((count, axis) => ({ start: operation.start[axis], step: operation.step[axis], count })),
    );
  }
  const axis = 'axis' in operation ? operation.axis : 0;
  return gather(
    'at',
    base,
    reshape(
      inputs[1],
      shape.map((length, i) => (i === axis ? length : 1)),
    ),
    axis,
  );
}

/** Whether reading a node computes nothing, and does not read `base`. */
function isAtHand(node: Node, base: Node): boolean {
  let source = node;
  while (isView(source.operation)) [source] = source.inputs;
  return source.inputs.length === 0 && source !== base;
}

/** One update, and what the rest of its graph has to do with it. */
interface Overwrite {
  readonly node: Node;
  /** What stands for the update from now on: itself, or the old snapshot that it restores. */
  readonly heir: Node;
  /** Small views of its base. Stored first, they need no old version of the whole. */
  readonly views: readonly Node[];
  /** The CPU, if it takes the update from a device that could only write the whole array anew. */
  readonly standIn: Device | undefined;
}

function evaluateOn(standIn: Device | undefined, nodes: readonly Node[]): boolean {
  if (standIn && !nodes.every(isSettled)) counters.fallbacks++;
  return evaluateTogether(nodes, standIn);
}

/** Stores the base, and all that is to be read from it before it changes. */
function readBase({ node, views, standIn }: Overwrite): boolean {
  const [base, ...operands] = node.inputs;
  const pending = operands.filter((operand) => !isAtHand(operand, base));
  // Once the array has left its device, it must not go back for each part that reads it.
  const reader = standIn && base.value && valueOf(base).copyOn(standIn) ? standIn : undefined;
  if (!evaluateOn(reader && postOrder(pending).includes(base) ? reader : undefined, [base, ...pending])) return false;
  return evaluateOn(
    reader,
    views.filter((view) => view.holders > 0 && !view.computedBefore),
  );
}

/**
 * Evaluates one update in its base's memory. If the base may still be reachable, the overwritten part is saved first, and
 * the base becomes the update undone: Baker's persistent arrays. Once the saved parts outweigh the array, it is copied,
 * which bounds what an old snapshot can keep alive.
 */
function overwrite(update: Overwrite): boolean {
  const { node, heir, standIn } = update;
  const [base, ...operands] = node.inputs;
  if (!readBase(update)) return false;
  const value = valueOf(base);
  const exclusive = base.holders === 1;
  const undoBytes = bytesOf(operands[operands.length - 1]) + undoRecordBytes;
  // What `toHost` has made readable stays so.
  const staysReadable =
    value.readable && pinnedDevice()?.asynchronous && pinnedDevice()?.limits.dtypes.includes(node.dtype);
  if (value.holders > 1 || (!exclusive && (staysReadable || value.undoBytes + undoBytes > value.bytes)))
    return evaluateOn(standIn, [node]);
  if (exclusive) return completeOver(update, value);

  const { operation, shape, dtype } = node;
  const undoOperands = [...operands.slice(0, -1), overwrittenPart(node)].map(retain);
  retain(base);
  try {
    if (!evaluateOn(standIn, undoOperands) || !completeOver(update, value)) return false;
    if (heir.value === value) {
      value.undoBytes += undoBytes;
      unsettle(base, createNode(operation, shape, dtype, [heir, ...undoOperands]));
    }
    return true;
  } finally {
    for (const held of [base, ...undoOperands]) release(held);
  }
}

function completeOver({ node, heir, standIn }: Overwrite, expendable: Stored): boolean {
  if (!complete({ ...prepareEvaluation(postOrder([node]), [node], true, standIn), donated: [expendable] }))
    return false;
  if (standIn) counters.fallbacks++;
  // Were the two left to share the value, the next update would have to copy it.
  if (heir !== node) settle(heir, valueOf(node));
  return true;
}

const isLargeUpdate = (node: Node): boolean =>
  (node.operation.kind === 'update' || node.operation.kind === 'scatter') && bytesOf(node) >= leastBytes;
const lacksScatter = (device: Device): boolean => device.limits.model === 'map';

/** Evaluates the updates of large arrays among some nodes, given in post-order. Gives whether there were any. */
export function applyUpdates(order: readonly Node[]): boolean {
  if (!order.some(isLargeUpdate)) return false;
  const updates = order.filter(isLargeUpdate);
  const heirs = new Map<Node, Node>();
  const views = new Map(updates.map(({ inputs }): [Node, Node[]] => [inputs[0], []]));
  for (const node of order) {
    const [source] = node.inputs;
    if (node.operation.kind === 'alias') heirs.set(source, node);
    if (node.operation.kind === 'view' && 8 * node.size <= source.size) views.get(source)?.push(node);
  }
  const pinned = pinnedDevice();
  let worthMoving: Set<Node> | undefined;
  for (const node of updatesInPlace(updates, (pinned ?? cpuDevice()).limits)) {
    if (node.holders === 0 || node.value) continue;
    const [base] = node.inputs;
    const homes = pinned ? [pinned] : base.value ? valueOf(base).copies.map(({ device }) => device) : [];
    const home = homes.find(lacksScatter);
    if (home)
      worthMoving ??= updatesInPlace(
        updates.filter(({ inputs }) => inputs.length > 0),
        home.limits,
      );
    const standIn = home && worthMoving?.has(node) ? cpuDevice() : undefined;
    if (!overwrite({ node, heir: heirs.get(node) ?? node, views: views.get(base) ?? [], standIn })) break;
  }
  return true;
}
