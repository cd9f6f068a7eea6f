// A product is limited by memory, so entries take as few bytes as keep their values exact.
import { isDouble, leastNormalOf } from '../../core/dtype.ts';
import { type Csr, type FloatArray, dtypeOf, indexArray, valueArray } from '../csr.ts';
import { manyEntries } from './choice.ts';

/** So many values stay in the nearest cache. */
const mostCodeBits = 8;
const slotBits = mostCodeBits + 2;

/**
 * Entries in the order of their rows. With `codeBits`, a word is a column shifted left by that many, plus the place of
 * the value in a table of the distinct ones (Kourtis, Goumas and Koziris 2008). Otherwise it is the column.
 */
export interface Encoded {
  readonly words: Int32Array;
  /** One for each word, or the table. */
  readonly values: FloatArray;
  readonly codeBits: number | undefined;
}

/** Undefined if there are more distinct values than fit beside the columns. */
function withTable({ shape, indices, values }: Csr): Encoded | undefined {
  const codeBits = Math.min(mostCodeBits, Math.clz32(shape[1] - 1) - 1);
  const table = valueArray('matmul', dtypeOf({ values }), 2 ** codeBits);
  const words = indexArray('matmul', indices.length);
  const bits = new Int32Array(values.buffer, values.byteOffset, values.byteLength / 4);
  const wide = Number(isDouble(dtypeOf({ values })));
  const codes = new Int16Array(2 ** slotBits).fill(-1);
  for (let at = 0, distinct = 0; at < values.length; at++) {
    const value = values[at];
    const low = at * (1 + wide);
    let slot = Math.imul(bits[low + wide] ^ (bits[low] * wide), 0x9e3779b1) >>> (32 - slotBits);
    while (codes[slot] >= 0 && table[codes[slot]] !== value) slot = (slot + 1) & (codes.length - 1);
    if (codes[slot] < 0) {
      if (distinct === table.length) return undefined;
      table[distinct] = value;
      codes[slot] = distinct++;
    }
    words[at] = (indices[at] << codeBits) | codes[slot];
  }
  return { words, values: table, codeBits };
}

function narrowed(values: FloatArray): FloatArray {
  if (!isDouble(dtypeOf({ values }))) return values;
  // Some devices flush float32's subnormal numbers to 0.
  for (let at = 0; at < values.length; at++) {
    const value = values[at];
    if (Math.fround(value) !== value || (value !== 0 && Math.abs(value) < leastNormalOf('float32'))) return values;
  }
  const narrow = valueArray('matmul', 'float32', values.length);
  narrow.set(values);
  return narrow;
}

export function encode(csr: Csr, mayUseTable: boolean): Encoded {
  const { indices: words, values } = csr;
  if (words.length < manyEntries) return { words, values, codeBits: undefined };
  return (mayUseTable ? withTable(csr) : undefined) ?? { words, values: narrowed(values), codeBits: undefined };
}
