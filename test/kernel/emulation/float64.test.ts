import { test } from 'uvu';
import * as assert from 'uvu/assert';
import type { DType } from '../../../src/core/dtype.ts';
import { Builder } from '../../../src/kernel/builder.ts';
import * as float64 from '../../../src/kernel/emulation/float64.ts';
import type { WordType, Words } from '../../../src/kernel/emulation/int64.ts';
import type { Value } from '../../../src/kernel/value.ts';
import { testDevices } from '../../support/backends.ts';
import { Chooser } from '../../support/seeded.ts';
import {
  bool,
  type Check,
  check,
  emulatedFloat64 as double,
  float32,
  int32,
  int64,
  uint32,
  uint64,
  verify,
} from './lanewise.ts';
import { drawInteger, drawWord, pairsOf, repeat, rowsOf } from './operands.ts';

const operations = { ...float64 };
type Subject = Pick<
  typeof float64,
  | 'add'
  | 'sub'
  | 'mul'
  | 'div'
  | 'sqrt'
  | 'toFloat32'
  | 'fromFloat32'
  | 'fromInteger'
  | 'fromInt64'
  | 'toInteger'
  | 'toInt64'
>;

const joined = ({ high, low }: Words, dtype: DType = 'float64'): Value =>
  high.builder.fromWords(high.bitcast('int32'), low.bitcast('int32'), dtype);
const apart = (x: Value, type: WordType = 'uint32'): Words => ({
  high: x.word('high').bitcast(type),
  low: x.word('low').bitcast('uint32'),
});
const longOf = (type: DType): DType => (type === 'int32' ? 'int64' : 'uint64');

/** The same operations as a tensor's kernel has them: as instructions on `float64`, for `legalize` to emulate. */
const legalized: Subject = {
  add: (a, b) => apart(joined(a).add(joined(b))),
  sub: (a, b) => apart(joined(a).sub(joined(b))),
  mul: (a, b) => apart(joined(a).mul(joined(b))),
  div: (a, b) => apart(joined(a).div(joined(b))),
  sqrt: (x) => apart(joined(x).sqrt()),
  toFloat32: (x) => joined(x).convert('float32'),
  fromFloat32: (x) => apart(x.convert('float64')),
  fromInteger: (x) => apart(x.convert('float64')),
  fromInt64: (x) => apart(joined(x, longOf(x.high.dtype)).convert('float64')),
  toInteger: (x, type) => joined(x).convert(type),
  toInt64: (x, type) => apart(joined(x).convert(longOf(type)), type),
};

const view = new DataView(new ArrayBuffer(8));

// prettier-ignore
const edges = [
  0, 5e-324, 1e-323, 2 ** -1043, 2 ** -1022 - 5e-324, 2 ** -1022, 2 ** -537, 2 ** -150, 2 ** -149, 2 ** -126, 2 ** -53, 0.1,
  0.5 - 2 ** -54, 0.5, 0.5 + 2 ** -53, 1 - 2 ** -53, 1, 1 + 2 ** -52, 1.5, 2 - 2 ** -52, 2, 2.5, 3, 2 ** 31, 2 ** 52 - 0.5,
  2 ** 52 + 1, 2 ** 53, 2 ** 63, 2 ** 128 - 2 ** 103, 2 ** 512, 2 ** 970, 2 ** 1023, Number.MAX_VALUE, Infinity, NaN,
].flatMap((x) => [x, -x]);

/** Floats with a chosen exponent field, and a fraction that is rich in carries and ties. */
function drawFloat(chooser: Chooser, field: number): number {
  view.setUint32(0, (drawWord(chooser) >>> 12) | (Math.max(Math.min(field, 2046), 0) << 20));
  view.setUint32(4, drawWord(chooser));
  const size = field < 0 ? view.getFloat64(0) * 2 ** field : view.getFloat64(0);
  return chooser.chance(0.5) ? size : -size;
}

function drawField(chooser: Chooser): number {
  return chooser.chance(0.5) ? chooser.integer(0, 2046) : chooser.pick([0, 1023, 2046]) + chooser.integer(-55, 55);
}

function beside(chooser: Chooser, x: number): number {
  return x + x * chooser.integer(-2, 2) * 2 ** -53;
}

