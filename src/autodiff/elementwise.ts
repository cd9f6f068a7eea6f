// The chain rule at one operator, from its row in the table. Both modes use it.
import { apply } from '../expr/elementwise.ts';
import { constant } from '../expr/leaves.ts';
import type { Node } from '../expr/node.ts';
import type { OperatorName } from '../expr/operators.ts';
import type { Entry } from '../expr/tape.ts';
import { meaningOf, partialsOf } from '../formula/partials.ts';
import { type Tree, constants } from '../formula/tree.ts';

function nodeOf(tree: Tree, entry: Entry): Node {
  const { node, inputs } = entry;
  if (tree.kind === 'call') return apply(tree.name as OperatorName, ...tree.args.map((part) => nodeOf(part, entry)));
  if (tree.kind !== 'name') return constant(Number('value' in tree && tree.value), node.dtype);
  return meaningOf(tree.name, inputs, node) ?? constant(Number(constants.get(tree.name)), node.dtype);
}

/** The change takes part in each division, since the quotient alone may be out of range. */
function divided(change: Node, [above, below]: readonly Tree[], entry: Entry): Node {
  const divisor = nodeOf(below, entry);
  if (above.kind !== 'call' || above.name !== 'div') return apply('chainOver', change, nodeOf(above, entry), divisor);
  return apply('chainOver', divided(change, above.args, entry), constant(1, change.dtype), divisor);
}

function scaled(change: Node, partial: Tree, entry: Entry): Node | undefined {
  // A choice selects and does not multiply, so that the branch not taken adds 0 even to an infinite change.
  if (partial.kind === 'call' && partial.name === 'where') {
    const [condition, ...branches] = partial.args;
    const choices = branches.map((branch) => scaled(change, branch, entry) ?? constant(0, change.dtype));
    return apply('where', nodeOf(condition, entry), ...choices);
  }
  if (partial.kind === 'call' && partial.name === 'neg')
    return apply('neg', scaled(change, partial.args[0], entry) as Node);
  if (partial.kind === 'call' && partial.name === 'div') return divided(change, partial.args, entry);
  if (partial.kind !== 'number') return apply('chain', change, nodeOf(partial, entry));
  if (partial.value === 0) return undefined;
  return partial.value === 1 ? change : apply('mul', change, nodeOf(partial, entry));
}

/** `change` times the partial derivative by one operand, or undefined where that is 0. */
export function timesPartial(operator: OperatorName, entry: Entry, position: number, change: Node): Node | undefined {
  return scaled(change, partialsOf(operator)[position], entry);
}
