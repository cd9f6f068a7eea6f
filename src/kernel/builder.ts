import {
  type DType,
  complexOf,
  computeTypeOf,
  isBool,
  isComplex,
  isFloat,
  isInexact,
  isInteger,
  isLong,
  kindOf,
  rangeOf,
  roundTo,
} from '../core/dtype.ts';
import {
  type AtomicOperation,
  type Block,
  type Expression,
  type Fence,
  type Instruction,
  type Kernel,
  type KernelFunction,
  type MathsFunction,
  type Memory,
  type Register,
  type Statement,
  usesOf,
} from './ir.ts';
import { expressionKey } from './key.ts';
import { type Operand, Value } from './value.ts';

/** A block under construction. */
export interface Scope {
  readonly parent: Scope | undefined;
  readonly depth: number;
  /** The body of an `if`, or what follows a `break` or a `return`: what it guards must not move out of it. */
  guarded: boolean;
  /** The body of a `for` or a `loop`. */
  readonly repeats: boolean;
  readonly statements: Statement[];
  readonly values: Map<string, Value>;
}

export interface Variable {
  get(): Value;
  set(value: Operand): void;
}

const isNumeric = (dtype: DType): boolean => dtype !== 'bool';
const isReal = (dtype: DType): boolean => isInteger(dtype) || isFloat(dtype);
const isUnsigned = (dtype: DType): boolean => kindOf(dtype) === 'unsigned';

// prettier-ignore
const accepts: Record<Exclude<Instruction, 'select'>, (dtype: DType) => boolean> = {
  add: isNumeric, sub: isNumeric, mul: isNumeric, mad: isNumeric, neg: isNumeric, abs: isReal,
  minimum: isNumeric, maximum: isNumeric, eq: isNumeric, ne: isNumeric, lt: isNumeric, le: isNumeric,
  div: isInexact, sqrt: isInexact, round: isInexact, isNaN: isInexact,
  rsqrt: isFloat, floor: isFloat, ceil: isFloat, trunc: isFloat,
  quotient: isUnsigned, remainder: isUnsigned,
  bitAnd: isInteger, bitOr: isInteger, bitXor: isInteger, shiftLeft: isInteger, shiftRight: isInteger,
  and: isBool, or: isBool, xor: isBool, not: isBool,
};

export const realOnly: ReadonlySet<MathsFunction> = new Set(['cbrt', 'erf', 'erfc', 'gelu', 'atan2', 'hypot', 'fmod']);

const comparisons: ReadonlySet<Instruction> = new Set(['eq', 'ne', 'lt', 'le', 'isNaN']);

/**
 * Writes kernel IR. A pure expression is defined once, and outside every loop that it does not depend on, so callers
 * need not share or hoist anything themselves. What nothing uses is dropped at the end.
 */
export class Builder {
  private readonly root = openScope(undefined, false);
  private current = this.root;
  private registers = 0;
  private readonly buffers: { dtype: DType; written: boolean }[] = [];
  private readonly scalars: DType[] = [];
  private readonly locals: { dtype: DType; length: number }[] = [];
  private readonly privates: { dtype: DType; length: number }[] = [];

  /** Builds a pure function of scalars. */
  static function(
    name: string,
    types: readonly DType[],
    body: (k: Builder, ...parameters: Value[]) => Value | readonly Value[],
  ): KernelFunction {
    const k = new Builder();
    const parameters = types.map((dtype) => new Value(k, k.register(dtype, 1), k.root));
    const results = registersOf([body(k, ...parameters)].flat());
    const block = withoutUnused(k.root.statements, new Set(results));
    return { name, parameters: parameters.map((value) => value.register), privates: k.privates, body: block, results };
  }

  finish(groupSize: number): Kernel {
    const { buffers, scalars, locals, privates } = this;
    return { buffers, scalars, locals, privates, groupSize, body: withoutUnused(this.root.statements, new Set()) };
  }

  /** The block that statements are going to. */
  get scope(): Scope {
    return this.current;
  }

