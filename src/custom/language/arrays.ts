import { type ComplexType, type DType, type FloatType, type IntegerType, type StorageArray } from '../../core/dtype.ts';
import { bytesPerElement, isComplex, isFloat, isInteger, isLong, partOf } from '../../core/dtype.ts';
import { numbersOf } from '../../core/elements.ts';
import { DTypeError, ShapeError, describeValue } from '../../core/errors.ts';
import { guardProperties } from '../../core/properties.ts';
import { maxRank } from '../../core/shape.ts';
import { refuseSurplusInMethods } from '../../core/surplus.ts';
import type { Builder } from '../../kernel/builder.ts';
import type { AtomicOperation, Memory } from '../../kernel/ir.ts';
import type { Value } from '../../kernel/value.ts';
import { KernelComplex } from './complex.ts';
import { Compound, type Quantity } from './compound.ts';
import { type ComplexOf, elementFrom, registerIn } from './elements.ts';
import { Access, type Storage, lengthAlong, sizeOfStorage } from './indexing.ts';
import { indexType, notNegative } from './intervals.ts';
import { KernelMatrix, checkSides } from './matrix.ts';
import { KernelQuaternion } from './quaternion.ts';
import { type KernelOperand, KernelValue, resultOf, valueOf } from './value.ts';
import { KernelVector, maxComponents } from './vector.ts';

/** A position in an array of a kernel. */
export type KernelIndex = KernelValue<IntegerType> | number;

/** Runs of these lengths move in one instruction. */
const movesWhole = (width: number): boolean => width === 2 || width === 4;

/** An element of a constant array. A 64-bit integer and a complex number are put together from two cells. */
function tableElement(k: Builder, dtype: DType, cells: StorageArray, index: Value): Value {
  const lookUp = (type: DType, values: readonly number[]): Value =>
    index.known === undefined ? k.table(type, values, index) : k.literal(type, values[index.known]);
  if (!isLong(dtype) && !isComplex(dtype)) return lookUp(dtype, [...numbersOf(dtype, cells)]);
  const [first, second] = [0, 1].map((place) =>
    lookUp(
      isLong(dtype) ? 'int32' : partOf(dtype),
      [...cells].filter((_, i) => i % 2 === place),
    ),
  );
  return isLong(dtype) ? k.fromWords(second, first, dtype) : k.complex(first, second);
}

/** An array that a kernel reads. An index out of range is clamped. */
export interface ReadableArray<D extends DType = DType> {
  readonly dtype: D;
  /** The number of elements. */
  readonly size: KernelValue<'int32'>;
  /** The length of an axis. */
  dim(axis: number): KernelValue<'int32'>;
  /** An element of a complex array. */
  get(this: { readonly dtype: ComplexType }, ...index: KernelIndex[]): ComplexOf<D>;
  /** An element: by one index, which counts all elements in row-major order, or by an index for each axis. */
  get(...index: KernelIndex[]): KernelValue<D>;
  /** Vector number `index`, in an array of vectors of this length. */
  vector(index: KernelIndex, length: number): KernelVector<D>;
  /** Matrix number `index`, in an array of matrices of this size. */
  matrix(index: KernelIndex, rows: number, columns?: number): KernelMatrix<D>;
  /** Number `index`, in an array of pairs (re, im). */
  complex(index: KernelIndex): KernelComplex<D & FloatType>;
  /** Quaternion number `index`, in an array of (w, x, y, z). */
  quaternion(index: KernelIndex): KernelQuaternion<D & FloatType>;
}

interface Atomic<D extends DType> {
  /** Changes an integer in one indivisible step, and gives what it held. Out of range it does nothing, and gives 0. */
  change(index: KernelIndex | readonly KernelIndex[], value: KernelOperand<D>): KernelValue<D>;
}

