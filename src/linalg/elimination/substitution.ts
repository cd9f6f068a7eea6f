// Triangular solves. A large triangle is halved, and what one half takes from the other is a matrix product. For a few right
// sides on a GPU those products would be many and small, so there the kernel of each panel passes on what is left of them.
import type { DeviceLimits } from '../../backends/device.ts';
import { hasGroups } from '../../backends/groups.ts';
import { countUpTo } from '../../core/counts.ts';
import { type DType, bytesPerElement } from '../../core/dtype.ts';
import { divide } from '../../kernel/indices.ts';
import { type KernelArray, type NamedKernel, integers, writeKernel } from '../../kernel/named.ts';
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
/** A team of a GPU takes up to so many right sides. */
const fewSides = 4;

const sizes = [
  ...(['tasks', 'bundles', 'rows', 'later', 'height', 'columns', 'firstRow', 'step', 'unit'] as const),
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
  if (rows <= panelWidth(limits) || (hasGroups(limits) && columns <= fewSides)) return substitutePanels(a, b, triangle);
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

function substitutePanels(a: Block, b: Block, triangle: Triangle): Block {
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
  const lanes = columns <= 2 ? columns : columns <= fewSides || hasGroups(limits) ? fewSides : 8;
  const passesOn = rows > capacity;
  const kernel = writtenOnce(limits, ['substitute', dtype, capacity, lanes, passesOn], () =>
    substitutionKernel(limits, dtype, team, capacity, lanes, passesOn),
  );
  // A panel reads one of these, and writes the other.
  const rests = passesOn ? [0, 1].map(() => launcher.scratch(dtype, count * columns * rows)) : [];
  const { offset, rowStride, columnStride, batchStride } = matrix;
  const step = lower ? 1 : -1;
  let source = { b: inputs[1], bOffset: sides.offset, bColumn: sides.columnStride, bBatch: sides.batchStride };
  for (let done = 0; done < rows; done += capacity) {
    const firstRow = lower ? done : rows - 1 - done;
    const later = Math.max(rows - done - capacity, 0);
    const bundles = passesOn ? Math.max(Math.ceil(later / capacity), 1) : Math.ceil(columns / lanes);
    const rest = rests[(done / capacity) % 2];
    const args = {
      ...source,
      a: inputs[0],
      x: outputs[0],
      rest,
      tasks: count * bundles,
      bundles,
      rows: rows - done - later,
      later,
      height: rows,
      columns,
      firstRow,
      step,
      unit: Number(unit),
      aOffset: offset + firstRow * (rowStride + columnStride),
      aRow: step * rowStride,
      aColumn: step * columnStride,
      aBatch: batchStride,
    };
    launcher.launch(kernel, args, { groups: team.groupsFor(args.tasks), work: work / Math.ceil(rows / capacity) });
    source = { b: rest, bOffset: 0, bColumn: rows, bBatch: columns * rows };
  }
}

/**
 * Solves one panel. A bundle is some right sides. If it `passesOn` it is instead some of the `later` rows, and each team solves the
 * panel for all sides, and writes what is left of those rows to `rest`.
 */
function substitutionKernel(
  limits: DeviceLimits,
  dtype: DType,
  team: Team,
  capacity: number,
  lanes: number,
  passesOn: boolean,
): NamedKernel<'a' | 'b' | 'x' | 'rest', (typeof sizes)[number]> {
  // Each step waits for the one before, so it should not wait for a load from the device's memory too.
  const stages = team.size > 1 && capacity * (capacity + lanes) * bytesPerElement(dtype) <= limits.localBytes;
  const scalars = integers(...sizes);
  const writes = { x: dtype, ...(passesOn && { rest: dtype }) } as Record<'x' | 'rest', DType>;
  const signature = { reads: { a: dtype, b: dtype }, writes, scalars, groupSize: team.groupSize };
  return writeKernel(signature, (k, named) => {
    // What is left of each right side. An unknown is its row of this over the diagonal.
    const remainders = team.array(k, dtype, capacity * lanes);
    const tile = stages ? team.array(k, dtype, capacity * capacity) : undefined;
    team.takeTask(k, named.tasks, (task) => {
      const [entry, bundle] = divide(task, named.bundles);
      // Lanes past the last right side repeat it.
      const taken = countUpTo(lanes).map((lane) =>
        named.columns.sub(1).minimum(passesOn ? lane : bundle.mul(lanes).add(lane)),
      );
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
      const given = (i: Value): Value => k.pack(starts.map((start) => named.b.get(start.add(rowAt(i)))));
      const write = (array: KernelArray, i: Value, values: Value): void =>
        taken.forEach((column, lane) =>
          array.set(entry.mad(named.columns, column).mad(named.height, rowAt(i)), values.lane(lane)),
        );
      team.each(k, 0, named.rows, (i) => remainders.set(i.mul(lanes), given(i), true));
      team.meet(k);
      k.for(0, named.rows.sub(1), 1, (j) => {
        const factor = unknown(j).neg();
        team.each(k, j.add(1), named.rows, (i) =>
          remainders.set(i.mul(lanes), factor.mad(element(i, j), remainder(i)), true),
        );
        team.meet(k);
      });
      if (!passesOn) return team.each(k, 0, named.rows, (i) => write(named.x, i, unknown(i)));

      team.each(k, 0, named.rows, (i) => {
        const found = unknown(i);
        remainders.set(i.mul(lanes), found, true);
        k.if(bundle.eq(0), () => write(named.x, i, found));
      });
      team.meet(k);
      // A panel that has later rows is a whole one.
      const first = bundle.add(1).mul(capacity);
      team.each(k, first, first.add(capacity).minimum(named.rows.add(named.later)), (i) => {
        const sum = k.variable(k.literal(dtype, 0, lanes));
        k.for(0, capacity, loadsInFlight, (start) => {
          const places = countUpTo(loadsInFlight).map((offset) => start.add(offset));
          const values = places.map((j) => stored(i, j));
          sum.set(places.reduce((sofar, j, offset) => remainder(j).mad(values[offset], sofar), sum.get()));
        });
        write(named.rest, i, given(i).sub(sum.get()));
      });
    });
  });
}