  buffer(dtype: DType, written: boolean): Memory {
    return { space: 'buffer', index: this.buffers.push({ dtype, written }) - 1 };
  }

  local(dtype: DType, length: number): Memory {
    return { space: 'local', index: this.locals.push({ dtype: computeTypeOf(dtype), length }) - 1 };
  }

  private(dtype: DType, length: number): Memory {
    return { space: 'private', index: this.privates.push({ dtype: computeTypeOf(dtype), length }) - 1 };
  }

  /** A new scalar argument. */
  scalar(dtype: DType): Value {
    return this.define(this.root, dtype, 1, { kind: 'scalar', index: this.scalars.push(computeTypeOf(dtype)) - 1 });
  }

  id(of: 'global' | 'local' | 'group'): Value {
    return this.pure('int32', 1, { kind: 'id', of }, []);
  }

  literal(dtype: DType, value: number, lanes: number = 1): Value {
    return this.pure(dtype, lanes, { kind: 'literal', value: literalOf(dtype, value) }, []);
  }

  instruction(name: Exclude<Instruction, 'select'>, ...given: Operand[]): Value {
    const operands = this.unify(name, given, 1);
    const { dtype, lanes } = operands[0];
    if (!accepts[name](dtype)) throw new TypeError(`${name} does not take ${dtype}`);
    const folded = dtype === 'int32' ? this.foldIndex(name, operands) : undefined;
    if (folded) return folded;
    const expression: Expression = { kind: 'instruction', name, operands: registersOf(operands) };
    return this.pure(comparisons.has(name) ? 'bool' : dtype, lanes, expression, operands);
  }

  select(condition: Value, ifTrue: Operand, ifFalse: Operand): Value {
    if (condition.dtype !== 'bool') throw new TypeError(`select takes a bool condition, not ${condition.dtype}`);
    const branches = this.unify('select', [ifTrue, ifFalse], condition.lanes);
    const { dtype, lanes } = branches[0];
    const operands = [condition.splat(lanes), ...branches];
    return this.pure(dtype, lanes, { kind: 'instruction', name: 'select', operands: registersOf(operands) }, operands);
  }

  maths(name: MathsFunction, ...given: Operand[]): Value {
    const operands = this.unify(name, given, 1);
    const { dtype, lanes } = operands[0];
    if (!isFloat(dtype) && (!isComplex(dtype) || realOnly.has(name)))
      throw new TypeError(`${name} does not take ${dtype}`);
    return this.pure(dtype, lanes, { kind: 'maths', name, operands: registersOf(operands) }, operands);
  }

  call(callee: KernelFunction, given: readonly Value[]): Value[] {
    const lanes = Math.max(...given.map((operand) => operand.lanes));
    const operands = given.map((operand) => operand.splat(lanes));
    const { dtype } = callee.results[0];
    const first = this.pure(dtype, lanes, { kind: 'call', callee, operands: registersOf(operands) }, operands);
    return callee.results.map((_, place) =>
      place === 0 ? first : this.pure(dtype, lanes, { kind: 'result', place, operand: first.register }, [first]),
    );
  }

  fromWords(highWord: Operand, lowWord: Operand, dtype: DType = 'float64'): Value {
    const [high, low] = this.unify('fromWords', [highWord, lowWord], 1);
    return this.pure(dtype, high.lanes, { kind: 'fromWords', high: high.register, low: low.register }, [high, low]);
  }

  complex(re: Operand, im: Operand): Value {
    const parts = this.unify('complex', [re, im], 1);
    const { dtype, lanes } = parts[0];
    if (!isFloat(dtype)) throw new TypeError(`complex does not take ${dtype}`);
    return this.pure(complexOf(dtype), lanes, { kind: 'complex', operands: registersOf(parts) }, parts);
  }

  table(dtype: DType, values: readonly number[], index: Value): Value {
    const rounded = values.map((value) => literalOf(dtype, value));
    return this.pure(dtype, index.lanes, { kind: 'table', values: rounded, index: index.register }, [index]);
  }