/** An array that a kernel reads and writes. It starts as zeros, and a write out of range is dropped. */
export interface WritableArray<D extends DType = DType>
  extends
    ReadableArray<D>,
    Record<`atomic${'Add' | 'Sub' | 'Min' | 'Max' | 'And' | 'Or' | 'Xor' | 'Exchange'}`, Atomic<D>['change']> {
  /** Takes the indices and then the value. A vector, matrix, complex number or quaternion is indexed as it is read. */
  set(...indexAndValue: [...index: KernelIndex[], value: KernelOperand<D> | Compound<D>]): void;
  /** Stores a complex or a real number in a complex array. */
  set(
    this: { readonly dtype: ComplexType },
    ...indexAndValue: [...index: KernelIndex[], value: ComplexOf<D> | ComplexOf<D>['re']]
  ): void;
  /** Stores `value` if the element equals `expected`, in one indivisible step, and gives what it held. */
  atomicCompareExchange(
    index: KernelIndex | readonly KernelIndex[],
    expected: KernelOperand<D>,
    value: KernelOperand<D>,
  ): KernelValue<D>;
}

export class TracedArray<D extends DType> implements WritableArray<D> {
  static {
    refuseSurplusInMethods(this.prototype, { get: Infinity, matrix: 3, set: Infinity });
    guardProperties(this.prototype, 'an array of a kernel', 'use get(i) and set(i, value)');
  }

  readonly dtype: D;
  private readonly storage: Storage;

  constructor(storage: Storage) {
    this.dtype = storage.dtype as D;
    this.storage = storage;
  }

  get size(): KernelValue<'int32'> {
    return new KernelValue(this.storage.tracing, indexType, sizeOfStorage(this.storage), notNegative);
  }

  dim(axis: number): KernelValue<'int32'> {
    const { tracing, label, shape, use } = this.storage;
    if (!Number.isInteger(axis) || axis < 0 || axis >= (typeof shape === 'number' ? maxRank : shape.length)) {
      throw tracing.error(`${label} has no axis ${describeValue(axis)}`, ShapeError);
    }
    if (use) use.leastRank = Math.max(use.leastRank, axis + 1);
    return new KernelValue(tracing, indexType, lengthAlong(this.storage, axis), notNegative);
  }

  get(this: { readonly dtype: ComplexType }, ...index: KernelIndex[]): ComplexOf<D>;
  get(...index: KernelIndex[]): KernelValue<D>;
  get(...index: KernelIndex[]): Quantity {
    const { tracing, label, dtype } = this.storage;
    const [value] = this.load(index, 1);
    return isComplex(dtype) ? elementFrom(tracing, dtype, value) : resultOf(tracing, `${label}.get`, dtype, value);
  }

  vector(index: KernelIndex, length: number): KernelVector<D> {
    if (!Number.isInteger(length) || length < 1 || length > maxComponents) {
      throw this.storage.tracing.error(
        `a vector has 1 to ${maxComponents} components, not ${describeValue(length)}`,
        ShapeError,
      );
    }
    return new KernelVector(this.run(index, length));
  }

  matrix(index: KernelIndex, rows: number, columns: number = rows): KernelMatrix<D> {
    checkSides(this.storage.tracing, rows, columns);
    return new KernelMatrix(this.run(index, rows * columns), columns);
  }

  complex(index: KernelIndex): KernelComplex<D & FloatType> {
    return new KernelComplex(this.floats('complex numbers', index, 2));
  }

  quaternion(index: KernelIndex): KernelQuaternion<D & FloatType> {
    return new KernelQuaternion(this.floats('quaternions', index, 4));
  }

  set(...indexAndValue: unknown[]): void {
    const { tracing, label, dtype, use } = this.storage;
    const { k } = tracing;
    const memory = this.writable();
    const given = indexAndValue.at(-1);
    const parts: readonly unknown[] = given instanceof Compound && !isComplex(dtype) ? given.components : [given];
    const access = new Access(this.storage, 'writes', indexAndValue.slice(0, -1), parts.length);
    const values = parts.map((part) => registerIn(tracing, `${label}.set`, part, dtype));
    const { first, axes } = access;
    use?.writes.push({
      index: first.register,
      width: values.length,
      axes: axes.length > 1 ? axes.map(({ index }) => index.value.register) : [],
      always: tracing.region === tracing.top && !tracing.mayHaveReturned,
    });
    this.guarded(access, () => {
      if (movesWhole(values.length)) k.store(memory, first, k.pack(values), true);
      else values.forEach((value, place) => k.store(memory, first.add(place), value));
    });
  }

