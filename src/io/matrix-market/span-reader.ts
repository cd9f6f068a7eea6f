// Runs the kernel that reads lines on the CPU's threads, a block of text at a time, so that its memory is small and warm.
import { cpuDevice } from '../../backends/choice.ts';
import { bufferGranularity } from '../../backends/device.ts';
import { roundUp } from '../../core/counts.ts';
import { lineFeed } from '../input/line-ends.ts';
import { allWidePowers } from '../input/number.ts';
import { type Header, valuesPerEntry } from './header.ts';
import { lineKernel } from './line-kernel.ts';

/** An item reads whole lines of at most this many bytes together. */
export const spanBytes = 2 ** 15;
const spansPerBlock = 64;
const workPerByte = 8;

/** One for each format and field. */
const programs = new Map<string, unknown>();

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
  private readonly device = cpuDevice();
  private readonly buffers = new Map<string, unknown>();
  private readonly bytes: Uint8Array;
  private readonly header: Header;
  /** The most entries of a span: a number takes two bytes or more. */
  private readonly room: number;

  constructor(bytes: Uint8Array, header: Header) {
    this.bytes = bytes;
    this.header = header;
    this.room = Math.floor(spanBytes / (2 * valuesPerEntry(header.field) + (header.layout === 'coordinate' ? 4 : 0)));
  }

  /** Reads a block from `start`, where a line starts. It has no spans if no line feed is near, or the file nearly ends. */
  read(start: number): Span[] {
    const { device, bytes, header, room } = this;
    const starts = [start];
    for (let from = start; starts.length <= spansPerBlock; starts.push(from)) {
      const length = bytes.subarray(from, Math.min(from + spanBytes, bytes.length - 3)).lastIndexOf(lineFeed) + 1;
      if (length === 0) break;
      from += length;
    }
    const count = starts.length - 1;
    if (count === 0) return [];

    // The text is passed in the whole words of its buffer, and the kernel may look at one word more.
    const origin = start - ((bytes.byteOffset + start) % 4);
    const text = new Int32Array(bytes.buffer, bytes.byteOffset + origin, Math.ceil((starts[count] - origin) / 4));
    const ends = new Int32Array(2 * count);
    const buffers = [
      this.buffer('text', spansPerBlock * spanBytes + 16, text),
      this.buffer(
        'bounds',
        4 * (spansPerBlock + 1),
        Int32Array.from(starts, (place) => place - origin),
      ),
      this.buffer('powers', allWidePowers().byteLength, allWidePowers()),
      this.buffer('indices', 4 * 2 * room * spansPerBlock),
      this.buffer('values', 8 * 2 * room * spansPerBlock),
      this.buffer('ends', 4 * 2 * spansPerBlock),
    ];
    const key = `${header.layout} ${header.field}`;
    if (!programs.has(key)) programs.set(key, device.compile(lineKernel(header).kernel));
    device.launch(programs.get(key), buffers, [room, ...header.shape], count, workPerByte * text.byteLength);
    void device.download(this.buffers.get('ends'), ends, 0);

    return starts.slice(0, -1).map((from, i) => ({
      start: from,
      stop: origin + ends[2 * i + 1],
      end: starts[i + 1],
      count: ends[2 * i],
      copy: (target, stretch) => {
        const buffer = this.buffers.get(target instanceof Int32Array ? 'indices' : 'values');
        void device.download(buffer, target, (2 * i + stretch) * room * target.BYTES_PER_ELEMENT);
      },
    }));
  }

  dispose(): void {
    for (const buffer of this.buffers.values()) this.device.free(buffer);
  }

  private buffer(name: string, bytes: number, data?: Int32Array | Float64Array): unknown {
    const { device, buffers } = this;
    if (!buffers.has(name)) buffers.set(name, device.allocate(roundUp(bytes, bufferGranularity)));
    if (data) device.upload(buffers.get(name), data);
    return buffers.get(name);
  }
}
