// Tells titles, column names and data apart. A row that could be data is never passed over in silence.
import { ParseError, describeValue } from '../../core/errors.ts';
import { isDate } from '../input/dates.ts';
import { decodeText } from '../input/encoding.ts';
import type { MissingValues } from './cell.ts';
import type { CsvOptions } from './options.ts';
import { commonCount, countKind, sampleRow, sampleRows, type SampleRow } from './sample.ts';
import { RowScanner, nextLine, type Dialect, type Place } from './scanner.ts';

const maxCommentRuns = 1000;

/** A file whose delimiter is known. */
export interface CsvFile {
  /** What errors call it. */
  readonly source: string;
  readonly bytes: Uint8Array;
  readonly dialect: Dialect;
  readonly options: CsvOptions;
  readonly missing: MissingValues;
}

export interface Layout {
  /** The number of columns, without those that only trailing delimiters make. */
  readonly width: number;
  readonly header: SampleRow | undefined;
  /** The first rows of data. */
  readonly rows: readonly SampleRow[];
  /** Which columns hold mostly numbers. */
  readonly numeric: readonly boolean[];
  /** Whether the first column holds the names of the rows. The header may then have no cell for it. */
  readonly rowNames: boolean;
}

/** What the rows of data look like. */
interface Body {
  /** Their cells, with and without those that are empty in every row. */
  readonly count: number;
  readonly width: number;
  readonly numeric: readonly boolean[];
}

export function findLayout(file: CsvFile, from: Place): Layout {
  const scanner = new RowScanner(file.bytes, file.dialect, from);
  const comments = new Map<number, Place>();
  // Only the last of a run of comments can hold names, and only near the top.
  scanner.onComment = (place) => {
    comments.delete(place.line - 1);
    if (comments.size < maxCommentRuns) comments.set(place.line, place);
  };
  const rows = sampleRows(scanner, file.missing);
  if (rows.length === 0) {
    const cause = comments.size > 0 ? ', only comments: if they are data, pass { comment: false }' : '';
    throw new ParseError(
      `${file.source}: there are no rows${from.line > 1 ? ` from line ${from.line} on` : ''}${cause}`,
    );
  }
  const body = describeBody(file, rows);
  const start = rows.findIndex((row) => fits(row, body));
  if (start > 0 && isOverRowNames(file, rows[start - 1], rows.slice(start), body)) {
    return {
      width: body.count,
      header: rows[start - 1],
      rows: rows.slice(start),
      numeric: body.numeric,
      rowNames: true,
    };
  }
  const found = file.options.header === false ? -1 : findNames(rows, body);
  const top = found >= 0 ? found : rows.findIndex((row) => !isTitle(file, row, body));
  const table = rows.slice(Math.max(top, 0));

  const commented = found < 0 ? commentedNames(file, comments.get(table[0].line - 1), body) : undefined;
  const named = !commented && isHeader(file, table, body);
  const header = named ? table[0] : commented;
  // With `header: true`, a row of numbers would take the place of names that do not fit.
  const mayLackNames = !header || (named && found < 0 && isData(table[0], body));
  if (mayLackNames && top > 0) checkTitle(file, rows[top - 1], table, body);
  if (!header) checkDecimalColumn(file, table, rows[top - 1]);
  const width = Math.max(body.width, header && header.filled <= body.count ? header.filled : 0);
  if (named && !fits(table[0], body)) {
    throw new ParseError(`${file.source} line ${table[0].line}: ${table[0].filled} names stand over ${width} columns`);
  }
  const { rowNames = false } = file.options;
  if (rowNames && width < 2) throw new ParseError(`${file.source}: there is no column beside the { rowNames }`);
  return { width, header, rows: named ? table.slice(1) : table, numeric: body.numeric, rowNames };
}

