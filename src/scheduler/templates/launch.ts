import type { DType } from '../../core/dtype.ts';
import type { Kernel } from '../../kernel/ir.ts';
import type { LoopOrder } from '../terms/order.ts';
import type { Reduction, Slot } from '../terms/term.ts';
import type { Tuning } from './parameters.ts';

/** A kernel's scalar: a size that the plan fixes, or one of the numbers that come with each run. */
export type Argument = number | { readonly slot: number; readonly dtype: DType };

/** A kernel with all that it is launched with. */
export interface Invocation {
  readonly kernel: Kernel;
  readonly buffers: readonly Slot[];
  readonly scalars: readonly Argument[];
  readonly groups: number;
  /** The most loop iterations of one thread, where that is known to be less than the device allows. */
  readonly iterations?: number;
  /** It replaces elements that it reads, so it cannot be started again. */
  readonly overwrites?: boolean;
}

/** What a template gives. */
export interface Emitted extends Invocation {
  /** The order of each reduction loop in the kernel. */
  readonly orders: readonly (readonly [Reduction, LoopOrder])[];
}

interface Planned extends Pick<Invocation, 'buffers' | 'scalars'> {
  /** Equal for launches that run the same code. */
  key: string;
  readonly tuning: Tuning;
  /** A rough count of its operations. */
  readonly work: number;
}

/** Work that is no generated kernel: a routine of a vendor's library, or JavaScript. */
export interface Direct {
  readonly library?: string;
  /** What `explain` shows in place of generated code. */
  readonly source: string;
  run(buffers: readonly unknown[], scalars: readonly number[]): void;
}

/** One call to a device. */
export type Launch = Planned & (Invocation | Direct);
