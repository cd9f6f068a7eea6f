import { checkDType, type DType } from '../../core/dtype.ts';
import { LinfuseError, describeValue } from '../../core/errors.ts';
import { checkOptions } from '../../core/options.ts';
import { checkEncoding } from '../input/encoding.ts';

/** How `loadCsv` and `parseCsv` read a table. What is left out is found from the file. */
export interface CsvOptions<Type extends DType = DType> {
  /** Whether a row of column names stands above the data. By default, `'auto'`. */
  readonly header?: boolean | 'auto';
  /** The character between cells. `' '` stands for any run of spaces and tabs. */
  readonly delimiter?: string;
  /** The decimal mark. The other of the two may then separate thousands. */
  readonly decimal?: '.' | ',';
  /** The encoding of bytes that have no byte-order mark, by any name that `TextDecoder` knows. */
  readonly encoding?: string;
  /** How many lines to pass over at the top, blank ones included. */
  readonly skipRows?: number;
  /** Other lines to pass over, such as units or totals, numbered from 1 as in error messages. */
  readonly ignoreLines?: readonly number[];
  /** What starts a comment, or `false` for no comments. By default `#` does, where it cannot be part of a cell. */
  readonly comment?: string | false;
  /** Words or numbers that stand for a missing value, beside an empty cell, `NA` and the like. */
  readonly missing?: string | number | readonly (string | number)[];
  /** The columns to read and their order, by name or by position from 0; a negative one counts from the end. */
  readonly columns?: readonly (string | number)[];
  /** Columns of text, to be read as codes 0, 1, 2…; `'auto'` or `true` takes each that has text and no numbers. */
  readonly categorical?: readonly (string | number)[] | 'auto' | boolean;
  /** Whether columns of ISO 8601 dates become milliseconds since 1970. They do, unless `categorical` is `'auto'`. */
  readonly dates?: boolean;
  /** Whether the first cell of each row is its name, and is left out. By default it is where R has marked it so. */
  readonly rowNames?: boolean;
  /** The type of `data`. By default, `'float64'`. */
  readonly dtype?: Type;
}

/** How `saveCsv` writes a table. */
export interface SaveCsvOptions {
  /** A name for each column, written as the first row. */
  readonly columns?: readonly string[];
  /** By default, `','`. */
  readonly delimiter?: ',' | ';' | '\t' | '|' | ' ';
}

type Rule = readonly [accepts: (value: unknown) => boolean, expected: string];

const isCount = (value: unknown): boolean => Number.isInteger(value) && (value as number) >= 0;
const isColumn = (value: unknown): boolean => typeof value === 'string' || Number.isInteger(value);
const isWord = (value: unknown): boolean => typeof value === 'string' || typeof value === 'number';
const isFlag = (value: unknown): boolean => typeof value === 'boolean';
const isAutomatic = (value: unknown): boolean => isFlag(value) || value === 'auto';
const isListOf = (accepts: Rule[0], value: unknown): boolean => Array.isArray(value) && [...value].every(accepts);

export function isDelimiter(value: unknown): boolean {
  return typeof value === 'string' && value.length === 1 && value < '\x80' && !/[\da-z"\r\n.+-]/i.test(value);
}

const readRules: Readonly<Record<Exclude<keyof CsvOptions, 'dtype' | 'encoding'>, Rule>> = {
  header: [isAutomatic, "true, false or 'auto'"],
  delimiter: [isDelimiter, "one ASCII character that is no quote and no part of a number, such as ';' or '\\t'"],
  decimal: [(value) => value === '.' || value === ',', "'.' or ','"],
  skipRows: [isCount, 'a whole number from 0 up'],
  ignoreLines: [(value) => isListOf((line) => isCount(line) && line !== 0, value), 'a list of line numbers from 1 up'],
  comment: [
    (value) => value === false || (typeof value === 'string' && /^[!#-~][ -~]*$/.test(value)),
    "ASCII text such as '#' or '//', or false",
  ],
  missing: [(value) => isWord(value) || isListOf(isWord, value), 'a word, a number or a list of them'],
  columns: [
    (value) => isListOf(isColumn, value) && (value as unknown[]).length > 0,
    'a list of one or more names or positions',
  ],
  categorical: [(value) => isAutomatic(value) || isListOf(isColumn, value), "a list of names or positions, or 'auto'"],
  dates: [isFlag, 'true or false'],
  rowNames: [isFlag, 'true or false'],
};

const saveRules: Readonly<Record<keyof SaveCsvOptions, Rule>> = {
  columns: [(value) => isListOf((name) => typeof name === 'string', value), 'a list of names'],
  delimiter: [(value) => [',', ';', '\t', '|', ' '].includes(value as string), "',', ';', '\\t', '|' or ' '"],
};

function checkValues(operation: string, options: object, rules: Readonly<Record<string, Rule>>): void {
  for (const [name, [accepts, expected]] of Object.entries(rules)) {
    const value: unknown = Reflect.get(options, name);
    if (value !== undefined && !accepts(value)) {
      throw new LinfuseError(`${operation}: ${name} is ${expected}, not ${describeValue(value)}`);
    }
  }
}

export function checkCsvOptions(operation: string, given: CsvOptions | undefined): CsvOptions {
  const options = checkOptions(operation, given, [
    ...(Object.keys(readRules) as (keyof CsvOptions)[]),
    'encoding',
    'dtype',
  ]);
  checkValues(operation, options, readRules);
  if (options.comment && options.comment[0] === options.delimiter) {
    throw new LinfuseError(
      `${operation}: ${describeValue(options.delimiter)} cannot both split cells and start a comment`,
    );
  }
  if (options.dtype !== undefined) checkDType(operation, options.dtype);
  return options.encoding === undefined
    ? options
    : { ...options, encoding: checkEncoding(operation, options.encoding) };
}

export function checkSaveCsvOptions(operation: string, given: SaveCsvOptions | undefined): SaveCsvOptions {
  const options = checkOptions(operation, given, ['columns', 'delimiter']);
  checkValues(operation, options, saveRules);
  return options;
}
