// A formula as data, and the operators of its text.

/** `at` is the place in the text that an error points to. An operator is a call of the function that it stands for. */
export type Tree = { readonly at: number; readonly depth: number } & (
  | { readonly kind: 'number'; readonly value: number }
  | { readonly kind: 'name'; readonly name: string }
  | { readonly kind: 'text'; readonly value: string }
  | { readonly kind: 'list'; readonly args: readonly Tree[] }
  /** The last arguments have the names in `options`. */
  | {
      readonly kind: 'call';
      readonly name: string;
      readonly args: readonly Tree[];
      readonly options: readonly string[];
    }
);

export type Call = Extract<Tree, { kind: 'call' }>;

export const maxLength = 100_000;
/** Every walk over a tree recurses, so this also bounds the stack. */
export const maxDepth = 500;

export const constants: ReadonlyMap<string, number | boolean> = new Map<string, number | boolean>([
  ['pi', Math.PI],
  ['Infinity', Infinity],
  ['NaN', NaN],
  ['true', true],
  ['false', false],
]);

/** How tightly each kind of operator binds. */
export const binding = { choice: 1, or: 2, and: 3, comparison: 4, sum: 5, product: 6, prefix: 7, power: 8, postfix: 9 };

export const infixOperators: readonly (readonly [symbol: string, name: string, power: number])[] = [
  ['||', 'or', binding.or],
  ['&&', 'and', binding.and],
  ['==', 'eq', binding.comparison],
  ['!=', 'ne', binding.comparison],
  ['<', 'lt', binding.comparison],
  ['<=', 'le', binding.comparison],
  ['>', 'gt', binding.comparison],
  ['>=', 'ge', binding.comparison],
  ['+', 'add', binding.sum],
  ['-', 'sub', binding.sum],
  ['*', 'mul', binding.product],
  ['/', 'div', binding.product],
  ['%', 'mod', binding.product],
  ['@', 'matmul', binding.product],
  ['^', 'pow', binding.power],
];

export function depthOver(args: readonly Tree[]): number {
  return args.reduce((deepest, { depth }) => Math.max(deepest, depth), 0) + 1;
}

export function numberTree(value: number, at: number = 0): Tree {
  return { kind: 'number', value, at, depth: 1 };
}

export function callTree(name: string, args: readonly Tree[], at: number = 0, options: readonly string[] = []): Call {
  return { kind: 'call', name, args, options, at, depth: depthOver(args) };
}

export function isNumber(tree: Tree, value: number): boolean {
  return tree.kind === 'number' && tree.value === value;
}

/** Each subtree once, from left to right. */
export function subtreesOf(tree: Tree, found: Set<Tree> = new Set()): Set<Tree> {
  if (found.has(tree)) return found;
  found.add(tree);
  if ('args' in tree) for (const part of tree.args) subtreesOf(part, found);
  return found;
}

/** The names that need values, in the order in which they first appear. */
export function variablesOf(tree: Tree): string[] {
  const names = [...subtreesOf(tree)].flatMap((part) => (part.kind === 'name' ? [part.name] : []));
  return [...new Set(names)].filter((name) => !constants.has(name));
}
