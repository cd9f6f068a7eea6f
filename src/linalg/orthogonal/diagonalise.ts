// The QR iteration on a band, in rounds. In each, one item sweeps and notes its rotations; then the vectors take them
// all, in strips that are independent and narrow enough to stay in a cache.
import { hasGroups } from '../../backends/groups.ts';
import { type FloatType, bytesPerElement } from '../../core/dtype.ts';
import type { Value } from '../../kernel/value.ts';
import { type Launcher, type Target, call } from '../../tensor/primitive.ts';
import type { Tensor } from '../../tensor/tensor.ts';
import { type Task, launchPhases, smallSideOnGpu } from './phases.ts';
import type { Iteration, Rotation } from './qr-sweep.ts';
import { type Vector, rowOf } from './vector.ts';

/** A round ends after `n` sweeps or about `n² / 4` rotations. A matrix needs some five, and fails after so many. */
const rounds = 48;

/** A matrix's `state`: where its unfinished part ends, the block last swept, and three numbers for each noted sweep. */
const field = { end: 0, low: 1, high: 2, direction: 3, noted: 4, sweeps: 5 } as const;

type Round = Task<
  'source' | 'band' | 'state' | 'notes' | 'z' | 'values' | 'vectors' | 'status',
  'n' | 'capacity' | 'strips' | 'allStrips'
>;

interface Layout {
  readonly dtype: FloatType;
  readonly iteration: Iteration;
  /** The sets of vectors that are wanted. */
  readonly sides: number;
  /** The elements of each vector that a strip holds. */
  readonly width: number;
}

/** One matrix's share of the arrays. */
interface Parts extends Record<'d' | 'e' | 'state', Vector> {
  /** The cosines and sines of this round, in turn. */
  notesOf(side: Value): Vector;
}

function partsOf({ matrix, band, state, notes, n, capacity }: Round, { sides }: Layout): Parts {
  return {
    d: rowOf(band, matrix.mul(2), n),
    e: rowOf(band, matrix.mad(2, 1), n),
    state: rowOf(state, matrix, n.mad(3, field.sweeps)),
    notesOf: (side: Value): Vector => rowOf(notes, matrix.mad(sides, side), capacity.mul(2)),
  };
}

function begin(round: Round, layout: Layout): void {
  const { k, matrix, task, source, z, n, strips, allStrips } = round;
  const { dtype, sides, width } = layout;
  const { d, e, state } = partsOf(round, layout);
  d.set(task, rowOf(source, matrix.mul(2), n).get(task));
  e.set(task, rowOf(source, matrix.mad(2, 1), n).get(task));
  k.if(task.eq(0), () => {
    state.set(field.end, n.sub(1));
    for (const place of [field.low, field.high, field.direction]) state.set(place, -1);
  });
  if (sides === 0) return;
  k.for(0, allStrips, 1, (strip) => {
    const row = rowOf(z, matrix.mad(allStrips, strip).mad(n, task), width);
    const one = task.sub(strip.lt(strips).select(strip, strip.sub(strips)).mul(width));
    row.set(0, k.literal(dtype, 0, width));
    k.if(one.ge(0).and(one.lt(width)), () => row.set(one, 1));
  });
}

