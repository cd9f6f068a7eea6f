// The kernel that reads entries in their usual spelling. A lane reads one span of lines, and stops at any other line.
import { countUpTo } from '../../core/counts.ts';
import type { Builder } from '../../kernel/builder.ts';
import { type KernelArray, type NamedKernel, writeKernel } from '../../kernel/named.ts';
import type { Value } from '../../kernel/value.ts';
import { maxExponent } from '../input/number.ts';
import { Cursor, digitsPerGroup } from './cursor.ts';
import { type Header, valuesPerEntry } from './header.ts';

export const spansPerItem = 4;

/** What rounding took from `product`, which is a * b (Dekker 1971). */
function productError(a: Value, b: Value, product: Value): Value {
  const [[aHigh, aLow], [bHigh, bLow]] = [a, b].map((factor) => {
    const split = factor.mul(2 ** 27 + 1);
    const high = split.sub(split.sub(factor));
    return [high, factor.sub(high)];
  });
  return aHigh.mul(bHigh).sub(product).add(aHigh.mul(bLow)).add(aLow.mul(bHigh)).add(aLow.mul(bLow));
}

/** A decimal number, rounded as `parseNumber` does it. `require` is given what must hold for the result to be right. */
function readNumber(k: Builder, cursor: Cursor, powers: KernelArray, require: (holds: Value) => void): Value {
  const { negative, valid, head, tail, fraction, wholeDigits } = cursor.mantissa();
  const exponent = k.variable(wholeDigits.sub(2 * digitsPerGroup));
  // E or D, in either case.
  const marked = cursor.is('e', 0x21);
  k.if(marked.any(), () => {
    const [power, hasDigits] = cursor.exponent(marked);
    require(hasDigits);
    exponent.set(exponent.get().add(power));
  });
  const bounded = exponent.get().minimum(maxExponent).maximum(-maxExponent);
  require(valid.and(bounded.eq(exponent.get())));

  const scale = k.literal('float64', 10 ** digitsPerGroup, head.lanes);
  const shifted = head.mul(scale);
  const high = shifted.add(tail);
  const low = tail
    .sub(high.sub(shifted))
    .add(productError(head, scale, shifted))
    .add(fraction);
  const slot = bounded.add(maxExponent).shiftLeft(1);
  const [power, powerRest] = [powers.get(slot), powers.get(slot.add(1))];
  const product = high.mul(power);
  const rest = productError(high, power, product).add(high.mul(powerRest).add(low.mul(power)));
  const margin = product.mul(2 ** -90).add(fraction.mul(power).mul(2 ** -48));
  const value = product.add(rest.add(margin));
  require(value.eq(product.add(rest.sub(margin))));
  return negative.select(value.neg(), value);
}

export type LineArray = 'text' | 'bounds' | 'powers' | 'indices' | 'values' | 'ends';
type LineKernel = NamedKernel<LineArray, 'room' | 'height' | 'width'>;

/**
 * Span `i` is the text from `bounds[i]` to `bounds[i + 1]`. In `indices` and `values` it has two stretches of `room`
 * each: rows and columns, real and imaginary parts. In `ends` it gets how many entries were read, and where that stopped.
 */
export function lineKernel({ layout, field }: Pick<Header, 'layout' | 'field'>): LineKernel {
  const signature = {
    reads: { text: 'int32', bounds: 'int32', powers: 'float64' },
    writes: { indices: 'int32', values: 'float64', ends: 'int32' },
    scalars: { room: 'int32', height: 'int32', width: 'int32' },
    groupSize: 1,
  } as const;
  return writeKernel(signature, (k, { text, bounds, powers, indices, values, ends, room, height, width }) => {
    const first = k.id('global').mul(spansPerItem);
    const span = k.pack(countUpTo(spansPerItem).map((lane) => first.add(lane)));
    const end = bounds.get(span.add(1));
    const count = k.variable(k.literal('int32', 0, spansPerItem));
    const start = k.variable(bounds.get(span));
    const reading = k.variable(start.get().lt(end));
    const placeOf = (stretch: number): Value => span.mul(2).add(stretch).mul(room).add(count.get());

    /** Gives whether it was one. If not, what it stored after the last entry means nothing. */
    const readEntry = (cursor: Cursor): Value => {
      const valid = k.variable(k.literal('bool', 1, spansPerItem));
      const require = (holds: Value): void => valid.set(valid.get().and(holds));
      const separate = (): void => (require(cursor.isBlank()), cursor.pass(cursor.isBlank()));
      const lengths = layout === 'coordinate' ? [height, width] : [];
      lengths.forEach((length, axis) => {
        if (axis > 0) separate();
        const index = cursor.index();
        require(index.gt(0).and(index.le(length)));
        indices.set(placeOf(axis), index.sub(1));
      });
      for (let part = 0; part < valuesPerEntry(field); part++) {
        if (lengths.length + part > 0) separate();
        const value = readNumber(k, cursor, powers, require);
        if (field === 'integer') require(value.eq(value.trunc()));
        values.set(placeOf(part), value);
      }
      cursor.skipBlanks();
      return valid.get();
    };
    const isEmpty = (from: Value): Value => {
      const cursor = new Cursor(k, text, from);
      cursor.skipBlanks();
      return cursor.is('\n').or(cursor.is('\r'));
    };
    k.while(
      () => reading.get().any(),
      () => {
        // A lane that is done waits at its last line feed.
        const from = reading.get().select(start.get(), end.sub(1));
        const cursor = new Cursor(k, text, from);
        const valid = readEntry(cursor);
        k.if(cursor.is('\r').any(), () => cursor.advance(cursor.is('\r')));
        const [whole, next] = [reading.get().and(cursor.is('\n')), cursor.at.get().add(1)];
        const settle = (): void => {
          const passed = whole.and(valid.or(isEmpty(from)));
          count.set(count.get().add(passed.and(valid).convert('int32')));
          start.set(passed.select(next, start.get()));
          reading.set(passed.and(next.lt(end)));
        };
        // The usual case has a branch of its own, so that the next lines need not wait for these numbers' rounding.
        k.if(whole.and(valid).and(next.lt(end)).not().any(), settle, () => {
          count.set(count.get().add(1));
          start.set(next);
        });
      },
    );
    ends.set(span.mul(2), count.get());
    ends.set(span.mul(2).add(1), start.get());
  });
}
