// Runs the kernel that reads lines on the CPU's threads, a block of text at a time, so that its memory is small and warm.
import type { CpuWorkspace } from '../../sparse/cpu-workspace.ts';
import { lineFeed } from '../input/line-ends.ts';
import { allWidePowers } from '../input/number.ts';
import { lookAheadBytes } from './cursor.ts';
import { type Header, leastBytesPerEntry } from './header.ts';
import { type LineArray, lineKernel, spansPerItem } from './line-kernel.ts';

/** A lane reads whole lines of at most this many bytes together. */
export const spanBytes = 2 ** 15;
export const spansPerBlock = 64;
const workPerByte = 8;

/** The lines from `start` to `end`, of which those before `stop` were read and gave `count` entries. */
export interface Span {
  readonly start: number;
  readonly stop: number;
  readonly end: number;
  readonly count: number;
  /** Fills the target with the rows or real parts (0), or with the columns or imaginary parts (1). */
  copy(target: Int32Array | Float64Array, stretch: number): void;
}

export class SpanReader {
  private readonly workspace: CpuWorkspace<LineArray>;
  private readonly header: Header;
  /** One more than the most entries of a span. */
  private readonly room: number;

  constructor(workspace: CpuWorkspace<LineArray>, header: Header) {
    const powers = allWidePowers();
    this.workspace = workspace;
    this.header = header;
    this.room = 1 + Math.floor(spanBytes / leastBytesPerEntry(header));
    workspace.allocate('text', 'int32', 1 + (spansPerBlock * spanBytes + lookAheadBytes) / 4);
    workspace.allocate('bounds', 'int32', spansPerBlock + 1);
    workspace.allocate('indices', 'int32', 2 * this.room * spansPerBlock);
    workspace.allocate('values', 'float64', 2 * this.room * spansPerBlock);
    workspace.allocate('ends', 'int32', 2 * spansPerBlock);
    workspace.allocate('powers', 'float64', powers.length);
    workspace.upload('powers', powers);
  }

  /** Reads a block from `start`, where a line starts. It has no spans if no line feed is near, or the text nearly ends. */
  read(bytes: Uint8Array, start: number): Span[] {
    const { workspace, header, room } = this;
    const starts = [start];
    for (let from = start; starts.length <= spansPerBlock; starts.push(from)) {
      const length = bytes.subarray(from, Math.min(from + spanBytes, bytes.length - 3)).lastIndexOf(lineFeed) + 1;
      if (length === 0) break;
      from += length;
    }
    const count = starts.length - 1;
    if (count === 0) return [];

    // The text is passed in the whole words of its buffer. Lanes that are left over get empty spans.
    const origin = start - ((bytes.byteOffset + start) % 4);
    const text = new Int32Array(bytes.buffer, bytes.byteOffset + origin, Math.ceil((starts[count] - origin) / 4));
    const bounds = new Int32Array(spansPerBlock + 1).map((_, i) => starts[Math.min(i, count)] - origin);
    workspace.upload('text', text);
    workspace.upload('bounds', bounds);
    const [height, width] = header.shape;
    const size = { items: Math.ceil(count / spansPerItem), work: workPerByte * text.byteLength };
    workspace.launch(`${header.layout} ${header.field} lines`, () => lineKernel(header), { room, height, width }, size);
    const ends = new Int32Array(2 * count);
    workspace.download('ends', ends);

    return starts.slice(0, -1).map((from, i) => ({
      start: from,
      stop: origin + ends[2 * i + 1],
      end: starts[i + 1],
      count: ends[2 * i],
      copy: (target, stretch) =>
        workspace.download(target instanceof Int32Array ? 'indices' : 'values', target, (2 * i + stretch) * room),
    }));
  }
}
