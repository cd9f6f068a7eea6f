// Arithmetic on `int32` indices inside a kernel.
import type { Operand, Value } from './value.ts';

/** For values that are not negative, since the IR divides only unsigned integers. */
export function divide(dividend: Value, divisor: Value): [quotient: Value, remainder: Value] {
  const quotient = dividend.bitcast('uint32').quotient(divisor.bitcast('uint32')).bitcast('int32');
  return [quotient, dividend.sub(quotient.mul(divisor))];
}

/** The number of pieces of `size` that cover a positive `length`. */
export function piecesIn(length: Value, size: Operand): Value {
  return divide(length.sub(1), typeof size === 'number' ? length.builder.literal('int32', size) : size)[0].add(1);
}

/** By bisection, the first index from `start` on at which a condition holds, or `end`. It must hold at all later ones too. */
export function firstWhere(start: Value, end: Value, holds: (index: Value) => Value): Value {
  const k = start.builder;
  const [low, high] = [k.variable(start), k.variable(end)];
  k.while(
    () => low.get().lt(high.get()),
    () => {
      const [from, to] = [low.get(), high.get()];
      const middle = from.add(to.sub(from).shiftRight(1));
      const found = holds(middle);
      high.set(found.select(middle, to));
      low.set(found.select(from, middle.add(1)));
    },
  );
  return low.get();
}

/** Visits `start` to `end` in whole vectors, and then what is left one by one. */
export function inVectors(start: Value, end: Value, lanes: number, body: (index: Value, lanes: number) => void): void {
  const k = start.builder;
  const rest = lanes > 1 ? start.add(end.sub(start).maximum(0).bitAnd(-lanes)) : start;
  if (lanes > 1) k.for(start, rest, lanes, (index) => body(index, lanes));
  k.for(rest, end, 1, (index) => body(index, 1));
}
