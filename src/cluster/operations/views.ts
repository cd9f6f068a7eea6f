// Views that leave every row where it is, and the operations that move rows between ranks.
import { elementsOf, numbersOf } from '../../core/elements.ts';
import { ShapeError, describeValue } from '../../core/errors.ts';
import { formatShape, sizeOf } from '../../core/shape.ts';
import { fromHostArray, toHostArray } from '../../tensor/host.ts';
import { axesArgument, axisArgument, listOf, wholeArgument } from '../../tensor/operands/checks.ts';
import { allocate, readData } from '../../tensor/operands/data.ts';
import { isRecord } from '../../tensor/operands/structure.ts';
import { type Index, checkIndex, selectUnlimited } from '../../tensor/operations/indexing.ts';
import type { IndexOptions } from '../../tensor/operations/index-ranges.ts';
import { Tensor, type TensorLike } from '../../tensor/tensor.ts';
import { together } from '../agreement.ts';
import { describeArray, gatherRows } from '../collectives.ts';
import { type Parcel, offsetsOf } from '../mpi/communicator.ts';
import type { Partition } from '../partition.ts';
import { type Outcome, type Shard, isShard, unsupported, wholeShape } from '../shard.ts';
import { callMethod } from './elementwise.ts';

export function transposeShard(shard: Shard, axes?: readonly number[]): Shard {
  const local = shard.local.transpose(axes);
  const axis = axes ? axesArgument('transpose', axes, local.ndim).indexOf(shard.axis) : local.ndim - 1 - shard.axis;
  return { ...shard, local, axis };
}

export function expandShard(shard: Shard, axes: number | readonly number[]): Shard {
  const local = shard.local.expandDims(axes);
  const added = axesArgument('expandDims', axes, local.ndim);
  return { ...shard, local, axis: [...local.shape.keys()].filter((axis) => !added.includes(axis))[shard.axis] };
}

export function squeezeShard(shard: Shard, given: unknown): Shard {
  const shape = wholeShape(shard);
  const all = axesArgument('squeeze', given, shape.length);
  const axes = given === undefined ? all.filter((axis) => shape[axis] === 1) : all;
  if (axes.includes(shard.axis)) throw unsupported('squeeze', 'dropping the sharded axis');
  const before = axes.filter((axis) => axis < shard.axis).length;
  return { ...shard, local: shard.local.squeeze(axes), axis: shard.axis - before };
}

/** Each row becomes a whole number of rows, so nothing moves. */
export function reshapeShard(operation: string, shard: Shard, given: unknown): Shard {
  const { local, axis, partition } = shard;
  const whole = wholeShape(shard);
  const lengths = listOf(given).map((length) => wholeArgument(operation, 'a length', length, -1));
  const shape = lengths.map((length) => (length < 0 ? sizeOf(whole) / -sizeOf(lengths) : length));
  if (sizeOf(shape) !== sizeOf(whole) || !shape.every((length) => Number.isInteger(length) && length >= 0)) {
    throw new ShapeError(
      `${operation}: ${formatShape(whole)} has ${sizeOf(whole)} elements, which do not make ${describeValue(lengths)}`,
    );
  }
  const factor = shape[0] === partition.size ? 1 : shape[0] / partition.size;
  if (axis !== 0 || !Number.isInteger(factor)) {
    throw unsupported(operation, `making ${formatShape(shape)} of ${formatShape(whole)}, which would move elements,`);
  }
  return { local: local.reshape(shape.with(0, partition.count * factor)), axis, partition: partition.scaled(factor) };
}

export function sliceShard(shard: Shard, index: readonly Index[]): Shard {
  const { local, axis, partition } = shard;
  const shape = wholeShape(shard);
  // A mistake in the index is told with the true shape.
  selectUnlimited('slice', shape, index, false);
  // A length that no other axis has shows where the cut axis goes, if it is taken whole.
  const marker = 2 ** 52;
  const marked = selectUnlimited('slice', shape.with(axis, marker), index, false);
  const { count, step } = marked.ranges[axis];
  if (count !== marker || step !== 1) throw unsupported('slice', 'a part of the sharded axis');
  return { local: local.slice(...index), axis: marked.shape.indexOf(marker), partition };
}

