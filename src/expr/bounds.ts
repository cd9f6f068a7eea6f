// Bounds on the elements of an integer node, from its operations. Indices within them need no check on the device, and
// 64-bit integers may need only one word.
import { type DType, isInteger, rangeOf } from '../core/dtype.ts';
import type { Node } from './node.ts';
import type { OperatorName } from './operators.ts';

export type Bounds = readonly [least: number, greatest: number];

const span = (...values: number[]): Bounds => [Math.min(...values), Math.max(...values)];
const lesser = (a: Bounds, b: Bounds): Bounds => [Math.min(a[0], b[0]), Math.min(a[1], b[1])];
const greater = (a: Bounds, b: Bounds): Bounds => [Math.max(a[0], b[0]), Math.max(a[1], b[1])];

const rules: Partial<Record<OperatorName, (a: Bounds, b: Bounds, c: Bounds) => Bounds | undefined>> = {
  add: (a, b) => [a[0] + b[0], a[1] + b[1]],
  sub: (a, b) => [a[0] - b[1], a[1] - b[0]],
  mul: (a, b) => span(a[0] * b[0], a[0] * b[1], a[1] * b[0], a[1] * b[1]),
  neg: (a) => [-a[1], -a[0]],
  abs: (a) => [0, Math.max(-a[0], a[1])],
  square: (a) => [0, Math.max(-a[0], a[1]) ** 2],
  mod: (_, b) => (b[0] >= 0 ? [0, Math.max(b[1] - 1, 0)] : undefined),
  floorDiv: (a, b) =>
    b[0] > 0 ? span(...a.flatMap((end) => b.map((divisor) => Math.floor(end / divisor)))) : undefined,
  minimum: lesser,
  maximum: greater,
  clamp: (a, b, c) => lesser(greater(a, b), c),
  where: (_, b, c) => span(...b, ...c),
};

export function liesIn([least, greatest]: Bounds, dtype: DType): boolean {
  const [low, high] = rangeOf(dtype);
  return least >= low && greatest <= high;
}

/** Those of an operator's true result, where they are known. */
export function boundsOfResult(name: OperatorName, [a, b, c]: readonly Bounds[]): Bounds | undefined {
  return rules[name]?.(a, b, c);
}

function unwrapped({ operation, inputs, size }: Node, of: (input: Node) => Bounds): Bounds | undefined {
  if ('operator' in operation) return rules[operation.operator] && boundsOfResult(operation.operator, inputs.map(of));
  if (operation.kind === 'constant') return [operation.value, operation.value];
  if (operation.kind === 'index') return [0, size - 1];
  if (operation.kind === 'reduce' && operation.reducer.startsWith('arg')) return [0, inputs[0].size / size - 1];
  return ['view', 'reshape', 'alias', 'gather', 'convert'].includes(operation.kind) ? of(inputs[0]) : undefined;
}

/** `ofValue` gives the bounds of a node that has its value, where they can be had. Only `depth` operations are followed. */
export function boundsOf(node: Node, ofValue?: (node: Node) => Bounds | undefined, depth: number = 6): Bounds {
  const whole = rangeOf(node.dtype);
  if (!isInteger(node.dtype) || depth === 0) return whole;
  const found = node.value ? ofValue?.(node) : unwrapped(node, (input) => boundsOf(input, ofValue, depth - 1));
  // Beyond the type's range, the elements wrap. The bounds of a 64-bit integer are exact only up to 2^53.
  if (found && Math.max(-found[0], found[1]) >= 2 ** 53) return whole;
  return found && liesIn(found, node.dtype) ? found : whole;
}
