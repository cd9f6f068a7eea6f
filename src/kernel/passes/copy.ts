// The base of passes that write a kernel's statements again through a builder, which shares and hoists afresh.
import type { Builder, Variable } from '../builder.ts';
import {
  type Block,
  type Expression,
  type Memory,
  type Register,
  type Statement,
  contains,
  operandsOf,
  withOperands,
} from '../ir.ts';
import type { Value } from '../value.ts';

/** The builder has the same local and private arrays as the kernel, in the same order. */
export abstract class Copier {
  protected readonly k: Builder;
  protected readonly values = new Map<Register, Value>();
  protected readonly variables = new Map<Register, Variable>();
  /** Inside `enclosed`, whether the item has returned. */
  private returned: Variable | undefined;

  constructor(k: Builder) {
    this.k = k;
  }

  block(block: Block): void {
    for (const statement of block) this.statement(statement);
  }

  /** Copies a block so that a `return` ends only it. */
  enclosed(block: Block): void {
    const { k } = this;
    if (!contains(block, 'return')) return this.block(block);
    this.returned = k.variable(k.literal('bool', 0));
    k.loop(() => (this.block(block), k.break()));
    this.returned = undefined;
  }

  bind(register: Register, value: Value): void {
    this.values.set(register, value);
  }

  value(register: Register): Value {
    return this.values.get(register)!;
  }

  protected abstract scalar(index: number): Value;

  protected memory(memory: Memory): Memory {
    return memory;
  }

  protected index(_memory: Memory, index: Register): Value {
    return this.value(index);
  }

  protected expression({ dtype, lanes }: Register, expression: Expression): Value {
    if (expression.kind === 'scalar') return this.scalar(expression.index);
    if (expression.kind === 'read') return this.variables.get(expression.variable)!.get();
    if (expression.kind === 'load') {
      const { memory, index, aligned } = expression;
      return this.k.load(this.memory(memory), this.index(memory, index), lanes, aligned);
    }
    const operands = operandsOf(expression).map((operand) => this.value(operand));
    const registers = operands.map((operand) => operand.register);
    return this.k.pure(dtype, lanes, withOperands(expression, registers), operands);
  }

  protected statement(statement: Statement): void {
    const { k, returned } = this;
    switch (statement.kind) {
      case 'define':
        return void this.values.set(statement.result, this.expression(statement.result, statement.expression));
      case 'declare':
        return void this.variables.set(statement.variable, k.variable(this.value(statement.value)));
      case 'assign':
        return this.variables.get(statement.variable)!.set(this.value(statement.value));
      case 'store': {
        const { memory, index, value, aligned } = statement;
        return k.store(this.memory(memory), this.index(memory, index), this.value(value), aligned);
      }
      case 'atomic': {
        const { operation, result, memory, index, value, expected } = statement;
        const operands = [this.index(memory, index), this.value(value), expected && this.value(expected)] as const;
        return void this.values.set(result, k.atomic(operation, this.memory(memory), ...operands));
      }
      case 'if':
        return k.if(this.value(statement.condition), () => this.block(statement.body));
      case 'for':
      case 'loop':
        this.loop(statement);
        if (returned && contains(statement.body, 'return')) k.if(returned.get(), () => k.break());
        return;
      case 'break':
        return k.break();
      case 'return':
        returned?.set(1);
        return returned ? k.break() : k.return();
      case 'barrier':
        return k.barrier(statement.fence);
    }
  }

  protected loop(loop: Extract<Statement, { kind: 'for' | 'loop' }>): void {
    if (loop.kind === 'loop') return this.k.loop(() => this.block(loop.body), loop.iterations);
    this.k.for(this.value(loop.start), this.value(loop.end), this.value(loop.step), (counter) => {
      this.values.set(loop.counter, counter);
      this.block(loop.body);
    });
  }
}
