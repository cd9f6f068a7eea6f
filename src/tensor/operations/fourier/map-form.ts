// Kernels whose items each compute four complex elements alone, which every device can run.
import type { DeviceLimits } from '../../../backends/device.ts';
import { countUpTo } from '../../../core/counts.ts';
import type { FloatType } from '../../../core/dtype.ts';
import type { Builder } from '../../../kernel/builder.ts';
import type { KernelArray } from '../../../kernel/named.ts';
import type { Value } from '../../../kernel/value.ts';
import type { ComplexValue } from './roots.ts';

export type Part = keyof ComplexValue;

export const lanes = 4;

/** The parts that each launch writes. */
export function partsByLaunch({ maxWrittenBuffers }: DeviceLimits): Part[][] {
  return maxWrittenBuffers > 1 ? [['re', 'im']] : [['re'], ['im']];
}

export function writtenParts(parts: readonly Part[], dtype: FloatType): Record<Part, FloatType> {
  return Object.fromEntries(parts.map((part) => [part, dtype])) as Record<Part, FloatType>;
}

/** Stores what `compute` gives for this item's elements. Lanes past the end repeat the last element, into the padding. */
export function mapElements(
  k: Builder,
  named: Record<Part, KernelArray> & { size: Value },
  parts: readonly Part[],
  compute: (element: Value) => ComplexValue,
): void {
  const first = k.id('global').mul(lanes);
  const result = compute(k.pack(countUpTo(lanes).map((lane) => first.add(lane))).minimum(named.size.sub(1)));
  for (const part of parts) named[part].set(first, result[part], true);
}
