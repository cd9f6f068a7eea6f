// Francis's QR iteration with implicit double shifts, from Hessenberg form to real Schur form.
import type { Builder } from '../../kernel/builder.ts';
import { type NamedKernel, integers, writeKernel } from '../../kernel/named.ts';
import type { Value } from '../../kernel/value.ts';
import { Column, Square, epsilon, largest, orOne, overRows } from './square.ts';

/** A subdiagonal entry this small is 0 whatever its neighbours are. */
const negligible = 2 ** -970;
/** After so many sweeps without a deflation, a shift that owes nothing to the eigenvalues breaks a cycle. */
const patience = 10;
/** After so many, small entries may have underflowed in the bulge, and an entry is 0 if it is so beside the largest. */
const sweepsBeforeNormwise = 3 * patience;
/** Sweeps for one deflation, for each row of the matrix: LAPACK's bound. */
const sweepsPerRow = 30;

/** The matrices, and the rows from `top` to `bottom`, both included, that have not yet split. */
interface Window {
  readonly k: Builder;
  readonly h: Square;
  /** Absent if only the values are wanted, and then nothing outside the window is kept up. */
  readonly z: Square | undefined;
  readonly n: Value;
  readonly top: Value;
  readonly bottom: Value;
}

/**
 * Goes on until at most `to` eigenvalues are left to find. `left` holds that count between launches, and starts when
 * `from` is n. A complex pair keeps its 2 by 2 block, and has the positive imaginary part first.
 */
export const schurKernel = (vectors: boolean): NamedKernel<'h' | 'z' | 're' | 'im' | 'left', 'n' | 'from' | 'to'> =>
  writeKernel(
    {
      writes: { h: 'float64', z: 'float64', re: 'float64', im: 'float64', left: 'int32' },
      scalars: integers('n', 'from', 'to'),
      groupSize: 1,
    },
    (k, { n, from, to, left, ...arrays }) => {
      const entry = k.id('global');
      const h = new Square(arrays.h, entry, n);
      const z = vectors ? new Square(arrays.z, entry, n) : undefined;
      const [re, im] = [arrays.re, arrays.im].map((array) => new Column(array, entry.mul(n)));
      const remaining = k.variable(from.eq(n).select(n, left.get(entry)));
      const sweeps = k.variable(k.literal('int32', 0));
      k.while(
        () =>
          remaining
            .get()
            .gt(to)
            .and(sweeps.get().le(n.maximum(10).mul(sweepsPerRow))),
        () => {
          const bottom = remaining.get().sub(1);
          const floor = k.variable(k.literal('float64', negligible));
          k.if(sweeps.get().gt(sweepsBeforeNormwise), () =>
            floor.set(largest(k, 0, n, (j) => largest(k, 0, n, (i) => h.get(i, j))).mul(epsilon)),
          );
          const top = split(k, h, bottom, floor.get());
          const window = { k, h, z, n, top, bottom };
          k.if(top.eq(bottom), () => {
            re.set(top, h.get(top, top));
            im.set(top, 0);
          });
          k.if(top.eq(bottom.sub(1)), () => settlePair(window, re, im));
          const splits = top.ge(bottom.sub(1));
          k.if(splits, () => remaining.set(top));
          sweeps.set(splits.select(0, sweeps.get().add(1)));
          k.if(splits.not(), () => sweep(window, ...shift(window, sweeps.get())));
        },
      );
      left.set(entry, remaining.get());
    },
  );

/** The first row of the block that ends at `bottom`. The test is Ahues and Tisseur's, which suits graded matrices. */
function split(k: Builder, h: Square, bottom: Value, floor: Value): Value {
  const top = k.variable(bottom);
  k.while(
    () => top.get().gt(0),
    () => {
      const i = top.get();
      const [a, b, c, d] = blockAt(h, i.sub(1));
      const [above, below] = [b.abs(), c.abs()];
      const diagonal = a.abs().add(d.abs());
      const neighbours = h
        .get(i.sub(1), i.sub(2).maximum(0))
        .abs()
        .add(h.get(i.add(1).minimum(bottom), i).abs());
      const small = below.le(diagonal.eq(0).select(neighbours, diagonal).mul(epsilon));
      k.if(small.or(below.le(floor)), () => {
        const [own, gap] = [d.abs(), a.sub(d).abs()];
        const scale = orOne(above.maximum(below).add(own.maximum(gap)));
        const coupling = above.minimum(below).mul(above.maximum(below).div(scale));
        const separation = own.minimum(gap).mul(own.maximum(gap).div(scale));
        k.if(coupling.le(separation.mul(epsilon).maximum(floor)), () => {
          h.set(i, i.sub(1), 0);
          k.break();
        });
      });
      top.set(i.sub(1));
    },
  );
  return top.get();
}

type Block = readonly [a: Value, b: Value, c: Value, d: Value];

function blockAt(h: Square, first: Value): Block {
  const second = first.add(1);
  return [h.get(first, first), h.get(first, second), h.get(second, first), h.get(second, second)];
}

