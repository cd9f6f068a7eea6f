// The kernel that reads entries in their usual spelling. An item reads one span of lines, and stops at any other line.
import type { Builder, Variable } from '../../kernel/builder.ts';
import { type KernelArray, type NamedKernel, writeKernel } from '../../kernel/named.ts';
import type { Value } from '../../kernel/value.ts';
import { maxExponent } from '../input/number.ts';
import { type Header, valuesPerEntry } from './header.ts';

const code = (character: string): number => character.charCodeAt(0);

/** A place in text that is held four bytes to a word. The line feed that ends every span stops every scan. */
class Cursor {
  readonly at: Variable;
  /** The byte at that place. */
  private readonly byte: Variable;
  private readonly k: Builder;
  private readonly text: KernelArray;

  constructor(k: Builder, text: KernelArray, start: Value) {
    this.k = k;
    this.text = text;
    this.at = k.variable(start);
    this.byte = k.variable(start);
    this.advance(0);
  }

  is(character: string, ignoredBits: number = 0): Value {
    return (ignoredBits ? this.byte.get().bitOr(ignoredBits) : this.byte.get()).eq(code(character) | ignoredBits);
  }

  advance(bytes: number | Value = 1): void {
    const at = this.at.get().add(bytes);
    this.at.set(at);
    this.byte.set(this.text.get(at.shiftRight(2)).shiftRight(at.bitAnd(3).shiftLeft(3)).bitAnd(255));
  }

  /** Gives whether there were any. */
  skipBlanks(): Value {
    const start = this.at.get();
    this.k.while(
      () => this.is(' ').or(this.is('\t')),
      () => this.advance(),
    );
    return this.at.get().gt(start);
  }

  /** Gives whether it was a minus. */
  skipSign(): Value {
    const negative = this.is('-');
    this.advance(negative.or(this.is('+')).convert('int32'));
    return negative;
  }

  /** Gives how many there were. */
  eachDigit(take: (digit: Value) => void): Value {
    const start = this.at.get();
    this.k.loop(() => {
      const digit = this.byte.get().sub(code('0'));
      this.k.if(digit.bitcast('uint32').gt(9), () => this.k.break());
      take(digit);
      this.advance();
    });
    return this.at.get().sub(start);
  }

  /** Takes digits four at a time, for as long as they come so and are `wanted`. */
  eachFourDigits(wanted: () => Value, take: (number: Value) => void): void {
    const { k, text } = this;
    k.while(wanted, () => {
      const at = this.at.get();
      const shift = at.bitAnd(3).shiftLeft(3).bitcast('uint32');
      const [low, high] = [0, 1].map((next) => text.get(at.shiftRight(2).add(next)).bitcast('uint32'));
      const word = low.shiftRight(shift).bitOr(high.shiftLeft(1).shiftLeft(shift.bitXor(31)));
      k.if(word.add(0x46464646).bitOr(word.sub(0x30303030)).bitAnd(0x80808080).ne(0), () => k.break());
      const pairs = word
        .bitAnd(0x0f0f0f0f)
        .mul(10 * 2 ** 8 + 1)
        .shiftRight(8)
        .bitAnd(0x00ff00ff);
      take(
        pairs
          .mul(100 * 2 ** 16 + 1)
          .shiftRight(16)
          .bitcast('int32'),
      );
      this.at.set(at.add(4));
    });
    this.advance(0);
  }

