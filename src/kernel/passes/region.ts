// One item's pass through a region: the code of a group between two barriers.
import type { Builder, Variable } from '../builder.ts';
import {
  type Block,
  type Expression,
  type Kernel,
  type Memory,
  type Register,
  type Statement,
  breaksOut,
  contains,
  forEachStatement,
  usesOf,
} from '../ir.ts';
import type { Value } from '../value.ts';
import { Copier } from './copy.ts';

/** What an item is doing. One that is `breaking` waits for the end of the loop around barriers that it left. */
export const state = { running: 0, breaking: 1, returned: 2 } as const;

/** What the regions of a group share. */
export interface Group {
  readonly k: Builder;
  readonly kernel: Kernel;
  readonly hasBarrier: boolean;
  readonly scalars: readonly Value[];
  /** The counters of loops around barriers. */
  readonly counters: Map<Register, Value>;
  /** Values that follow from ids, scalars and those counters, and are cheaper to compute again than to keep. */
  readonly recipes: Map<Register, Expression>;
  /** Other registers that outlive their region, with a place for each item. */
  readonly spills: Map<Register, Memory>;
  /** Each item's state, if any can leave a region early and meet another. */
  readonly states: Memory | undefined;
}

export function definedBy(statement: Statement): Register | undefined {
  if (statement.kind === 'declare') return statement.variable;
  return 'result' in statement ? statement.result : statement.kind === 'for' ? statement.counter : undefined;
}

/** An assignment counts as a use of its variable. */
export function countUses(block: Block): Map<Register, number> {
  const counts = new Map<Register, number>();
  forEachStatement(block, (statement) => {
    for (const register of [...usesOf(statement), ...(statement.kind === 'assign' ? [statement.variable] : [])]) {
      counts.set(register, (counts.get(register) ?? 0) + 1);
    }
  });
  return counts;
}

export class RegionCopier extends Copier {
  protected readonly group: Group;
  protected readonly item: Value;
  /** Open loops of the region itself. */
  private loops = 0;

  constructor(group: Group, item: Value) {
    super(group.k);
    this.group = group;
    this.item = item;
  }

  region(block: Block): void {
    const [defined, read, assigned] = [new Set<Register | undefined>(), new Set<Register>(), new Set<Register>()];
    forEachStatement(block, (statement) => {
      defined.add(definedBy(statement));
      if (statement.kind === 'assign') assigned.add(statement.variable);
      if (statement.kind === 'define' && statement.expression.kind === 'read') read.add(statement.expression.variable);
    });
    // What comes from earlier regions is fetched here, where every block of this one sees it.
    const given = [...countUses(block).keys()].filter((register) => !defined.has(register));
    for (const register of given) {
      const value = this.value(register);
      if (read.has(register) || assigned.has(register)) this.variables.set(register, this.k.variable(value));
    }
    this.run(block);
    for (const register of given) if (assigned.has(register)) this.spill(register, this.variables.get(register)!.get());
  }

  override value(register: Register): Value {
    const { counters, recipes } = this.group;
    let value = this.values.get(register) ?? counters.get(register);
    if (value) return value;
    const recipe = recipes.get(register);
    value = recipe ? this.expression(register, recipe) : this.fetch(register);
    this.values.set(register, value);
    return value;
  }

  protected run(block: Block): void {
    const { k } = this;
    if (!this.group.states) this.enclosed(block);
    else if (breaksOut(block) || contains(block, 'return')) k.loop(() => (this.block(block), k.break()));
    else this.block(block);
  }

  protected fetch(register: Register): Value {
    return this.k.load(this.group.spills.get(register)!, this.item.mul(register.lanes), register.lanes);
  }

  protected spill(register: Register, value: Value): void {
    this.k.store(this.group.spills.get(register)!, this.item.mul(register.lanes), value);
  }

  protected localId(): Value {
    return this.item;
  }

  protected override scalar(index: number): Value {
    return this.group.scalars[index];
  }

  /** Without barriers an item is done before the next starts, so all use the same private arrays. */
  protected override index(memory: Memory, index: Register): Value {
    const { hasBarrier, kernel } = this.group;
    const value = this.value(index);
    return memory.space === 'private' && hasBarrier
      ? value.add(this.item.mul(kernel.privates[memory.index].length))
      : value;
  }

  protected override expression(result: Register, expression: Expression): Value {
    if (expression.kind !== 'id') return super.expression(result, expression);
    if (expression.of === 'local') return this.localId();
    const group = this.k.id('global');
    return expression.of === 'group' ? group : group.mul(this.group.kernel.groupSize).add(this.localId());
  }

  protected override statement(statement: Statement): void {
    const { k, item } = this;
    const { spills, states } = this.group;
    if (states && (statement.kind === 'return' || (statement.kind === 'break' && this.loops === 0))) {
      k.store(states, item, k.literal('int32', statement.kind === 'return' ? state.returned : state.breaking));
      return k.break();
    }
    this.copy(statement);
    const register = definedBy(statement);
    if (!register || !spills.has(register)) return;
    if (statement.kind === 'declare') this.variables.set(register, this.writingThrough(register));
    else this.spill(register, this.value(register));
  }

  protected copy(statement: Statement): void {
    super.statement(statement);
  }

  protected override loop(loop: Extract<Statement, { kind: 'for' | 'loop' }>): void {
    const { k } = this;
    const { states } = this.group;
    this.loops++;
    super.loop(loop);
    this.loops--;
    if (states && contains(loop.body, 'return')) k.if(k.load(states, this.item).ne(state.running), () => k.break());
  }

  /** A variable that outlives the region in which it is declared keeps its place up to date. */
  private writingThrough(register: Register): Variable {
    const { get, set } = this.variables.get(register)!;
    this.spill(register, get());
    return { get, set: (value) => (set(value), this.spill(register, get())) };
  }
}
