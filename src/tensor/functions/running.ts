// Running expressions without reading them, and seeing how they would run.
import * as scheduler from '../../runtime/index.ts';
import type { Overloading } from '../operands/overloads.ts';
import { activeTrace } from '../operands/trace.ts';
import * as reading from '../operations/reading.ts';
import type { Tensor } from '../tensor.ts';

/** A tensor, plain or sharded, or arrays and records of them. */
export type Tensors = Tensor | Overloading | readonly Tensors[] | { readonly [name: string]: Tensors };

/** `Tensors`, or an `interface` with such fields, which has no index signature: `<P extends TensorsIn<P>>`. */
export type TensorsIn<T> = Tensors | (object & { readonly [Key in keyof T]: TensorsIn<T[Key]> });

type EachTensors<List> = readonly Tensors[] | (readonly unknown[] & { readonly [I in keyof List]: TensorsIn<List[I]> });

/** Runs the tensors together, sharing their work, and leaves the values on the device. Inside `jit` it does nothing. */
export function evaluate<List extends EachTensors<List>>(...tensors: List): void {
  const roots = reading.rootsOf('evaluate', tensors);
  if (!activeTrace) scheduler.evaluate(roots);
}

/** Runs the tensors together and makes them readable. Only `webgpu`, which reads asynchronously, needs it. */
export function toHost<List extends EachTensors<List>>(...tensors: List): Promise<void> {
  return reading.toHost(tensors);
}

/** The kernels that `evaluate` would run for these tensors, and the reason for each cut. It runs nothing. */
export function explain<List extends EachTensors<List>>(...tensors: List): scheduler.Plan {
  return scheduler.explain(reading.rootsOf('explain', tensors).map((root) => reading.checkHasValue('explain', root)));
}
