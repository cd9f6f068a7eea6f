// What each lane-by-lane operation of the kernel IR means, in plain JS.
import { type DType, isFloat, isInteger, rangeOf, roundTo } from '../../src/core/dtype.ts';
import type { Value } from '../../src/kernel/value.ts';

export interface Case {
  readonly name: string;
  readonly result: DType;
  readonly build: (a: Value, b: Value, c: Value) => Value;
  /** The right value, or all that are right; nothing where the IR leaves it open. It is then rounded to the type. */
  readonly expected: (a: number, b: number, c: number) => number | boolean | number[] | undefined;
  /** Shading languages may be a few ulp off. */
  readonly inexactInShaders?: boolean;
}

const floatEdges = [0, -0, 1, -1, 0.5, -0.5, 1.5, 2.5, -2.5, 0.1, -7.75, 8388607.5, 3e9, -(2 ** 31), 1e30];
const nonFinite = [NaN, Infinity, -Infinity];

// prettier-ignore
export const edgeValues: Partial<Record<DType, number[]>> = {
  float32: [...floatEdges, ...nonFinite, 3.4e38, 1e-40].map(Math.fround),
  float64: [...floatEdges, ...nonFinite, 1.7e308, 1e-310, 2 ** 52 - 0.5, 2 ** 32 - 0.5, 2 ** 31 - 0.25, 1 + 2 ** -40],
  int32: [0, 1, -1, 2, 7, -7, 31, 16, 65537, 16777217, -16777219, 821892087, 0x7fc00001, 0x7f800001, 2 ** 31 - 1, -(2 ** 31)],
  uint32: [0, 1, 2, 3, 7, 31, 91, 65537, 16777217, 0x7f800001, 2 ** 31 - 1, 2 ** 31, 2 ** 31 + 129, 3e9, 2 ** 32 - 2, 2 ** 32 - 1],
  bool: [0, 1],
};

/** The types whose registers JavaScript's numbers can model. */
export const numberTypes = Object.keys(edgeValues) as DType[];

const scratch = new DataView(new ArrayBuffer(8));
const floatBits = (x: number) => (scratch.setFloat32(0, x), scratch.getInt32(0));
const floatOfBits = (bits: number) => (scratch.setInt32(0, bits), scratch.getFloat32(0));
const wordOf = (x: number, offset: number) => (scratch.setFloat64(0, x), scratch.getInt32(offset));
const roundToEven = (x: number) => (Math.abs(x % 1) === 0.5 ? 2 * Math.round(x / 2) : Math.round(x));
const eitherZero = (a: number, b: number, result: number) => (a === 0 && b === 0 ? [a, b] : result);

/** The product is exact in float64. What the sum then loses decides a tie between two float32 values. */
function fusedFloat32(a: number, b: number, c: number): number {
  const [larger, smaller] = Math.abs(a * b) >= Math.abs(c) ? [a * b, c] : [c, a * b];
  const sum = larger + smaller;
  const lost = smaller - (sum - larger);
  return Math.fround(lost ? sum + Math.sign(lost) * Math.abs(sum) * 2 ** -52 : sum);
}

type Add = (name: string, build: Case['build'], expected: Case['expected'], more?: Partial<Case>) => void;

/** The cases whose three operands have this type, on a device that has `available` types. */
export function casesOf(dtype: DType, available: readonly DType[]): Case[] {
  const cases: Case[] = [];
  const add: Add = (name, build, expected, more) => cases.push({ name, result: dtype, build, expected, ...more });
  addCommon(add, dtype);
  if (dtype === 'bool') addLogic(add);
  else addArithmetic(add, dtype);
  if (isFloat(dtype)) addFloat(add, dtype);
  if (isInteger(dtype)) addInteger(add, dtype);
  for (const to of available.filter((other) => other !== dtype)) {
    const [low, high] = rangeOf(to);
    const fits = (a: number) => !isFloat(dtype) || !isInteger(to) || (Math.trunc(a) >= low && Math.trunc(a) <= high);
    // prettier-ignore
    add(`convert to ${to}`, (a) => a.convert(to), (a) => (fits(a) ? a : undefined), { result: to });
  }
  return cases;
}

