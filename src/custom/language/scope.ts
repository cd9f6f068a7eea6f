// `k`, with which the body of a kernel is written.
import {
  type ComplexType,
  type DType,
  type FloatType,
  bytesPerRegister,
  checkDType,
  isFloat,
} from '../../core/dtype.ts';
import { DTypeError, ShapeError, describeValue } from '../../core/errors.ts';
import { type Shape, formatShape, sizeOf } from '../../core/shape.ts';
import { refuseSurplusInMethods } from '../../core/surplus.ts';
import { shapeArgument } from '../../tensor/operands/checks.ts';
import { castData, readData } from '../../tensor/operands/data.ts';
import type { Nested, TypedArray } from '../../tensor/operands/types.ts';
import { type ReadableArray, TracedArray, type WritableArray } from './arrays.ts';
import { KernelComplex } from './complex.ts';
import { Compound, type Quantity, matching, quantityOf, valuesOf } from './compound.ts';
import { KernelControl } from './control.ts';
import { type ComplexOf, elementIn } from './elements.ts';
import type { Storage } from './indexing.ts';
import { indexType, notNegative } from './intervals.ts';
import { KernelMatrix, checkSides } from './matrix.ts';
import { KernelQuaternion } from './quaternion.ts';
import type { Tracing } from './tracing.ts';
import { type KernelOperand, KernelValue, apply, describeOperand, typedValue } from './value.ts';
import { KernelVariable } from './variable.ts';
import { KernelVector, maxComponents } from './vector.ts';

type Space = 'local' | 'private' | 'constant';

/** The most bytes in all arrays of a kind. That for local arrays is the most that any GPU gives without being asked. */
const capacity: Readonly<Record<Space, number>> = { local: 48 * 1024, private: 16 * 1024, constant: 16 * 1024 };

/** What a kernel's body is written with: ids, variables, arrays, control flow, and small vectors and matrices. */
export class KernelScope extends KernelControl {
  static {
    refuseSurplusInMethods(this.prototype, {
      globalId: 1,
      globalSize: 1,
      localId: 1,
      groupId: 1,
      groupSize: 1,
      groupCount: 1,
      vector: Infinity,
      complex: 2,
    });
  }

  private readonly group: Shape | undefined;
  private readonly taken: Record<Space, number[]> = { local: [], private: [], constant: [] };

  /** @internal */
  constructor(tracing: Tracing, groupSize: Shape | undefined) {
    super(tracing);
    this.group = groupSize;
  }

  /** The item's place in the range along an axis. Neighbours along the last axis run together. */
  globalId(axis: number = 0): KernelValue<'int32'> {
    return this.unknown('global', this.axis('k.globalId', axis), 0, notNegative[1] - 1);
  }

  /** The length of the range along an axis. */
  globalSize(axis: number = 0): KernelValue<'int32'> {
    return this.unknown('range', this.axis('k.globalSize', axis), 1, notNegative[1]);
  }

  /** The item's place in its group. */
  localId(axis: number = 0): KernelValue<'int32'> {
    return this.unknown('local', axis, 0, this.groupAlong('k.localId', axis) - 1);
  }

  /** The place of the item's group among the groups. */
  groupId(axis: number = 0): KernelValue<'int32'> {
    return this.unknown('group', axis, 0, Math.floor(notNegative[1] / this.groupAlong('k.groupId', axis)) - 1);
  }

  /** The `groupSize` of the definition along an axis: a plain number. */
  groupSize(axis: number = 0): number {
    return this.groupAlong('k.groupSize', axis);
  }

  /** How many groups there are along an axis. */
  groupCount(axis: number = 0): KernelValue<'int32'> {
    const size = this.groupAlong('k.groupCount', axis);
    return this.globalSize(axis).sub(1).floorDiv(size).add(1);
  }

  override barrier(fence?: 'local' | 'global' | 'both'): void {
    this.groupAlong('k.barrier', 0);
    super.barrier(fence);
  }

