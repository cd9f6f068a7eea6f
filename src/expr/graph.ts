// A computation as a value: nodes on parameters alone. It holds no data and never changes, and equal graphs are one object.
import { BoundedCache } from '../core/bounded-cache.ts';
import { callPrimitive } from './calls.ts';
import { arrayParameter, constant, isUniform, scalarParameter } from './leaves.ts';
import { type Node, createNode, retain } from './node.ts';
import { operationKey } from './operation-key.ts';
import { postOrder } from './walk.ts';
import { workOfNode } from './work.ts';

export interface Graph {
  /** Equal only for equal graphs, so it can key a plan. */
  readonly id: number;
  /** A parameter's slot is its place here. Its node is a scalar where the argument is uniform, and a constant where it is empty. */
  readonly parameters: readonly Node[];
  /** All other nodes, each after its inputs. */
  readonly nodes: readonly Node[];
  readonly roots: readonly Node[];
  /** Rough work of one run, in additions. */
  readonly work: number;
}

const graphs = new BoundedCache<string, Graph>(512);
let graphsMade = 0;

function parameterFor(argument: Node, slot: number): Node {
  const { shape, dtype, size } = argument;
  if (size === 0) return constant(0, dtype, shape);
  return isUniform(argument) ? scalarParameter(slot, dtype, shape) : arrayParameter(slot, shape, dtype);
}

/** The graph that computes `roots` from `args`. No way down from the roots may reach data or a parameter but through those. */
export function graphOf(roots: readonly Node[], args: readonly Node[]): Graph {
  const places = new Map(args.map((argument, slot) => [argument, slot]));
  const order = postOrder(roots, (node) => places.has(node)).filter((node) => !places.has(node));
  order.forEach((node, i) => places.set(node, args.length + i));
  const placeOf = (node: Node): number => places.get(node) as number;
  const typeOf = ({ dtype, shape }: Node): string => `${dtype}[${shape}]`;
  const key = [
    ...args.map((argument) => (isUniform(argument) ? '#' : '@') + typeOf(argument)),
    ...order.map((node) => `${operationKey(node.operation)} ${typeOf(node)} ${node.inputs.map(placeOf)}`),
    roots.map(placeOf),
  ].join(';');
  return graphs.obtain(key, () => {
    const copies = args.map(parameterFor);
    const copyOf = (node: Node): Node => copies[placeOf(node)];
    for (const { operation, shape, dtype, inputs } of order)
      copies.push(createNode(operation, shape, dtype, inputs.map(copyOf)));
    return {
      id: graphsMade++,
      parameters: copies.slice(0, args.length),
      nodes: copies.slice(args.length),
      roots: roots.map(copyOf).map(retain),
      work: [...order.map(workOfNode), ...roots.map(({ size }) => 4 * size)].reduce((sum, work) => sum + work, 0),
    };
  });
}

/** New nodes for the roots of a graph, on arguments of its parameters' shapes and types. Open tapes follow them. */
export function instantiate({ parameters, nodes, roots }: Graph, args: readonly Node[]): Node[] {
  const made = new Map<Node, Node>(parameters.map((parameter, slot) => [parameter, args[slot]]));
  const results = new Map<Node, Node[]>();
  const madeOf = (node: Node): Node => made.get(node) as Node;
  for (const node of nodes) {
    const { operation, shape, dtype, inputs } = node;
    if (operation.kind === 'call') results.set(node, callPrimitive(operation.primitive, inputs.map(madeOf)));
    else if (operation.kind === 'result') made.set(node, (results.get(inputs[0]) as Node[])[operation.output]);
    else made.set(node, createNode(operation, shape, dtype, inputs.map(madeOf)));
  }
  return roots.map(madeOf);
}

/** For each root, whether it depends on a marked parameter, by way of nodes that `pass` the mark on. */
export function reachedRoots(
  { parameters, nodes, roots }: Graph,
  marked: readonly boolean[],
  passes: (node: Node) => boolean = () => true,
): boolean[] {
  const reached = new Set(parameters.filter((_, slot) => marked[slot]));
  for (const node of nodes) if (passes(node) && node.inputs.some((input) => reached.has(input))) reached.add(node);
  return roots.map((root) => reached.has(root));
}

export function usesParameter({ parameters, nodes, roots }: Graph, slot: number): boolean {
  return roots.includes(parameters[slot]) || nodes.some(({ inputs }) => inputs.includes(parameters[slot]));
}
