// Array maths as text. It is parsed here, and never run as JavaScript.
import { type DType, isComplex } from '../core/dtype.ts';
import { DTypeError, LinfuseError, describeValue } from '../core/errors.ts';
import { refuseSurplus } from '../core/surplus.ts';
import { caretAt, suggestion } from '../expr/syntax/messages.ts';
import { parse } from '../expr/syntax/parse.ts';
import { type Tree, constants, subtreesOf, variablesOf } from '../expr/syntax/tree.ts';
import { isComplexRecord } from '../tensor/operands/data.ts';
import { Tensor, type TensorLike } from '../tensor/tensor.ts';
import { differentiate, notAnalyticIn } from './derivative.ts';
import { evaluateTree } from './evaluate.ts';
import { checkCalls } from './functions.ts';
import { print } from './print.ts';

/** What a name may stand for: a tensor, a number, an array, or on the left of `@` a sparse or structured matrix. */
type Operand = TensorLike | { readonly shape: readonly number[]; matmul(x: never): unknown };

/** A value for each variable of a formula. Other entries are left alone. */
export type FormulaValues = Readonly<Record<string, Operand>>;

/** A parsed formula. Calling it gives a lazy tensor, which fuses like any. */
export interface Formula<D extends DType = DType> {
  <Values extends FormulaValues | (object & { readonly [Name in keyof Values]: Operand })>(values?: Values): Tensor<D>;
  /** The names that need values, in the order in which they first appear. */
  readonly variables: readonly string[];
  /** The simplified derivative by a variable: the rate of change as all its elements grow together. */
  derivative(variable: string): Formula;
  /** Its text. */
  toString(): string;
}

function parsed(operation: string, text: string, withValues: boolean): Tree {
  const tree = parse(operation, text, withValues);
  checkCalls(operation, text, tree);
  return tree;
}

/** Only a record's own entries count, so `constructor` is a name like any other. */
function lookUp(
  operation: string,
  text: string,
  tree: Tree,
  names: readonly string[],
  given: object,
): Map<string, unknown> {
  const values = new Map(
    names.map((name) => [name, Object.hasOwn(given, name) ? Reflect.get(given, name) : undefined]),
  );
  const missing = names.find((name) => values.get(name) === undefined);
  if (missing === undefined) return values;
  const { at } = [...subtreesOf(tree)].find((part) => part.kind === 'name' && part.name === missing) as Tree;
  const unused = Object.keys(given).filter((name) => !values.has(name));
  const hint =
    suggestion(missing, [...unused, ...(missing.length > 1 ? constants.keys() : [])]) ||
    suggestion(
      missing,
      names.filter((name) => values.get(name) !== undefined && name.length > 1),
    ) ||
    (operation === 'math' ? ': put a value in with ${…}' : '');
  throw new LinfuseError(`${operation}: ${missing.slice(0, 64)} has no value${hint}${caretAt(text, at)}`);
}

function onlyForReals(name: string): Error {
  return new DTypeError(`derivative: ${name} of complex values has no derivative as a formula: use grad`);
}

const isComplexValue = (value: unknown): boolean =>
  value instanceof Tensor
    ? isComplex(value.dtype)
    : isComplexRecord(value) || (Array.isArray(value) && value.some(isComplexValue));

/**
 * `inherited` are the variables of the formulas that this one is a derivative of. `notAnalytic` names a function of theirs
 * that limits it to real values.
 */
function formulaOf(operation: string, text: string, inherited: readonly string[], notAnalytic?: string): Formula {
  const tree = parsed(operation, text, false);
  const variables = Object.freeze(variablesOf(tree));
  const evaluate = function (values: object = {}): Tensor {
    refuseSurplus('formula', arguments, 1);
    if (typeof values !== 'object' || values === null || Array.isArray(values)) {
      throw new LinfuseError(`formula: it takes an object with a value for each name, not ${describeValue(values)}`);
    }
    if (notAnalytic && inherited.some((name) => isComplexValue(Reflect.get(values, name))))
      throw onlyForReals(notAnalytic);
    const named = lookUp('formula', text, tree, variables, values);
    return evaluateTree('formula', text, tree, named, operation === 'derivative');
  };
  const derivative = function (variable: string): Formula {
    refuseSurplus('derivative', arguments, 1);
    const known = [...new Set([...inherited, ...variables])];
    if (known.includes(variable)) {
      const limit = notAnalytic ?? notAnalyticIn(tree, variable);
      if (limit && [...subtreesOf(tree)].some((part) => part.kind === 'call' && part.name === 'complex'))
        throw onlyForReals(limit);
      return formulaOf('derivative', print(differentiate(tree, variable)), known, limit);
    }
    const hint = typeof variable === 'string' ? suggestion(variable, known) : '';
    throw new LinfuseError(`derivative: the formula has no variable ${describeValue(variable)}${hint}`);
  };
  const toString = (): string => text;
  return Object.assign(evaluate, {
    variables,
    derivative,
    toString,
    [Symbol.for('nodejs.util.inspect.custom')]: toString,
  });
}

/** Parses text such as `a * exp(-b * t)`, to be called with a value for each name. */
export function formula<D extends DType = DType>(text: string): Formula<NoInfer<D>>;
export function formula(text: string): Formula {
  refuseSurplus('formula', arguments, 1);
  if (typeof text !== 'string') throw new LinfuseError(`formula: it takes text, not ${describeValue(text)}`);
  return formulaOf('formula', text, []);
}

const templates = new WeakMap<object, { text: string; tree: Tree; variables: string[] }>();

/**
 * A formula around its values: math`${A} @ ${x} + 2 * sin(${y}) ^ 2`. A value is never read as part of the text. The compiler
 * cannot read the text either, and takes your word for the type: math<'float32'>`${x} + 1`.
 */
export function math<D extends DType = DType>(strings: TemplateStringsArray, ...values: Operand[]): Tensor<NoInfer<D>>;
export function math(strings: TemplateStringsArray, ...values: Operand[]): Tensor {
  if (!Array.isArray(strings?.raw)) {
    throw new LinfuseError(`math: it is a tag, as in math\`\${x} + 1\`: for text that is a value, use formula`);
  }
  const nameOf = (i: number): string => `\${${i + 1}}`;
  let template = templates.get(strings);
  if (!template) {
    const text = strings.raw.reduce((before, part, i) => before + nameOf(i - 1) + part);
    const tree = parsed('math', text, true);
    template = { text, tree, variables: variablesOf(tree) };
    templates.set(strings, template);
  }
  const { text, tree, variables } = template;
  const named = Object.fromEntries(values.map((value, i) => [nameOf(i), value]));
  return evaluateTree('math', text, tree, lookUp('math', text, tree, variables, named));
}
