import { type Block, type Register, operandsOf, someStatement, usesOf } from '../../kernel/ir.ts';

/** The ids of the `bool` registers whose values an item carries across a barrier. */
export function carriedBools(body: Block): Set<number> {
  const carried = new Set<number>();
  const origins = new Map<number, { stretch: number; aliases: readonly Register[] }>();
  let stretch = 0;
  const carry = ({ id }: Register): void => {
    carried.add(id);
    origins.get(id)?.aliases.forEach(carry);
  };
  const visit = (block: Block): void => {
    for (const statement of block) {
      for (const used of usesOf(statement)) {
        if (used.dtype === 'bool' && origins.get(used.id)?.stretch !== stretch) carry(used);
      }
      if (statement.kind === 'declare') origins.set(statement.variable.id, { stretch, aliases: [] });
      if (statement.kind === 'define') {
        const { result, expression } = statement;
        const moves = ['splat', 'pack', 'lane'].includes(expression.kind);
        origins.set(result.id, { stretch, aliases: moves ? operandsOf(expression) : [] });
      }
      // The start of a loop's body also follows the barriers in it.
      if (someStatement([statement], ({ kind }) => kind === 'barrier')) stretch++;
      if ('body' in statement) visit(statement.body);
    }
  };
  visit(body);
  return carried;
}
