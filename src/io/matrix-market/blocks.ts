// A plain Matrix Market file as blocks of whole lines, so that its text need not be held at once.
import { startsWith } from '../input/bytes.ts';
import { carriageReturn, endsLine, lineFeed } from '../input/line-ends.ts';
import type { OpenFile } from '../input/open-file.ts';
import { type Header, readHeader } from './header.ts';
import { Lines } from './lines.ts';
import { spanBytes, spansPerBlock } from './span-reader.ts';

/** What one launch reads, though each span falls short by a part of a line. */
export const blockBytes = (spansPerBlock - 0.5) * spanBytes;

/** The first place from `position` on at which a line starts. It never parts a carriage return from its line feed. */
export function lineStart(file: OpenFile, position: number): number {
  const window = new Uint8Array(2 ** 12);
  for (let at = position - 1; at < file.size; at += window.length - 1) {
    const bytes = file.read(at, window);
    const end = bytes.findIndex((byte, i) => i > 0 && endsLine(bytes[i - 1]) && byte !== lineFeed);
    if (end > 0) return at + end;
  }
  return file.size;
}

/** Some lines from the middle of a file. Those before them are counted only for an error. */
class Block extends Lines {
  private readonly file: OpenFile;
  private readonly start: number;

  constructor(path: string, file: OpenFile, start: number, room: Uint8Array) {
    super(path, file.read(start, room));
    this.file = file;
    this.start = start;
  }

  protected override linesBefore(): number {
    let count = 0;
    for (let at = 0; at < this.start; at += blockBytes) {
      const bytes = this.file.read(at, new Uint8Array(blockBytes + 1));
      for (let i = 0; i < Math.min(blockBytes, this.start - at); i++) {
        if (bytes[i] === lineFeed || (bytes[i] === carriageReturn && bytes[i + 1] !== lineFeed)) count++;
      }
    }
    return count;
  }
}

/** The header, and the first lines, read up to the entries. The comments may be of any length. */
export function findHeader(path: string, file: OpenFile): [Header, Lines] {
  for (let length = 2 ** 16; ; length *= 4) {
    const lines = new Block(path, file, 0, new Uint8Array(lineStart(file, length)));
    if (startsWith(lines.bytes, '\xef\xbb\xbf')) lines.position = 3;
    try {
      return [readHeader(lines), lines];
    } catch (thrown) {
      if (lines.bytes.length === file.size || lines.position < lines.bytes.length) throw thrown;
    }
  }
}

/** The lines from `start` to `end`, at which lines start. Each block overwrites the one before it. */
export function* blocksOf(path: string, file: OpenFile, start: number, end: number): Generator<Lines, void> {
  let room = new Uint8Array(0);
  for (let from = start, to; from < end; from = to) {
    to = Math.min(end, lineStart(file, from + blockBytes));
    if (to - from > room.length) room = new Uint8Array(to - from + spanBytes);
    yield new Block(path, file, from, room.subarray(0, to - from));
  }
}
