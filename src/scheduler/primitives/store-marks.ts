// A library that knows its loop better than the cost model can mark values to be stored, without making them results.
import { isUniform } from '../../expr/leaves.ts';
import { type Node, withInputs } from '../../expr/node.ts';
import { type Tracked, rebuild } from '../../expr/walk.ts';
import { bodyOf } from './body.ts';

/** The graph without its calls of a `stored` body, and the nodes that those marked. */
export function takeStoreMarks(graph: readonly Node[], tracked: Tracked): { roots: Node[]; marked: Node[] } {
  const marked: Node[] = [];
  const unmarked = (node: Node, inputs: Node[]): Node => {
    if (node.operation.kind !== 'result' || bodyOf(node)?.kind !== 'stored') return withInputs(node, inputs);
    const [value] = inputs[0].inputs;
    if (!isUniform(value)) marked.push(value);
    return value;
  };
  return { roots: rebuild(graph, unmarked, tracked), marked };
}
