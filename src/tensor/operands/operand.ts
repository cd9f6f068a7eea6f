// From what a user passed to nodes. Plain numbers, and arrays of them, take their type from the tensors beside them.
import {
  type DType,
  checkReal,
  complexOf,
  computeTypeOf,
  defaultFloat,
  defaultInteger,
  inexactOf,
  isBool,
  isComplex,
  isFloat,
  isInexact,
  isInteger,
  isLong,
  operandTypeOf,
  partOf,
  promote,
} from '../../core/dtype.ts';
import { DTypeError, describeValue } from '../../core/errors.ts';
import { apply, convert, inPrecisionOf } from '../../expr/elementwise.ts';
import { constant, isUniform } from '../../expr/leaves.ts';
import { type Node, copyOf, createNode } from '../../expr/node.ts';
import { isTaped } from '../../expr/tape.ts';
import { type Data, arrayNode, castData, doesNotFit, fits, isComplexRecord, readData } from './data.ts';
import { Handle, nodeOf } from './handle.ts';
import { narrowed } from './narrowing.ts';
import { type HostNumber, TracedNumber, activeRecording, exampleOf, numberNode } from './trace.ts';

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
  if (given instanceof Handle) {
    const node = nodeOf(operation, given);
    return (
      activeRecording?.numbers.get(node) ?? (node.kind === 'constant' ? plainNumbers.get(node) : undefined) ?? node
    );
  }
  return plainOperandOf(operation, given);
}

function plainOperandOf(operation: string, given: unknown): Operand {
  if (typeof given === 'bigint' && Number.isSafeInteger(Number(given))) return Number(given);
  if (typeof given === 'boolean') return constant(Number(given), 'bool');
  if (isComplexRecord(given)) return complexNode(operation, given.re, given.im);
  const data = readData(operation, given, true);
  if (data.imaginary) return weakLike(arrayNode(castData(operation, data)), []);
  return data.wanted ? arrayNode(castData(operation, data)) : data;
}

/** Operands that stand beside each other. A bigint that no number holds is a node, which takes a 64-bit type beside it too. */
export function operandsOf(operation: string, given: readonly unknown[]): Operand[] {
  return intoOperands(operation, given.slice());
}

/** As `operandsOf`, for a list that it may overwrite. */
export function intoOperands(operation: string, given: unknown[]): Operand[] {
  for (let i = 0; i < given.length; i++) if (typeof given[i] === 'bigint') return withLongTypes(operation, given);
  for (let i = 0; i < given.length; i++) given[i] = operandOf(operation, given[i]);
  return given as Operand[];
}

function withLongTypes(operation: string, given: readonly unknown[]): Operand[] {
  const operands = given.map((value) => operandOf(operation, value));
  return operands.map((operand, i) => {
    const value = given[i];
    if (typeof value !== 'bigint' || !isNode(operand)) return operand;
    const dtype = commonType(operands.toSpliced(i, 1));
    return isLong(dtype) && fits(value, dtype) ? convert(operand, dtype) : operand;
  });
}

/** The complex numbers with these real operands as their parts, which broadcast. */
export function complexNode(operation: string, re: unknown, im: unknown): Node {
  const operands = [re, im].map((part) => operandOf(operation, part));
  const common = commonType(operands);
  checkReal(operation, common);
  const dtype = computeTypeOf(inexactOf(common));
  return weakLike(apply('complex', ...operands.map((part) => nodeIn(operation, part, dtype))), operands);
}

export function isComplexOperand(operand: Operand): operand is Node {
  return isNode(operand) && isComplex(operand.dtype);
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
  if (partOf(result.dtype) === defaultFloat && operands.every(isWeak)) result.weak = true;
  return result;
}

/** The same values, with a type of their own. */
export function typed(node: Node): Node {
  if (!node.weak) return node;
  const copy =
    isUniform(node) && !isTaped(node)
      ? copyOf(node, [])
      : createNode({ kind: 'alias' }, node.shape, node.dtype, [node]);
  copy.weak = false;
  return copy;
}

