// Splits each register of some types in two. What only moves values is done here, half by half, and the arithmetic is
// left to a `Splitting`. In a buffer the halves lie side by side; a local or private array becomes two arrays.
import { countUpTo } from '../../core/counts.ts';
import type { DType } from '../../core/dtype.ts';
import { Builder, type Variable } from '../builder.ts';
import {
  type Expression,
  type Kernel,
  type KernelFunction,
  type Memory,
  type Register,
  type Statement,
  operandsOf,
} from '../ir.ts';
import { Copier } from '../passes/copy.ts';
import type { Value } from '../value.ts';
import type { Hardware } from './native.ts';

/** A register's two halves in the order of memory, or its one value if its type is not split. */
export type Parts = readonly Value[];

export interface Splitting {
  /** The types of the halves, if this type is split. They have one size, and a buffer holds the first. */
  halvesOf(dtype: DType): readonly [DType, DType] | undefined;
  split(dtype: DType, value: number): readonly [number, number];
  /** Declares what stands for a scalar argument. */
  scalar(k: Builder, dtype: DType): Parts;
  /** An instruction, a function or a change of type, with a split operand or result. */
  compute(result: Register, expression: Expression, operands: readonly Parts[]): Parts;
}

export function splitInPairs(kernel: Kernel, splitting: Splitting, { unalignedVectors }: Hardware): Kernel {
  const k = new Builder();
  const arrays = {
    buffer: kernel.buffers.map(({ dtype, written }) => [k.buffer(splitting.halvesOf(dtype)?.[0] ?? dtype, written)]),
    local: declared(k, 'local', kernel.locals, splitting),
    private: declared(k, 'private', kernel.privates, splitting),
  };
  const scalars = kernel.scalars.map((dtype) =>
    splitting.halvesOf(dtype) ? splitting.scalar(k, dtype) : [k.scalar(dtype)],
  );
  new Splitter(k, splitting, { arrays, scalars, unalignedVectors }).block(kernel.body);
  const split = k.finish(kernel.groupSize);
  const buffers = kernel.buffers.map((buffer, index) =>
    splitting.halvesOf(buffer.dtype) ? { ...split.buffers[index], split: true as const } : buffer,
  );
  return { ...kernel, ...split, buffers };
}

/** The result of a function whose body is written into `k`. */
export function splitBody(k: Builder, callee: KernelFunction, splitting: Splitting, operands: readonly Parts[]): Parts {
  const arrays = { buffer: [], local: [], private: declared(k, 'private', callee.privates, splitting) };
  const splitter = new Splitter(k, splitting, { arrays, scalars: [], unalignedVectors: false });
  callee.parameters.forEach((parameter, i) => splitter.bindParts(parameter, operands[i]));
  splitter.block(callee.body);
  return splitter.parts(callee.results[0]);
}

function declared(k: Builder, space: 'local' | 'private', arrays: Kernel['locals'], splitting: Splitting): Memory[][] {
  return arrays.map(({ dtype, length }) =>
    (splitting.halvesOf(dtype) ?? [dtype]).map((type) => k[space](type, length)),
  );
}

interface Arguments {
  /** What stands for each array. */
  readonly arrays: Readonly<Record<Memory['space'], readonly (readonly Memory[])[]>>;
  readonly scalars: readonly Parts[];
  readonly unalignedVectors: boolean;
}

/** Elements of a buffer that one access takes. `first` counts halves. */
interface Run {
  readonly first: Value;
  readonly lanes: readonly number[];
  readonly aligned: boolean;
}

class Splitter extends Copier {
  private readonly splitting: Splitting;
  private readonly given: Arguments;
  private readonly pairs = new Map<Register, Parts>();
  private readonly pairVariables = new Map<Register, Variable[]>();

  constructor(k: Builder, splitting: Splitting, given: Arguments) {
    super(k);
    this.splitting = splitting;
    this.given = given;
  }

  bindParts(register: Register, parts: Parts): void {
    if (parts.length === 1) this.values.set(register, parts[0].splat(register.lanes));
    else
      this.pairs.set(
        register,
        parts.map((part) => part.splat(register.lanes)),
      );
  }

  parts(register: Register): Parts {
    return this.pairs.get(register) ?? [this.value(register)];
  }

  protected override scalar(index: number): Value {
    return this.given.scalars[index][0];
  }

  protected override memory({ space, index }: Memory): Memory {
    return this.given.arrays[space][index][0];
  }

