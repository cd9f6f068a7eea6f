// The `sparse` namespace.
export { SparseMatrix } from './matrix.ts';
export {
  type MatrixOptions,
  type ShapedMatrixOptions,
  diags,
  eye,
  fromCsr,
  fromDense,
  fromTriplets,
  kron,
} from './making.ts';
export type { SparseFormat } from './product/format.ts';
