// The types that `legalize` rewrites have the IR's meaning on every back end. Moving them is in kernel-ir.test.ts.
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { type Device, emulates } from '../../src/backends/device.ts';
import {
  type DType,
  cellsPerElement,
  createStorage,
  dtypes,
  isComplex,
  isFloat,
  isInteger,
  isNarrow,
  rangeOf,
} from '../../src/core/dtype.ts';
import { convertSaturating } from '../../src/expr/arithmetic.ts';
import { Builder } from '../../src/kernel/builder.ts';
import type { Value } from '../../src/kernel/value.ts';
import { testDevices } from '../support/backends.ts';
import { runKernel } from '../support/run-kernel.ts';
import { type Element, elementsOf, isSame, range, runSections, storageOf, valueOfHalf } from './kernel-ir-sections.ts';

type Rule<T> = readonly [name: string, build: (a: Value, b: Value) => Value, expected: (a: T, b: T) => Element];

/** What an array of the type makes of a value. */
const held = (dtype: DType, value: Element): Element =>
  elementsOf(
    dtype,
    storageOf(dtype, 1, () => value),
  )[0];

/** Applies each rule to the edges, or to all pairs of them, and stores the results as `to`. */
async function check<T extends Element>(
  device: Device,
  [from, to]: readonly DType[],
  edges: readonly T[],
  rules: readonly Rule<T>[],
): Promise<void> {
  const count = edges.length;
  const length = 32 * Math.ceil(count ** Math.max(...rules.map(([, build]) => build.length)) / 32);
  const inputs = [1, count].map((step) => storageOf(from, length, (i) => edges[Math.floor(i / step) % count]));
  const [a, b] = inputs.map((input) => elementsOf(from, input) as T[]);
  const k = new Builder();
  const buffers = inputs.map(() => k.buffer(from, false));
  // Only WebAssembly has code of its own for each width.
  const laneCounts = device.limits.model === 'scatter' ? [1, 2, 4, 16] : [4];
  const sections = rules.flatMap((rule) =>
    laneCounts.map((lanes) => ({
      rule,
      lanes,
      build: (index: Value) => rule[1](k.load(buffers[0], index, lanes, true), k.load(buffers[1], index, lanes, true)),
    })),
  );
  const outputs = await runSections(device, k, { dtype: to, length, inputs }, sections);
  const faults = sections.flatMap(({ rule: [name, , expected], lanes }, n) => {
    const wrong = range(length).find((i) => !isSame(outputs[n][i], held(to, expected(a[i], b[i]))));
    return wrong === undefined
      ? []
      : `${name} on ${lanes} lanes of (${a[wrong]}; ${b[wrong]}) gave ${outputs[n][wrong]}`;
  });
  assert.ok(faults.length === 0, `${from} to ${to}: ${faults.join('\n')}`);
}

// prettier-ignore
const longEdges = [
  0n, 1n, -1n, 7n, -7n, 33n, 255n, 2n ** 31n, 2n ** 32n - 1n, 2n ** 32n, -(2n ** 32n), 2n ** 53n + 1n,
  2n ** 63n - 1n, 2n ** 63n, 0x9e3779b97f4a7c15n, 0x1234_5678_9abcn,
  // Each is just past a tie, which a second rounding would settle downwards.
  2n ** 60n + 2n ** 36n + 1n, 2n ** 60n + 2n ** 52n + 1n, 2n ** 30n + 2n ** 22n + 1n, -(2n ** 45n + 2n ** 37n + 1n),
];

/** An integer rounded to so many bits, with ties to even. */
function rounded(value: bigint, bits: number): number {
  if (value < 0n) return -rounded(-value, bits);
  const dropped = BigInt(Math.max(value.toString(2).length - bits, 0));
  if (dropped === 0n) return Number(value);
  return Number(((value + (1n << (dropped - 1n)) - 1n + ((value >> dropped) & 1n)) >> dropped) << dropped);
}

/** `astype` of a float. */
function saturated(x: number, dtype: DType): bigint {
  const [low, high] = rangeOf(dtype);
  if (x >= high) return high > 2 ** 53 ? BigInt(high) - 1n : BigInt(high);
  return BigInt(Math.trunc(Math.max(x || 0, low)));
}

