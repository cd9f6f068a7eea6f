// Convolution and pooling over images of several channels, on sliding windows that are never stored.
import { workingFloatOf } from '../../core/dtype.ts';
import { ShapeError, describeValue } from '../../core/errors.ts';
import { type Shape, checkLimits, formatShape } from '../../core/shape.ts';
import { convert } from '../../expr/elementwise.ts';
import { constant } from '../../expr/leaves.ts';
import type { Node } from '../../expr/node.ts';
import { matmul, reduce } from '../../expr/reductions.ts';
import { broadcast, permute, reshape, slice, update, windows } from '../../expr/views.ts';
import { listOf, optionsArgument, wholeArgument } from '../operands/checks.ts';
import { nodeFrom, nodesFrom } from '../operands/operand.ts';
import { reducingOver, widenedHalf } from './reductions.ts';
import { meanOf } from './statistics.ts';

/** One number for both axes of an image, or one for its height and one for its width. */
export type Sides = number | readonly [height: number, width: number];

/** The options of `conv2d` and of pooling. */
export interface WindowOptions {
  /** The step from one window to the next. By default 1 for `conv2d`, and the window's size for pooling. */
  stride?: Sides;
  /** Elements added at each end of each axis. By default none. */
  padding?: Sides;
}

function sidesArgument(operation: string, what: string, given: unknown, least: number): number[] {
  const sides = listOf(given).map((side) => wholeArgument(operation, what, side, least));
  if (Array.isArray(given) && sides.length !== 2) {
    throw new ShapeError(`${operation}: ${what} is one number, or [height, width], not ${describeValue(given)}`);
  }
  return [sides[0], sides.at(-1) as number];
}

function geometryOf(
  operation: string,
  options: WindowOptions | undefined,
  step: unknown,
): Record<keyof WindowOptions, number[]> {
  const { stride = step, padding = 0 } = optionsArgument(operation, options, ['stride', 'padding']);
  return {
    stride: sidesArgument(operation, 'stride', stride, 1),
    padding: sidesArgument(operation, 'padding', padding, 0),
  };
}

/** [planes, rows, columns, window's height, window's width], where planes are all the leading axes. */
function patchesOf(
  operation: string,
  images: Node,
  size: Shape,
  geometry: Record<keyof WindowOptions, number[]>,
  fill: number,
): Node {
  const { stride, padding } = geometry;
  const own = images.shape.slice(-2);
  const sides = own.map((side, axis) => side + 2 * padding[axis]);
  if (sides.some((side, axis) => side < size[axis] || size[axis] === 0 || own[axis] === 0)) {
    throw new ShapeError(
      `${operation}: a window of ${formatShape(size)} does not fit images of ${formatShape(own)}, padded to ${formatShape(sides)}`,
    );
  }
  const planes = images.size / (own[0] * own[1]);
  const whole = { start: 0, step: 1, count: planes };
  const canvas = broadcast(operation, constant(fill, images.dtype), [planes, ...sides]);
  const inner = own.map((count, axis) => ({ start: padding[axis], step: 1, count }));
  const padded = update(canvas, [whole, ...inner], reshape(images, [planes, ...own]));
  const counts = sides.map((side, axis) => Math.floor((side - size[axis]) / stride[axis]) + 1);
  if (stride.every((step, axis) => step === size[axis])) {
    const covered = slice(padded, [
      whole,
      ...counts.map((count, axis) => ({ start: 0, step: 1, count: count * size[axis] })),
    ]);
    return permute(reshape(covered, [planes, counts[0], size[0], counts[1], size[1]]), [0, 1, 3, 2, 4]);
  }
  const all = windows(padded, [0, 0, 0], [planes, ...sides.map((side, axis) => side - size[axis] + 1)], [1, ...size]);
  const ranges = all.shape.map((count, axis) => ({
    start: 0,
    step: stride[axis - 1] ?? 1,
    count: counts[axis - 1] ?? count,
  }));
  return reshape(slice(all, ranges), [planes, ...counts, ...size]);
}

export function convolveChannels(x: unknown, filters: unknown, options?: WindowOptions): Node {
  const [images, weights] = nodesFrom('conv2d', [x, filters]);
  const both = `${formatShape(images.shape)} and ${formatShape(weights.shape)}`;
  if (![3, 4].includes(images.shape.length) || weights.shape.length !== 4) {
    throw new ShapeError(
      `conv2d: it takes [batch?, channels, height, width] and [filters, channels, height, width], not ${both}`,
    );
  }
  const [count, channels, ...size] = weights.shape;
  if (images.shape.at(-3) !== channels) {
    throw new ShapeError(`conv2d: ${both} do not fit: ${images.shape.at(-3)} channels against ${channels}`);
  }
  const patches = patchesOf('conv2d', images, size, geometryOf('conv2d', options, 1), 0);
  const [, rows, columns] = patches.shape;
  const leading = images.shape.slice(0, -3);
  const [batch = 1] = leading;
  const depth = channels * size[0] * size[1];
  const byTap = permute(reshape(patches, [batch, channels, rows, columns, ...size]), [0, 1, 4, 5, 2, 3]);
  const product = matmul(reshape(weights, [count, depth]), reshape(byTap, [batch, depth, rows * columns]));
  return reshape(product, checkLimits('conv2d', [...leading, count, rows, columns]));
}

export function pool(operation: 'maxPool2d' | 'avgPool2d', x: unknown, window: unknown, options?: WindowOptions): Node {
  const { source, restore } = widenedHalf(nodeFrom(operation, x));
  const images = convert(source, workingFloatOf(operation, source.dtype));
  if (images.shape.length < 2)
    throw new ShapeError(`${operation}: ${formatShape(images.shape)} has no height and width`);
  const size = sidesArgument(operation, 'the window', window, 1);
  const geometry = geometryOf(operation, options, size);
  if (geometry.padding.some((width, axis) => 2 * width > size[axis])) {
    throw new ShapeError(
      `${operation}: padding ${formatShape(geometry.padding)} is over half the window, ${formatShape(size)}`,
    );
  }
  const greatest = operation === 'maxPool2d';
  const patches = patchesOf(operation, images, size, geometry, greatest ? -Infinity : 0);
  const pooled = greatest ? reduce('max', patches, [3, 4]) : meanOf(patches, reducingOver(patches, [3, 4]));
  return restore(reshape(pooled, [...images.shape.slice(0, -2), ...patches.shape.slice(1, 3)]));
}
