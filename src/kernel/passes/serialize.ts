// Runs a whole group as one item. The code between two barriers is a region, and becomes a loop over the group's items;
// the `if`s and loops around barriers, which are the same for all items, run once. This is known as loop fission.
import { Builder } from '../builder.ts';
import {
  type Block,
  type Expression,
  type Kernel,
  type Register,
  type Statement,
  breaksOut,
  contains,
  operandsOf,
  someStatement,
  usesOf,
} from '../ir.ts';
import type { Value } from '../value.ts';
import { divergenceOf } from './divergence.ts';
import { LockstepCopier, suitsLockstep } from './lockstep.ts';
import { type Group, RegionCopier, countUses, definedBy, state } from './region.ts';

/** The kernel with groups of one item, each of which does the work of a group of `kernel`, in vectors where it can. */
export function serialized(kernel: Kernel): Kernel {
  return new Serializer(kernel).finish();
}

function groupOf(kernel: Kernel): Group {
  const k = new Builder();
  const { groupSize, body } = kernel;
  const hasBarrier = contains(body, 'barrier');
  for (const { dtype, written } of kernel.buffers) k.buffer(dtype, written);
  for (const { dtype, length } of kernel.locals) k.local(dtype, length);
  for (const { dtype, length } of kernel.privates) k.private(dtype, length * (hasBarrier ? groupSize : 1));
  const scalars = kernel.scalars.map((dtype) => k.scalar(dtype));
  const states = meetsAfterLeaving(body) ? k.private('int32', groupSize) : undefined;
  return { k, kernel, hasBarrier, scalars, states, counters: new Map(), recipes: new Map(), spills: new Map() };
}

/** Whether an item can return before the last region, or break out of a loop that holds a barrier. */
function meetsAfterLeaving(body: Block): boolean {
  const last = body.findLastIndex((statement) => contains([statement], 'barrier'));
  const isLeft = (statement: Statement): boolean =>
    statement.kind !== 'if' && 'body' in statement && breaksOut(statement.body) && contains(statement.body, 'barrier');
  return contains(body.slice(0, last + 1), 'return') || someStatement(body, isLeft);
}

class Serializer {
  private readonly group: Group;
  /** How many statements use each register. */
  private readonly uses: Map<Register, number>;
  /** The items that run together, and what differs between them. */
  private readonly lanes: number;
  private readonly varying: ReadonlySet<Register> | undefined;

  constructor(kernel: Kernel) {
    this.group = groupOf(kernel);
    this.uses = countUses(kernel.body);
    const fitting = [8, 4].find((lanes) => kernel.groupSize % lanes === 0);
    this.lanes = fitting && !this.group.states && suitsLockstep(kernel) ? fitting : 1;
    const differs = (expression: Expression): boolean => expression.kind === 'id' && expression.of !== 'group';
    this.varying = this.lanes > 1 ? divergenceOf(kernel.body, differs).varying : undefined;
  }

  finish(): Kernel {
    const { k, kernel, states } = this.group;
    if (states) k.for(0, kernel.groupSize, 1, (item) => k.store(states, item, k.literal('int32', state.running)));
    this.together(kernel.body);
    return k.finish(1);
  }

  private together(block: Block): void {
    const first = this.group.k.literal('int32', 0);
    let region: Statement[] = [];
    for (const statement of block) {
      if (!contains([statement], 'barrier')) {
        region.push(statement);
        continue;
      }
      this.region(region);
      region = [];
      if ('body' in statement) this.ifRunning(first, () => this.control(statement, first));
    }
    this.region(region);
  }

  /** The first item speaks for the group. */
  private control(statement: Extract<Statement, { body: Block }>, first: Value): void {
    const { k, kernel, counters, states } = this.group;
    const copier = this.copierFor(first);
    const uses = usesOf(statement).map((register) => copier.value(register).lane(0));
    if (statement.kind === 'if') return k.if(uses[0], () => this.together(statement.body));
    const turn = (): void => {
      this.together(statement.body);
      if (states) k.if(k.load(states, first).ne(state.running), () => k.break());
    };
    if (statement.kind === 'loop') k.loop(turn);
    else k.for(uses[0], uses[1], uses[2], (counter) => (counters.set(statement.counter, counter), turn()));
    if (!states) return;
    k.for(0, kernel.groupSize, 1, (item) => {
      const now = k.load(states, item);
      k.store(states, item, now.eq(state.breaking).select(state.running, now));
    });
  }

  private region(block: Block): void {
    const { k, kernel, recipes, spills } = this.group;
    const inside = countUses(block);
    const remaining = block.filter((statement) => {
      if (statement.kind === 'define' && this.isRecipe(statement.expression)) {
        recipes.set(statement.result, statement.expression);
        return false;
      }
      const register = definedBy(statement);
      if (register && this.uses.get(register) !== inside.get(register)) {
        spills.set(register, k.private(register.dtype, register.lanes * kernel.groupSize));
      }
      return true;
    });
    if (remaining.length === 0) return;
    const pass = (item: Value): void => this.ifRunning(item, () => this.copierFor(item).region(remaining));
    if (this.lanes === kernel.groupSize) pass(k.literal('int32', 0));
    else k.for(0, kernel.groupSize, this.lanes, pass);
  }

  private copierFor(item: Value): RegionCopier {
    const { group, lanes, varying } = this;
    return varying ? new LockstepCopier(group, item, lanes, varying) : new RegionCopier(group, item);
  }

  private ifRunning(item: Value, body: () => void): void {
    const { k, states } = this.group;
    if (states) k.if(k.load(states, item).eq(state.running), body);
    else body();
  }

  private isRecipe(expression: Expression): boolean {
    const { recipes, counters } = this.group;
    if (['load', 'read', 'maths', 'table'].includes(expression.kind)) return false;
    return operandsOf(expression).every((operand) => recipes.has(operand) || counters.has(operand));
  }
}