function arithmetic(count: number, subject: Subject): Check[] {
  const chooser = new Chooser(count);
  /** `partner` gives the second exponent field from the first, and from one that the result should have. */
  const pairs = (
    partner: (first: number, result: number) => number,
    hard: (a: number, b: number) => number,
  ): [number, number][] => [
    ...pairsOf(edges),
    ...repeat(count, (): [number, number] => {
      const field = drawField(chooser);
      const a = drawFloat(chooser, field);
      if (chooser.chance(0.05)) return [a, beside(chooser, a)];
      const b = drawFloat(chooser, chooser.chance(0.2) ? drawField(chooser) : partner(field, drawField(chooser)));
      return chooser.chance(0.2) ? [beside(chooser, hard(a, b)), b] : [a, b];
    }),
  ];
  const terms = pairs(
    (field) => field + chooser.integer(-60, 60),
    (a, b) => b + a * 2 ** -30,
  );
  const factors = pairs(
    (field, result) => result - field + 1023,
    (a, b) => a / b,
  );
  const ratios = pairs(
    (field, result) => field - result + 1023,
    (a, b) => a * b,
  );
  const radicands = rowsOf([
    ...edges,
    ...repeat(count, () => {
      const x = drawFloat(chooser, drawField(chooser));
      return chooser.chance(0.3) ? beside(chooser, drawFloat(chooser, chooser.integer(490, 1534)) ** 2) : Math.abs(x);
    }),
  ]);
  const binary = (
    name: 'add' | 'sub' | 'mul' | 'div',
    rows: [number, number][],
    expected: (row: readonly [number, number]) => number,
  ) => check(name, { takes: [double, double], gives: double, rows, compute: subject[name], expected });
  return [
    binary('add', terms, ([a, b]) => a + b),
    binary('sub', terms, ([a, b]) => a - b),
    binary('mul', factors, ([a, b]) => a * b),
    binary('div', ratios, ([a, b]) => a / b),
    check('sqrt', {
      takes: [double],
      gives: double,
      rows: radicands,
      compute: subject.sqrt,
      expected: ([x]) => Math.sqrt(x),
    }),
  ];
}

function roundToEven(x: number): number {
  return Math.abs(x % 1) === 0.5 ? 2 * Math.round(x / 2) : Math.round(x);
}

function others(count: number): Check[] {
  const chooser = new Chooser(count);
  const values = [
    ...edges,
    ...repeat(count, () => drawFloat(chooser, chooser.chance(0.8) ? chooser.integer(1020, 1078) : drawField(chooser))),
  ];
  const rows = rowsOf(values);
  const pairs = [
    ...pairsOf(edges),
    ...values.map((a): [number, number] => [a, chooser.chance(0.5) ? beside(chooser, a) : chooser.pick(values)]),
  ];
  const unary = (name: 'neg' | 'abs' | 'rsqrt' | 'floor' | 'ceil' | 'trunc' | 'round', f: (x: number) => number) =>
    check(name, { takes: [double], gives: double, rows, compute: operations[name], expected: ([x]) => f(x) });
  const comparison = (name: 'eq' | 'ne' | 'lt' | 'le', f: (a: number, b: number) => boolean) =>
    check(name, {
      takes: [double, double],
      gives: bool,
      rows: pairs,
      compute: operations[name],
      expected: ([a, b]) => f(a, b),
    });
  const extreme = (name: 'minimum' | 'maximum', f: (a: number, b: number) => number) =>
    check(name, {
      takes: [double, double],
      gives: double,
      rows: pairs,
      compute: operations[name],
      expected: ([a, b]) => f(a, b),
    });
  // Only their low words tell these from infinities.
  const faintNaNs = rowsOf([0x7ff0000000000001n, 0xfff0000080000000n]);
  return [
    unary('neg', (x) => -x),
    unary('abs', Math.abs),
    unary('rsqrt', (x) => 1 / Math.sqrt(x)),
    unary('floor', Math.floor),
    unary('ceil', Math.ceil),
    unary('trunc', Math.trunc),
    unary('round', roundToEven),
    comparison('eq', (a, b) => a === b),
    comparison('ne', (a, b) => a !== b),
    comparison('lt', (a, b) => a < b),
    comparison('le', (a, b) => a <= b),
    extreme('minimum', Math.min),
    extreme('maximum', Math.max),
    check('isNaN', { takes: [double], gives: bool, rows, compute: float64.isNaN, expected: ([x]) => Number.isNaN(x) }),
    check('mad', {
      takes: [double, double],
      gives: double,
      rows: pairs,
      compute: (a, b) => float64.mad(a, b, float64.literal(a.low.builder, 0.1)),
      expected: ([a, b]) => a * b + 0.1,
    }),
    ...(['add', 'mul', 'div', 'minimum'] as const).map((name) =>
      check(`${name} of infinity and bits`, {
        takes: [uint64],
        gives: double,
        rows: faintNaNs,
        compute: (x) => operations[name](float64.literal(x.low.builder, Infinity), x),
        expected: () => NaN,
      }),
    ),
  ];
}