/** Sweeps the block from `low` to `high`, noting rotations from `used` on. Gives how many there were. */
function sweepBlock(round: Round, layout: Layout, low: Value, high: Value, used: Value): Value {
  const { k } = round;
  const { dtype, iteration, sides } = layout;
  const { d, e, state, notesOf } = partsOf(round, layout);
  // A sweep runs from the larger end to the smaller, and keeps its direction for as long as it is in the same block.
  k.if(low.gt(state.get(field.high)).or(high.lt(state.get(field.low))), () =>
    state.set(field.direction, d.get(low).abs().ge(d.get(high).abs()).convert('int32').mad(2, -1)),
  );
  state.set(field.low, low);
  state.set(field.high, high);
  const direction = state.get(field.direction);
  const backwards = direction.lt(0).convert('int32');
  const [first, last] = [direction.lt(0).select(high, low), high.sub(low)];
  const along = (vector: Vector, origin: Value): Vector => ({
    get: (i) => vector.get(direction.mul(i).add(origin)),
    set: (i, value) => vector.set(direction.mul(i).add(origin), value),
  });
  const note = (i: Value, ...rotations: Rotation[]): void =>
    rotations.slice(0, sides).forEach(({ c, s }, side) => {
      // Read backwards, a bidiagonal matrix is transposed, and its sides change places.
      const notes = notesOf(backwards.bitXor(side).bitAnd(sides - 1));
      notes.set(used.add(i).mul(2), c);
      notes.set(used.add(i).mul(2).add(1), s);
    });
  const swept = iteration.sweep({ k, dtype, d: along(d, first), e: along(e, first.sub(backwards)), last, note });
  const [noted, rotations] = [state.get(field.noted), swept.select(last, 0)];
  [first, direction, rotations].forEach((value, i) => state.set(noted.mad(3, field.sweeps + i), value));
  state.set(field.noted, noted.add(1));
  return rotations;
}

function iterate(round: Round, layout: Layout): void {
  const { k, team, n, capacity } = round;
  const { d, e, state } = partsOf(round, layout);
  const norm = team.maximum(0, n, (i, lanes) => d.get(i, lanes).abs().maximum(e.get(i, lanes).abs()));
  const [end, used] = [k.variable(state.get(field.end)), k.variable(k.literal('int32', 0))];
  state.set(field.noted, 0);
  // Each turn shortens the unfinished part or notes a sweep.
  k.while(
    () => end.get().gt(0).and(state.get(field.noted).lt(n)).and(used.get().add(end.get()).le(capacity)),
    () => {
      const high = end.get();
      const low = k.variable(high);
      k.while(
        () => low.get().gt(0),
        () => {
          const i = low.get().sub(1);
          k.if(layout.iteration.negligible(e.get(i), d.get(i), d.get(i.add(1)), norm), () => (e.set(i, 0), k.break()));
          low.set(i);
        },
      );
      k.if(
        low.get().eq(high),
        () => end.set(high.sub(1)),
        () => used.set(used.get().add(sweepBlock(round, layout, low.get(), high, used.get()))),
      );
    },
  );
  state.set(field.end, end.get());
}

/** The row that two rotations in a row share stays in registers between them. */
function rotate(round: Round, layout: Layout): void {
  const { k, matrix, task, z, n, strips, allStrips } = round;
  const { width } = layout;
  const { state, notesOf } = partsOf(round, layout);
  const notes = notesOf(task.ge(strips).convert('int32'));
  const origin = matrix.mad(allStrips, task).mul(n);
  const used = k.variable(k.literal('int32', 0));
  k.for(0, state.get(field.noted), 1, (sweep) => {
    const [first, direction, rotations] = [0, 1, 2].map((i) => state.get(sweep.mad(3, field.sweeps + i)));
    const [start, stride] = [origin.add(first).mul(width), direction.mul(width)];
    const [place, carried] = [k.variable(start), k.variable(z.get(start, width))];
    const stop = rotations.mad(2, used.get());
    k.for(used.get(), stop, 2, (at) => {
      const [here, c, s] = [place.get(), notes.get(at), notes.get(at.add(1))];
      const [x, y] = [carried.get(), z.get(here.add(stride), width)];
      z.set(here, x.mad(c, y.mul(s)));
      carried.set(x.mad(s.neg(), y.mul(c)));
      place.set(here.add(stride));
    });
    z.set(place.get(), carried.get());
    used.set(stop);
  });
}

