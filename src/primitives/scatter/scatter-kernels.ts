// Sums of slices by their targets. Floats are added in an order that the targets alone decide, so the bits repeat.
import { groupSizeOn } from '../../backends/groups.ts';
import { powerOfTwoBelow } from '../../core/counts.ts';
import { type DType, isFloat, isInteger, isLong } from '../../core/dtype.ts';
import { divide, inVectors, piecesIn } from '../../kernel/indices.ts';
import { type KernelArray, type NamedKernel, integers, localArray, writeKernel } from '../../kernel/named.ts';
import type { Value } from '../../kernel/value.ts';
import type { Launcher, Slot } from '../call.ts';
import { type Lines, extentOf } from '../lines.ts';
import { countLeading, halvingsOf } from '../search/binary-search.ts';
import { mergeSort } from '../sort/merge-sort.ts';

/** Terms of shape [outer, length, inner] go into sums of [outer, bins, inner]. A target equal to `bins` drops its slice. */
interface Scattering extends Lines {
  readonly dtype: DType;
  readonly bins: number;
  /** What a sum starts from: 0 or -0. */
  readonly zero: number;
  /** Whether one term stands for all. */
  readonly uniform: boolean;
}

interface Buffers {
  readonly targets: Slot;
  readonly terms: Slot;
  readonly sums: Slot;
}

const sizeScalars = { length: 'int32', inner: 'int32', bins: 'int32' } as const;
type Size = keyof typeof sizeScalars;

function termAt(terms: KernelArray, place: Value, uniform: boolean, lanes = 1): Value {
  return uniform ? terms.get(0).splat(lanes) : terms.get(place, lanes);
}

function fill(launcher: Launcher, dtype: DType, size: number, target: Slot, value: number): void {
  const { limits } = launcher;
  const [lanes, span] = limits.model === 'group' ? [1, 1] : [4, 4096];
  const kernel = writeKernel(
    { reads: {}, writes: { to: dtype }, scalars: { count: 'int32' }, groupSize: groupSizeOn(limits) },
    (k, { to, count }) => {
      const start = k.id('global').mul(span);
      k.for(start, start.add(count.sub(start).minimum(span)), lanes, (i) => to.set(i, k.literal(dtype, value, lanes)));
    },
  );
  launcher.launch(kernel, { to: target, count: size }, extentOf(limits, Math.ceil(size / span), size));
}

/** The longest `float32` sums that are taken one term after another. */
const longestRun = 64;

/** A part of a line has at least this many terms, and four for each of its sums. */
const shortestPart = 2 ** 16;
const mostParts = 16;

/** Adds up the sums of the parts in order, and rounds them to their type. */
function addParts(
  launcher: Launcher,
  working: DType,
  dtype: DType,
  buffers: Record<'totals' | 'sums', Slot>,
  size: number,
  parts: number,
): void {
  const span = 4096;
  const kernel = writeKernel(
    { reads: { totals: working }, writes: { sums: dtype }, scalars: integers('size', 'parts'), groupSize: 1 },
    (k, { totals, sums, size: count, parts: terms }) => {
      const start = k.id('global').mul(span);
      inVectors(start, start.add(count.sub(start).minimum(span)), 4, (i, lanes) => {
        const sum = k.variable(totals.get(i, lanes));
        k.for(1, terms, 1, (part) => sum.set(sum.get().add(totals.get(part.mad(count, i), lanes))));
        sums.set(i, sum.get().convert(dtype));
      });
    },
  );
  launcher.launch(kernel, { ...buffers, size, parts }, { groups: Math.ceil(size / span), work: 2 * parts * size });
}

/** An item owns a band of columns of the sums, and adds its terms in order. Few items cut long lines into parts, with sums of their own. */
function addInOrder(launcher: Launcher, scattering: Scattering, { targets, terms, sums }: Buffers): void {
  const { dtype, outer, length, inner, bins, zero, uniform } = scattering;
  const working = isFloat(dtype) && length > longestRun ? 'float64' : dtype;
  const band = 128;
  const kernel = writeKernel(
    {
      reads: { places: 'int32', from: dtype },
      writes: { totals: working },
      scalars: integers('count', 'width', 'slots', 'lines', 'span'),
      groupSize: 1,
    },
    (k, { places, from, totals, count, width, slots, lines, span }) => {
      const [copy, own] = divide(k.id('global'), piecesIn(width, band));
      const [part, line] = divide(copy, lines);
      const [start, first] = [own.mul(band), part.mul(span)];
      k.for(first, first.add(count.sub(first).minimum(span)), 1, (i) => {
        const target = places.get(i);
        const [term, total] = [line.mul(count).add(i), copy.mul(slots).add(target)];
        const add = (source: Value, sum: Value, lanes: number): void =>
          totals.set(sum, totals.get(sum, lanes).add(termAt(from, source, uniform, lanes).convert(working)));
        k.if(target.lt(slots), () => {
          if (inner === 1) return add(term, total, 1);
          inVectors(start, start.add(width.sub(start).minimum(band)), 4, (column, lanes) =>
            add(term.mul(width).add(column), total.mul(width).add(column), lanes),
          );
        });
      });
    },
  );
  const [size, items] = [outer * bins * inner, outer * Math.ceil(inner / band)];
  const most = Math.min(mostParts / items, (length * Math.min(inner, band)) / shortestPart, length / (4 * bins));
  const parts = powerOfTwoBelow(Math.max(most, 1));
  const totals = working === dtype && parts === 1 ? sums : launcher.scratch(working, parts * size);
  fill(launcher, working, parts * size, totals, zero);
  const sizes = { count: length, width: inner, slots: bins, lines: outer, span: Math.ceil(length / parts) };
  launcher.launch(
    kernel,
    { places: targets, from: terms, totals, ...sizes },
    { groups: parts * items, work: 8 * outer * length * inner },
  );
  if (totals !== sums) addParts(launcher, working, dtype, { totals, sums }, size, parts);
}

