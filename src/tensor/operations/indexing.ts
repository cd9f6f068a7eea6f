// What NumPy's indices select.
import { isBool } from '../../core/dtype.ts';
import { ShapeError, describeValue } from '../../core/errors.ts';
import { checkOptions } from '../../core/options.ts';
import { type Shape, checkLimits, formatShape, mixed, sameShape, sharedShape } from '../../core/shape.ts';
import type { Node, ViewAxis } from '../../expr/node.ts';
import { type Range, readsOf, view, wholeAxis } from '../../expr/views.ts';
import { wholeArgument } from '../operands/checks.ts';
import { type Data, readData } from '../operands/data.ts';
import { Handle } from '../operands/handle.ts';
import { isRecord } from '../operands/structure.ts';
import {
  type IndexMode,
  type IndexOptions,
  type IndexRange,
  axisRange,
  hostIndices,
  modeArgument,
  positionOf,
} from './index-ranges.ts';
import { type Span, type TextEntry, parseText } from './index-text.ts';

export type { Span };

/** NumPy's text such as `'1:-1, ::2'`, a number (which drops its axis), a span, or `null` for a new axis. */
export type Index = string | number | Span | null;

/** An array of positions along one axis, or a mask over several. */
export interface Picker {
  readonly source: Handle | Data;
  readonly isMask: boolean;
  /** The first axis of the selection's shape that it indexes, and how many. */
  readonly place: number;
  readonly rank: number;
  /** What its indices must fit, unless it is a mask. */
  readonly range: IndexRange;
}

export interface Selection {
  /** One for each axis. Axes that a pick indexes are taken whole, or not at all where a mask's is empty. */
  readonly ranges: readonly Range[];
  /** The shape of those ranges, without the axes that numbers drop and with the new ones. */
  readonly shape: Shape;
  readonly picks: readonly Picker[];
  /** Whether a span comes between two numbers or picks, which makes NumPy put the picks' axes first. */
  readonly separated: boolean;
  readonly mode: IndexMode;
  /** Kept by `sliced`. */
  reads: readonly ViewAxis[] | undefined;
}

type ArrayEntry = { readonly source: Handle | Data; readonly isMask: boolean; readonly shape: Shape };
type Entry = TextEntry | ArrayEntry;

function entryOf(operation: string, given: unknown, takesArrays: boolean): Entry {
  if (typeof given === 'number' || given === null) return given;
  if (isRecord(given)) return checkOptions<Span>(operation, given, ['start', 'stop', 'step']);
  if (!(given instanceof Handle) && !Array.isArray(given) && !ArrayBuffer.isView(given)) {
    throw new ShapeError(
      `${operation}: an index is a number, text such as '1:-1' or { start, stop, step }, not ${describeValue(given)}`,
    );
  }
  if (!takesArrays) {
    throw new ShapeError(
      `${operation}: an array or a tensor is not an index here: use take(indices, axis), index or dynamicSlice, ` +
        'and give several axes as several arguments',
    );
  }
  if (given instanceof Handle) return { source: given, isMask: isBool(given.dtype), shape: given.node.shape };
  const source = readData(operation, given);
  return { source, isMask: isBool(source.wanted ?? source.dtype), shape: source.shape };
}

function isArrayEntry(entry: Entry): entry is ArrayEntry {
  return typeof entry === 'object' && entry !== null && (entry as Partial<ArrayEntry>).source !== undefined;
}

function rankOf(entry: Entry): number {
  if (entry === null || typeof entry === 'string') return 0;
  return isArrayEntry(entry) && entry.isMask ? entry.shape.length : 1;
}

/** A position counted from the front. */
export function checkIndex(operation: string, given: unknown, shape: Shape, axis: number): number {
  return positionOf(operation, given, shape, axis, 'raise');
}

/** An end of a span, counted from the front and clipped. `low` is -1 for a span that runs backwards, and otherwise 0. */
function clippedEnd(operation: string, what: string, given: number, length: number, low: number): number {
  const end = given === Infinity || given === -Infinity ? given : wholeArgument(operation, what, given);
  if (end < 0) return end + length < low ? low : end + length;
  return end > length + low ? length + low : end;
}

function rangeOfSpan(operation: string, span: Span, length: number): Range {
  const step = wholeArgument(operation, 'step', span.step ?? 1);
  if (step === 0) throw new ShapeError(`${operation}: a step cannot be 0`);
  const low = step > 0 ? 0 : -1;
  const start = clippedEnd(operation, 'start', span.start ?? (step > 0 ? 0 : length), length, low);
  const stop = clippedEnd(operation, 'stop', span.stop ?? (step > 0 ? length : -length - 1), length, low);
  const count = step === 1 ? stop - start : Math.ceil((stop - start) / step);
  return { start: count > 0 ? start : 0, step: count > 1 ? step : 1, count: count > 0 ? count : 0 };
}

function entriesOf(operation: string, whole: Shape, index: readonly unknown[], takesArrays: boolean): readonly Entry[] {
  // A list that starts empty would grow by far more than it needs.
  const entries = Array<Entry>(whole.length);
  let count = 0;
  for (let i = 0; i < index.length; i++) {
    const given = index[i];
    if (typeof given === 'string') count = parseText(operation, given, entries, count);
    else entries[count++] = entryOf(operation, given, takesArrays);
  }
  while (entries.length > count) entries.pop();
  return entries;
}

