import { type DType, roundTo } from '../core/dtype.ts';
import { type Shape, scalarShape } from '../core/shape.ts';
import { type Node, type OperationOf, createNode } from './node.ts';

export function constant(value: number, dtype: DType, shape: Shape = scalarShape): Node {
  return createNode({ kind: 'constant', value: roundTo(dtype, value) }, shape, dtype);
}

/** One `int32`, for arithmetic on positions. */
export function int(value: number): Node {
  return constant(value, 'int32');
}

/** The `int32` values 0 to `length` - 1. */
export function indices(length: number): Node {
  return length === 0 ? constant(0, 'int32', [0]) : createNode({ kind: 'index' }, [length], 'int32');
}

/** An array that argument number `slot` will give. */
export function arrayParameter(slot: number, shape: Shape, dtype: DType): Node {
  return createNode({ kind: 'parameter', scalar: false, slot }, shape, dtype);
}

/** The parameter that stands for a node in a trace. */
export function parameterLike(slot: number, { shape, dtype, weak }: Node): Node {
  const parameter = arrayParameter(slot, shape, dtype);
  parameter.weak = weak;
  return parameter;
}

/** A number that argument number `slot` will give. The host rounds it to the type. */
export function scalarParameter(slot: number, dtype: DType, shape: Shape = scalarShape): Node {
  return createNode({ kind: 'parameter', scalar: true, slot }, shape, dtype);
}

/** The value of a constant node. */
export function constantOf({ kind, operation }: Node): number | undefined {
  return kind === 'constant' ? (operation as OperationOf<'constant'>).value : undefined;
}

export function isArrayParameter({ operation }: Node): boolean {
  return operation.kind === 'parameter' && !operation.scalar;
}

/** Whether a node is one number at every element: a constant, or a scalar parameter. */
export function isUniform({ kind, operation }: Node): boolean {
  return kind === 'constant' || (kind === 'parameter' && (operation as OperationOf<'parameter'>).scalar);
}
