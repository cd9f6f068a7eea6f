// Reads text in a kernel at several places at once, one in each lane of a vector, so that no branch depends on a digit.
import { countUpTo } from '../../core/counts.ts';
import type { Builder, Variable } from '../../kernel/builder.ts';
import type { KernelArray } from '../../kernel/named.ts';
import type { Value } from '../../kernel/value.ts';

/** The words of four bytes that are looked at together. */
const wordsPerGroup = 3;
/** So many digits are exact in a float64. */
export const digitsPerGroup = 4 * wordsPerGroup;
/** The last of more digits could underflow when it is scaled. */
const mostDigits = 5 * digitsPerGroup;
/** How far past a line feed the text may be loaded. */
export const lookAheadBytes = digitsPerGroup + 4;

const code = (character: string): number => character.charCodeAt(0);
const inEachByte = (byte: number): number => byte * 0x01010101;
const zero = code('0');

/** All bits of the bytes that come before the first whose top bit is set. */
function beforeFlag(word: Value): Value {
  const flags = word.bitAnd(inEachByte(0x80));
  return flags.bitAnd(flags.bitcast('int32').neg().bitcast('uint32')).shiftRight(7).sub(1);
}

const leadingDigits = (word: Value): Value => beforeFlag(word.add(inEachByte(0x80 - 10)).bitOr(word));

/** All bits if the last byte of a mask is set, else none. */
const carried = (mask: Value): Value => mask.bitcast('int32').shiftRight(31).bitcast('uint32');
const sumOfBytes = (word: Value): Value => word.mul(inEachByte(1)).shiftRight(24).bitcast('int32');

/** The number that four digits spell, from the lowest byte up. */
function spelled(digits: Value): Value {
  const pairs = digits
    .mul(10 * 2 ** 8 + 1)
    .shiftRight(8)
    .bitAnd(0x00ff00ff);
  return pairs
    .mul(100 * 2 ** 16 + 1)
    .shiftRight(16)
    .bitcast('int32');
}

/** Digits with perhaps a point among them. They are `0.ddd… * 10^wholeDigits`. */
export interface Mantissa {
  readonly negative: Value;
  /** Whether there is a digit, and not too many. */
  readonly valid: Value;
  /** The first two groups of digits, filled up with zeros. */
  readonly head: Value;
  readonly tail: Value;
  /** What any later digits add to the tail: less than 1, and rounded a few times. */
  readonly fraction: Value;
  readonly wholeDigits: Value;
}

/** Places in text that is held four bytes to a word. None ever passes a line feed. */
export class Cursor {
  readonly at: Variable;
  /** The byte at each place, xor '0', which makes a digit its own value. It is stale after `pass`. */
  private readonly byte: Variable;
  private readonly k: Builder;
  private readonly text: KernelArray;

  constructor(k: Builder, text: KernelArray, start: Value) {
    this.k = k;
    this.text = text;
    this.at = k.variable(start);
    this.byte = k.variable(start);
    this.look(0);
  }

  is(character: string, ignoredBits: number = 0): Value {
    const byte = ignoredBits ? this.byte.get().bitOr(ignoredBits) : this.byte.get();
    return byte.eq((code(character) ^ zero) | ignoredBits);
  }

  isBlank(): Value {
    return this.is(' ').or(this.is('\t'));
  }

  /** Passes one byte in these lanes, without a look at the next. */
  pass(lanes: Value): void {
    this.at.set(this.at.get().add(lanes.convert('int32')));
  }

  advance(lanes: Value): void {
    this.pass(lanes);
    this.look(0);
  }

  skipBlanks(): void {
    this.k.while(
      () => this.isBlank().any(),
      () => this.advance(this.isBlank()),
    );
  }

  /** Of one to nine digits after any blanks, else -1. */
  index(): Value {
    return this.wholeNumber(this.lookAfterBlanks(2));
  }

  /** After its letter, in the lanes that are `marked` by one. In others it is 0. Gives also whether it has digits. */
  exponent(marked: Value): [power: Value, valid: Value] {
    this.advance(marked);
    const negative = this.is('-');
    this.pass(marked.and(negative.or(this.is('+'))));
    // The other lanes are at no digit, and so stay.
    const power = marked.select(this.wholeNumber(this.look(2)), 0);
    return [negative.select(power.neg(), power), power.ge(0)];
  }

