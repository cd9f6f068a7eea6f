// Collectives on arrays of any element type.
import { type DType, type StorageArray, isBool, isFloat } from '../core/dtype.ts';
import type { HostArray } from '../core/host-array.ts';
import { checkLimits, formatShape, sizeOf } from '../core/shape.ts';
import { fromHostArray, toHostArray } from '../tensor/host.ts';
import { allocate } from '../tensor/operands/data.ts';
import type { Tensor, TensorLike } from '../tensor/tensor.ts';
import { broadcastValue, together } from './agreement.ts';
import type { Communicator } from './mpi/communicator.ts';

/** How the ranks' elements are combined. */
export type Reducer = 'sum' | 'prod' | 'min' | 'max';

export const describeArray = ({ shape, dtype }: Omit<HostArray, 'data'>): string => `${formatShape(shape)} ${dtype}`;

/** MPI leaves the maximum of a NaN open, so each element travels with a flag that says whether it is one. */
function extremes(ranks: Communicator, data: StorageArray, sign: number): void {
  const { length } = data;
  const flagged = new Float64Array(2 * length);
  for (let i = 0; i < length; i++) {
    if (Number.isNaN(data[i])) flagged[length + i] = 1;
    else flagged[i] = sign * data[i];
  }
  ranks.allReduce(flagged, 'max');
  for (let i = 0; i < length; i++) data[i] = flagged[length + i] ? NaN : sign * flagged[i];
}

/** In place. Integers wrap, and a NaN wins, as in one process. */
export function reduceData(ranks: Communicator, dtype: DType, data: StorageArray, reducer: Reducer): void {
  if (ranks.size === 1) return;
  if (reducer === 'min' || reducer === 'max') extremes(ranks, data, reducer === 'max' ? 1 : -1);
  else if (isFloat(dtype)) ranks.allReduce(data as Float32Array | Float64Array, reducer);
  else ranks.allReduce(new Uint32Array(data.buffer, data.byteOffset, data.length), reducer);
}

/** The ranks' tensors combined element by element. */
export function reduceTensor(ranks: Communicator, operation: string, own: () => TensorLike, reducer: Reducer): Tensor {
  const read = (): HostArray => toHostArray(operation, own());
  const { shape, dtype, data } = together(ranks, operation, read, (array) => `${describeArray(array)} by ${reducer}`);
  const counts = isBool(dtype) && (reducer === 'sum' || reducer === 'prod');
  const array: HostArray = counts ? { shape, dtype: 'int32', data: new Int32Array(data) } : { shape, dtype, data };
  reduceData(ranks, array.dtype, array.data, reducer);
  return fromHostArray(array);
}

/** The root's tensor. `own` is called there alone. */
export function broadcastTensor(ranks: Communicator, operation: string, own: () => TensorLike, root: number): Tensor {
  const read = (): HostArray | undefined => (ranks.rank === root ? toHostArray(operation, own()) : undefined);
  const array = together(ranks, operation, read, () => `rank ${root}'s value`);
  const { shape, dtype } = broadcastValue(ranks, array && { shape: array.shape, dtype: array.dtype }, root);
  const data = together(ranks, operation, () => array?.data ?? allocate(operation, dtype, sizeOf(shape)));
  ranks.broadcast(data, root);
  return fromHostArray({ shape, dtype, data });
}

/** The ranks' rows, which start at these offsets, as one tensor: on the root if there is one, and else on every rank. */
export function gatherRows(
  ranks: Communicator,
  operation: string,
  rows: TensorLike,
  offsets: readonly number[],
  root?: number,
): Tensor | undefined {
  const gets = root === undefined || root === ranks.rank;
  const { own, shape, data } = together(
    ranks,
    operation,
    () => {
      const array = toHostArray(operation, rows);
      const whole = checkLimits(operation, array.shape.with(0, offsets[ranks.size]));
      return { own: array, shape: whole, data: allocate(operation, array.dtype, gets ? sizeOf(whole) : 0) };
    },
    (found) => `${describeArray({ shape: found.shape, dtype: found.own.dtype })} to ${root ?? 'all'}`,
  );
  const starts = offsets.map((row) => row * sizeOf(shape.slice(1)));
  if (root === undefined) {
    const bytes = starts.map((start) => start * data.BYTES_PER_ELEMENT);
    ranks.allGather(own.data, data, bytes);
  } else {
    const places = starts.slice(1).map((end, rank) => [rank, data.subarray(starts[rank], end)] as const);
    ranks.exchange([[root, own.data]], gets ? places : []);
  }
  return gets ? fromHostArray({ shape, dtype: own.dtype, data }) : undefined;
}
