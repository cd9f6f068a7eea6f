// Eigenvectors from the real Schur form, by back substitution in complex numbers.
import type { Builder } from '../../kernel/builder.ts';
import { type ComplexParts, divInRange, fusedMul, oneNorm, select, sub } from '../../kernel/emulation/complex.ts';
import { divide } from '../../kernel/indices.ts';
import { type NamedKernel, writeKernel } from '../../kernel/named.ts';
import type { Value } from '../../kernel/value.ts';
import { Column, Square, addMultiple, epsilon } from './square.ts';

/** The least pivot. Far below the matrix's rounding errors, and large enough that no quotient overflows. */
const leastPivot = 2 ** -500;

/** Gaussian elimination with complete pivoting on two equations. `pivot` keeps a divisor away from 0. */
function solveTwo(
  rows: readonly (readonly ComplexParts[])[],
  pivot: (value: ComplexParts) => ComplexParts,
): [ComplexParts, ComplexParts] {
  const weight = ([a, b]: readonly ComplexParts[]): Value => oneNorm(a).maximum(oneNorm(b));
  const lower = weight(rows[1]).gt(weight(rows[0]));
  const ordered = [0, 1].map((i) => rows[i].map((value, j) => select(lower, rows[1 - i][j], value)));
  const right = oneNorm(ordered[0][1]).gt(oneNorm(ordered[0][0]));
  const [[a, b, e], [c, d, f]] = ordered.map(([p, q, side]) => [select(right, q, p), select(right, p, q), side]);
  const multiplier = divInRange(c, pivot(a));
  const second = divInRange(sub(f, fusedMul(multiplier, e)), pivot(sub(d, fusedMul(multiplier, b))));
  const first = sub(divInRange(e, pivot(a)), fusedMul(divInRange(b, pivot(a)), second));
  return [select(right, second, first), select(right, first, second)];
}

/**
 * An item takes one eigenvalue of `t = zᵀ a z`, and writes its vector of `a` as LAPACK packs them: the two columns of a
 * pair are the parts of the first one's vector. `spareRe` and `spareIm` have the size of `t`.
 */
export const vectorsKernel = (): NamedKernel<
  't' | 'z' | 're' | 'im' | 'info' | 'packed' | 'spareRe' | 'spareIm',
  'n'
> =>
  writeKernel(
    {
      reads: { t: 'float64', z: 'float64', re: 'float64', im: 'float64', info: 'int32' },
      writes: { packed: 'float64', spareRe: 'float64', spareIm: 'float64' },
      scalars: { n: 'int32' },
      groupSize: 1,
    },
    (k, { n, re, info, ...arrays }) => {
      const item = k.id('global');
      const [entry, j] = divide(item, n);
      const [t, z, packed] = [arrays.t, arrays.z, arrays.packed].map((array) => new Square(array, entry, n));
      const x = [arrays.spareRe, arrays.spareIm].map((array) => new Column(array, item.mul(n)));
      const im = new Column(arrays.im, entry.mul(n));
      k.if(info.get(entry).eq(0).and(im.get(j).ge(0)), () => {
        const value: ComplexParts = { re: re.get(item), im: im.get(j) };
        const complex = value.im.gt(0);
        const end = j.add(complex.select(k.literal('int32', 2), 1));
        substitute(k, t, im, value, j, end, x);
        const transform = (part: number): void => {
          const vector = packed.column(j.add(part));
          k.for(0, n, 1, (i) => vector.set(i, 0));
          k.for(0, end, 1, (c) => addMultiple(k, vector, x[part].get(c), z.column(c), 0, n));
        };
        transform(0);
        k.if(complex, () => transform(1));
      });
    },
  );

/** Solves (t - value) x = 0 in the rows before `end`. The value's own block starts at `j`. */
function substitute(
  k: Builder,
  t: Square,
  im: Column,
  value: ComplexParts,
  j: Value,
  end: Value,
  x: readonly Column[],
): void {
  const zero = k.literal('float64', 0);
  const real = (part: Value): ComplexParts => ({ re: part, im: zero });
  const shifted = (i: Value): ComplexParts => sub(real(t.get(i, i)), value);
  const side = (i: Value): ComplexParts => ({ re: x[0].get(i), im: x[1].get(i) });
  // A repeated eigenvalue makes a pivot 0. Moving it by a rounding error gives a defective matrix its one vector again.
  const least = oneNorm(value).mul(epsilon).maximum(leastPivot);
  const pivot = (given: ComplexParts): ComplexParts => select(oneNorm(given).lt(least), real(least), given);

  /** Takes the unknowns from row `first`, scales all so that none exceeds `limit`, and moves them to the right side. */
  const accept = (first: Value, found: readonly ComplexParts[], limit: number): void => {
    found.forEach((unknown, i) => [unknown.re, unknown.im].forEach((part, which) => x[which].set(first.add(i), part)));
    const most = found.map(oneNorm).reduce((a, b) => a.maximum(b));
    k.if(most.gt(limit), () => k.for(0, end, 1, (i) => x.forEach((part) => part.set(i, part.get(i).div(most)))));
    k.for(first, first.add(found.length), 1, (c) => {
      const eliminate = (part: Column): void => addMultiple(k, part, part.get(c).neg(), t.column(c), 0, first);
      eliminate(x[0]);
      k.if(value.im.gt(0), () => eliminate(x[1]));
    });
  };

  k.for(0, j, 1, (i) => x.forEach((part) => part.set(i, 0)));
  k.if(
    value.im.gt(0),
    () => accept(j, [real(t.get(j, j.add(1))), sub(value, real(t.get(j, j)))], 0),
    () => accept(j, [real(zero.add(1))], 1),
  );
  const unsolved = k.variable(j);
  k.while(
    () => unsolved.get().gt(0),
    () => {
      const last = unsolved.get().sub(1);
      const paired = im.get(last).lt(0);
      const first = paired.select(last.sub(1), last);
      const twoRows = (): ComplexParts[][] => [
        [shifted(first), real(t.get(first, last)), side(first)],
        [real(t.get(last, first)), shifted(last), side(last)],
      ];
      k.if(
        paired,
        () => accept(first, solveTwo(twoRows(), pivot), 1),
        () => accept(last, [divInRange(side(last), pivot(shifted(last)))], 1),
      );
      unsolved.set(first);
    },
  );
}
