// The lines after the header. Those in the usual spelling are read straight from bytes, and any other word by word.
import { describeValue } from '../../core/errors.ts';
import { allocate, viewOf } from '../input/bytes.ts';
import { decimalValue } from '../input/number.ts';
import { type Header, valuesPerEntry } from './header.ts';
import type { Lines } from './lines.ts';

/** The entries as the file has them. An array file has no indices, and a pattern no values. */
export interface Entries {
  /** Counted from 0. */
  readonly rows: Int32Array;
  readonly cols: Int32Array;
  /** The real parts, and for a complex file then the imaginary ones. */
  readonly parts: readonly Float64Array[];
}

const zero = 0x30;
const space = 0x20;
const tab = 0x09;
const lineFeed = 0x0a;
const carriageReturn = 0x0d;
const plus = 0x2b;
const minus = 0x2d;
const point = 0x2e;
const lowerE = 0x65;
/** The quick reader takes this many lines a call, since the engine optimizes short calls best. */
const linesPerCall = 2 ** 12;

/** Whether each of four bytes is a digit. */
const areDigits = (word: number): boolean => (((word + 0x46464646) | (word - 0x30303030)) & 0x80808080) === 0;

function valueOfDigits(word: number): number {
  const digits = word & 0x0f0f0f0f;
  const pairs = (Math.imul(digits, 2561) >>> 8) & 0x00ff00ff;
  return Math.imul(pairs, 6553601) >>> 16;
}

/**
 * Reads a plain decimal number into `target[index]` and gives the place after it, or -1 for any other spelling. A line
 * feed must follow within `bytes`, and three more bytes after that.
 */
function readValue(bytes: Uint8Array, view: DataView, start: number, target: Float64Array, index: number): number {
  const negative = Number(bytes[start] === minus);
  const first = start + negative;
  let at = first;
  let head = 0;
  let digit = bytes[at] - zero;
  for (; digit >>> 0 < 10; digit = bytes[++at] - zero) head = head * 10 + digit;
  if (at - first > 15) return -1;
  let digits = at - first;
  let tail = 0;
  let tailDigits = 0;
  let exponent = 0;
  if (digit === point - zero) {
    const fraction = ++at;
    let word = view.getInt32(at, true);
    for (; head < 1e11 && areDigits(word); word = view.getInt32((at += 4), true))
      head = head * 1e4 + valueOfDigits(word);
    if (areDigits(word)) {
      tail = valueOfDigits(word);
      tailDigits = 4;
      at += 4;
    }
    for (digit = bytes[at] - zero; digit >>> 0 < 10; digit = bytes[++at] - zero) {
      if (tailDigits === 0 && head < 1e14) head = head * 10 + digit;
      else if (++tailDigits > 9) return -1;
      else tail = (tail * 10 + digit) | 0;
    }
    exponent = fraction - at;
    digits -= exponent;
  }
  if (digits === 0) return -1;
  // E or D, in either case.
  if ((bytes[at] | 0x21) === lowerE) {
    const sign = bytes[++at];
    if (sign === minus || sign === plus) at++;
    const from = at;
    let power = 0;
    for (digit = bytes[at] - zero; digit >>> 0 < 10; digit = bytes[++at] - zero) power = (power * 10 + digit) | 0;
    if (at === from || at - from > 3) return -1;
    exponent += sign === minus ? -power : power;
  }
  const value = decimalValue(head, tail, tailDigits, exponent);
  target[index] = value * (1 - 2 * negative);
  return Number.isNaN(value) ? -1 : at;
}

class EntryReader {
  readonly entries: Entries;
  filled = 0;
  private readonly lines: Lines;
  private readonly header: Header;
  private readonly view: DataView;
  /** Lines that start before this end in a line feed, with room to read past it. */
  private readonly quickEnd: number;
  private readonly room: number;

  constructor(lines: Lines, header: Header) {
    const { bytes, source } = lines;
    const indexed = header.layout === 'coordinate';
    const values = valuesPerEntry(header.field);
    this.lines = lines;
    this.header = header;
    this.view = viewOf(bytes);
    this.quickEnd = bytes.length < 4 ? -1 : bytes.lastIndexOf(lineFeed, -4);
    // A number takes two bytes or more. If the header promises more than fit, the lines are only checked and counted.
    const fitting = (bytes.length - lines.position + 1) / (2 * (values + (indexed ? 2 : 0)));
    this.room = header.count <= fitting ? header.count : 0;
    const indices = (): Int32Array => allocate(source, 'int32', indexed ? this.room : 0) as Int32Array;
    const parts = Array.from({ length: values }, () => allocate(source, 'float64', this.room) as Float64Array);
    this.entries = { rows: indices(), cols: indices(), parts };
  }

