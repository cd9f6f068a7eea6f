// Prints kernel IR as statements of a language with braces. A vector register becomes one name for each lane.
// The names that it takes: `v12` and `v12_3` for registers, `t4` for accesses, `table0`, and `exp_float32` for functions.
import { type FloatType, isFloat } from '../../core/dtype.ts';
import {
  type Block,
  type Expression,
  type Instruction,
  type KernelFunction,
  type MathsFunction,
  type Memory,
  type Register,
  type Statement,
  usesOf,
} from '../../kernel/ir.ts';
import {
  type Arrays,
  type LegalArray,
  type LegalKernel,
  type NativeType,
  arrayOf,
  nativeTypeOf,
} from '../../kernel/legalize/native.ts';
import { mathsFunction } from '../../kernel/maths/index.ts';
import { endsInBits } from './bit-results.ts';
import { carriedBools } from './carried.ts';
import type { Access, Computation, Dialect } from './dialect.ts';

/** The parts of a kernel's source, for a renderer to put around its signature. */
interface PrintedKernel {
  /** Declarations, which precede the functions. */
  readonly tables: readonly string[];
  /** Whole definitions, each after those that it calls. */
  readonly functions: readonly string[];
  /** The lines of the kernel's body, indented by one level. */
  readonly body: readonly string[];
}

export function printKernel(kernel: LegalKernel, dialect: Dialect): PrintedKernel {
  const globals = new Globals(dialect);
  const printer = new BodyPrinter(dialect, globals, kernel, dialect.carriedBool && carriedBools(kernel.body));
  printer.block(kernel.body);
  return { tables: globals.tables, functions: globals.functions, body: printer.lines };
}

/** The tables and functions of one kernel, each printed when it is first used. */
class Globals {
  readonly tables: string[] = [];
  readonly functions: string[] = [];
  private readonly tableNames = new Map<string, string>();
  private readonly functionNames = new Set<string>();
  private readonly dialect: Dialect;

  constructor(dialect: Dialect) {
    this.dialect = dialect;
  }

  table(dtype: NativeType, values: readonly number[]): string {
    const key = this.dialect.table('table', dtype, values);
    let name = this.tableNames.get(key);
    if (name === undefined) {
      name = `table${this.tables.length}`;
      this.tableNames.set(key, name);
      this.tables.push(this.dialect.table(name, dtype, values));
    }
    return name;
  }

  function({ name, parameters, privates, body, results }: KernelFunction): string {
    if (this.functionNames.has(name)) return name;
    this.functionNames.add(name);
    // These functions pin the roundings that they depend on, and need no shield.
    const instructions = { ...this.dialect.instructions, ...this.dialect.plainInstructions };
    const arrays = { buffers: [], locals: [], privates: privates as LegalArray[] };
    const printer = new BodyPrinter({ ...this.dialect, instructions, shield: undefined }, this, arrays);
    const named = parameters.map((parameter) => ({ name: printer.name(parameter)[0], dtype: nativeTypeOf(parameter) }));
    printer.block(body);
    const dtype = nativeTypeOf(results[0]);
    const head = this.dialect.functionHead(name, named, dtype, results.length);
    const texts = results.map((result) => printer.lane(result, 0));
    const returned = texts.length === 1 ? texts[0] : this.dialect.vector(dtype, texts);
    this.functions.push([`${head} {`, ...printer.lines, `  return ${returned};`, '}'].join('\n'));
    return name;
  }
}

class BodyPrinter {
  readonly lines: string[] = [];
  /** By register id, the name or literal that holds each lane. */
  private readonly texts = new Map<number, readonly string[]>();
  /** By name, the instruction that defined it. */
  private readonly producers = new Map<string, Computation>();
  /** By the register id of its first result, the vector that a call returned for each lane. */
  private readonly returned = new Map<number, readonly string[]>();
  private indent = '';
  private accesses = 0;
  private readonly dialect: Dialect;
  private readonly globals: Globals;
  private readonly arrays: Arrays;
  private readonly carried: ReadonlySet<number> | undefined;

  constructor(dialect: Dialect, globals: Globals, arrays: Arrays, carried?: ReadonlySet<number>) {
    this.dialect = dialect;
    this.globals = globals;
    this.arrays = arrays;
    this.carried = carried;
    arrays.privates.forEach(({ dtype, length }, index) =>
      this.lines.push(`  ${dialect.array({ space: 'private', index }, dtype, Math.max(length, 1))}`),
    );
  }

  block(block: Block): void {
    const outer = this.indent;
    this.indent += '  ';
    for (const statement of block) this.statement(statement);
    this.indent = outer;
  }

