// A pass for devices that compute each element alone. One kernel serves every radix.
import { BoundedCache } from '../../../core/bounded-cache.ts';
import type { FloatType } from '../../../core/dtype.ts';
import { divide } from '../../../kernel/indices.ts';
import { type NamedKernel, integers, writeKernel } from '../../../kernel/named.ts';
import type { Value } from '../../../kernel/value.ts';
import type { Launcher } from '../../operands/primitive.ts';
import { type Part, lanes, mapElements, partsByLaunch, writtenParts } from './map-form.ts';
import { type Pass, type PassArray, type PassScalar, passArguments } from './pass.ts';
import { type ComplexValue, circleScalars, plus, rootOfUnity, scaled, times } from './roots.ts';

type MapKernel = NamedKernel<PassArray, PassScalar | 'size'>;

const kernels = new BoundedCache<string, MapKernel>(8);

/** An element is a polynomial in the root of its frequency, whose coefficients are its column. */
function mapKernel(dtype: FloatType, parts: readonly Part[]): MapKernel {
  const signature = {
    reads: { sourceRe: dtype, sourceIm: dtype },
    writes: writtenParts(parts, dtype),
    scalars: {
      ...integers('size', 'radix', 'rest', 'inner', 'real'),
      ...circleScalars(dtype),
      scale: dtype,
    },
    groupSize: 1,
  };
  return writeKernel(signature, (k, named) =>
    mapElements(k, named, parts, (element) => {
      const { sourceRe, sourceIm, radix, rest, inner, real, scale } = named;
      const [row, offset] = divide(element, inner);
      const [block, frequency] = divide(row, radix);
      const [outer, place] = divide(block, rest);
      const root = rootOfUnity(frequency.mul(rest), named);
      const stride = rest.mul(inner);
      const last = outer.add(1).mul(radix).sub(1).mul(stride).add(place.mul(inner)).add(offset);
      const read = (at: Value): ComplexValue => ({ re: sourceRe.get(at), im: real.ne(0).select(0, sourceIm.get(at)) });
      const highest = read(last);
      const [re, im] = [k.variable(highest.re), k.variable(highest.im)];
      k.for(1, radix, 1, (back) => {
        const sum = plus(times({ re: re.get(), im: im.get() }, root), read(last.sub(back.mul(stride))));
        re.set(sum.re);
        im.set(sum.im);
      });
      return scaled(times({ re: re.get(), im: im.get() }, rootOfUnity(frequency.mul(place), named)), scale);
    }),
  );
}

export function launchMapPass(launcher: Launcher, pass: Pass): void {
  const { dtype, outer, radix, rest, inner } = pass;
  const size = outer * radix * rest * inner;
  for (const parts of partsByLaunch(launcher.limits)) {
    const kernel = kernels.obtain(dtype + parts.join(), () => mapKernel(dtype, parts));
    launcher.launch(
      kernel,
      { ...passArguments(pass), size },
      { groups: Math.ceil(size / lanes), work: size * (100 + 8 * radix) },
    );
  }
}
