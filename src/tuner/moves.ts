// Where a search looks: a few seeds, and steps from the best so far. Parameters that a device ignores have no steps.
import type { DeviceLimits } from '../backends/device.ts';
import { isDouble } from '../core/dtype.ts';
import type { Case, Parameters, TunedTemplate } from './case.ts';

/** One step up or down. What it gives may be invalid. */
export type Move = (from: Parameters, direction: 1 | -1) => Parameters;

const scale =
  (factor: number, ...names: string[]): Move =>
  (from, direction) => ({
    ...from,
    ...Object.fromEntries(names.map((name) => [name, from[name] * factor ** direction])),
  });

const shift =
  (name: string): Move =>
  (from, direction) => ({ ...from, [name]: from[name] + direction });

/** Changes the results that an item holds by one row or one vector, and keeps the tile a multiple of them. */
const resize =
  (perThread: string, tile: string, unit?: string): Move =>
  (from, direction) => {
    const count = from[perThread] + direction * (unit ? from[unit] : 1);
    return { ...from, [perThread]: count, [tile]: Math.max(1, Math.round(from[tile] / count)) * count };
  };

const width = scale(2, 'vectorWidth');
const group = scale(2, 'groupSize');
const items = scale(2, 'itemsPerThread');
const run = scale(4, 'itemsPerThread');
const unroll = scale(2, 'unroll');
const threads = scale(4, 'threads');
const depth = scale(2, 'depth');
const tiles = [scale(2, 'tileRows'), scale(2, 'tileColumns')];

/** The likeliest gains come first, since time may run out. */
const moves: Readonly<Record<DeviceLimits['model'], Partial<Record<TunedTemplate, readonly Move[]>>>> = {
  group: {
    elementwise: [items, group, width],
    reduce: [threads, items, group, unroll, width],
    columns: [threads, run, group, unroll, width],
    rows: [items, group, width, unroll],
    sparse: [unroll, items, width, group],
    transpose: [group, scale(2, 'tile', 'groupSize'), scale(2, 'tile')],
    matmul: [
      threads,
      shift('prefetch'),
      depth,
      scale(2, 'tileRows', 'rowsPerThread'),
      scale(2, 'tileColumns', 'columnsPerThread'),
      ...tiles,
      scale(2, 'rowsPerThread'),
      scale(2, 'columnsPerThread'),
      width,
      shift('localMemory'),
    ],
  },
  scatter: {
    elementwise: [width, run],
    reduce: [width, unroll, run, threads],
    columns: [width, unroll, threads, run],
    rows: [width, unroll],
    sparse: [unroll, width, run],
    transpose: [scale(2, 'tile')],
    matmul: [
      resize('rowsPerThread', 'tileRows'),
      resize('columnsPerThread', 'tileColumns', 'vectorWidth'),
      ...tiles,
      depth,
      threads,
      shift('localMemory'),
    ],
  },
  map: { reduce: [run, threads, unroll], columns: [run, threads, unroll], matmul: [depth, threads], sparse: [unroll] },
};

export function movesOf(template: TunedTemplate, { model }: DeviceLimits): readonly Move[] {
  return moves[model][template] ?? [];
}

function tiling(tile: readonly [number, number], perThread: readonly [number, number], rest?: Parameters): Parameters {
  return {
    tileRows: tile[0],
    tileColumns: tile[1],
    rowsPerThread: perThread[0],
    columnsPerThread: perThread[1],
    ...rest,
  };
}

/** Changes to the row in use that single steps would reach late or never. */
export function seedsOf({ template, dtype, size }: Case, { model }: DeviceLimits, software: boolean): Parameters[] {
  if (template !== 'matmul' || model === 'map') return [];
  // Sixteen vector registers hold twelve of results, and thirty-two hold twenty-four.
  const lanes = isDouble(dtype) ? 2 : 4;
  if (model === 'scatter') {
    return [
      tiling([96, 64 * lanes], [6, 2 * lanes]),
      tiling([64, 48 * lanes], [4, 3 * lanes]),
      tiling([96, 48 * lanes], [3, 3 * lanes]),
      tiling([96, 64 * lanes], [6, 4 * lanes]),
    ];
  }
  // On a CPU, barriers are dear and local memory is ordinary memory.
  if (software)
    return [tiling([32, 32], [8, 8], { localMemory: 0 }), tiling([64, 64], [8, 8], { depth: 8, prefetch: 0 })];
  const wide = [
    tiling([128, 128], [8, 8], { depth: 8, prefetch: 2 }),
    tiling([128, 128], [8, 8], { depth: 16, prefetch: 1 }),
    tiling([128, 128], [8, 8], { depth: 16, prefetch: 2 }),
    tiling([128, 128], [16, 8], { depth: 8, prefetch: 2 }),
    tiling([128, 256], [8, 16], { depth: 8, prefetch: 2 }),
    tiling([256, 128], [16, 8], { depth: 8, prefetch: 2 }),
  ];
  const middling = [
    tiling([128, 64], [8, 4], { depth: 16, prefetch: 2 }),
    tiling([64, 64], [8, 8], { depth: 8, prefetch: 2 }),
  ];
  const narrow = [
    tiling([64, 64], [4, 4], { depth: 16, prefetch: 2 }),
    tiling([32, 32], [4, 4], { depth: 16, prefetch: 2 }),
  ];
  return size === 'large' ? [...wide, ...middling] : [...narrow, ...middling];
}