  /** Something that the item can change, from its first value. A plain number is `float32` unless a type comes first. */
  variable<D extends ComplexType>(
    dtype: D,
    initial?: ComplexOf<D> | ComplexOf<D>['re'] | number,
  ): KernelVariable<ComplexOf<D>>;
  variable<D extends DType>(dtype: D, initial?: KernelOperand<D>): KernelVariable<KernelValue<D>>;
  variable<T extends Quantity>(initial: T): KernelVariable<T>;
  variable(initial: number): KernelVariable<KernelValue<'float32'>>;
  variable(initial: boolean): KernelVariable<KernelValue<'bool'>>;
  variable(first: unknown, initial?: unknown): KernelVariable<Quantity> {
    const { tracing } = this;
    if (typeof first === 'string') {
      return new KernelVariable(
        tracing,
        elementIn(tracing, 'k.variable', initial ?? 0, this.dtype('k.variable', first)),
      );
    }
    if (initial !== undefined)
      throw tracing.error("k.variable takes a value, or a type and then a value: k.variable('int32', 0)");
    return new KernelVariable(tracing, quantityOf(tracing, 'k.variable', first));
  }

  /** An array that the items of a group share. It starts as zeros. */
  local<D extends DType>(dtype: D, shape: number | Shape): WritableArray<D> {
    this.groupAlong('k.local', 0);
    const array = this.reserve('local', dtype, shape);
    return new TracedArray({ ...array, memory: this.tracing.k.local(dtype, sizeOf(array.shape)), writable: true });
  }

  /** An array of the item's own. It starts as zeros. */
  private<D extends DType>(dtype: D, shape: number | Shape): WritableArray<D> {
    const { k } = this.tracing;
    const array = this.reserve('private', dtype, shape);
    const memory = k.private(dtype, sizeOf(array.shape));
    k.for(0, sizeOf(array.shape), 1, (i) => k.store(memory, i, k.literal(dtype, 0)));
    return new TracedArray({ ...array, memory, writable: true });
  }

  /** A number in a type, or a table that is compiled into the kernel. */
  constant<D extends ComplexType>(dtype: D, value: number): ComplexOf<D>;
  constant<D extends DType>(dtype: D, value: number | bigint | boolean): KernelValue<D>;
  constant<D extends DType>(
    dtype: D,
    values: readonly Nested<number | bigint | boolean>[] | TypedArray,
  ): ReadableArray<D>;
  constant<D extends DType>(dtype: D, given: unknown): Quantity | ReadableArray<D> {
    const { tracing } = this;
    const operation = `${tracing.name}: k.constant`;
    this.dtype('k.constant', dtype);
    if (typeof given !== 'object') return elementIn(tracing, 'k.constant', given, dtype);
    const { shape, data } = castData(operation, readData(operation, given), dtype);
    return new TracedArray({ ...this.reserve('constant', dtype, shape), memory: data, writable: false });
  }

  /** One of two values, or of two vectors and their like. Both are computed. */
  where<T extends Compound>(condition: KernelValue<'bool'>, ifTrue: T, ifFalse: T): T;
  where<D extends DType = 'float32'>(
    condition: KernelValue<'bool'>,
    ifTrue: KernelOperand<D>,
    ifFalse: KernelOperand<D>,
  ): KernelValue<D>;
  where(condition: unknown, ifTrue: unknown, ifFalse: unknown): Quantity {
    const { tracing } = this;
    if (!(ifTrue instanceof Compound)) return apply(tracing, 'where', [condition, ifTrue, ifFalse]);
    const others = matching(tracing, 'k.where', ifTrue, ifFalse);
    return ifTrue.map((component, place) => apply(tracing, 'where', [condition, component, others[place]]));
  }

  /** A short vector. Plain numbers take the type of the values beside them, and alone are `float32`. */
  vector<D extends DType = 'float32'>(...components: KernelOperand<D>[]): KernelVector<D> {
    if (components.length < 1 || components.length > maxComponents) {
      throw this.tracing.error(`a vector has 1 to ${maxComponents} components, not ${components.length}`, ShapeError);
    }
    return new KernelVector(valuesOf(this.tracing, 'k.vector', components));
  }

  /** A matrix of up to 4 by 4, from its rows. */
  matrix<D extends DType = 'float32'>(
    rows: readonly (readonly KernelOperand<D>[] | KernelVector<D>)[],
  ): KernelMatrix<D> {
    const { tracing } = this;
    const lists: unknown[] = Array.isArray(rows)
      ? Array.from(rows, (row) => (row instanceof KernelVector ? row.components : row))
      : [rows];
    const columns = (lists[0] as unknown[] | undefined)?.length as number;
    if (!lists.every((row) => Array.isArray(row) && row.length === columns)) {
      throw tracing.error('k.matrix takes an array of rows, which are arrays or vectors of one length', ShapeError);
    }
    checkSides(tracing, lists.length, columns);
    return new KernelMatrix(valuesOf(tracing, 'k.matrix', lists.flat()), columns);
  }

