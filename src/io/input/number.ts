// Decimal text to the nearest float, straight from bytes, and back.
import type { Exact } from '../../core/elements.ts';
import { decodeText } from './encoding.ts';

const zero = 0x30;
const plus = 0x2b;
const minus = 0x2d;
const lowerE = 0x65;

/** The powers of ten that a float64 holds exactly. */
const exactPowers = [
  1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20,
  1e21, 1e22,
];
/** Within this, no partial product of `scale` overflows or is subnormal. */
export const maxExponent = 260;
/** Each power of ten that has been needed, as the sum of two floats. */
let widePowers: Float64Array | undefined;

/**
 * The float64 nearest to the plain decimal number that fills `bytes[start, end)`, or NaN where they are anything else.
 * `point` is the byte of the decimal mark; with -1, no mark is taken.
 */
export function parseNumber(bytes: Uint8Array, start: number, end: number, point: number): number {
  if (start === end) return NaN;
  const negative = bytes[start] === minus;
  const first = negative || bytes[start] === plus ? start + 1 : start;
  // The digits are head * 10^tailDigits + tail, each part of at most 15 digits and so exact. More are dropped.
  let tail = 0;
  let tailDigits = 0;
  let dropped = 0;
  let pointAt = -1;
  let position = first;
  // The first nine digits fit an int32, whose arithmetic is faster.
  let leading = 0;
  for (; position < end && leading < 1e8; position++) {
    const digit = bytes[position] - zero;
    if (digit >= 0 && digit <= 9) leading = (leading * 10 + digit) | 0;
    else if (bytes[position] === point && pointAt < 0) pointAt = position;
    else break;
  }
  if (position === end && position > first && pointAt < 0) return negative ? -leading : leading;
  let head = leading;
  for (; position < end; position++) {
    const digit = bytes[position] - zero;
    if (digit < 0 || digit > 9) {
      if (bytes[position] !== point || pointAt >= 0) break;
      pointAt = position;
    } else if (head < 1e14) head = head * 10 + digit;
    else if (tailDigits < 15) {
      tail = tail * 10 + digit;
      tailDigits++;
    } else dropped++;
  }
  if (position - first === (pointAt < 0 ? 0 : 1)) return NaN;
  let exponent = pointAt < 0 ? dropped : dropped + pointAt + 1 - position;
  if (position < end) {
    exponent += parseExponent(bytes, position, end);
    if (Number.isNaN(exponent)) return NaN;
  }

  let value: number;
  if (tailDigits === 0 && exponent >= -22 && exponent <= 22) {
    // One operation on two exact floats rounds correctly (Clinger 1990).
    value = exponent < 0 ? head / exactPowers[-exponent] : head * exactPowers[exponent];
  } else {
    value = scale(head, tail, tailDigits, exponent);
    if (Number.isNaN(value)) value = Number(decodeText(bytes, first, end).replace(',', '.'));
  }
  return negative ? -value : value;
}

/** The shortest text that gives the value back as a float64, and so as any narrower type that holds it. */
export function formatExactly(value: Exact): string {
  if (typeof value === 'bigint') return String(value);
  if (Number.isNaN(value)) return 'nan';
  if (!Number.isFinite(value)) return value > 0 ? 'inf' : '-inf';
  return Object.is(value, -0) ? '-0' : String(value);
}

/** The value of a plain decimal number of the size of a 64-bit integer, or undefined where it has a fraction. */
export function parseLong(text: string): bigint | undefined {
  const [digits, power = '0'] = text.split(/e/i);
  const [whole, fraction = ''] = digits.split('.');
  const [scaled, exponent] = [BigInt(whole + fraction), Number(power) - fraction.length];
  if (exponent === 0) return scaled;
  const factor = 10n ** BigInt(Math.abs(exponent));
  return exponent > 0 ? scaled * factor : scaled % factor === 0n ? scaled / factor : undefined;
}

