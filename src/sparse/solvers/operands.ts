// From whatever a user passes for a matrix, a preconditioner or a vector, to functions on local tensors.
import { pinnedDevice } from '../../backends/choice.ts';
import {
  type DType,
  type FloatType,
  defaultFloat,
  dtypes,
  isDouble,
  isInexact,
  workingFloatOf,
} from '../../core/dtype.ts';
import { DTypeError, ShapeError, describeValue } from '../../core/errors.ts';
import { type Shape, formatShape, sameShape } from '../../core/shape.ts';
import { constant } from '../../expr/leaves.ts';
import type { Node } from '../../expr/node.ts';
import { evaluate, toHost } from '../../tensor/functions/running.ts';
import { runSynchronously } from '../../tensor/operands/checks.ts';
import { isTypedArray, typeOfArray } from '../../tensor/operands/data.ts';
import { nodeOf, openScopes } from '../../tensor/operands/handle.ts';
import { realNodes } from '../../tensor/operands/operand.ts';
import { Tensor, type TensorLike } from '../../tensor/tensor.ts';
import { SparseMatrix } from '../matrix.ts';
import { isDiagonal, nameArgument } from '../preconditioners/options.ts';
import { Preconditioner, buildPreconditioner } from '../preconditioners/preconditioner.ts';
import type { LinearMap } from '../preconditioners/setup.ts';
import type { Multiple } from '../product/multiplier.ts';
import { type SharedOperator, type SharedVector, sharedOperator, sharedVector } from './space.ts';

/** A matrix that is known by its product, as the structured ones of `linalg` are. */
export interface MatrixLike<Vector = Tensor> {
  readonly shape: Shape;
  readonly dtype?: DType;
  matmul(x: Vector): unknown;
}

/** A sparse, dense or structured matrix, or a function that gives its product with a vector. */
export type Operator<Vector = Tensor> = MatrixLike<Vector> | TensorLike | ((x: Vector) => Vector | TensorLike);

/** How the vectors of one problem are held. */
interface Layout {
  /** The length of a whole vector, and of this process's part. */
  readonly size: number;
  readonly localSize: number;
  readonly shared: SharedVector<unknown> | undefined;
}

/** A linear map in one type, whose results the caller may dispose of. Maps with the same `constant` do the same for ever, so a trace of one serves the others. */
export interface Mapping {
  readonly apply: LinearMap;
  /** The same of `x` plus multiples of other vectors, without waiting for that sum to be stored, where that pays. */
  readonly applyToSum?: (x: Tensor, multiples: readonly Multiple<Tensor>[]) => Tensor | undefined;
  readonly constant?: object;
  /** It only scales each element, which costs nothing inside another kernel. */
  readonly diagonal?: boolean;
}

function protocolOf<Answer>(given: unknown, key: symbol): Answer | undefined {
  const method = (given as Record<symbol, unknown> | null | undefined)?.[key];
  return typeof method === 'function' ? method.call(given) : undefined;
}

export const sharedVectorOf = (given: unknown): SharedVector<unknown> | undefined => protocolOf(given, sharedVector);

const isMatrixLike = (given: unknown): given is MatrixLike<unknown> =>
  typeof (given as MatrixLike | null)?.matmul === 'function' && Array.isArray((given as MatrixLike).shape);

/** A tensor of the solver's own, in `float32` or `float64`. Plain numbers and integers take the given type. */
export function tensorArgument(
  operation: string,
  what: string,
  given: unknown,
  dtype: FloatType = defaultFloat,
): Tensor {
  if (given instanceof Tensor || Array.isArray(given) || isTypedArray(given)) {
    const keepsType = ownFloatOf(operation, given) !== undefined;
    return new Tensor(realNodes(operation, [given], keepsType ? undefined : dtype)[0]);
  }
  throw new DTypeError(`${operation}: ${what} must be a tensor or an array, not ${describeValue(given)}`);
}

/** The local elements of a vector, or of a matrix of one column. */
export function vectorArgument(
  operation: string,
  what: string,
  given: unknown,
  dtype: FloatType,
  layout: Layout,
): Tensor {
  const vector = tensorArgument(operation, what, sharedVectorOf(given)?.local ?? given, dtype);
  const { shape } = vector;
  const { localSize } = layout;
  if (sameShape(shape, [localSize]) || sameShape(shape, [localSize, 1])) return vector.astype(dtype).flatten().clone();
  throw new ShapeError(`${operation}: ${what} must be a vector of ${localSize}, not of shape ${formatShape(shape)}`);
}

/** The float type that an operand asks for. Plain numbers, integers and functions ask for none. */
function ownFloatOf(operation: string, given: unknown): FloatType | undefined {
  const own = sharedVectorOf(given)?.local ?? protocolOf<SharedOperator>(given, sharedOperator) ?? given;
  if (own instanceof Tensor && nodeOf(operation, own).weak) return undefined;
  let first = own;
  for (let depth = 0; depth < 2 && Array.isArray(first); depth++) [first] = first;
  const dtype = typeOfArray(first) ?? dtypes.find((known) => known === (own as Partial<MatrixLike> | null)?.dtype);
  return dtype && isInexact(dtype) ? workingFloatOf(operation, dtype) : undefined;
}

/** The widest float type that some operands ask for, if any does. */
export function declaredTypeOf(operation: string, ...given: unknown[]): FloatType | undefined {
  const types = given.map((operand) => ownFloatOf(operation, operand));
  return types.find((dtype) => dtype && isDouble(dtype)) ?? types.find(Boolean);
}

/** A user's matrix, or a user's approximation of its inverse. */
export class Operand {
  /** Unknown for a function. */
  readonly size: number | undefined;
  private readonly operation: string;
  private readonly what: string;
  private readonly source: MatrixLike<unknown> | ((x: unknown) => unknown);
  private readonly shared: SharedOperator | undefined;

