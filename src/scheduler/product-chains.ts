import { type Node, withInputs } from '../expr/node.ts';
import { matmul } from '../expr/reductions.ts';
import { type Tracked, postOrder, rebuild, usedOnce } from '../expr/walk.ts';
import { pinOf } from './rounding/pins.ts';

/** The search takes cubic time, so a longer chain is ordered in pieces of this many factors. */
const longestChain = 32;

const rowsOf = (node: Node): number => node.shape[node.shape.length - 2];
const columnsOf = (node: Node): number => node.shape[node.shape.length - 1];

interface Bracketing {
  /** Multiplications, for each matrix of the batch. */
  readonly cost: number;
  readonly build: () => Node;
}

function cheapestBracketing(factors: readonly Node[]): Bracketing {
  const best: Bracketing[][] = factors.map(() => []);
  for (let last = 0; last < factors.length; last++) {
    best[last][last] = { cost: 0, build: () => factors[last] };
    for (let first = last - 1; first >= 0; first--) {
      for (let middle = first; middle < last; middle++) {
        const [left, right] = [best[first][middle], best[middle + 1][last]];
        const cost =
          left.cost + right.cost + rowsOf(factors[first]) * columnsOf(factors[middle]) * columnsOf(factors[last]);
        if (cost < (best[first][last]?.cost ?? Infinity))
          best[first][last] = { cost, build: () => matmul(left.build(), right.build()) };
      }
    }
  }
  return best[0][factors.length - 1];
}

/**
 * Multiplies each chain of matrices in the cheapest order. The user's order stays unless another is cheaper, and where it has
 * been used before.
 */
export function orderProducts(roots: readonly Node[], tracked: Tracked): readonly Node[] {
  if (postOrder(roots).filter(({ operation }) => operation.kind === 'matmul').length < 2) return roots;
  const chains = new Map<Node, { factors: Node[]; cost: number }>();
  const once = usedOnce(roots);
  const ordered = (node: Node, inputs: Node[]): Node => {
    if (node.operation.kind !== 'matmul' || pinOf(node)?.repeats) return withInputs(node, inputs);
    const [left, right] = node.inputs.map((input, i) => {
      const chain = once(input) ? chains.get(input) : undefined;
      return chain && chain.factors.length < longestChain ? chain : { factors: [inputs[i]], cost: 0 };
    });
    const factors = [...left.factors, ...right.factors];
    const asWritten = left.cost + right.cost + rowsOf(node) * columnsOf(inputs[0]) * columnsOf(node);
    const cheapest = cheapestBracketing(factors);
    chains.set(node, { factors, cost: cheapest.cost });
    return cheapest.cost < asWritten ? cheapest.build() : withInputs(node, inputs);
  };
  return rebuild(roots, ordered, tracked);
}
