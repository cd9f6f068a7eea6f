// Quaternions as tensors [..., 4] of (w, x, y, z), as in kernels. All are expressions: they broadcast, fuse and have gradients.
import type { FloatType } from '../core/dtype.ts';
import { refuseSurplus } from '../core/surplus.ts';
import { concat, stack } from '../tensor/functions/views.ts';
import type { Tensor, TensorLike } from '../tensor/tensor.ts';
import { checkLastAxes, floatArguments } from './arguments.ts';

type Floats = Tensor<FloatType>;

/** Each operand comes with its name and the lengths of its last axes. */
function operands(name: string, ...given: [value: TensorLike, what: string, ...lengths: number[]][]): Floats[] {
  const operation = `quaternion.${name}`;
  const tensors = floatArguments(
    operation,
    given.map(([value]) => value),
  );
  given.forEach(([, what, ...lengths], i) => checkLastAxes(operation, what, tensors[i], ...lengths));
  return tensors;
}

const realPart = (q: Floats): Floats => q.slice('..., :1');
const vectorPart = (q: Floats): Floats => q.slice('..., 1:');
const componentsOf = (x: Floats): Floats[] => Array.from({ length: x.shape.at(-1)! }, (_, i) => x.slice(`..., ${i}`));
const dot = (a: Floats, b: Floats): Floats => a.mul(b).sum(-1, { keepDims: true });

/** Scaled first, so that no square overflows or vanishes. The direction of 0 is 0. */
function directionAndLength(x: Floats): [Floats, Floats] {
  const largest = x.abs().max(-1, { keepDims: true });
  const isZero = largest.eq(0);
  const scaled = x.div(isZero.where(1, largest));
  const length = isZero.where(1, dot(scaled, scaled)).sqrt();
  return [scaled.div(length), length.mul(largest)];
}

function unit(q: Floats): Floats {
  const [direction, length] = directionAndLength(q);
  return length.eq(0).where(NaN, direction);
}

/** Hamilton's product, which as a rotation is `b` and then `a`. */
export function multiply(a: TensorLike, b: TensorLike): Floats {
  refuseSurplus('multiply', arguments, 2);
  const [p, q] = operands('multiply', [a, 'a', 4], [b, 'b', 4]);
  const [u, v] = [vectorPart(p), vectorPart(q)];
  const imaginary = v
    .mul(realPart(p))
    .add(u.mul(realPart(q)))
    .add(u.cross(v));
  return concat([realPart(p).mul(realPart(q)).sub(dot(u, v)), imaginary], -1);
}

/** (w, -x, -y, -z): the opposite rotation. */
export function conjugate(q: TensorLike): Floats {
  refuseSurplus('conjugate', arguments, 1);
  return operands('conjugate', [q, 'q', 4])[0].mul([1, -1, -1, -1]);
}

/** The quaternion whose product with `q` is 1. That of 0 is NaN. */
export function inverse(q: TensorLike): Floats {
  refuseSurplus('inverse', arguments, 1);
  const [direction, length] = directionAndLength(operands('inverse', [q, 'q', 4])[0]);
  return conjugate(direction).div(length);
}

/** The same rotation with length 1. That of 0 is NaN. */
export function normalize(q: TensorLike): Floats {
  refuseSurplus('normalize', arguments, 1);
  return unit(operands('normalize', [q, 'q', 4])[0]);
}

/** Points [..., 3], turned about the origin. `q` may have any length but 0. */
export function rotate(q: TensorLike, points: TensorLike): Floats {
  refuseSurplus('rotate', arguments, 2);
  const [given, x] = operands('rotate', [q, 'q', 4], [points, 'points', 3]);
  const turn = unit(given);
  const twice = vectorPart(turn).cross(x).mul(2);
  return x.add(twice.mul(realPart(turn))).add(vectorPart(turn).cross(twice));
}

/** The turn by `angle` radians about an axis [..., 3] of any length, anticlockwise as seen from its tip. */
export function fromAxisAngle(axis: TensorLike, angle: TensorLike): Floats {
  refuseSurplus('fromAxisAngle', arguments, 2);
  const [about, by] = operands('fromAxisAngle', [axis, 'axis', 3], [angle, 'angle']);
  const half = by.mul(0.5).expandDims(-1);
  const imaginary = half
    .eq(0)
    .and(about.eq(0).all(-1, { keepDims: true }))
    .where(0, unit(about).mul(half.sin()));
  return concat([half.cos().broadcastTo([...imaginary.shape.slice(0, -1), 1]), imaginary], -1);
}