function describeBody(file: CsvFile, rows: readonly SampleRow[]): Body {
  const count = commonCount(rows);
  const whole = rows.filter((row) => row.cells.length === count);
  const withNumbers = whole.filter((row) => row.numbers > 0);
  const lead = Array.from({ length: count }, () => 0);
  for (const row of withNumbers) {
    // The first row may be names, some of them numbers, so it does not outweigh another.
    const weight = row === withNumbers[0] ? 0.5 : 1;
    row.kinds.forEach((kind, cell) => {
      lead[cell] += kind === 'number' ? weight : kind === 'text' || isDate(row.cells[cell]) ? -weight : 0;
    });
  }
  const data = withNumbers.length > 0 ? withNumbers : whole;
  let width = Math.max(1, ...data.map((row) => row.filled));
  // The last columns may be sparse, and filled only further down.
  const scanner = new RowScanner(file.bytes, file.dialect, data[data.length - 1]);
  while (width < count && scanner.next()) if (scanner.count === count) width = Math.max(width, scanner.filled());
  return { count, width, numeric: lead.map((votes) => votes > 0) };
}

function fits(row: SampleRow, body: Body): boolean {
  return row.cells.length >= body.width && row.filled <= body.count;
}

/** The number of cells that hold words where the data hold numbers. */
function wordsOverNumbers(row: SampleRow, body: Body): number {
  return row.kinds.filter((kind, cell) => kind === 'text' && body.numeric[cell]).length;
}

function isData(row: SampleRow, body: Body): boolean {
  return row.numbers > 0 && wordsOverNumbers(row, body) === 0;
}

/** R's `write.table` has no name over the names of the rows, and puts both kinds of name in quotes. */
function isOverRowNames(file: CsvFile, names: SampleRow, table: readonly SampleRow[], body: Body): boolean {
  const { header, rowNames } = file.options;
  const isOneShort = names.cells.length === body.count - 1 && names.filled === names.cells.length;
  if (header === false || rowNames === false || !isOneShort || wordsOverNumbers(table[0], body) > 0) return false;
  if (rowNames) return names.numbers === 0 || header === true || names.quoted.every(Boolean);
  if (names.line + 1 < table[0].line || !names.quoted.every(Boolean) || !table.every((row) => row.quoted[0]))
    return false;
  // Other programs put quotes on all cells, or on a title and a first column of text.
  const hasBareCells = table.some((row) => row.quoted.includes(false));
  const isNumbered = table.every((row, i) => row.cells[0] === String(i + 1));
  return names.filled > 1 || file.dialect.delimiter === ' ' ? hasBareCells || isNumbered : hasBareCells && isNumbered;
}

/** A spreadsheet fills a title's row up with empty cells. */
function isPadded(row: SampleRow, body: Body): boolean {
  return row.filled < body.width && (row.filled === 1 || row.filled <= body.width / 2);
}

/** The index of the fullest row of words above the first row of data, or -1. */
function findNames(rows: readonly SampleRow[], body: Body): number {
  let best = -1;
  for (const [index, row] of rows.entries()) {
    if (!fits(row, body)) continue;
    // Such as "Year,2024,,": a detail of the export, provided that names follow.
    const isDetail = best < 0 && row.kinds[0] === 'text' && row.filled < body.width;
    if (row.numbers > 0 && !isDetail) break;
    if (row.numbers > 0 || isPadded(row, body) || wordsOverNumbers(row, body) === 0) continue;
    const gain = best < 0 ? 1 : countKind(row.kinds, 'text') - countKind(rows[best].kinds, 'text');
    // Of two as full, the first is a title if a gap follows it. If not, the second is refused as data.
    if (gain > 0 || (gain === 0 && row.line > rows[index - 1].line + 1)) best = index;
  }
  return best;
}

/** Whether a row above the table cannot be a row of its data with cells missing. */
function isTitle(file: CsvFile, row: SampleRow, body: Body): boolean {
  const words = wordsOverNumbers(row, body);
  if (fits(row, body)) return isPadded(row, body) && row.numbers === 0 && (words > 0 || file.options.header === true);
  // One cell too few or too many shifts one word under the numbers, and leaves nearly all the numbers.
  return row.numbers === 0 || words > 1 || (words === 1 && row.numbers < body.numeric.filter(Boolean).length - 1);
}

