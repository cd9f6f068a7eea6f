// An einsum as views, sums and matrix products, two factors at a time.
import { isBool } from '../../../core/dtype.ts';
import { ShapeError } from '../../../core/errors.ts';
import { checkLimits, formatShape, sizeOf } from '../../../core/shape.ts';
import { apply, inPrecisionOf } from '../../../expr/elementwise.ts';
import { constant } from '../../../expr/leaves.ts';
import type { Node } from '../../../expr/node.ts';
import { matmul, reduce } from '../../../expr/reductions.ts';
import { reshape, view } from '../../../expr/views.ts';
import { commonType, nodesFrom } from '../../operands/operand.ts';
import { nextStep } from './order.ts';
import { type Label, parseSubscripts } from './subscripts.ts';

/** A node with a label for each axis. */
interface Factor {
  readonly node: Node;
  readonly labels: readonly Label[];
}

/** Labels that no subscript has: several summed axes as one, and an axis of length 1. */
const [merged, unit] = ['merged', 'unit'];

const lengthIn = ({ node, labels }: Factor, label: Label): number => node.shape[labels.indexOf(label)] ?? 1;

function lengthsOf(factors: readonly Factor[]): Map<Label, number> {
  const lengths = new Map<Label, number>();
  factors.forEach((factor, i) => {
    factor.node.shape.forEach((length, axis) => {
      const label = factor.labels[axis];
      const [known, own] = [lengths.get(label) ?? 1, lengthIn(factor, label)];
      if (own !== length || (known !== length && known !== 1 && length !== 1)) {
        const name = label.length === 1 ? `"${label}"` : 'an axis under "..."';
        const other = own === length ? `${known} in an earlier one` : `also ${own}`;
        throw new ShapeError(
          `einsum: ${name} has length ${length} in operand ${i + 1}, ${formatShape(factor.node.shape)}, and ${other}`,
        );
      }
      if (known === 1) lengths.set(label, length);
    });
  });
  return lengths;
}

/**
 * A view with these axes. One that the factor has twice is read on the diagonal. One that it lacks is broadcast to its
 * length in `like`, or to 1.
 */
function arranged(factor: Factor, labels: readonly Label[], like = factor): Factor {
  const shape = labels.map((label) => lengthIn(factor.labels.includes(label) ? factor : like, label));
  const axes = factor.labels.map((label) => ({
    start: 0,
    step: Number(labels.includes(label)),
    axis: labels.indexOf(label),
  }));
  return { node: view(factor.node, shape, axes), labels };
}

function summed(factor: Factor, kept: readonly Label[]): Factor {
  const { node, labels } = factor;
  const axes = [...labels.keys()].filter((axis) => !kept.includes(labels[axis]));
  if (axes.length === 0) return factor;
  const total = reduce(isBool(node.dtype) ? 'any' : 'sum', node, axes);
  return arranged(
    { node: total, labels },
    labels.filter((label) => kept.includes(label)),
  );
}

/** Several axes as one. Where they are neighbours already, and in this order, that is a plain reshape. */
function merging(factor: Factor, inner: readonly Label[]): Factor {
  const first = factor.labels.findIndex((label) => inner.includes(label));
  const others = factor.labels.filter((label) => !inner.includes(label));
  const { node } = arranged(factor, others.toSpliced(first, 0, ...inner));
  const depth = sizeOf(inner.map((label) => lengthIn(factor, label)));
  return {
    node: reshape(node, node.shape.toSpliced(first, inner.length, depth)),
    labels: others.toSpliced(first, 0, merged),
  };
}

/** The longest axis that only `factor` has, the last of equals. */
function matrixAxis(factor: Factor, other: Factor): Label | undefined {
  const own = factor.labels.filter((label) => !other.labels.includes(label));
  return own.sort((a, b) => lengthIn(factor, a) - lengthIn(factor, b)).at(-1);
}

/** The product of two factors, summed over what they share and `kept` lacks. */
function contracted(a: Factor, b: Factor, kept: readonly Label[]): Factor {
  const [larger, smaller] = a.node.size >= b.node.size ? [a, b] : [b, a];
  const inner = larger.labels.filter((label) => !kept.includes(label));
  const [row = unit, column = unit] = [matrixAxis(a, b), matrixAxis(b, a)];
  const matrices = Number(row !== unit) + Number(column !== unit);
  checkLimits(
    'einsum',
    kept.map((label) => Math.max(lengthIn(a, label), lengthIn(b, label))),
  );
  // An inner product, or a vector against several axes, is a plain reduction, and that needs no axes merged.
  if (inner.length === 0 || matrices === 0 || (matrices === 1 && inner.length > 1)) {
    const labels = [...new Set([...larger.labels, ...smaller.labels])];
    return summed({ node: apply('mul', arranged(a, labels).node, arranged(b, labels).node), labels }, kept);
  }
  // Further free axes serve as a batch over which the other factor is broadcast: merging them could cost divisions.
  const batch = kept.filter((label) => label !== row && label !== column);
  const left = arranged(merging(a, inner), [...batch, row, merged], b);
  const right = arranged(merging(b, inner), [...batch, merged, column], a);
  return arranged({ node: matmul(left.node, right.node), labels: [...batch, row, column] }, kept);
}

export function einsteinSum(subscripts: unknown, operands: readonly unknown[]): Node {
  const nodes = nodesFrom('einsum', operands);
  const { inputs, output } = parseSubscripts(
    subscripts,
    nodes.map(({ shape }) => shape),
  );
  const dtype = commonType(nodes);
  const given = nodes.map((node, i) => ({ node: inPrecisionOf(node, dtype), labels: inputs[i] }));
  const lengths = lengthsOf(given);
  const shape = checkLimits(
    'einsum',
    output.map((label) => lengths.get(label) as number),
  );
  if (nodes.some(({ size }) => size === 0)) return constant(0, dtype, shape);

  // An axis of length 1 broadcasts, and so might as well be absent.
  const distinct = given.map((factor) =>
    arranged(
      factor,
      [...new Set(factor.labels)].filter((label) => lengthIn(factor, label) > 1),
    ),
  );
  let factors = distinct.map((factor) =>
    summed(factor, [...output, ...distinct.flatMap((other) => (other === factor ? [] : other.labels))]),
  );
  while (factors.length > 1) {
    const {
      pair: [first, second],
      kept,
    } = nextStep(
      factors.map(({ labels }) => labels),
      output,
      lengths,
    );
    // The last product is arranged only once: a view in between would count as a reader of it.
    const labels = factors.length === 2 ? output.filter((label) => kept.includes(label)) : kept;
    factors = factors.with(first, contracted(factors[first], factors[second], labels)).toSpliced(second, 1);
  }
  return arranged(factors[0], output).node;
}
