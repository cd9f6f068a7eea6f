// From a tree and values to a lazy tensor. Arithmetic on numbers alone stays in numbers, with all their digits.
import { isBool } from '../core/dtype.ts';
import { DTypeError, LinfuseError, describeValue } from '../core/errors.ts';
import { operators } from '../expr/operators.ts';
import { caretAt } from '../expr/syntax/messages.ts';
import { isOperator } from '../expr/syntax/partials.ts';
import { type Call, type Tree, constants } from '../expr/syntax/tree.ts';
import { tensor } from '../tensor/functions/making.ts';
import { nodeFrom } from '../tensor/operands/operand.ts';
import { onNumbers } from '../tensor/operations/elementwise.ts';
import { holdsTensors } from '../tensor/operations/stacking.ts';
import { Tensor, type TensorLike } from '../tensor/tensor.ts';
import { type FormulaFunction, functions } from './functions.ts';
import { longQuotientOf, quotientInRange } from './quotients.ts';

const isTruth = (value: unknown): boolean =>
  typeof value === 'boolean' || (value instanceof Tensor && isBool(value.dtype));

/** An operand that is no tensor but has operations as methods: a sparse or structured matrix. */
function hasOwnMethods(value: unknown): boolean {
  return typeof value === 'object' && value !== null && !(value instanceof Tensor) && 'shape' in value;
}

function ownMethod(name: string, [receiver, ...rest]: readonly unknown[]): unknown {
  if (!hasOwnMethods(receiver)) return undefined;
  const members = receiver as Record<string, unknown>;
  if (name === 'transpose' && rest.length === 0) return members.T;
  return typeof members[name] === 'function' ? members[name](...rest) : undefined;
}

function applied({ name, options }: Call, given: readonly unknown[]): unknown {
  let args = given.slice(0, given.length - options.length);
  if (options.length > 0) args.push(Object.fromEntries(options.map((option, i) => [option, given[args.length + i]])));
  if (isOperator(name) && args.every((value) => typeof value === 'number' || typeof value === 'boolean')) {
    const value = onNumbers(name)?.(...args.map(Number));
    if (value !== undefined) return operators[name].predicate ? value !== 0 : value;
  }
  // Truths count, where tensors of bool would be joined by `or` or refused.
  if ((name === 'add' || name === 'sub' || name === 'neg') && args.every(isTruth)) {
    args = args.map((value) => tensor(value as TensorLike, { dtype: 'int32' }));
  }
  return ownMethod(name, args) ?? (functions().get(name) as FormulaFunction)(...args);
}

/**
 * `values` has every variable of the tree, which was parsed from `text`. In a derivative the simplifier chose the order of
 * the factors, and no user relies on it.
 */
export function evaluateTree(
  operation: string,
  text: string,
  root: Tree,
  values: ReadonlyMap<string, unknown>,
  isDerivative: boolean = false,
): Tensor {
  const allDense = ![...values.values()].some(hasOwnMethods);
  const pointingAt = (tree: Tree, compute: () => unknown): unknown => {
    try {
      return compute();
    } catch (error) {
      if (error instanceof LinfuseError) {
        const { message } = error;
        error.message += caretAt(text, tree.at);
        error.stack = error.stack?.replace(message, () => error.message);
      }
      throw error;
    }
  };
  const valueOf = (tree: Tree): unknown => {
    if (tree.kind === 'name') return constants.get(tree.name) ?? values.get(tree.name);
    if (!('args' in tree)) return tree.value;
    if (tree.kind === 'list') return tree.args.map(valueOf);
    const quotient = isDerivative && allDense ? longQuotientOf(tree) : undefined;
    if (quotient) {
      const bases = quotient.factors.map(({ base }) => valueOf(base));
      return pointingAt(tree, () => quotientInRange(quotient, bases));
    }
    const args = tree.args.map(valueOf);
    return pointingAt(tree, () => applied(tree, args));
  };
  const result = valueOf(root);
  if (result instanceof Tensor) return result.clone();
  if (holdsTensors(result)) return tensor(result as TensorLike);
  if (['number', 'boolean'].includes(typeof result) || Array.isArray(result) || ArrayBuffer.isView(result))
    return new Tensor(nodeFrom(operation, result));
  throw new DTypeError(`${operation}: the formula gives ${describeValue(result)}, not a tensor`);
}
