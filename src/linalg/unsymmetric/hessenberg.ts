// Householder's reduction to upper Hessenberg form.
import { type NamedKernel, integers, writeKernel } from '../../kernel/named.ts';
import { Column, Square, addMultiple, dot, largest, norm } from './square.ts';

/** Clears the columns of `h` from `from` to `to`. With `vectors`, `z` gathers the transformations, from the identity. */
export const hessenbergKernel = (vectors: boolean): NamedKernel<'h' | 'z' | 'spare', 'n' | 'from' | 'to'> =>
  writeKernel(
    {
      writes: { h: 'float64', z: 'float64', spare: 'float64' },
      scalars: integers('n', 'from', 'to'),
      groupSize: 1,
    },
    (k, { n, from, to, spare, ...arrays }) => {
      const entry = k.id('global');
      const [h, z] = [arrays.h, arrays.z].map((array) => new Square(array, entry, n));
      const [v, image] = [0, 1].map((half) => new Column(spare, entry.mul(2).add(half).mul(n)));
      if (vectors)
        k.if(from.eq(0), () => k.for(0, n, 1, (j) => k.for(0, n, 1, (i) => z.set(i, j, i.eq(j).convert('float64')))));

      k.for(from, to.minimum(n.sub(2)), 1, (j) => {
        const [column, top] = [h.column(j), j.add(1)];
        const below = largest(k, j.add(2), n, (i) => column.get(i));
        k.if(below.gt(0), () => {
          // Scaled first, since a norm that is subnormal is too inexact to make an orthogonal reflector.
          const scale = below.maximum(column.get(top).abs());
          k.for(top, n, 1, (i) => {
            v.set(i, column.get(i).div(scale));
            column.set(i, 0);
          });
          const head = v.get(top);
          const length = norm(k, top, n, (i) => v.get(i)).copySign(head);
          column.set(top, length.mul(scale).neg());
          v.set(top, head.add(length));
          // The reflector is I + weight v vᵀ.
          const weight = k.literal('float64', -1).div(length.mul(head.add(length)));

          k.for(top, n, 1, (c) => addMultiple(k, h.column(c), dot(k, v, h.column(c), top, n).mul(weight), v, top, n));
          for (const matrix of vectors ? [h, z] : [h]) {
            k.for(0, n, 1, (i) => image.set(i, 0));
            k.for(top, n, 1, (c) => addMultiple(k, image, v.get(c), matrix.column(c), 0, n));
            k.for(top, n, 1, (c) => addMultiple(k, matrix.column(c), v.get(c).mul(weight), image, 0, n));
          }
        });
      });
    },
  );
