import { test } from 'uvu';
import * as wide from '../../../src/kernel/emulation/int64.ts';
import { testDevices } from '../../support/backends.ts';
import { Chooser } from '../../support/seeded.ts';
import { bool, type Check, check, float32, float64, int32, int64, uint32, uint64, verify } from './lanewise.ts';
import { drawInteger, pairsOf, repeat, rowsOf } from './operands.ts';

const operations = { ...wide };
const edges = [0n, 1n, 2n ** 31n, 2n ** 32n, 2n ** 48n, 2n ** 63n].flatMap((x) => [x, x - 1n, -x, -x - 1n]);

/** Rounds in integers, since `Math.fround(Number(x))` rounds twice. */
function nearestFloat32(x: bigint): number {
  if (x < 0n) return -nearestFloat32(-x);
  const unit = 1n << BigInt(Math.max(x.toString(2).length - 24, 0));
  const [below, twiceRest] = [x / unit, 2n * (x % unit)];
  return Number((twiceRest > unit || (twiceRest === unit && below % 2n === 1n) ? below + 1n : below) * unit);
}

function checksOf(signed: boolean, count: number, hasFloat64: boolean): Check[] {
  const chooser = new Chooser(count);
  const [long, type] = signed ? [int64, 'int32' as const] : [uint64, 'uint32' as const];
  const wrap = (x: bigint): bigint => (signed ? BigInt.asIntN(64, x) : BigInt.asUintN(64, x));
  const draw = (): bigint => drawInteger(chooser, 64, signed);
  const near = (x: bigint): bigint => wrap(x + drawInteger(chooser, 33, true));
  const values = [...edges.map(wrap), ...repeat(count, draw)];
  const rows = rowsOf(values);
  const pairs = [
    ...pairsOf(edges.map(wrap)),
    ...values.map((a): [bigint, bigint] => [a, chooser.chance(0.2) ? near(a) : draw()]),
  ];
  const counted = values.map((a): [bigint, number] => [a, chooser.integer(0, 63)]);

  const binary = (
    name: 'add' | 'sub' | 'mul' | 'minimum' | 'maximum' | `bit${'And' | 'Or' | 'Xor'}`,
    f: (a: bigint, b: bigint) => bigint,
  ) =>
    check(name, {
      takes: [long, long],
      gives: long,
      rows: pairs,
      compute: operations[name],
      expected: ([a, b]) => wrap(f(a, b)),
    });
  const comparison = (name: 'eq' | 'ne' | 'lt' | 'le', f: (a: bigint, b: bigint) => boolean) =>
    check(name, {
      takes: [long, long],
      gives: bool,
      rows: pairs,
      compute: operations[name],
      expected: ([a, b]) => f(a, b),
    });
  const unary = (name: string, compute: (a: wide.Words) => wide.Words, f: (a: bigint) => bigint) =>
    check(name, { takes: [long], gives: long, rows, compute, expected: ([a]) => wrap(f(a)) });
  const shifts = (name: 'shiftLeft' | 'shiftRight', f: (a: bigint, by: bigint) => bigint) => [
    check(name, {
      takes: [long, uint32],
      gives: long,
      rows: counted,
      compute: operations[name],
      expected: ([a, by]) => wrap(f(a, BigInt(by))),
    }),
    ...[0, 7, 32, 63].map((by) =>
      unary(
        `${name} by ${by}`,
        (a) => operations[name](a, by),
        (a) => f(a, BigInt(by)),
      ),
    ),
  ];
  const floats = (round: (x: number) => number): [number][] =>
    rowsOf(
      values
        .map((a) => round(Number(a) / chooser.pick([1, 3, 1000])))
        .filter((x) => wrap(BigInt(Math.trunc(x))) === BigInt(Math.trunc(x))),
    );
  const conversions = (
    dtype: 'float32' | 'float64',
    float: typeof float32,
    nearest: (x: bigint) => number,
    round: (x: number) => number,
  ) => [
    check(`to ${dtype}`, {
      takes: [long],
      gives: float,
      rows,
      compute: (a) => wide.toFloat(a, dtype),
      expected: ([a]) => nearest(a),
    }),
    check(`from ${dtype}`, {
      takes: [float],
      gives: long,
      rows: floats(round),
      compute: (x) => wide.fromFloat(x, type),
      expected: ([x]) => BigInt(Math.trunc(x)),
    }),
  ];
  const widening = (short: typeof int32, fromSigned: boolean) =>
    check('fromInteger', {
      takes: [short],
      gives: long,
      rows: rowsOf(repeat(count, () => Number(drawInteger(chooser, 32, fromSigned)))),
      compute: (x) => wide.fromInteger(x, type),
      expected: ([x]) => wrap(BigInt(x)),
    });

  return [
    binary('add', (a, b) => a + b),
    binary('sub', (a, b) => a - b),
    binary('mul', (a, b) => a * b),
    binary('minimum', (a, b) => (a < b ? a : b)),
    binary('maximum', (a, b) => (a < b ? b : a)),
    binary('bitAnd', (a, b) => a & b),
    binary('bitOr', (a, b) => a | b),
    binary('bitXor', (a, b) => a ^ b),
    comparison('eq', (a, b) => a === b),
    comparison('ne', (a, b) => a !== b),
    comparison('lt', (a, b) => a < b),
    comparison('le', (a, b) => a <= b),
    unary('neg', wide.neg, (a) => -a),
    unary('abs', wide.abs, (a) => (a < 0n ? -a : a)),
    unary(
      'mad of literals',
      (a) => wide.mad(a, wide.literal(a.low.builder, type, 1000n), wide.literal(a.low.builder, type, -(2n ** 40n))),
      (a) => a * 1000n - 2n ** 40n,
    ),
    ...shifts('shiftLeft', (a, by) => a << by),
    ...shifts('shiftRight', (a, by) => a >> by),
    widening(int32, true),
    widening(uint32, false),
    check('toInteger', {
      takes: [long],
      gives: int32,
      rows,
      compute: (a) => wide.toInteger(a, 'int32'),
      expected: ([a]) => Number(BigInt.asIntN(32, a)),
    }),
    ...conversions('float32', float32, nearestFloat32, Math.fround),
    ...(hasFloat64 ? conversions('float64', float64, Number, Number) : []),
  ];
}

