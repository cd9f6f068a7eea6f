// Bluestein's method: since 2jk = j² + k² - (k - j)², a transform of any length is a convolution with a chirp.
import type { FloatType } from '../../../core/dtype.ts';
import { apply } from '../../../expr/elementwise.ts';
import { constant } from '../../../expr/leaves.ts';
import type { Node } from '../../../expr/node.ts';
import { concat, reshape, slice } from '../../../expr/views.ts';
import type { Value } from '../../../kernel/value.ts';
import { type ElementScope, callOnNodes } from '../../operands/primitive.ts';
import { type Pair, conjugate, product } from '../complex-arithmetic.ts';
import { quickLength } from './lengths.ts';
import { rootOfUnity } from './roots.ts';

/** Beyond this, twice the residues of the chirp's phase no longer fit in an `int32`. */
export const longestChirp = 2 ** 29;

/** Cuts an axis to `length`, or pads it with zeros. */
export function resized(operation: string, node: Node, axis: number, length: number): Node {
  const { shape, dtype } = node;
  if (length > shape[axis])
    return concat(operation, [node, constant(0, dtype, shape.with(axis, length - shape[axis]))], axis);
  return slice(
    node,
    shape.with(axis, length).map((count) => ({ start: 0, step: 1, count })),
  );
}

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

/** exp(-πi · j² / length) for |j| < length, round a circle of `padded` places, as a column. */
function chirp(dtype: FloatType, length: number, padded: number): Pair {
  const [re, im] = (['re', 'im'] as const).map((part) => {
    const element = ({ k, index: [j], size }: ElementScope): Value => {
      const [count, distance] = [size('length', length), j.minimum(size('padded', padded).sub(j))];
      const steps = count.mul(2);
      const circle = { steps, quarterStep: k.literal(dtype, Math.PI / 2).div(steps.convert(dtype)) };
      return distance.lt(count).select(rootOfUnity(squareModulo(distance, steps), circle)[part], 0);
    };
    const primitive = {
      name: 'chirp',
      variant: `${part} ${length}`,
      outputs: [{ shape: [padded], dtype }],
      work: 40 * padded,
    };
    const [values] = callOnNodes({ ...primitive, body: { kind: 'element', iterations: 0, element } }, []);
    return reshape(values, [1, padded, 1]);
  });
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
