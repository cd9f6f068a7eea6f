// The `sparse` namespace of float32.ts: values that are not float64 of their own make float32.
import * as sparse from '../../src/sparse/index.ts';

export * from '../../src/sparse/index.ts';

const isDouble = (values: unknown): boolean =>
  Array.isArray(values)
    ? values.slice(0, 16).some((row) => row instanceof Float64Array || row?.dtype === 'float64')
    : values instanceof Float64Array || (values as { dtype?: string } | null)?.dtype === 'float64';

/** `values` and `options` are the positions of those arguments. Whatever is wrong with them is left for the maker to refuse. */
function inFloat32<Maker extends (...given: never[]) => unknown>(make: Maker, values: number, options: number): Maker {
  return ((...given: unknown[]) => {
    const own = given[options] === undefined ? {} : (given[options] as { dtype?: string } | null);
    if (own?.constructor === Object && !isDouble(given[values]))
      given[options] = { ...own, dtype: own.dtype ?? 'float32' };
    return make(...(given as never[]));
  }) as unknown as Maker;
}

export const fromTriplets = inFloat32(sparse.fromTriplets, 2, 3);
export const fromCsr = inFloat32(sparse.fromCsr, 2, 3);
export const fromDense = inFloat32(sparse.fromDense, 0, 1);
export const diags = inFloat32(sparse.diags, 0, 2);
export const eye = inFloat32(sparse.eye, 0, 1);
