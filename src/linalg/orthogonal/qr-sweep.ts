// One sweep of the implicit QR iteration, on a tridiagonal or a bidiagonal matrix whose entries are of moderate size.
import { type FloatType, epsilonOf, isDouble, leastNormalOf } from '../../core/dtype.ts';
import type { Builder, Variable } from '../../kernel/builder.ts';
import type { Operand, Value } from '../../kernel/value.ts';
import type { Vector } from './vector.ts';

/** Takes a pair `(x, y)` to `(c x + s y, c y - s x)`. */
export interface Rotation {
  readonly c: Value;
  readonly s: Value;
}

/** A block with no zero beside its diagonal, counted from the end at which the sweep starts. */
interface Block {
  readonly k: Builder;
  readonly dtype: FloatType;
  /** `e[i]` lies between `d[i]` and `d[i + 1]`. */
  readonly d: Vector;
  readonly e: Vector;
  /** The place of the last `d`, and so the count of `e`. */
  readonly last: Value;
  /** Notes the rotation of the places `i` and `i + 1` on each side of the matrix, the left one first. */
  note(i: Value, ...rotations: Rotation[]): void;
}

export interface Iteration {
  readonly name: string;
  /** The sets of vectors that it rotates. */
  readonly sides: 1 | 2;
  /** Whether the diagonal is wanted by falling magnitude, rather than by rising value. */
  readonly singular: boolean;
  /** Whether an entry between two of the diagonal counts as 0. `norm` is the greatest magnitude in the matrix. */
  negligible(e: Value, before: Value, after: Value, norm: Value): Value;
  /** Gives whether it swept. If not, it has split the block. */
  sweep(block: Block): Value;
}

/** The rotation that takes `(f, g)` to `(r, 0)`. A pair whose squares would underflow is magnified first. */
function givens(f: Value, g: Value): Rotation & { r: Value } {
  const k = f.builder;
  const small = isDouble(f.dtype) ? 2 ** -960 : 2 ** -100;
  const squares = f.mul(f).add(g.mul(g));
  const length = squares.sqrt();
  const [c, s, r] = [f.div(length), g.div(length), length].map((value) => k.variable(value));
  k.if(squares.lt(small), () => {
    const [x, y] = [f.mul(1 / small), g.mul(1 / small)];
    const magnified = x.mul(x).add(y.mul(y)).sqrt();
    const vanishes = magnified.eq(0);
    c.set(vanishes.select(1, x.div(magnified)));
    s.set(vanishes.select(0, y.div(magnified)));
    r.set(magnified.mul(small));
  });
  return { c: c.get(), s: s.get(), r: r.get() };
}

function rotated({ c, s }: Rotation, x: Value, y: Value): [Value, Value] {
  return [c.mul(x).add(s.mul(y)), c.mul(y).sub(s.mul(x))];
}

function variables(k: Builder, dtype: FloatType, ...initial: Operand[]): Variable[] {
  return initial.map((value) => k.variable(typeof value === 'number' ? k.literal(dtype, value) : value));
}

/** With Wilkinson's shift, in the form of Dubrulle, Martin and Wilkinson that LAPACK's `steqr` has. */
export const symmetricIteration: Iteration = {
  name: 'tridiagonalQR',
  sides: 1,
  singular: false,
  negligible(e, before, after, norm) {
    const [epsilon, tiny] = [epsilonOf(e.dtype as FloatType), leastNormalOf(e.dtype as FloatType)];
    // Past an entry below the floor, a bulge would underflow and the shift be lost.
    const floor = norm.mul(Math.sqrt(tiny));
    return e
      .mul(e)
      .le(
        before
          .mul(after)
          .abs()
          .mul(epsilon ** 2 / 4),
      )
      .or(e.abs().le(floor));
  },
  sweep({ k, dtype, d, e, last, note }) {
    const [corner, coupling] = [d.get(last), e.get(last.sub(1))];
    const half = d.get(last.sub(1)).sub(corner).mul(0.5);
    const offset = coupling.mul(coupling.div(half.add(givens(half, coupling).r.copySign(half))));
    const [c, s, moved, lead] = variables(k, dtype, 1, 1, 0, d.get(0).sub(corner).add(offset));
    k.for(0, last, 1, (i) => {
      const entry = e.get(i);
      const kept = c.get().mul(entry);
      const rotation = givens(lead.get(), s.get().mul(entry));
      k.if(i.gt(0), () => e.set(i.sub(1), rotation.r));
      const current = d.get(i).sub(moved.get());
      const mixed = d
        .get(i.add(1))
        .sub(current)
        .mul(rotation.s)
        .add(rotation.c.mul(kept.mul(2)));
      moved.set(rotation.s.mul(mixed));
      d.set(i, current.add(moved.get()));
      lead.set(rotation.c.mul(mixed).sub(kept));
      c.set(rotation.c);
      s.set(rotation.s);
      note(i, rotation);
    });
    d.set(last, corner.sub(moved.get()));
    e.set(last.sub(1), lead.get());
    return k.literal('bool', 1);
  },
};