function longRules(dtype: DType): Rule<bigint>[] {
  const flag = (condition: Value) => condition.convert(dtype);
  const positive = (b: bigint) => b || 1n;
  // prettier-ignore
  const rules: Rule<bigint>[] = [
    ['add', (a, b) => a.add(b), (a, b) => a + b],
    ['sub', (a, b) => a.sub(b), (a, b) => a - b],
    ['mul', (a, b) => a.mul(b), (a, b) => a * b],
    ['mad', (a, b) => a.mad(1000003, b), (a, b) => a * 1000003n + b],
    ['neg', (a) => a.neg(), (a) => -a],
    ['abs', (a) => a.abs(), (a) => (a < 0n ? -a : a)],
    ['minimum', (a, b) => a.minimum(b), (a, b) => (a < b ? a : b)],
    ['maximum', (a, b) => a.maximum(b), (a, b) => (a > b ? a : b)],
    ['bitAnd', (a, b) => a.bitAnd(b), (a, b) => a & b],
    ['bitOr', (a, b) => a.bitOr(b), (a, b) => a | b],
    ['bitXor', (a, b) => a.bitXor(b), (a, b) => a ^ b],
    ['shiftLeft', (a, b) => a.shiftLeft(b.bitAnd(63)), (a, b) => a << (b & 63n)],
    ['shiftRight', (a, b) => a.shiftRight(b.bitAnd(63)), (a, b) => a >> (b & 63n)],
    ['shifts by literals', (a) => a.shiftRight(40).shiftLeft(3), (a) => (a >> 40n) << 3n],
    ['eq', (a, b) => flag(a.eq(b)), (a, b) => BigInt(a === b)],
    ['ne', (a, b) => flag(a.ne(b)), (a, b) => BigInt(a !== b)],
    ['lt', (a, b) => flag(a.lt(b)), (a, b) => BigInt(a < b)],
    ['le', (a, b) => flag(a.le(b)), (a, b) => BigInt(a <= b)],
    ['select', (a, b) => b.convert('bool').select(a, 5), (a, b) => (b ? a : 5n)],
    ['variable', (a, b) => {
      const variable = a.builder.variable(a);
      a.builder.for(0, 3, 1, () => variable.set(variable.get().add(b)));
      return variable.get();
    }, (a, b) => a + 3n * b],
    ['words', (a, b) => a.builder.fromWords(a.word('low'), b.word('high'), dtype), (a, b) => (a << 32n) | BigInt.asUintN(32, b >> 32n)],
    ['bitcasts', (a) => a.bitcast('float64').bitcast('int64').shiftRight(1).bitcast(dtype), (a) => BigInt.asIntN(64, a) >> 1n],
    ...dtypes.filter(isInteger).map((other): Rule<bigint> => {
      const [low, high] = rangeOf(other);
      const wrap = (a: bigint) => (low < 0 ? BigInt.asIntN : BigInt.asUintN)(Math.round(Math.log2(high - low)), a);
      return [`through ${other}`, (a) => convertSaturating(a.builder, a, other).convert(dtype), wrap];
    }),
  ];
  if (dtype === 'int64') return rules;
  const divisor = (b: Value) => b.maximum(1);
  rules.push(['quotient', (a, b) => a.quotient(divisor(b)), (a, b) => a / positive(b)]);
  rules.push(['remainder', (a, b) => a.remainder(divisor(b)), (a, b) => a % positive(b)]);
  rules.push(['quotient by 10', (a) => a.quotient(10), (a) => a / 10n]);
  return rules;
}

// prettier-ignore
const floatEdges = [
  0, -0, 0.75, -1.5, 2.5, 127.9, 128, -128.5, -129, 255.5, 256, 32768, -32769, 65504, 65519.99, 65520, 3e9, -3e9, 2 ** 40 + 2 ** 17,
  -(2 ** 62), 2 ** 63, -(2 ** 63), 1.5 * 2 ** 63, 2 ** 64, 1e30, 3.4e38, NaN, Infinity, -Infinity,
  1 + 2 ** -11, 1 + 3 * 2 ** -11, 1 + 2 ** -8, 1 + 3 * 2 ** -8, 2 ** -24, 2 ** -25, 1.5 * 2 ** -24, 6e-5,
  // In float64 these are just past a tie of each half, and in float32 they are that tie.
  1 + 2 ** -11 + 2 ** -40, 1 + 2 ** -8 + 2 ** -40,
];

