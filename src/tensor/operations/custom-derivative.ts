// A value that is computed one way and differentiated another.
import type { Node } from '../../expr/node.ts';
import { detached, isTaped } from '../../expr/tape.ts';
import { broadcast } from '../../expr/views.ts';
import { type NodePrimitive, callOnNodes } from '../operands/primitive.ts';

/** The cotangent of the input, or what broadcasts to it. It is kept with a plan, so its closure must hold no node. */
export type Pullback = (cotangent: Node, input: Node, output: Node) => Node;

function identityWith(
  name: string,
  { shape, dtype }: Pick<Node, 'shape' | 'dtype'>,
  pullback: Pullback,
): NodePrimitive {
  return {
    name,
    outputs: [{ shape, dtype }],
    work: 0,
    body: { kind: 'nodes', expand: ([value]) => [value] },
    backward: ([, input], [output], [cotangent]) => [
      undefined,
      cotangent && broadcast(name, pullback(cotangent, input, output), input.shape),
    ],
  };
}

/** `value`, through which no gradient flows, with `pullback` as its derivative by `input`. */
export function attachDerivative(name: string, input: Node, value: Node, pullback: Pullback): Node {
  return isTaped(input) ? callOnNodes(identityWith(name, value, pullback), [value, input])[0] : value;
}

/**
 * What `compute` makes of `input`, with `pullback` as its derivative. The chain rule through the steps that keep a value
 * in range would leave the range itself.
 */
export function withDerivative(name: string, input: Node, compute: (input: Node) => Node, pullback: Pullback): Node {
  return attachDerivative(name, input, compute(detached(input)), pullback);
}

const unchanged: Pullback = (cotangent) => cotangent;

/** `value`, through which no gradient flows, with the derivatives of `model`: another form of the same function. */
export function withDerivativesOf(model: Node, value: Node): Node {
  return attachDerivative('identity', model, value, unchanged);
}
