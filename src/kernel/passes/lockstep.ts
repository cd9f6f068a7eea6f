// Takes several items through a region at once, one in each lane of a vector, as a GPU does. What is the same for all of
// them stays a scalar. A block runs if any lane takes it, under a mask of those that do.
import type { Variable } from '../builder.ts';
import {
  type Block,
  type Expression,
  type Kernel,
  type Memory,
  type Register,
  type Statement,
  breaksOut,
  contains,
  operandsOf,
  someStatement,
  usesOf,
  withOperands,
} from '../ir.ts';
import type { Value } from '../value.ts';
import { type Group, RegionCopier, definedBy } from './region.ts';

type Loop = Extract<Statement, { kind: 'for' | 'loop' }>;

/**
 * Whether lockstep can run a kernel, and is likely to pay: atomics and private arrays would go lane by lane. A vector of
 * the kernel's own must only be loaded, packed, taken apart and stored.
 */
export function suitsLockstep({ privates, body }: Kernel): boolean {
  const isVector = (register: Register | undefined): boolean => register !== undefined && register.lanes > 1;
  const obstructs = (statement: Statement): boolean => {
    if (statement.kind === 'atomic') return true;
    const access = statement.kind === 'define' ? statement.expression : statement;
    if (access.kind === 'load' || access.kind === 'store') return isVector(access.index);
    if (access.kind === 'pack' || access.kind === 'lane') return false;
    return [definedBy(statement), ...usesOf(statement)].some(isVector);
  };
  return privates.length === 0 && !someStatement(body, obstructs);
}

export class LockstepCopier extends RegionCopier {
  private readonly lanes: number;
  private readonly varying: ReadonlySet<Register>;
  /** The elements of the kernel's own vectors. */
  private readonly elements = new Map<Register, Value[]>();
  /** The lanes that run the current block, unless all do. Some lane always does. */
  private mask: Value | undefined;
  /** The lanes that have not left the region, and then each open loop. */
  private readonly remaining: Variable[] = [];
  /** The mask under which each variable was declared. */
  private readonly declaredUnder = new Map<Register, Value | undefined>();

  /** `first` is the item in lane 0. */
  constructor(group: Group, first: Value, lanes: number, varying: ReadonlySet<Register>) {
    super(group, first);
    this.lanes = lanes;
    this.varying = varying;
  }

  override block(block: Block): void {
    for (const [place, statement] of block.entries()) {
      if (statement.kind === 'break' || statement.kind === 'return') {
        const gone = this.active().not();
        for (const lanes of this.remaining.slice(statement.kind === 'break' ? -1 : 0)) lanes.set(lanes.get().and(gone));
        return;
      }
      this.statement(statement);
      if (breaksOut([statement]) || contains([statement], 'return')) {
        return this.under(this.remaining.at(-1)!.get(), () => this.block(block.slice(place + 1)));
      }
    }
  }

  protected override run(block: Block): void {
    this.remaining.push(this.k.variable(this.active()));
    this.block(block);
  }

  protected override localId(): Value {
    return this.runFrom(this.item);
  }

  protected override fetch(register: Register): Value {
    const value = this.part(register, 0);
    if (register.lanes > 1)
      this.elements.set(
        register,
        Array.from({ length: register.lanes }, (_, i) => this.part(register, i)),
      );
    return value;
  }

  protected override spill(register: Register, value: Value): void {
    const { spills, kernel } = this.group;
    (this.elements.get(register) ?? [value]).forEach((part, i) =>
      this.k.store(spills.get(register)!, this.item.add(i * kernel.groupSize), part.splat(this.lanes)),
    );
  }

  protected override expression(result: Register, expression: Expression): Value {
    const { k } = this;
    if (expression.kind === 'lane') return this.elementsOf(expression.operand)[expression.lane];
    if (expression.kind === 'pack' || expression.kind === 'load') {
      const elements =
        expression.kind === 'pack'
          ? expression.operands.map((operand) => this.value(operand))
          : this.load(expression.memory, this.harmless(expression.index), result);
      if (result.lanes > 1) this.elements.set(result, elements);
      return elements[0];
    }
    if (expression.kind === 'read' || expression.kind === 'id' || !this.varying.has(result))
      return super.expression(result, expression);
    const operands = operandsOf(expression).map((operand) =>
      (expression.kind === 'table' ? this.harmless(operand) : this.value(operand)).splat(this.lanes),
    );
    return k.pure(
      result.dtype,
      this.lanes,
      withOperands(
        expression,
        operands.map((operand) => operand.register),
      ),
      operands,
    );
  }