/** Moves one value and its vectors to their place in the order. */
function finish(round: Round, layout: Layout): void {
  const { k, matrix, task, z, values, vectors, status, n, strips } = round;
  const { dtype, iteration, sides, width } = layout;
  const { d, state } = partsOf(round, layout);
  const keyOf = (i: Value): Value => (iteration.singular ? d.get(i).abs().neg() : d.get(i));
  const [own, key, ahead] = [d.get(task), keyOf(task), k.variable(k.literal('int32', 0))];
  k.for(0, n, 1, (i) => {
    const other = keyOf(i);
    ahead.set(
      ahead.get().add(
        other
          .lt(key)
          .or(other.eq(key).and(i.lt(task)))
          .convert('int32'),
      ),
    );
  });
  const place = ahead.get();
  values.set(matrix.mad(n, place), iteration.singular ? own.abs() : own);
  k.if(task.eq(0), () => status.set(matrix, state.get(field.end)));
  for (let side = 0; side < sides; side++) {
    const set = matrix.mad(sides, side);
    const row = rowOf(vectors, set.mad(n, place), n);
    const sign = side === 1 ? k.literal(dtype, 1).copySign(own) : 1;
    k.for(0, n, 1, (i) => {
      const strip = set.mad(strips, i.shiftRight(Math.log2(width)));
      row.set(
        i,
        rowOf(z, strip.mad(n, task), width)
          .get(i.bitAnd(width - 1))
          .mul(sign),
      );
    });
  }
}

function launchRounds(launcher: Launcher, band: Tensor, iteration: Iteration, sides: number): void {
  const [count, , n] = band.shape;
  const dtype = band.dtype as FloatType;
  const widest = 64 / bytesPerElement(dtype);
  const width = hasGroups(launcher.limits) ? 1 : n <= 4 ? 4 : widest;
  const layout = { dtype, iteration, sides, width };
  const [strips, capacity] = [Math.ceil(n / width), Math.ceil((n * n) / 4) + n];
  const [values, vectors, status] = launcher.outputs;
  const rotating = {
    tasks: 'allStrips',
    work: capacity * width,
    run: (round: Round) => rotate(round, layout),
  } as const;
  launchPhases(launcher, {
    dtype,
    count,
    elements: n * n,
    length: 1,
    reads: { source: launcher.inputs[0] },
    writes: {
      band: launcher.scratch(dtype, band.size),
      state: launcher.scratch('int32', count * (3 * n + field.sweeps)),
      notes: launcher.scratch(dtype, Math.max(1, count * sides * 2 * capacity)),
      z: launcher.scratch(dtype, Math.max(1, count * sides * strips * n * width)),
      values,
      vectors,
      status,
    },
    sizes: { n, capacity, strips, allStrips: sides * strips },
    steps: rounds,
    first: { tasks: 'n', work: n, run: (round) => begin(round, layout) },
    eachStep: [{ work: 8 * capacity, run: (round) => iterate(round, layout) }, ...(sides > 0 ? [rotating] : [])],
    finished: (round) => partsOf(round, layout).state.get(field.end).eq(0),
    last: { tasks: 'n', work: 8 * n, run: (round) => finish(round, layout) },
  });
}

export interface Diagonalised {
  /** `[count, n]`, in the iteration's order. */
  readonly values: Tensor;
  /** For each side, if wanted, its vectors as the rows of `[count, n, n]`. */
  readonly vectors: Tensor[];
  /** For each matrix, 0 if it converged. */
  readonly status: Tensor;
}

export function diagonalise(band: Tensor, iteration: Iteration, wantsVectors: boolean): Diagonalised {
  const [count, , n] = band.shape;
  const { dtype } = band;
  const sides = wantsVectors ? iteration.sides : 0;
  const refuses = ({ limits }: Target): string | undefined =>
    hasGroups(limits) && n <= smallSideOnGpu ? undefined : 'serial stage: the QR iteration is faster on the CPU';
  const outputs = [
    { shape: [count, n], dtype },
    { shape: wantsVectors ? [count, sides, n, n] : [1], dtype },
    { shape: [count], dtype: 'int32' },
  ] as const;
  const emit = (launcher: Launcher): void => launchRounds(launcher, band, iteration, sides);
  const work = count * n * n * (30 + 6 * sides * n);
  const [values, vectors, status] = call(
    { name: iteration.name, outputs, work, body: { kind: 'kernels', refuses, emit } },
    [band],
  );
  return { values, status, vectors: Array.from({ length: sides }, (_, side) => vectors.slice(':', side)) };
}
