// Facts about a kernel's IR that lead to better code.
import {
  type Block,
  type Expression,
  type Kernel,
  type Register,
  type Statement,
  contains,
  forEachStatement,
  loadsMutable,
  someStatement,
  usesOf,
} from '../../kernel/ir.ts';

/** The definitions at the top of a kernel that are the same for all items, and the other statements. */
export function splitInvariant(kernel: Kernel): { invariant: Block; perItem: Block } {
  const known = new Set<Register>();
  const invariant: Statement[] = [];
  const perItem: Statement[] = [];
  let guarded = false;
  for (const statement of kernel.body) {
    const isInvariant =
      statement.kind === 'define' &&
      statement.expression.kind !== 'id' &&
      !loadsMutable(kernel, statement.expression) &&
      !(guarded && mayTrap(statement.expression)) &&
      usesOf(statement).every((register) => known.has(register));
    if (isInvariant) known.add(statement.result);
    (isInvariant ? invariant : perItem).push(statement);
    guarded ||= contains([statement], 'return');
  }
  return { invariant, perItem };
}

function mayTrap(expression: Expression): boolean {
  return expression.kind === 'load' || expression.kind === 'table';
}

/** Whether a launch that was cut short can start again: nothing that it stores depends on what a written buffer held. */
export function isRepeatable(kernel: Kernel): boolean {
  const used = new Set<Register>();
  forEachStatement(kernel.body, (statement) => usesOf(statement).forEach((register) => used.add(register)));
  return !someStatement(kernel.body, (statement) => {
    if (statement.kind === 'atomic') return statement.operation !== 'max' || used.has(statement.result);
    if (kernel.readsOwnStores || statement.kind !== 'define' || statement.expression.kind !== 'load') return false;
    return statement.expression.memory.space === 'buffer' && loadsMutable(kernel, statement.expression);
  });
}

/** The scalar loads that are only ever splatted, which one instruction can load into all lanes. */
export function splattedLoads(body: Block): Set<Register> {
  const loads = new Set<Register>();
  forEachStatement(body, (statement) => {
    if (statement.kind === 'define') {
      if (statement.expression.kind === 'splat') return;
      if (statement.expression.kind === 'load' && statement.result.lanes === 1) loads.add(statement.result);
    }
    for (const register of usesOf(statement)) loads.delete(register);
  });
  return loads;
}

/** The sines and cosines that a block defines of one angle. Each maps to the pair, which has the sine first. */
export function sinCosPairs(block: Block): Map<Register, readonly Register[]> {
  const byAngle = new Map<Register, Partial<Record<'sin' | 'cos', Register>>>();
  const pairs = new Map<Register, readonly Register[]>();
  for (const statement of block) {
    if (statement.kind !== 'define' || statement.expression.kind !== 'maths') continue;
    const { name, operands } = statement.expression;
    if (name !== 'sin' && name !== 'cos') continue;
    const found = { ...byAngle.get(operands[0]), [name]: statement.result };
    byAngle.set(operands[0], found);
    if (found.sin && found.cos) for (const result of [found.sin, found.cos]) pairs.set(result, [found.sin, found.cos]);
  }
  return pairs;
}

export function statementCount(body: Block): number {
  let count = 0;
  forEachStatement(body, () => count++);
  return count;
}
