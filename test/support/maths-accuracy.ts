// Runs a maths function on a device and measures its error in units of the last place (ulp).
import type { Device } from '../../src/backends/device.ts';
import { createStorage, type FloatType, roundTo } from '../../src/core/dtype.ts';
import { Builder } from '../../src/kernel/builder.ts';
import type { MathsFunction } from '../../src/kernel/ir.ts';
import { integerTimesPower } from './fixed-point.ts';
import { argumentsOf, floatLimits } from './maths-arguments.ts';
import { type Truth, mathsFunctions, truth } from './maths-reference.ts';
import { runKernel } from './run-kernel.ts';

export interface Case {
  readonly operands: readonly number[];
  readonly expected: Truth;
}

export function casesOf(name: MathsFunction, dtype: FloatType, count: number): Case[] {
  return argumentsOf(name, dtype, count).map((operands) => ({ operands, expected: truth(name, dtype, operands) }));
}

/**
 * Emulated `float64` takes a software GPU up to a second a function to compile. So the two back ends take turns, and two
 * test files with different `shift` reach each function on each.
 */
export function takesTurn({ description, limits }: Device, name: string, dtype: FloatType, shift: number): boolean {
  if (!description.software || !limits.emulated?.includes(dtype)) return true;
  return (mathsFunctions.indexOf(name as MathsFunction) + shift) % 2 === Number(description.backend === 'webgl');
}

export function floatTypesOf(device: Device): FloatType[] {
  return (['float32', 'float64'] as const).filter((dtype) => device.limits.dtypes.includes(dtype));
}

/** Shading languages may flush subnormals to zero. */
export function isShader(device: Device): boolean {
  return ['webgl', 'webgpu'].includes(device.description.backend);
}

/** The function's value for each row of operands. */
export async function applyMaths(
  device: Device,
  name: MathsFunction,
  dtype: FloatType,
  rows: readonly (readonly number[])[],
): Promise<number[]> {
  const groupSize = device.limits.model === 'group' ? 32 : 1;
  const groups = Math.ceil(rows.length / (4 * groupSize));
  const length = 4 * groupSize * groups;
  const columns = rows[0].map((_, operand) => {
    const column = createStorage(dtype, length);
    column.set(rows.map((row) => row[operand]));
    return column;
  });

  const k = new Builder();
  const index = k.id('global').mul(4);
  const operands = columns.map(() => k.load(k.buffer(dtype, false), index, 4, true));
  k.store(k.buffer(dtype, true), index, k.maths(name, ...operands), true);
  const [results] = await runKernel(device, k.finish(groupSize), { buffers: [...columns, length], groups });
  return Array.from(results.subarray(0, rows.length));
}

/** The distance from the true value. A wrong NaN, infinity or sign of zero is infinitely far. */
export function ulpError(dtype: FloatType, actual: number, { value, excess }: Truth): number {
  const rounded = roundTo(dtype, value);
  if (value === 0 || !Number.isFinite(rounded) || !Number.isFinite(actual)) {
    return Object.is(actual, rounded) ? 0 : Infinity;
  }
  const { precision, least } = floatLimits[dtype];
  const ulp = Math.max(least, 2 ** (integerTimesPower(value).exponent + 53 - precision));
  return Math.abs((actual - value) / ulp - (value / ulp) * excess);
}

/** The greatest error among the cases, and the call that made it. A shader is excused the subnormal ones of float32. */
export async function worstError(
  device: Device,
  name: MathsFunction,
  dtype: FloatType,
  cases: readonly Case[],
): Promise<{ ulps: number; call: string }> {
  const subnormal = (x: number): boolean => roundTo(dtype, x) !== 0 && Math.abs(x) < floatLimits[dtype].leastNormal;
  const counted =
    isShader(device) && dtype === 'float32'
      ? cases.filter(({ operands, expected }) => ![...operands, expected.value].some(subnormal))
      : cases;
  const results = await applyMaths(
    device,
    name,
    dtype,
    counted.map(({ operands }) => operands),
  );
  const errors = counted.map(({ expected }, i) => ulpError(dtype, results[i], expected));
  const worst = errors.reduce((found, error, i) => (error > errors[found] ? i : found), 0);
  const { operands, expected } = counted[worst];
  const show = (x: number): string => (Object.is(x, -0) ? '-0' : String(x));
  const call = `${name}(${operands.map(show).join(', ')}) is ${show(results[worst])}, for ${show(expected.value)}`;
  return { ulps: errors[worst], call };
}
