// Assignment builds the tensor's next value and points its handle there. The scheduler writes in place when nobody else
// holds the old value, so nothing here makes a spare node on top of it.
import { type DType, isFloat } from '../../core/dtype.ts';
import { DTypeError, LinfuseError } from '../../core/errors.ts';
import { type Shape, broadcastShapes, checkLimits, sameShape, sizeOf } from '../../core/shape.ts';
import { apply, convert } from '../../expr/elementwise.ts';
import { constant, int } from '../../expr/leaves.ts';
import type { Node } from '../../expr/node.ts';
import { broadcast, permute, reshape, scatter, slice, update } from '../../expr/views.ts';
import { flushIfDue } from '../../scheduler/index.ts';
import { arrayNode, castData } from '../operands/data.ts';
import { Handle, checkAssignable, nodeOf, repoint } from '../operands/handle.ts';
import { storableNode } from '../operands/operand.ts';
import { activeTrace } from '../operands/trace.ts';
import { gatherAxis, indexTensor } from './gathers.ts';
import type { Picker, Selection } from './indexing.ts';
import { truePositions } from './order/selection.ts';

const combiners = {
  assign: undefined,
  addAssign: 'add',
  subAssign: 'sub',
  mulAssign: 'mul',
  divAssign: 'div',
} as const;

type Assignment = keyof typeof combiners;

/** Positions along `rank` neighbouring axes of a selection, counted over them in row-major order. */
interface Positions extends Picker {
  readonly node: Node;
}

function checkCombiner(operation: Assignment, dtype: DType): void {
  if (operation === 'divAssign' && !isFloat(dtype)) {
    throw new DTypeError(`divAssign: a quotient would be narrowed to ${dtype}: use x.assign(x.floorDiv(y)), or astype`);
  }
  if (operation === 'subAssign' && dtype === 'bool') {
    throw new DTypeError('subAssign: it does not take bool: use xor, or convert with astype');
  }
}

/** The value without leading axes of length 1 beyond `rank`, which NumPy lets an assignment drop. */
function trimmed(value: Node, rank: number): Node {
  let extra = 0;
  while (value.shape.length - extra > rank && value.shape[extra] === 1) extra++;
  return extra === 0 ? value : reshape(value, value.shape.slice(extra));
}

function fitted(operation: Assignment, value: Node, shape: Shape): Node {
  return broadcast(operation, trimmed(value, shape.length), shape);
}

/** The new elements. The old ones are asked for only if they are needed. */
function combined(operation: Assignment, old: () => Node, value: Node): Node {
  const combiner = combiners[operation];
  return combiner ? apply(combiner, old(), value) : value;
}

function pickedNode(operation: Assignment, { source, isMask }: Picker): Node {
  if (!(source instanceof Handle)) return arrayNode(castData(operation, source, isMask ? 'bool' : 'int32'));
  return isMask ? nodeOf(operation, source) : indexTensor(operation, source);
}

/** The positions of a mask's true entries, whose number shapes the assignment and so has to be known now. */
function maskedPositions(operation: Assignment, mask: Node): Node {
  if (!mask.traced) return truePositions(operation, mask);
  throw new LinfuseError(
    `${operation}: under jit a mask cannot be counted: give a value that broadcasts, or one of the tensor's whole shape`,
  );
}

/** Several index arrays as one, into their axes merged. An element that is out of range in one is out of range in all. */
function mergedPositions(lists: readonly Positions[], lengths: readonly number[]): Node {
  if (lists.length === 1) return lists[0].node;
  let merged = int(0);
  let inside = constant(1, 'bool');
  lists.forEach(({ node }, i) => {
    const length = int(lengths[i]);
    const signed = convert(node, 'int32');
    const position = apply('where', apply('lt', node, constant(0, node.dtype)), apply('add', signed, length), signed);
    inside = apply('and', inside, apply('and', apply('ge', position, int(0)), apply('lt', position, length)));
    merged = apply('mad', merged, length, position);
  });
  return apply('where', inside, merged, int(sizeOf(lengths)));
}

