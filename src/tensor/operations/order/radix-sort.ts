// Sorting where items work alone: long rows digit by digit from the lowest, and short ones by counting or insertion.
import { countUpTo } from '../../../core/counts.ts';
import { bytesPerElement, isFloat } from '../../../core/dtype.ts';
import { divide, inVectors } from '../../../kernel/indices.ts';
import { type KernelArray, type NamedKernel, privateArray, writeKernel } from '../../../kernel/named.ts';
import type { Value } from '../../../kernel/value.ts';
import type { Launcher, Slot } from '../../operands/primitive.ts';
import { type Sorting, type Tracked, ifTracked, keptLength, keyOf, precedes } from './keys.ts';

/** The longest rows in which each element is compared with every other. */
const longestRanked = 96;
/** The elements that a selection looks at together. */
const screened = 8;
/** The elements of a row that one item takes. */
export const chunkLength = 2 ** 16;

const chunkScalars = { length: 'int32', span: 'int32', chunks: 'int32' } as const;
const digitScalars = { ...chunkScalars, word: 'int32', shift: 'int32', buckets: 'int32' } as const;
type DigitScalar = keyof typeof digitScalars;

function chunkOf({
  length,
  span,
  chunks,
}: Record<keyof typeof chunkScalars, Value>): Record<'row' | 'chunk' | 'start' | 'end', Value> {
  const [row, chunk] = divide(length.builder.id('global'), chunks);
  const start = row.mul(length).add(chunk.mul(span));
  return { row, chunk, start, end: start.add(length.sub(chunk.mul(span)).minimum(span)) };
}

/** Visits each element of this item's chunk, with the place of the item's counter for its digit. */
function forEachDigit(
  source: KernelArray,
  sizes: Record<DigitScalar, Value>,
  descending: boolean,
  visit: (place: Value, counter: Value) => void,
): void {
  const { word, shift, buckets } = sizes;
  const { start, end } = chunkOf(sizes);
  const counters = source.builder.id('global').mul(buckets);
  inVectors(start, end, 4, (place, lanes) => {
    const [high, low] = keyOf(source.get(place, lanes), descending);
    const bits = (low ? word.eq(0).select(low, high) : high).shiftRight(shift.bitcast('uint32')).bitcast('int32');
    const digits = bits.bitAnd(buckets.sub(1)).add(counters);
    for (const lane of countUpTo(lanes)) visit(place.add(lane), digits.lane(lane));
  });
}

function countKernel({ dtype, descending }: Sorting): NamedKernel<'source' | 'counts', DigitScalar> {
  return writeKernel(
    { reads: { source: dtype }, writes: { counts: 'int32' }, scalars: digitScalars, groupSize: 1 },
    (k, { source, counts, ...sizes }) => {
      const first = k.id('global').mul(sizes.buckets);
      k.for(first, first.add(sizes.buckets), 4, (counter) => counts.set(counter, k.literal('int32', 0, 4)));
      forEachDigit(source, sizes, descending, (_, counter) => counts.set(counter, counts.get(counter).add(1)));
    },
  );
}

/** Turns a row's counts into the place where each chunk's elements with each digit go. */
function offsetKernel(): NamedKernel<'counts', 'length' | 'chunks' | 'buckets'> {
  return writeKernel(
    { writes: { counts: 'int32' }, scalars: { length: 'int32', chunks: 'int32', buckets: 'int32' }, groupSize: 1 },
    (k, { counts, length, chunks, buckets }) => {
      const first = k.id('global').mul(chunks).mul(buckets);
      const next = k.variable(k.id('global').mul(length));
      k.for(first, first.add(buckets), 1, (digit) =>
        k.for(digit, first.add(chunks.mul(buckets)), buckets, (counter) => {
          const [offset, count] = [next.get(), counts.get(counter)];
          counts.set(counter, offset);
          next.set(offset.add(count));
        }),
      );
    },
  );
}

