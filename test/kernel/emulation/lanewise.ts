// Runs functions of IR values on rows of operands. All operands and results travel as 32-bit words.
import * as assert from 'uvu/assert';
import type { Device } from '../../../src/backends/device.ts';
import { Builder } from '../../../src/kernel/builder.ts';
import type { ComplexParts } from '../../../src/kernel/emulation/complex.ts';
import type { Words, WordType } from '../../../src/kernel/emulation/int64.ts';
import type { Value } from '../../../src/kernel/value.ts';
import { runKernel } from '../../support/run-kernel.ts';

/** A type as JavaScript holds it (`T`) and as a kernel does (`V`). */
export interface Codec<T, V> {
  readonly words: number;
  put(view: DataView, offset: number, value: T): void;
  get(view: DataView, offset: number): T;
  fromWords(words: readonly Value[]): V;
  toWords(value: V): Value[];
}

function single(dtype: WordType | 'float32', name: 'Int32' | 'Uint32' | 'Float32'): Codec<number, Value> {
  const [set, get] = [DataView.prototype[`set${name}`], DataView.prototype[`get${name}`]];
  return {
    words: 1,
    put: (view, offset, value) => set.call(view, offset, value, true),
    get: (view, offset) => get.call(view, offset, true),
    fromWords: ([word]) => word.bitcast(dtype),
    toWords: (value) => [typed(value, dtype)],
  };
}

function typed(value: Value, dtype: string): Value {
  assert.is(value.dtype, dtype);
  return value.bitcast('uint32');
}

function double(type: WordType): Pick<Codec<never, Words>, 'words' | 'fromWords' | 'toWords'> {
  return {
    words: 2,
    fromWords: ([low, high]) => ({ high: high.bitcast(type), low }),
    toWords: ({ high, low }) => [typed(low, 'uint32'), typed(high, type)],
  };
}

export const int32 = single('int32', 'Int32');
export const uint32 = single('uint32', 'Uint32');
export const float32 = single('float32', 'Float32');
export const bool: Codec<boolean, Value> = {
  words: 1,
  put: (view, offset, value) => view.setUint32(offset, Number(value), true),
  get: (view, offset) => view.getUint32(offset, true) !== 0,
  fromWords: ([word]) => word.ne(0),
  toWords: (value) => [value.select(value.builder.literal('uint32', 1), 0)],
};
export const int64: Codec<bigint, Words> = {
  ...double('int32'),
  put: (view, offset, value) => view.setBigInt64(offset, value, true),
  get: (view, offset) => view.getBigInt64(offset, true),
};
export const uint64: Codec<bigint, Words> = {
  ...int64,
  ...double('uint32'),
  get: (view, offset) => view.getBigUint64(offset, true),
};
export const emulatedFloat64: Codec<number, Words> = {
  ...double('uint32'),
  put: (view, offset, value) => view.setFloat64(offset, value, true),
  get: (view, offset) => view.getFloat64(offset, true),
};
export const float64: Codec<number, Value> = {
  ...emulatedFloat64,
  fromWords: ([low, high]) => low.builder.fromWords(high.bitcast('int32'), low.bitcast('int32')),
  toWords: (value) => [value.word('low').bitcast('uint32'), value.word('high').bitcast('uint32')],
};

export type Pair = [re: number, im: number];

export function complexOf(part: Codec<number, Value>): Codec<Pair, ComplexParts> {
  const bytes = 4 * part.words;
  return {
    words: 2 * part.words,
    put: (view, offset, pair) => pair.forEach((value, i) => part.put(view, offset + i * bytes, value)),
    get: (view, offset) => [part.get(view, offset), part.get(view, offset + bytes)],
    fromWords: (words) => ({ re: part.fromWords(words), im: part.fromWords(words.slice(part.words)) }),
    toWords: ({ re, im }) => [...part.toWords(re), ...part.toWords(im)],
  };
}

/** A function, its rows of operands, and the judge of its results. */
export interface Check {
  readonly rows: number;
  /** The words of each row, one row after the other. */
  readonly operands: Uint32Array;
  readonly resultWords: number;
  compute(words: readonly Value[]): Value[];
  /** The first wrong result, described. */
  judge(results: Uint32Array): string | undefined;
}

