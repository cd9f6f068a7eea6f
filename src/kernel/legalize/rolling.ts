// A driver inlines every call, and an emulated `float64` operation is about a hundred instructions. Written out, `pow` of
// four lanes takes a minute to compile. So a run of operations becomes one loop over a table, which names each one's
// operands and result by their places in a private array. The loop holds the only copy of the operation's code.
import { countUpTo, powerOfTwoAbove } from '../../core/counts.ts';
import { Builder } from '../builder.ts';
import {
  type Block,
  type Expression,
  type Kernel,
  type KernelFunction,
  type Memory,
  type Register,
  type Statement,
  forEachStatement,
  operandsOf,
  withOperands,
} from '../ir.ts';
import { Copier } from '../passes/copy.ts';
import { countUses } from '../passes/region.ts';
import type { Value } from '../value.ts';
import { isTransparent, kindOfOperation, levelsOf } from './levels.ts';

type Definition = Statement & { kind: 'define' };

/** In additions or multiplications: the size up to which a kernel stays as it is, since a loop is slower, and a run. */
const plainKernel = 16;
const plainRun = 3;

/** A row of the table is two words. The first has the places of three operands, and the second these fields. */
const placeBits = 10;
const flags = { negates: 1 << placeBits, multiplies: 1 << 13, adds: 1 << 14, last: 1 << 15 };
/** So that the places of all operands and results fit their fields. */
const longestRun = 2 ** placeBits / 4;

function sizeOf(statement: Statement): number {
  const kind = kindOfOperation(statement);
  if (!kind) return 0;
  const { result, expression } = statement as Definition;
  return result.lanes * (expression.kind === 'maths' ? 8 : kind === 'mad' ? operandsOf(expression).length - 1 : 2);
}

export function rolled(kernel: Kernel): Kernel {
  let size = 0;
  forEachStatement(kernel.body, (statement) => (size += sizeOf(statement) * (isMaths(statement) ? 2 : 1)));
  if (size <= plainKernel) return kernel;
  const k = new Builder();
  for (const { dtype, written } of kernel.buffers) k.buffer(dtype, written);
  for (const { dtype, length } of kernel.locals) k.local(dtype, length);
  for (const { dtype, length } of kernel.privates) k.private(dtype, length);
  const scalars = kernel.scalars.map((dtype) => k.scalar(dtype));
  new Roller(k, scalars, countUses(kernel.body)).block(kernel.body);
  return { ...kernel, ...k.finish(kernel.groupSize), buffers: kernel.buffers };
}

export function rolledFunction({ name, parameters, body, results }: KernelFunction): KernelFunction {
  const uses = countUses(body);
  for (const result of results) uses.set(result, Infinity);
  const types = parameters.map(({ dtype }) => dtype);
  return Builder.function(name, types, (k, ...values) => {
    const roller = new Roller(k, [], uses);
    parameters.forEach((parameter, i) => roller.bind(parameter, values[i]));
    roller.block(body);
    return results.map((result) => roller.value(result));
  });
}

const isMaths = (statement: Statement): boolean => statement.kind === 'define' && statement.expression.kind === 'maths';

/** One lane of a register. */
interface Source {
  readonly register: Register;
  readonly lane: number;
  readonly negated: boolean;
}

/** One lane of an operation. Of the kind `mad`, it has the operands of a * b + c that it needs. */
interface Row {
  readonly result: Source;
  readonly operands: readonly (Source | undefined)[];
}

const keyOf = ({ register, lane }: Source): string => `${register.id} ${lane}`;

class Roller extends Copier {
  private readonly scalars: readonly Value[];
  private readonly uses: ReadonlyMap<Register, number>;
  private readonly definitions = new Map<Register, Expression>();
  /** By their lengths. No two loops run at once, so they can share. */
  private readonly arrays = new Map<number, Memory>();

  constructor(k: Builder, scalars: readonly Value[], uses: ReadonlyMap<Register, number>) {
    super(k);
    this.scalars = scalars;
    this.uses = uses;
  }

  override block(block: Block): void {
    for (const statement of block) {
      if (statement.kind === 'define') this.definitions.set(statement.result, statement.expression);
    }
    for (const { runs, rest } of levelsOf(block)) {
      for (const run of runs.values()) {
        const count = Math.floor(longestRun / Math.max(...run.map(({ result }) => result.lanes)));
        for (let first = 0; first < run.length; first += count) this.run(run.slice(first, first + count));
      }
      super.block(rest);
    }
  }

  /** A run may look through a definition that comes after it. */
  override value(register: Register): Value {
    if (!this.values.has(register)) return this.expression(register, this.definitions.get(register)!);
    return super.value(register);
  }

  protected override scalar(index: number): Value {
    return this.scalars[index];
  }

  private run(run: readonly Definition[]): void {
    const rows = run.flatMap((definition) =>
      countUpTo(definition.result.lanes).map((lane) => this.rowOf(definition, lane)),
    );
    if (rows.length === 1 || run.reduce((size, definition) => size + sizeOf(definition), 0) <= plainRun)
      return super.block(run);
    const inside = countUses(run);
    const kept = new Set(
      run.map(({ result }) => result).filter((result) => this.uses.get(result) !== inside.get(result)),
    );
    const { places, inputs, count } = allocate(rows, kept);

    const { k } = this;
    const length = powerOfTwoAbove(Math.max(count, 8));
    const array = this.arrays.get(length) ?? k.private('float64', length);
    this.arrays.set(length, array);
    const placeOf = (source: Source): Value => k.literal('int32', places.get(keyOf(source))!);
    for (const input of inputs) k.store(array, placeOf(input), this.value(input.register).lane(input.lane));
    this.loopOver(rows, places, array, run[0]);
    for (const register of kept) {
      const lanes = countUpTo(register.lanes).map((lane) => k.load(array, placeOf({ register, lane, negated: false })));
      this.bind(register, k.pack(lanes));
    }
  }

