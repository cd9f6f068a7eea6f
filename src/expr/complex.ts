// Complex work on nodes in terms of real work.
import { type DType, isComplex } from '../core/dtype.ts';
import { apply, convert, partsOf } from './elementwise.ts';
import type { Node } from './node.ts';

/** The inverse of `partsOf`. */
export function fromParts(parts: readonly Node[]): Node {
  return parts.length === 1 ? parts[0] : apply('complex', ...parts);
}

/** A real node is its own conjugate. */
export function conjugate(node: Node): Node {
  return isComplex(node.dtype) ? apply('conj', node) : node;
}

/** The nearest value of a type: for a real type, the real part. */
export function projected(node: Node, dtype: DType): Node {
  return convert(isComplex(node.dtype) && !isComplex(dtype) ? partsOf(node)[0] : node, dtype);
}

/** The square of each magnitude, which is smooth at 0 where the magnitude is not. */
export function squaredMagnitude(node: Node): Node {
  return partsOf(node)
    .map((part) => apply('square', part))
    .reduce((a, b) => apply('add', a, b));
}

/** A product that is linear in each operand, from that of real operands: four of those for two complex ones. */
export function bilinear(times: (a: Node, b: Node) => Node, left: Node, right: Node): Node {
  const [[a, b], [c, d]] = [partsOf(left), partsOf(right)];
  if (b && d) return fromParts([apply('sub', times(a, c), times(b, d)), apply('add', times(a, d), times(b, c))]);
  return fromParts(b || d ? [times(a, c), times(b ?? a, d ?? c)] : [times(a, c)]);
}
