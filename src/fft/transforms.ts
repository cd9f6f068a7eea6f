// NumPy's discrete Fourier transforms.
import type { FloatType } from '../core/dtype.ts';
import { DTypeError, ShapeError } from '../core/errors.ts';
import { type Shape, formatShape } from '../core/shape.ts';
import { apply } from '../expr/elementwise.ts';
import { constant, indices } from '../expr/leaves.ts';
import { type Node, release, retain } from '../expr/node.ts';
import { reshape } from '../expr/views.ts';
import { type Complex, type ComplexLike, type PartOf, floatNodes, fromPair, partsOf } from '../tensor/complex.ts';
import type { Floating, KindOf, TensorLike } from '../tensor/operands/types.ts';
import type { Pair } from '../tensor/operations/complex-arithmetic.ts';
import { resized } from '../tensor/operations/fourier/lengths.ts';
import { halfTransform, inverseTransform, transform } from '../tensor/operations/fourier/transform.ts';
import { Tensor } from '../tensor/tensor.ts';
import {
  type FftOptions,
  type FftnOptions,
  type Normalization,
  type Request,
  oneAxis,
  severalAxes,
} from './options.ts';

/** The float type in which an operand is transformed. */
type Precision<T> = Floating<KindOf<PartOf<T>>>;
type Reader = (operation: string, shape: Shape, options: unknown) => Request;

const twoAxes: Reader = (operation, shape, options) => severalAxes(operation, shape, options, 2);
const halfOf = (length: number): number => Math.floor(length / 2) + 1;

/** The parts at the length to transform, and what to multiply the transform by. */
function prepared(
  operation: string,
  parts: readonly Node[],
  axis: number,
  length: number,
  norm: Normalization,
  inverse: boolean,
): { fitted: Node[]; scale: number } {
  if (length === 0) {
    throw new ShapeError(
      `${operation}: axis ${axis} of ${formatShape(parts[0].shape)} is empty: pad it, or give a length`,
    );
  }
  const divisor = norm === 'ortho' ? Math.sqrt(length) : (norm === 'backward') === inverse ? length : 1;
  return { fitted: parts.map((part) => resized(operation, part, axis, length)), scale: 1 / divisor };
}

function along(
  operation: string,
  parts: readonly Node[],
  axis: number,
  length: number,
  norm: Normalization,
  inverse: boolean,
): Pair {
  const { fitted, scale } = prepared(operation, parts, axis, length, norm, inverse);
  return (inverse ? inverseTransform : transform)(fitted, axis, scale);
}

/** Along the first `count` of the axes. */
function alongEach(
  operation: string,
  parts: readonly Node[],
  request: Request,
  count: number,
  inverse: boolean,
): readonly Node[] {
  const { axes, lengths, norm } = request;
  return axes
    .slice(0, count)
    .reduceRight(
      (done, axis, i) => along(operation, done, axis, lengths?.[i] ?? done[0].shape[axis], norm, inverse),
      parts,
    );
}

function complexToComplex<D extends FloatType>(
  operation: string,
  x: unknown,
  options: unknown,
  read: Reader,
  inverse: boolean,
): Complex<D> {
  const parts = floatNodes(operation, partsOf(x));
  const request = read(operation, parts[0].shape, options);
  return fromPair(alongEach(operation, parts, request, request.axes.length, inverse) as Pair);
}

function realToComplex<D extends FloatType>(operation: string, x: unknown, options: unknown, read: Reader): Complex<D> {
  if (partsOf(x).length > 1) {
    throw new DTypeError(
      `${operation}: it takes real values, not complex ones: use ${operation.slice(1)}, or pass .re`,
    );
  }
  const [real] = floatNodes(operation, [x]);
  const request = read(operation, real.shape, options);
  const last = request.axes.length - 1;
  const axis = request.axes[last];
  const length = request.lengths?.[last] ?? real.shape[axis];
  const { fitted, scale } = prepared(operation, [real], axis, length, request.norm, false);
  const half = halfTransform(fitted[0], axis, scale);
  return fromPair(alongEach(operation, half, request, last, false) as Pair);
}

/** A frequency and its negative add up to twice the real part of one. Those that are their own negative count once. */
function doubled(half: readonly Node[], axis: number, length: number): Node[] {
  const { shape, dtype } = half[0];
  const twice = apply('mul', indices(shape[axis]), constant(2, 'int32'));
  const paired = apply('and', apply('gt', twice, constant(0, 'int32')), apply('lt', twice, constant(length, 'int32')));
  const mask = reshape(paired, shape.map(() => 1).with(axis, shape[axis]));
  return half.map((part, i) => apply('where', mask, apply('add', part, part), i === 0 ? part : constant(0, dtype)));
}