function moveKernel(
  { dtype, descending, tracked }: Sorting,
  isFirst: boolean,
): NamedKernel<'source' | 'origins' | 'counts' | 'values' | 'positions', DigitScalar> {
  return writeKernel(
    {
      reads: { source: dtype, ...ifTracked(tracked && !isFirst, 'origins') },
      writes: { counts: 'int32', values: dtype, ...ifTracked(tracked, 'positions') },
      scalars: digitScalars,
      groupSize: 1,
    },
    (_, { source, origins, counts, values, positions, ...sizes }) => {
      const rowStart = chunkOf(sizes).row.mul(sizes.length);
      forEachDigit(source, sizes, descending, (place, counter) => {
        const target = counts.get(counter);
        counts.set(counter, target.add(1));
        values.set(target, source.get(place));
        if (tracked) positions.set(target, isFirst ? place.sub(rowStart) : origins.get(place));
      });
    },
  );
}

/** An item finds the place of 8 elements of its row at a time, by counting those that come before each. */
function rankKernel({ dtype, descending, tracked }: Sorting): NamedKernel<'source' | 'values' | 'positions', 'length'> {
  const lanes = 8;
  return writeKernel(
    {
      reads: { source: dtype },
      writes: { values: dtype, ...ifTracked(tracked, 'positions') },
      scalars: { length: 'int32' },
      groupSize: 1,
    },
    (k, { source, values, positions, length }) => {
      const start = k.id('global').mul(length);
      const words = countUpTo(bytesPerElement(dtype) / 4).map(() => privateArray(k, 'int32', longestRanked));
      const ranks = privateArray(k, 'int32', longestRanked);
      // As signed words, which every processor compares in one step.
      k.for(0, length, lanes, (i) =>
        keyOf(source.get(start.add(i), lanes), descending).forEach((word, part) =>
          words[part].set(i, word.bitcast('int32').bitXor(-0x80000000)),
        ),
      );
      const offsets = k.pack(countUpTo(lanes).map((lane) => k.literal('int32', lane)));
      k.for(0, length, lanes, (i) => {
        const own = words.map((array) => array.get(i, lanes));
        const rank = k.variable(k.literal('int32', 0, lanes));
        const countOver = (from: Value | number, to: Value, test: (other: Value[], j: Value) => Value): void =>
          k.for(from, to, 1, (j) => {
            const other = words.map((array) => array.get(j));
            rank.set(rank.get().add(test(other, j).convert('int32')));
          });
        const after = i.add(lanes).minimum(length);
        countOver(0, i, (other) => precedes(own, other).not());
        countOver(i, after, (other, j) =>
          j.sub(i).lt(offsets).select(precedes(own, other).not(), precedes(other, own)),
        );
        countOver(after, length, (other) => precedes(other, own));
        ranks.set(i, rank.get());
      });
      k.for(0, length, 1, (i) => {
        const target = start.add(ranks.get(i));
        values.set(target, source.get(start.add(i)));
        if (tracked) positions.set(target, i);
      });
    },
  );
}

