// The ten best matches of a query among vectors of 384 elements that are stored in a narrow type.
import { input } from '../inputs.js';
import { target } from '../targets.js';

const features = 384;

/** The vectors are whole numbers that every type holds. The first call stores them in `dtype`. */
const storedIn = (dtype) => (lf) => {
  let vectors;
  return (given, query) => {
    if (!vectors) lf.evaluate((vectors = given.trunc().astype(dtype)));
    return vectors.matmul(query).topK(10).values;
  };
};

export const searches = ['int8', 'float16'].map((dtype) => ({
  name: `search-${dtype}`,
  sizes: { gpu: 10 ** 6, cpu: 10 ** 5, tiny: 100 },
  inputs: (size) => [input([size, features], -128, 256), input([features])],
  targets: target('cpu', 1.7, 'linfuse-float32'),
  linfuse: storedIn(dtype),
  inFloat32: storedIn('float32'),
  numpy: `
    def prepare(task, given, _query):
        vectors = xp.trunc(given)

        def run(_given, query):
            scores = vectors @ query
            return xp.sort(xp.partition(scores, -10)[-10:])[::-1]

        return run`,
}));
