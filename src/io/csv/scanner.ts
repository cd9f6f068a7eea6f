// Splits bytes into rows and cells (RFC 4180, with any line end), making no strings.
import { startsWith } from '../input/bytes.ts';
import { decodeText } from '../input/encoding.ts';
import { carriageReturn, lineFeed } from '../input/line-ends.ts';

const tab = 0x09;
const space = 0x20;
const quote = 0x22;
/** Far below the longest string there can be. */
export const maxCellLength = 2 ** 24;

/** What a spreadsheet leaves in a cell: these start with # and are no comments. */
const spreadsheetError = /^#((N\/[ADB]|NA|NV|[A-Z]{3,}(\/0)?[!?])([,;|\s]|$)|#{2,}[,;|])/;
const numberThenBlanks = /^[-+.,\de]*\d\.?[ \t]+$/i;

export interface Dialect {
  /** One character. A space stands for any run of spaces and tabs. */
  readonly delimiter: string;
  /** Undefined for the cautious default: # where it cannot be part of a cell. */
  readonly comment: string | false | undefined;
  readonly ignoreLines: ReadonlySet<number>;
}

/** The start of a line. */
export interface Place {
  readonly position: number;
  readonly line: number;
}

/** The start of the line after the one that `place` is in. */
export function nextLine(bytes: Uint8Array, place: Place): Place {
  let { position } = place;
  while (position < bytes.length && bytes[position] !== lineFeed && bytes[position] !== carriageReturn) position++;
  return { position: afterLineEnd(bytes, position), line: place.line + 1 };
}

function afterLineEnd(bytes: Uint8Array, position: number): number {
  return position + (bytes[position] === carriageReturn && bytes[position + 1] === lineFeed ? 2 : 1);
}

export class RowScanner {
  readonly bytes: Uint8Array;
  /** The bounds of the current row's cells, inside their quotes and without the blanks around them. */
  readonly starts: number[] = [];
  readonly ends: number[] = [];
  count = 0;
  /** Where the current row starts. */
  position = 0;
  line = 0;
  /** The rows of only delimiters that lie between the current row and the one before it, and the line of the first. */
  emptyRows = 0;
  emptyLine = 0;
  /** Told of each line that is wholly a comment, with the place of its mark. */
  onComment?: (place: Place) => void;

  private readonly dialect: Dialect;
  private readonly delimiter: number;
  private readonly mark: string;
  /** The bytes that may end a cell without quotes. */
  private readonly stops = new Uint8Array(256);
  private readonly blanks = new Uint8Array(256);
  private nextPosition: number;
  private nextLineNumber: number;

  constructor(bytes: Uint8Array, dialect: Dialect, from: Place) {
    this.bytes = bytes;
    this.dialect = dialect;
    this.delimiter = dialect.delimiter.charCodeAt(0);
    this.mark = dialect.comment === false ? '' : (dialect.comment ?? '#');
    this.nextPosition = from.position;
    this.nextLineNumber = from.line;
    this.blanks[space] = this.blanks[tab] = 1;
    this.stops[lineFeed] = this.stops[carriageReturn] = this.stops[this.delimiter] = 1;
    if (this.delimiter === space) this.stops[tab] = 1;
    else this.blanks[this.delimiter] = 0;
    if (this.mark.charCodeAt(0) === this.delimiter) this.mark = '';
    if (this.mark) this.stops[this.mark.charCodeAt(0)] = 1;
  }

  /** Another scanner, whose first row is this one's current row. */
  fork(): RowScanner {
    return new RowScanner(this.bytes, this.dialect, this);
  }

  /** Moves to the next row that holds anything. False at the end. */
  next(): boolean {
    const { ignoreLines } = this.dialect;
    this.emptyRows = 0;
    while (this.nextPosition < this.bytes.length) {
      this.position = this.nextPosition;
      this.line = this.nextLineNumber;
      if (ignoreLines.size > 0 && ignoreLines.has(this.line)) {
        this.skipLine(this.position);
        continue;
      }
      this.scanRow();
      // A lone "" is how a table of one column spells a missing cell.
      if (this.filled() > 0 || (this.count === 1 && this.isQuoted(0))) return true;
      if (this.count > 1 && this.emptyRows++ === 0) this.emptyLine = this.line;
    }
    return false;
  }