function conversions(count: number, subject: Subject): Check[] {
  const chooser = new Chooser(count);
  const around = (low: number, high: number): number[] => [
    ...edges,
    ...repeat(count, () => drawFloat(chooser, 1023 + chooser.integer(low, high))),
  ];
  const singles = around(-155, 130);
  const wholes = around(-3, 63);
  const within = (low: number, high: number): [number][] =>
    rowsOf(wholes.filter((x) => Math.trunc(x) >= low && x < high));
  return [
    check('toFloat32', {
      takes: [double],
      gives: float32,
      rows: rowsOf(singles),
      compute: subject.toFloat32,
      expected: ([x]) => Math.fround(x),
    }),
    check('fromFloat32', {
      takes: [float32],
      gives: double,
      rows: rowsOf(singles),
      compute: subject.fromFloat32,
      expected: ([x]) => Math.fround(x),
    }),
    ...(
      [
        ['int32', int32, int64],
        ['uint32', uint32, uint64],
      ] as const
    ).flatMap(([type, short, long]) => {
      const signed = type === 'int32';
      const fitting = (bits: number): [number][] =>
        signed ? within(-(2 ** (bits - 1)), 2 ** (bits - 1)) : within(0, 2 ** bits);
      const integers = repeat(count / 4, () => drawInteger(chooser, 64, signed));
      const shorts = repeat(count / 4, () => Number(drawInteger(chooser, 32, signed)));
      return [
        check(`from ${type}`, {
          takes: [short],
          gives: double,
          rows: rowsOf(shorts),
          compute: subject.fromInteger,
          expected: ([x]) => x,
        }),
        check(`from two ${type}`, {
          takes: [long],
          gives: double,
          rows: rowsOf(integers),
          compute: subject.fromInt64,
          expected: ([x]) => Number(x),
        }),
        check(`to ${type}`, {
          takes: [double],
          gives: short,
          rows: fitting(32),
          compute: (x) => subject.toInteger(x, type),
          expected: ([x]) => Math.trunc(x) + 0,
        }),
        check(`to two ${type}`, {
          takes: [double],
          gives: long,
          rows: fitting(64),
          compute: (x) => subject.toInt64(x, type),
          expected: ([x]) => BigInt(Math.trunc(x)),
        }),
      ];
    }),
  ];
}

const emulating = testDevices.filter(({ device }) => device.limits.emulated);
for (const [what, checksOf] of Object.entries({ arithmetic, conversions })) {
  if (emulating.length === 0) break;
  test(`float64 ${what} on a million operands: JavaScript's bits on ${emulating.map(({ backend }) => backend)}`, async () => {
    const checks = checksOf(1_000_000, legalized);
    for (const { device } of emulating) await verify(device, checks);
  });
}

for (const { backend, device } of testDevices) {
  const count = backend === 'cpu' && emulating.length === 0 ? 1_000_000 : 20_000;
  test(`emulated float64 compares and rounds as JavaScript does on ${backend}`, () =>
    verify(device, others(backend === 'cpu' ? 50_000 : 1000)));
  if (device.limits.emulated) continue;
  test(`emulated float64 arithmetic has JavaScript's bits on ${backend}`, () =>
    verify(device, arithmetic(count, float64)));
  test(`emulated float64 converts as JavaScript does on ${backend}`, () => verify(device, conversions(count, float64)));
}

test('an emulated multiply-add takes at most 250 instructions', () => {
  const { body } = Builder.function(
    'mad',
    repeat(6, () => 'uint32'),
    (_, ...words) => {
      const [a, b, c] = [0, 2, 4].map((i) => ({ high: words[i], low: words[i + 1] }));
      const { high, low } = float64.mad(a, b, c);
      return high.bitXor(low);
    },
  );
  const counted = body.filter(
    (line) => line.kind !== 'define' || !['literal', 'bitcast'].includes(line.expression.kind),
  );
  assert.ok(counted.length <= 250, `${counted.length} instructions`);
});

test.run();
