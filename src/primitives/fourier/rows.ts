// Which transforms a processor takes a row at a time, and their launches.
import type { DeviceLimits } from '../../backends/device.ts';
import type { FloatType } from '../../core/dtype.ts';
import type { Launcher } from '../call.ts';
import { type Ends, endArguments } from './ends.ts';
import { radicesOf, smallFactors } from './lengths.ts';
import { lanesOf, longestRow, rowKernel } from './row-kernel.ts';
import { rowTables } from './row-tables.ts';
import { mostStages, stageArguments } from './stages.ts';

interface Rows {
  readonly dtype: FloatType;
  readonly length: number;
  /** The source is real, and only the frequencies up to the middle one are wanted. */
  readonly half: boolean;
}

/** Shorter sequences would not fill the vectors of the last butterfly. */
const shortestSequence = 8;

const kernels = new Map<string, ReturnType<typeof rowKernel>>();

function waysOf({ dtype, half }: Rows): number {
  return lanesOf(dtype) * (half ? 2 : 1);
}

export function takesRows({ model }: DeviceLimits, rows: Rows): boolean {
  const count = rows.length / waysOf(rows);
  const fits = Number.isInteger(count) && count >= shortestSequence && count * lanesOf(rows.dtype) <= longestRow;
  return model === 'scatter' && fits && smallFactors(count) !== undefined && radicesOf(count, 8).length <= mostStages;
}

export function launchRows(launcher: Launcher, rows: Rows, ends: Ends): void {
  const { dtype, length, half } = rows;
  const key = `${dtype} ${half}`;
  const row = kernels.get(key) ?? rowKernel(dtype, half);
  kernels.set(key, row);

  const ways = waysOf(rows);
  const count = length / ways;
  const turned = half ? Math.floor(count / 2) + 1 : count;
  const shared = {
    roots: launcher.scratch(dtype, 2 * count),
    turns: launcher.scratch(dtype, 2 * (ways - 1) * turned),
    places: launcher.scratch('int32', count + 1),
    count,
    turned,
    ...stageArguments(count),
  };
  launcher.upload([shared.roots, shared.turns, shared.places], () => {
    const { roots, turns, places } = rowTables({ dtype, ways, count, turned });
    return [roots, turns, places];
  });
  launcher.launch(
    row,
    { ...shared, ...endArguments(launcher, ends) },
    { groups: ends.source.size / length, work: ends.target.size * (10 + 5 * Math.log2(length)) },
  );
}