  /** The number of cells up to the last that is not empty. */
  filled(): number {
    let filled = this.count;
    while (filled > 0 && this.starts[filled - 1] === this.ends[filled - 1]) filled--;
    return filled;
  }

  isQuoted(cell: number): boolean {
    return this.bytes[this.starts[cell] - 1] === quote;
  }

  /** Whether a cell opens a quote that is not closed at its end. */
  hasOpenQuote(cell: number): boolean {
    return this.bytes[this.starts[cell]] === quote && !this.isQuoted(cell);
  }

  text(cell: number, limit = maxCellLength): string {
    const text = decodeText(this.bytes, this.starts[cell], Math.min(this.ends[cell], this.starts[cell] + limit));
    return this.isQuoted(cell) ? text.replaceAll('""', '"') : text;
  }

  private scanRow(): void {
    const { bytes, starts, ends, stops, blanks, delimiter } = this;
    const { length } = bytes;
    let position = this.position;
    let count = 0;
    for (;;) {
      while (position < length && blanks[bytes[position]] === 1) position++;
      let start = position;
      let end = position < length && bytes[position] === quote ? this.closingQuote(position) : -1;
      if (end >= 0) {
        start++;
        position = end + 1;
        while (position < length && blanks[bytes[position]] === 1 && delimiter !== space) position++;
      } else {
        for (; ; position++) {
          while (position < length && stops[bytes[position]] === 0) position++;
          if (position === length || bytes[position] === delimiter || this.endsCell(start, position, count)) break;
        }
        end = position;
        while (end > start && blanks[bytes[end - 1]] === 1) end--;
      }
      // Between runs of blanks, only quotes make an empty cell.
      if (delimiter !== space || position > start) {
        starts[count] = start;
        ends[count++] = end;
      }
      if (position === length || (bytes[position] !== delimiter && blanks[bytes[position]] === 0)) break;
      position++;
    }
    this.count = count;
    if (position === length || bytes[position] === lineFeed || bytes[position] === carriageReturn) {
      this.nextPosition = afterLineEnd(bytes, position);
      this.nextLineNumber++;
    } else {
      if (count <= 1 && this.filled() === 0) this.onComment?.({ position, line: this.line });
      this.skipLine(position);
    }
  }

  private skipLine(position: number): void {
    this.nextPosition = nextLine(this.bytes, { position, line: 0 }).position;
    this.nextLineNumber++;
  }

  /** Whether a byte among the stops ends the cell that began at `start`. All do but a mark that starts no comment. */
  private endsCell(start: number, position: number, cell: number): boolean {
    const { bytes, blanks } = this;
    if (bytes[position] <= space) return true;
    if (this.dialect.comment !== undefined) return startsWith(bytes, this.mark, position);
    if (position > start) {
      return position - start < 80 && numberThenBlanks.test(decodeText(bytes, start, position));
    }
    if (cell > 0) return this.delimiter === space && blanks[bytes[position + 1]] === 1;
    return !spreadsheetError.test(decodeText(bytes, position, Math.min(position + 24, bytes.length)));
  }

  /** The quote that ends the cell opened at `open`, or -1 where none does and the opening one is mere text. */
  private closingQuote(open: number): number {
    const { bytes, blanks } = this;
    let lines = 0;
    for (let position = open + 1; position < bytes.length; position++) {
      const byte = bytes[position];
      if (byte === lineFeed || (byte === carriageReturn && bytes[position + 1] !== lineFeed)) lines++;
      if (byte !== quote) continue;
      if (bytes[++position] === quote) continue;
      let after = position;
      while (this.delimiter !== space && after < bytes.length && blanks[bytes[after]] === 1) after++;
      if (after < bytes.length && this.stops[bytes[after]] === 0) return -1;
      if (this.mark && bytes[after] === this.mark.charCodeAt(0) && !startsWith(bytes, this.mark, after)) return -1;
      this.nextLineNumber += lines;
      return position - 1;
    }
    return -1;
  }
}