  protected override statement(statement: Statement): void {
    const isSplit = ({ dtype }: Register): boolean => this.splitting.halvesOf(dtype) !== undefined;
    if (statement.kind === 'define') {
      const { result, expression } = statement;
      if (isSplit(result) || operandsOf(expression).some(isSplit))
        return this.bindParts(result, this.split(result, expression));
    }
    if (!('value' in statement) || !isSplit(statement.value)) return super.statement(statement);
    const parts = this.parts(statement.value);
    switch (statement.kind) {
      case 'declare':
        return void this.pairVariables.set(
          statement.variable,
          parts.map((part) => this.k.variable(part)),
        );
      case 'assign':
        return this.pairVariables.get(statement.variable)!.forEach((variable, half) => variable.set(parts[half]));
      case 'store':
        return this.store(statement, parts);
      case 'atomic':
        throw new TypeError(`an atomic does not take ${statement.value.dtype}`);
    }
  }

  private split(result: Register, expression: Expression): Parts {
    const { k, splitting } = this;
    const { dtype, lanes } = result;
    const types: readonly DType[] = splitting.halvesOf(dtype) ?? [];
    switch (expression.kind) {
      case 'literal':
        return splitting.split(dtype, expression.value).map((value, half) => k.literal(types[half], value, lanes));
      case 'scalar':
        return this.given.scalars[expression.index];
      case 'table': {
        const rows = expression.values.map((value) => splitting.split(dtype, value));
        return types.map((type, half) =>
          k.table(
            type,
            rows.map((row) => row[half]),
            this.value(expression.index),
          ),
        );
      }
      case 'splat':
        return this.parts(expression.operand);
      case 'pack':
        return types.map((_, half) => k.pack(expression.operands.map((operand) => this.parts(operand)[half])));
      case 'lane':
        return this.parts(expression.operand).map((part) => part.lane(expression.lane));
      case 'read':
        return this.pairVariables.get(expression.variable)!.map((variable) => variable.get());
      case 'load':
        return this.load(expression, types, lanes);
    }
    const operands = operandsOf(expression).map((operand) => this.parts(operand));
    if (expression.kind !== 'instruction' || expression.name !== 'select')
      return splitting.compute(result, expression, operands);
    const [[condition], ifTrue, ifFalse] = operands;
    return ifTrue.map((part, half) => (part === ifFalse[half] ? part : condition.select(part, ifFalse[half])));
  }

  private load(
    { memory, index, aligned }: Expression & { kind: 'load' },
    types: readonly DType[],
    lanes: number,
  ): Parts {
    const { k } = this;
    const arrays = this.given.arrays[memory.space][memory.index];
    if (memory.space !== 'buffer') return arrays.map((array) => k.load(array, this.value(index), lanes, aligned));
    const halves = this.runsOf(index, lanes, aligned).flatMap((run) => {
      const loaded = k.load(memory, run.first, 2 * run.lanes.length, run.aligned);
      return countUpTo(loaded.lanes).map((lane) => loaded.lane(lane));
    });
    return types.map((type, half) => k.pack(halves.filter((_, place) => place % 2 === half)).bitcast(type));
  }

  private store({ memory, index, value, aligned }: Statement & { kind: 'store' }, parts: Parts): void {
    const { k } = this;
    const arrays = this.given.arrays[memory.space][memory.index];
    if (memory.space !== 'buffer')
      return arrays.forEach((array, half) => k.store(array, this.value(index), parts[half], aligned));
    const stored = parts.map((part) => part.bitcast(parts[0].dtype));
    for (const run of this.runsOf(index, value.lanes, aligned)) {
      k.store(
        memory,
        run.first,
        k.pack(run.lanes.flatMap((lane) => stored.map((part) => part.lane(lane)))),
        run.aligned,
      );
    }
  }

  /** One element by itself is always an aligned pair. */
  private runsOf(register: Register, count: number, aligned: boolean): Run[] {
    const index = this.value(register);
    const lanes = countUpTo(count);
    if (index.lanes > 1) return lanes.map((lane) => ({ first: index.lane(lane).mul(2), lanes: [lane], aligned: true }));
    const first = index.mul(2);
    if (aligned || this.given.unalignedVectors) return [{ first, lanes, aligned }];
    return lanes.map((lane) => ({ first: first.add(2 * lane), lanes: [lane], aligned: true }));
  }
}
