// Products as functions.
import { refuseSurplus } from '../../core/surplus.ts';
import type { Common, CommonOf, Numeric, Same, TensorLike } from '../operands/types.ts';
import type { AxisOptions } from '../operations/axes.ts';
import * as contractions from '../operations/contractions.ts';
import type { TensordotOptions } from '../operations/contractions.ts';
import { type ConvolveOptions, convolution } from '../operations/convolution.ts';
import { einsteinSum } from '../operations/einsum/einsum.ts';
import * as products from '../operations/products.ts';
import { Tensor } from '../tensor.ts';

/** The matrix product. A vector is a row on the left and a column on the right, and leading axes are a batch. */
export function matmul<A extends TensorLike, B extends TensorLike>(a: A, b: B): Tensor<Same<Common<A, B>>> {
  refuseSurplus('matmul', arguments, 2);
  return new Tensor(products.matmul(a, b));
}

/** The inner product of vectors. For other shapes it is `numpy.dot`: the last axis against the last but one. */
export function dot<A extends TensorLike, B extends TensorLike>(a: A, b: B): Tensor<Same<Common<A, B>>> {
  refuseSurplus('dot', arguments, 2);
  return new Tensor(products.dot(a, b));
}

/** The matrix of all products of an element of `a` and one of `b`. */
export function outer<A extends TensorLike, B extends TensorLike>(a: A, b: B): Tensor<Same<Common<A, B>>> {
  refuseSurplus('outer', arguments, 2);
  return new Tensor(products.outer(a, b));
}

/** The Kronecker product: a copy of `b` for each element of `a`, scaled by it. */
export function kron<A extends TensorLike, B extends TensorLike>(a: A, b: B): Tensor<Same<Common<A, B>>> {
  refuseSurplus('kron', arguments, 2);
  return new Tensor(products.kron(a, b));
}

/** The cross product of vectors of 3 elements; other axes broadcast. Two vectors of 2 give just the third component. */
export function cross<A extends TensorLike, B extends TensorLike>(
  a: A,
  b: B,
  options?: products.CrossOptions,
): Tensor<Numeric<Common<A, B>>> {
  refuseSurplus('cross', arguments, 3);
  return new Tensor(products.cross(a, b, options));
}

/** The convolution in 1 to 3 dimensions, with the kernel flipped, as `numpy.convolve` and `scipy.signal.convolve`. */
export function convolve<A extends TensorLike, B extends TensorLike>(
  x: A,
  kernel: B,
  options?: ConvolveOptions,
): Tensor<Same<Common<A, B>>> {
  refuseSurplus('convolve', arguments, 3);
  return new Tensor(convolution(x, kernel, options));
}

/** Sums of products in Einstein's notation, as `numpy.einsum`: `einsum('ij,jk->ik', a, b)` is a matrix product. */
export function einsum<Operands extends readonly TensorLike[]>(
  subscripts: string,
  ...operands: Operands
): Tensor<Same<CommonOf<Operands>>> {
  return new Tensor(einsteinSum(subscripts, operands));
}

/**
 * The sum of products over pairs of axes: the last two of `a` with the first two of `b`, or as many as `axes` says, or
 * those that it lists, as in `[[1, 0], [0, 1]]`.
 */
export function tensordot<A extends TensorLike, B extends TensorLike>(
  a: A,
  b: B,
  axes?: TensordotOptions['axes'] | TensordotOptions,
): Tensor<Same<Common<A, B>>> {
  refuseSurplus('tensordot', arguments, 3);
  return new Tensor(contractions.tensordot(a, b, axes));
}

/** The inner product of the vectors along an axis (the last by default), with `a` conjugated. Other axes broadcast. */
export function vecdot<A extends TensorLike, B extends TensorLike>(
  a: A,
  b: B,
  axis?: number | AxisOptions,
): Tensor<Same<Common<A, B>>> {
  refuseSurplus('vecdot', arguments, 3);
  return new Tensor(contractions.vecdot(a, b, axis));
}
