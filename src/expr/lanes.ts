// The lanes of `vmap`. A value that is mapped has them as a further, first axis. Any other is the same in every lane.
import type { Lanes, Node } from './node.ts';
import { broadcast, permute, reshape } from './views.ts';

/** Each input with an axis of lanes. */
export function inEveryLane(inputs: readonly Node[], { count, mapped }: Pick<Lanes, 'count' | 'mapped'>): Node[] {
  return inputs.map((input, i) => (mapped[i] ? input : broadcast('vmap', input, [count, ...input.shape])));
}

/** The same node with one axis in another place. */
export function moveAxis(node: Node, from: number, to: number): Node {
  return from === to ? node : permute(node, [...node.shape.keys()].toSpliced(from, 1).toSpliced(to, 0, from));
}

/** Joins the lanes of a mapped node end to end, along one of a lane's own axes. */
export function joinLanes(node: Node, axis: number = 0): Node {
  const { shape } = node;
  return reshape(moveAxis(node, 0, axis), shape.slice(1).with(axis, shape[0] * shape[axis + 1]));
}

/** The inverse of `joinLanes`. */
export function splitLanes(node: Node, count: number, axis: number = 0): Node {
  return moveAxis(reshape(node, node.shape.toSpliced(axis, 1, count, node.shape[axis] / count)), axis, 0);
}

/**
 * The batch rule of a call that is linear in its first input, a vector or a matrix, column by column. The lanes become further
 * columns. The other inputs must be shared.
 */
export function asColumns([first]: readonly Node[], lanes: Lanes, call: (columns: Node) => Node): Node[] | undefined {
  if (lanes.mapped.lastIndexOf(true) > 0) return undefined;
  const result = call(reshape(moveAxis(first, 0, 1), [first.shape[1], first.size / first.shape[1]]));
  return [moveAxis(reshape(result, [result.shape[0], ...first.shape.toSpliced(1, 1)]), 1, 0)];
}
