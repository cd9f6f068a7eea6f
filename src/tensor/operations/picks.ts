// NumPy's advanced indexing, for reads and writes alike: the axes that masks and index arrays pick from are brought
// together and merged, so that one gather or scatter serves any index.
import { type Shape, broadcastShapes, checkLimits, sizeOf } from '../../core/shape.ts';
import { apply, convert } from '../../expr/elementwise.ts';
import { constant, int } from '../../expr/leaves.ts';
import type { Node } from '../../expr/node.ts';
import { permute, reshape } from '../../expr/views.ts';
import { arrayNode, castData } from '../operands/data.ts';
import { Handle, nodeOf } from '../operands/handle.ts';
import { indicesArgument } from './index-ranges.ts';
import type { Picker, Selection } from './indexing.ts';
import { truePositions } from './order/selection.ts';

export interface MergedPicks {
  /** The region, with the picked axes merged into `axis`. */
  readonly base: Node;
  readonly axis: number;
  /** A vector of positions along that axis. */
  readonly positions: Node;
  /** The shape of what is picked, as NumPy gives it. */
  readonly shape: Shape;
  /** Gives a node that has the shape of `base` the axes of the region again. */
  restore(merged: Node): Node;
}

/** The mask or the indices of each pick. */
export function pickedNodes(operation: string, { picks, mode }: Selection): Node[] {
  return picks.map(({ source, isMask, range }) => {
    if (!(source instanceof Handle)) return arrayNode(castData(operation, source, isMask ? 'bool' : 'int32'));
    return isMask ? nodeOf(operation, source) : indicesArgument(operation, source, range, mode);
  });
}

/** Several index arrays as one, into their axes merged. An element that is out of range in one is out of range in all. */
function mergedPositions(lists: readonly Node[], lengths: readonly number[]): Node {
  if (lists.length === 1) return lists[0];
  let merged = int(0);
  let inside = constant(1, 'bool');
  lists.forEach((node, i) => {
    const length = int(lengths[i]);
    const signed = convert(node, 'int32');
    const position = apply('where', apply('lt', node, constant(0, node.dtype)), apply('add', signed, length), signed);
    inside = apply('and', inside, apply('and', apply('ge', position, int(0)), apply('lt', position, length)));
    merged = apply('mad', merged, length, position);
  });
  return apply('where', inside, merged, int(sizeOf(lengths)));
}

/** `region` has the selection's shape, and `nodes` are those of its picks. A mask is counted at once. */
export function mergePicks(
  operation: string,
  region: Node,
  { picks, separated }: Selection,
  nodes: readonly Node[],
): MergedPicks {
  const lists = nodes.map((node, i) => (picks[i].isMask ? truePositions(operation, node) : node));
  const axesOf = ({ place, rank }: Picker): number[] => Array.from({ length: rank }, (_, i) => place + i);
  const lengthsOf = (axes: readonly number[]): number[] => axes.map((axis) => region.shape[axis]);
  const picked = picks.flatMap(axesOf);
  const others = [...region.shape.keys()].filter((axis) => !picked.includes(axis));
  const axis = separated ? 0 : picks[0].place;
  const order = others.toSpliced(axis, 0, ...picked);
  const shapeWith = (...middle: number[]): Shape =>
    checkLimits(operation, lengthsOf(others).toSpliced(axis, 0, ...middle));
  const listShape = lists.reduce<Shape>((shape, list) => broadcastShapes(operation, shape, list.shape), []);
  const lengths = picks.map((pick) => sizeOf(lengthsOf(axesOf(pick))));
  const inverse = order.map((_, original) => order.indexOf(original));
  return {
    shape: shapeWith(...listShape),
    base: reshape(permute(region, order), shapeWith(sizeOf(lengths))),
    axis,
    positions: reshape(mergedPositions(lists, lengths), [sizeOf(listShape)]),
    restore: (merged) => permute(reshape(merged, lengthsOf(order)), inverse),
  };
}
