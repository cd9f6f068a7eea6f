// The partial derivatives of reductions. Both modes use them.
import { otherAxes } from '../core/shape.ts';
import { apply, convert } from '../expr/elementwise.ts';
import { constant } from '../expr/leaves.ts';
import type { Node, Reducer } from '../expr/node.ts';
import { reduce } from '../expr/reductions.ts';
import type { Entry } from '../expr/tape.ts';
import { permute, reshape } from '../expr/views.ts';
import { cumulativeProduct, reversed } from '../tensor/operations/order/cumulative.ts';
import { countOver } from '../tensor/operations/reductions.ts';

/** For each element, the product of the others. Dividing the whole product by it would fail at a zero. */
function productOfOthers(source: Node, axes: readonly number[]): Node {
  const kept = otherAxes(source.shape, axes);
  const order = [...kept, ...axes];
  const moved = permute(source, order);
  const length = countOver(source, axes);
  const lines = reshape(moved, [source.size / length, length]);
  const before = (node: Node): Node => cumulativeProduct(node, 1, true);
  const others = apply('mul', before(lines), reversed(before(reversed(lines, 1)), 1));
  return permute(
    reshape(others, moved.shape),
    order.map((_, axis) => order.indexOf(axis)),
  );
}

/** `change`, which broadcasts to the input, times the result's partial derivative by each element. Ties share equally. */
export function timesWeights(
  reducer: Reducer,
  axes: readonly number[],
  { node, inputs: [source] }: Entry,
  change: Node,
): Node {
  if (reducer === 'sum') return change;
  if (reducer === 'prod') return apply('chain', change, productOfOthers(source, axes));
  const chosen = apply('or', apply('eq', source, node), apply('isNaN', source));
  const ties = reduce('sum', convert(chosen, node.dtype), axes);
  return apply('where', chosen, apply('div', change, ties), constant(0, node.dtype));
}