// prettier-ignore
function addCommon(add: Add, dtype: DType): void {
  const edges = edgeValues[dtype]!;
  add('copy', (a) => a, (a) => a);
  add('select', (a, b, c) => c.convert('bool').select(a, b), (a, b, c) => (c !== 0 ? a : b));
  add('select or 0', (a, b) => b.convert('bool').select(a, 0), (a, b) => (b !== 0 ? a : 0));
  add('select 0 or', (a, b) => b.convert('bool').select(0, a), (a, b) => (b !== 0 ? 0 : a));
  add('variable', (a, b) => {
    const variable = a.builder.variable(a);
    const before = variable.get();
    variable.set(b);
    return a.convert('bool').select(before, variable.get());
  }, (a, b) => (a !== 0 ? a : b));
  add('pack of lanes', (a) => a.builder.pack(Array.from({ length: a.lanes }, (_, lane) => a.lane(lane))), (a) => a);
  add('table', (a, b) => {
    const index = a.convert('bool').convert('int32').mad(2, b.convert('bool').convert('int32'));
    return a.builder.table(dtype, [edges[1], edges.at(-1)!, edges[0], edges.at(-2)!], index);
  }, (a, b) => [edges[1], edges.at(-1)!, edges[0], edges.at(-2)!][2 * Number(a !== 0) + Number(b !== 0)]);
}

// prettier-ignore
function addLogic(add: Add): void {
  add('and', (a, b) => a.and(b), (a, b) => a & b);
  add('or', (a, b) => a.or(b), (a, b) => a | b);
  add('xor', (a, b) => a.xor(b), (a, b) => a ^ b);
  add('not', (a) => a.not(), (a) => !a);
  add('xor true', (a) => a.xor(1), (a) => !a);
}

// prettier-ignore
function addArithmetic(add: Add, dtype: DType): void {
  const times = isFloat(dtype) ? (a: number, b: number) => a * b : Math.imul;
  const bool = { result: 'bool' } as const;
  add('add', (a, b) => a.add(b), (a, b) => a + b);
  add('sub', (a, b) => a.sub(b), (a, b) => a - b);
  add('mul', (a, b) => a.mul(b), times);
  add('mad', (a, b, c) => a.mad(b, c), (a, b, c) => {
    // JS has no fused multiply-add, so float64 is checked where the product is exact.
    if (dtype === 'float64' && (Math.fround(a) !== a || Math.fround(b) !== b)) return undefined;
    return [dtype === 'float32' ? fusedFloat32(a, b, c) : times(a, b) + c, roundTo(dtype, times(a, b)) + c];
  });
  add('neg', (a) => a.neg(), (a) => -a);
  add('abs', (a) => a.abs(), Math.abs);
  add('minimum', (a, b) => a.minimum(b), (a, b) => eitherZero(a, b, Math.min(a, b)));
  add('maximum', (a, b) => a.maximum(b), (a, b) => eitherZero(a, b, Math.max(a, b)));
  add('minimum with 2', (a) => a.minimum(2), (a) => Math.min(a, 2));
  add('maximum of 2 and', (a) => a.builder.instruction('maximum', 2, a), (a) => Math.max(a, 2));
  add('eq', (a, b) => a.eq(b), (a, b) => a === b, bool);
  add('ne', (a, b) => a.ne(b), (a, b) => a !== b, bool);
  add('lt', (a, b) => a.lt(b), (a, b) => a < b, bool);
  add('le', (a, b) => a.le(b), (a, b) => a <= b, bool);
  add('not lt', (a, b) => a.lt(b).not(), (a, b) => !(a < b), bool);
  add('lt and le', (a, b, c) => a.lt(b).and(b.le(c)), (a, b, c) => a < b && b <= c, bool);
  add('select of comparisons', (a, b, c) => a.lt(b).select(b.lt(c), a.eq(c)), (a, b, c) => (a < b ? b < c : a === c), bool);
  add('comparisons of two types', (a, b, c) => a.lt(b).xor(b.lt(c).convert('int32').eq(1)).select(a, c),
    (a, b, c) => (a < b !== b < c ? a : c));
}

