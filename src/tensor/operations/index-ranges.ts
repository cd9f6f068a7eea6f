// What becomes of an index that is out of range: an error, unless a mode says otherwise.
import { convertValue, isBool, isInteger, isLong, isNarrow, kindOf, rangeOf } from '../../core/dtype.ts';
import { DTypeError, IndexError } from '../../core/errors.ts';
import { checkChoice } from '../../core/options.ts';
import { type Shape, formatShape } from '../../core/shape.ts';
import { boundsOf, liesIn } from '../../expr/bounds.ts';
import { apply, convert } from '../../expr/elementwise.ts';
import { type IndexCheck, indexCheck, withChecks } from '../../expr/index-checks.ts';
import { constant } from '../../expr/leaves.ts';
import type { Node } from '../../expr/node.ts';
import { reduce } from '../../expr/reductions.ts';
import { reshape } from '../../expr/views.ts';
import { boundsOnHost } from '../../runtime/index.ts';
import { wholeArgument } from '../operands/checks.ts';
import { type Data, arrayNode, castData, readData } from '../operands/data.ts';
import { Handle } from '../operands/handle.ts';
import { type Operand, isHostNumber, isNode, operandOf } from '../operands/operand.ts';
import { derive, numberNode } from '../operands/trace.ts';

/** `'clip'` takes the nearest index that is in range. `'drop'` skips a write, and reads 0. */
export type IndexMode = 'raise' | 'clip' | 'drop';

/** The option of every operation that takes indices. */
export interface IndexOptions {
  /** For an index that is out of range. By default `'raise'`, with an `IndexError`. */
  mode?: IndexMode;
}

/** The indices that are allowed, both ends included, and what an error calls them. */
export interface IndexRange {
  readonly least: number;
  readonly greatest: number;
  readonly name: () => string;
}

export function modeArgument(operation: string, given: unknown): IndexMode {
  return given === undefined || given === null
    ? 'raise'
    : checkChoice<IndexMode>(operation, 'mode', given, ['raise', 'clip', 'drop']);
}

/** Negative indices count from the end. */
export function axisRange(shape: Shape, axis: number): IndexRange {
  return { least: -shape[axis], greatest: shape[axis] - 1, name: () => `axis ${axis} of ${formatShape(shape)}` };
}

/** The place along an axis that an index gives, counted from the front. The mode is not `'drop'`. */
export function positionOf(operation: string, given: unknown, shape: Shape, axis: number, mode: IndexMode): number {
  const fits = Number.isInteger(given) && (given as number) >= 0 && (given as number) < shape[axis];
  const index = fits ? (given as number) | 0 : hostIndex(operation, given, axisRange(shape, axis), mode);
  return index < 0 ? index + shape[axis] : index;
}

/** From 0 up to but without `count`. */
export function countRange(count: number, things: string): IndexRange {
  return { least: 0, greatest: count - 1, name: () => `${count} ${things}` };
}

export function checkInRange(operation: string, given: unknown, { least, greatest, name }: IndexRange): number {
  const index = wholeArgument(operation, 'an index', given);
  if (index >= least && index <= greatest) return index;
  throw new IndexError(`${operation}: index ${index} is out of range for ${name()}`);
}

/** An index that the host holds, as an `int32`. Only `'drop'` leaves one out of range. */
export function hostIndex(operation: string, given: unknown, range: IndexRange, mode: IndexMode): number {
  if (mode === 'raise' || range.greatest < range.least) return checkInRange(operation, given, range);
  const index = convertValue(wholeArgument(operation, 'an index', given), 'float64', 'int32');
  return mode === 'clip' ? Math.min(Math.max(index, range.least), range.greatest) : index;
}

export function hostIndices(operation: string, indices: Data, range: IndexRange, mode: IndexMode): Data {
  if (indices.wanted && isBool(indices.wanted))
    throw new DTypeError(`${operation}: indices are whole numbers, not booleans`);
  const values = indices.data;
  const data = new Int32Array(values.length);
  for (let i = 0; i < data.length; i++) data[i] = hostIndex(operation, values[i], range, mode);
  return { shape: indices.shape, dtype: 'int32', data, wanted: 'int32' };
}