  private rowOf({ result, expression }: Definition, lane: number): Row {
    const [a, b, c] = operandsOf(expression).map((register) => this.sourceOf({ register, lane, negated: false }));
    const name = 'name' in expression ? expression.name : undefined;
    const operands =
      name === 'add' ? [a, undefined, b] : name === 'sub' ? [a, undefined, { ...b, negated: !b.negated }] : [a, b, c];
    return { result: { register: result, lane, negated: false }, operands };
  }

  private sourceOf(source: Source): Source {
    const { lane, negated } = source;
    const expression = this.definitions.get(source.register);
    if (expression?.kind === 'literal') return { ...source, lane: 0 };
    if (!expression || !isTransparent(expression)) return source;
    const operands = operandsOf(expression);
    if (expression.kind === 'instruction') return this.sourceOf({ register: operands[0], lane, negated: !negated });
    if (expression.kind === 'pack') return this.sourceOf({ register: operands[lane], lane: 0, negated });
    return this.sourceOf({ register: operands[0], lane: expression.kind === 'lane' ? expression.lane : 0, negated });
  }

  /** It ends at a flag, since a driver would unroll a loop whose count it knows. */
  private loopOver(rows: readonly Row[], places: ReadonlyMap<string, number>, array: Memory, model: Definition): void {
    const { k } = this;
    const placeOf = (source: Source | undefined): number => (source ? places.get(keyOf(source))! : 0);
    const sources = rows.map(({ operands }) =>
      operands.reduce((word, operand, i) => word | (placeOf(operand) << (i * placeBits)), 0),
    );
    const controls = rows.map(({ result, operands }, row) => {
      const negates = operands.reduce((word, operand, i) => (operand?.negated ? word | (flags.negates << i) : word), 0);
      const steps = (operands[1] ? flags.multiplies : 0) | (operands[2] ? flags.adds : 0);
      return placeOf(result) | negates | steps | (row === rows.length - 1 ? flags.last : 0);
    });

    const next = k.variable(k.literal('int32', 0));
    const turn = (): void => {
      const row = next.get();
      const [source, control] = [sources, controls].map((words) => k.table('int32', words, row));
      const has = (flag: number): Value => control.bitAnd(flag).ne(0);
      const count = (flag: number): number => controls.filter((word) => word & flag).length;
      const operand = (i: number): Value => {
        const value = k.load(array, source.shiftRight(i * placeBits).bitAnd(2 ** placeBits - 1));
        return count(flags.negates << i) > 0 ? has(flags.negates << i).select(value.neg(), value) : value;
      };
      const result = k.variable(operand(0));
      const step = (flag: number, body: () => void): void => {
        if (count(flag) === rows.length) body();
        else if (count(flag) > 0) k.if(has(flag), body);
      };
      if (kindOfOperation(model) === 'mad') {
        step(flags.multiplies, () => result.set(result.get().mul(operand(1))));
        step(flags.adds, () => result.set(result.get().add(operand(2))));
      } else {
        const operands = operandsOf(model.expression).map((_, i) => (i === 0 ? result.get() : operand(i)));
        const registers = operands.map(({ register }) => register);
        result.set(k.pure('float64', 1, withOperands(model.expression, registers), operands));
      }
      k.store(array, control.bitAnd(2 ** placeBits - 1), result.get());
      next.set(row.add(1));
      k.if(has(flags.last), () => k.break());
    };
    // llvmpipe counts the turns of all loops in one variable, and LLVM's analysis of it takes time that doubles with each
    // loop in a row. An outer loop, which ends after one turn, starts that chain afresh.
    k.loop(() => {
      k.loop(turn, rows.length);
      k.if(next.get().ge(rows.length), () => k.break());
    }, 1);
  }
}

/** Gives each operand and result a place. One that is not `kept` gives its place up after its last use. */
function allocate(
  rows: readonly Row[],
  kept: ReadonlySet<Register>,
): { places: Map<string, number>; inputs: Source[]; count: number } {
  const results = new Set(rows.map(({ result }) => result.register));
  const lastUses = new Map<string, number>();
  const places = new Map<string, number>();
  const inputs: Source[] = [];
  rows.forEach(({ operands }, row) => {
    for (const operand of operands.filter((source) => source !== undefined)) {
      if (!kept.has(operand.register)) lastUses.set(keyOf(operand), row);
      if (!results.has(operand.register) && !places.has(keyOf(operand)))
        places.set(keyOf(operand), inputs.push(operand) - 1);
    }
  });
  let count = inputs.length;
  const free: number[] = [];
  rows.forEach(({ result, operands }, row) => {
    for (const key of new Set(operands.flatMap((operand) => (operand ? keyOf(operand) : [])))) {
      if (lastUses.get(key) === row) free.push(places.get(key)!);
    }
    places.set(keyOf(result), free.pop() ?? count++);
  });
  return { places, inputs, count };
}
