// What each elementwise operator means for integers and `bool`, exactly. Nothing here comes from the library's operator table.
import type { DType } from '../../src/core/dtype.ts';
import type { OperatorName } from '../../src/expr/operators.ts';
import { wrapInteger } from './reference-types.ts';

type Meaning = (a: bigint, b: bigint, c: bigint) => bigint | boolean;

const mod = (a: bigint, b: bigint): bigint => (b === 0n ? 0n : ((a % b) + b) % b);
const min = (a: bigint, b: bigint): bigint => (a < b ? a : b);
const max = (a: bigint, b: bigint): bigint => (a < b ? b : a);
const same = (a: bigint): bigint => a;
/** A count out of range shifts every bit out. */
const count = (b: bigint): bigint => (b >= 0n && b < 64n ? b : 64n);

/** Modulo 2^64. A negative exponent gives the true power, truncated. */
function power(base: bigint, exponent: bigint): bigint {
  if (exponent < 0n) return base * base === 1n ? power(base, -exponent) : 0n;
  if (exponent === 0n) return 1n;
  return BigInt.asUintN(64, power(BigInt.asUintN(64, base * base), exponent / 2n) * (exponent % 2n ? base : 1n));
}

/** Threefry-2x32-20 of Salmon and others (2011), with 0 as the counter's second word; the first word of the result. */
export function randomBits(counter: number, key0: number, key1: number): number {
  const keys = [key0, key1, key0 ^ key1 ^ 0x1bd11bda];
  const words = Uint32Array.of(counter + key0, key1);
  for (let block = 1; block <= 5; block++) {
    for (const bits of block % 2 === 1 ? [13, 15, 26, 6] : [17, 29, 16, 24]) {
      words[0] += words[1];
      words[1] = ((words[1] << bits) | (words[1] >>> -bits)) ^ words[0];
    }
    words[0] += keys[block % 3];
    words[1] += keys[(block + 1) % 3] + block;
  }
  return words[0];
}

// prettier-ignore
const meanings: Partial<Record<OperatorName, Meaning>> = {
  positive: same, floor: same, ceil: same, round: same, trunc: same, mod, minimum: min, maximum: max, pow: power,
  re: same, conj: same, im: () => 0n,
  neg: (a) => -a,
  abs: (a) => max(a, -a),
  sign: (a) => BigInt(a > 0n) - BigInt(a < 0n),
  square: (a) => a * a,
  relu: (a) => max(a, 0n),
  bitwiseInvert: (a) => ~a,
  not: (a) => a === 0n,
  add: (a, b) => a + b,
  sub: (a, b) => a - b,
  mul: (a, b) => a * b,
  floorDiv: (a, b) => (b === 0n ? 0n : (a - mod(a, b)) / b),
  eq: (a, b) => a === b,
  ne: (a, b) => a !== b,
  lt: (a, b) => a < b,
  le: (a, b) => a <= b,
  gt: (a, b) => a > b,
  ge: (a, b) => a >= b,
  and: (a, b) => a !== 0n && b !== 0n,
  or: (a, b) => a !== 0n || b !== 0n,
  xor: (a, b) => (a !== 0n) !== (b !== 0n),
  bitAnd: (a, b) => a & b,
  bitOr: (a, b) => a | b,
  bitXor: (a, b) => a ^ b,
  shiftLeft: (a, b) => a << count(b),
  shiftRight: (a, b) => a >> count(b),
  mad: (a, b, c) => a * b + c,
  where: (a, b, c) => (a === 0n ? c : b),
  clamp: (a, b, c) => min(max(a, b), c),
  randomBits: (a, b, c) => BigInt(randomBits(Number(a), Number(b), Number(c))),
};

/** An operator's result, wrapped to `dtype`. */
export function onIntegers(name: OperatorName, dtype: DType, [a, b, c]: readonly bigint[]): bigint {
  const meaning = meanings[name === 'bitwiseInvert' && dtype === 'bool' ? 'not' : name];
  if (!meaning) throw new Error(`the reference interpreter does not know ${name} of integers`);
  return wrapInteger(dtype, BigInt(meaning(a, b, c)));
}
