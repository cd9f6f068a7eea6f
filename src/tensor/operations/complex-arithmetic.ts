// Complex numbers as pairs of real nodes of one float type.
import { apply } from '../../expr/elementwise.ts';
import { constant } from '../../expr/leaves.ts';
import type { Node } from '../../expr/node.ts';

/** The real and the imaginary part. */
export type Pair = readonly [re: Node, im: Node];

const number = (value: number, { dtype }: Node): Node => constant(value, dtype);
const add = (a: Node, b: Node): Node => apply('add', a, b);
const sub = (a: Node, b: Node): Node => apply('sub', a, b);
const mul = (a: Node, b: Node): Node => apply('mul', a, b);
const div = (a: Node, b: Node): Node => apply('div', a, b);
const abs = (a: Node): Node => apply('abs', a);
const isZero = (a: Node): Node => apply('eq', a, number(0, a));
const where = (condition: Node, a: Node, b: Node): Node => apply('where', condition, a, b);

/** Whether sums of these could overflow. */
function isHuge(parts: readonly Node[]): Node {
  const largest = parts.map(abs).reduce((a, b) => apply('maximum', a, b));
  return apply('gt', largest, number(largest.dtype === 'float32' ? 2 ** 125 : 2 ** 1021, largest));
}

export function product([a, b]: Pair, [c, d]: Pair): Pair {
  return [sub(mul(a, c), mul(b, d)), add(mul(a, d), mul(b, c))];
}

export function conjugate([re, im]: Pair): Pair {
  return [re, apply('neg', im)];
}

/** Smith's method, which squares nothing, on operands scaled so that its sums fit too. */
export function quotient(dividend: Pair, divisor: Pair): Pair {
  const parts = [...dividend, ...divisor];
  const scale = where(isHuge(parts), number(1 / 8, parts[0]), number(1, parts[0]));
  const [a, b, c, d] = parts.map((part) => mul(part, scale));
  const turned = apply('lt', abs(c), abs(d));
  const [x, y, larger, smaller] = [where(turned, b, a), where(turned, a, b), where(turned, d, c), where(turned, c, d)];
  const ratio = div(smaller, where(isZero(larger), number(1, larger), larger));
  const denominator = add(larger, mul(smaller, ratio));
  const im = where(turned, sub(mul(x, ratio), y), sub(y, mul(x, ratio)));
  return [div(add(x, mul(y, ratio)), denominator), div(im, denominator)];
}

export function exponential([re, im]: Pair): Pair {
  // The modulus may overflow where the parts do not, so a large one is applied in two halves.
  const large = apply('gt', re, number(re.dtype === 'float32' ? 88 : 709, re));
  const first = apply('exp', where(large, mul(re, number(0.5, re)), re));
  const second = where(large, first, number(1, re));
  const [x, y] = [apply('cos', im), apply('sin', im)].map((part) => mul(mul(part, first), second));
  return [x, where(apply('and', apply('eq', first, number(Infinity, re)), isZero(im)), im, y)];
}

/** The principal value. */
export function logarithm([re, im]: Pair): Pair {
  const huge = isHuge([re, im]);
  const scale = where(huge, number(0.5, re), number(1, re));
  const scaled = apply('log', apply('hypot', mul(re, scale), mul(im, scale)));
  return [add(scaled, where(huge, number(Math.LN2, re), number(0, re))), apply('atan2', im, re)];
}

/** The principal value. The larger part comes from a sum with no cancellation, and the smaller from it. */
export function squareRoot([re, im]: Pair): Pair {
  const huge = isHuge([re, im]);
  const scale = where(huge, number(1 / 8, re), number(2, re));
  const [x, y] = [mul(re, scale), mul(im, scale)];
  const left = apply('lt', re, number(0, re));
  // Signs are taken off without `abs`, whose derivative of 0 at 0 would be wrong on the axes.
  const root = apply('sqrt', add(where(left, apply('neg', x), x), apply('hypot', x, y)));
  const larger = mul(root, where(huge, number(2, re), number(0.5, re)));
  const half = div(im, where(isZero(larger), number(1, re), add(larger, larger)));
  const smaller = where(apply('eq', abs(im), number(Infinity, re)), im, half);
  return [
    where(left, mul(smaller, apply('copySign', number(1, im), im)), larger),
    where(left, apply('copySign', larger, im), smaller),
  ];
}

/** A whole power, by repeated squaring. */
export function wholePower(base: Pair, exponent: number): Pair {
  const one: Pair = [constant(1, base[0].dtype, base[0].shape), constant(0, base[0].dtype, base[0].shape)];
  if (exponent < 0) return wholePower(quotient(one, base), -exponent);
  if (exponent <= 1) return exponent === 0 ? one : base;
  const squared = wholePower(product(base, base), exponent >> 1);
  return exponent % 2 === 1 ? product(squared, base) : squared;
}

/** The principal value. 0 to the power 0 is 1, and to a power whose real part is positive it is 0. */
export function power(base: Pair, exponent: Pair): Pair {
  const [re, im] = exponential(product(logarithm(base), exponent));
  const [vanishes, isOne] = [base, exponent].map(([x, y]) => apply('and', isZero(x), isZero(y)));
  const plain = apply('and', vanishes, apply('or', isOne, apply('gt', exponent[0], number(0, re))));
  // These are 0, and have the slope that the power has there.
  const slope = apply('pow', number(0, re), sub(exponent[0], number(1, re)));
  const [x, y] = base.map((part) => apply('chain', part, where(isOne, number(0, re), slope)));
  return [where(plain, where(isOne, number(1, re), x), re), where(plain, y, im)];
}