/** It subtracts nothing, so every singular value keeps its relative accuracy, and a zero moves to the end. */
function sweepWithoutShift({ k, dtype, d, e, last, note }: Block): void {
  const [rightCosine, c, s] = variables(k, dtype, 1, 1, 0);
  k.for(0, last, 1, (i) => {
    const right = givens(d.get(i).mul(rightCosine.get()), e.get(i));
    k.if(i.gt(0), () => e.set(i.sub(1), s.get().mul(right.r)));
    const left = givens(c.get().mul(right.r), d.get(i.add(1)).mul(right.s));
    d.set(i, left.r);
    rightCosine.set(right.c);
    c.set(left.c);
    s.set(left.s);
    note(i, left, right);
  });
  const end = d.get(last).mul(rightCosine.get());
  d.set(last, end.mul(c.get()));
  e.set(last.sub(1), end.mul(s.get()));
}

function sweepWithShift({ k, dtype, d, e, last, note }: Block, shift: Value): void {
  const top = d.get(0);
  const shifted = top
    .abs()
    .sub(shift)
    .mul(k.literal(dtype, 1).copySign(top).add(shift.div(top)));
  const [lead, bulge, diagonal, beside] = variables(k, dtype, shifted, e.get(0), top, e.get(0));
  k.for(0, last, 1, (i) => {
    const right = givens(lead.get(), bulge.get());
    k.if(i.gt(0), () => e.set(i.sub(1), right.r));
    const [pivot, above] = rotated(right, diagonal.get(), beside.get());
    const next = d.get(i.add(1));
    const left = givens(pivot, right.s.mul(next));
    d.set(i, left.r);
    const [newLead, newDiagonal] = rotated(left, above, right.c.mul(next));
    // At the last place this reads an entry whose value is not used.
    const following = e.get(i.add(1).minimum(last.sub(1)));
    lead.set(newLead);
    diagonal.set(newDiagonal);
    bulge.set(left.s.mul(following));
    beside.set(left.c.mul(following));
    note(i, left, right);
  });
  d.set(last, diagonal.get());
  e.set(last.sub(1), lead.get());
}

/** Demmel and Kahan, "Accurate singular values of bidiagonal matrices" (1990). */
export const bidiagonalIteration: Iteration = {
  name: 'bidiagonalQR',
  sides: 2,
  singular: true,
  negligible(e) {
    const [epsilon, tiny] = [epsilonOf(e.dtype as FloatType), leastNormalOf(e.dtype as FloatType)];
    return e.abs().le(tiny / epsilon);
  },
  sweep(block) {
    const { k, dtype, d, e, last } = block;
    const epsilon = epsilonOf(dtype);
    const tolerance = 4 * epsilon;
    const top = d.get(0).abs();
    const [f, g, h] = [d.get(last.sub(1)).abs(), e.get(last.sub(1)), d.get(last).abs()];
    const split = k.variable(g.abs().le(h.mul(tolerance)));
    k.if(split.get(), () => e.set(last.sub(1), 0));
    // The recurrence estimates the least singular value of the part so far.
    const [estimate, least, greatest] = variables(k, dtype, top, top, top);
    k.for(0, split.get().select(0, last), 1, (i) => {
      const [entry, next] = [e.get(i).abs(), d.get(i.add(1)).abs()];
      k.if(entry.le(estimate.get().mul(tolerance)), () => (e.set(i, 0), split.set(1)));
      estimate.set(next.mul(estimate.get().div(estimate.get().add(entry))));
      least.set(least.get().minimum(estimate.get()));
      greatest.set(greatest.get().maximum(entry.maximum(next)));
    });
    const sweeps = split.get().not();
    k.if(sweeps, () => {
      // The smaller singular value of the last two rows.
      const shift = f
        .div(
          givens(f.add(h), g)
            .r.add(givens(f.sub(h), g).r)
            .mul(0.5),
        )
        .mul(h);
      const wouldBlur = least.get().mul(last.convert(dtype)).le(greatest.get().mul(0.01));
      const useless = wouldBlur.or(shift.le(top.mul(Math.sqrt(epsilon))));
      k.if(
        useless,
        () => sweepWithoutShift(block),
        () => sweepWithShift(block, shift),
      );
    });
    return sweeps;
  },
};