/** `keyBits` promises that keys differ in their lowest so many bits alone. */
export function radixSort(launcher: Launcher, sorting: Sorting, source: Slot, target: Tracked, keyBits: number): void {
  const { dtype, rows, length, tracked } = sorting;
  const size = rows * length;
  if (length <= longestRanked) {
    const buffers = { source, ...(target as Required<Tracked>) };
    return launcher.launch(rankKernel(sorting), { ...buffers, length }, { groups: rows, work: size * (length + 8) });
  }
  const wordBits = Math.min(keyBits, 32);
  const digitsPerWord = Math.ceil(wordBits / (length < 4096 ? 8 : 11));
  const digitBits = Math.max(Math.ceil(wordBits / digitsPerWord), 2);
  const passes = digitsPerWord * Math.ceil(keyBits / 32);
  const [chunks, buckets] = [Math.ceil(length / chunkLength), 2 ** digitBits];
  const counts = launcher.scratch('int32', rows * chunks * buckets);
  const spare =
    passes === 1
      ? target
      : { values: launcher.scratch(dtype, size), positions: tracked ? launcher.scratch('int32', size) : undefined };
  const [count, offset] = [countKernel(sorting), offsetKernel()] as const;
  const moves = [moveKernel(sorting, true), moveKernel(sorting, false)];
  const extent = { groups: rows * chunks, work: 8 * size };
  let from = { values: source } as Required<Tracked>;
  for (let pass = 0; pass < passes; pass++) {
    const to = ((passes - pass) % 2 === 1 ? target : spare) as Required<Tracked>;
    const digit = { word: Math.floor(pass / digitsPerWord), shift: (pass % digitsPerWord) * digitBits };
    const common = { source: from.values, counts, length, span: chunkLength, chunks, buckets, ...digit };
    launcher.launch(count, common, extent);
    launcher.launch(offset, common, { groups: rows, work: 4 * rows * chunks * buckets });
    launcher.launch(moves[Math.min(pass, 1)], { ...common, origins: from.positions, ...to }, extent);
    from = to;
  }
}

/** Gives the first `keep` elements of each sorted chunk, by inserting each element that beats the last of them. */
export function selectInChunks(
  launcher: Launcher,
  sorting: Sorting,
  { span, keep }: { span: number; keep: number },
  source: Slot,
  target: Tracked,
): void {
  const { dtype, rows, length, descending } = sorting;
  const kernel = writeKernel(
    {
      reads: { from: dtype },
      writes: { values: dtype, positions: 'int32' },
      scalars: { ...chunkScalars, wanted: 'int32', kept: 'int32' },
      groupSize: 1,
    },
    (k, { from: elements, values, positions, wanted, kept, ...sizes }) => {
      const { row, chunk, start, end } = chunkOf(sizes);
      const best = row.mul(kept).add(chunk.mul(wanted));
      const numberAt = (array: KernelArray, place: Value, lanes?: number): Value =>
        array.get(place, lanes).convert(dtype === 'bool' ? 'int32' : dtype);
      // The order of keys, which a processor finds sooner from the values. NaN is above all others.
      const beats = (a: Value, b: Value): Value => {
        const [low, high] = descending ? [b, a] : [a, b];
        return isFloat(dtype) ? low.ge(high).or(low.isNaN()).not() : low.lt(high);
      };
      const insert = (place: Value, vacant: Value): void => {
        const value = numberAt(elements, place);
        const hole = k.variable(vacant);
        k.while(
          () => hole.get().gt(best),
          () => {
            const previous = hole.get().sub(1);
            k.if(beats(value, numberAt(values, previous)).not(), () => k.break());
            for (const array of [values, positions]) array.set(previous.add(1), array.get(previous));
            hole.set(previous);
          },
        );
        values.set(hole.get(), elements.get(place));
        positions.set(hole.get(), place.sub(row.mul(sizes.length)));
      };
      const full = start.add(end.sub(start).minimum(wanted));
      const last = best.add(wanted).sub(1);
      k.for(start, full, 1, (place) => insert(place, best.add(place.sub(start))));
      const offer = (from: Value, to: Value): void =>
        k.for(from, to, 1, (place) =>
          k.if(beats(numberAt(elements, place), numberAt(values, last)), () => insert(place, last)),
        );
      // Most runs hold nothing that beats the last, which one comparison of vectors shows.
      const rest = full.add(end.sub(full).bitAnd(-screened));
      k.for(full, rest, screened, (first) => {
        const open = beats(numberAt(elements, first, screened), numberAt(values, last));
        k.if(open.any(), () => offer(first, first.add(screened)));
      });
      offer(rest, end);
    },
  );
  const chunks = Math.ceil(length / span);
  const sizes = { length, span, chunks, wanted: keep, kept: keptLength(length, span, keep) };
  const extent = { groups: rows * chunks, work: 8 * rows * length };
  launcher.launch(kernel, { from: source, ...(target as Required<Tracked>), ...sizes }, extent);
}