/** The number of axes that `...` stands for, whether it is written or is implied at the end. */
function unindexedAxes(operation: string, whole: Shape, entries: readonly Entry[]): number {
  let indexed = 0;
  let ellipses = 0;
  for (let i = 0; i < entries.length; i++) {
    indexed += rankOf(entries[i]);
    if (typeof entries[i] === 'string') ellipses++;
  }
  if (indexed > whole.length) {
    throw new ShapeError(`${operation}: an index of ${indexed} axes is too long for ${formatShape(whole)}`);
  }
  if (ellipses > 1) throw new ShapeError(`${operation}: ... may come only once`);
  return whole.length - indexed;
}

function selectedRank(whole: Shape, entries: readonly Entry[], mode: IndexMode): number {
  let rank = whole.length;
  for (let i = 0; i < entries.length; i++) {
    if (entries[i] === null) rank++;
    else if (typeof entries[i] === 'number' && mode !== 'drop') rank--;
  }
  return rank;
}

const noPicks: readonly Picker[] = [];

function pickerOf(
  operation: string,
  entry: ArrayEntry,
  whole: Shape,
  axis: number,
  place: number,
  mode: IndexMode,
): Picker {
  const { isMask } = entry;
  if (isMask && entry.shape.some((length, i) => length !== whole[axis + i] && length !== 0)) {
    throw new ShapeError(
      `${operation}: a mask of ${formatShape(entry.shape)} does not fit ${formatShape(whole)} at axis ${axis}`,
    );
  }
  const range = axisRange(whole, axis);
  const source =
    isMask || entry.source instanceof Handle ? entry.source : hostIndices(operation, entry.source, range, mode);
  return { source, isMask, place, rank: rankOf(entry), range };
}

/** A loop uses each index of numbers and text several times. Indexed by a hash, and a selection replaces any other in its slot. */
const recent = Array<{ whole: Shape; index: readonly unknown[]; selection: Selection } | undefined>(64).fill(undefined);

/** Undefined for an index with other entries. */
function slotOf(index: readonly unknown[]): number | undefined {
  let hash = 0;
  for (let i = 0; i < index.length; i++) {
    const given = index[i];
    if (typeof given === 'number') hash = mixed(hash, given + 1);
    else if (typeof given !== 'string') return undefined;
    else for (let place = 0; place < given.length; place++) hash = mixed(hash, given.charCodeAt(place));
  }
  return hash >>> 26;
}

function isSameIndex(a: readonly unknown[], b: readonly unknown[]): boolean {
  let same = a.length === b.length;
  for (let i = 0; same && i < a.length; i++) same = a[i] === b[i];
  return same;
}

/** What an index selects from a shape. It may keep the list. */
export function select(operation: string, whole: Shape, index: readonly unknown[], takesArrays: boolean): Selection {
  const slot = slotOf(index);
  const known = slot === undefined ? undefined : recent[slot];
  if (known && sameShape(known.whole, whole) && isSameIndex(known.index, index)) return known.selection;
  const selection = selectUnlimited(operation, whole, index, takesArrays);
  checkLimits(operation, selection.shape);
  if (slot !== undefined) recent[slot] = { whole, index, selection };
  return selection;
}

/** As `select`, for a shape that no one tensor has to hold. */
export function selectUnlimited(
  operation: string,
  whole: Shape,
  index: readonly unknown[],
  takesArrays: boolean,
): Selection {
  const last = index[index.length - 1];
  const options =
    takesArrays && isRecord(last) && 'mode' in last ? checkOptions<IndexOptions>(operation, last, ['mode']) : undefined;
  const mode = modeArgument(operation, options?.mode);
  const entries = entriesOf(operation, whole, options ? index.slice(0, -1) : index, takesArrays);
  let unindexed = unindexedAxes(operation, whole, entries);

  const ranges = Array<Range>(whole.length);
  const shape = Array<number>(selectedRank(whole, entries, mode));
  let picks = noPicks;
  let axis = 0;
  let kept = 0;
  let runs = 0;
  let inRun = false;
  for (let place = 0; place < entries.length || unindexed > 0; place++) {
    const given = place < entries.length ? entries[place] : '...';
    // A number that may have to be dropped picks, as an array of no axes does.
    const entry =
      typeof given === 'number' && mode === 'drop'
        ? { source: readData(operation, given), isMask: false, shape: [] }
        : given;
    const picking = typeof entry === 'number' || isArrayEntry(entry);
    if (picking && !inRun) runs++;
    inRun = picking;
    if (entry === null) shape[kept++] = 1;
    else if (typeof entry === 'string') {
      for (; unindexed > 0; unindexed--, axis++) ranges[axis] = wholeAxis((shape[kept++] = whole[axis]));
    } else if (typeof entry === 'number') {
      ranges[axis] = { start: positionOf(operation, entry, whole, axis, mode), step: 1, count: 1 };
      axis++;
    } else if (!isArrayEntry(entry)) {
      ranges[axis] = rangeOfSpan(operation, entry, whole[axis]);
      shape[kept++] = ranges[axis++].count;
    } else {
      picks = [...picks, pickerOf(operation, entry, whole, axis, kept, mode)];
      for (const length of entry.isMask ? entry.shape : [whole[axis]])
        ranges[axis++] = wholeAxis((shape[kept++] = length));
    }
  }
  return { ranges, shape: sharedShape(shape), picks, separated: runs > 1, mode, reads: undefined };
}

/** The ranges of a selection, in its shape. */
export function sliced(source: Node, selection: Selection): Node {
  return view(source, selection.shape, (selection.reads ??= readsOf(selection.ranges, selection.shape)));
}