  /** Reads some lines, and gives false if it stopped at one that it cannot read. */
  readQuickly(): boolean {
    const { view, quickEnd, header, lines } = this;
    const { bytes } = lines;
    const { rows, cols, parts } = this.entries;
    const [height, width] = header.shape;
    const indexed = header.layout === 'coordinate';
    const whole = header.field === 'integer';
    const last = Math.min(this.room, this.filled + linesPerCall);
    let filled = this.filled;
    let start = lines.position;
    nextLine: for (; filled < last && start < quickEnd; filled++) {
      let at = start;
      let byte = bytes[at];
      while (byte === space || byte === tab || (byte === lineFeed && at < quickEnd)) byte = bytes[++at];
      if (byte === lineFeed) break;
      if (indexed) {
        let row = 0;
        let from = at;
        for (; (byte - zero) >>> 0 < 10; byte = bytes[++at]) row = (row * 10 + byte - zero) | 0;
        if (at - from > 9 || row < 1 || row > height) break;
        while (byte === space || byte === tab) byte = bytes[++at];
        let column = 0;
        for (from = at; (byte - zero) >>> 0 < 10; byte = bytes[++at]) column = (column * 10 + byte - zero) | 0;
        if (at - from > 9 || column < 1 || column > width) break;
        rows[filled] = row - 1;
        cols[filled] = column - 1;
      }
      for (let part = 0; part < parts.length; part++) {
        if (byte !== space && byte !== tab && (indexed || part > 0)) break nextLine;
        while (byte === space || byte === tab) byte = bytes[++at];
        at = readValue(bytes, view, at, parts[part], filled);
        if (at < 0 || (whole && !Number.isInteger(parts[part][filled]))) break nextLine;
        byte = bytes[at];
      }
      while (byte === space || byte === tab || byte === carriageReturn) byte = bytes[++at];
      if (byte !== lineFeed) break;
      start = at + 1;
    }
    const progressed = filled > this.filled;
    this.filled = filled;
    lines.position = start;
    return progressed;
  }

  /** Reads one entry in any spelling, or says what is wrong with it. Gives false at the end of the file. */
  readCarefully(): boolean {
    const { lines, header, entries, filled } = this;
    const words = lines.next();
    if (!words) return false;
    if (filled === header.count)
      throw lines.error(`there are more entries than the ${filled} that the header promises`);
    const axes = header.layout === 'coordinate' ? ['row', 'column'] : [];
    const names = [...axes, ...[[], ['value'], ['real part', 'imaginary part']][entries.parts.length]];
    if (words.length !== names.length) {
      throw lines.error(
        `an entry of this ${header.field} ${header.layout} file is ${names.join(', ')}, not ${describeValue(words.join(' '))}`,
      );
    }
    const kept = filled < this.room;
    axes.forEach((name, axis) => {
      const index = lines.wholeNumber(`the ${name}`, words[axis]);
      if (index < 1 || index > header.shape[axis]) {
        throw lines.error(`${name} ${index} is out of range: the ${name}s are counted from 1 to ${header.shape[axis]}`);
      }
      if (kept) (axis === 0 ? entries.rows : entries.cols)[filled] = index - 1;
    });
    entries.parts.forEach((part, i) => {
      const value = lines.realNumber(words[axes.length + i]);
      if (header.field === 'integer' && !Number.isInteger(value)) {
        throw lines.error(`${value} is not an integer, as the banner says that the values are`);
      }
      if (kept) part[filled] = value;
    });
    this.filled++;
    return true;
  }
}

export function readEntries(lines: Lines, header: Header): Entries {
  const reader = new EntryReader(lines, header);
  while (reader.readQuickly() || reader.readCarefully());
  if (reader.filled === header.count) return reader.entries;
  throw lines.errorAtEnd(
    `the file ends after ${reader.filled} of the ${header.count} entries that the header promises: it is cut short, or the count is wrong`,
  );
}