/** An axis of length 1, and an angle from 0 to π. With no turn, the axis is (1, 0, 0). */
export function toAxisAngle(q: TensorLike): { axis: Floats; angle: Floats } {
  refuseSurplus('toAxisAngle', arguments, 1);
  const turn = unit(operands('toAxisAngle', [q, 'q', 4])[0]);
  const [direction, sine] = directionAndLength(realPart(turn).lt(0).where(vectorPart(turn).neg(), vectorPart(turn)));
  return { axis: sine.eq(0).where([1, 0, 0], direction), angle: sine.atan2(realPart(turn).abs()).mul(2).squeeze(-1) };
}

/** The matrices [..., 3, 3] whose product with a column does what `rotate` does. */
export function toMatrix(q: TensorLike): Floats {
  refuseSurplus('toMatrix', arguments, 1);
  const [turn] = operands('toMatrix', [q, 'q', 4]);
  const [w, ...v] = componentsOf(unit(turn));
  const entry = (i: number, j: number): Floats => {
    if (i === j)
      return v[(i + 1) % 3]
        .square()
        .add(v[(i + 2) % 3].square())
        .mul(-2)
        .add(1);
    const twist = w.mul(v[3 - i - j]);
    return v[i]
      .mul(v[j])
      .add(j === (i + 1) % 3 ? twist.neg() : twist)
      .mul(2);
  };
  const entries = Array.from({ length: 9 }, (_, at) => entry(Math.floor(at / 3), at % 3));
  return stack(entries, -1).reshape([...w.shape, 3, 3]);
}

/** The quaternion, of length 1 and with w ≥ 0, of each rotation matrix [..., 3, 3]. */
export function fromMatrix(matrix: TensorLike): Floats {
  refuseSurplus('fromMatrix', arguments, 1);
  const [given] = operands('fromMatrix', [matrix, 'matrix', 3, 3]);
  const [xx, xy, xz, yx, yy, yz, zx, zy, zz] = componentsOf(given.reshape([...given.shape.slice(0, -2), 9]));
  // Each row of 4 q qᵀ is a multiple of q. That with the largest diagonal element loses no digits (Shepperd 1978).
  const rows = [
    [xx.add(yy).add(zz).add(1), zy.sub(yz), xz.sub(zx), yx.sub(xy)],
    [zy.sub(yz), xx.sub(yy).sub(zz).add(1), xy.add(yx), xz.add(zx)],
    [xz.sub(zx), xy.add(yx), yy.sub(xx).sub(zz).add(1), yz.add(zy)],
    [yx.sub(xy), xz.add(zx), yz.add(zy), zz.sub(xx).sub(yy).add(1)],
  ];
  let [best, largest] = [rows[0], rows[0][0]];
  for (let i = 1; i < 4; i++) {
    const isLarger = rows[i][i].gt(largest);
    best = best.map((component, j) => isLarger.where(rows[i][j], component));
    largest = largest.maximum(rows[i][i]);
  }
  const q = unit(stack(best, -1));
  return realPart(q).lt(0).where(q.neg(), q);
}

/** The rotation that is the fraction `t` of the shorter way from `a` to `b`, at constant speed. */
export function slerp(a: TensorLike, b: TensorLike, t: TensorLike): Floats {
  refuseSurplus('slerp', arguments, 3);
  const [first, second, fraction] = operands('slerp', [a, 'a', 4], [b, 'b', 4], [t, 't']);
  const [from, either] = [unit(first), unit(second)];
  const to = dot(from, either).lt(0).where(either.neg(), either);
  // From chords, since the arc cosine of a dot product loses half the digits of a small angle.
  const [chord, cochord] = [to.sub(from), to.add(from)].map((x) => directionAndLength(x)[1]);
  const isStill = chord.eq(0);
  const angle = isStill.where(1, chord.atan2(cochord).mul(2));
  const weight = (share: Floats): Floats => isStill.where(share, share.mul(angle).sin().div(angle.sin()));
  const share = fraction.expandDims(-1);
  return unit(from.mul(weight(share.neg().add(1))).add(to.mul(weight(share))));
}
