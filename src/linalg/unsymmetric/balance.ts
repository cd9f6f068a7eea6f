// The first stage: a similarity by a permutation and by powers of two, which rounds nothing (Parlett and Reinsch, 1969).
import type { FloatType } from '../../core/dtype.ts';
import type { Builder, Variable } from '../../kernel/builder.ts';
import { type NamedKernel, writeKernel } from '../../kernel/named.ts';
import type { Value } from '../../kernel/value.ts';
import { Column, Square, largest, norm } from './square.ts';

/** The balanced matrix has its largest entry between 1/2 and this, so that a product of two entries is in range. */
const largestEntry = 2 ** 400;
/** No row is scaled by more than this, or by less than its inverse. */
const largestScale = 2 ** 500;
/** Room that a norm needs above the entries. */
const headroom = 2 ** 12;
/** Makes every subnormal number normal. */
const lift = 2 ** 64;
/** Balancing that stops early is still a similarity. */
const mostSweeps = 200;

/**
 * From a finite `a`, row by row, to `balanced`, column by column. Its row i was row `origins[i]`, and has been divided by
 * `scales[i]`. Its eigenvalues are those of `a` times both of its `factors`, whose product may be out of range.
 */
export const balanceKernel = (
  dtype: FloatType,
): NamedKernel<'a' | 'balanced' | 'origins' | 'scales' | 'factors', 'n'> =>
  writeKernel(
    {
      reads: { a: dtype },
      writes: { balanced: 'float64', origins: 'int32', scales: 'float64', factors: 'float64' },
      scalars: { n: 'int32' },
      groupSize: 1,
    },
    (k, { a, balanced, n, factors, ...perRow }) => {
      const entry = k.id('global');
      const [origins, scales] = [perRow.origins, perRow.scales].map((array) => new Column(array, entry.mul(n)));
      const size = n.mul(n);
      const [given, all] = [a, balanced].map((array) => new Column(array, entry.mul(size)));
      const matrix = new Square(balanced, entry, n);

      const most = largest(k, 0, size, (i) => given.get(i).convert('float64'));
      const first = most
        .gt(Number.MAX_VALUE / headroom)
        .select(k.literal('float64', 1 / headroom), most.lt(1).select(k.literal('float64', lift), 1));
      k.for(0, n, 1, (i) => {
        origins.set(i, i);
        scales.set(i, 1);
        k.for(0, n, 1, (j) => matrix.set(i, j, given.get(i.mad(n, j)).convert('float64').mul(first)));
      });

      const [low, high] = isolate(k, matrix, n, origins);
      equilibrate(k, matrix, n, scales, low, high);

      const peak = largest(k, 0, size, (i) => all.get(i));
      const second = powerOfTwoNear(k, peak.eq(0).select(1, peak.maximum(1).minimum(largestEntry).div(peak)));
      k.if(second.ne(1), () => k.for(0, size, 1, (i) => all.set(i, all.get(i).mul(second))));
      factors.set(entry.mul(2), first);
      factors.set(entry.mul(2).add(1), second);
    },
  );

/** The power of two at or below a positive number, and at most 2^1023. */
function powerOfTwoNear(k: Builder, value: Value): Value {
  return k.fromWords(value.minimum(Number.MAX_VALUE).word('high').bitAnd(0x7ff00000), 0);
}

/** Moves to the ends each row or column that shows an eigenvalue on the diagonal. Gives the range that is left. */
function isolate(k: Builder, matrix: Square, n: Value, origins: Column): [low: Value, high: Value] {
  const [low, high] = [k.variable(k.literal('int32', 0)), k.variable(n)];
  const swap = (a: Column, i: Value, b: Column, j: Value): void => {
    const [x, y] = [a.get(i), b.get(j)];
    a.set(i, y);
    b.set(j, x);
  };
  const exchange = (i: Value, j: Value): void => {
    swap(origins, i, origins, j);
    k.for(0, n, 1, (row) => swap(matrix.column(i), row, matrix.column(j), row));
    k.for(0, n, 1, (column) => swap(matrix.column(column), i, matrix.column(column), j));
  };
  const isLone = (i: Value, at: (other: Value) => Value): Value => {
    const other = k.variable(low.get());
    k.loop(() => {
      const j = other.get();
      k.if(j.ge(high.get()), () => k.break());
      k.if(j.ne(i).and(at(j).ne(0)), () => k.break());
      other.set(j.add(1));
    });
    return other.get().ge(high.get());
  };
  /** Each find shrinks the range, and starts the search again from the end that it fills. */
  const search = (end: () => Value, step: number, bound: Variable, at: (i: Value, other: Value) => Value): void => {
    const candidate = k.variable(end());
    k.while(
      () => candidate.get().ge(low.get()).and(candidate.get().lt(high.get())),
      () => {
        const i = candidate.get();
        candidate.set(i.add(step));
        k.if(
          isLone(i, (other) => at(i, other)),
          () => {
            exchange(i, end());
            bound.set(bound.get().add(step));
            candidate.set(end());
          },
        );
      },
    );
  };
  search(
    () => high.get().sub(1),
    -1,
    high,
    (row, column) => matrix.get(row, column),
  );
  search(
    () => low.get(),
    1,
    low,
    (column, row) => matrix.get(row, column),
  );
  return [low.get(), high.get()];
}

/** The norms take in the diagonal, without which the vectors may lose accuracy (James, Langou and Lowery, 2014). */
function equilibrate(k: Builder, matrix: Square, n: Value, scales: Column, low: Value, high: Value): void {
  k.for(0, mostSweeps, 1, () => {
    const changes = k.variable(k.literal('int32', 0));
    k.for(low, high, 1, (i) => {
      const down = norm(k, low, high, (row) => matrix.get(row, i));
      const across = norm(k, low, high, (column) => matrix.get(i, column));
      const scale = scales.get(i);
      const wanted = powerOfTwoNear(k, across.sqrt().div(down.sqrt()).mul(Math.SQRT2));
      const one = k.literal('float64', 1);
      const factor = wanted.minimum(one.mul(largestScale).div(scale)).maximum(one.div(largestScale).div(scale));
      // The entries outside the range are scaled too, and no norm has seen them.
      const grown = largest(k, 0, low, (row) => matrix.get(row, i))
        .mul(factor)
        .maximum(largest(k, high, n, (column) => matrix.get(i, column)).div(factor));
      const gains = down.mad(factor, across.div(factor)).lt(down.add(across).mul(0.95));
      k.if(
        gains
          .and(down.gt(0))
          .and(across.gt(0))
          .and(grown.lt(Number.MAX_VALUE / headroom)),
        () => {
          const diagonal = matrix.get(i, i);
          k.for(0, n, 1, (j) => {
            matrix.set(j, i, matrix.get(j, i).mul(factor));
            matrix.set(i, j, matrix.get(i, j).div(factor));
          });
          matrix.set(i, i, diagonal);
          scales.set(i, scale.mul(factor));
          changes.set(1);
        },
      );
    });
    k.if(changes.get().eq(0), () => k.break());
  });
}
