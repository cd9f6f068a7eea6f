// What the conformance tests of the kernel IR share: elements as they lie in memory, and many cases in one kernel.
import * as assert from 'uvu/assert';
import type { Device } from '../../src/backends/device.ts';
import {
  type DType,
  type StorageArray,
  cellsPerElement,
  createStorage,
  isComplex,
  isLong,
} from '../../src/core/dtype.ts';
import type { Builder } from '../../src/kernel/builder.ts';
import type { Value } from '../../src/kernel/value.ts';
import { runKernel } from '../support/run-kernel.ts';

export const widths = { map: [1, 4], group: [1, 2, 4], scatter: [1, 2, 4, 8, 16] };

export const range = (length: number) => Array.from({ length }, (_, i) => i);

export type Element = number | bigint | readonly [re: number, im: number];

/** By the definition in IEEE 754. */
export function valueOfHalf(dtype: DType, bits: number): number {
  const fractionBits = dtype === 'float16' ? 10 : 7;
  const bias = 2 ** (14 - fractionBits) - 1;
  const [field, fraction] = [(bits & 0x7fff) >> fractionBits, (bits % 2 ** fractionBits) / 2 ** fractionBits];
  const size = field === 0 ? fraction * 2 ** (1 - bias) : (1 + fraction) * 2 ** (field - bias);
  return (bits >> 15 ? -1 : 1) * (field <= 2 * bias ? size : fraction === 0 ? Infinity : NaN);
}

/** The nearest, by bisection. Infinity counts as the next power of two, and a tie goes to the even bits. */
export function bitsOfHalf(dtype: DType, value: number): number {
  const infinity = dtype === 'float16' ? 0x7c00 : 0x7f80;
  if (Number.isNaN(value)) return 0x7fff;
  const at = (bits: number): number => (bits < infinity ? valueOfHalf(dtype, bits) : 2 * at(bits - 1) - at(bits - 2));
  let [low, high] = [0, infinity];
  while (high - low > 1) {
    const middle = (low + high) >> 1;
    if (at(middle) <= Math.abs(value)) low = middle;
    else high = middle;
  }
  const side = Math.abs(value) - (at(low) + at(high)) / 2;
  return (side > 0 || (side === 0 && low % 2) ? high : low) + (value < 0 || Object.is(value, -0) ? 0x8000 : 0);
}

const isHalf = (dtype: DType) => dtype.endsWith('float16');

/** Integers wrap, and floats round. */
export function storageOf(dtype: DType, length: number, element: (i: number) => Element): StorageArray {
  const storage = createStorage(dtype, length);
  for (const i of range(length)) {
    const value = element(i);
    if (typeof value === 'object') storage.set(value, 2 * i);
    else if (isLong(dtype)) new BigUint64Array(storage.buffer)[i] = BigInt(value);
    else if (isHalf(dtype)) storage[i] = bitsOfHalf(dtype, Number(value));
    else storage[i * cellsPerElement(dtype)] = Number(value);
  }
  return storage;
}

export function elementsOf(dtype: DType, storage: StorageArray): Element[] {
  const { buffer, byteOffset, length } = storage;
  if (isLong(dtype))
    return [...new (dtype === 'int64' ? BigInt64Array : BigUint64Array)(buffer, byteOffset, length / 2)];
  if (isComplex(dtype)) return range(length / 2).map((i) => [storage[2 * i], storage[2 * i + 1]]);
  return Array.from(storage, (cell) => (isHalf(dtype) ? valueOfHalf(dtype, cell) : cell));
}

/** Elements that differ from their neighbours, or for `bool` irregular ones. */
export function sample(dtype: DType, length: number): StorageArray {
  const element = (i: number): Element => {
    if (isLong(dtype)) return BigInt(i + 1) * 0x9e3779b97f4a7c15n;
    if (isComplex(dtype)) return [3 * i + 1, -i];
    return dtype === 'bool' ? ((i * i) % 7) % 2 : isHalf(dtype) ? (i % 251) - 99 : 3 * i + 1;
  };
  return storageOf(dtype, length, element);
}

export const isSame = (a: Element, b: Element): boolean =>
  typeof a === 'object' && typeof b === 'object' ? a.every((part, i) => Object.is(part, b[i])) : Object.is(a, b);

export function assertSame(actual: ArrayLike<Element>, expected: ArrayLike<Element>, what: string): void {
  assert.is(actual.length, expected.length, what);
  const wrong = range(actual.length).find((i) => !isSame(actual[i], expected[i]));
  if (wrong !== undefined) assert.unreachable(`${what}: element ${wrong} is ${actual[wrong]}, not ${expected[wrong]}`);
}

/** One section of a kernel's output: it makes the `lanes` elements from `index` on. */
export interface Section {
  readonly lanes: number;
  readonly build: (index: Value) => Value;
}

/** Runs many sections, each `length` elements long, as one kernel: GPU compilers are slow. */
export async function runSections(
  device: Device,
  k: Builder,
  { dtype, length, inputs, scalars }: { dtype: DType; length: number; inputs: StorageArray[]; scalars?: number[] },
  sections: readonly Section[],
): Promise<Element[][]> {
  const span = Math.max(...widths[device.limits.model]);
  const output = k.buffer(dtype, true);
  const first = k.id('global').mul(span);
  const mapped = device.limits.model === 'map' ? k.variable(k.literal(dtype, 0, 4)) : undefined;
  sections.forEach(({ lanes, build }, n) => {
    k.if(first.ge(n * length).and(first.lt((n + 1) * length)), () => {
      const start = first.sub(n * length);
      if (mapped) mapped.set(lanes === 4 ? build(start) : k.pack(range(4).map((i) => build(start.add(i)))));
      else k.for(0, span, lanes, (i) => k.store(output, first.add(i), build(start.add(i)), true));
    });
  });
  if (mapped) k.store(output, first, mapped.get(), true);
  const total = sections.length * length;
  const [all] = await runKernel(device, k.finish(1), { buffers: [...inputs, total], scalars, groups: total / span });
  const elements = elementsOf(dtype, all);
  return sections.map((_, n) => elements.slice(n * length, (n + 1) * length));
}
