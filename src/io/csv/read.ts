import { ParseError } from '../../core/errors.ts';
import type { HostTable } from '../host-table.ts';
import { startsWith } from '../input/bytes.ts';
import { decodeText, textBytes } from '../input/encoding.ts';
import { readBody } from './body.ts';
import { MissingValues } from './cell.ts';
import { chooseColumns } from './columns.ts';
import { detectDelimiter } from './delimiter.ts';
import { findLayout, type CsvFile, type Layout } from './layout.ts';
import { isDelimiter, type CsvOptions } from './options.ts';
import { sampleRows } from './sample.ts';
import { RowScanner, nextLine, type Dialect, type Place } from './scanner.ts';

/** Reads a table, with options that have been checked. `source` is what errors call the file. */
export function decodeCsv(source: string, input: string | Uint8Array, options: CsvOptions = {}): HostTable {
  const { bytes, fenced } = unfence(textBytes(source, input, options.encoding));
  const declared = declaredDelimiter(bytes);
  const start = skipLines(bytes, Math.max(options.skipRows ?? 0, declared || fenced ? 1 : 0));
  const missing = new MissingValues(options.missing);
  const ignoreLines = new Set(options.ignoreLines);
  const dialectOf = (delimiter: string): Dialect => ({ delimiter, comment: options.comment, ignoreLines });
  const delimiter =
    options.delimiter ??
    declared ??
    detectDelimiter(
      source,
      (one) => sampleRows(new RowScanner(bytes, dialectOf(one), start), missing),
      options.decimal,
    );

  const settled = { ...options, delimiter: options.delimiter ?? declared };
  const file: CsvFile = { source, bytes, dialect: dialectOf(delimiter), options: settled, missing };
  const layout = findLayout(file, start);
  checkComments(file, layout, start);
  return readBody(file, layout, chooseColumns(file, layout));
}

/** A table copied from Markdown stands between two lines of backticks. This cuts off the second. */
function unfence(bytes: Uint8Array): { bytes: Uint8Array; fenced: boolean } {
  const end = bytes.findLastIndex((byte) => byte > 0x20) - 2;
  const fenced = end > 0 && startsWith(bytes, '```') && startsWith(bytes, '```', end);
  return { bytes: fenced ? bytes.subarray(0, end) : bytes, fenced };
}

/** Excel reads the delimiter from a first line such as `sep=;`. */
function declaredDelimiter(bytes: Uint8Array): string | undefined {
  const head = decodeText(bytes, 0, Math.min(bytes.length, 256));
  const delimiter = /^"?sep=(.)"?(?:\1| )*(?:[\r\n]|$)/i.exec(head)?.[1];
  return isDelimiter(delimiter) ? delimiter : undefined;
}

function skipLines(bytes: Uint8Array, count: number): Place {
  let place: Place = { position: 0, line: 1 };
  while (place.line <= count && place.position < bytes.length) place = nextLine(bytes, place);
  return place;
}

/** Where the first column holds text, a line such as `#ff0000,1,2` may as well be a row as a comment. */
function checkComments(file: CsvFile, layout: Layout, start: Place): void {
  const { bytes, dialect } = file;
  const startsWithNumbers = layout.rows.length > 0 && layout.numeric[0];
  if (dialect.comment !== undefined || startsWithNumbers || !bytes.includes(0x23)) return;
  const scanner = new RowScanner(bytes, dialect, start);
  scanner.onComment = (place) => {
    if (place.line <= (layout.header?.line ?? 0) || bytes[place.position + 1] <= 0x20) return;
    const row = new RowScanner(bytes, { ...dialect, comment: false }, place);
    if (!row.next() || row.count < layout.width || row.filled() > layout.width) return;
    throw new ParseError(
      `${file.source} line ${place.line}, column 1: this line starts with # and has a cell for each column: ` +
        "pass { comment: false } if it is a row, or { comment: '#' } if it is a comment",
    );
  };
  while (scanner.next());
}
