// What the text of a cell means, where it is more than a plain number.
import { notATime } from '../input/dates.ts';
import type { CsvOptions } from './options.ts';

export type DecimalMark = '.' | ',';

/** `figures` have digits and no letters, yet are no number: a date, a price, a mistyped number. So is #DIV/0!. */
export type CellKind = 'empty' | 'missing' | 'number' | 'figures' | 'text';

/** Longer text is not tried as a number in any but the plain spelling. */
export const maxSpelledLength = 1024;

const missingWords = /^(n\/?a|n\.a\.|#n\/?a|<na>|[+-]?nan|null|none|missing|\\n|\?|\.)$/i;
const infinity = /^([+-]?)(?:inf|infinity|∞)$/i;
/** Thousands stand in threes behind one kind of separator, or with commas as in India: 12,34,567. */
const spellings: Readonly<Record<DecimalMark, RegExp>> = {
  '.': /^([+-]?)(\d*|[1-9]\d{0,2}([, '])\d{3}(?:\3\d{3})*|[1-9]\d?(?:,\d\d)+,\d{3})(?:\.(\d*))?(e[+-]?\d+|d[+-]\d+)?$/i,
  ',': /^([+-]?)(\d*|[1-9]\d{0,2}([. '])\d{3}(?:\3\d{3})*)(?:,(\d+))?(e[+-]?\d+)?$/i,
};

/** Without blanks and invisible marks around it. */
export function trimCell(text: string): string {
  const invisible = (index: number): boolean => text[index] === '\0' || /[\s\u200b\u200e\u200f]/.test(text[index]);
  let start = 0;
  let end = text.length;
  while (start < end && invisible(start)) start++;
  while (end > start && invisible(end - 1)) end--;
  return text.slice(start, end);
}

/** Typographic and full-width characters as ASCII. Not NFKC, which would make 102 of 10². */
function toAscii(text: string): string {
  if (/^[ -~]*$/.test(text)) return text;
  return text
    .replace(/[\uff01-\uff5e]/g, (wide) => String.fromCharCode(wide.charCodeAt(0) - 0xfee0))
    .replace(/[\u2010-\u2013\u2212]/g, '-')
    .replace(/[\u00a0\u2007\u2009\u202f]/g, ' ')
    .replaceAll('\u2019', "'");
}

/** A trimmed cell's number as JavaScript spells it, or undefined where it is none with this decimal mark. */
export function plainSpelling(text: string, mark: DecimalMark): string | undefined {
  if (text.length > maxSpelledLength) return undefined;
  const ascii = toAscii(text);
  const parts = spellings[mark].exec(ascii);
  if (!parts) return infinity.test(ascii) ? ascii.replace(infinity, '$1Infinity') : undefined;
  const [, sign, whole, , fraction = '', exponent = ''] = parts;
  if (!whole && !fraction) return undefined;
  // Fortran writes the exponent of a double with a D.
  return `${sign}${whole.replace(/\D/g, '')}.${fraction}${exponent.replace(/d/i, 'e')}`;
}

/** Whether a trimmed cell is a number with either decimal mark. */
export function isNumber(text: string): boolean {
  return plainSpelling(text, '.') !== undefined || plainSpelling(text, ',') !== undefined;
}

/** Whether a trimmed cell is a number with a currency, a percent sign, brackets, a bound or a trailing minus. */
export function isAmount(text: string): boolean {
  if (text.length > 64) return false;
  const bare = toAscii(text).replace(/^[-+(<>≤≥~\p{Sc} ]+|[-)%‰\p{Sc} ]+$/gu, '');
  return /\d/.test(bare) && isNumber(bare);
}

/** The cells that stand for no value. */
export class MissingValues {
  /** Those that the user listed which are numbers, so that -999 also matches -999.0. */
  readonly numbers = new Set<number>();
  private readonly words = new Set<string>(['']);

  constructor(listed: CsvOptions['missing'] = []) {
    for (const word of [listed].flat().map((item) => trimCell(String(item)))) {
      this.words.add(word);
      if (word !== '' && !Number.isNaN(Number(word))) this.numbers.add(Number(word));
    }
  }

  /** Among labels, "NA" and "None" may be meant, so only an empty cell and what the user listed are missing. */
  amongLabels(text: string): boolean {
    return this.words.has(text);
  }

  amongNumbers(text: string): boolean {
    return this.words.has(text) || missingWords.test(text) || text === notATime;
  }
}

export function kindOf(text: string, missing: MissingValues): CellKind {
  if (text === '') return 'empty';
  if (/^-?\d+(\.\d+)?$/.test(text) || isNumber(text)) return 'number';
  if (missing.amongNumbers(text)) return 'missing';
  if (/^#[A-Z]{3,}(\/0)?[!?]$/.test(text)) return 'figures';
  return /\d/.test(text) && !/\p{L}/u.test(text) ? 'figures' : 'text';
}