/** Whether the first row of the table holds names. */
function isHeader(file: CsvFile, table: readonly SampleRow[], body: Body): boolean {
  const { header = 'auto', columns = [], categorical } = file.options;
  if (header !== 'auto') return header;
  const [first, ...rest] = table;
  if (!fits(first, body)) return false;
  if (isQuotedApart(file, first, rest)) return true;

  const ambiguous = (cause: string): ParseError =>
    new ParseError(`${file.source} line ${first.line}${cause}: pass { header: true } or { header: false }`);
  const asked = [...columns, ...(Array.isArray(categorical) ? categorical : [])];
  const isAskedFor = first.cells.some((text, cell) => first.kinds[cell] === 'text' && asked.includes(text));
  if (isAskedFor) return true;
  if (first.numbers === 0) {
    if (wordsOverNumbers(first, body) > 0) return true;
    const words = [...first.kinds.keys()].filter((cell) => first.kinds[cell] === 'text' && !isDate(first.cells[cell]));
    if (words.length === 0) return false;
    if (rest.length === 0) return true;
    // A word over a column of dates, or of nothing but missing values, is its name too.
    const isDated = (cell: number): boolean => rest.some((row) => isDate(row.cells[cell] ?? ''));
    const isVacant = (cell: number): boolean => rest.every((row) => ['empty', 'missing'].includes(row.kinds[cell]));
    if (body.numeric.includes(true)) return false;
    if (words.some((cell) => isVacant(cell) || isDated(cell))) return true;
    throw ambiguous(': with no column of numbers, this row may be names or data');
  }
  const word = first.kinds.findIndex((kind, cell) => kind === 'text' && body.numeric[cell]);
  if (word >= 0) {
    const cell = describeValue(first.cells[word]);
    throw ambiguous(
      `, column ${word + 1}: ${cell} is not a number, but others in its row are, so it may be names or data`,
    );
  }
  if (rest.length > 0 && countsUp(first) && !countsUp(rest[0])) {
    throw ambiguous(`, column 2: ${first.cells[1]}, ${first.cells[2]}… may be names or data`);
  }
  return false;
}

/** Cells in needless quotes over cells without, as R and `saveCsv` write them, are names even if they spell numbers. */
function isQuotedApart(file: CsvFile, first: SampleRow, rest: readonly SampleRow[]): boolean {
  const needsQuotes = (text: string, cell: number): boolean =>
    (first.kinds[cell] === 'number' || first.kinds[cell] === 'text') && text.includes(file.dialect.delimiter);
  if (!first.quoted.every(Boolean) || first.filled === 0 || first.cells.every(needsQuotes)) return false;
  const bare = (row: SampleRow): boolean => row.quoted.some((quoted, cell) => !quoted && row.kinds[cell] !== 'empty');
  return rest.length > 0 && rest.every(bare);
}

/** A label and then years, or an empty corner and then 0, 1, 2… as pandas writes unnamed columns. */
function countsUp({ cells, kinds }: SampleRow): boolean {
  const start = Number(cells[1]);
  const isLikely =
    start >= 1800 && start <= 2200 ? kinds[0] === 'text' || kinds[0] === 'empty' : start === 0 && kinds[0] === 'empty';
  return cells.length > 2 && isLikely && cells.slice(1).every((text, i) => text === String(start + i));
}

