// An OBJ file, statement by statement and word by word. A backslash joins a line to the next, and # starts a comment.
import { ParseError, describeValue } from '../../core/errors.ts';
import { decodeText } from '../input/encoding.ts';
import { carriageReturn, endsLine, lineFeed } from '../input/line-ends.ts';
import { breakFloat32Tie, isFloat32Tie, parseNumber } from '../input/number.ts';

const [hash, minus, point, slash, zero, backslash] = Array.from('#-./0\\', (character) => character.charCodeAt(0));
/** More of a word than any valid one has, and all that is decoded. */
const longestWord = 2 ** 12;

const isBlank = (byte: number): boolean => byte === 0x20 || byte === 0x09 || byte === 0x0b || byte === 0x0c;

export class Statements {
  /** That of the current word. */
  line = 1;
  private readonly source: string;
  private readonly bytes: Uint8Array;
  /** The current word. */
  private start = 0;
  private end = 0;

  constructor(source: string, bytes: Uint8Array) {
    this.source = source;
    this.bytes = bytes;
  }

  /** Moves to the first word of the next statement, if there is one. */
  next(): boolean {
    if (this.end > 0) while (this.nextWord());
    while (!this.nextWord()) {
      if (this.end >= this.bytes.length) return false;
      this.passLine();
    }
    return true;
  }

  /** Moves to the next word of this statement, if there is one. */
  nextWord(): boolean {
    const { bytes } = this;
    let at = this.end;
    for (;;) {
      while (isBlank(bytes[at])) at++;
      if (!this.joinsLines(at)) break;
      this.end = at;
      this.passLine();
      at = this.end;
    }
    this.start = at;
    while (
      at < bytes.length &&
      !isBlank(bytes[at]) &&
      !endsLine(bytes[at]) &&
      bytes[at] !== hash &&
      !this.joinsLines(at)
    )
      at++;
    this.end = at;
    return at > this.start;
  }

  word(): string {
    return decodeText(this.bytes, this.start, Math.min(this.end, this.start + longestWord));
  }

  /** The word as a number. With `narrow`, it is rounded to float32, once. */
  number(narrow: boolean): number {
    const value = this.end - this.start > longestWord ? NaN : parseNumber(this.bytes, this.start, this.end, point);
    if (Number.isNaN(value)) return this.unusualNumber();
    const rounded = !narrow ? value : isFloat32Tie(value) ? breakFloat32Tie(this.word(), value) : Math.fround(value);
    if (Number.isFinite(rounded)) return rounded;
    const way = Number.isFinite(value) ? "float32: pass { dtype: 'float64' }" : 'float64';
    throw this.error(`${describeValue(this.word())} is too large for ${way}`);
  }

  /** The vertex of a word such as `7`, `7/2`, `7//3` or `7/2/3`. */
  corner(): number {
    const { bytes, end } = this;
    let vertex = 0;
    for (let at = this.start, part = 0; part < 3; at++, part++) {
      const sign = bytes[at] === minus ? -1 : 1;
      if (sign < 0) at++;
      const first = at;
      let value = 0;
      for (; at < end && bytes[at] >= zero && bytes[at] <= zero + 9; at++) value = 10 * value + bytes[at] - zero;
      if (at === first && (part === 0 || sign < 0)) break;
      if (part === 0) vertex = sign * value;
      if (at === end) return vertex;
      if (bytes[at] !== slash) break;
    }
    throw this.error(`${describeValue(this.word())} is not a corner, such as 7, 7/2, 7//3 or 7/2/3`);
  }

  error(cause: string, line: number = this.line): ParseError {
    return new ParseError(`${this.source} line ${line}: ${cause}`);
  }

  private unusualNumber(): number {
    const word = this.word();
    if (/^[+-]?inf(inity)?$/i.test(word)) return word[0] === '-' ? -Infinity : Infinity;
    if (/^[+-]?nan(\(ind\))?$/i.test(word)) return NaN;
    const hint = /^[+-]?\d*,\d/.test(word) ? ': the decimal mark must be a point, and spaces part the numbers' : '';
    throw this.error(`${describeValue(word)} is not a number${hint}`);
  }

  private joinsLines(position: number): boolean {
    const { bytes } = this;
    if (bytes[position] !== backslash) return false;
    let at = position + 1;
    while (isBlank(bytes[at])) at++;
    return at >= bytes.length || endsLine(bytes[at]);
  }

  /** Moves to the start of the next line. */
  private passLine(): void {
    const { bytes } = this;
    let at = this.end;
    while (at < bytes.length && !endsLine(bytes[at])) at++;
    if (at < bytes.length) this.line++;
    this.end = Math.min(at + (bytes[at] === carriageReturn && bytes[at + 1] === lineFeed ? 2 : 1), bytes.length);
  }
}
