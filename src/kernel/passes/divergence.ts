// Finds where the items of a group may hold different values, and so take different ways.
import { type Block, type Expression, type Register, type Statement, usesOf } from '../ir.ts';

interface Divergence {
  /** Registers and variables that may differ between items. */
  readonly varying: ReadonlySet<Register>;
  /** Statements that some items may reach while others do not. */
  readonly apart: ReadonlySet<Statement>;
}

/** Which ways out of a block only some items may take. */
interface Exits {
  break: boolean;
  return: boolean;
}

/** `differs` names the sources of difference. Private memory and the results of atomics always are. */
export function divergenceOf(body: Block, differs: (expression: Expression) => boolean): Divergence {
  const varying = new Set<Register>();
  const apart = new Set<Statement>();
  const unevenLoops = new Set<Statement>();
  const isSource = (expression: Expression): boolean =>
    differs(expression) || (expression.kind === 'load' && expression.memory.space === 'private');

  function visit(block: Block, startsApart: boolean): Exits {
    const exits = { break: false, return: false };
    for (const statement of block) {
      const isApart = startsApart || exits.break || exits.return;
      const varies = usesOf(statement).some((register) => varying.has(register));
      if (isApart) apart.add(statement);
      if (statement.kind === 'atomic') varying.add(statement.result);
      else if (statement.kind === 'define') {
        if (varies || isSource(statement.expression)) varying.add(statement.result);
      } else if (statement.kind === 'declare' || statement.kind === 'assign') {
        if (varies || (isApart && statement.kind === 'assign')) varying.add(statement.variable);
      } else if (statement.kind === 'break' || statement.kind === 'return') exits[statement.kind] ||= isApart;
      else if ('body' in statement) {
        if (statement.kind === 'for' && varies) varying.add(statement.counter);
        const inner = visit(statement.body, isApart || varies || unevenLoops.has(statement));
        exits.return ||= inner.return;
        if (statement.kind === 'if') exits.break ||= inner.break;
        else if (inner.break || inner.return) unevenLoops.add(statement);
      }
    }
    return exits;
  }

  for (let known = -1; known < varying.size + unevenLoops.size;) {
    known = varying.size + unevenLoops.size;
    visit(body, false);
  }
  return { varying, apart };
}
