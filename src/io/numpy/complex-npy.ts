// Arrays that may be complex. A file holds the two parts of each number side by side, and a tensor holds them apart.
import { isFullFloat } from '../../core/dtype.ts';
import { DTypeError } from '../../core/errors.ts';
import type { HostArray } from '../../core/host-array.ts';
import { allocate } from '../input/bytes.ts';
import type { WantedType } from '../input/convert.ts';
import { readHeader, writeHeader } from './header.ts';
import { decodeNpy, encodeNpy } from './npy.ts';

/** With `imaginary`, `data` holds the real parts. */
export interface NpyArray extends HostArray {
  readonly imaginary?: HostArray['data'];
}

/** As `decodeNpy`, for complex files too. */
export function decodeArray(source: string, bytes: Uint8Array, wanted?: WantedType): NpyArray {
  if (!/^[<>|=]?c(8|16)$/.test(readHeader(source, bytes).descr)) return decodeNpy(source, bytes, wanted);
  if (wanted && wanted !== 'stored' && !isFullFloat(wanted)) {
    throw new DTypeError(`${source}: it holds complex numbers, whose parts are float32 or float64, not ${wanted}`);
  }
  return { ...decodeNpy(source, bytes, wanted, 0), imaginary: decodeNpy(source, bytes, wanted, 1).data };
}

/** As `encodeNpy`, for complex arrays too. */
export function encodeArray(operation: string, array: NpyArray): Uint8Array[] {
  const { dtype, shape, data, imaginary } = array;
  if (!imaginary) return encodeNpy(array);
  const pairs = allocate(operation, dtype, 2 * data.length);
  for (let i = 0; i < data.length; i++) {
    pairs[2 * i] = data[i];
    pairs[2 * i + 1] = imaginary[i];
  }
  return encodeNpy({ dtype, shape, data: pairs }).with(0, writeHeader(dtype === 'float32' ? '<c8' : '<c16', shape));
}
