// Reorders a block so that emulated `float64` operations of one kind come together in runs.
import { type Block, type Expression, type Register, type Statement, forEachStatement, usesOf } from '../ir.ts';

/** `add`, `sub`, `mul` and `mad` are all of the kind `mad`. Any other kind is an instruction or a maths function. */
export function kindOfOperation(statement: Statement): string | undefined {
  if (statement.kind !== 'define' || statement.result.dtype !== 'float64') return undefined;
  const { expression } = statement;
  if (expression.kind === 'maths') return expression.name;
  if (expression.kind !== 'instruction') return undefined;
  if (['add', 'sub', 'mul', 'mad'].includes(expression.name)) return 'mad';
  return ['div', 'sqrt', 'rsqrt'].includes(expression.name) ? expression.name : undefined;
}

/** Whether an expression only passes values on, perhaps negated, so that an operation can read its operands instead. */
export function isTransparent(expression: Expression): boolean {
  if (expression.kind === 'instruction') return expression.name === 'neg';
  return expression.kind === 'splat' || expression.kind === 'pack' || expression.kind === 'lane';
}

/** Runs, by kind, which need nothing of each other, and then the statements that may need them. */
export interface Level {
  readonly runs: Map<string, (Statement & { kind: 'define' })[]>;
  readonly rest: Statement[];
}

/** The variable or array that a statement uses, if it is no more than one such use. */
function resourceOf(statement: Statement): string | undefined {
  const access = statement.kind === 'define' ? statement.expression : statement;
  if ('memory' in access) return `${access.memory.space}${access.memory.index}`;
  if ('variable' in access) return `variable${access.variable.id}`;
  return access.kind === 'table' ? 'table' : undefined;
}

/** Each statement gets the first level that its operands allow. Uses of one resource, and control flow, keep their order. */
export function levelsOf(block: Block): Level[] {
  const levels: Level[] = [];
  /** The level at whose end a register is defined, and the runs that it may come from directly. */
  const origins = new Map<Register, { level: number; kinds: readonly (string | undefined)[] }>();
  const lastUses = new Map<string, number>();
  let [lastControl, lastEffect] = [0, 0];
  for (const statement of block) {
    const operands: Register[] = [];
    forEachStatement([statement], (inner) => operands.push(...usesOf(inner)));
    const needs = operands.flatMap((operand) => origins.get(operand) ?? []);
    const kind = kindOfOperation(statement);
    const after = needs.map(
      (need) => need.level + Number(kind !== undefined && need.kinds.some((other) => other !== kind)),
    );
    let level = after.reduce((a, b) => Math.max(a, b), kind ? 1 : 0);

    const resource = resourceOf(statement);
    if (resource) lastUses.set(resource, (level = Math.max(level, lastControl, lastUses.get(resource) ?? 0)));
    else if (statement.kind !== 'define') level = lastControl = Math.max(level, lastEffect);
    if (resource || statement.kind !== 'define') lastEffect = Math.max(lastEffect, level);

    while (levels.length <= level) levels.push({ runs: new Map(), rest: [] });
    const { runs, rest } = levels[level];
    if (kind && statement.kind === 'define') (runs.get(kind) ?? runs.set(kind, []).get(kind)!).push(statement);
    else rest.push(statement);
    if (!('result' in statement)) continue;
    const passesOn = statement.kind === 'define' && isTransparent(statement.expression);
    const kinds = passesOn ? needs.flatMap((need) => (need.level === level ? need.kinds : [])) : [kind];
    origins.set(statement.result, { level, kinds: [...new Set(kinds)] });
  }
  return levels;
}
