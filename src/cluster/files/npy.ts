// A rank's rows of a .npy file.
import { cellsPerElement } from '../../core/dtype.ts';
import { ParseError, ShapeError } from '../../core/errors.ts';
import type { HostArray } from '../../core/host-array.ts';
import { checkLimits, sizeOf } from '../../core/shape.ts';
import { allocate } from '../../io/input/bytes.ts';
import type { WantedType } from '../../io/input/convert.ts';
import { type OpenFile, withFile } from '../../io/input/open-file.ts';
import { type NpyHeader, readHeader } from '../../io/numpy/header.ts';
import { checkLength, decodeElements, encodeNpy, plainTypeOf, resultTypeOf } from '../../io/numpy/npy.ts';
import { fromHostArray, toHostArray } from '../../tensor/host.ts';
import { together } from '../agreement.ts';
import { describeArray } from '../collectives.ts';
import type { Communicator } from '../mpi/communicator.ts';
import { Partition, type RowRange } from '../partition.ts';
import { type Shard, unsupported, wholeShape } from '../shard.ts';
import { writeTogether } from './positioned.ts';

/** More than any header that is read. */
const headerBytes = 2 ** 20 + 16;
/** Rows are decoded so many bytes at a time, so that reading holds little beside them. */
const blockBytes = 2 ** 22;

function readRows(
  path: string,
  file: OpenFile,
  header: NpyHeader,
  { start, stop }: RowRange,
  wanted?: WantedType,
): HostArray {
  const type = plainTypeOf(path, header, wanted);
  const [height] = header.shape;
  const width = sizeOf(header.shape.slice(1));
  checkLength(path, header, type, file.size);
  const shape = checkLimits(path, header.shape.with(0, stop - start));
  const dtype = resultTypeOf(path, type, wanted);
  const data = allocate(path, dtype, sizeOf(shape));
  const rowsPerBlock = Math.min(stop - start, Math.ceil(blockBytes / (width * type.size)));
  const bytes = new Uint8Array(rowsPerBlock * width * type.size);
  for (let first = start; first < stop; first += rowsPerBlock) {
    const count = Math.min(rowsPerBlock, stop - first);
    // In column-major order the rows have a stretch in each column.
    const [stretches, step] = header.fortranOrder ? [width, type.size] : [1, width * type.size];
    for (let stretch = 0; stretch < stretches; stretch++) {
      const target = bytes.subarray(stretch * count * step, (stretch + 1) * count * step);
      if (file.read(header.offset + (stretch * height + first) * step, target).length === target.length) continue;
      throw new ParseError(`${path}: it was cut short while it was read`);
    }
    const block = { ...header, shape: shape.with(0, count), offset: 0 };
    data.set(
      decodeElements(`${path} from row ${first}`, block, type, bytes, dtype).data,
      (first - start) * width * cellsPerElement(dtype),
    );
  }
  return { shape, dtype, data };
}

export function loadNpyRows(ranks: Communicator, path: string, dtype?: WantedType): Shard {
  const operation = 'loadNpy';
  const load = (file: OpenFile): Shard => {
    const header = readHeader(path, file.read(0, new Uint8Array(Math.min(headerBytes, file.size))));
    if (header.shape.length === 0) throw new ShapeError(`${path}: it holds one number, and no rows to share out`);
    const partition = Partition.even(ranks, header.shape[0]);
    return { local: fromHostArray(readRows(path, file, header, partition.range, dtype)), axis: 0, partition };
  };
  const describe = (shard: Shard): string => describeArray({ shape: wholeShape(shard), dtype: shard.local.dtype });
  return together(ranks, operation, () => withFile(operation, path, load), describe);
}

export function saveNpyRows(path: string, shard: Shard): void {
  const operation = 'saveNpy';
  const { ranks } = shard.partition;
  if (shard.axis !== 0) throw unsupported(operation, 'a tensor with sharded columns');
  writeTogether(ranks, operation, path, () => {
    const pieces = encodeNpy({ ...toHostArray(operation, shard.local), shape: wholeShape(shard) });
    return [ranks.rank === 0 ? pieces : pieces.slice(1)];
  });
}
