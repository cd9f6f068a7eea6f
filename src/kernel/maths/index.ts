// The maths functions, written in the IR for the back ends whose own are missing or inexact.
import type { FloatType } from '../../core/dtype.ts';
import { Builder } from '../builder.ts';
import type { KernelFunction, MathsFunction } from '../ir.ts';
import type { Value } from '../value.ts';
import { erf, erfc, gelu } from './error-function.ts';
import { exp, exp2, expm1 } from './exponential.ts';
import { type Format, formatOf } from './format.ts';
import { acosh, asinh, atanh, cosh, sinh, tanh } from './hyperbolic.ts';
import { log, log10, log1p, log2 } from './logarithm.ts';
import { cbrt, hypot, pow } from './power.ts';
import { fmod } from './remainder.ts';
import { acos, asin, atan, atan2, cos, sin, sinCos, tan } from './trigonometric.ts';

/** A function of one argument declares no `y`. */
type Definition = (format: Format, x: Value, y: Value) => Value;

// prettier-ignore
const definitions: Record<MathsFunction, Definition> = {
  exp, exp2, expm1, log, log2, log10, log1p, sin, cos, tan, asin, acos, atan, atan2,
  sinh, cosh, tanh, asinh, acosh, atanh, erf, erfc, gelu, pow, cbrt, hypot, fmod,
};

/** These tell NaN by its bits themselves. */
const passNaN: ReadonlySet<MathsFunction> = new Set(['log', 'log2', 'log10', 'erf']);

const built = new Map<string, KernelFunction>();

/**
 * A maths function as IR that calls no other. For a device with float64 it relies on IEEE 754 arithmetic and is within
 * 4 ulp. For one without, it is written to withstand a shader compiler, and `dtype` is float32.
 */
export function mathsFunction(name: MathsFunction, dtype: FloatType, device: { float64: boolean }): KernelFunction {
  const shader = dtype === 'float32' && !device.float64;
  return once(`${name}_${shader ? 'shader' : dtype}`, () => build(name, formatOf(dtype, shader)));
}

/** The sine and the cosine with the bits of `mathsFunction`, for a device with float64, in little more time than one takes. */
export function sinCosFunction(dtype: FloatType): KernelFunction {
  const name = `sincos_${dtype}`;
  return once(name, () => Builder.function(name, [dtype], (_, x) => sinCos(formatOf(dtype, false), x)));
}

function once(identifier: string, make: () => KernelFunction): KernelFunction {
  let found = built.get(identifier);
  if (!found) built.set(identifier, (found = make()));
  return found;
}

function build(name: MathsFunction, format: Format): KernelFunction {
  const define = definitions[name];
  const unary = define.length === 2;
  return Builder.function(
    `${name}_${format.dtype}`,
    unary ? [format.dtype] : [format.dtype, format.dtype],
    (_, x, y) => {
      const result = define(format, x, y);
      // A function of one argument leaves NaN to its arithmetic, which a shader cannot be trusted with.
      return format.shader && unary && !passNaN.has(name) ? x.isNaN().select(x, result) : result;
    },
  );
}
