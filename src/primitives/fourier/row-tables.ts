// The tables of a row's transform. They take about as long as one row does, so the host computes and keeps them.
import { BoundedCache } from '../../core/bounded-cache.ts';
import { type FloatType, type StorageArray, createStorage } from '../../core/dtype.ts';
import { radicesOf } from './lengths.ts';
import { lanesOf } from './row-kernel.ts';

/** `ways` sequences of `count` elements each are interleaved in a row, and `turned` frequencies of each are wanted. */
interface Sequences {
  readonly dtype: FloatType;
  readonly ways: number;
  readonly count: number;
  readonly turned: number;
}

export interface RowTables {
  /** Those of a sequence, each a real and an imaginary part. */
  readonly roots: StorageArray;
  /** For each sequence but the first, the real and then the imaginary parts of the roots that turn its frequencies. */
  readonly turns: StorageArray;
  /** Where the stages leave each frequency of a sequence, with the first once more at the end. */
  readonly places: Int32Array;
}

/** Those of one length take up to 640 KiB. */
const kept = new BoundedCache<string, RowTables>(32);

/** exp(-2πi · turn / steps). The nearest quarter turn is taken off in integers, so the error is that of one small angle. */
function rootAt(turn: number, steps: number): [re: number, im: number] {
  const quadrant = Math.round((4 * turn) / steps);
  const angle = ((4 * turn - quadrant * steps) / steps) * (Math.PI / 2);
  const [sine, cosine] = [Math.sin(angle), Math.cos(angle)];
  const sign = quadrant & 2 ? -1 : 1;
  return quadrant & 1 ? [-sign * sine, -sign * cosine] : [sign * cosine, -sign * sine];
}

function compute({ dtype, ways, count, turned }: Sequences): RowTables {
  const [roots, turns] = [createStorage(dtype, 2 * count), createStorage(dtype, 2 * (ways - 1) * turned)];
  for (let i = 0; i < count; i++) [roots[2 * i], roots[2 * i + 1]] = rootAt(i, count);
  for (let way = 1; way < ways; way++) {
    const first = 2 * (way - 1) * turned;
    for (let i = 0; i < turned; i++) [turns[first + i], turns[first + turned + i]] = rootAt(i * way, ways * count);
  }
  // Each stage gives a frequency its next digit, and so extends the table of the stages before it.
  const places = new Int32Array(count + 1);
  let known = 1;
  for (const radix of radicesOf(count, 8)) {
    const step = (2 * lanesOf(dtype) * count) / (known * radix);
    for (let i = known; i < known * radix; i++) places[i] = places[i - known] + step;
    known *= radix;
  }
  return { roots, turns, places };
}

export function rowTables(sequences: Sequences): RowTables {
  const { dtype, ways, count } = sequences;
  return kept.obtain(`${dtype} ${ways} ${count}`, () => compute(sequences));
}