function parseExponent(bytes: Uint8Array, start: number, end: number): number {
  if ((bytes[start] | 0x20) !== lowerE) return NaN;
  const sign = bytes[start + 1];
  let position = sign === minus || sign === plus ? start + 2 : start + 1;
  if (position >= end) return NaN;
  let exponent = 0;
  for (; position < end; position++) {
    const digit = bytes[position] - zero;
    if (digit < 0 || digit > 9) return NaN;
    exponent = exponent * 10 + digit;
  }
  return sign === minus ? -exponent : exponent;
}

/**
 * The digits times 10^exponent in double-double arithmetic, which with the dropped digits is within 2^-95 of the truth.
 * NaN where that leaves the rounding open, as it does at a tie.
 */
function scale(head: number, tail: number, tailDigits: number, exponent: number): number {
  if (exponent < -maxExponent || exponent > maxExponent) return NaN;
  const shifted = head * exactPowers[tailDigits];
  const high = shifted + tail;
  const low = tail - (high - shifted) + productError(head, exactPowers[tailDigits], shifted);

  const powers = (widePowers ??= new Float64Array(4 * maxExponent + 2));
  const slot = 2 * (exponent + maxExponent);
  if (powers[slot] === 0) powers.set(widePower(exponent), slot);
  const product = high * powers[slot];
  const rest = productError(high, powers[slot], product) + (high * powers[slot + 1] + low * powers[slot]);
  const margin = product * 2 ** -90;
  const above = product + (rest + margin);
  return above === product + (rest - margin) ? above : NaN;
}

/** What rounding took from `product`, which is a * b (Dekker 1971). */
function productError(a: number, b: number, product: number): number {
  const aSplit = a * (2 ** 27 + 1);
  const aHigh = aSplit - (aSplit - a);
  const aLow = a - aHigh;
  const bSplit = b * (2 ** 27 + 1);
  const bHigh = bSplit - (bSplit - b);
  const bLow = b - bHigh;
  return aHigh * bHigh - product + aHigh * bLow + aLow * bHigh + aLow * bLow;
}

/** Each power of ten from -`maxExponent` to `maxExponent`, as the sum of two floats. */
export function allWidePowers(): Float64Array {
  const powers = (widePowers ??= new Float64Array(4 * maxExponent + 2));
  for (let slot = 0; slot < powers.length; slot += 2) {
    if (powers[slot] === 0) powers.set(widePower(slot / 2 - maxExponent), slot);
  }
  return powers;
}

function widePower(exponent: number): [number, number] {
  // A negative power is held as an integer of 128 bits or more, over 2^shift.
  const shift = exponent < 0 ? 128 + Math.ceil(-exponent * Math.log2(10)) : 0;
  const power = 10n ** BigInt(Math.abs(exponent));
  const scaled = exponent < 0 ? (1n << BigInt(shift)) / power : power;
  const high = Number(scaled);
  const divisor = Number(1n << BigInt(shift));
  return [high / divisor, Number(scaled - BigInt(high)) / divisor];
}

/** Whether a float64 lies midway between two float32 values, so that rounding it again may go the wrong way. */
export function isFloat32Tie(value: number): boolean {
  const rounded = Math.fround(value);
  const opposite = 2 * value - rounded;
  return rounded !== value && Math.fround(opposite) === opposite && Math.abs(value) < 2 ** 128;
}

/** The float32 nearest to the plain decimal `text`, whose nearest float64 is the tie `value`. */
export function breakFloat32Tie(text: string, value: number): number {
  const [digits, power = '0'] = text.replace(/^[+-]/, '').split(/e/i);
  const [whole, fraction = ''] = digits.split('.');
  const exponent = Number(power) - fraction.length;
  // Every float32 tie is a multiple of 2^-150.
  const exact = (BigInt(whole + fraction) << 150n) * 10n ** BigInt(Math.max(exponent, 0));
  const tie = BigInt(Math.abs(value) * 2 ** 150) * 10n ** BigInt(Math.max(-exponent, 0));
  return Math.fround(exact === tie ? value : value * (exact > tie ? 1 + 2 ** -50 : 1 - 2 ** -50));
}