  pack(scalars: readonly Value[]): Value {
    if (scalars.length === 1) return scalars[0];
    return this.pure(scalars[0].dtype, scalars.length, { kind: 'pack', operands: registersOf(scalars) }, scalars);
  }

  /** `lanes` consecutive elements at a scalar index, or one for each lane of a vector index. */
  load(memory: Memory, index: Value, lanes: number = index.lanes, aligned: boolean = false): Value {
    const expression: Expression = { kind: 'load', memory, index: index.register, aligned: aligned && lanes > 1 };
    const array = this.arrayOf(memory);
    return array.written
      ? this.define(this.current, array.dtype, lanes, expression)
      : this.pure(array.dtype, lanes, expression, [index]);
  }

  store(memory: Memory, index: Value, value: Value, aligned: boolean = false): void {
    this.current.statements.push({
      kind: 'store',
      memory,
      index: index.register,
      value: value.register,
      aligned: aligned && value.lanes > 1,
    });
  }

  /** Gives what the element held before. */
  atomic(operation: AtomicOperation, memory: Memory, index: Value, value: Value, expected?: Value): Value {
    const result = this.register(this.arrayOf(memory).dtype, 1);
    const operands = { index: index.register, value: value.register, expected: expected?.register };
    this.current.statements.push({ kind: 'atomic', operation, result, memory, ...operands });
    return new Value(this, result, this.current);
  }

  variable(initial: Value): Variable {
    const { dtype, lanes } = initial;
    const variable = this.register(dtype, lanes);
    this.current.statements.push({ kind: 'declare', variable, value: initial.register });
    return {
      get: () => this.define(this.current, dtype, lanes, { kind: 'read', variable }),
      set: (given) => {
        const value = this.unify('set', [initial, given], 1)[1].register;
        this.current.statements.push({ kind: 'assign', variable, value });
      },
    };
  }

  if(condition: Value, body: () => void, otherwise?: () => void): void {
    if (condition.dtype !== 'bool' || condition.lanes !== 1) throw new TypeError('if takes a scalar bool');
    const { statements } = this.within(openScope(this.current, true), (scope) => (body(), scope));
    this.current.statements.push({ kind: 'if', condition: condition.register, body: statements });
    if (otherwise) this.if(condition.not(), otherwise);
  }

  for(from: Operand, to: Operand, by: Operand, body: (counter: Value) => void): void {
    const [, start, end, step] = registersOf(this.unify('for', [this.literal('int32', 0), from, to, by], 1));
    const counter = this.register('int32', 1);
    const scope = openScope(this.current, false, true);
    this.within(scope, () => body(new Value(this, counter, scope)));
    this.current.statements.push({ kind: 'for', counter, start, end, step, body: scope.statements });
  }

  /** Runs the body until a `break` or a `return`. */
  loop(body: () => void, iterations?: number): void {
    const { statements } = this.within(openScope(this.current, true, true), (scope) => (body(), scope));
    this.current.statements.push({ kind: 'loop', body: statements, iterations });
  }

  /** `condition` is written at the top of the loop, and so reads variables afresh at each turn. */
  while(condition: () => Value, body: () => void): void {
    this.loop(() => {
      this.if(condition().not(), () => this.break());
      body();
    });
  }

  break(): void {
    this.leave('break');
  }

  return(): void {
    this.leave('return');
  }

  barrier(fence: Fence = 'local'): void {
    this.current.statements.push({ kind: 'barrier', fence });
  }

  /** Writes into `scope`. For an enclosing block, that is ahead of the `if` or `for` that is still open. */
  within<T>(scope: Scope, body: (scope: Scope) => T): T {
    const previous = this.current;
    this.current = scope;
    try {
      return body(scope);
    } finally {
      this.current = previous;
    }
  }

  /** The outermost block that sees all of `values` and is under the same guards as the current one. */
  outermostScope(values: readonly Value[]): Scope {
    const depth = values.reduce((deepest, value) => Math.max(deepest, value.scope.depth), 0);
    let scope = this.current;
    while (scope.parent && scope.depth > depth && !scope.guarded) scope = scope.parent;
    return scope;
  }

