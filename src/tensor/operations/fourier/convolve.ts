// A convolution of floats as a product of spectra.
import { type Shape, sizeOf } from '../../../core/shape.ts';
import { apply } from '../../../expr/elementwise.ts';
import { constant } from '../../../expr/leaves.ts';
import type { Node } from '../../../expr/node.ts';
import { reduce } from '../../../expr/reductions.ts';
import { slice } from '../../../expr/views.ts';
import { type Pair, product } from '../complex-arithmetic.ts';
import { quickLength, resized } from './lengths.ts';
import { nonFiniteTerms } from './non-finite.ts';
import { inverseTransform, transform } from './transform.ts';

/** The results that are wanted along one axis, out of all in which the operands overlap. */
export interface Stretch {
  readonly start: number;
  readonly count: number;
}

/** The length of the transform along each axis: long enough that nothing wraps round into the wanted results. */
function circleOf(x: Shape, kernel: Shape, wanted: readonly Stretch[]): (number | undefined)[] {
  return wanted.map(({ start, count }, axis) => {
    const lengths = [x[axis], kernel[axis]];
    // Against a single element, a convolution is a product that broadcasts.
    if (lengths.includes(1)) return undefined;
    return quickLength(Math.max(...lengths, start + count, lengths[0] + lengths[1] - 1 - start));
  });
}

/** The work, in the multiply-adds of a direct sum that take as long. */
export function spectralWork(x: Shape, kernel: Shape, wanted: readonly Stretch[]): number {
  const circle = circleOf(x, kernel, wanted);
  const size = sizeOf(circle.map((length, axis) => length ?? Math.max(x[axis], kernel[axis])));
  return 8 * size * Math.log2(sizeOf(circle.map((length) => length ?? 1)));
}

/** The finite elements over a power of two near the largest, so that no spectrum overflows or underflows. */
function normalized(operand: Node): { values: Node; exponent: Node } {
  const number = (value: number): Node => constant(value, operand.dtype);
  const finite = apply('where', apply('isFinite', operand), operand, number(0));
  const largest = reduce('max', apply('abs', finite), [...operand.shape.keys()]);
  const limit = operand.dtype === 'float32' ? 120 : 1000;
  const exponent = apply('clamp', apply('floor', apply('log2', largest)), number(-limit), number(limit));
  return { values: apply('mul', finite, apply('exp2', apply('neg', exponent))), exponent };
}

export function spectralConvolution(x: Node, kernel: Node, wanted: readonly Stretch[]): Node {
  const circle = circleOf(x.shape, kernel.shape, wanted);
  const [a, b] = [x, kernel].map(normalized);
  const [first, second] = [a, b].map(({ values }) =>
    circle.reduceRight<readonly Node[]>(
      (parts, length, axis) => {
        if (!length) return parts;
        return transform(
          parts.map((part) => resized('convolve', part, axis, length)),
          axis,
        );
      },
      [values],
    ),
  );
  const spectrum = first.length === 1 ? [apply('mul', first[0], second[0])] : product(first as Pair, second as Pair);
  const [values] = wanted.reduce<readonly Node[]>((parts, stretch, axis) => {
    const length = circle[axis];
    const whole = length ? inverseTransform(parts, axis, 1 / length) : parts;
    const ranges = whole[0].shape.map((count, i) => ({ start: 0, step: 1, count, ...(i === axis && stretch) }));
    return whole.map((part) => slice(part, ranges));
  }, spectrum);

  // The sum of the exponents may be out of range where the results are not.
  const exponent = apply('add', a.exponent, b.exponent);
  const half = apply('floor', apply('mul', exponent, constant(0.5, x.dtype)));
  const restored = [half, apply('sub', exponent, half)].reduce(
    (part, by) => apply('mul', part, apply('exp2', by)),
    values,
  );
  const starts = wanted.map(({ start }) => start);
  return apply('add', restored, nonFiniteTerms(x, kernel, starts, values.shape));
}
