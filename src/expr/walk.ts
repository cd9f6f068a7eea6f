import type { Node } from './node.ts';

let walks = 0;

/** A number with which no node is marked yet. */
export function nextWalk(): number {
  return ++walks;
}

/**
 * Each node at or below the roots, once, after its inputs. Until the next walk, `node.place` is its position in the list.
 * It does not go below a node that `isLeaf`.
 */
export function postOrder(roots: readonly Node[], isLeaf?: (node: Node) => boolean): Node[] {
  const walk = nextWalk();
  const order: Node[] = [];
  const path: Node[] = [];
  for (let next = 0; next < roots.length; next++) {
    let node: Node | undefined = roots[next];
    if (node.walk === walk) continue;
    // While a node is on the path, its place counts the inputs already entered.
    node.walk = walk;
    node.place = isLeaf?.(node) ? node.inputs.length : 0;
    while (node !== undefined) {
      if (node.place === node.inputs.length) {
        node.place = order.push(node) - 1;
        node = path.pop();
        continue;
      }
      const input: Node = node.inputs[node.place++];
      if (input.walk === walk) continue;
      input.walk = walk;
      if (input.inputs.length === 0 || isLeaf?.(input)) {
        input.place = order.push(input) - 1;
      } else {
        input.place = 0;
        path.push(node);
        node = input;
      }
    }
  }
  return order;
}

const spare = new Int32Array(1024);

/** A 0 for each place of a post-order, in a list that may be longer, and that the next call may use again. */
export function zerosFor({ length }: readonly Node[]): Int32Array {
  if (length > spare.length) return new Int32Array(length);
  for (let place = 0; place < length; place++) spare[place] = 0;
  return spare;
}

/** Tells the nodes of a graph that have just one use, as a root or as an input. */
export function usedOnce(roots: readonly Node[]): (node: Node) => boolean {
  const uses = new Map<Node, number>();
  for (const node of [...roots, ...postOrder(roots).flatMap(({ inputs }) => inputs)])
    uses.set(node, (uses.get(node) ?? 0) + 1);
  return (node) => uses.get(node) === 1;
}

/** Nodes that are followed through rewrites of their graph. An entry is undefined once its node has dropped out. */
export type Tracked = (Node | undefined)[];

/**
 * Rebuilds a graph from the leaves up. `replace` gets each node with its inputs already replaced. Each entry of `tracked`
 * becomes its node's replacement.
 */
export function rebuild(
  roots: readonly Node[],
  replace: (node: Node, inputs: Node[]) => Node,
  tracked: Tracked = [],
): Node[] {
  const replaced = new Map<Node, Node>();
  const replacementOf = (node: Node): Node => replaced.get(node) as Node;
  for (const node of postOrder(roots)) replaced.set(node, replace(node, node.inputs.map(replacementOf)));
  tracked.forEach((node, i) => (tracked[i] = node && replaced.get(node)));
  return roots.map(replacementOf);
}