  /** After any blanks. */
  mantissa(): Mantissa {
    const { k, at } = this;
    const [signedWord, ...laterWords] = this.lookAfterBlanks(wordsPerGroup);
    const negative = this.is('-');
    const signed = negative.or(this.is('+'));
    const start = at.get();
    const [digits, beforePoint] = [0, 0].map((count) => k.variable(this.constant('int32', count)));
    // Masks: whether the digits go on, and whether no point has been seen.
    const [reading, whole] = [0, 0].map(() => k.variable(this.constant('uint32', 0xffffffff)));
    const hasPoint = (): Value => beforePoint.get().le(digits.get()).and(whole.get().eq(0));

    const group = (given: readonly Value[]): Value => {
      // The text is read as if the point were not there.
      const wasWhole = whole.get();
      const joined = given.slice(0, wordsPerGroup).map((word) => k.variable(word));
      k.if(wasWhole.bitAnd(reading.get()).ne(0).any(), () => {
        let count = this.constant('uint32', 0);
        joined.forEach((word, i) => {
          const differs = given[i].bitXor(inEachByte(code('.') ^ zero));
          const before = beforeFlag(differs.sub(inEachByte(1)).bitAnd(differs.bitXor(0xffffffff))).bitAnd(whole.get());
          const later = given[i].shiftRight(8).bitOr(given[i + 1].shiftLeft(24));
          word.set(given[i].bitXor(given[i].bitXor(later).bitAnd(before.bitXor(wasWhole))));
          count = count.add(before.bitAnd(inEachByte(1)));
          whole.set(carried(before));
        });
        beforePoint.set(beforePoint.get().add(sumOfBytes(count)));
      });
      let count = this.constant('uint32', 0);
      const [first, second, third] = joined.map((variable) => {
        const word = variable.get();
        const kept = leadingDigits(word).bitAnd(reading.get());
        count = count.add(kept.bitAnd(inEachByte(1)));
        reading.set(carried(kept));
        return spelled(word.bitAnd(kept));
      });
      digits.set(digits.get().add(sumOfBytes(count)));
      at.set(start.add(digits.get()).add(hasPoint().convert('int32')));
      return first.mul(1e4).add(second).convert('float64').mul(1e4).add(third.convert('float64'));
    };
    const goesOn = (): Value => reading.get().ne(0).any();
    // A sign is read as a leading zero.
    const head = group([signed.select(signedWord.bitAnd(0xffffff00), signedWord), ...laterWords]);
    const [tail, fraction, weight] = [0, 0, 1].map((initial) => k.variable(this.constant('float64', initial)));
    k.if(goesOn(), () => {
      tail.set(group(this.look(wordsPerGroup)));
      k.while(goesOn, () => {
        weight.set(weight.get().div(10 ** digitsPerGroup));
        fraction.set(group(this.look(wordsPerGroup)).mad(weight.get(), fraction.get()));
      });
    });
    this.look(0);
    return {
      negative,
      valid: digits.get().gt(signed.convert('int32')).and(digits.get().le(mostDigits)),
      head,
      tail: tail.get(),
      fraction: fraction.get(),
      wholeDigits: digits.get().minimum(beforePoint.get()),
    };
  }

  /** Of one to nine digits, else -1. `words` are the next two, as `look` gives them. */
  private wholeNumber(words: readonly Value[]): Value {
    const { k, at, byte } = this;
    const start = at.get();
    const first = leadingDigits(words[0]);
    const second = leadingDigits(words[1]).bitAnd(carried(first));
    const length = sumOfBytes(first.bitAnd(inEachByte(1)).add(second.bitAnd(inEachByte(1))));
    // The digits move to the end of the two words, and so the byte after them to the start of the third.
    let [high, low, after] = words;
    for (const bytes of [4, 2, 1]) {
      const stays = length.neg().bitAnd(bytes).eq(0);
      const bits = 8 * bytes;
      const moved =
        bytes === 4
          ? [0, high, low]
          : [high.shiftLeft(bits), low.shiftLeft(bits).bitOr(high.shiftRight(32 - bits)), low.shiftRight(32 - bits)];
      [high, low, after] = [high, low, after].map((word, i) => stays.select(word, moved[i]));
    }
    const number = k.variable(spelled(high).mul(1e4).add(spelled(low)));
    at.set(start.add(length));
    byte.set(length.eq(0).select(words[0], after).bitAnd(255).bitcast('int32'));
    const isDigit = (): Value => byte.get().lt(10);
    k.while(
      () => isDigit().any(),
      () => {
        number.set(isDigit().select(number.get().mul(10).add(byte.get()), number.get()));
        this.advance(isDigit());
      },
    );
    return length.gt(0).and(at.get().sub(start).le(9)).select(number.get(), -1);
  }

  private lookAfterBlanks(count: number): Value[] {
    const words = this.look(count).map((word) => this.k.variable(word));
    this.k.if(this.isBlank().any(), () => {
      this.skipBlanks();
      this.look(count).forEach((word, i) => words[i].set(word));
    });
    return words.map((word) => word.get());
  }

  private constant(dtype: Value['dtype'], value: number): Value {
    return this.k.literal(dtype, value, this.at.get().lanes);
  }

  /** The next `count` words, and one of which the first byte is right. Their bytes are xor '0'. */
  private look(count: number): Value[] {
    const at = this.at.get();
    let words = countUpTo(count + 1).map((i) => this.text.get(at.shiftRight(2).add(i)).bitcast('uint32'));
    // Lanes cannot shift by different counts, but each can choose.
    for (const bytes of [2, 1]) {
      const stays = at.bitAnd(bytes).eq(0);
      words = words.map((word, i, all) => {
        const lowered = word.shiftRight(8 * bytes);
        return stays.select(word, i < count ? lowered.bitOr(all[i + 1].shiftLeft(32 - 8 * bytes)) : lowered);
      });
    }
    words = words.map((word) => word.bitXor(inEachByte(zero)));
    this.byte.set(words[0].bitAnd(255).bitcast('int32'));
    return words;
  }
}
