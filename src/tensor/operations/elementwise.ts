import { type DType, checkDType, convertValue, isFloat, isInteger } from '../../core/dtype.ts';
import { DTypeError } from '../../core/errors.ts';
import { convert } from '../../expr/elementwise.ts';
import { constant, constantOf } from '../../expr/leaves.ts';
import type { Node } from '../../expr/node.ts';
import { type Operator, type OperatorName, operators } from '../../expr/operators.ts';
import { fits } from '../operands/data.ts';
import {
  type Operand,
  commonType,
  isHostNumber,
  isNode,
  nodeIn,
  operandOf,
  plainNumberNode,
  someValue,
} from '../operands/operand.ts';
import { type HostNumber, activeTrace, derive, exampleOf, numberNode } from '../operands/trace.ts';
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
  return typeof result === 'number' ? plainNumberNode(result) : activeTrace?.untypedNode(result);
}

/** A comparison needs no common type for a whole number out of range: it is beyond every element. */
function comparedNode(name: OperatorName, operand: Operand, dtype: DType): Node {
  if (isNode(operand) || !someValue(operand, (value) => !fits(value, dtype))) return nodeIn(name, operand, dtype);
  return isHostNumber(operand) ? constant(exampleOf(operand) * Infinity, 'float32') : nodeIn(name, operand, 'float64');
}

function typeForNumbers(name: OperatorName, operands: readonly Operand[]): DType {
  const { typing, conditional } = operators[name];
  if (typing === 'logical') return 'bool';
  if (typing === 'float') {
    return operands.some((operand) => isNode(operand) && operand.dtype === 'float64') ? 'float64' : 'float32';
  }
  const beside = typing === 'bits' || typing === 'integer' ? 'bool' : undefined;
  return commonType(name, conditional ? operands.slice(1) : operands, beside);
}

function checkIntegerPower(exponent: Operand): void {
  if (isNode(exponent) ? (constantOf(exponent) ?? 0) < 0 : someValue(exponent, (value) => value < 0)) {
    throw new DTypeError("pow: an integer has no negative power: convert it with astype('float32')");
  }
}

/** An operator of the table, on whatever a user passed. */
export function elementwise(name: OperatorName, ...given: unknown[]): Node {
  const operands = given.map((value) => operandOf(name, value));
  const computed =
    operands.every(isHostNumber) && given.some((value) => typeof value !== 'number') && onHost(name, operands);
  if (computed) return computed;
  const { conditional, predicate } = operators[name];
  const dtype = typeForNumbers(name, operands);
  if (name === 'pow' && !isFloat(dtype)) checkIntegerPower(operands[1]);
  const toNode = predicate && isInteger(dtype) ? comparedNode : nodeIn;
  const nodes = operands.map((operand, i) => toNode(name, operand, conditional && i === 0 ? 'bool' : dtype));
  return applyNotingRoots(name, nodes);
}

/** Numbers are converted from all their digits. */
export function convertTo(given: unknown, wanted: unknown): Node {
  const dtype = checkDType('astype', wanted);
  const operand = operandOf('astype', given);
  if (!isHostNumber(operand)) return convert(nodeIn('astype', operand, isFloat(dtype) ? dtype : 'float64'), dtype);
  const converted = derive([operand], (value) => convertValue(value, 'float64', dtype));
  return numberNode(converted, dtype);
}
