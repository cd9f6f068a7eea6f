// A Matrix Market file, line by line and word by word. Lines are counted only for an error.
import { ParseError, describeValue } from '../../core/errors.ts';
import { decodeText } from '../input/encoding.ts';
import { carriageReturn, endsLine, lineFeed } from '../input/line-ends.ts';

const percent = 0x25;
/** More of a word or a line than any valid one has, and all that is decoded. */
const longestWord = 2 ** 12;
const mostWords = 8;

const isBlank = (byte: number): boolean => byte === 0x20 || (byte >= 0x09 && byte <= 0x0d);

export class Lines {
  readonly bytes: Uint8Array;
  /** What errors call the file. */
  readonly source: string;
  /** Where reading goes on. */
  position = 0;
  /** A place in the line that was read last. */
  private current = 0;

  constructor(source: string, bytes: Uint8Array) {
    this.source = source;
    this.bytes = bytes;
  }

  /** The words of the next line that has any, or undefined at `end`. A comment has none, unless it is wanted. */
  next(end: number = this.bytes.length, withComment: boolean = false): string[] | undefined {
    const { bytes } = this;
    const words: string[] = [];
    let at = this.position;
    while (at < end && !(words.length > 0 && endsLine(bytes[at]))) {
      if (isBlank(bytes[at])) at++;
      else if ((bytes[at] === percent && !withComment) || words.length === mostWords) {
        while (at < bytes.length && !endsLine(bytes[at])) at++;
      } else {
        this.current = at;
        while (at < bytes.length && !isBlank(bytes[at])) at++;
        if (at - this.current > longestWord) throw this.error(`a word of ${at - this.current} characters is too long`);
        words.push(decodeText(bytes, this.current, at));
      }
    }
    this.position = Math.min(at + 1, end);
    return words.length > 0 ? words : undefined;
  }

  /** An error in the line that was read last. */
  error(cause: string): ParseError {
    return new ParseError(`${this.place()}: ${cause}`);
  }

  /** An error in the last line that is not blank. */
  errorAtEnd(cause: string): ParseError {
    this.current = this.bytes.findLastIndex((byte) => !isBlank(byte));
    return this.error(cause);
  }

  place(): string {
    const { bytes, current } = this;
    let line = 1 + this.linesBefore();
    for (let at = 0; at < current; at++) {
      if (bytes[at] === lineFeed || (bytes[at] === carriageReturn && bytes[at + 1] !== lineFeed)) line++;
    }
    return `${this.source} line ${line}`;
  }

  /** The lines of the file that come before `bytes`. */
  protected linesBefore(): number {
    return 0;
  }

  wholeNumber(what: string, word: string): number {
    // Tools that write every column as a float give 1.0 or 1.000e+00.
    const value = /^\+?\d+(\.\d*)?(e\+?\d+)?$/i.test(word) ? Number(word) : NaN;
    if (Number.isInteger(value)) return value;
    throw this.error(`${what}, ${describeValue(word)}, is not a whole number from 0 up`);
  }

  /** A finite number as JavaScript spells it. Fortran marks the exponent with D, or with nothing if it has three digits. */
  plainNumber(word: string): string | undefined {
    const [, digits, exponent, bare] =
      /^([+-]?(?:\d+(?:\.\d*)?|\.\d+))(?:[ed]([+-]?\d+)|([+-]\d{3}))?$/i.exec(word) ?? [];
    return digits && `${digits}e${exponent ?? bare ?? 0}`;
  }

  /** As C or Fortran writes it. */
  realNumber(word: string): number {
    const plain = this.plainNumber(word);
    if (plain) return Number(plain);
    if (/^[+-]?inf(inity)?$/i.test(word)) return word[0] === '-' ? -Infinity : Infinity;
    if (/^[+-]?nan$/i.test(word)) return NaN;
    const hint = /^[+-]?\d*,\d/.test(word) ? ': the decimal mark must be a point' : '';
    throw this.error(`${describeValue(word)} is not a number${hint}`);
  }
}
