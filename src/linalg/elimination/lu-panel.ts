// LU of a narrow panel, in place, a strip of columns at a time. One team factors a strip, as the search for each pivot
// needs the whole column, and then all of the device takes the strip out of the columns to its right.
import type { DeviceLimits } from '../../backends/device.ts';
import type { DType } from '../../core/dtype.ts';
import type { Builder } from '../../kernel/builder.ts';
import { divide } from '../../kernel/indices.ts';
import { type KernelArray, type NamedKernel, integers, writeKernel } from '../../kernel/named.ts';
import type { Value } from '../../kernel/value.ts';
import { type Launcher, call } from '../../tensor/primitive.ts';
import type { Tensor } from '../../tensor/tensor.ts';
import { Sweep, Team, refusesLoops, tinySide, writtenOnce } from '../teams.ts';
import { type Block, type Extent, byColumns, copyBlock, extentOf, panelWidth } from './blocks.ts';

const stripWidth = 16;

/** As LAPACK's `getrf` gives them. */
export interface Factorisation {
  /** `u`, and below its diagonal `l` without its ones. */
  readonly factors: Block;
  /** Of shape `[count, least side]`: the row that each row was swapped with in its turn, counted from 1. */
  readonly pivots: Tensor;
}

function teamFor({ rows }: Extent, limits: DeviceLimits): Team {
  return new Team(limits, rows <= tinySide ? 1 : rows <= panelWidth(limits) ? 64 : 1024);
}

/** The panel is stored by columns, and its first row has the number `firstRow` among the pivots. */
export function factorPanel(panel: Block, firstRow: number, limits: DeviceLimits): Factorisation {
  const extent = extentOf(panel);
  const { count, rows, columns } = extent;
  const outputs = [
    { shape: [count, columns, rows], dtype: panel.stored.dtype },
    { shape: [count, Math.min(rows, columns)], dtype: 'int32' },
  ] as const;
  const iterations = stripWidth ** 2 * (1 + Math.ceil((rows + columns) / teamFor(extent, limits).size));
  const emit = (launcher: Launcher): void => launchStrips(launcher, extent, firstRow);
  const body = { kind: 'kernels', refuses: refusesLoops(iterations), emit } as const;
  const [variant, work] = [JSON.stringify([extent, firstRow]), count * rows * columns * columns];
  const [factors, pivots] = call({ name: 'lu', variant, outputs, work, body }, [panel.stored]);
  return { factors: byColumns(factors), pivots };
}

function launchStrips(launcher: Launcher, extent: Extent, firstRow: number): void {
  const { count, rows, columns } = extent;
  const [a, pivots] = launcher.outputs;
  const { limits } = launcher;
  const [team, sweep] = [teamFor(extent, limits), new Sweep(limits)];
  const strip = writtenOnce(limits, ['strip', team.size, a.dtype], () => stripKernel(team, a.dtype));
  const update = writtenOnce(limits, ['update', a.dtype], () => updateKernel(sweep, a.dtype));
  copyBlock(launcher, { source: launcher.inputs[0], target: a }, { ...extent, targetOffset: 0 }, [columns, rows]);
  for (let start = 0; start < Math.min(rows, columns); start += stripWidth) {
    const end = Math.min(start + stripWidth, rows, columns);
    const args = { a, pivots, count, rows, columns, start, end, firstRow };
    launcher.launch(strip, args, {
      groups: team.groupsFor(count),
      work: 2 * count * (rows - start) * (end - start) ** 2,
    });
    const lines = count * (columns - end);
    launcher.launch(update, args, {
      groups: sweep.groupsFor(lines, rows - end),
      work: 2 * lines * (rows - end) * stripWidth,
    });
  }
}

type Size = 'count' | 'rows' | 'columns' | 'start' | 'end';

/** One matrix of the batch, inside a kernel. */
class Panel {
  private readonly a: KernelArray;
  private readonly first: Value;
  private readonly rows: Value;

  constructor(a: KernelArray, entry: Value, rows: Value, columns: Value) {
    this.a = a;
    this.first = entry.mul(rows).mul(columns);
    this.rows = rows;
  }

  get(row: Value, column: Value, lanes: number = 1): Value {
    return this.a.get(column.mad(this.rows, this.first).add(row), lanes);
  }

  set(row: Value, column: Value, value: Value): void {
    this.a.set(column.mad(this.rows, this.first).add(row), value);
  }

