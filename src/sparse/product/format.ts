import { checkChoice } from '../../core/options.ts';

const formats = ['csr', 'coo', 'ell', 'sell', 'hyb'] as const;

/**
 * How a matrix is stored for its products: compressed rows, coordinates, rows padded to one length (ELL), the same in
 * slices of rows (sliced ELL), or ELL with coordinates for what does not fit.
 */
export type SparseFormat = (typeof formats)[number];

export function formatArgument(operation: string, given: unknown): SparseFormat {
  return checkChoice(operation, 'the format', given, formats);
}
