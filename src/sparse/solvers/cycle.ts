// What the three methods have in common: each is a cycle that solves from zero, which `refine` calls until it is done.
import type { FloatType } from '../../core/dtype.ts';
import type { Tensor } from '../../tensor/tensor.ts';
import type { Monitor } from './monitor.ts';
import type { Mapping } from './operands.ts';
import type { Space } from './space.ts';

/** A matrix and its preconditioner, in the type in which a cycle runs. */
export interface System {
  readonly space: Space;
  readonly dtype: FloatType;
  readonly matrix: Mapping;
  readonly preconditioner: Mapping | undefined;
}

interface Task {
  /** Its norm is 1, so that no inner product leaves the range of its type. */
  readonly b: Tensor;
  /** The norm of the residual at which to stop. */
  readonly target: number;
  /** What turns the norm of a residual of this task into the user's relative residual. */
  readonly scale: number;
  /** The most that it may take. */
  readonly steps: number;
  readonly monitor: Monitor;
}

export interface Outcome {
  readonly x: Tensor;
  /** The norm of the residual, as the method knows it. */
  readonly residual: number;
  /** It reached the target by its own estimate, or would have had to divide by zero, or used up its steps. */
  readonly end: 'target' | 'breakdown' | 'steps';
}

export type Cycle = (task: Task) => Promise<Outcome>;
export type Method = (system: System) => Cycle;

export function precondition({ preconditioner }: System, r: Tensor): Tensor {
  return preconditioner ? preconditioner.apply(r) : r;
}
