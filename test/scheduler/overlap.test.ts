// Assignments that read the array that they write: one launch where the two cannot meet, and old values where they can.
import * as lf from '../support/float32.ts';
import { onEachBackend } from '../support/each-backend.ts';
import { atMost, costOf, holds, range, sample } from './support.ts';

/** Small whole numbers in a square, whose arithmetic wraps. */
function square(seed: number, side: number): [Int32Array, lf.Tensor] {
  const values = Int32Array.from(sample(seed, side, side)[0]);
  return [values, lf.tensor(values.slice(), { shape: [side, side] })];
}

onEachBackend('overlap', ({ test, backend, software }) => {
  // It cannot write a part of an array.
  if (backend === 'webgl') return;

  // With a gap of 0, the block holds the row and the column that it is computed from.
  // The two differ in an operator, or what is learnt of the sizes of one would hold for the other.
  for (const gap of [1, 0]) {
    test(`a block that shrinks takes a product of the row and the column ${gap} before it`, async () => {
      const side = software ? 30 : 150;
      const [a, A] = square(1, side);
      const cost = await costOf(() => {
        for (const k of range(side - 1)) {
          const rest = `${k + gap}:`;
          A.at(rest, k)[gap ? 'addAssign' : 'subAssign'](A.slice(k, k));
          A.at(rest, rest).subAssign(lf.outer(A.slice(rest, k), A.slice(k, rest)));
          const [later, pivot] = [range(side).slice(k + gap), a[k * side + k]];
          for (const i of later) a[i * side + k] += gap ? pivot : -pivot;
          const old = a.slice();
          for (const i of later)
            for (const j of later) a[i * side + j] -= Math.imul(old[i * side + k], old[k * side + j]);
        }
        return holds(A, (i) => a[i]);
      });
      if (gap === 1 && backend === 'cpu') atMost(cost.launches / side, 2.5, 'launches a turn');
    });
  }

  for (const [shift, launches] of [
    [1, 1],
    [2, 2],
  ]) {
    test(`every second row takes in the row ${shift} below it`, async () => {
      const side = 40;
      const [a, A] = square(2, side);
      const doubled = A.mul(2);
      doubled.at(':-2:2').addAssign(doubled.slice(`${shift}:${side - 2 + shift}:2`));
      const isWritten = (row: number): boolean => row % 2 === 0 && row < side - 2;
      const cost = await costOf(() =>
        holds(doubled, (i) => 2 * a[i] + (isWritten(Math.floor(i / side)) ? 2 * a[i + shift * side] : 0)),
      );
      atMost(cost.launches, 1 + launches, 'launches');
    });
  }

  test('opposite edges take one launch, and the corners get what the last assignment gives them', async () => {
    const side = 40;
    const [a, A] = square(6, side);
    const grid = A.mul(2);
    grid.at(0).assign(grid.row(1));
    grid.at(-1).assign(grid.row(-2));
    grid.at(':, 0').assign(grid.col(1));
    grid.at(':, -1').assign(grid.col(-2));
    const inner = (place: number): number => Math.min(Math.max(place, 1), side - 2);
    const cost = await costOf(() => holds(grid, (i) => 2 * a[inner(Math.floor(i / side)) * side + inner(i % side)]));
    atMost(cost.launches, 3, 'launches');
  });

  for (const dtype of ['int32', 'uint8'] as const) {
    test(`each of a run of ${dtype} lines sees those before it, also where they are the same`, async () => {
      const side = 72;
      // The line that is written, and the one that is added to it.
      const pairs = [3, 3, 4, 3, 3, 4, 70, 4, 70, 70, 0, 70, 3, 0];
      for (const isColumn of [false, true]) {
        const [values, A] = square(7, side);
        const a = values.map(Math.abs);
        const lines = A.abs().astype(dtype);
        const name = (line: number): string => (isColumn ? `:, ${line}` : `${line}`);
        const at = (line: number, k: number): number => (isColumn ? k * side + line : line * side + k);
        for (let i = 0; i < pairs.length; i += 2) {
          lines.at(name(pairs[i])).addAssign(lines.slice(name(pairs[i + 1])));
          for (const k of range(side)) a[at(pairs[i], k)] += a[at(pairs[i + 1], k)];
        }
        await holds(lines, (i) => a[i]);
      }
    });
  }

  if (software) return;

  test('two arrays that swap have their interiors written in place, and their clones keep the old values', async () => {
    const [side, turns] = [70, 300];
    let [[a, A], [b, B]] = [square(3, side), square(4, side)];
    const kept: [Int32Array, lf.Tensor][] = [];
    const cost = await costOf(() => {
      for (const turn of range(turns)) {
        if (turn % 140 === 0) kept.push([a.slice(), A.clone()]);
        A.at('1:-1, 1:-1').addAssign(B.slice(':-2, 1:-1').sub(B.slice('1:-1, 2:')));
        for (let i = 1; i < side - 1; i++)
          for (let at = i * side + 1; at < (i + 1) * side - 1; at++) a[at] += b[at - side] - b[at + 1];
        [a, A, b, B] = [b, B, a, A];
      }
      return holds(A, (i) => a[i]);
    });
    if (backend === 'cpu') atMost(cost.launches / turns, 1.2, 'launches a turn');
    for (const [values, clone] of kept) await holds(clone, (i) => values[i]);
  });

  test('a clone keeps its values where a long run of small assignments leads to a large one', async () => {
    const side = 1024;
    const [a, A] = square(5, side);
    const clone = A.clone();
    for (const turn of range(400)) A.at(0, turn % 2).assign(turn);
    A.at('1:').assign(7);
    await holds(A, (i) => (i < 2 ? 398 + i : i < side ? a[i] : 7));
    await holds(clone, (i) => a[i]);
  });
});
