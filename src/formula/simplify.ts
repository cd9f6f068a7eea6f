// Builds trees in a tidy form: like terms and like factors are collected, and zeros and ones are gone.
import { type Tree, callTree, isNumber, numberTree } from '../expr/syntax/tree.ts';
import { print } from './print.ts';

/** above / below times each factor to its exponent. The factors are keyed by their text. */
interface Product {
  above: number;
  below: number;
  readonly factors: Map<string, { base: Tree; exponent: number }>;
}

const zero = numberTree(0);
const one = numberTree(1);

function commonDivisor(a: number, b: number): number {
  return b === 0 ? a : commonDivisor(b, a % b);
}

function multiplyInto(product: Product, tree: Tree, exponent: number): Product {
  const [name, [a, b] = []] = tree.kind === 'call' ? [tree.name, tree.args] : [];
  if (tree.kind === 'number') {
    product[exponent > 0 ? 'above' : 'below'] *= tree.value ** Math.abs(exponent);
  } else if (name === 'neg') {
    multiplyInto(multiplyInto(product, numberTree(-1), exponent), a, exponent);
  } else if (name === 'mul' || name === 'div') {
    multiplyInto(multiplyInto(product, a, exponent), b, name === 'mul' ? exponent : -exponent);
  } else if (name === 'pow' && b.kind === 'number' && Number.isInteger(b.value) && Math.abs(b.value * exponent) <= 64) {
    multiplyInto(product, a, exponent * b.value);
  } else {
    const key = print(tree);
    product.factors.set(key, { base: tree, exponent: exponent + (product.factors.get(key)?.exponent ?? 0) });
  }
  return product;
}

export function productOf(tree: Tree): Product {
  return multiplyInto({ above: 1, below: 1, factors: new Map() }, tree, 1);
}

function isNegative({ above, below }: Product): boolean {
  return above * Math.sign(below) < 0;
}

/** The sign goes on the first factor, where it needs no brackets. */
function treeOf(product: Product, negative: boolean = isNegative(product)): Tree {
  const [above, below] = [Math.abs(product.above), Math.abs(product.below)];
  if (above === 0) return zero;
  const shared = Number.isSafeInteger(above) && Number.isSafeInteger(below) ? commonDivisor(above, below) : 1;
  const side = (coefficient: number, sign: number): Tree[] => [
    ...(coefficient === 1 ? [] : [numberTree(coefficient)]),
    ...[...product.factors.values()]
      .filter(({ exponent }) => exponent * sign > 0)
      .sort((a, b) => Number(a.base.kind === 'call') - Number(b.base.kind === 'call'))
      .map(({ base, exponent }) => (exponent === sign ? base : callTree('pow', [base, numberTree(exponent * sign)]))),
  ];
  const times = (a: Tree, b: Tree): Tree => callTree('mul', [a, b]);
  const [first = one, ...rest] = side(above / shared, 1);
  const signed = first.kind === 'number' ? numberTree(-first.value) : callTree('neg', [first]);
  const numerator = rest.reduce(times, negative ? signed : first);
  const denominator = side(below / shared, -1);
  return denominator.length === 0 ? numerator : callTree('div', [numerator, denominator.reduce(times)]);
}

function addInto(terms: Map<string, Product>, tree: Tree, sign: number): Map<string, Product> {
  if (tree.kind === 'call' && (tree.name === 'add' || tree.name === 'sub')) {
    return addInto(addInto(terms, tree.args[0], sign), tree.args[1], tree.name === 'add' ? sign : -sign);
  }
  if (tree.kind === 'call' && tree.name === 'neg') return addInto(terms, tree.args[0], -sign);
  const term = productOf(tree);
  term.above *= sign;
  const powers = [...term.factors].filter(([, { exponent }]) => exponent !== 0);
  const key = JSON.stringify(powers.map(([text, { exponent }]) => `${exponent} ${text}`).sort());
  const like = terms.get(key);
  if (!like) return terms.set(key, term);
  const same = like.below === term.below;
  like.above = same ? like.above + term.above : like.above * term.below + term.above * like.below;
  if (!same) like.below *= term.below;
  return terms;
}

function sumOf(tree: Tree): Tree {
  const terms = [...addInto(new Map(), tree, 1).values()].filter(({ above }) => above !== 0);
  if (terms.length === 0) return zero;
  const [first] = terms.splice(
    Math.max(
      0,
      terms.findIndex((term) => !isNegative(term)),
    ),
    1,
  );
  return terms.reduce(
    (sum, term) => callTree(isNegative(term) ? 'sub' : 'add', [sum, treeOf(term, false)]),
    treeOf(first),
  );
}

/** A call on arguments that are already tidy. */
export function simplified(name: string, ...args: Tree[]): Tree {
  const [a, b, c] = args;
  if (name === 'square') return simplified('pow', a, numberTree(2));
  const tree = callTree(name, args);
  if (name === 'add' || name === 'sub') return sumOf(tree);
  if (name === 'mul' || name === 'div' || name === 'neg' || name === 'pow') return treeOf(productOf(tree));
  if (name === 'log' && isNumber(a, 1)) return zero;
  return name === 'where' && print(b) === print(c) ? b : tree;
}