/** `numpy.savetxt` writes the names as a comment. With spaces between them they cannot be told from prose. */
function commentedNames(file: CsvFile, comment: Place | undefined, body: Body): SampleRow | undefined {
  const { bytes, dialect, options } = file;
  if (!comment || options.header === false || dialect.delimiter === ' ' || body.width < 2) return undefined;
  const afterMark = comment.position + (options.comment || '#').length;
  // In "#,name,size" the mark is the first name.
  const position = bytes[afterMark] === dialect.delimiter.charCodeAt(0) ? comment.position : afterMark;
  const scanner = new RowScanner(bytes, { ...dialect, comment: false }, { position, line: comment.line });
  if (!scanner.next() || scanner.line !== comment.line) return undefined;
  const row = sampleRow(scanner, file.missing);
  const areNames = row.cells.every((text, cell) => row.kinds[cell] === 'text' && !text.includes(' '));
  return areNames && fits(row, body) ? row : undefined;
}

/** Refuses to pass over words above the data that look like names, though their number is wrong. */
function checkTitle(file: CsvFile, title: SampleRow, table: readonly SampleRow[], body: Body): void {
  if (file.options.header === false || title.numbers > 0 || title.filled < 2) return;
  const maySplitDecimals = file.dialect.delimiter === ',' && table.every((row) => row.cells.every(isWholeNumber));
  const isNearlyFull = title.filled >= (maySplitDecimals ? body.width / 2 : body.width - 1);
  const isList = !fits(title, body) && !isProse(file, title, table[0]);
  // A title often has a blank line under it, and names seldom.
  const mayBeNames =
    title.line + 1 === table[0].line
      ? isNearlyFull || isList
      : isList && title.filled > Math.max(2, body.width / 2) && file.dialect.delimiter !== ' ';
  if (!mayBeNames) return;
  const asRowNames =
    title.filled === body.width - 1 ? '{ rowNames: true } if the first column names the rows, or ' : '';
  throw new ParseError(
    `${file.source} line ${title.line}: ${title.filled} names stand over ${body.width} columns: correct them or the ` +
      `{ delimiter }, or pass ${asRowNames}{ skipRows: ${title.line} } to read the table without names`,
  );
}

/** Whether a line is a phrase that the delimiter happens to split. */
function isProse({ bytes, dialect }: CsvFile, line: SampleRow, data: SampleRow): boolean {
  const textOf = (row: Place): string => decodeText(bytes, row.position, nextLine(bytes, row).position).trim();
  const { delimiter } = dialect;
  const isPunctuated = (row: Place): boolean => textOf(row).includes(`${delimiter} `);
  if (delimiter !== ' ') return isPunctuated(line) && !isPunctuated(data);
  // Names are aligned, in quotes, in lower case, or symbols such as x, x1 and t_0.
  const symbols = line.cells.filter((word) => !/^\p{L}{2,}[.,:;!?]?$/u.test(word)).length;
  return !/\t|  |^["\p{Ll}]/u.test(textOf(line)) && symbols <= line.filled / 2;
}

function isWholeNumber(text: string): boolean {
  return /^[+-]?\d+$/.test(text);
}

/** "1,5" on every line is two columns, unless a single name above or a spelling such as "1,05" hints at one. */
function checkDecimalColumn(file: CsvFile, table: readonly SampleRow[], title: SampleRow | undefined): void {
  const { delimiter, decimal } = file.options;
  if (delimiter !== undefined || decimal === '.' || file.dialect.delimiter !== ',') return;
  const mayBeOne = ({ cells, quoted }: SampleRow): boolean =>
    cells.length === 2 && !quoted.includes(true) && isWholeNumber(cells[0]) && /^\d+(e[+-]?\d+)?$/i.test(cells[1]);
  if (!table.every(mayBeOne)) return;
  const isUnderName = title?.cells.length === 1 && title.line + 1 === table[0].line;
  const row = isUnderName ? table[0] : table.find(({ cells }) => /^0\d/.test(cells[1]));
  if (!row) return;
  throw new ParseError(
    `${file.source} line ${row.line}, column 1: ${describeValue(row.cells.join(','))} may be one number or two: ` +
      "pass { decimal: ',' } for one, or { delimiter: ',' } for two",
  );
}
