// Kernels whose arguments have names, as libraries write them.
import { type DType, computeTypeOf } from '../core/dtype.ts';
import { Builder } from './builder.ts';
import type { AtomicOperation, Kernel, Memory } from './ir.ts';
import type { Operand, Value } from './value.ts';

/** An array of a kernel under construction. Nothing checks its indices. */
export class KernelArray {
  readonly builder: Builder;
  readonly memory: Memory;
  readonly dtype: DType;

  constructor(builder: Builder, memory: Memory, dtype: DType) {
    this.builder = builder;
    this.memory = memory;
    this.dtype = dtype;
  }

  /** As the builder's `load`. */
  get(index: Operand, lanes?: number, aligned?: boolean): Value {
    return this.builder.load(this.memory, this.typed(index, 'int32'), lanes, aligned);
  }

  set(index: Operand, value: Operand, aligned?: boolean): void {
    this.builder.store(this.memory, this.typed(index, 'int32'), this.typed(value, this.dtype), aligned);
  }

  atomic(operation: AtomicOperation, index: Operand, value: Operand): Value {
    return this.builder.atomic(operation, this.memory, this.typed(index, 'int32'), this.typed(value, this.dtype));
  }

  private typed(operand: Operand, dtype: DType): Value {
    if (typeof operand === 'number') return this.builder.literal(dtype, operand);
    if (operand.dtype !== computeTypeOf(dtype))
      throw new TypeError(`an array needs ${dtype} here, not ${operand.dtype}`);
    return operand;
  }
}

export function localArray(k: Builder, dtype: DType, length: number): KernelArray {
  return new KernelArray(k, k.local(dtype, length), dtype);
}

export function privateArray(k: Builder, dtype: DType, length: number): KernelArray {
  return new KernelArray(k, k.private(dtype, length), dtype);
}

interface KernelSignature<Read extends string, Written extends string, Scalar extends string> {
  readonly reads?: Readonly<Record<Read, DType>>;
  /** These may be read too. */
  readonly writes: Readonly<Record<Written, DType>>;
  readonly scalars?: Readonly<Record<Scalar, DType>>;
  readonly groupSize: number;
}

/** Declares `int32` scalars. */
export function integers<Name extends string>(...names: Name[]): Record<Name, DType> {
  return Object.fromEntries(names.map((name) => [name, 'int32'])) as Record<Name, DType>;
}

/** A kernel, and the names of its buffers and scalars in their order. */
export interface NamedKernel<Array extends string, Scalar extends string> {
  readonly kernel: Kernel;
  readonly arrays: readonly Array[];
  readonly scalars: readonly Scalar[];
}

export function writeKernel<Written extends string, Read extends string = never, Scalar extends string = never>(
  { reads, writes, scalars, groupSize }: KernelSignature<Read, Written, Scalar>,
  body: (k: Builder, named: Record<Read | Written, KernelArray> & Record<Scalar, Value>) => void,
): NamedKernel<Read | Written, Scalar> {
  const k = new Builder();
  const declare = (types: Readonly<Record<string, DType>>, written: boolean): [string, KernelArray][] =>
    Object.entries(types).map(([name, dtype]) => [name, new KernelArray(k, k.buffer(dtype, written), dtype)]);
  const arrays = [...declare(reads ?? {}, false), ...declare(writes, true)];
  const numbers = Object.entries<DType>(scalars ?? {}).map(([name, dtype]) => [name, k.scalar(dtype)] as const);
  body(k, Object.fromEntries([...arrays, ...numbers]) as Parameters<typeof body>[1]);
  return {
    kernel: k.finish(groupSize),
    arrays: arrays.map(([name]) => name as Read | Written),
    scalars: numbers.map(([name]) => name as Scalar),
  };
}