/** An operation along one axis, which is its first argument, and `usual` if it has none. */
export function alongOtherAxis(operation: string, shard: Shard, given: readonly unknown[], usual?: number): Shard {
  const chosen = given[0] === undefined || isRecord(given[0]) ? usual : given[0];
  if (axesArgument(operation, chosen, shard.local.ndim).includes(shard.axis)) {
    throw unsupported(operation, `${operation} along the sharded axis`);
  }
  return { ...shard, local: callMethod(shard.local, operation, given) };
}

/** The order of the axes that puts the cut one first, and the order that undoes it. */
function cutFirst({ local, axis }: Shard): [number[], number[]] {
  const order = [axis, ...[...local.shape.keys()].filter((other) => other !== axis)];
  return [order, order.map((_, place) => order.indexOf(place))];
}

export function gatherShard(operation: string, shard: Shard, root?: number): Tensor | undefined {
  const [order, back] = cutFirst(shard);
  const { ranks, offsets } = shard.partition;
  return gatherRows(ranks, operation, shard.local.transpose(order), offsets, root)?.transpose(back).clone();
}

/** Along the cut axis, each rank takes the rows that it has, and all gather them. */
export function takeFromShard(
  operation: string,
  shard: Shard,
  indices: TensorLike,
  givenAxis: unknown,
  options?: IndexOptions,
): Outcome {
  const { local, partition } = shard;
  if (isShard(indices)) throw unsupported(operation, 'a sharded index');
  const axis = axisArgument(operation, givenAxis, local.ndim);
  if (axis !== shard.axis) {
    const taken = local.take(indices, axis, options);
    return { local: taken, axis: shard.axis + (axis < shard.axis ? taken.ndim - local.ndim : 0), partition };
  }
  if (options !== undefined) throw unsupported(operation, 'a mode along the sharded axis');
  const { shape, dtype, data } =
    indices instanceof Tensor ? toHostArray(operation, indices) : readData(operation, indices);
  const whole = wholeShape(shard);
  const rows = Array.from(numbersOf(dtype, data), (index) => checkIndex(operation, index, whole, axis));
  together(partition.ranks, operation, () => rows, String);
  const byOwner = partition.offsets.slice(1).map((): number[] => []);
  rows.forEach((row, i) => byOwner[partition.ownerOf(row)].push(i));
  const own = Int32Array.from(byOwner[partition.ranks.rank], (i) => rows[i] - partition.range.start);
  const [order, back] = cutFirst(shard);
  const offsets = offsetsOf(byOwner.map(({ length }) => length));
  const found = gatherRows(partition.ranks, operation, local.transpose(order).take(own), offsets) as Tensor;
  const places = new Int32Array(rows.length);
  byOwner.flat().forEach((i, place) => (places[i] = place));
  const ordered = found.take(places).transpose(back);
  return ordered.reshape(whole.toSpliced(axis, 1, ...shape)).clone();
}

/** The same tensor, cut as another partition is. Only the rows that change their rank travel. */
export function recut(operation: string, shard: Shard, target: Partition): Shard {
  const { partition, axis } = shard;
  const { ranks } = partition;
  if (target.size !== partition.size) partition.checkSame(operation, target);
  const [order, back] = cutFirst(shard);
  const [own, moved] = together(
    ranks,
    operation,
    () => {
      const array = toHostArray(operation, shard.local.transpose(order));
      const shape = array.shape.with(0, target.count);
      return [array, { shape, dtype: array.dtype, data: allocate(operation, array.dtype, sizeOf(shape)) }];
    },
    ([{ dtype }]) => describeArray({ shape: wholeShape(shard), dtype }),
  );
  const width = sizeOf(own.shape.slice(1));
  const overlaps = (data: typeof own.data, { range }: Partition, other: Partition): Parcel[] =>
    other.offsets.slice(1).map((stop, rank) => {
      const [from, to] = [other.offsets[rank], stop].map((row) => Math.max(row - range.start, 0) * width);
      return [rank, elementsOf(own.dtype, data, from, to)];
    });
  ranks.exchange(overlaps(own.data, partition, target), overlaps(moved.data, target, partition));
  return { local: fromHostArray(moved).transpose(back).clone(), axis, partition: target };
}
