// A fragment writes one texel to each target, which suits four elements of 32 bits. For elements of other sizes a kernel
// draws into scratch textures, its planes, and a second draw packs those into the buffer.
import { countUpTo } from '../../core/counts.ts';
import { Builder } from '../../kernel/builder.ts';
import { type Kernel, forEachStatement } from '../../kernel/ir.ts';

/** Holds a texel for each thread: words `4 * part` and on of what it stores to a buffer. */
export interface Plane {
  readonly buffer: number;
  readonly part: number;
}

/** A written buffer, and the 32-bit words that each thread stores to it: 1, 2, 4, 8 or 16. */
export interface Output {
  readonly buffer: number;
  readonly words: number;
}

/** The threads that are drawn at a time. It bounds the planes, which so stay in a GPU's cache. */
export const bandThreads: number = 2 ** 19;

export function outputsOf({ buffers, body }: Kernel): Output[] {
  const words = buffers.map(() => 4);
  forEachStatement(body, (statement) => {
    if (statement.kind === 'store' && statement.memory.space === 'buffer')
      words[statement.memory.index] = statement.value.lanes;
  });
  return buffers.flatMap(({ written }, buffer) => (written ? [{ buffer, words: words[buffer] }] : []));
}

export function planesOf({ buffer, words }: Output): Plane[] {
  return countUpTo(Math.ceil(words / 4)).map((part) => ({ buffer, part }));
}

/** Packs the planes of a band into a buffer. Its scalar is the buffer's first texel of the band. */
export function packingKernel(words: number): Kernel {
  const k = new Builder();
  const planes = countUpTo(Math.ceil(words / 4)).map(() => k.buffer('uint32', false));
  const texel = k.id('global').sub(k.scalar('int32'));
  let packed;
  if (words < 4) {
    const pieces = countUpTo(4 / words).map((i) => k.load(planes[0], texel.mad(16 / words, 4 * i), words, true));
    packed = k.pack(pieces.flatMap((piece) => countUpTo(words).map((lane) => piece.lane(lane))));
  } else {
    const [thread, part] = [texel.shiftRight(Math.log2(planes.length)), texel.bitAnd(planes.length - 1)];
    packed = planes
      .map((plane) => k.load(plane, thread.mul(4), 4, true))
      .reduce((chosen, loaded, i) => part.eq(i).select(loaded, chosen));
  }
  k.store(k.buffer('uint32', true), k.id('global').mul(4), packed, true);
  return k.finish(1);
}
