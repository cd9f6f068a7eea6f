// The options of the transforms, brought to one form.
import { ShapeError } from '../core/errors.ts';
import { checkChoice } from '../core/options.ts';
import { type Shape, formatShape } from '../core/shape.ts';
import { axesArgument, axisArgument, listOf, optionsArgument, wholeArgument } from '../tensor/operands/checks.ts';

const normalizations = ['backward', 'ortho', 'forward'] as const;

/** The direction that divides by the length. With `'ortho'` both divide by its square root. */
export type Normalization = (typeof normalizations)[number];

/** The options of a transform along one axis. */
export interface FftOptions {
  /** The length of the transform. The input is cut to it, or padded with zeros. By default, the axis's own. */
  n?: number;
  /** By default, the last. */
  axis?: number;
  /** By default, `'backward'`. */
  norm?: Normalization;
}

/** The options of a transform along several axes. */
export interface FftnOptions {
  /** The length of the transform along each of the axes. By default, their own. */
  s?: readonly number[];
  /** By default, as many of the last as `s` has lengths, or else the last two for `fft2` and all for `fftn`. */
  axes?: readonly number[];
  /** By default, `'backward'`. */
  norm?: Normalization;
}

export interface Request {
  readonly axes: readonly number[];
  /** One for each of the axes, if they were given. */
  readonly lengths: readonly number[] | undefined;
  readonly norm: Normalization;
}

function normArgument(operation: string, given: unknown = 'backward'): Normalization {
  return checkChoice(operation, 'norm', given, normalizations);
}

function checkRank(operation: string, shape: Shape, least: number): void {
  if (shape.length >= least) return;
  const needed = least === 1 ? 'an axis' : `${least} axes`;
  throw new ShapeError(`${operation}: it needs ${needed}, and ${formatShape(shape)} has ${shape.length}`);
}

export function oneAxis(operation: string, shape: Shape, options: unknown): Request {
  const { n, axis = -1, norm } = optionsArgument(operation, options as FftOptions, ['n', 'axis', 'norm']);
  checkRank(operation, shape, 1);
  return {
    axes: [axisArgument(operation, axis, shape.length)],
    lengths: n === undefined ? undefined : [wholeArgument(operation, 'n', n, 1)],
    norm: normArgument(operation, norm),
  };
}

/** `usual` is the number of axes where the options name none. */
export function severalAxes(operation: string, shape: Shape, options: unknown, usual: number = shape.length): Request {
  const { s, axes: given, norm } = optionsArgument(operation, options as FftnOptions, ['s', 'axes', 'norm']);
  const lengths =
    s === undefined ? undefined : listOf(s).map((n) => wholeArgument(operation, 'each length of s', n, 1));
  const count = lengths?.length ?? usual;
  checkRank(operation, shape, given ? 1 : Math.max(count, 1));
  const axes = axesArgument(operation, given ?? Array.from({ length: count }, (_, i) => i - count), shape.length);
  if (axes.length === 0) throw new ShapeError(`${operation}: it needs an axis, and the options list none`);
  if (lengths && lengths.length !== axes.length) {
    throw new ShapeError(
      `${operation}: s, ${formatShape(lengths)}, needs one length for each of the axes ${formatShape(axes)}`,
    );
  }
  return { axes, lengths, norm: normArgument(operation, norm) };
}
