// The derivatives of the operator table, as trees.
import { type OperatorName, operators } from '../operators.ts';
import { parse } from './parse.ts';
import type { Tree } from './tree.ts';

const parsed = new Map<readonly string[], Tree[]>();

export function isOperator(name: string): name is OperatorName {
  return Object.hasOwn(operators, name);
}

/** The partial derivative by each operand. */
export function partialsOf(name: OperatorName, onComplex: boolean = false): readonly Tree[] {
  const texts = (onComplex && operators[name].complexDerivative) || operators[name].derivative;
  const partials = parsed.get(texts) ?? texts.map((text) => parse(name, text));
  parsed.set(texts, partials);
  return partials;
}

/** An operator that has no public name, in terms of those that have. */
export function spellingOf(name: string): Tree | undefined {
  const text = isOperator(name) ? operators[name].spelled : undefined;
  return text === undefined ? undefined : parse(name, text);
}

/** What a name in a partial derivative stands for, unless it is a constant. */
export function meaningOf<T>(name: string, operands: readonly T[], result: T): T | undefined {
  return name === 'y' ? result : operands[['a', 'b', 'c'].indexOf(name)];
}