/** Integer sums that fit are gathered in each group's local memory first, where repeated targets cost little. */
const localSums = 2048;

function atomicKernel(
  { dtype, uniform }: Scattering,
  groupSize: number,
  perItem: number,
  locally: boolean,
): NamedKernel<'targets' | 'terms' | 'sums', Size | 'termCount' | 'sumCount'> {
  return writeKernel(
    {
      reads: { targets: 'int32', terms: dtype },
      writes: { sums: dtype },
      scalars: { ...sizeScalars, ...integers('termCount', 'sumCount') },
      groupSize,
    },
    (k, { targets, terms, sums, length, inner, bins, termCount, sumCount }) => {
      const self = k.id('local');
      const gathered = locally ? localArray(k, dtype, localSums) : sums;
      if (locally) {
        k.for(self, sumCount, groupSize, (i) => gathered.set(i, 0));
        k.barrier();
      }
      const first = k.id('group').mul(groupSize * perItem);
      k.for(self, termCount.sub(first).minimum(groupSize * perItem), groupSize, (i) => {
        const [slice, column] = divide(first.add(i), inner);
        const [line, position] = divide(slice, length);
        const target = targets.get(position);
        k.if(target.lt(bins), () => {
          gathered.atomic(
            'add',
            line.mul(bins).add(target).mul(inner).add(column),
            termAt(terms, first.add(i), uniform),
          );
        });
      });
      if (!locally) return;
      k.barrier();
      k.for(self, sumCount, groupSize, (i) => {
        const total = gathered.get(i);
        k.if(total.ne(0), () => void sums.atomic('add', i, total));
      });
    },
  );
}

function addAtomically(launcher: Launcher, scattering: Scattering, buffers: Buffers): void {
  const { dtype, outer, length, inner, bins } = scattering;
  const [termCount, sumCount] = [outer * length * inner, outer * bins * inner];
  const groupSize = groupSizeOn(launcher.limits);
  const locally = sumCount <= localSums;
  const perItem = locally ? 64 : 4;
  fill(launcher, dtype, sumCount, buffers.sums, 0);
  launcher.launch(
    atomicKernel(scattering, groupSize, perItem, locally),
    { ...buffers, length, inner, bins, termCount, sumCount },
    { groups: Math.ceil(termCount / (groupSize * perItem)), work: 8 * termCount },
  );
}

/**
 * Terms in the order of their targets are level 0 of a pyramid, in which each entry above is the sum of 16 below it. A
 * run of equal targets is then at most 30 entries of each level, however long it is.
 */
const fanBits = 4;
const fan = 2 ** fanBits;

/** Sums one level from the one below. An entry that spans several targets is never read, and is left out. */
function levelKernel(
  { dtype, uniform }: Scattering,
  groupSize: number,
): NamedKernel<'sorted' | 'order' | 'terms' | 'pyramid', Size | 'items' | 'height' | 'shift' | 'below' | 'offset'> {
  return writeKernel(
    {
      reads: { sorted: 'int32', order: 'int32', terms: dtype },
      writes: { pyramid: dtype },
      scalars: { ...sizeScalars, ...integers('items', 'height', 'shift', 'below', 'offset') },
      groupSize,
    },
    (k, { sorted, order, terms, pyramid, length, inner, items, height, shift, below, offset }) =>
      k.if(k.id('global').lt(items), () => {
        const [slice, column] = divide(k.id('global'), inner);
        const [line, entry] = divide(slice, length.shiftRight(shift));
        const placeOf = (row: Value): Value => line.mul(height).add(row).mul(inner).add(column);
        const sumOf = (term: (i: Value) => Value): void => {
          const parts = Array.from({ length: fan }, (_, i) => term(entry.mul(fan).add(i)));
          while (parts.length > 1) parts.push(parts.splice(0, 2).reduce((a, b) => a.add(b)));
          pyramid.set(placeOf(offset.add(entry)), parts[0]);
        };
        k.if(sorted.get(entry.shiftLeft(shift)).eq(sorted.get(entry.add(1).shiftLeft(shift).sub(1))), () =>
          k.if(
            shift.eq(fanBits),
            () => sumOf((i) => termAt(terms, line.mul(length).add(order.get(i)).mul(inner).add(column), uniform)),
            () => sumOf((i) => pyramid.get(placeOf(below.add(i)))),
          ),
        );
      }),
  );
}

