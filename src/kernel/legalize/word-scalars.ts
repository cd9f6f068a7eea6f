// Which types a device holds as two words, and the words of a number.
import { type DType, isFloat, isLong, kindOf } from '../../core/dtype.ts';
import type { Hardware } from './native.ts';

export function needsWords(dtype: DType, hardware: Hardware): boolean {
  return isLong(dtype) || (dtype === 'float64' && !hardware.float64);
}

const float = new Float64Array(1);
const floatWords = new Uint32Array(float.buffer);

/** The low word and the high one. A number beyond an integer's range is clamped. */
export function split(dtype: DType, value: number): [number, number] {
  if (isFloat(dtype)) return ((float[0] = value), [floatWords[0], floatWords[1]]);
  const top = kindOf(dtype) === 'signed' ? 2 ** 31 : 2 ** 32;
  const high = Math.floor(Math.trunc(value) / 2 ** 32);
  if (high >= top) return [2 ** 32 - 1, top - 1];
  return high < top - 2 ** 32 ? [0, top - 2 ** 32] : [value >>> 0, high || 0];
}

/** What makes the values of a kernel's scalars, once these are split. */
export function scalarsInWords(
  types: readonly DType[],
  hardware: Hardware,
): (given: readonly number[]) => readonly number[] {
  const splits = types.map((dtype) => needsWords(dtype, hardware));
  if (!splits.includes(true)) return (given) => given;
  return (given) => {
    const values: number[] = [];
    for (let i = 0; i < types.length; i++) {
      if (splits[i]) values.push(...split(types[i], given[i]));
      else values.push(given[i]);
    }
    return values;
  };
}
