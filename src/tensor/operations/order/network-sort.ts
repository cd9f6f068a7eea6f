// Sorting many short rows of 32-bit values where vectors are what gives speed: one row in each lane, through Batcher's
// merge exchange (Knuth, The Art of Computer Programming, algorithm 5.2.2M).
import { countUpTo, powerOfTwoAbove } from '../../../core/counts.ts';
import { type KernelArray, integers, privateArray, writeKernel } from '../../../kernel/named.ts';
import type { Value } from '../../../kernel/value.ts';
import type { Launcher, Slot } from '../../operands/primitive.ts';
import type { Sorting } from './keys.ts';

const lanes = 8;
const longestRow = 2048;

export function suitsNetwork({ dtype, rows, length, tracked }: Sorting): boolean {
  return !tracked && dtype !== 'float64' && dtype !== 'bool' && rows >= lanes && length <= longestRow;
}

/** Signed words in the order of the values. Unlike a key, this tells -0 from 0, and so can be undone. */
function encode(value: Value): Value {
  const bits = value.bitcast('int32');
  if (value.dtype !== 'float32') return value.dtype === 'int32' ? bits : bits.bitXor(-0x80000000);
  return value.isNaN().select(0x7fc00000, bits.bitXor(bits.shiftRight(31).bitAnd(0x7fffffff)));
}

function decode(word: Value, dtype: Sorting['dtype']): Value {
  if (dtype === 'float32') return word.bitXor(word.shiftRight(31).bitAnd(0x7fffffff)).bitcast(dtype);
  return dtype === 'int32' ? word : word.bitXor(-0x80000000).bitcast(dtype);
}

/** `top` is half the least power of two that is at least `length`. */
function mergeExchange(words: KernelArray, length: Value, top: Value): void {
  const k = words.builder;
  const halving = (end: Value | number, body: (power: Value) => void): void => {
    const power = k.variable(top);
    k.while(
      () => power.get().gt(end),
      () => (body(power.get()), power.set(power.get().shiftRight(1))),
    );
  };
  /** Orders each pair `distance` apart whose first has `bit` as `set` has. */
  const exchange = (bit: Value, set: Value | number, distance: Value): void => {
    const [first, end] = [k.variable(bit.bitAnd(set)), length.sub(distance)];
    const clear = bit.bitXor(set).bitXor(-1);
    k.while(
      () => first.get().lt(end),
      () => {
        const [low, high] = [first.get().mul(lanes), first.get().add(distance).mul(lanes)];
        const [a, b] = [words.get(low, lanes), words.get(high, lanes)];
        words.set(low, a.minimum(b));
        words.set(high, a.maximum(b));
        first.set(first.get().bitOr(bit).add(1).bitOr(set).bitAnd(clear));
      },
    );
  };
  halving(0, (bit) => {
    exchange(bit, 0, bit);
    halving(bit, (power) => exchange(bit, bit, power.sub(bit)));
  });
}

/** Puts the zeros of a sorted row back in the order in which they came, since 0 and -0 tie. */
function restoreZeros(source: KernelArray, values: KernelArray, start: Value, length: Value): void {
  const k = source.builder;
  const next = k.variable(start);
  k.while(
    () => values.get(next.get()).ne(0),
    () => next.set(next.get().add(1)),
  );
  k.for(start, start.add(length), 1, (i) =>
    k.if(source.get(i).eq(0), () => {
      values.set(next.get(), source.get(i));
      next.set(next.get().add(1));
    }),
  );
}

export function networkSort(launcher: Launcher, sorting: Sorting, from: Slot, to: Slot): void {
  const { dtype, descending } = sorting;
  const kernel = writeKernel(
    {
      reads: { source: dtype },
      writes: { values: dtype },
      scalars: integers('rows', 'length', 'top'),
      groupSize: 1,
    },
    (k, { source, values, rows, length, top }) => {
      const words = privateArray(k, 'int32', lanes * longestRow);
      // Lanes past the last row repeat it.
      const starts = countUpTo(lanes).map((lane) =>
        k.id('global').mul(lanes).add(lane).minimum(rows.sub(1)).mul(length),
      );
      const directed = (word: Value): Value => (descending ? word.bitXor(-1) : word);
      const negativeZeros = k.variable(k.literal('bool', 0, lanes));
      k.for(0, length, 1, (i) => {
        const word = encode(source.get(k.pack(starts).add(i)));
        if (dtype === 'float32') negativeZeros.set(negativeZeros.get().or(word.eq(-1)));
        words.set(i.mul(lanes), directed(word));
      });
      mergeExchange(words, length, top);
      k.for(0, length, 1, (i) =>
        values.set(k.pack(starts).add(i), decode(directed(words.get(i.mul(lanes), lanes)), dtype)),
      );
      if (dtype !== 'float32') return;
      const found = negativeZeros.get();
      starts.forEach((start, lane) => k.if(found.lane(lane), () => restoreZeros(source, values, start, length)));
    },
  );
  const { rows, length } = sorting;
  const sizes = { rows, length, top: powerOfTwoAbove(length) >> 1 };
  launcher.launch(
    kernel,
    { source: from, values: to, ...sizes },
    { groups: Math.ceil(rows / lanes), work: 30 * rows * length },
  );
}
