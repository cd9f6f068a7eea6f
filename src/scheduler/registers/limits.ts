// What counts as small. Code in registers is unrolled, so it serves one shape, and its length grows with that.
import { type DeviceLimits, emulates } from '../../backends/device.ts';
import { type DType, isComplex, isHalf, isLong } from '../../core/dtype.ts';
import { type Shape, sizeOf } from '../../core/shape.ts';
import type { Node } from '../../expr/node.ts';
import { costIn } from '../../expr/operators.ts';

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

/** A step of more instructions takes longer to compile unrolled than its template does, and gains little from one launch less. */
export const longestMergedStep = 320;

/**
 * The most instructions that are merged for a lone thread of a GPU, besides one long call. NVRTC takes a tenth of a second for
 * so many, and a plan's kernels compile in parallel.
 */
export const longestOnLoneThread = 640;

/** From so many entries on, the templates fill their vectors and threads, and launches matter less. */
const largeBatch = 64;

/** A loop repays a longer kernel and, unless a batch makes each turn long, one for larger shapes. */
export function loopBounds(batch: number): Bounds {
  return { isSmall: batch < largeBatch ? (shape) => sizeOf(shape) <= 144 : straightLine.isSmall, budget: 10_000 };
}

/** An operator of this cost may hold a loop. */
const costlyOperator = 10;

/**
 * Whether a node's code is too long to unroll, since the device emulates it, or may hold loops that count towards a limit of
 * which the templates keep track.
 */
export function isTooLong({ operation, dtype }: Node, limits: DeviceLimits): boolean {
  const isCostly = 'operator' in operation && costIn(operation.operator, dtype) >= costlyOperator;
  const hasLoops = isCostly && (limits.loopCutoff !== undefined || (limits.emulated !== undefined && isLong(dtype)));
  return hasLoops || emulates(limits, dtype);
}

/** Whether an element is one register, and is loaded with no conversion in software. */
const isPlain = (dtype: DType): boolean => !isLong(dtype) && !isComplex(dtype) && !isHalf(dtype);

/**
 * The batch of a `matmul` in a step on some `arrays`, if it is faster with a thread for each matrix.
 * Beyond 6 by 6, tiles spill fewer registers.
 */
export function batchOfProducts({ shape, inputs }: Node, arrays: readonly Node[]): number | undefined {
  const batch = sizeOf(shape.slice(0, -2));
  const sizes = [shape, inputs[0].shape, inputs[1].shape].map((some) => sizeOf(some.slice(-2)));
  const isSmall = Math.max(sizes[1], sizes[2]) < 64 && sizes[0] + sizes[1] + sizes[2] <= 112;
  return batch >= largeBatch && isSmall && arrays.every(({ dtype }) => isPlain(dtype)) ? batch : undefined;
}

/** Whether the work that all entries share, which each thread repeats, is little beside their own or beside a few launches. */
export function repeatsLittle(sharedWork: number, work: number, turns: number, batch: number): boolean {
  return sharedWork <= Math.max(work / 2, turns * Math.max(64, 2 ** 16 / batch)) || batch === 1;
}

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
