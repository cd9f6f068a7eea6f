// What counts as small. Code in registers is unrolled, so it serves one shape, and its length grows with that.
import type { DeviceLimits } from '../../backends/device.ts';
import { type Shape, sizeOf } from '../../core/shape.ts';

/** The longest axis of a small array. Beyond it the templates, whose kernels serve every size, compile less often. */
export const longestSmallAxis = 8;

export const vectorBytes = 16;

export interface Bounds {
  isSmall(shape: Shape): boolean;
  /** The most instructions of one kernel, which bounds the time to compile it. */
  readonly budget: number;
}

/** For steps that are merged to save their launches. */
export const straightLine: Bounds = {
  isSmall: (shape) => sizeOf(shape) <= longestSmallAxis ** 2 && shape.every((length) => length <= longestSmallAxis),
  budget: 4000,
};

/** A loop repays a longer kernel, and one for its own shapes. */
export const inLoop: Bounds = { isSmall: (shape) => sizeOf(shape) <= 144, budget: 10_000 };

/** The instructions that one thread of a GPU, and all together, may run: about a second, which no watchdog ends. */
const longestOnGpu = { thread: 2 ** 26, launch: 2 ** 36 };

/** Whether a device can run a loop as one kernel. */
export function mayRunLoop(
  { work, iterations }: { work: number; iterations: number },
  batch: number,
  limits: DeviceLimits,
): boolean {
  const isShort = work <= longestOnGpu.thread && work * batch <= longestOnGpu.launch;
  return iterations <= limits.maxIterations && (limits.model === 'scatter' || isShort);
}
