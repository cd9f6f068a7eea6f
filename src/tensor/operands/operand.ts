// From what a user passed to nodes. Plain numbers, and arrays of them, take their type from the tensors beside them.
import { type DType, isFloat, isInteger, promote } from '../../core/dtype.ts';
import { DTypeError, describeValue } from '../../core/errors.ts';
import { constant } from '../../expr/leaves.ts';
import type { Node } from '../../expr/node.ts';
import { type Data, arrayNode, castData, doesNotFit, fits, readData } from './data.ts';
import { Handle, nodeOf } from './handle.ts';
import { type HostNumber, TracedNumber, activeTrace, exampleOf, numberNode } from './trace.ts';

export type Untyped = HostNumber | Data;
export type Operand = Node | Untyped;

const plainNumbers = new WeakMap<Node, number>();

/** A 0-d node that acts as the number does. It is how numbers arrive in a `jit` function that is inlined outside a trace. */
export function plainNumberNode(value: number): Node {
  const node = constant(value, 'float32');
  plainNumbers.set(node, value);
  return node;
}

export function isHostNumber(operand: unknown): operand is HostNumber {
  return typeof operand === 'number' || operand instanceof TracedNumber;
}

export function isNode(operand: Operand): operand is Node {
  return typeof operand === 'object' && 'operation' in operand;
}

export function operandOf(operation: string, given: unknown): Operand {
  if (typeof given === 'number') return given;
  if (given instanceof Handle) {
    const node = nodeOf(operation, given);
    return (
      activeTrace?.numbers.get(node) ??
      (node.operation.kind === 'constant' ? plainNumbers.get(node) : undefined) ??
      node
    );
  }
  if (typeof given === 'boolean') return constant(Number(given), 'bool');
  const data = readData(operation, given);
  return data.wanted ? arrayNode(castData(operation, data)) : data;
}

/** Whether any of the numbers passes a test, which must not tell apart two numbers of one band. */
export function someValue(operand: Untyped, test: (value: number) => boolean): boolean {
  return isHostNumber(operand) ? test(exampleOf(operand)) : operand.data.some(test);
}

export const isFraction = (value: number): boolean => !Number.isInteger(value);

/** The type in which operands meet, together with a tensor of type `beside` if one is given. */
export function commonType(operation: string, operands: readonly Operand[], beside?: DType): DType {
  let common = beside;
  for (const operand of operands) if (isNode(operand)) common = promote(operation, common ?? 'bool', operand.dtype);
  if (common === undefined || isFloat(common)) return common ?? 'float32';
  for (const operand of operands) {
    if (isNode(operand)) continue;
    if (someValue(operand, isFraction)) return 'float32';
    if (common === 'bool') common = 'int32';
  }
  return common;
}

/** Gives numbers a type. A node keeps its own. */
export function nodeIn(operation: string, operand: Operand, dtype: DType): Node {
  if (isNode(operand)) return operand;
  if (!isHostNumber(operand)) return arrayNode(castData(operation, operand, dtype));
  if (isInteger(dtype) && !fits(exampleOf(operand), dtype)) throw doesNotFit(operation, exampleOf(operand), dtype);
  return numberNode(operand, dtype);
}

/** The node of an operand that stands alone. */
export function nodeFrom(operation: string, given: unknown): Node {
  return given instanceof Handle ? nodeOf(operation, given) : nodeIn(operation, operandOf(operation, given), 'float32');
}

/** The nodes of operands that stand beside each other. */
export function nodesFrom(operation: string, given: readonly unknown[]): Node[] {
  const operands = given.map((value) => operandOf(operation, value));
  const dtype = commonType(operation, operands);
  return operands.map((operand) => nodeIn(operation, operand, dtype));
}

/** The node of a value that is to be stored in a tensor of type `dtype`, which must not be narrower. */
export function storableNode(operation: string, given: unknown, dtype: DType): Node {
  if (dtype === 'bool' && (given === 0 || given === 1)) return constant(given, dtype);
  const operand = operandOf(operation, given);
  const common = commonType(operation, [operand], dtype);
  if (common === dtype) return nodeIn(operation, operand, dtype);
  const what = typeof operand === 'number' ? operand : `a value of type ${common}`;
  throw new DTypeError(`${operation}: ${what} would be narrowed to ${dtype}: convert one side with astype`);
}

/** An option that the host computes with: a number, or under `jit` the tensor that a number arrived as. */
export function hostNumberArgument(operation: string, what: string, given: unknown): HostNumber {
  const operand = given instanceof Handle ? operandOf(operation, given) : given;
  if (isHostNumber(operand)) return operand;
  throw new DTypeError(`${operation}: ${what} is a number, not ${describeValue(given)}`);
}