  /** `dtype` is for plain numbers. */
  constructor(operation: string, what: string, given: unknown, dtype: FloatType = defaultFloat) {
    this.operation = operation;
    this.what = what;
    this.shared = protocolOf(given, sharedOperator);
    if (given instanceof Tensor || Array.isArray(given)) this.source = tensorArgument(operation, what, given, dtype);
    else if (this.shared || typeof given === 'function' || isMatrixLike(given))
      this.source = given as Operand['source'];
    else {
      throw new DTypeError(
        `${operation}: ${what} must be a sparse, dense or structured matrix or a function, not ${describeValue(given)}`,
      );
    }
    const shape = this.shared?.shape ?? (typeof this.source === 'function' ? undefined : this.source.shape);
    if (shape && (shape.length !== 2 || shape[0] !== shape[1])) {
      throw new ShapeError(`${operation}: ${what} must be a square matrix, not of shape ${formatShape(shape)}`);
    }
    this.size = shape?.[0];
  }

  /** The type of a problem whose operands ask for `declared`. A function is asked, with a vector of zeros that may be weak. */
  workingType(declared: FloatType | undefined, layout: Layout): FloatType {
    const { operation, source, shared } = this;
    const dtype = declared ?? defaultFloat;
    if ((declared && isDouble(declared)) || shared || (typeof source !== 'function' && source.dtype)) return dtype;
    const probe = constant(0, dtype, [layout.localSize]);
    probe.weak = !declared;
    return declaredTypeOf(operation, this.productWith(new Tensor(probe), layout), { dtype: declared }) ?? dtype;
  }

  mapping(dtype: FloatType, layout: Layout): Mapping {
    const { operation, what, source, shared, size } = this;
    if (size !== undefined && size !== layout.size) {
      throw new ShapeError(`${operation}: ${what} has ${size} rows, and the vectors have ${layout.size}`);
    }
    if (shared ? !layout.shared : layout.shared && (source instanceof SparseMatrix || source instanceof Tensor)) {
      throw new DTypeError(`${operation}: ${what} and the vectors must both be shared out among processes, or neither`);
    }
    if (layout.shared) shared?.checkSpace?.(operation, layout.shared.space);
    if (shared) return { apply: (x) => shared.apply(x).clone(), constant: shared.constant };
    if (source instanceof SparseMatrix) {
      const matrix = isDouble(dtype) ? source : source.astype(dtype);
      const applyToSum: Mapping['applyToSum'] = (x, multiples) => {
        const node = (tensor: Tensor): Node => nodeOf(operation, tensor);
        const image = matrix.multiplier.timesSum(
          node(x),
          multiples.map(([sign, factor, vector]) => [sign, node(factor), node(vector)]),
        );
        return image && new Tensor(image);
      };
      return { apply: (x) => matrix.matmul(x), applyToSum, constant: matrix };
    }
    if (source instanceof Tensor) {
      const matrix = isDouble(dtype) ? source : source.astype(dtype);
      evaluate(matrix);
      return { apply: (x) => matrix.matmul(x) };
    }
    return {
      apply: (x) => vectorArgument(operation, `the result of ${what}`, this.productWith(x, layout), dtype, layout),
    };
  }

  /**
   * The type in which to take true residuals. In float32 the rounding of a product can hide a miss of the tolerance, so
   * it is float64 where the device need not emulate that and the entries are at hand.
   */
  residualType(dtype: FloatType): FloatType {
    const { source, shared } = this;
    const hasEntries = shared !== undefined || source instanceof SparseMatrix || source instanceof Tensor;
    // Processes must agree on the type, and their devices may differ.
    const supported = shared !== undefined || pinnedDevice()?.limits.emulated === undefined;
    return hasEntries && supported ? 'float64' : dtype;
  }

  /** What a solver's `preconditioner` option stands for, with this as the matrix. */
  async preconditioning(given: unknown, dtype: FloatType, layout: Layout): Promise<Mapping | undefined> {
    const { operation, source, shared } = this;
    if (given === undefined || given === null) return undefined;
    if (given instanceof Preconditioner) {
      const [size] = given.shape;
      const diagonal = isDiagonal(given.name);
      if (size === layout.localSize) return { apply: (r) => given.apply(r).astype(dtype), constant: given, diagonal };
      throw new ShapeError(
        `${operation}: the preconditioner has ${size} rows, and the vectors have ${layout.localSize}`,
      );
    }
    if (typeof given !== 'string')
      return new Operand(operation, 'the preconditioner', given, dtype).mapping(dtype, layout);
    const name = nameArgument(operation, given);
    if (shared) {
      const apply = shared.preconditioner(name, dtype);
      return { apply: (r) => apply(r).clone(), diagonal: isDiagonal(name) };
    }
    if (!(source instanceof SparseMatrix || source instanceof Tensor)) {
      throw new DTypeError(
        `${operation}: '${name}' needs the entries of a sparse or a dense matrix: pass a function, or ` +
          'sparse.preconditioner(B, name) of a matrix B that is like A',
      );
    }
    if (source instanceof Tensor) await toHost(source);
    return this.preconditioning(buildPreconditioner(operation, source, name, { dtype }), dtype, layout);
  }

  /** The user's code gets a tensor of its own, which it may change or keep. */
  private productWith(x: Tensor, { shared }: Layout): unknown {
    const { source } = this;
    // The solver's scope must not dispose of what the user's code makes.
    openScopes.push([]);
    try {
      const argument = shared ? shared.wrap(x.clone()) : x.clone();
      if (typeof source !== 'function') return source.matmul(argument);
      return runSynchronously(this.operation, source, () => source(argument));
    } finally {
      openScopes.pop();
    }
  }
}