/** The eigenvalues of a block are `near ± i imaginary`, or else `near`, the closer to d, and `d + offset`. */
function eigenvaluesOf([a, b, c, d]: Block): { near: Value; imaginary: Value; offset: Value } {
  const half = a.sub(d).mul(0.5);
  const scale = orOne(half.abs().maximum(b.abs().sqrt().mul(c.abs().sqrt())));
  const [greater, lesser] = [b.abs().gt(c.abs()).select(b, c), b.abs().gt(c.abs()).select(c, b)];
  const overScale = (divisor: Value): Value => lesser.div(divisor).mul(greater);
  const discriminant = half.div(scale).mad(half.div(scale), overScale(scale).div(scale));
  const root = discriminant.abs().sqrt().mul(scale);
  const imaginary = discriminant.lt(0).select(root, 0);
  const offset = half.add(root.copySign(half));
  const near = imaginary.gt(0).select(d.add(half), offset.eq(0).select(d, d.sub(overScale(offset))));
  return { near, imaginary, offset };
}

/** The real and imaginary parts of a pair of shifts. Of two real eigenvalues, the nearer serves twice. */
function shift({ h, top, bottom }: Window, sweeps: Value): [re: Value, im: Value] {
  const { near, imaginary } = eigenvaluesOf(blockAt(h, bottom.sub(1)));
  const turn = sweeps.convert('uint32').remainder(2 * patience);
  const [fromTop, fromBottom] = [turn.eq(patience), turn.eq(0)];
  const first = fromTop.select(top, bottom.sub(2));
  const size = h
    .get(first.add(1), first)
    .abs()
    .add(h.get(first.add(2), first.add(1)).abs());
  const corner = fromTop.select(top, bottom);
  const stuck = fromTop.or(fromBottom);
  return [
    stuck.select(size.mad(0.75, h.get(corner, corner)), near),
    stuck.select(size.mul(Math.sqrt(7) / 4), imaginary),
  ];
}

/** Makes a bulge from the first column of (h - shift)(h - conjugate), and chases it off the bottom. */
function sweep(window: Window, re: Value, im: Value): void {
  const { k, h, top, bottom } = window;
  const [a, b, c, d] = blockAt(h, top);
  const shifted = a.sub(re);
  const scale = shifted.abs().add(im).add(c.abs());
  const ratio = c.div(scale);
  const start = [
    ratio.mad(b, shifted.mad(shifted.div(scale), im.mul(im.div(scale)))),
    ratio.mul(shifted.add(d.sub(re))),
    ratio.mul(h.get(top.add(2), top.add(1))),
  ];
  reflect(window, top, start);
  const chase = (row: Value, size: number): void => {
    const column = h.column(row.sub(1));
    const rows = Array.from({ length: size }, (_, i) => row.add(i));
    const head = reflect(
      window,
      row,
      rows.map((i) => column.get(i)),
    );
    rows.forEach((i, place) => column.set(i, place === 0 ? head : 0));
  };
  k.for(top.add(1), bottom.sub(1), 1, (row) => chase(row, 3));
  chase(bottom.sub(1), 2);
}

/** Records the eigenvalues of a window of two rows, and makes it triangular if they are real. */
function settlePair(window: Window, re: Column, im: Column): void {
  const { k, h, top, bottom } = window;
  const block = blockAt(h, top);
  const [, , c, d] = block;
  const { near, imaginary, offset } = eigenvaluesOf(block);
  const real = imaginary.eq(0);
  re.set(top, real.select(d.add(offset), near));
  re.set(bottom, near);
  im.set(top, imaginary);
  im.set(bottom, real.select(0, imaginary.neg()));
  if (!window.z) return;
  k.if(real, () => {
    // This is the eigenvector of the first.
    reflect(window, top, [offset, c]);
    h.set(top, top, d.add(offset));
    h.set(bottom, top, 0);
    h.set(bottom, bottom, near);
  });
}

/** The similarity, on the rows and columns from `first`, by the reflector that takes x to an axis. Gives x's image there. */
function reflect({ k, h, z, n, top, bottom }: Window, first: Value, x: readonly Value[]): Value {
  const scale = orOne(x.map((part) => part.abs()).reduce((sum, part) => sum.add(part)));
  const [head, ...tail] = x.map((part) => part.div(scale));
  const length = tail
    .reduce((sum, part) => part.mad(part, sum), head.mul(head))
    .sqrt()
    .copySign(head);
  const v = tail.map((part) => part.div(orOne(head.add(length))));
  const weight = head.add(length).div(orOne(length)).neg();
  const reflected = ([leading, ...others]: readonly Value[]): Value[] => {
    const change = others.reduce((sum, part, i) => part.mad(v[i], sum), leading).mul(weight);
    return [leading.add(change), ...others.map((part, i) => change.mad(v[i], part))];
  };
  const places = x.map((_, i) => first.add(i));

  k.for(first, z ? n : bottom.add(1), 1, (j) => {
    const column = h.column(j);
    reflected(places.map((i) => column.get(i))).forEach((part, i) => column.set(places[i], part));
  });
  const onColumns = (matrix: Square, from: Value | number, to: Value): void => {
    const columns = places.map((j) => matrix.column(j));
    overRows(k, from, to, (row, width) =>
      reflected(columns.map((column) => column.get(row, width))).forEach((part, j) => columns[j].set(row, part)),
    );
  };
  onColumns(h, z ? 0 : top, first.add(3).minimum(bottom).add(1));
  if (z) onColumns(z, 0, n);
  return length.mul(scale).neg();
}
