// From a tree to text that parses back to it, with no brackets that it does not need.
import { LinfuseError } from '../core/errors.ts';
import { type Call, type Tree, binding, infixOperators, maxLength } from '../expr/syntax/tree.ts';

interface Printed {
  readonly text: string;
  /** How tightly its outermost operator binds. */
  readonly power: number;
}

const atom = Infinity;
/** A derivative shares its subtrees, so that it is small though its text may not be. */
const known = new WeakMap<Tree, Printed>();

export function print(tree: Tree): string {
  return printed(tree).text;
}

function printed(tree: Tree): Printed {
  const result = known.get(tree) ?? printedAnew(tree);
  if (result.text.length > maxLength) {
    throw new LinfuseError(`derivative: its text would pass the limit of ${maxLength} characters: use grad`);
  }
  known.set(tree, result);
  return result;
}

function within(tree: Tree, least: number): string {
  const { text, power } = printed(tree);
  return power < least ? `(${text})` : text;
}

function printedAnew(tree: Tree): Printed {
  switch (tree.kind) {
    case 'number':
      return { text: String(tree.value), power: tree.value < 0 ? binding.prefix : atom };
    case 'name':
      return { text: tree.name, power: atom };
    case 'text':
      return { text: `"${tree.value}"`, power: atom };
    case 'list':
      return { text: `[${tree.args.map(print).join(', ')}]`, power: atom };
    case 'call':
      return (tree.options.length === 0 && asOperator(tree)) || asFunction(tree);
  }
}

function asFunction({ name, args, options }: Call): Printed {
  const firstOption = args.length - options.length;
  const parts = args.map((part, i) => (i < firstOption ? '' : `${options[i - firstOption]} = `) + print(part));
  return { text: `${name}(${parts.join(', ')})`, power: atom };
}

function asOperator({ name, args }: Call): Printed | undefined {
  const [a, b, c] = args;
  const { choice, prefix, postfix } = binding;
  if (args.length === 1 && name === 'transpose') return { text: `${within(a, postfix)}'`, power: postfix };
  if (args.length === 1 && (name === 'neg' || name === 'not')) {
    return { text: (name === 'neg' ? '-' : '!') + within(a, prefix + 1), power: prefix };
  }
  if (args.length === 3 && name === 'where') {
    return { text: `${within(a, choice + 1)} ? ${within(b, choice + 1)} : ${within(c, choice)}`, power: choice };
  }
  const [symbol, , power] = infixOperators.find((operator) => operator[1] === name) ?? [];
  if (args.length !== 2 || power === undefined) return undefined;
  if (power === binding.power) return { text: `${within(a, power + 1)}^${within(b, prefix)}`, power };
  const left = within(a, power === binding.comparison ? power + 1 : power);
  return { text: `${left} ${symbol} ${within(b, power + 1)}`, power };
}
