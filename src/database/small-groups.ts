// The last resort of a look-up: a compiler may hold one kernel to groups smaller than any row's.
import type { DatabaseRow } from './row.ts';

function rowsFor(groupSize: number, tileRows: number, tileColumns: number): DatabaseRow[] {
  const reduction = { vectorWidth: 4, groupSize, itemsPerThread: 16, unroll: 1, threads: 1024 };
  const registers = { rowsPerThread: 4, columnsPerThread: 4, vectorWidth: 4 };
  return [
    { template: 'elementwise', parameters: { vectorWidth: 4, groupSize, itemsPerThread: 2 } },
    { template: 'reduce', parameters: reduction },
    { template: 'columns', parameters: reduction },
    { template: 'rows', parameters: reduction },
    { template: 'sparse', parameters: { ...reduction, vectorWidth: 1, itemsPerThread: 4 } },
    { template: 'transpose', parameters: { tile: groupSize, groupSize } },
    {
      template: 'matmul',
      parameters: { tileRows, tileColumns, depth: 4, ...registers, localMemory: 0, prefetch: 0, threads: 1024 },
    },
  ];
}

export const smallGroupRows: readonly DatabaseRow[] = [...rowsFor(8, 16, 8), ...rowsFor(1, 4, 4)];
