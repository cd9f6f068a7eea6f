// Launch parameters drawn from all that a device accepts, far from those that a tuner would keep.
import type { Device } from '../../src/backends/device.ts';
import type { FloatType } from '../../src/core/dtype.ts';
import { type ParametersOf, parameterNames } from '../../src/database/row.ts';
import { objectionTo } from '../../src/scheduler/templates/parameters.ts';
import type { Parameters, TunedTemplate } from '../../src/tuner/case.ts';

const powers = (most: number): number[] => Array.from({ length: Math.log2(most) + 1 }, (_, i) => 2 ** i);
const choices: Record<string, readonly number[]> = {
  vectorWidth: powers(16),
  groupSize: powers(256),
  itemsPerThread: [1, 1, 2, 3, 4, 7, 16, 100, 4096],
  unroll: powers(8),
  threads: [1, 7, 1024, 50000, 2 ** 24],
  tile: powers(128),
  tileRows: [...powers(128), 6, 24, 96],
  tileColumns: [...powers(128), 12, 48],
  depth: [...powers(16), 256],
  rowsPerThread: [1, 2, 3, 4, 6, 8],
  columnsPerThread: [1, 2, 4, 8, 12],
  localMemory: [0, 1],
  prefetch: [0, 1, 2],
};

export function randomParameters(
  template: TunedTemplate,
  dtype: FloatType,
  { limits }: Device,
  random: () => number,
): Parameters {
  for (;;) {
    const entries = parameterNames[template].map((name) => [
      name,
      choices[name][Math.floor(random() * choices[name].length)],
    ]);
    const parameters = Object.fromEntries(entries) as ParametersOf<TunedTemplate>;
    // The database takes no row with larger groups, though a device on a CPU may.
    const narrowed = { ...limits, maxGroupSize: Math.min(limits.maxGroupSize, 1024) };
    if (!objectionTo(template, parameters, dtype, narrowed)) return parameters;
  }
}
