import type { Csr, FloatArray } from '../../csr.ts';

const powerSteps = 15;
/** So few steps leave the estimate a few percent short. */
const margin = 1.08;

/** An estimate from above of the spectral radius of D⁻¹A: by power iteration, or Gershgorin's bound where that is less. */
export function jacobiRadius({ indptr, indices, values }: Csr, diagonal: FloatArray): number {
  const { length } = diagonal;
  let bound = 0;
  for (let row = 0; row < length; row++) {
    let sum = 0;
    for (let at = indptr[row]; at < indptr[row + 1]; at++) sum += Math.abs(values[at]);
    bound = Math.max(bound, sum / Math.abs(diagonal[row]));
  }

  // In the norm that |D| gives, D⁻¹A is symmetric if A is, and the growth then rises towards the radius.
  const scatter = (row: number): number => (Math.imul(Math.imul(row + 1, row + 0x632be5ab), 0x9e3779b1) >> 8) / 2 ** 23;
  let x = Float64Array.from(diagonal, (value, row) => scatter(row) / Math.sqrt(Math.abs(value)));
  let image = new Float64Array(length);
  let growth = 1;
  for (let step = 0; step < powerSteps && growth > 0; step++) {
    let square = 0;
    for (let row = 0; row < length; row++) {
      let sum = 0;
      for (let at = indptr[row], end = indptr[row + 1]; at < end; at++) sum += values[at] * x[indices[at]];
      image[row] = sum / (diagonal[row] * growth);
      square += image[row] * image[row] * Math.abs(diagonal[row]);
    }
    growth = Math.sqrt(square);
    [x, image] = [image, x];
  }
  return Math.max(1, Math.min(bound, margin * growth));
}
