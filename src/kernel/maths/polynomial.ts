import type { Value } from '../value.ts';
import { constant } from './format.ts';

/** The polynomial with these coefficients, lowest power first. */
export function polynomial(x: Value, coefficients: readonly number[]): Value {
  return coefficients.map((value) => constant(x, value)).reduceRight((sum, value) => sum.mad(x, value));
}

/** x + x^3 P(x^2). The first term is exact, so the roundings of the rest hardly count. */
export function oddPolynomial(x: Value, coefficients: readonly number[], square: Value = x.mul(x)): Value {
  return x.mul(square).mad(polynomial(square, coefficients), x);
}
