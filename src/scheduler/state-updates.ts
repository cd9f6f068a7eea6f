// A turn owns its state, so it can overwrite even most of an array without a copy. That spares the mask and the read of the
// base that a fused update needs.
import type { DeviceLimits } from '../backends/device.ts';
import { sameShape } from '../core/shape.ts';
import { isArrayParameter } from '../expr/leaves.ts';
import type { Node } from '../expr/node.ts';
import { postOrder } from '../expr/walk.ts';
import { type Group, underReshapes } from './partition.ts';

/** What a graph is a turn of: a `loop` node, whose first roots and parameters are its state, or a plain loop. */
export type Turn = 'node' | 'plain';

/** Whether a view of an update's base holds just the elements that the update writes. */
function isOwnPart({ operation: read, size }: Node, { operation: write, inputs }: Node): boolean {
  if (read.kind !== 'view' || write.kind !== 'update' || size !== inputs[1].size) return false;
  return read.axes.every(
    ({ start, moving }, axis) => start === write.start[axis] && moving?.slot === write.moving?.[axis]?.slot,
  );
}

/** The updates that lead to a node, oldest first. */
function chainTo(last: Node): Node[] {
  const chain: Node[] = [];
  for (let node = last; node.kind === 'update'; node = node.inputs[0]) chain.push(node);
  return chain.reverse();
}

/** The updates of those parts of the state that only updates change. */
export function updatesOfState(roots: readonly Node[], turn: Turn): Node[] {
  const order = postOrder(roots);
  const isState = (first: Node, place: number): boolean => {
    const [base] = first.inputs;
    if (base.operation.kind !== 'parameter' || base.operation.scalar) return false;
    if (turn === 'node') return base.operation.slot === place;
    // A plain loop does not name its state. A spare array of the same shape may be one from which each turn starts afresh.
    const countIn = (nodes: readonly Node[]): number =>
      nodes.filter(({ shape }) => sameShape(shape, base.shape)).length;
    const modifies = order.some((node) => node.inputs[0] === base && isOwnPart(node, first));
    return modifies || countIn(order.filter(isArrayParameter)) <= countIn(roots);
  };
  return roots.map(chainTo).flatMap((chain, place) => (chain.length > 0 && isState(chain[0], place) ? chain : []));
}

/**
 * Whether the group of an update can write in one pass, and is the last to need its base. Only a CPU is known to gain where
 * the part reads the base: at its own elements, or in small parts, which can be set aside.
 */
export function gainsInPlace(
  update: Node,
  groups: readonly Group[],
  leaving: ReadonlySet<Node>,
  limits: DeviceLimits,
): boolean {
  const [base, part] = update.inputs;
  const place = groups.findIndex(({ outputs }) => outputs[0] === update);
  const readsBase = ({ inputs }: Node): boolean => inputs.some((input) => underReshapes(input) === base);
  const isNeeded = groups.slice(place + 1).some(({ members, call }) => [...(call ? [call] : members)].some(readsBase));
  if (isNeeded || leaving.has(base)) return false;
  const members = [...groups[place].members].filter((node) => node !== update);
  const reads = members.filter(readsBase);
  if (reads.length === 0) return true;
  return (
    limits.model === 'scatter' &&
    members.every(({ kind }) => kind !== 'reduce' && kind !== 'matmul' && kind !== 'call') &&
    reads.every((read) => isOwnPart(read, update) || (read.kind === 'view' && 4 * read.size <= part.size))
  );
}