function endsOf({ dtype }: Node, { least, greatest }: IndexRange): Node[] {
  return [kindOf(dtype) === 'unsigned' ? Math.max(least, 0) : least, greatest].map((end) => constant(end, dtype));
}

export function isInRange(indices: Node, range: IndexRange): Node {
  const [least, greatest] = endsOf(indices, range);
  return apply('and', apply('ge', indices, least), apply('le', indices, greatest));
}

/** The checks that have been made of each node, so that a loop which uses the same indices checks them once. */
const made = new WeakMap<Node, IndexCheck[]>();

function checkOf(operation: string, indices: Node, range: IndexRange): IndexCheck {
  const name = range.name();
  const known = made.get(indices) ?? [];
  const earlier = known.find((check) => check.operation === operation && check.range === name);
  if (earlier) return earlier;
  const strays = apply('where', isInRange(indices, range), constant(0, 'uint32'), convert(indices, 'uint32'));
  const fault = reshape(reduce('max', strays, [...indices.shape.keys()]), []);
  // A fault that folds to a constant still needs a value of its own.
  const check = indexCheck(
    { operation, range: name, signed: kindOf(indices.dtype) === 'signed' },
    withChecks(fault, []),
  );
  made.set(indices, [check, ...known.slice(0, 7)]);
  return check;
}

/** Kernels take indices of 32 bits. A 64-bit index that does not fit stays out of every range. */
function asWords(indices: Node): Node {
  const { dtype } = indices;
  if (isNarrow(dtype)) return convert(indices, 'int32');
  if (!isLong(dtype)) return indices;
  if (liesIn(boundsOf(indices), 'int32')) return convert(indices, 'int32');
  const ends = rangeOf('int32').map((end) => constant(end, dtype));
  return convert(apply('clamp', indices, ...ends), 'int32');
}

/** Integer indices under a mode. By default, whatever depends on them raises when it is read, if any is out of range. */
function withinRange(operation: string, indices: Node, range: IndexRange, mode: IndexMode): Node {
  if (indices.size === 0) return indices;
  if (range.greatest < range.least && mode !== 'drop')
    throw new IndexError(`${operation}: no index is in range for ${range.name()}`);
  if (mode !== 'raise') return mode === 'clip' ? apply('clamp', indices, ...endsOf(indices, range)) : indices;
  const [least, greatest] = boundsOf(indices, boundsOnHost);
  if (least >= range.least && greatest <= range.greatest) return indices;
  const check = checkOf(operation, indices, range);
  return check.fault ? withChecks(indices, [check]) : indices;
}

/** Indices as a user gave them. */
export function indicesArgument(operation: string, given: unknown, range: IndexRange, mode: IndexMode): Node {
  const isData = !(given instanceof Handle) && typeof given !== 'number';
  return indicesFrom(operation, isData ? readData(operation, given) : operandOf(operation, given), range, mode);
}

/** Those that the host holds are checked now, or under `jit` at each call. */
export function indicesFrom(operation: string, operand: Operand, range: IndexRange, mode: IndexMode): Node {
  if (isHostNumber(operand))
    return numberNode(
      derive([operand], (index) => hostIndex(operation, index, range, mode)),
      'int32',
    );
  if (!isNode(operand)) return arrayNode(castData(operation, hostIndices(operation, operand, range, mode), 'int32'));
  if (isInteger(operand.dtype)) return withinRange(operation, asWords(operand), range, mode);
  throw new DTypeError(
    `${operation}: indices are integers, not ${operand.dtype}: use { dtype: 'int32' } or astype('int32')`,
  );
}

/** What was read at some indices, with 0 for each that `'drop'` leaves out. The indices broadcast to the values. */
export function dropping(values: Node, indices: Node, range: IndexRange, mode: IndexMode): Node {
  return mode === 'drop' ? apply('where', isInRange(indices, range), values, constant(0, values.dtype)) : values;
}