  /** An expression that depends on its operands alone. */
  pure(dtype: DType, lanes: number, expression: Expression, operands: readonly Value[]): Value {
    const key = computeTypeOf(dtype) + lanes + expressionKey(expression);
    const home = operands.length === 0 ? this.root : this.outermostScope(operands);
    for (let scope: Scope | undefined = home; scope; scope = scope.parent) {
      const found = scope.values.get(key);
      if (found) return found;
    }
    const value = this.define(home, dtype, lanes, expression);
    home.values.set(key, value);
    return value;
  }

  private leave(kind: 'break' | 'return'): void {
    this.current.statements.push({ kind });
    for (let scope: Scope | undefined = this.current; scope; scope = scope.parent) {
      scope.guarded = true;
      if (kind === 'break' && scope.repeats) return;
    }
  }

  private arrayOf({ space, index }: Memory): { dtype: DType; written: boolean } {
    if (space === 'buffer') return this.buffers[index];
    return { dtype: (space === 'local' ? this.locals : this.privates)[index].dtype, written: true };
  }

  private register(dtype: DType, lanes: number): Register {
    return { id: this.registers++, dtype: computeTypeOf(dtype), lanes };
  }

  private define(scope: Scope, dtype: DType, lanes: number, expression: Expression): Value {
    const result = this.register(dtype, lanes);
    scope.statements.push({ kind: 'define', result, expression });
    return new Value(this, result, scope, expression.kind === 'literal' ? expression.value : undefined);
  }

  /** Operands of one type at one width, at least `fewestLanes`. */
  private unify(name: string, given: readonly Operand[], fewestLanes: number): Value[] {
    const values = given.filter((operand) => typeof operand !== 'number');
    if (values.length === 0) throw new TypeError(`${name} needs an operand that has a type`);
    const { dtype } = values[0];
    const lanes = values.reduce((widest, value) => Math.max(widest, value.lanes), fewestLanes);
    return given.map((operand) => {
      if (typeof operand === 'number') return this.literal(dtype, operand, lanes);
      if (operand.dtype !== dtype) throw new TypeError(`${name} of ${dtype} and ${operand.dtype}`);
      return operand.splat(lanes);
    });
  }

  /** Keeps index arithmetic free of adding 0 and multiplying by 0 or 1. */
  private foldIndex(name: Instruction, [a, b]: readonly Value[]): Value | undefined {
    if (name !== 'add' && name !== 'mul') return undefined;
    if (a.known !== undefined && b.known !== undefined) {
      return this.literal('int32', name === 'add' ? a.known + b.known : Math.imul(a.known, b.known), a.lanes);
    }
    const [known, other] = a.known === undefined ? [b, a] : [a, b];
    if (known.known === (name === 'add' ? 0 : 1)) return other;
    return name === 'mul' && known.known === 0 ? known : undefined;
  }
}

/** A 64-bit integer is clamped, since no number spells the greatest, which would wrap to the least. */
function literalOf(dtype: DType, value: number): number {
  if (!isLong(dtype)) return roundTo(dtype, value);
  const [low, high] = rangeOf(dtype);
  return Math.min(Math.max(Math.trunc(value) || 0, low), high);
}

function openScope(parent: Scope | undefined, guarded: boolean, repeats: boolean = false): Scope {
  return { parent, depth: parent ? parent.depth + 1 : 0, guarded, repeats, statements: [], values: new Map() };
}

function registersOf(values: readonly Value[]): Register[] {
  return values.map((value) => value.register);
}

/** Walks backwards, so `used` holds every later use by the time a definition is met. */
function withoutUnused(block: Block, used: Set<Register>): Block {
  const kept: Statement[] = [];
  for (const statement of block.toReversed()) {
    if (statement.kind === 'define' && !used.has(statement.result)) continue;
    kept.push('body' in statement ? { ...statement, body: withoutUnused(statement.body, used) } : statement);
    for (const register of usesOf(statement)) used.add(register);
  }
  return kept.reverse();
}