  /** Of one to nine digits, else -1. */
  wholeNumber(): Value {
    const number = this.k.variable(this.k.literal('int32', 0));
    const digits = this.eachDigit((digit) => number.set(number.get().mul(10).add(digit)));
    return digits.gt(0).and(digits.le(9)).select(number.get(), -1);
  }
}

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
  const negative = cursor.skipSign();
  // The digits are head * scale + tail, each exact. More than thirty are dropped.
  const [head, tail, scale] = [0, 0, 1].map((initial) => k.variable(k.literal('float64', initial)));
  const exponent = k.variable(k.literal('int32', 0));
  const append = (target: Variable, factor: number, digits: Value): void =>
    target.set(target.get().mul(factor).add(digits.convert('float64')));
  const takeDigit = (digit: Value): void => {
    const extendTail = (): void => (append(tail, 10, digit), scale.set(scale.get().mul(10)));
    k.if(
      head.get().lt(1e14),
      () => append(head, 10, digit),
      () => k.if(scale.get().lt(1e15), extendTail, () => exponent.set(exponent.get().add(1))),
    );
  };
  const digits = k.variable(cursor.eachDigit(takeDigit));
  k.if(cursor.is('.'), () => {
    const start = cursor.at.get().add(1);
    cursor.at.set(start);
    cursor.eachFourDigits(
      () => head.get().lt(1e11),
      (number) => append(head, 1e4, number),
    );
    cursor.eachDigit(takeDigit);
    const places = cursor.at.get().sub(start);
    digits.set(digits.get().add(places));
    exponent.set(exponent.get().sub(places));
  });
  // E or D, in either case.
  k.if(cursor.is('e', 0x21), () => {
    cursor.advance();
    const small = cursor.skipSign();
    const power = cursor.wholeNumber();
    require(power.ge(0));
    exponent.set(exponent.get().add(small.select(power.neg(), power)));
  });
  require(digits.get().gt(0).and(exponent.get().abs().le(maxExponent)));

  const shifted = head.get().mul(scale.get());
  const high = shifted.add(tail.get());
  const low = tail
    .get()
    .sub(high.sub(shifted))
    .add(productError(head.get(), scale.get(), shifted));
  const slot = exponent.get().add(maxExponent).shiftLeft(1);
  const [power, powerRest] = [powers.get(slot), powers.get(slot.add(1))];
  const product = high.mul(power);
  const rest = productError(high, power, product).add(high.mul(powerRest).add(low.mul(power)));
  const margin = product.mul(2 ** -90);
  const value = product.add(rest.add(margin));
  require(value.eq(product.add(rest.sub(margin))));
  return value.mul(negative.convert('float64').mul(-2).add(1));
}

type LineKernel = NamedKernel<
  'text' | 'bounds' | 'powers' | 'indices' | 'values' | 'ends',
  'room' | 'height' | 'width'
>;

/**
 * Item `i` reads the text from `bounds[i]` to `bounds[i + 1]`. In `indices` and `values` it has two stretches of `room`
 * each: rows and columns, real and imaginary parts. In `ends` it leaves how many entries it read, and where it stopped.
 */
export function lineKernel({ layout, field }: Pick<Header, 'layout' | 'field'>): LineKernel {
  const signature = {
    reads: { text: 'int32', bounds: 'int32', powers: 'float64' },
    writes: { indices: 'int32', values: 'float64', ends: 'int32' },
    scalars: { room: 'int32', height: 'int32', width: 'int32' },
    groupSize: 1,
  } as const;
  return writeKernel(signature, (k, { text, bounds, powers, indices, values, ends, room, height, width }) => {
    const span = k.id('global');
    const end = bounds.get(span.add(1));
    const count = k.variable(k.literal('int32', 0));
    const start = k.variable(bounds.get(span));
    const require = (holds: Value): void => k.if(holds.not(), () => k.break());
    const placeOf = (stretch: number): Value => span.mul(2).add(stretch).mul(room).add(count.get());

    const readEntry = (cursor: Cursor): void => {
      const lengths = layout === 'coordinate' ? [height, width] : [];
      lengths.forEach((length, axis) => {
        if (axis > 0) require(cursor.skipBlanks());
        const index = cursor.wholeNumber();
        require(index.gt(0).and(index.le(length)));
        indices.set(placeOf(axis), index.sub(1));
      });
      for (let part = 0; part < valuesPerEntry(field); part++) {
        if (lengths.length + part > 0) require(cursor.skipBlanks());
        const value = readNumber(k, cursor, powers, require);
        if (field === 'integer') require(value.eq(value.trunc()));
        values.set(placeOf(part), value);
      }
      cursor.skipBlanks();
    };
    k.while(
      () => start.get().lt(end).and(count.get().lt(room)),
      () => {
        const cursor = new Cursor(k, text, start.get());
        cursor.skipBlanks();
        const filled = cursor.is('\n').or(cursor.is('\r')).not();
        k.if(filled, () => readEntry(cursor));
        k.if(cursor.is('\r'), () => cursor.advance());
        require(cursor.is('\n'));
        count.set(count.get().add(filled.convert('int32')));
        start.set(cursor.at.get().add(1));
      },
    );
    ends.set(span.mul(2), count.get());
    ends.set(span.mul(2).add(1), start.get());
  });
}
