import {
  type DType,
  checkDType,
  convertValue,
  defaultFloat,
  inexactOf,
  isBool,
  isComplex,
  isFloat,
  isInexact,
  isInteger,
  kindOf,
  promote,
} from '../../core/dtype.ts';
import { DTypeError } from '../../core/errors.ts';
import { apply, bitcast, convert, ruleOf } from '../../expr/elementwise.ts';
import { constant, constantOf } from '../../expr/leaves.ts';
import type { Node } from '../../expr/node.ts';
import { type Operator, type OperatorName, operators } from '../../expr/operators.ts';
import { fits } from '../operands/data.ts';
import { Handle } from '../operands/handle.ts';
import {
  type Operand,
  commonType,
  isComplexOperand,
  isFraction,
  isHostNumber,
  isNode,
  nodeBeside,
  nodeFrom,
  nodeIn,
  operandOf,
  intoOperands,
  plainNumberNode,
  someValue,
  typed,
  weakLike,
} from '../operands/operand.ts';
import { type HostNumber, activeRecording, derive, exampleOf, numberNode } from '../operands/trace.ts';
import { applyNotingRoots } from './squared-roots.ts';

function flooredRemainder(a: number, b: number): number {
  const rest = a % b;
  return rest !== 0 && rest < 0 !== b < 0 ? rest + b : rest;
}

/** What steps and rates are computed with, beyond the operators that fold. */
const hostOperators: Partial<Record<OperatorName, Operator['fold']>> = {
  pow: (_, a, b) => (a === 1 || (a === -1 && Math.abs(b) === Infinity) ? 1 : a ** b),
  mod: (_, a, b) => flooredRemainder(a, b),
  floorDiv: (_, a, b) => (b === 0 ? a / b : Math.round((a - flooredRemainder(a, b)) / b)),
};

/** An operator on plain numbers, with all their digits, if JavaScript has its equal. A predicate gives 0 or 1. */
export function onNumbers(name: OperatorName): ((...numbers: number[]) => number) | undefined {
  const { typing, fold = hostOperators[name] } = operators[name];
  if (typing === 'bits' || typing === 'integer' || typing === 'logical') return undefined;
  return fold?.('float64', 1, 1, 1) === undefined ? undefined : (a, b, c) => Number(fold('float64', a, b, c));
}

/** Under `jit`, arithmetic on numbers alone is done by the host, so its result is a plain number too, with all its digits. */
function onHost(name: OperatorName, numbers: readonly HostNumber[]): Node | undefined {
  const compute = onNumbers(name);
  if (!compute) return undefined;
  const result = derive(numbers, compute);
  if (operators[name].predicate) return numberNode(result, 'bool');
  return typeof result === 'number' ? plainNumberNode(result) : activeRecording?.untypedNode(result);
}

/** Under `jit`, the host also computes the two values of a mask's arithmetic with numbers, such as `mask.div(share)`. */
function choiceOnHost(name: OperatorName, operands: readonly Operand[], dtype: DType): Node | undefined {
  if (!activeRecording || dtype !== defaultFloat || operators[name].predicate || operators[name].conditional)
    return undefined;
  const [mask, ...others] = operands.filter((operand) => !isHostNumber(operand));
  const compute = mask && others.length === 0 && isNode(mask) && isBool(mask.dtype) && onNumbers(name);
  if (!compute) return undefined;
  const valueIf = (truth: number): Node =>
    numberNode(
      derive(
        operands.map((operand) => (isHostNumber(operand) ? operand : truth)),
        compute,
      ),
      dtype,
    );
  return weakLike(apply('where', mask, valueIf(1), valueIf(0)), []);
}

/** The whole number that an integer compares with as it does with a fraction: on the left, and on the right. */
const wholeBounds: Partial<Record<OperatorName, readonly ((value: number) => number)[]>> = {
  gt: [Math.ceil, Math.floor],
  le: [Math.ceil, Math.floor],
  lt: [Math.floor, Math.ceil],
  ge: [Math.floor, Math.ceil],
};

/** The number that stands for another beside integers, on one side of a comparison. NaN equals none. */
function wholeBound(name: OperatorName, operand: Operand, side: number): Operand {
  if (typeof operand !== 'number' || Number.isInteger(operand)) return operand;
  return wholeBounds[name]?.[side](operand) ?? NaN;
}

/** A comparison needs no common type for a whole number out of range: it is beyond every element. */
function comparedNode(name: OperatorName, operand: Operand, dtype: DType): Node {
  if (isNode(operand) || !someValue(operand, (value) => !fits(value, dtype), dtype))
    return nodeIn(name, operand, dtype);
  return isHostNumber(operand) ? constant(exampleOf(operand) * Infinity, 'float32') : nodeIn(name, operand, 'float64');
}

