// The banner and the size line (Boisvert, Pozo and Remington 1996, "The Matrix Market exchange formats").
import { describeValue } from '../../core/errors.ts';
import { maxSize } from '../../core/shape.ts';
import type { Lines } from './lines.ts';

export const layouts = ['coordinate', 'array'] as const;
export const fields = ['real', 'integer', 'pattern', 'complex'] as const;
export const symmetries = ['general', 'symmetric', 'skew-symmetric', 'hermitian'] as const;

export type Layout = (typeof layouts)[number];
export type Field = (typeof fields)[number];
export type Symmetry = (typeof symmetries)[number];

export interface Header {
  readonly layout: Layout;
  readonly field: Field;
  readonly symmetry: Symmetry;
  readonly shape: readonly [rows: number, columns: number];
  /** The entries that it promises. Nothing says yet that the file has them. */
  readonly count: number;
}

/** Spellings that are not in the standard, but that SciPy reads. */
const synonyms = new Map([
  ['double', 'real'],
  ['unsigned-integer', 'integer'],
]);

/** The numbers after the indices of an entry. */
export function valuesPerEntry(field: Field): number {
  return field === 'pattern' ? 0 : field === 'complex' ? 2 : 1;
}

/** A number takes two bytes or more, with what follows it. */
export function leastBytesPerEntry({ field, layout }: Header): number {
  return 2 * (valuesPerEntry(field) + (layout === 'coordinate' ? 2 : 0));
}

/** The first row of a column that a file holds. */
export function firstStoredRow(symmetry: Symmetry, column: number): number {
  return symmetry === 'general' ? 0 : symmetry === 'skew-symmetric' ? column + 1 : column;
}

/** What the real (0) or imaginary (1) part of an entry is multiplied by across the diagonal. */
export function mirrorSign(symmetry: Symmetry, part: number): number {
  return symmetry === 'skew-symmetric' || (symmetry === 'hermitian' && part === 1) ? -1 : 1;
}

function readBanner(lines: Lines): Pick<Header, 'layout' | 'field' | 'symmetry'> {
  // A banner that was copied from a web page has spaces that do not break.
  const words = lines.next(lines.bytes.length, true)?.join(' ').split(/\s+/);
  if (!words) throw lines.error('the file is empty');
  if (!/^%%?matrixmarket$/i.test(words[0]) || words.length !== 5) {
    throw lines.error(
      'a Matrix Market file starts with a banner such as "%%MatrixMarket matrix coordinate real general", ' +
        `not with ${describeValue(words.join(' '))}`,
    );
  }
  const choose = <Choice extends string>(what: string, word: string, choices: readonly Choice[]): Choice => {
    const choice = (synonyms.get(word.toLowerCase()) ?? word.toLowerCase()) as Choice;
    if (choices.includes(choice)) return choice;
    throw lines.error(`the ${what} is ${describeValue(word)}, and must be ${choices.join(' or ')}`);
  };
  choose('object', words[1], ['matrix']);
  const layout = choose('format', words[2], layouts);
  const field = choose('field', words[3], fields);
  if (layout === 'array' && field === 'pattern') throw lines.error('an array has values, and cannot be a pattern');
  return { layout, field, symmetry: choose('symmetry', words[4], symmetries) };
}

export function readHeader(lines: Lines): Header {
  const banner = readBanner(lines);
  const { layout, symmetry } = banner;
  const names = ['rows', 'columns', ...(layout === 'coordinate' ? ['entries'] : [])];
  const words = lines.next();
  if (!words) throw lines.errorAtEnd(`the file ends before its size line, of ${names.join(', ')}`);
  if (words.length !== names.length) {
    throw lines.error(
      `the size line of this ${layout} file is ${names.join(', ')}, not ${describeValue(words.join(' '))}`,
    );
  }
  const [rows, columns, entries] = words.map((word, i) => lines.wholeNumber(`the number of ${names[i]}`, word));
  if (Math.max(rows, columns) >= maxSize) {
    throw lines.error(`${rows} by ${columns} is past the limit of 2^31 - 2 rows or columns`);
  }
  if (symmetry !== 'general' && rows !== columns) {
    throw lines.error(`a ${symmetry} matrix is square, not ${rows} by ${columns}`);
  }
  const side = rows - firstStoredRow(symmetry, 0);
  const count = entries ?? (symmetry === 'general' ? rows * columns : Math.abs(side * (side + 1)) / 2);
  return { ...banner, shape: [rows, columns], count };
}