  protected override copy(statement: Statement): void {
    const { k, mask } = this;
    switch (statement.kind) {
      case 'declare':
        this.declaredUnder.set(statement.variable, mask);
        return void this.variables.set(
          statement.variable,
          k.variable(this.value(statement.value).splat(this.widthOf(statement.variable))),
        );
      case 'assign': {
        const [variable, value] = [this.variables.get(statement.variable)!, this.value(statement.value)];
        const partial =
          mask && this.varying.has(statement.variable) && mask !== this.declaredUnder.get(statement.variable);
        return variable.set(partial ? mask.select(value, variable.get()) : value);
      }
      case 'store':
        return this.store(statement);
      case 'if': {
        const condition = this.value(statement.condition);
        const body = (): void => this.block(statement.body);
        return condition.lanes === 1 ? k.if(condition, body) : this.under(condition, body);
      }
      case 'for':
      case 'loop':
        return this.loop(statement);
      default:
        return super.copy(statement);
    }
  }

  protected override loop(loop: Loop): void {
    const { k, mask, remaining } = this;
    const inStep = loop.kind === 'for' && !this.varying.has(loop.counter);
    if (inStep && !breaksOut(loop.body) && !contains(loop.body, 'return')) return super.loop(loop);
    const running = k.variable(this.active());
    const turn = (lanes: Value): void => {
      k.if(lanes.any().not(), () => k.break());
      this.mask = lanes;
      this.block(loop.body);
    };
    remaining.push(running);
    if (loop.kind === 'loop') k.loop(() => turn(running.get()));
    else if (inStep) {
      k.for(this.value(loop.start), this.value(loop.end), this.value(loop.step), (counter) => {
        this.values.set(loop.counter, counter);
        turn(running.get());
      });
    } else {
      const next = k.variable(this.value(loop.start).splat(this.lanes));
      k.loop(() => {
        const counter = next.get();
        this.values.set(loop.counter, counter);
        next.set(counter.add(this.value(loop.step)));
        running.set(running.get().and(counter.lt(this.value(loop.end))));
        turn(running.get());
      });
    }
    remaining.pop();
    this.mask = mask;
  }

  private load(memory: Memory, index: Value, { dtype, lanes: count }: Register): Value[] {
    const { k, lanes } = this;
    if (count > 1 || index.lanes === 1) return Array.from({ length: count }, (_, i) => k.load(memory, index.add(i)));
    const loaded = k.variable(k.literal(dtype, 0, lanes));
    k.if(
      this.isScattered(index),
      () => loaded.set(k.load(memory, index)),
      () => loaded.set(k.load(memory, index.lane(0), lanes)),
    );
    return [loaded.get()];
  }

  private store({ memory, index, value }: Extract<Statement, { kind: 'store' }>): void {
    const { k, mask, lanes } = this;
    const [first, elements] = [this.value(index), this.elementsOf(value)];
    const scatter = (): void =>
      elements.forEach((element, i) => {
        const width = Math.max(first.lanes, element.lanes);
        k.store(memory, first.add(i).splat(width), element.splat(width));
      });
    const whole = (): void => {
      if (elements.length > 1 || first.lanes === 1) return scatter();
      k.if(this.isScattered(first), scatter, () => k.store(memory, first.lane(0), elements[0].splat(lanes)));
    };
    if (!mask || [first, ...elements].every((operand) => operand.lanes === 1)) return whole();
    k.if(mask.not().any().not(), whole, () => {
      for (let lane = 0; lane < lanes; lane++) {
        k.if(mask.lane(lane), () =>
          elements.forEach((element, i) => k.store(memory, first.lane(lane).add(i), element.lane(lane))),
        );
      }
    });
  }

  /** Neighbours mostly use neighbouring elements, but clamps and wrapping hide that until the kernel runs. */
  private isScattered(index: Value): Value {
    return index.ne(this.runFrom(index.lane(0))).any();
  }

  private runFrom(first: Value): Value {
    const { k, lanes } = this;
    return k.pack(Array.from({ length: lanes }, (_, lane) => k.literal('int32', lane))).add(first);
  }

  private under(condition: Value, body: () => void): void {
    const outer = this.mask;
    this.mask = outer ? outer.and(condition) : condition;
    this.k.if(this.mask.any(), body);
    this.mask = outer;
  }

  private active(): Value {
    return this.mask ?? this.k.literal('bool', 1, this.lanes);
  }

  /** A lane that is masked off may hold any index. */
  private harmless(index: Register): Value {
    const value = this.value(index);
    return this.mask && value.lanes > 1 ? this.mask.select(value, 0) : value;
  }

  private elementsOf(register: Register): Value[] {
    const value = this.value(register);
    return this.elements.get(register) ?? [value];
  }

  private widthOf(register: Register): number {
    return this.varying.has(register) ? this.lanes : 1;
  }

  private part(register: Register, place: number): Value {
    const { spills, kernel } = this.group;
    return this.k.load(spills.get(register)!, this.item.add(place * kernel.groupSize), this.widthOf(register));
  }
}
