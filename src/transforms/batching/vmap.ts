// A function of one example, made a function of a batch.
import { LinfuseError, ShapeError, describeValue } from '../../core/errors.ts';
import { checkAxis } from '../../core/shape.ts';
import { refuseSurplus } from '../../core/surplus.ts';
import { reachedRoots } from '../../expr/graph.ts';
import { inEveryLane, moveAxis } from '../../expr/lanes.ts';
import { indices } from '../../expr/leaves.ts';
import type { Node } from '../../expr/node.ts';
import { checkFunction, optionsArgument } from '../../tensor/operands/checks.ts';
import { nodeFrom } from '../../tensor/operands/operand.ts';
import type { Tensor } from '../../tensor/tensor.ts';
import { pieces } from '../control/lists.ts';
import { rowTypeOf } from '../control/loop.ts';
import { asWeakAs, callSynchronously, checkedTensors, counterType, traceFunction, worstFault } from '../traced.ts';
import { type Arguments, type Tensors } from '../trees.ts';
import { type MappedAxes, type Selection, checkAxes, select } from './axes.ts';
import { areMapped, batchGraph } from './graph.ts';

/** The options of `vmap`. */
export interface VmapOptions {
  /** The axis to map, 0 by default, or an array with an entry for each argument. With `null` an argument arrives as it is. */
  inAxes?: MappedAxes;
  /** Where the mapped axis goes in the result, 0 by default. `null` is for a result that depends on nothing mapped. */
  outAxes?: MappedAxes;
}

/** The mapped arguments, each with its lanes first. */
function mappedNodes({ leaves }: Selection): Node[] {
  const nodes = leaves.map(({ value, axis, path }) => {
    const node = nodeFrom('vmap', value);
    if (node.shape.length > 0) return moveAxis(node, checkAxis(`vmap: ${path}`, axis, node.shape.length), 0);
    throw new ShapeError(`vmap: ${path} is one number, and has no axis to map: give it null in inAxes`);
  });
  if (nodes.length === 0)
    throw new LinfuseError('vmap: no argument is mapped: pass a tensor, with an axis for it in inAxes');
  const misfit = nodes.findIndex(({ shape }) => shape[0] !== nodes[0].shape[0]);
  if (misfit < 0) return nodes;
  const [first, other] = [0, misfit].map((i) => `${nodes[i].shape[0]} in ${leaves[i].path}`);
  throw new ShapeError(
    `vmap: the mapped axes differ in length, ${first} against ${other}: give null in inAxes to what all lanes share`,
  );
}

/**
 * Maps `fn` over an axis of its arguments, and stacks the results. `fn` is traced on one lane, and its operations then run on
 * whole batches, as if it had been written for them.
 *
 * @example
 * const gradients = vmap(grad(loss), { inAxes: [null, 0, 0] })(weights, examples, labels);
 */
export function vmap<Args extends unknown[] = Tensor[], Result = unknown>(
  fn: (...args: Args) => Result,
  options?: VmapOptions,
): (...args: Arguments<Args>) => Tensors<Result> {
  refuseSurplus('vmap', arguments, 2);
  checkFunction('vmap', fn);
  const { inAxes = 0, outAxes = 0 } = optionsArgument('vmap', options, ['inAxes', 'outAxes']);
  checkAxes('inAxes', inAxes);
  checkAxes('outAxes', outAxes);
  if (typeof inAxes === 'object' && inAxes && !Array.isArray(inAxes))
    throw new LinfuseError(
      `vmap: inAxes is an axis, or an array with an entry for each argument, not ${describeValue(inAxes)}`,
    );

  return function (this: unknown, ...args) {
    const input = select('inAxes', inAxes, args);
    const nodes = mappedNodes(input);
    const [count] = nodes[0].shape;
    let output!: Selection;
    const inOneLane = ([, ...rows]: Tensor[]): Node[] => {
      output = select('outAxes', outAxes, callSynchronously('vmap', fn, input.rebuilt(rows) as unknown[], this));
      return output.leaves.map(({ value }) => nodeFrom('vmap', value));
    };
    const types = nodes.map((node) => ({ ...rowTypeOf(node), weak: node.weak }));
    const traced = traceFunction('vmap', [counterType, ...types], inOneLane, true);
    const [found, faults] = pieces(
      batchGraph(traced.graph, [indices(count), ...nodes, ...traced.captured], count),
      traced.results.length,
    );
    const varies = reachedRoots(traced.graph, [true, ...nodes.map(() => true)]);
    const stacks = inEveryLane(found, { count, mapped: areMapped(found, traced.graph.roots) });
    const results = output.leaves.map(({ axis, path }, i) => {
      if (axis !== null) return moveAxis(stacks[i], 0, checkAxis(`vmap: ${path}`, axis, stacks[i].shape.length));
      if (!varies[i]) return found[i];
      throw new LinfuseError(`vmap: ${path} differs from lane to lane, so its entry in outAxes is an axis, not null`);
    });
    return output.rebuilt(
      checkedTensors(
        [traced],
        results.map((node, i) => asWeakAs(node, traced.results[i])),
        faults.map(worstFault),
      ),
    ) as never;
  };
}
