// From the entries of a file to the whole matrix, with the half that symmetry leaves out.
import type { DType } from '../../core/dtype.ts';
import { type Exact, longsOf } from '../../core/elements.ts';
import { DTypeError } from '../../core/errors.ts';
import type { HostArray } from '../../core/host-array.ts';
import { type Csr, csrFromTriplets, indexArray, valueArray } from '../../sparse/csr.ts';
import { csrFromDense } from '../../sparse/entrywise.ts';
import { fits } from '../../tensor/operands/data.ts';
import { allocate } from '../input/bytes.ts';
import { convertArray } from '../input/convert.ts';
import type { Entries } from './entries.ts';
import { type Header, firstStoredRow, mirrorSign } from './header.ts';

/** The real (0) or imaginary (1) parts, row by row. Entries at one place add up. */
export function denseValues(
  source: string,
  header: Header,
  { rows, cols, parts }: Entries,
  part: number,
): Float64Array {
  const { layout, symmetry, count } = header;
  const [height, width] = header.shape;
  const dense = valueArray(source, 'float64', height * width) as Float64Array;
  const values: Float64Array | undefined = parts[part];
  const sign = mirrorSign(symmetry, part);
  if (layout === 'array') {
    for (let column = 0, at = 0; at < count; column++) {
      for (let row = firstStoredRow(symmetry, column); row < height; row++, at++) {
        if (symmetry !== 'general') dense[column * width + row] = sign < 0 ? 0 - values[at] : values[at];
        dense[row * width + column] = values[at];
      }
    }
    return dense;
  }
  for (let at = 0; at < count; at++) {
    const value = values ? values[at] : 1;
    dense[rows[at] * width + cols[at]] += value;
    if (symmetry !== 'general' && rows[at] !== cols[at]) dense[cols[at] * width + rows[at]] += sign * value;
  }
  return dense;
}

/** The same in a type that must hold them. */
export function denseArray(source: string, header: Header, entries: Entries, part: number, dtype: DType): HostArray {
  const { shape } = header;
  const refuse = (value: Exact): Error =>
    new DTypeError(`${source}: ${value} does not fit ${dtype}: read it as float64`);
  const values = denseValues(source, header, entries, part);
  if (!entries.highWords)
    return convertArray(source, { dtype: 'float64', shape, data: values }, dtype, (_, value) => refuse(value));
  const high = denseValues(source, header, { ...entries, parts: [entries.highWords] }, part);
  const data = allocate(source, dtype, values.length);
  const longs = longsOf(dtype, data);
  values.forEach((low, i) => {
    const value = (BigInt(high[i]) << 32n) + BigInt(low);
    if (!fits(value, dtype)) throw refuse(value);
    longs[i] = value;
  });
  return { dtype, shape, data };
}

/** The same as a sparse matrix, which takes the entries over. */
export function sparseValues(source: string, header: Header, entries: Entries, part: number): Csr {
  const { layout, symmetry, shape, count } = header;
  if (layout === 'array') return csrFromDense(source, shape, denseValues(source, header, entries, part), 'float64');
  const stored = { ...entries, values: entries.parts[part] ?? valueArray(source, 'float64', count).fill(1) };
  if (symmetry === 'general') return csrFromTriplets(source, shape, stored);

  let total = count;
  for (let at = 0; at < count; at++) if (stored.rows[at] !== stored.cols[at]) total++;
  const [rows, cols] = [indexArray(source, total), indexArray(source, total)];
  const values = valueArray(source, 'float64', total);
  const sign = mirrorSign(symmetry, part);
  // With each mirror image beside its entry, a triangle that is sorted by rows or by columns gives sorted rows.
  for (let from = 0, to = 0; from < count; from++) {
    const row = (rows[to] = stored.rows[from]);
    const column = (cols[to] = stored.cols[from]);
    values[to++] = stored.values[from];
    if (row === column) continue;
    rows[to] = column;
    cols[to] = row;
    values[to++] = sign * stored.values[from];
  }
  return csrFromTriplets(source, shape, { rows, cols, values });
}
