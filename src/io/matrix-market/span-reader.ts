// Runs the kernel that reads lines on the CPU's threads, a block of text at a time, so that its memory is small and warm.
import { roundUp } from '../../core/counts.ts';
import type { Launcher } from '../../primitives/call.ts';
import { type CpuPrimitive, readInto, runOnCpu, vectorNode } from '../../primitives/on-cpu.ts';
import { lineFeed } from '../input/line-ends.ts';
import { allWidePowers } from '../input/number.ts';
import { lookAheadBytes } from './cursor.ts';
import { type Header, leastBytesPerEntry } from './header.ts';
import { type LineKernel, lineKernel, spansPerItem } from './line-kernel.ts';

/** A lane reads whole lines of at most this many bytes together. */
export const spanBytes = 2 ** 15;
export const spansPerBlock = 128;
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

/** One more than the most entries of a span. */
const roomOf = (header: Header): number => 1 + Math.floor(spanBytes / leastBytesPerEntry(header));

const kernels = new Map<string, LineKernel>();

function linesPrimitive(header: Header, spans: number): CpuPrimitive {
  const [{ layout, field }, [height, width], room] = [header, header.shape, roomOf(header)];
  const [form, work] = [`${layout} ${field}`, workPerByte * spans * spanBytes];
  const emit = ({ inputs: [text, bounds, powers], outputs: [indices, values, ends], launch }: Launcher): void => {
    if (!kernels.has(form)) kernels.set(form, lineKernel({ layout, field }));
    const args = { text, bounds, powers, indices, values, ends, room, height, width };
    launch(kernels.get(form) as LineKernel, args, { groups: spans / spansPerItem, work });
  };
  const outputs = [
    { shape: [2 * room * spans], dtype: 'int32' },
    { shape: [2 * room * spans], dtype: 'float64' },
    { shape: [2 * spans], dtype: 'int32' },
  ] as const;
  return { name: 'matrix market lines', variant: `${form} ${height} ${width}`, outputs, work, emit };
}

/** The text of so many spans as words. Its length depends on their count alone, so that the blocks of a file share a plan. */
function wordsOf({ buffer, byteOffset }: Uint8Array, origin: number, spans: number): Int32Array {
  const [first, length] = [byteOffset + origin, 1 + (spans * spanBytes + lookAheadBytes) / 4];
  const there = new Int32Array(buffer, first, Math.min(length, Math.floor((buffer.byteLength - first) / 4)));
  if (there.length === length) return there;
  const padded = new Int32Array(length);
  padded.set(there);
  return padded;
}

/**
 * Reads a block from `start`, where a line starts, and shows each span to `take`. It gives their count, which is 0 if no
 * line feed is near or the text nearly ends, or undefined if there is no memory for the kernel.
 */
export function readSpans(
  header: Header,
  bytes: Uint8Array,
  start: number,
  take: (span: Span) => void,
): number | undefined {
  const starts = [start];
  for (let from = start; starts.length <= spansPerBlock; starts.push(from)) {
    const length = bytes.subarray(from, Math.min(from + spanBytes, bytes.length - 3)).lastIndexOf(lineFeed) + 1;
    if (length === 0) break;
    from += length;
  }
  const count = starts.length - 1;
  if (count === 0) return 0;

  // The text is passed in the whole words of its buffer. Lanes that are left over get empty spans.
  const [spans, room] = [roundUp(count, spansPerItem), roomOf(header)];
  const origin = start - ((bytes.byteOffset + start) % 4);
  const bounds = new Int32Array(spans + 1).map((_, i) => starts[Math.min(i, count)] - origin);
  const inputs = [
    vectorNode('int32', wordsOf(bytes, origin, spans)),
    vectorNode('int32', bounds),
    vectorNode('float64', allWidePowers()),
  ];
  return runOnCpu(linesPrimitive(header, spans), inputs, ([indices, values, stored]) => {
    const ends = new Int32Array(2 * count);
    readInto(stored, ends);
    for (let i = 0; i < count; i++) {
      const copy: Span['copy'] = (target, stretch) =>
        readInto(target instanceof Int32Array ? indices : values, target, (2 * i + stretch) * room);
      take({ start: starts[i], stop: origin + ends[2 * i + 1], end: starts[i + 1], count: ends[2 * i], copy });
    }
    return count;
  });
}