/** Finds where the run of each target starts. */
function startKernel(groupSize: number): NamedKernel<'sorted' | 'starts', 'length' | 'bins' | 'halvings'> {
  const scalars = integers('length', 'bins', 'halvings');
  return writeKernel(
    { reads: { sorted: 'int32' }, writes: { starts: 'int32' }, scalars, groupSize },
    (k, { sorted, starts, length, bins, halvings }) => {
      const bin = k.id('global');
      k.if(bin.le(bins), () =>
        starts.set(
          bin,
          countLeading(length, halvings, (i) => sorted.get(i).lt(bin)),
        ),
      );
    },
  );
}

function runKernel(
  { dtype, zero, uniform }: Scattering,
  groupSize: number,
): NamedKernel<'starts' | 'order' | 'terms' | 'pyramid' | 'sums', Size | 'items' | 'height'> {
  return writeKernel(
    {
      reads: { starts: 'int32', order: 'int32', terms: dtype, pyramid: dtype },
      writes: { sums: dtype },
      scalars: { ...sizeScalars, ...integers('items', 'height') },
      groupSize,
    },
    (k, { starts, order, terms, pyramid, sums, length, inner, bins, items, height }) =>
      k.if(k.id('global').lt(items), () => {
        const [slice, column] = divide(k.id('global'), inner);
        const [line, bin] = divide(slice, bins);
        const total = k.variable(k.literal(dtype, zero));
        const [from, to] = [k.variable(starts.get(bin)), k.variable(starts.get(bin.add(1)))];
        /** Adds the entries at the ends of the run that make no whole entry above, and moves up a level. */
        const addEnds = (entry: (i: Value) => Value): void => {
          const [start, end] = [from.get(), to.get()];
          const low = start.add(
            start
              .neg()
              .bitAnd(fan - 1)
              .minimum(end.sub(start)),
          );
          const high = end.bitAnd(-fan).maximum(low);
          const part = k.variable(k.literal(dtype, zero));
          k.for(start, low, 1, (i) => part.set(part.get().add(entry(i))));
          k.for(high, end, 1, (i) => part.set(part.get().add(entry(i))));
          total.set(total.get().add(part.get()));
          from.set(low.shiftRight(fanBits));
          to.set(high.shiftRight(fanBits));
        };
        addEnds((i) => termAt(terms, line.mul(length).add(order.get(i)).mul(inner).add(column), uniform));
        const [offset, entries] = [k.variable(line.mul(height)), k.variable(length.shiftRight(fanBits))];
        k.while(
          () => from.get().lt(to.get()),
          () => {
            const level = offset.get();
            addEnds((i) => pyramid.get(level.add(i).mul(inner).add(column)));
            offset.set(level.add(entries.get()));
            entries.set(entries.get().shiftRight(fanBits));
          },
        );
        sums.set(k.id('global'), total.get());
      }),
  );
}

function addSorted(launcher: Launcher, scattering: Scattering, { targets, terms, sums }: Buffers): void {
  const { dtype, outer, length, inner, bins } = scattering;
  const { limits } = launcher;
  const groupSize = groupSizeOn(limits);
  const [sorted, order, starts] = [length, length, bins + 1].map((size) => launcher.scratch('int32', size));
  const sorting = { dtype: 'int32', rows: 1, length, descending: false, tracked: true } as const;
  mergeSort(launcher, sorting, targets, { values: sorted, positions: order });
  const search = { sorted, starts, length, bins, halvings: halvingsOf(length) };
  launcher.launch(startKernel(groupSize), search, extentOf(limits, bins + 1, 100 * bins));

  const levels: number[] = [];
  for (let entries = length >> fanBits; entries > 0; entries >>= fanBits) levels.push(entries);
  const height = levels.reduce((sum, entries) => sum + entries, 0);
  const pyramid = launcher.scratch(dtype, Math.max(outer * height * inner, 1));
  const common = { order, terms, pyramid, length, inner, bins, height };
  const kernel = levelKernel(scattering, groupSize);
  let [below, offset] = [0, 0];
  levels.forEach((entries, level) => {
    const items = outer * entries * inner;
    const sizes = { items, shift: (level + 1) * fanBits, below, offset };
    launcher.launch(kernel, { ...common, sorted, ...sizes }, extentOf(limits, items, fan * items));
    [below, offset] = [offset, offset + entries];
  });
  const items = outer * bins * inner;
  launcher.launch(
    runKernel(scattering, groupSize),
    { ...common, starts, sums, items },
    extentOf(limits, items, 30 * items),
  );
}

export function launchScatter(launcher: Launcher, scattering: Scattering): void {
  const [[targets, terms], [sums]] = [launcher.inputs, launcher.outputs];
  const inGroups = isInteger(scattering.dtype) && !isLong(scattering.dtype) ? addAtomically : addSorted;
  (launcher.limits.model === 'group' ? inGroups : addInOrder)(launcher, scattering, { targets, terms, sums });
}
