// Takes the starts of slices out of a graph's structure, so that a loop over rows or batches keeps one plan.
import type { Shape } from '../core/shape.ts';
import type { MovingStart, Node, Operation, ViewAxis } from '../expr/node.ts';

/** A start up to this is a stencil's offset. It stays in the structure, where neighbouring reads can be seen as such. */
const largestFixedStart = 8;
/** The widest vector, in lanes. A start on the innermost axis keeps its alignment to this. */
const alignment = 16;

/** Gives the slot of a number. */
type SlotOf = (value: number) => number;

/** `reach` is how far past the start the last element lies. */
function movingStart(
  whole: Shape,
  axis: number,
  start: number,
  reach: number,
  slotOf: SlotOf,
  anywhere: boolean,
): MovingStart | undefined {
  const spans = reach > 0 && !(anywhere && 8 * reach < whole[axis]);
  if (reach < 0 || whole[axis] === 1 || (spans && start <= largestFixedStart)) return undefined;
  const scale = spans && axis === whole.length - 1 ? Math.min(start & -start, alignment) : 1;
  return { slot: slotOf(start / scale), scale, most: Math.floor((whole[axis] - 1 - reach) / scale) };
}

/** The node's operation with its starts moving where they might. With `anywhere`, a short slice has one structure wherever it lies. */
export function withMovingStarts({ operation, inputs, shape }: Node, slotOf: SlotOf, anywhere: boolean): Operation {
  if (operation.kind === 'view') {
    let axes: ViewAxis[] | undefined;
    for (let i = 0; i < operation.axes.length; i++) {
      const { start, step, axis } = operation.axes[i];
      const moving = movingStart(inputs[0].shape, i, start, step && step * (shape[axis] - 1), slotOf, anywhere);
      if (moving) (axes ??= operation.axes.slice())[i] = { start: 0, step, axis, moving };
    }
    return axes ? { kind: 'view', axes } : operation;
  }
  return operation.kind === 'update' ? movingUpdate(operation, shape, inputs[1].shape, slotOf, anywhere) : operation;
}

function movingUpdate(
  { start, step }: Extract<Operation, { kind: 'update' }>,
  whole: Shape,
  part: Shape,
  slotOf: SlotOf,
  anywhere: boolean,
): Operation {
  const moving = start.map((first, axis) =>
    movingStart(whole, axis, first, step[axis] * (part[axis] - 1), slotOf, anywhere),
  );
  return { kind: 'update', start: start.map((first, axis) => (moving[axis] ? 0 : first)), step, moving };
}
