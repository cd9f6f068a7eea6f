// Takes the starts of slices out of a graph's structure, so that a loop over rows or batches keeps one plan.
import type { Shape } from '../../core/shape.ts';
import type { MovingStart, Node, Operation } from '../../expr/node.ts';
import type { Key } from './key.ts';

/** A start up to this is a stencil's offset. It stays in the structure, where neighbouring reads can be seen as such. */
const largestFixedStart = 8;
/** The widest vector, in lanes. A start on the innermost axis keeps its alignment to this. */
const alignment = 16;

/** The starts of one graph that move, in the order in which they are met. `reach` is how far past one its last element lies. */
export class MovingStarts {
  readonly values: number[] = [];
  /** A short slice has one structure wherever it lies. */
  private readonly anywhere: boolean;
  /** Equal starts are still two numbers. */
  private readonly apart: boolean;

  constructor(anywhere: boolean, apart: boolean) {
    this.anywhere = anywhere;
    this.apart = apart;
  }

  /** Writes what the structure keeps of a start. */
  write(key: Key, whole: Shape, axis: number, start: number, reach: number): void {
    const scale = this.scaleOf(whole, axis, start, reach);
    key.add(scale > 0 ? -scale : start);
    if (scale > 0) key.add(this.slotOf(start / scale));
  }

  /** The operation of a node whose starts were written. Their numbers follow `first` others. */
  operationOf({ operation, inputs, shape }: Node, first: number, next: () => number): Operation {
    const movingOf = (whole: Shape, axis: number, start: number, reach: number): MovingStart | undefined => {
      const scale = this.scaleOf(whole, axis, start, reach);
      if (scale === 0) return undefined;
      const slot = this.apart ? next() : this.slotOf(start / scale);
      return { slot: first + slot, scale, most: Math.floor((whole[axis] - 1 - reach) / scale) };
    };
    if (operation.kind === 'view') {
      const axes = operation.axes.map((read, i) => {
        const moving = movingOf(inputs[0].shape, i, read.start, read.step && read.step * (shape[read.axis] - 1));
        return moving ? { ...read, start: 0, moving } : read;
      });
      return { kind: 'view', axes };
    }
    if (operation.kind !== 'update') return operation;
    const { start, step } = operation;
    const moving = start.map((from, axis) => movingOf(shape, axis, from, step[axis] * (inputs[1].shape[axis] - 1)));
    return { kind: 'update', start: start.map((from, axis) => (moving[axis] ? 0 : from)), step, moving };
  }

  /** 0 for a start that stays. */
  private scaleOf(whole: Shape, axis: number, start: number, reach: number): number {
    const spans = reach > 0 && !(this.anywhere && 8 * reach < whole[axis]);
    if (reach < 0 || whole[axis] === 1 || (spans && start <= largestFixedStart)) return 0;
    return spans && axis === whole.length - 1 ? Math.min(start & -start, alignment) : 1;
  }

  private slotOf(value: number): number {
    const { values } = this;
    for (let slot = 0; !this.apart && slot < values.length; slot++) if (values[slot] === value) return slot;
    return values.push(value) - 1;
  }
}
