// NumPy's indices as text, such as `'1:-1, ::2'`. A loop may make a new text at each turn, so they are scanned by hand.
import { ParseError, describeValue } from '../../core/errors.ts';

/** Python's `start:stop:step`. Negative ends count from the end, and ends out of range are clipped. */
export interface Span {
  start?: number;
  stop?: number;
  step?: number;
}

export type TextEntry = number | Span | '...' | null;

const [plus, minus, zero, colon, comma] = Array.from('+-0:,', (character) => character.charCodeAt(0));

function isSpace(text: string, place: number): boolean {
  const code = text.charCodeAt(place);
  return code === 32 || ((code < 32 || code > 127) && /\s/.test(text[place]));
}

/** The place of the first such character from `start` on, or else `end`. */
function find(text: string, code: number, start: number, end: number): number {
  while (start < end && text.charCodeAt(start) !== code) start++;
  return start;
}

/** The whole number from `start` up to `end`: undefined for none, and NaN for any other text. */
function fieldOf(text: string, start: number, end: number): number | undefined {
  while (start < end && isSpace(text, start)) start++;
  while (start < end && isSpace(text, end - 1)) end--;
  if (start >= end) return undefined;
  const sign = text.charCodeAt(start);
  const first = sign === plus || sign === minus ? start + 1 : start;
  let value = end > first ? 0 : NaN;
  for (let i = first; i < end; i++) {
    const digit = text.charCodeAt(i) - zero;
    if (digit < 0 || digit > 9) return NaN;
    value = 10 * value + digit;
  }
  if (value > Number.MAX_SAFE_INTEGER) return Number(text.slice(start, end));
  return sign === minus ? 0 - value : value;
}

/** Undefined for the nothing that may follow the last comma. */
function parseEntry(operation: string, text: string, from: number, end: number): TextEntry | undefined {
  const first = find(text, colon, from, end);
  const start = fieldOf(text, from, first);
  if (first < end) {
    const second = find(text, colon, first + 1, end);
    const stop = fieldOf(text, first + 1, second);
    const step = fieldOf(text, second + 1, end);
    if (!Number.isNaN(start) && !Number.isNaN(stop) && !Number.isNaN(step)) return { start, stop, step };
  } else if (start === undefined ? from > 0 && end === text.length : !Number.isNaN(start)) return start;
  const part = text.slice(from, end).trim();
  if (part === '...') return part;
  if (part === 'None' || part === 'newaxis') return null;
  throw new ParseError(
    `${operation}: ${describeValue(part)} in ${describeValue(text)} is not an index: ` +
      'write a whole number, start:stop:step, ... or None',
  );
}

/** Writes the entries of a text into a list from place `count` on, and gives the place after them. */
export function parseText(operation: string, text: string, entries: unknown[], count: number): number {
  for (let start = 0, end = 0; start <= text.length; start = end + 1) {
    end = find(text, comma, start, text.length);
    const entry = parseEntry(operation, text, start, end);
    if (entry !== undefined) entries[count++] = entry;
  }
  return count;
}
