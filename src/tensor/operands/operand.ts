// From what a user passed to nodes. Plain numbers, and arrays of them, take their type from the tensors beside them.
import {
  type DType,
  defaultFloat,
  defaultInteger,
  isBool,
  isComplex,
  isFloat,
  isInexact,
  isInteger,
  isLong,
  promote,
} from '../../core/dtype.ts';
import { DTypeError, describeValue } from '../../core/errors.ts';
import { convert } from '../../expr/elementwise.ts';
import { constant } from '../../expr/leaves.ts';
import { type Node, copyOf, createNode } from '../../expr/node.ts';
import { isTaped } from '../../expr/tape.ts';
import { type Data, arrayNode, castData, doesNotFit, fits, readData } from './data.ts';
import { Handle, nodeOf } from './handle.ts';
import { narrowed } from './narrowing.ts';
import { type HostNumber, TracedNumber, activeTrace, exampleOf, numberNode } from './trace.ts';

export type Untyped = HostNumber | Data;
export type Operand = Node | Untyped;

const plainNumbers = new WeakMap<Node, number>();

/** A 0-d node that acts as the number does. It is how numbers arrive in a `jit` function that is inlined outside a trace. */
export function plainNumberNode(value: number): Node {
  const node = constant(value, defaultFloat);
  node.weak = true;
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
  if (typeof given === 'bigint' && Number.isSafeInteger(Number(given))) return Number(given);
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

/** Operands that stand beside each other. A bigint that no number holds is a node, which takes a 64-bit type beside it too. */
export function operandsOf(operation: string, given: readonly unknown[]): Operand[] {
  const operands = given.map((value) => operandOf(operation, value));
  return operands.map((operand, i) => {
    const value = given[i];
    if (typeof value !== 'bigint' || !isNode(operand)) return operand;
    const dtype = commonType(operands.toSpliced(i, 1));
    return isLong(dtype) && fits(value, dtype) ? convert(operand, dtype) : operand;
  });
}

/** Whether any of the numbers passes a test, which may ask only whether one is whole, is negative, or fits `dtype`. */
export function someValue(operand: Untyped, test: (value: number) => boolean, dtype?: DType): boolean {
  return isHostNumber(operand) ? test(exampleOf(operand, dtype)) : operand.data.some(test);
}

export const isFraction = (value: number): boolean => !Number.isInteger(value);

/** Whether an operand has no say in the float type of a result. */
export function isWeak(operand: Operand): boolean {
  return !isNode(operand) || operand.weak || isBool(operand.dtype);
}

/** Marks a float that was computed from these operands alone as weak, if they all are. */
export function weakLike(result: Node, operands: readonly Operand[]): Node {
  if (result.dtype === defaultFloat && operands.every(isWeak)) result.weak = true;
  return result;
}

/** The same values, with a type of their own. */
export function typed(node: Node): Node {
  if (!node.weak) return node;
  const copy =
    node.inputs.length === 0 && !node.value && !isTaped(node)
      ? copyOf(node, [])
      : createNode({ kind: 'alias' }, node.shape, node.dtype, [node]);
  copy.weak = false;
  return copy;
}

/** The type in which operands meet, together with a tensor of type `beside` if one is given. */
export function commonType(operands: readonly Operand[], beside?: DType): DType {
  let common = beside;
  for (const operand of operands) {
    if (isNode(operand) && !operand.weak) common = promote(common ?? 'bool', operand.dtype);
  }
  if (common === undefined || isInexact(common)) return common ?? defaultFloat;
  for (const operand of operands) {
    if (isNode(operand) ? operand.weak : someValue(operand, isFraction)) return defaultFloat;
    if (!isNode(operand) && isBool(common)) common = defaultInteger;
  }
  return common;
}

/** Gives numbers and weak floats a type. Any other node keeps its own. */
export function nodeIn(operation: string, operand: Operand, dtype: DType): Node {
  if (isNode(operand)) return operand.weak && isInexact(dtype) ? convert(operand, dtype) : operand;
  if (!isHostNumber(operand)) return arrayNode(castData(operation, operand, dtype));
  if (isInteger(dtype) && !fits(exampleOf(operand, dtype), dtype))
    throw doesNotFit(operation, exampleOf(operand), dtype);
  return numberNode(operand, dtype);
}

/** The node of an operand that stands alone. */
export function nodeFrom(operation: string, given: unknown): Node {
  return given instanceof Handle
    ? nodeOf(operation, given)
    : nodeIn(operation, operandOf(operation, given), defaultFloat);
}

/** The nodes of operands that stand beside each other. */
export function nodesFrom(operation: string, given: readonly unknown[]): Node[] {
  const operands = operandsOf(operation, given);
  const dtype = commonType(operands);
  return operands.map((operand) => nodeIn(operation, operand, dtype));
}

const kindRankOf = (dtype: DType): number => [isBool, isInteger, isFloat, isComplex].findIndex((is) => is(dtype));

/** A value in the type of the tensor that it is to be stored in. Its own kind must not be higher, as a float is than an integer. One that is first `combined` with the old elements keeps a wider float type. */
export function storableNode(operation: string, given: unknown, dtype: DType, combined: boolean = false): Node {
  if (isBool(dtype) && (given === 0 || given === 1)) return constant(given, dtype);
  const operand = operandOf(operation, given);
  const own = isNode(operand) ? operand.dtype : commonType([operand], dtype);
  const target = combined && isInexact(dtype) ? commonType([operand], dtype) : dtype;
  if (kindRankOf(own) <= kindRankOf(dtype))
    return typed(narrowed(operation, nodeIn(operation, operand, target), target));
  const what = typeof operand === 'number' ? operand : `a value of type ${own}`;
  throw new DTypeError(`${operation}: ${what} would be narrowed to ${dtype}: convert one side with astype`);
}

/** An option that the host computes with: a number, or under `jit` the tensor that a number arrived as. */
export function hostNumberArgument(operation: string, what: string, given: unknown): HostNumber {
  const operand = given instanceof Handle ? operandOf(operation, given) : given;
  if (isHostNumber(operand)) return operand;
  throw new DTypeError(`${operation}: ${what} is a number, not ${describeValue(given)}`);
}
