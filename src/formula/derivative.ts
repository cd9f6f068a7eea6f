// The derivative of a formula by one name: how fast its value changes as every element of that name's value grows.
import { LinfuseError } from '../core/errors.ts';
import { isOperator, meaningOf, partialsOf, spellingOf } from '../expr/syntax/partials.ts';
import {
  type Call,
  type Tree,
  callTree,
  constants,
  isNumber,
  numberTree,
  subtreesOf,
  variablesOf,
} from '../expr/syntax/tree.ts';
import { print } from './print.ts';
import { simplified } from './simplify.ts';

/** Functions that are linear in their first argument, and those that are so in each of their first two. */
// prettier-ignore
const linear = new Set([
  'sum', 'mean', 'trace', 'cumsum', 'transpose', 'reshape', 'flatten', 'flip', 'slice', 'row', 'col', 'diag', 'diagonal',
  'broadcastTo', 'expandDims', 'squeeze', 'roll', 'tile', 'tril', 'triu', 'take', 'takeAlongAxis', 'moveAxis', 'swapAxes',
  'matrixTranspose', 'repeat',
]);
/** Operators that are linear in all their operands together, over the real numbers. */
const ofParts = new Set(['re', 'im', 'conj', 'complex']);
/** Functions whose derivatives, as they are written here, hold only for real operands. */
const notAnalytic = new Set(['abs', 'sign', 'angle', 'norm']);
const bilinear = new Set(['matmul', 'dot', 'outer', 'cross', 'kron', 'convolve', 'tensordot', 'vecdot']);

const zero = numberTree(0);

/** The texts of the parts whose shapes broadcast to the shape of an elementwise tree. */
function shapeSources(
  tree: Tree,
  found: Map<string, Tree> = new Map(),
  seen: Set<Tree> = new Set(),
): Map<string, Tree> {
  if (seen.has(tree) || tree.kind === 'number' || (tree.kind === 'name' && constants.has(tree.name))) return found;
  seen.add(tree);
  if (tree.kind !== 'call' || !isOperator(tree.name)) return found.set(print(tree), tree);
  for (const part of tree.args) shapeSources(part, found, seen);
  return found;
}

/** Simplifying drops operands that only broadcast, and a sum or a product must see them. */
function shapedLike(slope: Tree, model: Tree): Tree {
  const present = shapeSources(slope);
  return [...shapeSources(model)].reduce(
    (shaped, [text, source]) => (present.has(text) ? shaped : callTree('broadcastWith', [shaped, source])),
    slope,
  );
}

/** A partial derivative of the operator table, on the operands of a call. */
function instantiated(partial: Tree, call: Call): Tree {
  if (partial.kind === 'name') return meaningOf(partial.name, call.args, call) ?? partial;
  if (partial.kind !== 'call') return partial;
  const args = partial.args.map((part) => instantiated(part, call));
  const spelling = spellingOf(partial.name);
  return spelling ? instantiated(spelling, callTree(partial.name, args)) : simplified(partial.name, ...args);
}

/** A choice stays outermost, so that the branch not taken cannot bring NaN. */
function chained(partial: Tree, slope: Tree, call: Call): Tree {
  if (partial.kind !== 'call' || partial.name !== 'where') return simplified('mul', instantiated(partial, call), slope);
  const [condition, ...branches] = partial.args;
  return simplified('where', instantiated(condition, call), ...branches.map((branch) => chained(branch, slope, call)));
}

/** The norm divides each term and not their sum, which may overflow. */
function ofNorm({ args, at, options }: Call, slope: Tree): Tree {
  const positional = args.slice(0, args.length - options.length);
  const kept = callTree('norm', [...positional, { kind: 'name', name: 'true', at, depth: 1 }], at, ['keepDims']);
  return callTree('sum', args.with(0, simplified('mul', simplified('div', args[0], kept), slope)), at, options);
}

function ofCall(call: Call, slopes: readonly Tree[]): Tree {
  const { name, args, at, options } = call;
  const sum = (termOf: (slope: Tree, i: number) => Tree): Tree =>
    slopes.reduce((total, slope, i) => (isNumber(slope, 0) ? total : simplified('add', total, termOf(slope, i))), zero);
  if (name === 'where') return simplified('where', args[0], slopes[1], slopes[2]);
  if (name === 'broadcastWith') return slopes[0];
  if (name === 'argmin' || name === 'argmax' || name === 'any' || name === 'all') return zero;
  if (ofParts.has(name)) return callTree(name, slopes, at);
  if (isOperator(name)) return sum((slope, i) => chained(partialsOf(name)[i] ?? zero, slope, call));
  return sum((slope, i) => {
    if (options.includes('skipNaN'))
      throw new LinfuseError('derivative: skipNaN has no derivative as a formula: use grad');
    if (name === 'norm' && i === 0 && !options.includes('ord')) return ofNorm(call, slope);
    if (i < (bilinear.has(name) ? 2 : Number(linear.has(name))) && args[i].kind !== 'list') {
      return callTree(name, args.with(i, shapedLike(slope, args[i])), at, options);
    }
    throw new LinfuseError(`derivative: ${name} has no derivative as a formula: use grad`);
  });
}

/** A function through which the derivative by a variable passes, and which has none as a formula for complex operands. */
export function notAnalyticIn(tree: Tree, variable: string): string | undefined {
  const calls = [...subtreesOf(tree)].filter((part) => part.kind === 'call');
  return calls.find((call) => notAnalytic.has(call.name) && variablesOf(call).includes(variable))?.name;
}

export function differentiate(tree: Tree, variable: string): Tree {
  if (tree.kind === 'name') return numberTree(Number(tree.name === variable));
  if (!('args' in tree)) return zero;
  const slopes = tree.args.map((part) => differentiate(part, variable));
  if (slopes.every((slope) => isNumber(slope, 0))) return zero;
  if (tree.kind === 'list') throw new LinfuseError('derivative: a list has no derivative as a formula: use grad');
  return ofCall(tree, slopes);
}
