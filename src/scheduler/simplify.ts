// Rewrites that keep a graph's meaning. They may change rounding, and none assumes that values are finite.
import { isFloat } from '../core/dtype.ts';
import { sameShape } from '../core/shape.ts';
import { apply } from '../expr/elementwise.ts';
import { type Node, withInputs } from '../expr/node.ts';
import { operationKey } from '../expr/operation-key.ts';
import type { OperatorName } from '../expr/operators.ts';
import { postOrder, rebuild } from '../expr/walk.ts';
import { orderProducts } from './product-chains.ts';

/** `equals` gives, for each scalar parameter, the first that has its value. Constants were folded as nodes were built. */
export function simplify(roots: readonly Node[], equals: readonly number[] = []): Node[] {
  const shared = shareSubexpressions(roots, equals);
  return contractProducts(orderProducts(shared, usedOnce(shared)));
}

function usedOnce(roots: readonly Node[]): (node: Node) => boolean {
  const uses = new Map<Node, number>();
  for (const node of [...roots, ...postOrder(roots).flatMap(({ inputs }) => inputs)])
    uses.set(node, (uses.get(node) ?? 0) + 1);
  return (node) => uses.get(node) === 1;
}

function shareSubexpressions(roots: readonly Node[], equals: readonly number[]): Node[] {
  const known = new Map<string, Node>();
  const nameOf = ({ operation, dtype, shape, serial }: Node): string | number => {
    if (operation.kind === 'constant') return `=${operation.value} ${1 / operation.value}${dtype}${shape}`;
    if (operation.kind !== 'parameter' || !operation.scalar) return serial;
    return `#${equals[operation.slot] ?? operation.slot}${dtype}${shape}`;
  };
  return rebuild(roots, (node, inputs) => {
    if (node.operation.kind === 'parameter' || node.operation.kind === 'constant') return node;
    if (node.operation.kind === 'alias') return inputs[0];
    const key = `${operationKey(node.operation)} ${node.dtype}${node.shape} ${inputs.map(nameOf).join(' ')}`;
    const shared = known.get(key) ?? withInputs(node, inputs);
    known.set(key, shared);
    return shared;
  });
}

function operatorOf({ operation }: Node): OperatorName | undefined {
  return 'operator' in operation ? operation.operator : undefined;
}

/** A sum or difference with a product that nothing else uses becomes `mad`. */
function contractProducts(roots: readonly Node[]): Node[] {
  const once = usedOnce(roots);
  return rebuild(roots, (node, inputs) => {
    const operator = operatorOf(node);
    const contracts = (operator === 'add' && node.dtype !== 'bool') || (operator === 'sub' && isFloat(node.dtype));
    const isProduct = (input: Node): boolean =>
      ['mul', 'square'].includes(operatorOf(input) ?? '') && once(input) && sameShape(input.shape, node.shape);
    const side = contracts ? node.inputs.findIndex(isProduct) : -1;
    if (side < 0) return withInputs(node, inputs);
    const [a, b = a] = inputs[side].inputs;
    const addend = inputs[1 - side];
    if (operator === 'add') return apply('mad', a, b, addend);
    return side === 0 ? apply('mad', a, b, apply('neg', addend)) : apply('mad', apply('neg', a), b, addend);
  });
}
