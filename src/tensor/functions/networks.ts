// The layers of small convolutional networks, with PyTorch's meaning.
import { refuseSurplus } from '../../core/surplus.ts';
import type { TensorLike } from '../operands/types.ts';
import { type Sides, type WindowOptions, convolveChannels, pool } from '../operations/images.ts';
import { Tensor } from '../tensor.ts';

export type { Sides, WindowOptions };

/**
 * Slides `filters` [count, channels, height, width] over `images` [batch, channels, height, width], giving [batch, count,
 * rows, columns]. The batch axis may be left out. As in networks, and unlike `convolve`, filters are not flipped.
 */
export function conv2d(images: TensorLike, filters: TensorLike, options?: WindowOptions): Tensor {
  refuseSurplus('conv2d', arguments, 3);
  return new Tensor(convolveChannels(images, filters, options));
}

/** The greatest element of each window over the last two axes. Padding never wins. */
export function maxPool2d(images: TensorLike, window: Sides, options?: WindowOptions): Tensor {
  refuseSurplus('maxPool2d', arguments, 3);
  return new Tensor(pool('maxPool2d', images, window, options));
}

/** The mean of each window over the last two axes. Padding counts, as zeros. */
export function avgPool2d(images: TensorLike, window: Sides, options?: WindowOptions): Tensor {
  refuseSurplus('avgPool2d', arguments, 3);
  return new Tensor(pool('avgPool2d', images, window, options));
}
