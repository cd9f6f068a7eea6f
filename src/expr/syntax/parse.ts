// From text to a tree, by precedence climbing.
import { ParseError, describeValue } from '../../core/errors.ts';
import { type Token, syntaxError, tokenize } from './tokens.ts';
import { type Tree, binding, callTree, depthOver, infixOperators, maxDepth, maxLength, numberTree } from './tree.ts';

/** `withValues` lets `${1}` be a name. */
export function parse(operation: string, text: string, withValues: boolean = false): Tree {
  if (text.length > maxLength) {
    throw new ParseError(`${operation}: the text has ${text.length} characters, and the limit is ${maxLength}`);
  }
  return new Parser(operation, text, tokenize(operation, text, withValues)).whole();
}

class Parser {
  private readonly operation: string;
  private readonly text: string;
  private readonly tokens: readonly Token[];
  private position = 0;
  private nesting = 0;

  constructor(operation: string, text: string, tokens: readonly Token[]) {
    this.operation = operation;
    this.text = text;
    this.tokens = tokens;
  }

  whole(): Tree {
    const tree = this.expression(0);
    if (this.next.kind !== 'end') this.refuseAfterValue('an operator');
    return tree;
  }

  private get next(): Token {
    return this.tokens[this.position];
  }

  private take(symbol: string): boolean {
    const found = this.next.kind === 'symbol' && this.next.text === symbol;
    if (found) this.position++;
    return found;
  }

  private fail(cause: string, at: number = this.next.at): never {
    throw syntaxError(this.operation, this.text, at, cause);
  }

  private refuse(wanted: string, hint: string = ''): never {
    const { kind, text } = this.next;
    this.fail(`${wanted} should come here, not ${kind === 'end' ? 'the end' : describeValue(text)}${hint}`);
  }

  private refuseAfterValue(wanted: string): never {
    const { kind, text } = this.next;
    if (text === '=') this.refuse(wanted, ': compare with ==');
    if (text === '[') this.refuse(wanted, ': index with slice or take');
    this.refuse(wanted, kind === 'name' || kind === 'number' || text === '(' ? ': multiply with *' : '');
  }

  private checkDepth(depth: number, at: number): void {
    if (depth > maxDepth) this.fail(`operations nest past the limit of ${maxDepth}`, at);
  }

  /** Takes every operator that binds at least as tightly as `least`. */
  private expression(least: number): Tree {
    this.checkDepth(++this.nesting, this.next.at);
    let tree = this.operand();
    for (let compared = false; ;) {
      const { kind, text, at } = this.next;
      this.checkDepth(tree.depth, tree.at);
      const [, name, power = -1] = infixOperators.find(([symbol]) => kind === 'symbol' && symbol === text) ?? [];
      if (this.take("'")) {
        tree = callTree('transpose', [tree], at);
      } else if (name && power >= least) {
        if (compared && power === binding.comparison) this.fail('comparisons do not chain: join them with &&');
        compared = power === binding.comparison;
        this.position++;
        tree = callTree(name, [tree, this.expression(power === binding.power ? power : power + 1)], at);
      } else if (least <= binding.choice && this.take('?')) {
        const ifTrue = this.expression(0);
        if (!this.take(':')) this.refuseAfterValue('":"');
        tree = callTree('where', [tree, ifTrue, this.expression(binding.choice)], at);
      } else {
        this.nesting--;
        return tree;
      }
    }
  }

  private operand(): Tree {
    const { kind, text, at } = this.next;
    if (this.take('-')) return callTree('neg', [this.expression(binding.prefix)], at);
    if (this.take('!')) return callTree('not', [this.expression(binding.prefix)], at);
    if (this.take('+')) return this.expression(binding.prefix);
    if (this.take('(')) {
      const inner = this.expression(0);
      if (!this.take(')')) this.refuseAfterValue('")"');
      return inner;
    }
    if (this.take('[')) {
      const args = this.items(']');
      return { kind: 'list', args, at, depth: depthOver(args) };
    }
    if (kind === 'symbol' || kind === 'end') this.refuse('a value');
    this.position++;
    if (kind === 'number') return numberTree(Number(text), at);
    if (kind === 'text') return { kind, value: text.slice(1, -1), at, depth: 1 };
    if (!this.take('(')) return { kind, name: text, at, depth: 1 };
    const options: string[] = [];
    return callTree(text, this.items(')', options), at, options);
  }

  /** Values with commas between them. With `options`, the last may be `name = value`, and their names are put there. */
  private items(closing: string, options?: string[]): Tree[] {
    const items: Tree[] = [];
    while (!this.take(closing)) {
      if (items.length > 0 && !this.take(',')) this.refuseAfterValue(`"," or "${closing}"`);
      if (options && this.next.kind === 'name' && this.tokens[this.position + 1].text === '=') {
        options.push(this.next.text);
        this.position += 2;
      } else if (options?.length) {
        this.refuse('an option, as name = value,');
      }
      items.push(this.expression(0));
    }
    return items;
  }
}
