// Triangular solves. A large triangle is halved, and what one half takes from the other is a matrix product.
import type { DeviceLimits } from '../../backends/device.ts';
import { hasGroups } from '../../backends/groups.ts';
import { countUpTo } from '../../core/counts.ts';
import { type DType, bytesPerElement } from '../../core/dtype.ts';
import { divide } from '../../kernel/indices.ts';
import { type NamedKernel, integers, writeKernel } from '../../kernel/named.ts';
import type { Value } from '../../kernel/value.ts';
import { type Launcher, type Target, asRoutine, call } from '../../tensor/primitive.ts';
import { Team, tinySide, writtenOnce } from '../teams.ts';
import {
  type Block,
  type Extent,
  assembled,
  byColumns,
  columnsOf,
  countOf,
  extentOf,
  middleOf,
  minusProduct,
  panelWidth,
  partOf,
  suitsLibrary,
} from './blocks.ts';

const loadsInFlight = 8;

const sizes = [
  ...(['tasks', 'bundles', 'rows', 'columns', 'firstRow', 'step', 'unit'] as const),
  ...(['aOffset', 'aRow', 'aColumn', 'aBatch', 'bOffset', 'bColumn', 'bBatch'] as const),
];

/** Which elements of a matrix are read. With `unit`, its diagonal is taken to be ones. */
export interface Triangle {
  readonly lower: boolean;
  readonly unit: boolean;
}

/** The `x` of `a @ x = b`, by the vendor's library where that pays. `a` is the whole of its stored matrices. */
export function substitute(a: Block, b: Block, triangle: Triangle, target: Target): Block {
  const { dtype } = a.stored;
  const { rows, columns } = b;
  const batch = countOf(a);
  if (!suitsLibrary(batch, rows, target.limits) || !target.hasRoutine('trsm', dtype)) {
    return substituteByHalves(a, b, triangle, target.limits);
  }
  const sides = { left: true, lower: triangle.lower !== a.byRows, transposed: a.byRows, unit: triangle.unit };
  const routine = asRoutine('trsm', dtype, { batch, rows, columns, ...sides });
  const outputs = [{ shape: [batch, columns, rows], dtype }];
  return byColumns(call({ ...routine, outputs, work: batch * rows * rows * columns }, [a.stored, columnsOf(b)])[0]);
}

/** The same for any block `a`, with our own kernels. `b` is stored by columns. */
export function substituteByHalves(a: Block, b: Block, triangle: Triangle, limits: DeviceLimits): Block {
  const { rows, columns } = b;
  if (rows <= panelWidth(limits)) return substitutePanel(a, b, triangle);
  const middle = middleOf(rows, limits);
  const halves = [[0, middle], [middle]] as const;
  const [first, second] = triangle.lower ? halves : halves.toReversed();
  const early = substituteByHalves(partOf(a, first, first), partOf(b, first), triangle, limits);
  const rest = minusProduct(partOf(b, second), partOf(a, second, first), early);
  const late = substituteByHalves(partOf(a, second, second), rest, triangle, limits);
  return assembled(rows, columns, [
    { block: early, row: first[0] },
    { block: late, row: second[0] },
  ]);
}

function substitutePanel(a: Block, b: Block, triangle: Triangle): Block {
  const [matrix, sides] = [extentOf(a), extentOf(b)];
  const { count, rows, columns } = sides;
  const work = count * rows * rows * columns;
  const emit = (launcher: Launcher): void => launchSubstitution(launcher, matrix, sides, triangle, work);
  const outputs = [{ shape: [count, columns, rows], dtype: a.stored.dtype }];
  const variant = JSON.stringify([matrix, sides, triangle]);
  const body = { kind: 'kernels', emit } as const;
  return byColumns(call({ name: 'substitute', variant, outputs, work, body }, [a.stored, b.stored])[0]);
}