  /** Takes the eliminations `start` to `end` out of some rows of a column, and gives what is left. */
  eliminate(row: Value, column: Value, [start, end]: readonly Value[], lanes: number = 1): Value {
    const k = this.a.builder;
    const rest = k.variable(this.get(row, column, lanes));
    k.for(start, end, 1, (step) => rest.set(this.get(row, step, lanes).mad(this.get(step, column).neg(), rest.get())));
    const value = rest.get();
    this.set(row, column, value);
    return value;
  }
}

/** Crout's order, in which the inner loops only read, so that a device can keep many loads under way. */
function stripKernel(team: Team, dtype: DType): NamedKernel<'a' | 'pivots', Size | 'firstRow'> {
  const scalars = integers('count', 'rows', 'columns', 'start', 'end', 'firstRow');
  const signature = { writes: { a: dtype, pivots: 'int32' }, scalars, groupSize: team.groupSize } as const;
  return writeKernel(signature, (k, { a, pivots, count, rows, columns, start, end, firstRow }) =>
    team.takeTask(k, count, (entry) => {
      const panel = new Panel(a, entry, rows, columns);
      k.for(start, end, 1, (j) => {
        const [largest, largestRow] = [k.variable(k.literal(dtype, -1)), k.variable(j)];
        team.eachVector(k, j, rows, (row, lanes) => {
          const sizes = panel.eliminate(row, j, [start, j], lanes).abs();
          for (let lane = 0; lane < lanes; lane++) {
            k.if(sizes.lane(lane).gt(largest.get()), () => {
              largest.set(sizes.lane(lane));
              largestRow.set(row.add(lane));
            });
          }
        });
        team.meet(k, 'global');
        const pivotRow = rowOfLargest(k, team, largest.get(), largestRow.get());

        k.if(team.member(k).eq(0), () => pivots.set(entry.mad(rows.minimum(columns), j), pivotRow.add(firstRow)));
        team.each(k, 0, columns, (column) => {
          const [upper, lower] = [panel.get(j, column), panel.get(pivotRow, column)];
          panel.set(pivotRow, column, upper);
          panel.set(j, column, lower);
        });
        team.meet(k, 'both');

        // Below a pivot of 0 there are only zeros, which stay.
        const pivot = panel.get(j, j);
        const divisor = pivot.eq(0).select(1, pivot);
        team.each(k, j.add(1), columns, (column) => panel.eliminate(j, column, [start, j]));
        team.eachVector(k, j.add(1), rows, (row, lanes) => panel.set(row, j, panel.get(row, j, lanes).div(divisor)));
        team.meet(k, 'global');
      });
    }),
  );
}

/** Of the rows that the members offer, the first with the largest size. The team must meet before the next search. */
function rowOfLargest(k: Builder, team: Team, size: Value, row: Value): Value {
  if (team.size === 1) return row;
  const [sizes, rows] = [team.array(k, size.dtype, team.size), team.array(k, 'int32', team.size)];
  const member = team.member(k);
  sizes.set(member, size);
  rows.set(member, row);
  team.meet(k);
  k.for(0, Math.log2(team.size), 1, (round) => {
    const half = k.literal('int32', team.size / 2).shiftRight(round);
    k.if(member.lt(half), () => {
      const [own, other, otherRow] = [sizes.get(member), sizes.get(member.add(half)), rows.get(member.add(half))];
      k.if(other.gt(own).or(other.eq(own).and(otherRow.lt(rows.get(member)))), () => {
        sizes.set(member, other);
        rows.set(member, otherRow);
      });
    });
    team.meet(k);
  });
  return rows.get(0);
}

function updateKernel(sweep: Sweep, dtype: DType): NamedKernel<'a', Size> {
  const scalars = integers('count', 'rows', 'columns', 'start', 'end');
  return writeKernel(
    { writes: { a: dtype }, scalars, groupSize: sweep.groupSize },
    (k, { a, count, rows, columns, start, end }) =>
      sweep.each(k, count.mul(columns.sub(end)), rows.sub(end), (line) => {
        const [entry, column] = divide(line, columns.sub(end));
        const panel = new Panel(a, entry, rows, columns);
        return (row, lanes) => panel.eliminate(end.add(row), end.add(column), [start, end], lanes);
      }),
  );
}