/** The type in which operands meet, together with a tensor of type `beside` if one is given. */
export function commonType(operands: readonly Operand[], beside?: DType): DType {
  let common = beside;
  let hasWeakComplex = false;
  for (let i = 0; i < operands.length; i++) {
    const operand = operands[i];
    if (isNode(operand) && !operand.weak) common = promote(common ?? 'bool', operand.dtype);
    else hasWeakComplex ||= isComplexOperand(operand);
  }
  if (hasWeakComplex) return complexOf(inexactOf(common ?? defaultFloat));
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

/** As `nodeIn`, but a real operand stays real beside complex ones. */
export function nodeBeside(operation: string, operand: Operand, dtype: DType): Node {
  return nodeIn(operation, operand, isComplexOperand(operand) ? dtype : partOf(dtype));
}

/** The node of an operand that stands alone. Plain numbers give a weak float. */
export function nodeFrom(operation: string, given: unknown): Node {
  if (given instanceof Handle) return nodeOf(operation, given);
  const operand = operandOf(operation, given);
  return isNode(operand) ? operand : weakLike(nodeIn(operation, operand, defaultFloat), [operand]);
}

/** The nodes of operands that stand beside each other. */
export function nodesFrom(operation: string, given: readonly unknown[]): Node[] {
  return intoNodes(operation, given.slice());
}

/** As `nodesFrom`, for a list that it may overwrite. */
export function intoNodes(operation: string, given: unknown[]): Node[] {
  const operands = intoOperands(operation, given);
  return operands.every(hasOwnType) ? operands : withTypes(operation, operands);
}

const hasOwnType = (operand: Operand): operand is Node => isNode(operand) && !isWeak(operand);

function withTypes(operation: string, operands: Operand[]): Node[] {
  const dtype = commonType(operands);
  const areWeak = operands.every(isWeak);
  for (let i = 0; i < operands.length; i++) {
    const node = nodeBeside(operation, operands[i], dtype);
    operands[i] = areWeak ? weakLike(node, []) : node;
  }
  return operands as Node[];
}

/** Operands in the precision in which they meet, at least that of `float32`. Real ones stay real. `beside` is as for `commonType`. */
export function inexactNodes(operation: string, given: readonly unknown[], beside?: DType): Node[] {
  const operands = given.slice() as Operand[];
  for (let i = 0; i < given.length; i++) operands[i] = operandOf(operation, given[i]);
  const dtype = computeTypeOf(inexactOf(commonType(operands, beside)));
  for (let i = 0; i < given.length; i++)
    operands[i] = typed(inPrecisionOf(nodeBeside(operation, operands[i], dtype), dtype));
  return operands as Node[];
}

/** As `inexactNodes`, for a library that has no meaning for complex operands. */
export function realNodes(operation: string, given: readonly unknown[], beside?: DType): Node[] {
  const nodes = inexactNodes(operation, given, beside);
  for (const { dtype } of nodes) checkReal(operation, dtype);
  return nodes;
}

const kindRankOf = (dtype: DType): number => (isBool(dtype) ? 0 : isInteger(dtype) ? 1 : isFloat(dtype) ? 2 : 3);

/** A value in the type of the tensor that it is to be stored in. Its own kind must not be higher, as a float is than an integer. One that is first `combined` with the old elements keeps a wider float type. */
export function storableNode(operation: string, given: unknown, dtype: DType, combined: boolean = false): Node {
  if (isBool(dtype) && (given === 0 || given === 1)) return constant(given, dtype);
  const operand = operandOf(operation, given);
  if (isNode(operand) && operand.dtype === dtype) return typed(operand);
  const own = isNode(operand) ? operand.dtype : commonType([operand], dtype);
  const target =
    combined && isInexact(dtype) ? operandTypeOf(commonType([operand], dtype), [operand].filter(isNode)) : dtype;
  // A real factor or divisor acts on each part of a complex tensor.
  const kept = combined && !isComplexOperand(operand) ? partOf(target) : target;
  if (kindRankOf(own) <= kindRankOf(dtype)) return typed(narrowed(operation, nodeIn(operation, operand, kept), kept));
  const what = typeof operand === 'number' ? operand : `a value of type ${own}`;
  throw new DTypeError(
    `${operation}: ${what} would be narrowed to ${dtype}: ${isComplex(own) ? 'pass .re, or make the target complex' : 'convert one side with astype'}`,
  );
}

/** An option that the host computes with: a number, or under `jit` the tensor that a number arrived as. */
export function hostNumberArgument(operation: string, what: string, given: unknown): HostNumber {
  const operand = given instanceof Handle ? operandOf(operation, given) : given;
  if (isHostNumber(operand)) return operand;
  throw new DTypeError(`${operation}: ${what} is a number, not ${describeValue(given)}`);
}
