// WGSL accepts a barrier only where its own analysis shows that a whole group arrives together. The IR promises that
// they do, also under conditions that the analysis cannot follow. This finds those conditions.
import {
  type Block,
  type Expression,
  type Kernel,
  type Register,
  type Statement,
  breaksOut,
  contains,
  loadsMutable,
  usesOf,
} from '../../kernel/ir.ts';

/** For each `if` and `for` that decides whether a barrier is reached, which of its uses WGSL may take to differ. */
export function unprovenControls(kernel: Kernel): Map<Statement, boolean[]> {
  const unproven = new Map<Statement, boolean[]>();
  if (kernel.groupSize === 1 || !contains(kernel.body, 'barrier')) return unproven;
  const deciding = new Set<Statement>();
  findDeciding(kernel.body, false, false, deciding);
  const uniform = new Set<Register>();
  const visit = (block: Block): void => {
    for (const statement of block) {
      const differing = usesOf(statement).map((register) => !uniform.has(register));
      if (statement.kind === 'define' && !differing.includes(true) && keepsUniform(kernel, statement.expression)) {
        uniform.add(statement.result);
      }
      if (!('body' in statement) || !deciding.has(statement)) continue;
      unproven.set(statement, differing);
      if (statement.kind === 'for') uniform.add(statement.counter);
      visit(statement.body);
    }
  };
  visit(kernel.body);
  return unproven;
}

/** Tables, which functions use too, are private variables, and WGSL trusts none of those. */
function keepsUniform(kernel: Kernel, expression: Expression): boolean {
  if (expression.kind === 'id') return expression.of === 'group';
  return !['table', 'maths', 'call'].includes(expression.kind) && !loadsMutable(kernel, expression);
}

/** `barrierFollows` says that one may come after the block, and `together` that the loop around it decides. */
function findDeciding(block: Block, barrierFollows: boolean, together: boolean, deciding: Set<Statement>): void {
  let follows = barrierFollows;
  for (const statement of block.toReversed()) {
    if (statement.kind === 'return') follows = false;
    const waits = contains([statement], 'barrier');
    if ('body' in statement) {
      const isLoop = statement.kind !== 'if';
      const { body } = statement;
      if (waits || (follows && contains(body, 'return')) || (!isLoop && together && breaksOut(body))) {
        deciding.add(statement);
        findDeciding(body, follows || (isLoop && waits), together || isLoop, deciding);
      }
    }
    follows ||= waits;
  }
}
