// The exchanges of a solver's iteration, which are the only ones that may be traced.
import type { StorageArray } from '../core/dtype.ts';
import type { HostArray } from '../core/host-array.ts';
import { evaluate } from '../tensor/functions/running.ts';
import { fromHostArray, toHostArray } from '../tensor/host.ts';
import { activeTrace } from '../tensor/operands/trace.ts';
import { call } from '../tensor/primitive.ts';
import type { Tensor } from '../tensor/tensor.ts';

/**
 * Runs `exchange` on the elements of the inputs: at once, or under `jit` as a step of the host's. A trace keeps the ranks in
 * step only because each exchange of a recurrence reads what the one before it gave, so that none can be dropped, merged
 * or moved. `exchange` is kept with the plan, so `variant` must name all that it depends on.
 */
export function exchanged(
  name: string,
  variant: string,
  inputs: readonly Tensor[],
  results: readonly Omit<HostArray, 'data'>[],
  exchange: (arrays: readonly StorageArray[]) => StorageArray[],
): Tensor[] {
  const outputs = results.map(({ shape, dtype }) => ({ shape, dtype }));
  if (activeTrace) return call({ name, variant, outputs, work: 0, body: { kind: 'host', run: exchange } }, inputs);
  evaluate(inputs);
  const arrays = exchange(inputs.map((input) => toHostArray(name, input).data));
  return outputs.map((output, i) => fromHostArray({ ...output, data: arrays[i] }));
}
