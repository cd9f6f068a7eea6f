// Kernels on the CPU's threads for host code, such as a file's reader, whose arrays are not tensors.
import { cpuDevice } from '../backends/choice.ts';
import type { DType, StorageArray } from '../core/dtype.ts';
import { OutOfMemoryError } from '../core/errors.ts';
import { type Node, whileHeld } from '../expr/node.ts';
import { evaluateTogether, valueOf } from '../runtime/evaluate.ts';
import { bufferNode } from '../runtime/index.ts';
import { copyPart } from '../runtime/memory/transfer.ts';
import type { KernelsBody } from '../scheduler/primitives/body.ts';
import { type NodePrimitive, callOnNodes } from './call.ts';

export type CpuPrimitive = Omit<NodePrimitive, 'body'> & Pick<KernelsBody, 'emit'>;

/** A vector on a real array, which must not change while the node lives. */
export function vectorNode(dtype: DType, data: StorageArray): Node {
  return bufferNode({ shape: [data.length], dtype, data });
}

/**
 * Runs a primitive now, whichever device is chosen, and lends its outputs to `use`. It gives what that does, or undefined if the CPU's memory for
 * kernels ran out: that may be full of tensors, which should only cost the caller speed.
 */
export function runOnCpu<Result>(
  { emit, ...primitive }: CpuPrimitive,
  inputs: readonly Node[],
  use: (outputs: readonly Node[]) => Result,
): Result | undefined {
  return whileHeld(callOnNodes({ ...primitive, body: { kind: 'kernels', emit } }, inputs), (outputs) => {
    try {
      evaluateTogether(outputs, cpuDevice());
    } catch (thrown) {
      if (thrown instanceof OutOfMemoryError) return undefined;
      throw thrown;
    }
    return use(outputs);
  });
}

/** Fills the target with the elements of an output from `start` on. */
export function readInto(output: Node, target: StorageArray, start: number = 0): void {
  copyPart(valueOf(output), start, target);
}
