// A root has a kink at 0, and its square has none. The chain rule cannot see that, and would give the squared norm a
// Hessian of 0 there. So the square of a root takes its derivatives from what is under the root.
import { isComplex } from '../../core/dtype.ts';
import { squaredMagnitude } from '../../expr/complex.ts';
import { type Rule, apply, applyTo, convert } from '../../expr/elementwise.ts';
import { constantOf } from '../../expr/leaves.ts';
import type { Node } from '../../expr/node.ts';
import type { OperatorName } from '../../expr/operators.ts';
import { detached, isTaped } from '../../expr/tape.ts';
import { reshape } from '../../expr/views.ts';
import { withDerivativesOf } from '../../primitives/custom-derivative.ts';

/** The tape holds the nodes that these functions use. */
const radicands = new WeakMap<Node, () => Node>();

const underRoot: Partial<Record<OperatorName, (...operands: Node[]) => Node>> = {
  sqrt: (a) => a,
  abs: squaredMagnitude,
  hypot: (a, b) => apply('add', apply('square', a), apply('square', b)),
};

/** Notes that a node is the square root of what `radicand` gives. */
export function asRootOf(root: Node, radicand: () => Node): Node {
  if (isTaped(root)) radicands.set(root, radicand);
  return root;
}

/** As `apply`, for an operator that a user calls. */
export function applyNotingRoots(name: OperatorName, operands: readonly Node[], rule?: Rule): Node {
  const result = applyTo(name, operands, rule);
  return isTaped(result) ? withRootsNoted(name, operands, result) : result;
}

function withRootsNoted(name: OperatorName, operands: readonly Node[], result: Node): Node {
  const [a, b] = operands;
  const under = underRoot[name];
  if (under)
    return asRootOf(result, () =>
      under(...operands.map((side) => (isComplex(side.dtype) ? side : convert(side, result.dtype)))),
    );
  const squares = name === 'square' || (name === 'mul' && a === b) || (name === 'pow' && constantOf(b) === 2);
  const radicand = squares && isTaped(a) && result.size === a.size ? radicands.get(a) : undefined;
  return radicand
    ? withDerivativesOf(convert(reshape(radicand(), result.shape), result.dtype), detached(result))
    : result;
}
