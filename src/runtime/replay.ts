// Runs a traced graph many times, with no nodes built and no plan looked up.
import { pinOpening } from '../backends/choice.ts';
import { createStorage } from '../core/dtype.ts';
import { fillStorage } from '../core/elements.ts';
import { withChecks } from '../expr/index-checks.ts';
import { constant, constantOf } from '../expr/leaves.ts';
import { type Node, copyOf, retain, storedNode, withInputs } from '../expr/node.ts';
import { postOrder, rebuild } from '../expr/walk.ts';
import { capture, numberOf } from './structures/capture.ts';
import { valueOf } from './evaluate.ts';
import { executeNow, needsWaiting } from './execution/execute.ts';
import { dropPassed } from './index-faults.ts';
import { Stored } from './memory/stored.ts';
import { chooseDevice } from './placement.ts';
import { ReplayedChecks } from './replayed-checks.ts';

function bound(leaf: Node, args: readonly Node[]): Node {
  return leaf.operation.kind === 'parameter' ? args[leaf.operation.slot] : leaf;
}

/** The graph built anew on its arguments, for when it cannot run at once. */
function instantiate(roots: readonly Node[], args: readonly Node[]): Node[] {
  return rebuild(roots, (node, inputs) => {
    const { operation, dtype, shape } = node;
    if (operation.kind !== 'parameter') return withInputs(node, inputs);
    return operation.scalar ? constant(constantOf(bound(node, args)) as number, dtype, shape) : bound(node, args);
  });
}

/** `store` gives array arguments their values, or gives false if it cannot now. */
export function replayer(
  traced: readonly Node[],
  store: (nodes: readonly Node[]) => boolean,
): (args: readonly Node[]) => Node[] {
  // A copy on leaves of its own is safe from whatever happens to the trace's nodes later.
  const checks = new ReplayedChecks(traced);
  const count = traced.length;
  const roots = rebuild([...traced, ...checks.takeFaults()], (node, inputs) => {
    const { shape, dtype, value } = node;
    return value ? storedNode(shape, dtype, value) : copyOf(node, inputs);
  }).map(retain);
  const { structure, arrays, numbers } = capture({ order: postOrder(roots), roots, exposed: false });
  const run = (args: readonly Node[]): Node[] | undefined => {
    const leaves = arrays.map((leaf) => bound(leaf, args));
    if (pinOpening() || !(leaves.every((leaf) => leaf.value) || store(leaves))) return undefined;
    const inputs = leaves.map((leaf) => (leaf.value ? valueOf(leaf) : storedConstant(leaf)));
    const plan = structure.runnablePlanFor(chooseDevice(structure.work, inputs, true));
    const prepared = {
      plan,
      inputs,
      numbers: numbers.map((leaf) => numberOf(typeof leaf === 'number' ? leaf : bound(leaf, args))),
    };
    if (needsWaiting(plan, inputs)) return undefined;
    return executeNow(prepared).map((value, i) => {
      const node = storedNode(roots[i].shape, roots[i].dtype, value);
      value.release();
      return node;
    });
  };
  return (args) => {
    const stored = run(args);
    const results = stored ?? instantiate(roots, args);
    checks.ofResults(roots, args, results.splice(count)).forEach((list, i) => {
      if (stored) results[i].checks = list;
      else results[i] = withChecks(results[i], list);
      dropPassed(results[i]);
    });
    return results;
  };
}

/** A lone number, or an empty array, that was passed where the trace has an array. */
function storedConstant(node: Node): Stored {
  const { dtype, size } = node;
  return new Stored(dtype, size, fillStorage(dtype, createStorage(dtype, size), constantOf(node) as number));
}
