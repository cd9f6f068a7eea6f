// Bluestein's method: since 2jk = j² + k² - (k - j)², a transform of any length is a convolution with a chirp.
import { groupSizeOn } from '../../../backends/groups.ts';
import type { FloatType } from '../../../core/dtype.ts';
import { apply } from '../../../expr/elementwise.ts';
import type { Node } from '../../../expr/node.ts';
import { type NamedKernel, writeKernel } from '../../../kernel/named.ts';
import type { Value } from '../../../kernel/value.ts';
import { type Launcher, callOnNodes } from '../../operands/primitive.ts';
import { type Pair, conjugate, product } from '../complex-arithmetic.ts';
import { quickLength, resized } from './lengths.ts';
import { type Part, lanes, mapElements, partsByLaunch, writtenParts } from './map-form.ts';
import { type Circle, circleArguments, circleScalars, rootOfUnity } from './roots.ts';

/** Beyond this, twice the residues of the chirp's phase no longer fit in an `int32`. */
export const longestChirp = 2 ** 29;

/** A residue of `value²` within about one modulus of 0. A float finds each quotient, and wrapping integers the exact rest. */
function squareModulo(value: Value, modulus: Value): Value {
  const inverse = value.builder.literal('float32', 1).div(modulus.convert('float32'));
  const timesShort = (a: Value, short: Value): Value => {
    const quotient = a.convert('float32').mul(short.convert('float32')).mul(inverse).round().convert('int32');
    return a.mul(short).sub(quotient.mul(modulus));
  };
  const high = timesShort(timesShort(value, value.shiftRight(15)), value.builder.literal('int32', 2 ** 15));
  return high.add(timesShort(value, value.bitAnd(2 ** 15 - 1)));
}

function chirpKernel(
  dtype: FloatType,
  parts: readonly Part[],
  groupSize: number,
): NamedKernel<Part, 'size' | keyof Circle> {
  const scalars = { size: 'int32', ...circleScalars(dtype) } as const;
  return writeKernel({ writes: writtenParts(parts, dtype), scalars, groupSize }, (k, named) => {
    const { size, steps } = named;
    const write = (): void =>
      mapElements(k, named, parts, (element) => {
        const distance = element.minimum(size.sub(element));
        const { re, im } = rootOfUnity(squareModulo(distance, steps), named);
        const within = distance.mul(2).lt(steps);
        return { re: within.select(re, 0), im: within.select(im, 0) };
      });
    if (groupSize === 1) write();
    else k.if(k.id('global').mul(lanes).lt(size), write);
  });
}

/** exp(-πi · j² / length) for |j| < length, round a circle of `size` places, as a column. */
function chirp(dtype: FloatType, length: number, size: number): Pair {
  const work = 60 * size;
  const emit = ({ limits, outputs: [re, im], launch }: Launcher): void => {
    const groupSize = groupSizeOn(limits, 64);
    const extent = { groups: Math.ceil(size / lanes / groupSize), work };
    for (const parts of partsByLaunch(limits)) {
      launch(chirpKernel(dtype, parts, groupSize), { re, im, size, ...circleArguments(2 * length) }, extent);
    }
  };
  const column = { shape: [1, size, 1], dtype };
  const body = { kind: 'kernels', refuses: () => undefined, emit } as const;
  const [re, im] = callOnNodes({ name: 'chirp', variant: String(length), outputs: [column, column], work, body }, []);
  return [re, im];
}

/** Along the middle of three axes. `transform` does the same to lengths that are quick. */
export function chirpTransform(
  parts: readonly Node[],
  scale: number,
  transform: (parts: Pair, scale: number) => Pair,
): Pair {
  const length = parts[0].shape[1];
  const padded = quickLength(2 * length - 1);
  const resize = ([re, im]: Pair, to: number): Pair => [resized('fft', re, 1, to), resized('fft', im, 1, to)];
  const circle = chirp(parts[0].dtype as FloatType, length, padded);
  const factors = resize(circle, length);
  const [re, im] = parts;
  const turned: Pair = im ? product([re, im], factors) : [apply('mul', re, factors[0]), apply('mul', re, factors[1])];
  const [a, b] = product(transform(resize(turned, padded), 1), transform(conjugate(circle), 1 / padded));
  const [d, c] = transform([b, a], scale);
  return product(resize([c, d], length), factors);
}