/** Integers compare exactly, with any number and with integers of any type. */
function compareIntegers(name: OperatorName, operands: readonly Operand[]): Node | undefined {
  const types = operands.filter(isNode).map(({ dtype }) => dtype);
  if (operands.length !== 2 || types.length === 0 || !types.every(isInteger)) return undefined;
  if (types.length === 1) {
    const bounds = operands.map((operand, side) => wholeBound(name, operand, side));
    if (bounds.some((bound) => typeof bound !== 'number' && !isNode(bound) && someValue(bound, isFraction)))
      return undefined;
    return apply(name, ...bounds.map((bound) => comparedNode(name, bound, types[0])));
  }
  if (isInteger(promote(types[0], types[1]))) return undefined;
  // No type holds both a negative integer and every `uint64`.
  const nodes = operands as Node[];
  const signed = nodes.find(({ dtype }) => kindOf(dtype) === 'signed') as Node;
  const ifNegative = apply(name, ...nodes.map((node) => constant(node === signed ? -1 : 0, 'int32')));
  const otherwise = apply(name, ...nodes.map((node) => convert(node, 'uint64')));
  return apply('where', apply('lt', signed, constant(0, signed.dtype)), ifNegative, otherwise);
}

function typeForNumbers(name: OperatorName, operands: readonly Operand[]): DType {
  const { typing, conditional } = ruleOf(name);
  if (typing === 'logical') return 'bool';
  if (typing === 'float') return inexactOf(commonType(operands.filter(isNode)));
  const beside = typing === 'bits' || typing === 'integer' ? 'bool' : undefined;
  return commonType(conditional ? operands.slice(1) : operands, beside);
}

function checkIntegerPower(exponent: Operand): void {
  if (isNode(exponent) ? (constantOf(exponent) ?? 0) < 0 : someValue(exponent, (value) => value < 0)) {
    throw new DTypeError("pow: an integer has no negative power: convert it with astype('float64')");
  }
}

/** The real float type of all the tensors among the operands from `first` on, if they have one and the others are plain numbers. */
function soleFloatOf(operands: readonly Operand[], first: number): DType | undefined {
  let dtype: DType | undefined;
  for (let i = first; i < operands.length; i++) {
    const operand = operands[i];
    if (typeof operand === 'number') continue;
    if (!isNode(operand) || operand.weak || operand.dtype !== (dtype ??= operand.dtype)) return undefined;
  }
  return dtype && isFloat(dtype) ? dtype : undefined;
}

/** An operator of the table, on whatever a user passed. */
export function elementwise(name: OperatorName, ...given: unknown[]): Node {
  const hasTensor = given.some(isHandle);
  const operands = intoOperands(name, given);
  const rule = ruleOf(name);
  const { conditional, typing } = rule;
  // The usual case, on which no rule for weak floats or integers bears.
  const float =
    (!conditional || isNode(operands[0])) && typing !== 'logical' && soleFloatOf(operands, conditional ? 1 : 0);
  if (!float) return withMixedTypes(name, operands, hasTensor);
  for (let i = 0; i < operands.length; i++)
    if (typeof operands[i] === 'number') operands[i] = constant(operands[i] as number, float);
  return applyNotingRoots(name, operands as Node[], rule);
}

const isHandle = (value: unknown): boolean => value instanceof Handle;

function withMixedTypes(name: OperatorName, operands: readonly Operand[], hasTensor: boolean): Node {
  const { conditional, predicate } = ruleOf(name);
  const computed =
    (operands.every(isHostNumber) && hasTensor && onHost(name, operands)) ||
    (predicate && compareIntegers(name, operands));
  if (computed) return computed;
  const dtype = typeForNumbers(name, operands);
  const choice = choiceOnHost(name, operands, dtype);
  if (choice) return choice;
  if (name === 'pow' && !isInexact(dtype)) checkIntegerPower(operands[1]);
  const toNode = predicate && isInteger(dtype) ? comparedNode : nodeBeside;
  const nodes = operands.map((operand, i) => toNode(name, operand, conditional && i === 0 ? 'bool' : dtype));
  return weakLike(applyNotingRoots(name, nodes), conditional ? operands.slice(1) : operands);
}

/** Numbers are converted from all their digits. */
export function convertTo(given: unknown, wanted: unknown): Node {
  const dtype = checkDType('astype', wanted);
  const operand = operandOf('astype', given);
  if (isComplexOperand(operand)) {
    if (isComplex(dtype) || isBool(dtype)) return typed(convert(operand, dtype));
    throw new DTypeError(
      `astype: ${dtype} would drop the imaginary parts of ${operand.dtype}: take .re or abs(), or name a complex type`,
    );
  }
  if (!isHostNumber(operand))
    return typed(convert(nodeIn('astype', operand, isInexact(dtype) ? dtype : 'float64'), dtype));
  const converted = derive([operand], (value) => convertValue(value, 'float64', dtype));
  return numberNode(converted, dtype);
}

export function bitcastTo(given: unknown, wanted: unknown): Node {
  return typed(bitcast(nodeFrom('bitcast', given), checkDType('bitcast', wanted)));
}

export function clamped(x: unknown, low: unknown, high: unknown): Node {
  if (low !== undefined && high !== undefined) return elementwise('clamp', x, low, high);
  return low === undefined && high === undefined
    ? elementwise('clamp', x, x, x)
    : elementwise(low === undefined ? 'minimum' : 'maximum', x, low ?? high);
}
