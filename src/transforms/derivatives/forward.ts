// Forward mode: from the variables of a tape on to its outputs.
import { isInexact } from '../../core/dtype.ts';
import { apply, convert } from '../../expr/elementwise.ts';
import { type Node, type Primitive, createNode, release, retain } from '../../expr/node.ts';
import { matmul, reduce } from '../../expr/reductions.ts';
import { type Entry, Tape } from '../../expr/tape.ts';
import { broadcast } from '../../expr/views.ts';
import { throughOperator } from './complex.ts';
import { Ledger } from './ledger.ts';
import { timesWeights } from './reductions.ts';
import { reverse, throughCall } from './reverse.ts';
import { zerosLike } from './transposes.ts';

type Tangents = readonly (Node | undefined)[];

function sumOf(terms: Tangents): Node | undefined {
  return terms.reduce((sum, term) => (sum && term ? apply('add', sum, term) : (sum ?? term)));
}

function throughEntry(entry: Entry, tangents: Tangents): Node | undefined {
  const { node, operation, inputs } = entry;
  const [first, second] = tangents;
  if ('operator' in operation) {
    const sum = sumOf(
      tangents.map((tangent, i) => tangent && throughOperator('forward', operation.operator, entry, i, tangent)),
    );
    return sum && broadcast('jvp', sum, node.shape);
  }
  if (operation.kind === 'alias' || operation.kind === 'convert') return convert(first as Node, node.dtype);
  if (operation.kind === 'matmul')
    return sumOf([first && matmul(first, inputs[1]), second && matmul(inputs[0], second)]);
  if (operation.kind === 'reduce') {
    return reduce('sum', timesWeights(operation.reducer, operation.axes, entry, first as Node), operation.axes);
  }
  // All the rest only move elements, and move tangents alike.
  const moved = inputs.map((input, i) => tangents[i] ?? (isInexact(input.dtype) ? zerosLike(input) : input));
  return createNode(operation, node.shape, node.dtype, moved);
}

/** A primitive's `backward` is linear in its cotangents, so its own transpose is the forward rule. */
function addThroughCall(
  ledger: Ledger,
  primitive: Primitive,
  inputs: readonly Node[],
  outputs: readonly Node[],
  needed: ReadonlySet<Node>,
): void {
  const tangents = inputs.map((input) => ledger.of(input));
  const floats = outputs.filter((output) => isInexact(output.dtype) && needed.has(output));
  if (floats.length === 0) return;
  if (primitive.forward) {
    const found = primitive.forward(inputs, outputs, tangents);
    return found.forEach((tangent, i) => tangent && floats.includes(outputs[i]) && ledger.add(outputs[i], tangent));
  }
  const tape = new Tape();
  try {
    const probes = floats.map((output) => tape.variable(zerosLike(output)));
    const cotangents = outputs.map((output) => probes[floats.indexOf(output)]);
    const pulled = tape.record(() => throughCall(primitive, inputs, outputs, cotangents, tangents.map(Boolean)));
    const seeds = pulled.flatMap((output, i) => (output ? [[output, tangents[i] as Node] as const] : []));
    reverse(tape, seeds, probes, retain).forEach((tangent, i) => {
      ledger.add(floats[i], tangent);
      release(tangent);
    });
  } finally {
    tape.close();
  }
}

/** The nodes that the outputs depend on. An operation with no derivative is no fault anywhere else. */
function nodesBehind(tape: Tape, outputs: readonly Node[]): Set<Node> {
  const needed = new Set(outputs);
  for (const { node, inputs } of tape.entries.toReversed()) {
    if (needed.has(node)) for (const input of inputs) needed.add(input);
  }
  return needed;
}

/** The tangent of each output, given one for each of some variables. `take` gets each while it is still held. */
export function forward<T>(
  tape: Tape,
  seeds: readonly (readonly [variable: Node, tangent: Node])[],
  outputs: readonly Node[],
  take: (tangent: Node) => T,
): T[] {
  const ledger = new Ledger();
  const needed = nodesBehind(tape, outputs);
  try {
    for (const [variable, tangent] of seeds) ledger.add(variable, tangent);
    for (const entry of tape.entries) {
      const { node, operation, inputs } = entry;
      const tangents = inputs.map((input) => ledger.of(input));
      if (!needed.has(node) || tangents.every((tangent) => !tangent)) continue;
      if (operation.kind === 'call') {
        addThroughCall(ledger, operation.primitive, inputs, tape.resultsOf(node), needed);
        continue;
      }
      const tangent = throughEntry(entry, tangents);
      if (tangent) ledger.add(node, tangent);
      ledger.flush(node);
    }
    return outputs.map((output) => take(ledger.of(output) ?? zerosLike(output)));
  } finally {
    ledger.close();
  }
}
