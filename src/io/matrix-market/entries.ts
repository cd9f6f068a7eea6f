// The lines after the header. A kernel reads what it can of a large file, and all else is read word by word.
import { describeValue } from '../../core/errors.ts';
import { withCpuWorkspace } from '../../sparse/cpu-workspace.ts';
import { allocate } from '../input/bytes.ts';
import { parseLong } from '../input/number.ts';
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
  /** Where 64-bit integers are read: each is 2^32 times this, plus its part. */
  readonly highWords?: Float64Array;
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

  constructor(source: string, header: Header, room: number, exactly = false) {
    const indexed = header.layout === 'coordinate';
    const values = valuesPerEntry(header.field);
    this.header = header;
    this.room = room;
    const indices = (): Int32Array => allocate(source, 'int32', indexed ? this.room : 0) as Int32Array;
    const parts = Array.from({ length: values }, () => allocate(source, 'float64', this.room) as Float64Array);
    const highWords = exactly ? (allocate(source, 'float64', this.room) as Float64Array) : undefined;
    this.entries = { rows: indices(), cols: indices(), parts, highWords };
  }

  readAll(lines: Lines): void {
    if (lines.bytes.length >= bytesForKernel && !this.entries.highWords) {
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
      const word = words[axes.length + i];
      const value = lines.realNumber(word);
      if (header.field === 'integer' && !Number.isInteger(value)) {
        throw lines.error(`${value} is not an integer, as the banner says that the values are`);
      }
      if (kept) part[filled] = value;
      if (!kept || !entries.highWords || Math.abs(value) < 2 ** 32) return;
      const exact = Math.abs(value) <= 2 ** 64 ? parseLong(lines.plainNumber(word) as string) : undefined;
      if (exact === undefined) throw lines.error(`${describeValue(word)} is not an integer of 64 bits`);
      part[filled] = Number(BigInt.asUintN(32, exact));
      entries.highWords[filled] = Number(exact >> 32n);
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
export function readEntries(
  head: Lines,
  header: Header,
  blocks: Iterable<Lines>,
  bytes: number,
  exactly: boolean,
): Entries {
  // If the header promises more than fit, the lines are only checked and counted.
  const reader = new EntryReader(
    head.source,
    header,
    header.count <= mostEntries(bytes, header) ? header.count : 0,
    exactly,
  );
  let last = head;
  for (last of blocks) reader.readAll(last);
  if (reader.filled === header.count) return reader.entries;
  throw last.errorAtEnd(
    `the file ends after ${reader.filled} of the ${header.count} entries that the header promises: it is cut short, or the count is wrong`,
  );
}
