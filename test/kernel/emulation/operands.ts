// Seeded operands that reach carries, ties and the ends of each range far more often than uniform bits do.
import type { Chooser } from '../../support/seeded.ts';

const onesAtTop = (chooser: Chooser): number => -1 << chooser.integer(0, 31);

/** Random bits, runs of ones, or few ones. */
export function drawWord(chooser: Chooser): number {
  const bits = chooser.integer(0, 2 ** 32 - 1);
  switch (chooser.integer(0, 7)) {
    case 0:
      return chooser.pick([0, 0, 1, 0xffffffff, 0x80000000]);
    case 1:
      return (onesAtTop(chooser) ^ onesAtTop(chooser) ^ (bits & 1 ? onesAtTop(chooser) : 0)) >>> 0;
    case 2:
      return (bits & onesAtTop(chooser)) >>> 0;
    case 3:
      return ((1 << chooser.integer(0, 31)) ^ (bits & 1)) >>> 0;
    default:
      return bits;
  }
}

/** An integer of any length up to `bits`. */
export function drawInteger(chooser: Chooser, bits: number, signed: boolean): bigint {
  const full = BigInt.asUintN(bits, (BigInt(drawWord(chooser)) << 32n) | BigInt(drawWord(chooser)));
  const value = signed ? BigInt.asIntN(bits, full) : full;
  return chooser.chance(0.3) ? value : value >> BigInt(chooser.integer(0, bits - 1));
}

export function pairsOf<T>(values: readonly T[]): [T, T][] {
  return values.flatMap((a) => values.map((b): [T, T] => [a, b]));
}

export function repeat<T>(count: number, draw: () => T): T[] {
  return Array.from({ length: count }, draw);
}

export function rowsOf<T>(values: readonly T[]): [T][] {
  return values.map((value) => [value]);
}
