// A `whileLoop` over a batch, as `vmap` writes it, goes on while any entry does. A thread need only wait for its own.
import type { Node } from '../../expr/node.ts';
import { underReshapes } from '../partition.ts';
import type { LoopBody } from '../primitives/body.ts';

/**
 * Whether a conditional loop's flag is `any` of the next part of its state, which has a flag for each entry, and an entry
 * whose flag is false keeps all its state. `roots` are those of its graph.
 */
export function runsWhileAny({ graph, state }: LoopBody, roots: readonly Node[]): boolean {
  const [, , ...parts] = graph.parameters.slice(0, 1 + state);
  const { operation, inputs } = underReshapes(roots[0]);
  const [flags] = parts;
  const keeps = (part: Node, i: number): boolean => {
    const {
      operation: choice,
      inputs: [condition, , otherwise],
    } = roots[1 + i];
    if (choice.kind !== 'ternary' || choice.operator !== 'where' || otherwise !== part) return false;
    return (
      underReshapes(condition) === flags &&
      condition.shape.length === part.shape.length &&
      condition.shape[0] === flags.size
    );
  };
  return operation.kind === 'reduce' && operation.reducer === 'any' && inputs[0] === roots[1] && parts.every(keeps);
}
