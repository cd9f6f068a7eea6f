// Cholesky's factorisation of a narrow panel, with one launch for each strip of columns. Every team factors the strip's
// diagonal block for itself, on top of some rows of its own, so that no team waits for another.
import type { DeviceLimits } from '../../backends/device.ts';
import { hasGroups } from '../../backends/groups.ts';
import { countUpTo } from '../../core/counts.ts';
import type { DType } from '../../core/dtype.ts';
import { divide } from '../../kernel/indices.ts';
import { type NamedKernel, integers, writeKernel } from '../../kernel/named.ts';
import type { Value } from '../../kernel/value.ts';
import { type Launcher, call } from '../../tensor/primitive.ts';
import { Team, tinySide } from '../teams.ts';
import { type Block, type Extent, byColumns, extentOf } from './blocks.ts';

/** What one team holds: `width` columns of `height` rows, the first `width` of which are the diagonal block. */
interface Tile {
  readonly team: Team;
  readonly width: number;
  readonly height: number;
}

/** The columns of a row that one member loads together. */
const bundle = 8;

function tileFor(rows: number, limits: DeviceLimits): Tile {
  if (rows <= tinySide) return { team: new Team(limits, 1), width: tinySide, height: tinySide };
  return { team: new Team(limits, 256), width: 32, height: hasGroups(limits) ? 64 : 128 };
}

/** The diagonal has a 0 for a pivot that is not positive. */
export function factorPanel(panel: Block): Block {
  const extent = extentOf(panel);
  const { count, rows, columns } = extent;
  const outputs = [{ shape: [count, columns, rows], dtype: panel.stored.dtype }];
  const body = { kind: 'kernels', emit: (launcher: Launcher) => launchStrips(launcher, extent) } as const;
  const [variant, work] = [JSON.stringify(extent), count * rows * columns * columns];
  return byColumns(call({ name: 'cholesky', variant, outputs, work, body }, [panel.stored])[0]);
}

function launchStrips(launcher: Launcher, extent: Extent): void {
  const { count, rows, columns } = extent;
  const [[a], [l]] = [launcher.inputs, launcher.outputs];
  const tile = tileFor(rows, launcher.limits);
  const kernel = stripKernel(tile, a.dtype);
  for (let start = 0; start < columns; start += tile.width) {
    const width = Math.min(tile.width, columns - start);
    const below = rows - start - width;
    const tiles = below > 0 ? Math.ceil(below / (tile.height - width)) : 1;
    const work = 2 * count * (rows - start) * width * (start + width);
    launcher.launch(
      kernel,
      { ...extent, a, l, tiles, start, width },
      { groups: tile.team.groupsFor(count * tiles), work },
    );
  }
}

function stripKernel(
  { team, ...capacity }: Tile,
  dtype: DType,
): NamedKernel<'a' | 'l', keyof Extent | 'tiles' | 'start' | 'width'> {
  const scalars = integers(
    'count',
    'rows',
    'columns',
    'offset',
    'rowStride',
    'columnStride',
    'batchStride',
    'tiles',
    'start',
    'width',
  );
  return writeKernel({ reads: { a: dtype }, writes: { l: dtype }, scalars, groupSize: team.groupSize }, (k, named) => {
    const { a, l, rows, start, width } = named;
    const tile = team.array(k, dtype, capacity.width * capacity.height);
    const inTile = (row: Value, column: Value): Value => column.mad(capacity.height, row);
    // Members stand in `across` columns of `down`.
    const down = Math.min(team.size, capacity.height);
    const across = team.size / down;
    const [ownRow, ownColumn] = [team.member(k).bitAnd(down - 1), team.member(k).shiftRight(Math.log2(down))];
    const eachRow = (from: Value, to: Value, body: (row: Value, lanes: number) => void): void =>
      team.size > 1 ? k.for(from.add(ownRow), to, down, (row) => body(row, 1)) : team.eachVector(k, from, to, body);

    team.takeTask(k, named.count.mul(named.tiles), (task) => {
      const [entry, number] = divide(task, named.tiles);
      const skipped = number.mul(width.neg().add(capacity.height));
      const height = rows.sub(start).sub(skipped).minimum(capacity.height);
      const inFactor = (row: Value, column: Value): Value => entry.mad(named.columns, column).mad(rows, row);

      k.for(ownRow, height, down, (row) => {
        const source = start.add(row.lt(width).select(row, row.add(skipped)));
        const line = entry.mad(named.batchStride, source.mad(named.rowStride, named.offset));
        k.for(ownColumn.mul(bundle), width, across * bundle, (first) => {
          const columns = countUpTo(bundle).map((i) => first.add(i).minimum(width.sub(1)));
          const rests = columns.map((column) => k.variable(a.get(start.add(column).mad(named.columnStride, line))));
          k.for(0, start, 1, (earlier) => {
            const factor = l.get(inFactor(source, earlier)).neg();
            rests.forEach((rest, i) =>
              rest.set(factor.mad(l.get(inFactor(start.add(columns[i]), earlier)), rest.get())),
            );
          });
          rests.forEach((rest, i) => tile.set(inTile(row, columns[i]), rest.get()));
        });
      });
      team.meet(k);

      // Columns are divided by their roots only at the end, so a step writes nothing that it reads.
      k.for(0, width.sub(1), 1, (j) => {
        const pivot = tile.get(inTile(j, j));
        eachRow(j.add(1), height, (row, lanes) => {
          const factor = tile.get(inTile(row, j), lanes).div(pivot).neg();
          k.for(j.add(1).add(ownColumn), width, across, (column) =>
            tile.set(
              inTile(row, column),
              factor.mad(tile.get(inTile(column, j)), tile.get(inTile(row, column), lanes)),
            ),
          );
        });
        team.meet(k);
      });

      k.for(ownColumn, width, across, (column) => {
        const pivot = tile.get(inTile(column, column));
        const root = pivot.gt(0).select(pivot, 0).sqrt();
        const top = inFactor(start.add(skipped), start.add(column));
        k.if(number.eq(0).and(ownRow.eq(0)), () => l.set(top.add(column), root));
        eachRow(number.eq(0).select(column.add(1), width), height, (row, lanes) =>
          l.set(top.add(row), tile.get(inTile(row, column), lanes).div(root)),
        );
      });
    });
  });
}
