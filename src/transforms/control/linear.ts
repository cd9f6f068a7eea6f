// The derivatives of a graph, on given arguments.
import { isInexact } from '../../core/dtype.ts';
import { type Graph, instantiate } from '../../expr/graph.ts';
import { type Node, handOver, retain } from '../../expr/node.ts';
import { Tape, isDetaching } from '../../expr/tape.ts';
import { forward } from '../derivatives/forward.ts';
import { reverse } from '../derivatives/reverse.ts';
import { chosen } from './lists.ts';

/** Undefined stands for zero. */
export type Changes = readonly (Node | undefined)[];

export function passesDerivatives({ operation, dtype }: Node): boolean {
  return (isInexact(dtype) || operation.kind === 'call') && !isDetaching(operation);
}

/** `use` gives nodes that it holds, and they are handed over once the tape is closed. */
function onTape(
  graph: Graph,
  args: readonly Node[],
  varies: readonly unknown[],
  use: (tape: Tape, variables: Node[], roots: Node[]) => Node[],
): Node[] {
  const tape = new Tape();
  const held = args.map(retain);
  try {
    const given = args.map((argument, slot) => (varies[slot] ? tape.variable(argument) : argument));
    const roots = tape.record(() => instantiate(graph, given)).map((root) => tape.hold(root));
    const results = use(tape, chosen(given, varies), roots);
    held.push(...results);
    return results;
  } finally {
    tape.close();
    held.forEach(handOver);
  }
}

/** A cotangent for each argument that is `wanted`. It computes the graph again. */
export function pullBack(graph: Graph, args: readonly Node[], cotangents: Changes, wanted: readonly boolean[]): Node[] {
  return onTape(graph, args, wanted, (tape, variables, roots) => {
    const seeds = roots.flatMap((root, i) => (cotangents[i] ? [[root, cotangents[i]] as const] : []));
    return reverse(tape, seeds, variables, retain);
  });
}

/** The roots, and then a tangent for each that is `wanted`. */
export function pushForward(
  graph: Graph,
  args: readonly Node[],
  tangents: Changes,
  wanted: readonly boolean[],
): Node[] {
  return onTape(graph, args, tangents, (tape, variables, roots) => {
    const seeds = chosen(tangents, tangents).map((tangent, i) => [variables[i], tangent as Node] as const);
    return [...roots.map(retain), ...forward(tape, seeds, chosen(roots, wanted), retain)];
  });
}