/** NumPy's assignment through index arrays: their axes are brought together, merged, written, and put back. */
function scattered(
  operation: Assignment,
  region: Node,
  lists: readonly Positions[],
  separated: boolean,
  value: Node,
): Node {
  const axesOf = ({ place, rank }: Positions): number[] => Array.from({ length: rank }, (_, i) => place + i);
  const lengthsOf = (axes: readonly number[]): number[] => axes.map((axis) => region.shape[axis]);
  const picked = lists.flatMap(axesOf);
  const others = [...region.shape.keys()].filter((axis) => !picked.includes(axis));
  const axis = separated ? 0 : lists[0].place;
  const order = others.toSpliced(axis, 0, ...picked);
  const shapeWith = (...middle: number[]): Shape =>
    checkLimits(operation, lengthsOf(others).toSpliced(axis, 0, ...middle));

  const listShape = lists.reduce<Shape>((shape, { node }) => broadcastShapes(operation, shape, node.shape), []);
  const values = reshape(fitted(operation, value, shapeWith(...listShape)), shapeWith(sizeOf(listShape)));
  if (region.size === 0) return region;
  const lengths = lists.map((list) => sizeOf(lengthsOf(axesOf(list))));
  const positions = reshape(mergedPositions(lists, lengths), [sizeOf(listShape)]);
  const base = reshape(permute(region, order), shapeWith(sizeOf(lengths)));
  const part = combined(operation, () => gatherAxis(operation, base, positions, axis), values);
  const written = reshape(scatter(base, positions, part, axis), lengthsOf(order));
  return permute(
    written,
    order.map((_, original) => order.indexOf(original)),
  );
}

function throughPicks(operation: Assignment, region: Node, { picks, separated }: Selection, value: Node): Node {
  const nodes = picks.map((pick) => pickedNode(operation, pick));
  const [{ isMask, place, rank }] = picks;
  if (picks.length === 1 && isMask) {
    // Where the value does not depend on how many entries are true, the mask need not be read.
    const trailing = region.shape.slice(place + rank);
    const isWhole = place === 0 && sameShape(value.shape, region.shape);
    if (
      isWhole ||
      value.shape.slice(0, Math.max(value.shape.length - trailing.length, 0)).every((length) => length === 1)
    ) {
      const mask = reshape(nodes[0], [...nodes[0].shape, ...trailing.map(() => 1)]);
      const values = isWhole ? value : fitted(operation, value, trailing);
      const changed = combined(operation, () => region, values);
      return apply('where', mask, changed, region);
    }
  }
  const lists = picks.map((pick, i) => ({
    ...pick,
    node: pick.isMask ? maskedPositions(operation, nodes[i]) : nodes[i],
  }));
  return scattered(operation, region, lists, separated, value);
}

function withPart(operation: Assignment, base: Node, selection: Selection, value: Node): Node {
  const { ranges, shape, picks } = selection;
  const counts = ranges.map(({ count }) => count);
  const part =
    picks.length === 0
      ? combined(operation, () => slice(base, ranges), reshape(fitted(operation, value, shape), counts))
      : reshape(throughPicks(operation, reshape(slice(base, ranges), shape), selection, value), counts);
  return update(base, ranges, part);
}

/** Assigns to a tensor, or to a part of it. An error in the arguments leaves it as it was. */
export function assign(operation: Assignment, target: Handle, given: unknown, selection?: Selection): void {
  const base = nodeOf(operation, target);
  checkAssignable(operation, target);
  checkCombiner(operation, base.dtype);
  const value = convert(storableNode(operation, given, base.dtype), base.dtype);
  const next = selection
    ? withPart(operation, base, selection, value)
    : combined(operation, () => base, fitted(operation, value, base.shape));
  repoint(operation, target, next);
  if (!activeTrace) flushIfDue(next);
}
