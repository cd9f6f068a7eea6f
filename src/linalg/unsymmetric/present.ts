// The last stage undoes the balancing, and fixes what the problem leaves open: order, length and phase.
import type { FloatType } from '../../core/dtype.ts';
import { divide } from '../../kernel/indices.ts';
import { type NamedKernel, writeKernel } from '../../kernel/named.ts';
import type { Value } from '../../kernel/value.ts';
import { Column, Square, largest, norm } from './square.ts';

type Read = 're' | 'im' | 'packed' | 'info' | 'origins' | 'scales' | 'factors';
type Written = `${'values' | 'vectors'}${'Re' | 'Im'}`;

/** Components this close to the largest count as equal to it, so that rounding does not choose among them. */
const nearlyOne = 1 - 2 ** -30;

/**
 * An item takes one eigenvalue. Its place follows its real part, then the size of its imaginary part. Its vector gets
 * length 1, with the largest component real and positive.
 */
export const presentKernel = (dtype: FloatType, vectors: boolean): NamedKernel<Read | Written, 'n'> =>
  writeKernel(
    {
      reads: {
        re: 'float64',
        im: 'float64',
        packed: 'float64',
        info: 'int32',
        origins: 'int32',
        scales: 'float64',
        factors: 'float64',
      },
      writes: { valuesRe: dtype, valuesIm: dtype, vectorsRe: dtype, vectorsIm: dtype },
      scalars: { n: 'int32' },
      groupSize: 1,
    },
    (k, { n, info, factors, ...arrays }) => {
      const item = k.id('global');
      const [entry, j] = divide(item, n);
      const [re, im, origins, scales, valuesRe, valuesIm] = (
        ['re', 'im', 'origins', 'scales', 'valuesRe', 'valuesIm'] as const
      ).map((name) => new Column(arrays[name], entry.mul(n)));
      k.if(info.get(entry).ne(0), () => k.return());

      const place = k.variable(k.literal('int32', 0));
      k.for(0, n, 1, (i) => {
        const [other, own] = [im.get(i).abs(), im.get(j).abs()];
        const breaksTie = other.lt(own).or(other.eq(own).and(i.lt(j)));
        const earlier = re
          .get(i)
          .lt(re.get(j))
          .or(re.get(i).eq(re.get(j)).and(breaksTie));
        place.set(place.get().add(earlier.convert('int32')));
      });
      const column = place.get();
      const unscaled = (part: Value): Value =>
        part.div(factors.get(entry.mul(2).add(1))).div(factors.get(entry.mul(2)));
      valuesRe.set(column, unscaled(re.get(j)).convert(dtype));
      valuesIm.set(column, unscaled(im.get(j)).convert(dtype));
      if (!vectors) return;

      const packed = new Square(arrays.packed, entry, n);
      const first = im.get(j).lt(0).select(j.sub(1), j);
      const sign = im.get(j).gt(0).convert('float64').sub(im.get(j).lt(0).convert('float64'));
      const second = sign.eq(0).select(first, first.add(1));
      const parts = (i: Value): Value[] =>
        [packed.get(i, first), packed.get(i, second).mul(sign)].map((part) => part.mul(scales.get(i)));
      const magnitude = (i: Value): Value => k.maths('hypot', ...parts(i));
      const peak = largest(k, 0, n, magnitude);
      const length = norm(k, 0, n, magnitude);
      const chosen = k.variable(k.literal('int32', 0));
      const earliest = k.variable(n);
      k.for(0, n, 1, (i) =>
        k.if(magnitude(i).ge(peak.mul(nearlyOne)).and(origins.get(i).lt(earliest.get())), () => {
          chosen.set(i);
          earliest.set(origins.get(i));
        }),
      );
      const anchor = chosen.get();
      const [cos, sin] = parts(anchor).map((part) => part.div(magnitude(anchor)));
      k.for(0, n, 1, (i) => {
        const [x, y] = parts(i).map((part) => part.div(length));
        const at = entry.mul(n).add(origins.get(i)).mad(n, column);
        // Adding 0 turns -0 into 0.
        arrays.vectorsRe.set(at, x.mad(cos, y.mul(sin)).add(0).convert(dtype));
        arrays.vectorsIm.set(
          at,
          i
            .eq(anchor)
            .select(0, y.mul(cos).sub(x.mul(sin)).add(0))
            .convert(dtype),
        );
      });
    },
  );
