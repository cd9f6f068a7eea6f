// The chain rule at one operator, from its row in the table. Both modes use it.
import { isComplex, partOf } from '../../core/dtype.ts';
import { conjugate } from '../../expr/complex.ts';
import { apply } from '../../expr/elementwise.ts';
import { constant } from '../../expr/leaves.ts';
import type { Node } from '../../expr/node.ts';
import type { OperatorName } from '../../expr/operators.ts';
import { meaningOf, partialsOf } from '../../expr/syntax/partials.ts';
import { type Tree, constants } from '../../expr/syntax/tree.ts';
import type { Entry } from '../../expr/tape.ts';

function nodeOf(tree: Tree, entry: Entry): Node {
  const { node, inputs } = entry;
  if (tree.kind === 'call') return apply(tree.name as OperatorName, ...tree.args.map((part) => nodeOf(part, entry)));
  if (tree.kind !== 'name') return constant(Number('value' in tree && tree.value), partOf(node.dtype));
  return meaningOf(tree.name, inputs, node) ?? constant(Number(constants.get(tree.name)), partOf(node.dtype));
}

/** The node of a part of a partial derivative. */
type Factor = (tree: Tree) => Node;

/** The change takes part in each division, since the quotient alone may be out of range. */
function divided(change: Node, [above, below]: readonly Tree[], factor: Factor): Node {
  const divisor = factor(below);
  if (above.kind !== 'call' || above.name !== 'div') return apply('chainOver', change, factor(above), divisor);
  return apply('chainOver', divided(change, above.args, factor), constant(1, change.dtype), divisor);
}

function scaled(change: Node, partial: Tree, factor: Factor): Node | undefined {
  // A choice selects and does not multiply, so that the branch not taken adds 0 even to an infinite change.
  if (partial.kind === 'call' && partial.name === 'where') {
    const [condition, ...branches] = partial.args;
    const choices = branches.map((branch) => scaled(change, branch, factor) ?? constant(0, change.dtype));
    return apply('where', factor(condition), ...choices);
  }
  if (partial.kind === 'call' && partial.name === 'neg')
    return apply('neg', scaled(change, partial.args[0], factor) as Node);
  if (partial.kind === 'call' && partial.name === 'div') return divided(change, partial.args, factor);
  if (partial.kind !== 'number') return apply('chain', change, factor(partial));
  if (partial.value === 0) return undefined;
  return partial.value === 1 ? change : apply('mul', change, factor(partial));
}

/** `change` times the partial derivative by one operand, or undefined where that is 0. A cotangent takes its conjugate. */
export function timesPartial(
  operator: OperatorName,
  entry: Entry,
  position: number,
  change: Node,
  conjugates: boolean = false,
): Node | undefined {
  const factor: Factor = (tree) => (conjugates ? conjugate(nodeOf(tree, entry)) : nodeOf(tree, entry));
  return scaled(change, partialsOf(operator, isComplex(entry.node.dtype))[position], factor);
}
