// Runs a whole group as one item. The code between two barriers is a region, and becomes a loop over the group's items;
// the `if`s and loops around barriers, which are the same for all items, run once. This is MCUDA's loop fission
// (Stratton, Stone and Hwu, 2008).
import { Builder, type Variable } from '../builder.ts';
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
  operandsOf,
  usesOf,
  withOperands,
} from '../ir.ts';
import type { Value } from '../value.ts';

/** The kernel with groups of one item, each of which does the work of a group of `kernel`. */
export function serialized(kernel: Kernel): Kernel {
  return kernel.groupSize === 1 ? kernel : new Serializer(kernel).finish();
}

/** What an item is doing. One that is `breaking` waits for the end of the loop around barriers that it left. */
const [running, breaking, returned] = [0, 1, 2];

/** One item's pass through a region. */
interface Pass {
  readonly item: Value;
  readonly values: Map<Register, Value>;
  readonly variables: Map<Register, Variable>;
}

class Serializer {
  private readonly k = new Builder();
  private readonly kernel: Kernel;
  private readonly waits: boolean;
  private readonly scalars: Value[];
  /** The counters of loops around barriers. */
  private readonly counters = new Map<Register, Value>();
  /** Values that follow from ids, scalars and those counters, and are cheaper to compute again than to keep. */
  private readonly recipes = new Map<Register, Expression>();
  /** Other registers that outlive their region, with a place for each item. */
  private readonly spills = new Map<Register, Memory>();
  /** How many statements use each register. */
  private readonly uses: Map<Register, number>;
  /** Each item's state, if any can leave a region early. */
  private readonly states: Memory | undefined;

  constructor(kernel: Kernel) {
    const { k } = this;
    const { groupSize, body } = kernel;
    this.kernel = kernel;
    this.waits = contains(body, 'barrier');
    for (const { dtype, written } of kernel.buffers) k.buffer(dtype, written);
    for (const { dtype, length } of kernel.locals) k.local(dtype, length);
    // Without barriers an item is done before the next starts, so all can use the same private arrays.
    for (const { dtype, length } of kernel.privates) k.private(dtype, length * (this.waits ? groupSize : 1));
    this.scalars = kernel.scalars.map((dtype) => k.scalar(dtype));
    this.uses = countUses(body);
    this.states = leavesRegion(body) ? k.private('int32', groupSize) : undefined;
  }

  finish(): Kernel {
    const { k, states } = this;
    if (states) k.for(0, this.kernel.groupSize, 1, (item) => k.store(states, item, k.literal('int32', running)));
    this.together(this.kernel.body);
    return k.finish(1);
  }

  private together(block: Block): void {
    let region: Statement[] = [];
    for (const statement of block) {
      if (!contains([statement], 'barrier')) {
        region.push(statement);
        continue;
      }
      this.region(region);
      region = [];
      if ('body' in statement) this.whileRunning(() => this.control(statement));
    }
    this.region(region);
  }

  /** The first item speaks for the group. */
  private control(statement: Extract<Statement, { body: Block }>): void {
    const { k, states } = this;
    const first = passOf(k.literal('int32', 0));
    const uses = usesOf(statement).map((register) => this.value(register, first));
    if (statement.kind === 'if') return k.if(uses[0], () => this.together(statement.body));
    const turn = (): void => {
      this.together(statement.body);
      if (states) k.if(k.load(states, first.item).ne(running), () => k.break());
    };
    if (statement.kind === 'loop') k.loop(turn);
    else k.for(uses[0], uses[1], uses[2], (counter) => (this.counters.set(statement.counter, counter), turn()));
    if (!states) return;
    k.for(0, this.kernel.groupSize, 1, (item) => {
      const state = k.load(states, item);
      k.store(states, item, state.eq(breaking).select(running, state));
    });
  }

  private whileRunning(body: () => void, item: Value = this.k.literal('int32', 0)): void {
    if (this.states) this.k.if(this.k.load(this.states, item).eq(running), body);
    else body();
  }

  private region(block: Block): void {
    const { k } = this;
    const inside = countUses(block);
    const remaining = block.filter((statement) => {
      if (statement.kind === 'define' && this.isRecipe(statement.expression)) {
        this.recipes.set(statement.result, statement.expression);
        return false;
      }
      const register = definedBy(statement);
      if (register && this.uses.get(register) !== inside.get(register)) {
        this.spills.set(register, k.private(register.dtype, register.lanes * this.kernel.groupSize));
      }
      return true;
    });
    if (remaining.length === 0) return;
    const defined = new Set<Register | undefined>();
    forEachStatement(remaining, (statement) => defined.add(definedBy(statement)));
    k.for(0, this.kernel.groupSize, 1, (item) =>
      this.whileRunning(() => {
        const pass = passOf(item);
        // What comes from earlier regions is fetched here, where every block of this one sees it.
        const given = [...countUses(remaining).keys()].filter((register) => !defined.has(register));
        const variables = variablesIn(remaining);
        for (const register of given) {
          const value = this.value(register, pass);
          if (variables.has(register)) pass.variables.set(register, k.variable(value));
        }
        if (!breaksOut(remaining) && !contains(remaining, 'return')) this.copy(remaining, pass, false);
        else k.loop(() => (this.copy(remaining, pass, false), k.break()));
        for (const register of given) {
          if (variables.get(register)) this.spill(register, pass.variables.get(register)!.get(), pass);
        }
      }, item),
    );
  }

  private isRecipe(expression: Expression): boolean {
    if (['load', 'read', 'maths', 'table'].includes(expression.kind)) return false;
    return operandsOf(expression).every((operand) => this.recipes.has(operand) || this.counters.has(operand));
  }