type Complex = readonly [number, number];

// Sums and products of these are exact.
// prettier-ignore
const complexEdges: Complex[] = [[0, 0], [1, 0], [0, -2], [3, 4], [3, -4], [-5, 12], [2.5, -0.5], [1, NaN]];

function complexRules(dtype: DType): Rule<Complex>[] {
  const flag = (condition: Value) => condition.convert(dtype);
  const hasNaN = (z: Complex) => z.some(Number.isNaN);
  const times = ([a, b]: Complex, [c, d]: Complex): Complex => [a * c - b * d, a * d + b * c];
  const equal = (z: Complex, w: Complex) => z[0] === w[0] && z[1] === w[1];
  const less = (z: Complex, w: Complex) => !hasNaN(z) && !hasNaN(w) && (z[0] === w[0] ? z[1] < w[1] : z[0] < w[0]);
  const other = dtype === 'complex64' ? dtype : 'complex64';
  // prettier-ignore
  return [
    ['add', (z, w) => z.add(w), ([a, b], [c, d]) => [a + c, b + d]],
    ['sub', (z, w) => z.sub(w), ([a, b], [c, d]) => [a - c, b - d]],
    ['mul', (z, w) => z.mul(w), times],
    ['mad', (z, w) => z.mad(w, z.builder.complex(z.builder.literal(z.re().dtype, 99), 99)), (z, w) => times(z, w).map((x) => x + 99) as never],
    ['neg', (z) => z.neg(), ([a, b]) => [-a, -b]],
    ['round', (z) => z.round(), ([a, b]) => (a === 2.5 ? [2, -0] : [a, b])],
    ['parts', (z, w) => z.builder.complex(z.im(), w.re()), (z, w) => [z[1], w[0]]],
    ['from a real', (z) => z.im().convert(dtype), (z) => [z[1], 0]],
    [`through ${other}`, (z) => z.convert(other).convert(dtype), (z) => z],
    ['to bool', (z) => flag(z.convert('bool')), (z) => Number(!equal(z, [0, 0]))],
    ['isNaN', (z) => flag(z.isNaN()), (z) => Number(hasNaN(z))],
    ['eq', (z, w) => flag(z.eq(w)), (z, w) => Number(equal(z, w))],
    ['lt', (z, w) => flag(z.lt(w)), (z, w) => Number(less(z, w))],
    ['le', (z, w) => flag(z.le(w)), (z, w) => Number(less(z, w) || equal(z, w))],
    ['minimum', (z, w) => z.minimum(w), (z, w) => (hasNaN(z) || less(z, w) ? z : w)],
    ['maximum', (z, w) => z.maximum(w), (z, w) => (hasNaN(z) || less(w, z) ? z : w)],
  ];
}

/** What rounds is compared in thousandths, with cmath's values for 3 + 4i. */
function roundingRules(): Rule<Complex>[] {
  const rule = (name: string, build: (z: Value) => Value, expected: Complex): Rule<Complex> => [
    name,
    (z) => build(z).mul(1000).round(),
    () => expected,
  ];
  return [
    rule('div', (z) => z.div(z.add(1)), [875, 125]),
    rule('sqrt', (z) => z.sqrt(), [2000, 1000]),
    rule('exp', (z) => z.builder.maths('exp', z), [-13129, -15201]),
    rule('log', (z) => z.builder.maths('log', z), [1609, 927]),
  ];
}

const halves = ['float16', 'bfloat16'] as const;

