import type { Value } from '../value.ts';
import { atMost, constant, flipSign, type Format, isInfinite, pinned, topWord } from './format.ts';
import { oddPolynomial, polynomial } from './polynomial.ts';
import { type ReducedAngle, reduceAngle } from './quadrant.ts';

/** sin(quadrant * pi / 2 + r), but for its sign, which is the quadrant's second bit. */
function sineOrCosine(format: Format, quadrant: Value, r: Value): Value {
  const square = r.mul(r);
  const cosine = square.mad(polynomial(square, format.constants.cos), 1);
  return quadrant.bitAnd(1).eq(0).select(oddPolynomial(r, format.constants.sin), cosine);
}

function sineOf(format: Format, x: Value, { quadrant, remainder }: ReducedAngle): Value {
  return flipSign(sineOrCosine(format, quadrant, remainder), quadrant.shiftLeft(30).bitXor(topWord(x)));
}

function cosineOf(format: Format, { quadrant, remainder }: ReducedAngle): Value {
  const next = quadrant.add(1);
  return flipSign(sineOrCosine(format, next, remainder), next.shiftLeft(30));
}

export function sin(format: Format, x: Value): Value {
  return sineOf(format, x, reduceAngle(format, x.abs()));
}

export function cos(format: Format, x: Value): Value {
  return cosineOf(format, reduceAngle(format, x.abs()));
}

/** The two share their reduction and both polynomials. */
export function sinCos(format: Format, x: Value): Value[] {
  const angle = reduceAngle(format, x.abs());
  return [sineOf(format, x, angle), cosineOf(format, angle)];
}

export function tan(format: Format, x: Value): Value {
  const { quadrant, remainder } = reduceAngle(format, x.abs());
  const tangent = oddPolynomial(remainder, format.constants.tan);
  return flipSign(quadrant.bitAnd(1).eq(0).select(tangent, constant(x, -1).div(tangent)), topWord(x));
}

/** quarters * pi / 2 + angle, where `quarters` is a multiple of 1/2 up to 2, so that its first product is exact. */
function afterQuarterTurns(format: Format, quarters: Value, angle: Value): Value {
  const [high, low] = format.constants.halfPi;
  return quarters.mad(high, pinned(format, quarters.mad(low, angle)));
}

/** asin |x| up to 1/2, and from there on acos |x|, which is 2 asin sqrt((1 - |x|) / 2). */
function arcFromNearerEnd(format: Format, x: Value): { steep: Value; arc: Value } {
  const size = x.abs();
  const steep = size.gt(0.5);
  const square = steep.select(size.mad(-0.5, 0.5), x.mul(x));
  const arc = oddPolynomial(steep.select(square.sqrt(), size), format.constants.asin, square);
  return { steep, arc: size.gt(1).select(NaN, steep.select(arc.mul(2), arc)) };
}

export function asin(format: Format, x: Value): Value {
  const { steep, arc } = arcFromNearerEnd(format, x);
  return steep.select(afterQuarterTurns(format, constant(x, 1), arc.neg()), arc).copySign(x);
}

export function acos(format: Format, x: Value): Value {
  const { steep, arc } = arcFromNearerEnd(format, x);
  const quarters = steep.select(x.lt(0).select(constant(x, 2), 0), 1);
  const signed = arc.copySign(x);
  return afterQuarterTurns(format, quarters, steep.select(signed, signed.neg()));
}

/** The direction of a point in the first quadrant, as a multiple of pi / 4 (in quarter turns) and a small angle. */
function direction(format: Format, y: Value, x: Value): { quarters: Value; angle: Value } {
  const steep = y.gt(x);
  const [shorter, longer] = [steep.select(x, y), steep.select(y, x)];
  // Keeps the sum below from overflowing, and the divisor where a shader can divide by it.
  const shrink = longer.gt(2 ** (format.bias - 4)).select(constant(x, 1 / 16), 1);
  const [a, b] = [pinned(format, shorter.mul(shrink)), pinned(format, longer.mul(shrink))];
  const diagonal = a.add(a).gt(b);
  const slope = diagonal.select(a.sub(b), a).div(diagonal.select(a.add(b), b));
  const angle = oddPolynomial(slope, format.constants.atan);
  return {
    quarters: diagonal.select(0.5, steep.convert(format.dtype)),
    angle: steep.select(angle.neg(), angle),
  };
}

export function atan(format: Format, x: Value): Value {
  // The bound changes no result, and keeps infinity out of a shader's division.
  const { quarters, angle } = direction(format, atMost(x.abs(), 2 ** 64), constant(x, 1));
  return afterQuarterTurns(format, quarters, angle).copySign(x);
}

export function atan2(format: Format, y: Value, x: Value): Value {
  // An infinity counts as 1, and a finite number beside it as 0. The origin counts as a point on the x axis.
  const infinite = isInfinite(x).or(isInfinite(y));
  const finite = (side: Value): Value => infinite.select(isInfinite(side).convert(format.dtype), side.abs());
  const [height, width] = [finite(y), finite(x)];
  const { quarters, angle } = direction(format, height, height.eq(0).select(1, width));
  const behind = topWord(x).lt(0);
  const mirrored = behind.select(constant(x, 2).sub(quarters), quarters);
  const result = afterQuarterTurns(format, mirrored, flipSign(angle, topWord(x))).copySign(y);
  return x.isNaN().or(y.isNaN()).select(NaN, result);
}