interface Definition<T extends unknown[], V extends unknown[], R, W> {
  readonly takes: { [I in keyof T]: Codec<T[I], unknown> } & { [I in keyof V]: Codec<unknown, V[I]> };
  readonly gives: Codec<R, W>;
  readonly rows: readonly Readonly<NoInfer<T>>[];
  compute(...operands: NoInfer<V>): W;
  expected(operands: Readonly<NoInfer<T>>, row: number): R;
  /** By default `Object.is`: bit for bit, with all NaNs alike. */
  accepts?(actual: R, expected: R, operands: Readonly<NoInfer<T>>): boolean;
}

const show = (value: unknown): string =>
  Array.isArray(value) ? `(${value.map(show).join(', ')})` : Object.is(value, -0) ? '-0' : String(value);

export function check<T extends unknown[], V extends unknown[], R, W>(
  name: string,
  { takes, gives, rows, compute, expected, accepts = Object.is }: Definition<T, V, R, W>,
): Check {
  const codecs: readonly Codec<unknown, unknown>[] = takes;
  const starts = codecs.map((_, i) => codecs.slice(0, i).reduce((sum, codec) => sum + codec.words, 0));
  const stride = codecs.reduce((sum, codec) => sum + codec.words, 0);
  const operands = new Uint32Array(stride * rows.length);
  const written = new DataView(operands.buffer);
  codecs.forEach((codec, i) => rows.forEach((row, at) => codec.put(written, 4 * (at * stride + starts[i]), row[i])));
  return {
    rows: rows.length,
    operands,
    resultWords: gives.words,
    compute: (words) =>
      gives.toWords(compute(...(codecs.map((codec, i) => codec.fromWords(words.slice(starts[i]))) as V))),
    judge(results) {
      const view = new DataView(results.buffer);
      const actual = (at: number): R => gives.get(view, 4 * at * gives.words);
      const at = rows.findIndex((row, i) => !accepts(actual(i), expected(row, i), row));
      return at < 0
        ? undefined
        : `${name}${show(rows[at])} is ${show(actual(at))}, not ${show(expected(rows[at], at))}`;
    },
  };
}

/** One kernel serves all checks, since a software GPU takes long to compile. Each check has its own range of threads. */
async function runTogether(device: Device, checks: readonly Check[], lanes: number): Promise<Uint32Array[]> {
  const groupSize = device.limits.model === 'group' ? 32 : 1;
  const starts = [0];
  for (const { rows } of checks)
    starts.push(starts.at(-1)! + Math.ceil(rows / (lanes * groupSize)) * lanes * groupSize);
  const length = starts.at(-1)!;
  const strides = checks.map(({ operands, rows }) => operands.length / rows);
  const columns = Array.from({ length: Math.max(...strides) }, () => new Uint32Array(length));
  checks.forEach(({ operands, rows }, i) =>
    columns.slice(0, strides[i]).forEach((column, word) => {
      for (let row = 0; row < rows; row++) column[starts[i] + row] = operands[row * strides[i] + word];
    }),
  );

  const k = new Builder();
  const index = k.id('global').mul(lanes);
  const words = columns.map(() => k.load(k.buffer('uint32', false), index, lanes, true));
  const results = Array.from({ length: Math.max(...checks.map(({ resultWords }) => resultWords)) }, () =>
    k.variable(k.literal('uint32', 0, lanes)),
  );
  checks.forEach(({ compute }, i) =>
    k.if(index.ge(starts[i]).and(index.lt(starts[i + 1])), () =>
      compute(words).forEach((word, at) => results[at].set(word)),
    ),
  );
  for (const result of results) k.store(k.buffer('uint32', true), index, result.get(), true);
  const buffers = [...columns, ...results.map(() => length)];
  const outputs = await runKernel(device, k.finish(groupSize), { buffers, groups: length / (lanes * groupSize) });

  return checks.map(({ rows, resultWords }, i) => {
    const joined = new Uint32Array(rows * resultWords);
    outputs.slice(0, resultWords).forEach((output, word) => {
      for (let row = 0; row < rows; row++) joined[row * resultWords + word] = output[starts[i] + row];
    });
    return joined;
  });
}

/** A GPU runs scalars, unless it must give four results at a time. `cpu` has separate code for scalars and for vectors. */
export async function verify(device: Device, checks: readonly Check[]): Promise<void> {
  const failures: (string | undefined)[] = [];
  const { model } = device.limits;
  for (const lanes of { group: [1], map: [4], scatter: [1, 4] }[model]) {
    for (const batch of model === 'scatter' ? checks.map((one) => [one]) : [checks]) {
      const results = await runTogether(device, batch, lanes);
      failures.push(...batch.map(({ judge }, i) => judge(results[i])));
    }
  }
  assert.equal([...new Set(failures.filter(Boolean))], []);
}
