// The turns of a loop mostly share their operations, which are then quick to compare and cost the collector nothing. Only
// speed may depend on that: each table is indexed by a hash, and an operation replaces any other in its slot.
import { mixed, sameShape } from '../core/shape.ts';
import type { Operation, OperationOf, Reducer, ViewAxis } from './node.ts';

const slotBits = 8;
const tableOf = <Kind extends Operation['kind']>(): (OperationOf<Kind> | undefined)[] =>
  Array(2 ** slotBits).fill(undefined);
const [views, updates, reductions] = [tableOf<'view'>(), tableOf<'update'>(), tableOf<'reduce'>()];
const concats: Operation[] = [];

/** Such a start is seldom the same in the next turn, and would push out the operations that are. */
const isFar = (start: number): boolean => start > 16;
const slotOf = (hash: number): number => hash >>> (32 - slotBits);

function hashOf(seed: number, values: readonly number[]): number {
  for (let i = 0; i < values.length; i++) seed = mixed(seed, values[i]);
  return seed;
}

function sameReads(a: readonly ViewAxis[], b: readonly ViewAxis[]): boolean {
  if (a === b || a.length !== b.length) return a === b;
  for (let i = 0; i < a.length; i++) {
    const { start, step, axis, moving } = a[i];
    const other = b[i];
    if (start !== other.start || step !== other.step || axis !== other.axis || moving !== other.moving) return false;
  }
  return true;
}

export function viewOperation(axes: readonly ViewAxis[]): Operation {
  let hash = axes.length;
  for (let i = 0; i < axes.length; i++) {
    if (isFar(axes[i].start)) return { kind: 'view', axes };
    hash = mixed(mixed(hash, axes[i].start), 8 * axes[i].step + axes[i].axis);
  }
  const known = views[slotOf(hash)];
  return known && sameReads(known.axes, axes) ? known : (views[slotOf(hash)] = { kind: 'view', axes });
}

export function updateOperation(start: readonly number[], step: readonly number[]): Operation {
  if (start.some(isFar)) return { kind: 'update', start, step };
  const slot = slotOf(hashOf(hashOf(1, start), step));
  const known = updates[slot];
  const isSame = known && sameShape(known.start, start) && sameShape(known.step, step);
  return isSame ? known : (updates[slot] = { kind: 'update', start, step });
}

export function reduceOperation(reducer: Reducer, axes: readonly number[]): Operation {
  const slot = slotOf(
    hashOf(mixed(reducer.length, 256 * reducer.charCodeAt(0) + reducer.charCodeAt(reducer.length - 1)), axes),
  );
  const known = reductions[slot];
  const isSame = known?.reducer === reducer && sameShape(known.axes, axes);
  return isSame ? known : (reductions[slot] = { kind: 'reduce', reducer, axes });
}

export function concatOperation(axis: number): Operation {
  return (concats[axis] ??= { kind: 'concat', axis });
}
