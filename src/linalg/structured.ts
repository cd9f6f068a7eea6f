// Matrices that a vector determines. They multiply without ever being stored.
import { type ComplexType, type FloatType, isComplex } from '../core/dtype.ts';
import { DTypeError, ShapeError } from '../core/errors.ts';
import { guardProperties, refuseListing } from '../core/properties.ts';
import { type Shape, checkLimits, formatShape } from '../core/shape.ts';
import { refuseSurplusInMethods } from '../core/surplus.ts';
import { convert, partsOf } from '../expr/elementwise.ts';
import { fromParts } from '../expr/complex.ts';
import { constant } from '../expr/leaves.ts';
import type { Node } from '../expr/node.ts';
import { reshape } from '../expr/views.ts';
import { inexactNodes } from '../tensor/operands/operand.ts';
import { tensorFields } from '../tensor/operands/structure.ts';
import type { Field, Meet, TensorLike } from '../tensor/operands/types.ts';
import { Tensor } from '../tensor/tensor.ts';

/** A matrix that is held as one vector. The iterative solvers take it, and it passes through `jit` as a record does. */
export abstract class StructuredMatrix<D extends FloatType | ComplexType = FloatType> {
  static {
    refuseSurplusInMethods(this.prototype);
    refuseListing(this.prototype, 'a structured matrix is not a list: use toDense().toArray() for its values');
    guardProperties(
      this.prototype,
      'a structured matrix',
      'use toDense(), and then get(i, j) or at(i, j).assign(value)',
    );
  }

  /** @internal */
  protected readonly values: Tensor;
  private readonly name: string;
  private readonly rows: number;
  private readonly columns: number;

  /** @internal */
  constructor(name: string, values: Node, [rows, columns]: Shape) {
    this.name = name;
    this.values = new Tensor(values);
    this.rows = rows;
    this.columns = columns;
  }

  /** @internal */
  get [tensorFields](): readonly string[] {
    return ['values'];
  }

  /** `[rows, columns]`. */
  get shape(): Shape {
    return [this.rows, this.columns];
  }

  /** The type of the elements. */
  get dtype(): D {
    return this.values.dtype as D;
  }

  /** The product with a real or complex vector, matrix or stack of matrices. It is lazy. */
  matmul<T extends TensorLike>(other: T): Tensor<Field<Meet<D, T>>> {
    const [values, operand] = inexactNodes('matmul', [this.values, other]);
    if (isComplex(values.dtype)) return new Tensor(this.product(values, convert(operand, values.dtype)));
    return new Tensor(fromParts(partsOf(operand).map((part) => this.product(values, part))));
  }

  /** The matrix as a lazy tensor. */
  toDense(): Tensor<D> {
    const [values] = inexactNodes('toDense', [this.values]);
    const shape = checkLimits('toDense', this.shape);
    return new Tensor(shape.includes(0) ? constant(0, values.dtype, shape) : this.dense(values));
  }

  /** Its kind, shape and type. */
  toString(): string {
    return `${this.name}(shape=${formatShape(this.shape)}, dtype=${this.dtype})`;
  }

  /** @internal JavaScript's operators would give NaN with no sign. */
  [Symbol.toPrimitive](hint: string): string {
    if (hint === 'string') return this.toString();
    throw new DTypeError('a structured matrix is not a number: use matmul and the like, or String(A) for text');
  }

  /** @internal */
  [Symbol.for('nodejs.util.inspect.custom')](): string {
    return this.toString();
  }

  /** @internal With `[count, columns, width]` of the same type, giving `[count, rows, width]`. Nothing is empty. */
  protected abstract multiply(values: Node, stack: Node): Node;

  /** @internal */
  protected abstract dense(values: Node): Node;

  private product(values: Node, operand: Node): Node {
    const { shape, size, dtype } = operand;
    const axis = Math.max(shape.length - 2, 0);
    if (shape[axis] !== this.columns) {
      const cause = shape.length === 0 ? 'a number has no axes' : `${this.columns} columns against ${shape[axis]} rows`;
      throw new ShapeError(
        `matmul: ${this.name} ${formatShape(this.shape)} and ${formatShape(shape)} do not fit: ${cause}`,
      );
    }
    const result = checkLimits('matmul', shape.with(axis, this.rows));
    if (size === 0 || this.rows === 0) return constant(0, dtype, result);
    const width = shape[axis + 1] ?? 1;
    return reshape(
      this.multiply(values, reshape(operand, [size / (this.columns * width), this.columns, width])),
      result,
    );
  }
}

/** The vectors that define a matrix, in one float or complex type. */
export function vectorArguments(operation: string, given: readonly unknown[]): Node[] {
  const vectors = inexactNodes(operation, given);
  const { dtype } = vectors.find((vector) => isComplex(vector.dtype)) ?? vectors[0];
  const wrong = vectors.find(({ shape }) => shape.length !== 1);
  if (wrong) throw new ShapeError(`${operation}: it takes vectors, not ${formatShape(wrong.shape)}`);
  return vectors.map((vector) => convert(vector, dtype));
}
