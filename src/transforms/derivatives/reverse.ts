// Reverse mode: from the outputs of a tape back to its variables. What it makes are ordinary nodes.
import { LinfuseError } from '../../core/errors.ts';
import { formatShape, sameShape } from '../../core/shape.ts';
import { conjugate, projected } from '../../expr/complex.ts';
import { apply } from '../../expr/elementwise.ts';
import { constant } from '../../expr/leaves.ts';
import type { Node, Primitive } from '../../expr/node.ts';
import { matmul, reduce } from '../../expr/reductions.ts';
import type { Entry, Tape } from '../../expr/tape.ts';
import { type Range, broadcast, permute, reshape, scatter, slice, update } from '../../expr/views.ts';
import { throughOperator } from './complex.ts';
import { Ledger } from './ledger.ts';
import { timesWeights } from './reductions.ts';
import {
  type Patch,
  sumTo,
  transposeGather,
  transposeScatter,
  transposeView,
  transposeWindows,
  zerosLike,
} from './transposes.ts';

/** The cotangent of one factor. `masked`: a `where` follows, so the other factor may hold NaN where nothing flows. */
function throughProduct(cotangent: Node, other: Node, position: number, masked: boolean): Node {
  const rank = other.shape.length;
  const zero = constant(0, other.dtype);
  const flows = (): Node => reduce('any', apply('ne', cotangent, zero), [position === 0 ? rank - 2 : rank - 1]);
  const used = masked ? apply('where', flows(), other, zero) : other;
  const flipped = permute(conjugate(used), [...other.shape.keys()].toSpliced(-2, 2, rank - 1, rank - 2));
  return position === 0 ? matmul(cotangent, flipped) : matmul(flipped, cotangent);
}

function throughEntry(entry: Entry, position: number, cotangent: Node, masked: boolean): Node | Patch | undefined {
  const { operation, inputs } = entry;
  const input = inputs[position];
  switch (operation.kind) {
    case 'unary':
    case 'binary':
    case 'ternary': {
      const product = throughOperator('reverse', operation.operator, entry, position, cotangent);
      return product && sumTo(product, input.shape);
    }
    case 'convert':
      return projected(cotangent, input.dtype);
    case 'alias':
    case 'reshape':
      return reshape(cotangent, input.shape);
    case 'view':
      return transposeView(cotangent, operation.axes);
    case 'window':
      return transposeWindows(cotangent, operation.start, input.shape);
    case 'gather':
      return transposeGather(cotangent, input, inputs[1], operation.axis);
    case 'update': {
      const ranges = inputs[1].shape.map((count, axis) => ({
        start: operation.start[axis],
        step: operation.step[axis],
        count,
      }));
      return position === 0 ? update(cotangent, ranges, zerosLike(inputs[1])) : slice(cotangent, ranges);
    }
    case 'scatter':
      return position === 0
        ? scatter(cotangent, inputs[1], zerosLike(inputs[2]), operation.axis)
        : transposeScatter(cotangent, inputs[1], input, operation.axis);
    case 'concat':
      return slice(cotangent, rangesInConcat(entry, operation.axis)[position]);
    case 'reduce':
      return broadcast('grad', timesWeights(operation.reducer, operation.axes, entry, cotangent), input.shape);
    case 'matmul':
      return throughProduct(cotangent, inputs[1 - position], position, masked);
    default:
      throw new TypeError(`a ${operation.kind} node has no inputs to differentiate by`);
  }
}

const concatRanges = new WeakMap<Entry, Range[][]>();

function rangesInConcat(entry: Entry, along: number): Range[][] {
  let end = 0;
  const rangesOf = ({ shape }: Node): Range[] => {
    end += shape[along];
    return shape.map((count, axis) => ({ start: axis === along ? end - count : 0, step: 1, count }));
  };
  const ranges = concatRanges.get(entry) ?? entry.inputs.map(rangesOf);
  concatRanges.set(entry, ranges);
  return ranges;
}

/** A primitive's own `backward`, checked. */
export function throughCall(
  { name, backward }: Primitive,
  inputs: readonly Node[],
  outputs: readonly Node[],
  cotangents: readonly (Node | undefined)[],
  wanted: readonly boolean[],
): (Node | undefined)[] {
  const found = backward?.(inputs, outputs, cotangents, wanted) ?? [];
  return inputs.map((input, i) => {
    const cotangent = found[i];
    if (!wanted[i]) return undefined;
    if (!cotangent) {
      const which = backward ? ` by its input ${i + 1}` : '';
      throw new LinfuseError(`grad: ${name} has no derivative${which}: pass it stopGradient(x) if none should flow`);
    }
    if (!sameShape(cotangent.shape, input.shape)) {
      throw new LinfuseError(
        `grad: the derivative of ${name} gives ${formatShape(cotangent.shape)} for an input of ${formatShape(input.shape)}`,
      );
    }
    return projected(cotangent, input.dtype);
  });
}

/** The cotangent of each variable, given one for each of some outputs. `take` gets each while it is still held. */
export function reverse<T>(
  tape: Tape,
  seeds: readonly (readonly [output: Node, cotangent: Node])[],
  variables: readonly Node[],
  take: (cotangent: Node) => T,
): T[] {
  const ledger = new Ledger();
  const masked = new Set<Node>();
  try {
    for (const [output, cotangent] of seeds) if (tape.follows(output)) ledger.add(output, cotangent);
    for (const entry of tape.entries.toReversed()) {
      const { node, operation, inputs } = entry;
      if (operation.kind === 'result') continue;
      const outputs = operation.kind === 'call' ? tape.resultsOf(node) : [node];
      const cotangents = outputs.map((output) => ledger.of(output));
      if (cotangents.every((cotangent) => !cotangent)) continue;
      const wanted = inputs.map((input) => tape.follows(input));
      const isMasked =
        masked.has(node) || ('operator' in operation && ['where', 'chain', 'chainOver'].includes(operation.operator));
      const found =
        operation.kind === 'call'
          ? throughCall(operation.primitive, inputs, outputs, cotangents, wanted)
          : wanted.map((wants, i) => (wants ? throughEntry(entry, i, cotangents[0] as Node, isMasked) : undefined));
      found.forEach((change, i) => change && ledger.add(inputs[i], change));
      for (const output of outputs) ledger.forget(output);
      for (const input of inputs) {
        if (isMasked && operation.kind !== 'matmul') masked.add(input);
        ledger.flush(input);
      }
    }
    return variables.map((variable) => take(ledger.of(variable) ?? zerosLike(variable)));
  } finally {
    ledger.close();
  }
}
