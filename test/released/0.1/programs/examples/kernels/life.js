// Conway's Life on a torus: each cell gathers its neighbours.
import * as lf from 'linfuse';

const step = lf.defineKernel(
  { name: 'life', inputs: { cells: 'int32' }, outputs: { next: 'int32' } },
  (k, { cells, next }) => {
    const around = (axis) => {
      const [place, last] = [k.globalId(axis), cells.dim(axis).sub(1)];
      return [place.eq(0).where(last, place.sub(1)), place, place.eq(last).where(0, place.add(1))];
    };
    const [rows, columns] = [around(0), around(1)];
    const block = rows.flatMap((row) => columns.map((column) => cells.get(row, column)));
    const count = block.reduce((a, b) => a.add(b));
    next.set(rows[1], columns[1], count.eq(4).where(block[4], count.eq(3).astype('int32')));
  },
);

/** The board, an int32 matrix of 0 and 1, some generations on. */
export function life(board, generations) {
  let cells = board;
  for (let i = 0; i < generations; i++) cells = step({ cells }, { range: board.shape }).next;
  return cells;
}

if (process.argv[1] === import.meta.filename) {
  const soup = lf.random.integers([24, 72], { high: 2, seed: 1 });
  const board = await life(soup, 300).toHost();
  for (const row of board.toArray()) console.log(row.map((cell) => (cell ? '#' : ' ')).join(''));
}
