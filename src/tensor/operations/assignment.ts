// Assignment builds the tensor's next value and points its handle there. The scheduler writes in place when nobody else
// holds the old value, so nothing here makes a spare node on top of it.
import { type DType, isBool, isInexact } from '../../core/dtype.ts';
import { DTypeError, LinfuseError } from '../../core/errors.ts';
import { type Shape, sameShape } from '../../core/shape.ts';
import { apply, convert } from '../../expr/elementwise.ts';
import type { Node } from '../../expr/node.ts';
import { broadcast, countsOf, reshape, scatter, slice, update, withUnitAxes } from '../../expr/views.ts';
import { flushIfDue } from '../../runtime/index.ts';
import { type Handle, checkAssignable, nodeOf, repoint } from '../operands/handle.ts';
import { storableNode } from '../operands/operand.ts';
import { activeTrace, tracerName } from '../operands/trace.ts';
import { gatherAxis } from './gathers.ts';
import type { Selection } from './indexing.ts';
import { type MergedPicks, mergePicks, pickedNodes } from './picks.ts';

const combiners = {
  addAssign: 'add',
  subAssign: 'sub',
  mulAssign: 'mul',
  divAssign: 'div',
} as const;

type Assignment = 'assign' | keyof typeof combiners;

function checkCombiner(operation: Assignment, dtype: DType): void {
  if (operation === 'divAssign' && !isInexact(dtype)) {
    throw new DTypeError(`divAssign: a quotient would be narrowed to ${dtype}: use x.assign(x.floorDiv(y)), or astype`);
  }
  if (operation === 'subAssign' && isBool(dtype)) {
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

/** The new elements. */
function combined(operation: Assignment, old: Node, value: Node): Node {
  return operation === 'assign' ? value : convert(apply(combiners[operation], old, value), old.dtype);
}

function scattered(operation: Assignment, region: Node, merged: MergedPicks, value: Node): Node {
  const { base, axis, positions, shape, restore } = merged;
  const values = reshape(fitted(operation, value, shape), base.shape.with(axis, positions.size));
  if (region.size === 0) return region;
  const part =
    operation === 'assign' ? values : combined(operation, gatherAxis(operation, base, positions, axis), values);
  return restore(scatter(base, positions, part, axis));
}

function throughPicks(operation: Assignment, region: Node, selection: Selection, value: Node): Node {
  const { picks } = selection;
  const nodes = pickedNodes('at', selection);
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
      const changed = combined(operation, region, values);
      return apply('where', mask, changed, region);
    }
  }
  if (picks.some((pick, i) => pick.isMask && nodes[i].traced)) {
    throw new LinfuseError(
      `${operation}: under ${tracerName()} a mask cannot be counted: give a value that broadcasts, or one of the tensor's whole shape`,
    );
  }
  return scattered(operation, region, mergePicks(operation, region, selection, nodes), value);
}

function withPart(operation: Assignment, base: Node, selection: Selection, value: Node): Node {
  const { ranges, shape, picks } = selection;
  const counts = countsOf(ranges);
  if (picks.length > 0)
    return update(base, ranges, reshape(throughPicks(operation, slice(base, ranges, shape), selection, value), counts));
  const part = withUnitAxes(fitted(operation, value, shape), counts);
  return update(base, ranges, operation === 'assign' ? part : combined(operation, slice(base, ranges, counts), part));
}

/** Assigns to a tensor, or to a part of it. An error in the arguments leaves it as it was. */
export function assign(operation: Assignment, target: Handle, given: unknown, selection?: Selection): void {
  const base = nodeOf(operation, target);
  checkAssignable(operation, target);
  checkCombiner(operation, base.dtype);
  const value = storableNode(operation, given, base.dtype, operation !== 'assign');
  const next = selection
    ? withPart(operation, base, selection, value)
    : combined(operation, base, fitted(operation, value, base.shape));
  repoint(operation, target, next);
  if (!activeTrace) flushIfDue(next);
}