  private value(register: Register, pass: Pass): Value {
    let value = pass.values.get(register) ?? this.counters.get(register);
    if (value) return value;
    const recipe = this.recipes.get(register);
    if (recipe) value = this.evaluate(register, recipe, pass);
    else value = this.k.load(this.spills.get(register)!, pass.item.mul(register.lanes), register.lanes);
    pass.values.set(register, value);
    return value;
  }

  private spill(register: Register, value: Value, { item }: Pass): void {
    this.k.store(this.spills.get(register)!, item.mul(register.lanes), value);
  }

  private evaluate({ dtype, lanes }: Register, expression: Expression, pass: Pass): Value {
    const { k } = this;
    if (expression.kind === 'scalar') return this.scalars[expression.index];
    if (expression.kind === 'read') return pass.variables.get(expression.variable)!.get();
    if (expression.kind === 'load') {
      return k.load(expression.memory, this.index(expression, pass), lanes);
    }
    if (expression.kind === 'id') {
      if (expression.of === 'local') return pass.item;
      return expression.of === 'group' ? k.id('global') : k.id('global').mul(this.kernel.groupSize).add(pass.item);
    }
    const operands = operandsOf(expression).map((operand) => this.value(operand, pass));
    const registers = operands.map((operand) => operand.register);
    return k.pure(dtype, lanes, withOperands(expression, registers), operands);
  }

  private index({ memory, index }: { memory: Memory; index: Register }, pass: Pass): Value {
    const value = this.value(index, pass);
    if (memory.space !== 'private' || !this.waits) return value;
    return value.add(pass.item.mul(this.kernel.privates[memory.index].length));
  }

  /** `inLoop` says that the block is in a loop of the region itself. */
  private copy(block: Block, pass: Pass, inLoop: boolean): void {
    for (const statement of block) {
      this.statement(statement, pass, inLoop);
      const register = definedBy(statement);
      if (register && statement.kind !== 'declare' && this.spills.has(register)) {
        this.spill(register, pass.values.get(register)!, pass);
      }
      if (statement.kind !== 'if' && 'body' in statement && contains(statement.body, 'return')) {
        this.k.if(this.k.load(this.states!, pass.item).ne(running), () => this.k.break());
      }
    }
  }

  private statement(statement: Statement, pass: Pass, inLoop: boolean): void {
    const { k } = this;
    const value = (register: Register): Value => this.value(register, pass);
    switch (statement.kind) {
      case 'define':
        return void pass.values.set(statement.result, this.evaluate(statement.result, statement.expression, pass));
      case 'declare':
        return void pass.variables.set(
          statement.variable,
          this.declare(statement.variable, value(statement.value), pass),
        );
      case 'assign':
        return pass.variables.get(statement.variable)!.set(value(statement.value));
      case 'store':
        return k.store(statement.memory, this.index(statement, pass), value(statement.value));
      case 'atomic': {
        const { operation, result, memory, index, expected } = statement;
        const previous = k.atomic(operation, memory, value(index), value(statement.value), expected && value(expected));
        return void pass.values.set(result, previous);
      }
      case 'if':
        return k.if(value(statement.condition), () => this.copy(statement.body, pass, inLoop));
      case 'for':
        return k.for(value(statement.start), value(statement.end), value(statement.step), (counter) => {
          pass.values.set(statement.counter, counter);
          this.copy(statement.body, pass, true);
        });
      case 'loop':
        return k.loop(() => this.copy(statement.body, pass, true));
      case 'break':
      case 'return':
        if (statement.kind === 'return' || !inLoop) {
          k.store(this.states!, pass.item, k.literal('int32', statement.kind === 'return' ? returned : breaking));
        }
        return k.break();
    }
  }

  /** A variable that outlives the region in which it is declared writes through to its place. */
  private declare(register: Register, initial: Value, pass: Pass): Variable {
    const variable = this.k.variable(initial);
    if (!this.spills.has(register)) return variable;
    this.spill(register, initial, pass);
    return { get: variable.get, set: (value) => (variable.set(value), this.spill(register, variable.get(), pass)) };
  }
}

function passOf(item: Value): Pass {
  return { item, values: new Map(), variables: new Map() };
}

function definedBy(statement: Statement): Register | undefined {
  if (statement.kind === 'declare') return statement.variable;
  return 'result' in statement ? statement.result : statement.kind === 'for' ? statement.counter : undefined;
}

/** An assignment counts as a use of its variable. */
function countUses(block: Block): Map<Register, number> {
  const counts = new Map<Register, number>();
  forEachStatement(block, (statement) => {
    for (const register of [...usesOf(statement), ...(statement.kind === 'assign' ? [statement.variable] : [])]) {
      counts.set(register, (counts.get(register) ?? 0) + 1);
    }
  });
  return counts;
}

/** The variables that a block uses, and whether it assigns each. */
function variablesIn(block: Block): Map<Register, boolean> {
  const variables = new Map<Register, boolean>();
  forEachStatement(block, (statement) => {
    if (statement.kind === 'assign') variables.set(statement.variable, true);
    if (statement.kind !== 'define' || statement.expression.kind !== 'read') return;
    if (!variables.has(statement.expression.variable)) variables.set(statement.expression.variable, false);
  });
  return variables;
}

/** Whether an item can return, or break out of a loop that holds a barrier. */
function leavesRegion(block: Block): boolean {
  let leaves = contains(block, 'return');
  forEachStatement(block, (statement) => {
    if (statement.kind !== 'for' && statement.kind !== 'loop') return;
    leaves ||= breaksOut(statement.body) && contains(statement.body, 'barrier');
  });
  return leaves;
}
