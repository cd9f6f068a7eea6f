import { pinOpening, pinnedDevice } from '../backends/choice.ts';
import { activeTrace } from '../tensor/operands/trace.ts';

/**
 * Whether values may decide how many steps an iteration takes. Under `jit` and on a device that is read asynchronously
 * they cannot be had, and the iteration runs to its bound.
 */
export function canPeek(): boolean {
  return !activeTrace && !pinOpening() && !pinnedDevice()?.asynchronous;
}