  /** Gives each lane of a register a name of its own. */
  name(register: Register): readonly string[] {
    const names = eachLane(register, (lane) => nameOf(register, lane));
    this.texts.set(register.id, names);
    return names;
  }

  lane(register: Register, lane: number): string {
    return this.lanes(register)[lane];
  }

  private lanes(register: Register): readonly string[] {
    const texts = this.texts.get(register.id);
    if (!texts) throw new TypeError(`register ${register.id} is used before it is defined`);
    return texts;
  }

  private emit(...lines: readonly string[]): void {
    for (const line of lines) this.lines.push(this.indent + line);
  }

  private statement(statement: Statement): void {
    const { dialect } = this;
    switch (statement.kind) {
      case 'define':
        this.texts.set(statement.result.id, this.define(statement.result, statement.expression));
        return;
      case 'declare': {
        const { variable, value } = statement;
        const declare = this.declarer(variable, 'variable');
        return this.emit(...this.name(variable).map((name, lane) => declare(name, this.lane(value, lane))));
      }
      case 'assign': {
        const { variable, value } = statement;
        return this.emit(...this.lanes(variable).map((name, lane) => `${name} = ${this.lane(value, lane)};`));
      }
      case 'store': {
        const { memory, index, value, aligned } = statement;
        return this.accessesOf(memory, index, value, aligned).forEach((access, first) =>
          this.emit(...dialect.store(access, this.lanes(value).slice(first, first + access.lanes))),
        );
      }
      case 'atomic': {
        const { operation, result, memory, index, value, expected } = statement;
        const operands = (expected ? [expected, value] : [value]).map((operand) => this.lane(operand, 0));
        const access = { operation, memory, index: this.lane(index, 0), operands, temporary: this.temporary() };
        const { setup = [], lanes } = dialect.atomic(access);
        this.emit(...setup);
        this.texts.set(result.id, this.constants(result, lanes));
        return;
      }
      case 'if':
        return this.nested(`if (${this.controls(statement)[0]})`, statement.body);
      case 'for': {
        const [start, end, step] = this.controls(statement);
        return this.nested(dialect.forHead(this.name(statement.counter)[0], start, end, step), statement.body);
      }
      case 'loop':
        return this.nested('while (true)', statement.body);
      case 'break':
      case 'return':
        return this.emit(`${statement.kind};`);
      case 'barrier':
        return this.emit(dialect.barrier(statement.fence));
    }
  }

  /** The condition of an `if`, or the bounds of a `for`. */
  private controls(statement: Statement): string[] {
    return usesOf(statement).map((register, position) => {
      const value = this.lane(register, 0);
      const agreed = this.dialect.agreed?.(statement, position, value, this.temporary());
      this.emit(...(agreed?.setup ?? []));
      return agreed?.lanes[0] ?? value;
    });
  }

  private temporary(): string {
    return `t${this.accesses++}`;
  }

  private nested(head: string, body: Block): void {
    this.emit(`${head} {`);
    this.block(body);
    this.emit('}');
  }

