// The functions that a formula may call.
import { isInexact } from '../core/dtype.ts';
import { broadcastShapes } from '../core/shape.ts';
import { convert } from '../expr/elementwise.ts';
import { operators } from '../expr/operators.ts';
import { suggestion } from '../expr/syntax/messages.ts';
import { isOperator } from '../expr/syntax/partials.ts';
import { syntaxError } from '../expr/syntax/tokens.ts';
import { type Tree, subtreesOf } from '../expr/syntax/tree.ts';
import { det } from '../linalg/determinant.ts';
import { inv, solve } from '../linalg/solve.ts';
import * as onTensors from '../tensor/functions/index.ts';
import { nodeFrom, typed } from '../tensor/operands/operand.ts';
import { elementwise } from '../tensor/operations/elementwise.ts';
import { Tensor, type TensorLike } from '../tensor/tensor.ts';

export type FormulaFunction = (...args: unknown[]) => unknown;

/** `value` in the shape that it has beside `other`. Plain numbers also take its float type. */
function broadcastWith(value: TensorLike, other: TensorLike): Tensor {
  const [own, beside] = [value, other].map((operand) => nodeFrom('broadcastWith', operand));
  const takesType = own.weak && isInexact(beside.dtype) && !beside.weak;
  const node = takesType ? typed(convert(own, beside.dtype)) : own;
  return new Tensor(node).broadcastTo(broadcastShapes('broadcastWith', own.shape, beside.shape));
}

/** The derivative of `tanh` is written with it. */
const sech = (x: TensorLike): Tensor => new Tensor(elementwise('sech', x));

/** Other libraries' names for functions, to point from. */
// prettier-ignore
const elsewhere: ReadonlyMap<string, string> = new Map([
  ['ln', 'log'], ['arcsin', 'asin'], ['arccos', 'acos'], ['arctan', 'atan'], ['arctan2', 'atan2'], ['power', 'pow'],
  ['clip', 'clamp'], ['var', 'variance'], ['concatenate', 'concat'], ['avg', 'mean'],
]);

let table: Map<string, FormulaFunction> | undefined;

export function functions(): ReadonlyMap<string, FormulaFunction> {
  if (table) return table;
  const all = { ...onTensors, solve, inv, det, broadcastWith, sech };
  table = new Map(Object.entries(all) as [string, FormulaFunction][]);
  table.delete('fromFunction');
  return table;
}

/** Refuses a call of no function, and an operator with the wrong number of operands. */
export function checkCalls(operation: string, text: string, tree: Tree): void {
  for (const part of subtreesOf(tree)) {
    if (part.kind !== 'call') continue;
    const { name, args, options, at } = part;
    if (!functions().has(name)) {
      const hint = suggestion(elsewhere.get(name) ?? name, functions().keys());
      throw syntaxError(operation, text, at, `there is no function ${name.slice(0, 64)}${hint}`);
    }
    const arity = isOperator(name) ? operators[name].arity : undefined;
    if (arity && (args.length !== arity || options.length > 0)) {
      const given = options.length > 0 ? 'and no option' : `not ${args.length}`;
      throw syntaxError(operation, text, at, `${name} takes ${arity} ${arity === 1 ? 'value' : 'values'}, ${given}`);
    }
  }
}
