// The partial derivatives of sums and extremes. Both modes use them. A product of floats is a primitive, with its own rule.
import { partOf } from '../../core/dtype.ts';
import { apply, convert } from '../../expr/elementwise.ts';
import { constant } from '../../expr/leaves.ts';
import type { Node, Reducer } from '../../expr/node.ts';
import { reduce } from '../../expr/reductions.ts';
import type { Entry } from '../../expr/tape.ts';

/** `change`, which broadcasts to the input, times the result's partial derivative by each element. Ties share equally. */
export function timesWeights(
  reducer: Reducer,
  axes: readonly number[],
  { node, inputs: [source] }: Entry,
  change: Node,
): Node {
  if (reducer === 'sum') return change;
  const chosen = apply('or', apply('eq', source, node), apply('isNaN', source));
  const ties = reduce('sum', convert(chosen, partOf(node.dtype)), axes);
  return apply('where', chosen, apply('div', change, ties), constant(0, node.dtype));
}
