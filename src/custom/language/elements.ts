// Elements of all types as the language has them: a complex one is a complex number, and any other a value.
import { type ComplexType, type DType, isComplex, partOf } from '../../core/dtype.ts';
import { DTypeError } from '../../core/errors.ts';
import type { Value } from '../../kernel/value.ts';
import { KernelComplex } from './complex.ts';
import { Compound, type Quantity } from './compound.ts';
import type { Tracing } from './tracing.ts';
import { KernelValue, describeOperand, typedValue, valueOf } from './value.ts';

/** The complex number of a complex type. */
export type ComplexOf<D extends DType> = KernelComplex<D extends 'complex128' ? 'float64' : 'float32'>;

export function elementFrom(tracing: Tracing, dtype: DType, value: Value): Quantity {
  if (!isComplex(dtype)) return new KernelValue(tracing, dtype, value);
  return new KernelComplex([value.re(), value.im()].map((part) => new KernelValue(tracing, partOf(dtype), part)));
}

/** A real operand has an imaginary part of 0. */
function complexIn(tracing: Tracing, operation: string, given: unknown, dtype: ComplexType): KernelComplex {
  if (given instanceof Compound && !(given instanceof KernelComplex))
    throw tracing.error(`${operation} needs ${dtype} and got ${describeOperand(given)}`, DTypeError);
  const parts = given instanceof KernelComplex ? given.components : [given, 0];
  return new KernelComplex(parts.map((part) => typedValue(tracing, operation, part, partOf(dtype))));
}

/** An operand as an element of a type. */
export function elementIn(tracing: Tracing, operation: string, given: unknown, dtype: DType): Quantity {
  return isComplex(dtype) ? complexIn(tracing, operation, given, dtype) : typedValue(tracing, operation, given, dtype);
}

/** The same as one register. */
export function registerIn(tracing: Tracing, operation: string, given: unknown, dtype: DType): Value {
  if (!isComplex(dtype)) return valueOf(tracing, operation, given, dtype);
  const { re, im } = complexIn(tracing, operation, given, dtype);
  return tracing.k.complex(re.value, im.value);
}
