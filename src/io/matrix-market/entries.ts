// The lines after the header. A kernel reads what it can of a large file, and all else is read word by word.
import { describeValue } from '../../core/errors.ts';
import { withCpuWorkspace } from '../../sparse/cpu-workspace.ts';
import { allocate } from '../input/bytes.ts';
import { type Header, leastBytesPerEntry, valuesPerEntry } from './header.ts';
import type { LineArray } from './line-kernel.ts';
import type { Lines } from './lines.ts';
import { type Span, SpanReader, spanBytes } from './span-reader.ts';

/** The entries as the file has them. An array file has no indices, and a pattern no values. */
export interface Entries {
  /** Counted from 0. */
  readonly rows: Int32Array;
  readonly cols: Int32Array;
  /** The real parts, and for a complex file then the imaginary ones. */
  readonly parts: readonly Float64Array[];
}

/** A smaller file does not repay compiling a kernel. */
export const bytesForKernel = 2 ** 17;

function mostEntries(bytes: number, header: Header): number {
  return Math.floor((bytes + 1) / leastBytesPerEntry(header));
}

class EntryReader {
  readonly entries: Entries;
  filled = 0;
  private readonly header: Header;
  private readonly room: number;

  constructor(source: string, header: Header, room: number) {
    const indexed = header.layout === 'coordinate';
    const values = valuesPerEntry(header.field);
    this.header = header;
    this.room = room;
    const indices = (): Int32Array => allocate(source, 'int32', indexed ? this.room : 0) as Int32Array;
    const parts = Array.from({ length: values }, () => allocate(source, 'float64', this.room) as Float64Array);
    this.entries = { rows: indices(), cols: indices(), parts };
  }

  readAll(lines: Lines): void {
    if (lines.bytes.length >= bytesForKernel) {
      withCpuWorkspace<LineArray>((workspace) => this.readInSpans(lines, new SpanReader(workspace, this.header)));
    }
    while (this.readLine(lines));
  }

  private readInSpans(lines: Lines, reader: SpanReader): void {
    while (lines.position < lines.bytes.length) {
      const spans = reader.read(lines.bytes, lines.position);
      for (const span of spans) this.takeSpan(lines, span);
      const next = lines.position + spanBytes;
      while (spans.length === 0 && lines.position < next && this.readLine(lines));
    }
  }

  private takeSpan(lines: Lines, { start, stop, end, count, copy }: Span): void {
    const { entries, filled } = this;
    const fits = filled + count <= this.header.count;
    if (fits && this.room > 0) {
      for (const arrays of [this.header.layout === 'coordinate' ? [entries.rows, entries.cols] : [], entries.parts]) {
        arrays.forEach((array, stretch) => copy(array.subarray(filled, filled + count), stretch));
      }
    }
    if (fits) this.filled += count;
    lines.position = fits ? stop : start;
    while (this.readLine(lines, end));
  }

  /** Reads one entry in any spelling, or says what is wrong with it. Gives false if there is none before `end`. */
  private readLine(lines: Lines, end?: number): boolean {
    const { header, entries, filled } = this;
    const words = lines.next(end);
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

/** The entries of some whole lines of a file, however many they are. */
export function readSomeEntries(lines: Lines, header: Header): Entries {
  const room = mostEntries(lines.bytes.length - lines.position, header);
  const reader = new EntryReader(lines.source, { ...header, count: Infinity }, room);
  reader.readAll(lines);
  const { entries, filled } = reader;
  const { rows, cols, parts } = entries;
  return {
    rows: rows.slice(0, filled),
    cols: cols.slice(0, filled),
    parts: parts.map((part) => part.slice(0, filled)),
  };
}

/** `blocks` are all lines after those of the `head` that have been read, of `bytes` bytes together. */
export function readEntries(head: Lines, header: Header, blocks: Iterable<Lines>, bytes: number): Entries {
  // If the header promises more than fit, the lines are only checked and counted.
  const reader = new EntryReader(head.source, header, header.count <= mostEntries(bytes, header) ? header.count : 0);
  let last = head;
  for (last of blocks) reader.readAll(last);
  if (reader.filled === header.count) return reader.entries;
  throw last.errorAtEnd(
    `the file ends after ${reader.filled} of the ${header.count} entries that the header promises: it is cut short, or the count is wrong`,
  );
}