function complexToReal<D extends FloatType>(operation: string, x: unknown, options: unknown, read: Reader): Tensor<D> {
  const parts = floatNodes(operation, partsOf(x));
  const request = read(operation, parts[0].shape, options);
  const last = request.axes.length - 1;
  const axis = request.axes[last];
  const length = request.lengths?.[last];
  if (length === undefined) {
    const count = parts[0].shape[axis];
    const choices =
      count > 1 ? `: ${count} frequencies come from ${2 * count - 2} values or from ${2 * count - 1}` : '';
    throw new ShapeError(
      `${operation}: it needs { ${read === oneAxis ? 'n' : 's'} }, the size of the signal${choices}`,
    );
  }
  const kept = parts.map((part) => resized(operation, part, axis, halfOf(length)));
  const half = doubled(alongEach(operation, kept, request, last, true), axis, length);
  const [re, im] = along(operation, half, axis, length, request.norm, true);
  const result = new Tensor<D>(re);
  // Nothing reads the imaginary part, which would hold the spectrum until it is collected.
  release(retain(im));
  return result;
}

/** The discrete Fourier transform along an axis, the last by default, of any length. Other axes are a batch. */
export function fft<T extends ComplexLike>(x: T, options?: FftOptions): Complex<Precision<T>> {
  return complexToComplex('fft', x, options, oneAxis, false);
}

/** The inverse of `fft`. */
export function ifft<T extends ComplexLike>(x: T, options?: FftOptions): Complex<Precision<T>> {
  return complexToComplex('ifft', x, options, oneAxis, true);
}

/** The first `floor(n / 2) + 1` frequencies of the transform of real values. The others are their conjugates. */
export function rfft<T extends TensorLike>(x: T, options?: FftOptions): Complex<Precision<T>> {
  return realToComplex('rfft', x, options, oneAxis);
}

/** The inverse of `rfft`. It needs `n`, since signals of two lengths have as many frequencies. */
export function irfft<T extends ComplexLike>(x: T, options: FftOptions & { n: number }): Tensor<Precision<T>> {
  return complexToReal('irfft', x, options, oneAxis);
}

/** The transform along two axes, the last by default. */
export function fft2<T extends ComplexLike>(x: T, options?: FftnOptions): Complex<Precision<T>> {
  return complexToComplex('fft2', x, options, twoAxes, false);
}

/** The inverse of `fft2`. */
export function ifft2<T extends ComplexLike>(x: T, options?: FftnOptions): Complex<Precision<T>> {
  return complexToComplex('ifft2', x, options, twoAxes, true);
}

/** `fft2` of real values, with only the first `floor(n / 2) + 1` frequencies along the second of its axes. */
export function rfft2<T extends TensorLike>(x: T, options?: FftnOptions): Complex<Precision<T>> {
  return realToComplex('rfft2', x, options, twoAxes);
}

/** The inverse of `rfft2`. It needs `s`, the lengths of the result along the two axes. */
export function irfft2<T extends ComplexLike>(
  x: T,
  options: FftnOptions & { s: readonly number[] },
): Tensor<Precision<T>> {
  return complexToReal('irfft2', x, options, twoAxes);
}

/** The transform along several axes, all by default. */
export function fftn<T extends ComplexLike>(x: T, options?: FftnOptions): Complex<Precision<T>> {
  return complexToComplex('fftn', x, options, severalAxes, false);
}

/** The inverse of `fftn`. */
export function ifftn<T extends ComplexLike>(x: T, options?: FftnOptions): Complex<Precision<T>> {
  return complexToComplex('ifftn', x, options, severalAxes, true);
}

/** `fftn` of real values, with only the first `floor(n / 2) + 1` frequencies along the last of its axes. */
export function rfftn<T extends TensorLike>(x: T, options?: FftnOptions): Complex<Precision<T>> {
  return realToComplex('rfftn', x, options, severalAxes);
}

/** The inverse of `rfftn`. It needs `s`, the lengths of the result along the axes. */
export function irfftn<T extends ComplexLike>(
  x: T,
  options: FftnOptions & { s: readonly number[] },
): Tensor<Precision<T>> {
  return complexToReal('irfftn', x, options, severalAxes);
}
