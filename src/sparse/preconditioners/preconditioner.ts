import { type FloatType, workingFloatOf } from '../../core/dtype.ts';
import { DTypeError, LinfuseError, ShapeError, describeValue } from '../../core/errors.ts';
import { type Shape, formatShape } from '../../core/shape.ts';
import { refuseSurplus, refuseSurplusInMethods } from '../../core/surplus.ts';
import { tensor } from '../../tensor/functions/making.ts';
import { realNodes } from '../../tensor/operands/operand.ts';
import { type Overloading, overloaded } from '../../tensor/operands/overloads.ts';
import { opaque } from '../../tensor/operands/structure.ts';
import { Tensor, type TensorLike } from '../../tensor/tensor.ts';
import { convertCsr } from '../csr.ts';
import { diagonalOf } from '../entrywise.ts';
import { fromDense } from '../making.ts';
import { SparseMatrix } from '../matrix.ts';
import { approximateInverse } from './approximate-inverse.ts';
import { jacobi, rowScaling } from './diagonal.ts';
import { byJacobiIterations, bySubstitution } from './factors.ts';
import { multigrid } from './multigrid/cycle.ts';
import { type PreconditionerName, type PreconditionerOptions, checkedOptions, nameArgument } from './options.ts';
import { type LinearMap, Setup, rowNotFinite } from './setup.ts';
import { thresholdLu } from './threshold.ts';
import { chowPatel, incompleteCholesky, incompleteLu } from './zero-fill.ts';

/** An approximation of a matrix's inverse, which `sparse.preconditioner` builds once for any number of solves. */
export class Preconditioner {
  static {
    refuseSurplusInMethods(this.prototype);
  }

  /** @internal */
  get [opaque](): true {
    return true;
  }

  readonly name: PreconditionerName;
  /** That of the matrix that it was built for. */
  readonly shape: Shape;
  /** The type in which it is stored and applied. */
  readonly dtype: FloatType;
  /** The multiple of its diagonal that was added to a symmetric matrix to keep the pivots positive; mostly 0. */
  readonly shift: number;
  /** The rows whose pivots were zero or, where they must be positive, negative. */
  readonly shiftedRows: readonly number[];
  private readonly map: LinearMap;

  /** @internal */
  constructor(name: PreconditionerName, size: number, setup: Setup, map: LinearMap) {
    if (!(setup instanceof Setup)) {
      throw new LinfuseError('Preconditioner: make one with sparse.preconditioner(A, name), not with new');
    }
    this.name = name;
    this.shape = Object.freeze([size, size]);
    this.dtype = setup.dtype;
    this.shift = setup.shift;
    this.shiftedRows = Object.freeze([...setup.shiftedRows].sort((a, b) => a - b));
    this.map = map;
  }

  /** Roughly the `x` with `A @ x = r`, for a vector `r`. It is lazy, and runs on the device. */
  apply(r: TensorLike): Tensor<FloatType> {
    const vector = new Tensor(realNodes('apply', [r], this.dtype)[0]);
    if (vector.ndim === 1 && vector.size === this.shape[0])
      return this.map(vector.astype(this.dtype)) as Tensor<FloatType>;
    throw new ShapeError(
      `apply: the preconditioner takes a vector of ${this.shape[0]}, not the shape ${formatShape(vector.shape)}`,
    );
  }
}

function build(
  name: PreconditionerName,
  setup: Setup,
  A: SparseMatrix,
  options: Required<PreconditionerOptions>,
): LinearMap {
  const badRow = rowNotFinite(A.csr);
  if (badRow >= 0) setup.fail(`row ${badRow} of the matrix holds NaN or an infinity`);
  const csr = convertCsr(A.csr, 'float64');
  switch (name) {
    case 'jacobi':
      return jacobi(setup, diagonalOf(csr));
    case 'rowScaling':
      return rowScaling(setup, csr, options.ord);
    case 'ilu0':
      return bySubstitution(setup, incompleteLu(setup, csr));
    case 'ilut':
      return bySubstitution(setup, thresholdLu(setup, csr, A.dtype, options));
    case 'ichol':
      return bySubstitution(setup, incompleteCholesky(setup, csr, A.dtype));
    case 'chowPatel':
      return byJacobiIterations(setup, chowPatel(setup, csr, A.dtype, options.sweeps), options.jacobiIterations);
    case 'spai':
      return approximateInverse(setup, csr, A.dtype, options.entriesPerRow);
    case 'amg':
      return multigrid(setup, csr, A, options);
  }
}

/** As `preconditioner`, with the name of the call that the user made. */
export function buildPreconditioner(
  caller: string,
  A: SparseMatrix | Tensor,
  given: unknown,
  options?: PreconditionerOptions,
): Preconditioner {
  const name = nameArgument(caller, given);
  const operation = `${caller}: ${name}`;
  const { shape } = A;
  if (shape.length !== 2 || shape[0] !== shape[1]) {
    throw new ShapeError(`${operation}: the matrix must be square, not of shape ${formatShape(shape)}`);
  }
  const settings = checkedOptions(operation, name, options, workingFloatOf(operation, A.dtype));
  const setup = new Setup(operation, settings.dtype, settings.shift);
  const map = build(name, setup, A instanceof Tensor ? fromDense(A) : A, settings);
  return new Preconditioner(name, shape[0], setup, map);
}

/**
 * Builds a preconditioner for a sparse or a dense matrix, on the host, to be applied on the device by any number of
 * solves. For a positive definite matrix each is symmetric, as `cg` needs. Of a sharded matrix, each rank takes its
 * diagonal block.
 */
export function preconditioner(
  A: SparseMatrix | TensorLike | Overloading,
  name: PreconditionerName,
  options?: PreconditionerOptions,
): Preconditioner {
  refuseSurplus('sparse.preconditioner', arguments, 3);
  const operation = 'sparse.preconditioner';
  const blockLocal = overloaded<Preconditioner>(operation, A, name, options);
  if (blockLocal) return blockLocal;
  if (A instanceof SparseMatrix || A instanceof Tensor) return buildPreconditioner(operation, A, name, options);
  if (Array.isArray(A)) return buildPreconditioner(operation, tensor(A, { dtype: options?.dtype }), name, options);
  throw new DTypeError(`${operation}: it needs the entries of a sparse or a dense matrix, not ${describeValue(A)}`);
}
