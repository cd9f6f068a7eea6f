// Between tensors and arrays in ordinary memory, for the libraries that read and write files.
import type { HostArray } from '../core/host-array.ts';
import { checkLimits } from '../core/shape.ts';
import { arrayNode, castData, readData } from './operands/data.ts';
import { Handle, nodeOf } from './operands/handle.ts';
import { readNode } from './operations/reading.ts';
import { Tensor, type TensorLike } from './tensor.ts';

/** A tensor that takes the array over, with no copy. */
export function fromHostArray(array: HostArray): Tensor {
  checkLimits('tensor', array.shape);
  return new Tensor(arrayNode(array));
}

/** The elements of a tensor, or of what `tensor` would make of the value, in an array that the caller owns. */
export function toHostArray(operation: string, value: TensorLike): HostArray {
  if (!(value instanceof Handle)) return castData(operation, readData(operation, value, true));
  const node = nodeOf(operation, value);
  return { dtype: node.dtype, shape: node.shape, data: readNode(operation, node) };
}
