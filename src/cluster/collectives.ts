// Collectives on arrays of any element type.
import { countUpTo } from '../core/counts.ts';
import {
  type DType,
  type StorageArray,
  accumulatorOf,
  bytesPerElement,
  isBool,
  isComplex,
  isHalf,
  isInexact,
  isLong,
  isNarrow,
} from '../core/dtype.ts';
import { countOf, elementsOf } from '../core/elements.ts';
import type { HostArray } from '../core/host-array.ts';
import { checkLimits, formatShape, sizeOf } from '../core/shape.ts';
import { reduce } from '../expr/reductions.ts';
import { fromHostArray, toHostArray } from '../tensor/host.ts';
import { allocate, castData } from '../tensor/operands/data.ts';
import { nodeOf } from '../tensor/operands/handle.ts';
import { scope } from '../tensor/scope.ts';
import { Tensor, type TensorLike } from '../tensor/tensor.ts';
import { broadcastValue, together } from './agreement.ts';
import type { Communicator, Parcel } from './mpi/communicator.ts';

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

/** So few narrow elements travel as doubles, since the time is that of the message and not of its bytes. */
const shortLength = 64;

/** Whether MPI has a reduction that does what a tensor's does. Open MPI's sums of 8 and 16 bits may saturate. */
function isLeftToMpi(dtype: DType, length: number, reducer: Reducer): boolean {
  if (isComplex(dtype)) return reducer === 'sum';
  if (reducer === 'sum' || reducer === 'prod') return !isNarrow(dtype);
  return bytesPerElement(dtype) < 4 ? !isHalf(dtype) && length <= shortLength : !isLong(dtype);
}

/** In place, where `isLeftToMpi`. Integers wrap, and a NaN wins, as in one process. */
export function reduceData(ranks: Communicator, dtype: DType, data: StorageArray, reducer: Reducer): void {
  if (ranks.size === 1) return;
  const Integers = isLong(dtype) ? BigUint64Array : Uint32Array;
  if (reducer === 'min' || reducer === 'max') extremes(ranks, data, reducer === 'max' ? 1 : -1);
  else if (isInexact(dtype)) ranks.allReduce(data as Float32Array | Float64Array, reducer);
  else ranks.allReduce(new Integers(data.buffer as ArrayBuffer, data.byteOffset, countOf(dtype, data)), reducer);
}

/** In place, for any type: each rank gets a slice of every rank's array and reduces those as a tensor, and all gather the slices. */
function reduceInSlices(ranks: Communicator, operation: string, { dtype, data }: HostArray, reducer: Reducer): void {
  const { rank, size } = ranks;
  const starts = countUpTo(size + 1).map((other) => Math.floor((other * countOf(dtype, data)) / size));
  const length = starts[rank + 1] - starts[rank];
  const slices = together(ranks, operation, () => allocate(operation, dtype, size * length));
  const parcels = (array: StorageArray, startOf: (other: number) => number): Parcel[] =>
    countUpTo(size).map((other) => [other, elementsOf(dtype, array, startOf(other), startOf(other + 1))]);
  ranks.exchange(
    parcels(data, (other) => starts[other]),
    parcels(slices, (other) => other * length),
  );
  const own = together(ranks, operation, () =>
    scope(() => {
      const rows = nodeOf(operation, fromHostArray({ shape: [size, length], dtype, data: slices }));
      return toHostArray(operation, new Tensor(reduce(reducer, rows, [0]))).data;
    }),
  );
  ranks.allGather(
    own,
    data,
    starts.map((start) => start * bytesPerElement(dtype)),
  );
}

/** The ranks' tensors combined element by element. */
export function reduceTensor(ranks: Communicator, operation: string, own: () => TensorLike, reducer: Reducer): Tensor {
  const read = (): HostArray => toHostArray(operation, own());
  const { shape, dtype, data } = together(ranks, operation, read, (array) => `${describeArray(array)} by ${reducer}`);
  const counts = isBool(dtype) && (reducer === 'sum' || reducer === 'prod');
  const array = castData(operation, { shape, dtype, data, wanted: counts ? accumulatorOf(dtype) : dtype });
  if (ranks.size === 1 || isLeftToMpi(array.dtype, data.length, reducer))
    reduceData(ranks, array.dtype, array.data, reducer);
  else reduceInSlices(ranks, operation, array, reducer);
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
    const bytes = starts.map((start) => start * bytesPerElement(own.dtype));
    ranks.allGather(own.data, data, bytes);
  } else {
    const places = starts.slice(1).map((end, rank) => [rank, elementsOf(own.dtype, data, starts[rank], end)] as const);
    ranks.exchange([[root, own.data]], gets ? places : []);
  }
  return gets ? fromHostArray({ shape, dtype: own.dtype, data }) : undefined;
}