  /** Prints what a definition needs, and returns the text of each lane. Moving lanes about prints nothing. */
  private define(result: Register, expression: Expression): readonly string[] {
    const { dialect } = this;
    const dtype = nativeTypeOf(result);
    const compute = (text: (lane: number) => string): string[] => this.constants(result, eachLane(result, text));
    const madeBy = (producer: Computation, text: (lane: number) => string): string[] => {
      const texts = compute(text);
      for (const name of texts) this.producers.set(name, producer);
      return texts;
    };
    const operandsAt = (operands: readonly Register[], lane: number): string[] =>
      operands.map((operand) => this.lane(operand, lane));
    switch (expression.kind) {
      case 'literal':
        return dialect.inlinesLiterals
          ? eachLane(result, () => dialect.literal(dtype, expression.value))
          : compute(() => dialect.literal(dtype, expression.value));
      case 'scalar':
        return compute(() => dialect.scalar(expression.index, dtype));
      case 'id':
        return compute(() => dialect.id(expression.of));
      case 'instruction': {
        const { name, operands } = expression;
        return madeBy(name, (lane) =>
          this.instruction(name, nativeTypeOf(operands.at(-1)!), operandsAt(operands, lane)),
        );
      }
      case 'maths': {
        const { name, operands } = expression;
        const text = (lane: number): string => this.maths(name, dtype as FloatType, operandsAt(operands, lane));
        const isSafe = dialect.shield && endsInBits(mathsFunction(name, dtype as FloatType, dialect));
        return isSafe ? compute(text) : madeBy('maths', text);
      }
      case 'call': {
        const { callee, operands } = expression;
        const name = this.globals.function(callee);
        const call = (lane: number): string => `${name}(${operandsAt(operands, lane).join(', ')})`;
        const components = callee.results.length;
        if (components === 1) return compute(call);
        const vectors = this.constants(result, eachLane(result, call), components);
        this.returned.set(result.id, vectors);
        return vectors.map((vector) => `${vector}.x`);
      }
      case 'result':
        return this.returned.get(expression.operand.id)!.map((vector) => `${vector}.${'xyzw'[expression.place]}`);
      case 'convert':
      case 'bitcast': {
        const { kind, operand } = expression;
        return compute((lane) => dialect[kind](nativeTypeOf(operand), dtype, this.lane(operand, lane)));
      }
      case 'word':
        return compute((lane) => dialect.word!(expression.half, this.lane(expression.operand, lane)));
      case 'fromWords':
        return compute((lane) => dialect.fromWords!(this.lane(expression.high, lane), this.lane(expression.low, lane)));
      case 'roundToHalf':
        return compute((lane) => dialect.roundToFloat16!(this.lane(expression.operand, lane)));
      case 'table': {
        const table = this.globals.table(dtype, expression.values);
        return compute((lane) => dialect.lookup(table, dtype, this.lane(expression.index, lane)));
      }
      case 'splat':
        return eachLane(result, () => this.lane(expression.operand, 0));
      case 'pack':
        return operandsAt(expression.operands, 0);
      case 'lane':
        return [this.lane(expression.operand, expression.lane)];
      case 'any':
        return compute(() => this.lanes(expression.operand).reduce((a, b) => this.instruction('or', dtype, [a, b])));
      case 'load': {
        const { memory, index, aligned } = expression;
        const loads = this.accessesOf(memory, index, result, aligned).map((access) => dialect.load(access));
        for (const { setup = [] } of loads) this.emit(...setup);
        const lanes = loads.flatMap((loaded) => loaded.lanes);
        return this.constants(result, lanes);
      }
      case 'read':
        return this.constants(result, this.lanes(expression.variable));
      default:
        throw new TypeError(`${expression.kind} is for \`legalize\` to rewrite`);
    }
  }

  /** Names one expression for each lane. Lanes that compute the same share a name. */
  private constants(result: Register, values: readonly string[], components: number = 1): string[] {
    return values.map((value, lane) => {
      const first = values.indexOf(value);
      if (first === lane) this.emit(this.declarer(result, 'constant', components)(nameOf(result, lane), value));
      return nameOf(result, first);
    });
  }

  private declarer(
    register: Register,
    kind: 'constant' | 'variable',
    components: number = 1,
  ): (name: string, value: string) => string {
    const { dialect } = this;
    return (
      (this.carried?.has(register.id) && dialect.carriedBool) ||
      ((name, value) => dialect[kind](name, nativeTypeOf(register), value, components))
    );
  }

  private shielded(consumer: Computation, operands: readonly string[]): readonly string[] {
    const producers = operands.map((operand) => this.producers.get(operand));
    return this.dialect.shield?.(consumer, operands, producers) ?? operands;
  }

  private instruction(name: Instruction, dtype: NativeType, operands: readonly string[]): string {
    const [a, b, c] = isFloat(dtype) ? this.shielded(name, operands) : operands;
    return this.dialect.instructions[name](dtype, a, b, c);
  }

  private maths(name: MathsFunction, dtype: FloatType, given: readonly string[]): string {
    const operands = this.shielded('maths', given);
    const { dialect, globals } = this;
    return (
      dialect.maths(name, dtype, operands) ??
      `${globals.function(mathsFunction(name, dtype, dialect))}(${operands.join(', ')})`
    );
  }

  /** One access for a scalar index, and one for each lane of a vector index. */
  private accessesOf(memory: Memory, index: Register, value: Register, aligned: boolean): Access[] {
    const lanes = index.lanes === 1 ? value.lanes : 1;
    const { dtype, split = false } = arrayOf(this.arrays, memory);
    return this.lanes(index).map((at) => ({
      memory,
      dtype,
      unsigned: split,
      index: at,
      lanes,
      aligned: aligned && lanes > 1,
      temporary: this.temporary(),
    }));
  }
}

function nameOf(register: Register, lane: number): string {
  return register.lanes === 1 ? `v${register.id}` : `v${register.id}_${lane}`;
}

function eachLane(register: Register, text: (lane: number) => string): string[] {
  return Array.from({ length: register.lanes }, (_, lane) => text(lane));
}