  /** A complex number, from its real and imaginary parts. */
  complex<D extends FloatType = 'float32'>(re: KernelOperand<D>, im: KernelOperand<D> = 0): KernelComplex<D> {
    return new KernelComplex(this.floats('k.complex', [re, im]));
  }

  /** w + xi + yj + zk. */
  quaternion<D extends FloatType = 'float32'>(
    w: KernelOperand<D>,
    x: KernelOperand<D>,
    y: KernelOperand<D>,
    z: KernelOperand<D>,
  ): KernelQuaternion<D> {
    return new KernelQuaternion(this.floats('k.quaternion', [w, x, y, z]));
  }

  /** The quaternion that turns by `angle` radians about an axis, anticlockwise as seen from its tip. */
  rotation<D extends FloatType>(axis: KernelVector<D>, angle: KernelOperand<D>): KernelQuaternion<D> {
    const { tracing } = this;
    if (!(axis instanceof KernelVector) || axis.components.length !== 3) {
      throw tracing.error(`k.rotation needs a vector of 3 and got ${describeOperand(axis)}`, ShapeError);
    }
    const half = typedValue<FloatType>(tracing, 'k.rotation', angle, axis.dtype).mul(0.5);
    const imaginary = (axis as KernelVector).normalize().mul(half.sin());
    return new KernelQuaternion(this.floats('k.rotation', [half.cos(), ...imaginary.components]));
  }

  private floats<D extends FloatType>(operation: string, given: readonly unknown[]): KernelValue<D>[] {
    const values = valuesOf<D>(this.tracing, operation, given);
    const { dtype } = values[0] as KernelValue;
    if (isFloat(dtype)) return values;
    throw this.tracing.error(`${operation} takes floats, not ${dtype}: convert with astype`, DTypeError);
  }

  private dtype(operation: string, given: unknown): DType {
    return checkDType(`${this.tracing.name}: ${operation}`, given);
  }

  private unknown(
    name: 'global' | 'local' | 'group' | 'range',
    axis: number,
    low: number,
    high: number,
  ): KernelValue<'int32'> {
    return new KernelValue(this.tracing, indexType, this.tracing.unknown(`${name}${axis}`), [low, high]);
  }

  private axis(operation: string, axis: number): number {
    const { tracing, group } = this;
    tracing.enter(operation);
    if (!Number.isInteger(axis) || axis < 0 || axis >= (group?.length ?? 3)) {
      const axes = group ? `groupSize is ${formatShape(group)}` : 'a range has 1 to 3';
      throw tracing.error(`${operation}: there is no axis ${describeValue(axis)}: ${axes}`, ShapeError);
    }
    tracing.rank = Math.max(tracing.rank, axis + 1);
    return axis;
  }

  private groupAlong(operation: string, axis: number): number {
    if (this.group) return this.group[this.axis(operation, axis)];
    throw this.tracing.error(`${operation} needs groups: give the definition a groupSize, such as [64]`);
  }

  private reserve(space: Space, dtype: DType, given: unknown): Omit<Storage, 'memory' | 'writable'> & { shape: Shape } {
    const { tracing } = this;
    const operation = `k.${space}`;
    tracing.enter(operation);
    if ([given].flat().some((length) => length instanceof KernelValue)) {
      throw tracing.error(`${operation} takes plain numbers for its shape, since that is compiled in`, ShapeError);
    }
    const shape = shapeArgument(`${tracing.name}: ${operation}`, given);
    if (sizeOf(shape) === 0)
      throw tracing.error(`${operation}: an array of shape ${formatShape(shape)} is empty`, ShapeError);
    const count = this.taken[space].push(sizeOf(shape) * bytesPerRegister(this.dtype(operation, dtype)));
    const bytes = this.taken[space].reduce((a, b) => a + b);
    if (bytes > capacity[space]) {
      throw tracing.error(
        `too much ${space} memory: its ${space} arrays take ${bytes} bytes, and the limit is ${capacity[space]}: ` +
          'make them smaller, or use an input or an output',
        ShapeError,
      );
    }
    return { tracing, region: tracing.region, label: `${space} array ${count}`, dtype, shape };
  }
}
