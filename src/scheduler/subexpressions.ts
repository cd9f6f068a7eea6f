import { type Node, withInputs } from '../expr/node.ts';
import { operationKey } from '../expr/operation-key.ts';
import { type Tracked, rebuild } from '../expr/walk.ts';

/** Makes equal nodes one. `equals` gives, for each scalar parameter, the first that has its value. */
export function shareSubexpressions(roots: readonly Node[], tracked: Tracked, equals: readonly number[] = []): Node[] {
  const known = new Map<string, Node>();
  const nameOf = ({ operation, dtype, shape, serial }: Node): string | number => {
    if (operation.kind === 'constant') return `=${operation.value} ${1 / operation.value}${dtype}${shape}`;
    if (operation.kind !== 'parameter' || !operation.scalar) return serial;
    return `#${equals[operation.slot] ?? operation.slot}${dtype}${shape}`;
  };
  const shared = (node: Node, inputs: Node[]): Node => {
    if (node.operation.kind === 'parameter' || node.operation.kind === 'constant') return node;
    if (node.operation.kind === 'alias') return inputs[0];
    const key = `${operationKey(node.operation)} ${node.dtype}${node.shape} ${inputs.map(nameOf).join(' ')}${node.pin?.key}`;
    if (!known.has(key)) known.set(key, withInputs(node, inputs));
    return known.get(key) as Node;
  };
  return rebuild(roots, shared, tracked);
}