function divisions(count: number, device: { float64: boolean }): Check[] {
  const chooser = new Chooser(count);
  const draw = (bits: number): bigint => drawInteger(chooser, bits, false);
  const nearMultiple = (b: bigint): [bigint, bigint] => [(draw(64) / b) * b + BigInt(chooser.integer(-1, 1)), b];
  const rows = [
    ...pairsOf(edges),
    ...repeat(count, (): [bigint, bigint] => [draw(32), draw(32)]),
    ...repeat(count, (): [bigint, bigint] => [draw(64), draw(64)]),
    ...repeat(count, () => nearMultiple(draw(64) || 1n)),
  ]
    .map(([a, b]): [bigint, bigint] => [BigInt.asUintN(64, a), BigInt.asUintN(64, b)])
    .filter(([, b]) => b !== 0n);
  return (['quotient', 'remainder'] as const).map((name) =>
    check(name, {
      takes: [uint64, uint64],
      gives: uint64,
      rows,
      compute: (a, b) => wide.divide(a, b, device)[name],
      expected: ([a, b]) => (name === 'quotient' ? a / b : a % b),
    }),
  );
}

for (const { backend, device } of testDevices) {
  const count = backend === 'cpu' ? 20000 : 1000;
  const hasFloat64 = !['webgl', 'webgpu'].includes(backend) && device.limits.dtypes.includes('float64');
  test(`int64 on words agrees with BigInt on ${backend}`, () => verify(device, checksOf(true, count, hasFloat64)));
  test(`uint64 on words agrees with BigInt on ${backend}`, () => verify(device, checksOf(false, count, hasFloat64)));
  test(`division on words agrees with BigInt on ${backend}`, () =>
    verify(device, [
      ...divisions(count, { float64: false }),
      ...(hasFloat64 ? divisions(count, { float64: true }) : []),
    ]));
}

test.run();