/** A team solves for a few right sides, one in each lane. An upper triangle is a lower one that is walked backwards. */
function launchSubstitution(
  launcher: Launcher,
  matrix: Extent,
  sides: Extent,
  { lower, unit }: Triangle,
  work: number,
): void {
  const { limits, inputs, outputs } = launcher;
  const { dtype } = inputs[0];
  const { count, rows, columns } = sides;
  const capacity = rows <= tinySide ? tinySide : panelWidth(limits);
  const team = new Team(limits, rows <= tinySide ? 1 : capacity);
  const lanes = columns <= 2 ? columns : columns <= 4 || hasGroups(limits) ? 4 : 8;
  const kernel = writtenOnce(limits, ['substitute', dtype, capacity, lanes], () =>
    substitutionKernel(limits, dtype, team, capacity, lanes),
  );
  const [firstRow, step] = lower ? [0, 1] : [rows - 1, -1];
  const bundles = Math.ceil(columns / lanes);
  const tasks = count * bundles;
  const { offset, rowStride, columnStride, batchStride } = matrix;
  const args = {
    a: inputs[0],
    b: inputs[1],
    x: outputs[0],
    tasks,
    bundles,
    rows,
    columns,
    firstRow,
    step,
    unit: Number(unit),
    aOffset: offset + firstRow * (rowStride + columnStride),
    aRow: step * rowStride,
    aColumn: step * columnStride,
    aBatch: batchStride,
    bOffset: sides.offset,
    bColumn: sides.columnStride,
    bBatch: sides.batchStride,
  };
  launcher.launch(kernel, args, { groups: team.groupsFor(tasks), work });
}

function substitutionKernel(
  limits: DeviceLimits,
  dtype: DType,
  team: Team,
  capacity: number,
  lanes: number,
): NamedKernel<'a' | 'b' | 'x', (typeof sizes)[number]> {
  // Each step waits for the one before, so it should not wait for a load from the device's memory too.
  const stages = team.size > 1 && capacity * (capacity + lanes) * bytesPerElement(dtype) <= limits.localBytes;
  const scalars = integers(...sizes);
  const signature = { reads: { a: dtype, b: dtype }, writes: { x: dtype }, scalars, groupSize: team.groupSize };
  return writeKernel(signature, (k, named) => {
    // What is left of each right side. An unknown is its row of this over the diagonal.
    const remainders = team.array(k, dtype, capacity * lanes);
    const tile = stages ? team.array(k, dtype, capacity * capacity) : undefined;
    team.takeTask(k, named.tasks, (task) => {
      const [entry, bundle] = divide(task, named.bundles);
      // Lanes past the last right side repeat it.
      const taken = countUpTo(lanes).map((lane) => bundle.mul(lanes).add(lane).minimum(named.columns.sub(1)));
      const rowAt = (i: Value): Value => i.mad(named.step, named.firstRow);
      const corner = entry.mad(named.aBatch, named.aOffset);
      const stored = (i: Value, j: Value): Value => named.a.get(i.mad(named.aRow, j.mad(named.aColumn, corner)));
      const element = (i: Value, j: Value): Value => tile?.get(j.mad(capacity, i)) ?? stored(i, j);
      if (tile) {
        team.each(k, 0, named.rows, (i) =>
          k.for(0, named.rows, loadsInFlight, (first) => {
            const places = countUpTo(loadsInFlight).map((offset) => first.add(offset).minimum(named.rows.sub(1)));
            const values = places.map((j) => stored(i, j));
            places.forEach((j, offset) => tile.set(j.mad(capacity, i), values[offset]));
          }),
        );
      }
      const remainder = (i: Value): Value => remainders.get(i.mul(lanes), lanes, true);
      const unknown = (i: Value): Value => remainder(i).div(named.unit.ne(0).select(1, element(i, i)));

      const starts = taken.map((column) => entry.mad(named.bBatch, column.mad(named.bColumn, named.bOffset)));
      team.each(k, 0, named.rows, (i) =>
        remainders.set(i.mul(lanes), k.pack(starts.map((start) => named.b.get(start.add(rowAt(i))))), true),
      );
      team.meet(k);
      k.for(0, named.rows.sub(1), 1, (j) => {
        const factor = unknown(j).neg();
        team.each(k, j.add(1), named.rows, (i) =>
          remainders.set(i.mul(lanes), factor.mad(element(i, j), remainder(i)), true),
        );
        team.meet(k);
      });
      team.each(k, 0, named.rows, (i) => {
        const found = unknown(i);
        taken.forEach((column, lane) =>
          named.x.set(entry.mad(named.columns, column).mad(named.rows, rowAt(i)), found.lane(lane)),
        );
      });
    });
  });
}
