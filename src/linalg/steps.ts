import { pinOpening, pinnedDevice } from '../backends/choice.ts';
import { isReadableOnCpu } from '../runtime/index.ts';
import { nodeOf } from '../tensor/operands/handle.ts';
import { activeTrace } from '../tensor/operands/trace.ts';
import type { Tensor } from '../tensor/tensor.ts';

/**
 * Whether values may decide how many steps an iteration takes. Under `jit` and on a device that is read asynchronously
 * they cannot be had, and the iteration runs to its bound. Such a device may have left the one `value` to the CPU.
 */
export function canPeek(value?: Tensor): boolean {
  if (activeTrace) return false;
  if (!pinOpening() && !pinnedDevice()?.asynchronous) return true;
  return value !== undefined && isReadableOnCpu(nodeOf('peek', value));
}
