// Takes the starts of slices out of a graph's structure, so that a loop over rows or batches keeps one plan.
import type { MovingStart, Node, Operation } from '../expr/node.ts';

/** A start up to this is a stencil's offset. It stays in the structure, where neighbouring reads can be seen as such. */
const largestFixedStart = 8;
/** The widest vector, in lanes. A start on the innermost axis keeps its alignment to this. */
const alignment = 16;

/**
 * The node's operation with its starts moving where they might. `slotOf` gives the slot of a number. With `anywhere`, a
 * short slice has the same structure wherever it lies.
 */
export function withMovingStarts(node: Node, slotOf: (value: number) => number, anywhere: boolean): Operation {
  const { operation } = node;
  if (operation.kind !== 'view' && operation.kind !== 'update') return operation;
  const whole = node.inputs[0].shape;
  /** `reach` is how far past the start the last element lies. */
  const moving = (axis: number, start: number, reach: number): MovingStart | undefined => {
    const spans = reach > 0 && !(anywhere && 8 * reach < whole[axis]);
    if (reach < 0 || whole[axis] === 1 || (spans && start <= largestFixedStart)) return undefined;
    const scale = spans && axis === whole.length - 1 ? Math.min(start & -start, alignment) : 1;
    return { slot: slotOf(start / scale), scale, most: Math.floor((whole[axis] - 1 - reach) / scale) };
  };

  if (operation.kind === 'view') {
    const axes = operation.axes.map((read, axis) => {
      const found = moving(axis, read.start, read.step && read.step * (node.shape[read.axis] - 1));
      return found ? { ...read, start: 0, moving: found } : read;
    });
    return { kind: 'view', axes };
  }
  const { start, step } = operation;
  const found = start.map((first, axis) => moving(axis, first, step[axis] * (node.inputs[1].shape[axis] - 1)));
  return { kind: 'update', start: start.map((first, axis) => (found[axis] ? 0 : first)), step, moving: found };
}
