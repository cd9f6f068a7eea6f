// A sum of products adds each with a fused multiply-add. It takes the factors as its inputs, so that no later cut can
// come between the two.
import { type Shape, sameShape } from '../../core/shape.ts';
import { type Node, createNode, withInputs } from '../../expr/node.ts';
import { broadcastAxes } from '../../expr/views.ts';
import { type Tracked, rebuild, usedOnce } from '../../expr/walk.ts';

/** Unlike `broadcast`, it allows a shape past the limit on sizes, as a product's may be. */
function stretched(factor: Node, shape: Shape): Node {
  if (sameShape(factor.shape, shape)) return factor;
  return createNode({ kind: 'view', axes: broadcastAxes(factor.shape, shape) }, shape, factor.dtype, [factor]);
}

/** The factors of a pending product of numbers, each in the product's shape. */
export function factorsOf({ operation, inputs, shape }: Node): Node[] | undefined {
  if (operation.kind === 'alias') return factorsOf(inputs[0]);
  if (!('operator' in operation) || (operation.operator !== 'mul' && operation.operator !== 'square')) return undefined;
  return [inputs[0], inputs[inputs.length - 1]].map((factor) => stretched(factor, shape));
}

/** Fuses each sum with the product before it, if nothing else uses that. A sum that has a pin stays as it was computed. */
export function fuseSums(roots: readonly Node[], tracked?: Tracked): Node[] {
  const once = usedOnce(roots);
  const fused = (node: Node, inputs: Node[]): Node => {
    const { operation } = node;
    const fuses = operation.kind === 'reduce' && operation.reducer === 'sum' && inputs.length === 1 && !node.pin;
    return withInputs(node, (fuses && once(node.inputs[0]) && factorsOf(inputs[0])) || inputs);
  };
  return rebuild(roots, fused, tracked);
}