for (const { backend, device } of testDevices) {
  const has = (...types: DType[]) => types.every((dtype) => device.limits.dtypes.includes(dtype));
  const floats = (['float32', 'float64'] as const).filter((dtype) => has(dtype));

  for (const dtype of (['int64', 'uint64'] as const).filter((type) => has(type))) {
    test(`${backend}: instructions and integer conversions of ${dtype}`, () =>
      check(
        device,
        [dtype, dtype],
        longEdges,
        longRules(dtype).filter(([name]) => name !== 'bitcasts' || has('float64')),
      ));
  }

  for (const dtype of (['int64', 'uint64', 'int32'] as const).filter((type) => has(type, 'float16'))) {
    test(`${backend}: ${dtype} is rounded once to each float`, async () => {
      const widest = floats.at(-1)!;
      const precisions = { bfloat16: 8, float16: 11, float32: 24, float64: 53 };
      const rules = [...halves, ...floats].map((to): Rule<bigint | number> => [
        `to ${to}`,
        (a) => a.convert(to).convert(widest),
        (a) => held(to, rounded(BigInt(a), precisions[to])),
      ]);
      const edges = dtype === 'int32' ? longEdges.map((a) => Number(BigInt.asIntN(32, a))) : longEdges;
      await check<bigint | number>(device, [dtype, widest], edges, rules);
    });
  }

  for (const dtype of floats.filter(() => has('int64', 'float16'))) {
    test(`${backend}: ${dtype} saturates at the ends of each integer type, and rounds once to a half`, async () => {
      const toIntegers = dtypes
        .filter(isInteger)
        .map((to): Rule<number> => [
          `to ${to}`,
          (a) => convertSaturating(a.builder, a, to).convert('int64'),
          (a) => saturated(a, to),
        ]);
      await check(device, [dtype, 'int64'], floatEdges, toIntegers);
      const toHalves = halves.map((to): Rule<number> => [`to ${to}`, (a) => a.convert(to), (a) => held(to, a)]);
      await check(device, [dtype, 'float32'], floatEdges, toHalves);
    });
  }

  for (const dtype of dtypes.filter((type) => isComplex(type) && has(type))) {
    test(`${backend}: instructions, functions and conversions of ${dtype}`, async () => {
      // Emulated, the functions take llvmpipe ten seconds to compile, so they are left to the other shader.
      const isSlow = backend === 'webgl' && device.description.software && emulates(device.limits, dtype);
      await check(device, [dtype, dtype], complexEdges, complexRules(dtype));
      await check<Complex>(device, [dtype, dtype], [[3, 4]], roundingRules().slice(0, isSlow ? 2 : 4));
    });
  }

  test(`${backend}: one kernel writes elements of every size, for few threads and for many`, async () => {
    const sizes: DType[] = ['uint8', 'complex128', 'int16', 'int32', 'int64', 'bool', 'complex64'];
    const types = sizes.filter((dtype) => has(dtype));
    const k = new Builder();
    const first = k.id('global').mul(4);
    const indices = k.pack(range(4).map((lane) => first.add(lane)));
    const values = indices
      .mul(7)
      .add(k.scalar('int32'))
      .bitAnd(2 ** 20 - 1);
    for (const dtype of types) k.store(k.buffer(dtype, true), first, values.convert(dtype), true);
    const kernel = k.finish(1);
    for (const groups of [1, 131, 2 ** 19 + 77]) {
      const outputs = await runKernel(device, kernel, { buffers: types.map(() => 4 * groups), scalars: [-14], groups });
      types.forEach((dtype, n) => {
        const expected = createStorage(dtype, 4 * groups);
        const cells = cellsPerElement(dtype);
        for (let i = 0; i < 4 * groups; i++) {
          const value = (7 * i - 14) & (2 ** 20 - 1);
          expected[cells * i] = dtype === 'bool' ? Number(value !== 0) : value;
        }
        assert.is(
          outputs[n].findIndex((cell, i) => cell !== expected[i]),
          -1,
          `${dtype}, ${groups} threads`,
        );
      });
    }
  });

  for (const dtype of dtypes.filter((type) => isNarrow(type) && has(type))) {
    test(`${backend}: a store wraps or rounds to ${dtype}, and a load widens it`, async () => {
      const wide = isFloat(dtype) ? 'float32' : rangeOf(dtype)[0] < 0 ? 'int32' : 'uint32';
      const rules: Rule<number>[] = [['store', (a) => a, (a) => a]];
      if (isFloat(dtype)) rules.push(['store of a rounded value', (a) => a.convert(dtype), (a) => a]);
      await check(device, [wide, dtype], floatEdges, rules);
      // Shaders may flush the subnormals of bfloat16, which are those of float32.
      const patterns = range(2048).map((i) => valueOfHalf(dtype, (i * 0x9e37) & 0xffff));
      const edges = isFloat(dtype) ? [...floatEdges, ...patterns.filter((x) => Math.abs(x) > 2e-38)] : floatEdges;
      await check(device, [dtype, wide], edges, [['load', (a) => a, (a) => a]]);
    });
  }
}

test.run();