  atomicAdd = this.atomic('add');
  atomicSub = this.atomic('sub');
  atomicMin = this.atomic('min');
  atomicMax = this.atomic('max');
  atomicAnd = this.atomic('and');
  atomicOr = this.atomic('or');
  atomicXor = this.atomic('xor');
  atomicExchange = this.atomic('exchange');
  atomicCompareExchange = this.atomic('compareExchange');

  describe(): string {
    return `the array ${this.storage.label}: take an element with get`;
  }

  private atomic(operation: AtomicOperation): (index: unknown, ...operands: unknown[]) => KernelValue<D> {
    return (index, ...operands) => {
      const { tracing, label, dtype, use } = this.storage;
      const { k } = tracing;
      const name = `${label}.atomic${operation[0].toUpperCase()}${operation.slice(1)}`;
      const memory = this.writable();
      if (!isInteger(dtype) || bytesPerElement(dtype) !== 4)
        throw tracing.error(`${name}: atomics work on int32 and uint32, not ${dtype}`, DTypeError);
      if (memory.space === 'private')
        throw tracing.error(`${name}: no other item sees a private array: use get and set`);
      const count = operation === 'compareExchange' ? 2 : 1;
      if (operands.length !== count) {
        throw tracing.error(
          `${name} takes an index, or an array of them, and ${count === 1 ? 'a value' : 'two values'}`,
        );
      }
      const access = new Access(this.storage, 'writes', Array.isArray(index) ? index : [index], 1);
      const [value, expected] = operands.map((operand) => valueOf(tracing, name, operand, dtype)).toReversed();
      if (use) use.read = true;
      const previous = k.variable(k.literal(dtype, 0));
      this.guarded(access, () => previous.set(k.atomic(operation, memory, access.first, value, expected)));
      return new KernelValue(tracing, this.dtype, previous.get());
    };
  }

  private writable(): Memory {
    const { tracing, label, memory, writable, use } = this.storage;
    if (writable) return memory as Memory;
    throw tracing.error(
      use
        ? `${label} is an input, and cannot be written: write to one of the outputs`
        : `${label} cannot be written: use k.private`,
    );
  }

  private guarded({ inRange }: Access, body: () => void): void {
    if (inRange) this.storage.tracing.k.if(inRange, body);
    else body();
  }

  private floats(kind: string, index: unknown, width: number): KernelValue<D & FloatType>[] {
    const { tracing, label, dtype } = this.storage;
    if (isFloat(dtype) || isComplex(dtype)) return this.run(index, width);
    throw tracing.error(`${label} holds ${dtype}, and ${kind} are floats`, DTypeError);
  }

  private run<T extends DType>(index: unknown, width: number): KernelValue<T>[] {
    const { tracing, label, dtype } = this.storage;
    if (isComplex(dtype))
      throw tracing.error(`${label} holds ${dtype}: read one number at a time, with get`, DTypeError);
    return this.load([index], width).map((value) => new KernelValue(tracing, dtype as T, value));
  }

  private load(indices: readonly unknown[], width: number): Value[] {
    const { tracing, dtype, memory, use } = this.storage;
    const { k } = tracing;
    const first = new Access(this.storage, 'reads', indices, width).clamped;
    if (use) use.read = true;
    const each = (element: (place: number) => Value): Value[] =>
      Array.from({ length: width }, (_, place) => element(place));
    if (!('space' in memory)) return each((place) => tableElement(k, dtype, memory, first.add(place)));
    if (!movesWhole(width)) return each((place) => k.load(memory, first.add(place)));
    const whole = k.load(memory, first, width, true);
    return each((place) => whole.lane(place));
  }
}