// prettier-ignore
function addFloat(add: Add, dtype: DType): void {
  add('div', (a, b) => a.div(b), (a, b) => a / b, { inexactInShaders: true });
  add('sqrt', (a) => a.sqrt(), Math.sqrt, { inexactInShaders: true });
  add('floor', (a) => a.floor(), Math.floor);
  add('ceil', (a) => a.ceil(), Math.ceil);
  add('trunc', (a) => a.trunc(), Math.trunc);
  add('round', (a) => a.round(), roundToEven);
  add('isNaN', (a) => a.isNaN(), Number.isNaN, { result: 'bool' });
  add('maximum with NaN', (a) => a.maximum(NaN), () => NaN);
  for (const value of [NaN, Infinity, -Infinity, 1e30, -0.95, 1e-30]) {
    add(`sub ${value}`, (a) => a.sub(value), (a) => a - roundTo(dtype, value));
  }
  add('select or -0', (a, b) => b.lt(1).select(a, -0), (a, b) => (b < 1 ? a : -0));
  const bits = (read: (a: number) => number) => (a: number) => (Number.isNaN(a) ? undefined : read(a));
  if (dtype === 'float32') {
    add('bitcast to int32', (a) => a.bitcast('int32'), bits(floatBits), { result: 'int32' });
    add('bitcast to uint32', (a) => a.bitcast('uint32'), bits(floatBits), { result: 'uint32' });
    return;
  }
  add('high word', (a) => a.word('high'), bits((a) => wordOf(a, 0)), { result: 'int32' });
  add('low word', (a) => a.word('low'), bits((a) => wordOf(a, 4)), { result: 'int32' });
  add('fromWords', (a, b) => a.builder.fromWords(a.word('high'), b.word('low')), (a, b) => {
    if (Number.isNaN(a) || Number.isNaN(b)) return undefined;
    const low = wordOf(b, 4);
    scratch.setFloat64(0, a);
    scratch.setInt32(4, low);
    return scratch.getFloat64(0);
  });
}

// prettier-ignore
function addInteger(add: Add, dtype: DType): void {
  const shiftRight = (a: number, count: number) => (dtype === 'int32' ? a >> count : a >>> count);
  const other = dtype === 'int32' ? 'uint32' : 'int32';
  add('bitAnd', (a, b) => a.bitAnd(b), (a, b) => a & b);
  add('bitOr', (a, b) => a.bitOr(b), (a, b) => a | b);
  add('bitXor', (a, b) => a.bitXor(b), (a, b) => a ^ b);
  add('shiftLeft', (a, b) => a.shiftLeft(b.bitAnd(31)), (a, b) => a << b);
  add('shiftRight', (a, b) => a.shiftRight(b.bitAnd(31)), shiftRight);
  add('shiftLeft by 31', (a) => a.shiftLeft(31), (a) => a << 31);
  add('shiftRight by 9', (a) => a.shiftRight(9), (a) => shiftRight(a, 9));
  for (const value of rangeOf(dtype)) add(`sub ${value}`, (a) => a.sub(value), (a) => a - value);
  add(`bitcast to ${other}`, (a) => a.bitcast(other), (a) => a, { result: other });
  add('bitcast to float32', (a) => a.bitcast('float32'), floatOfBits, { result: 'float32' });
  if (dtype === 'int32') return;
  add('quotient', (a, b) => a.quotient(b.maximum(1)), (a, b) => Math.floor(a / (b || 1)));
  add('remainder', (a, b) => a.remainder(b.maximum(1)), (a, b) => a % (b || 1));
  for (const divisor of [1, 7, 16, 2 ** 31]) {
    add(`quotient by ${divisor}`, (a) => a.quotient(divisor), (a) => Math.floor(a / divisor));
    add(`remainder by ${divisor}`, (a) => a.remainder(divisor), (a) => a % divisor);
  }
}
