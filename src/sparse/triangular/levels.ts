// Level scheduling (Anderson and Saad, 1989): a row needs only rows of earlier levels, so those of one level run together.
import type { Csr } from '../csr.ts';

/** The levels of one launch: a wide one alone, or a run of narrow ones that one group takes with barriers between them. */
export interface Stretch {
  readonly firstLevel: number;
  readonly endLevel: number;
  /** The rows of its widest level. */
  readonly width: number;
  /** A bound on the loop iterations of one item. */
  readonly iterations: number;
}

interface Levels {
  /** The rows, level by level. Level `l` has those from `starts[l]` up to `starts[l + 1]`. */
  readonly order: Int32Array;
  readonly starts: Int32Array;
  readonly stretches: readonly Stretch[];
}

/** Up to this many rows, a level costs one group less than a launch would. */
export const narrowLevel = 1024;
/** No device's groups are smaller. */
const leastGroupSize = 64;
/** Some shader compilers end longer loops. */
const mostIterations = 2 ** 15;

/** `strict` holds a triangle without its diagonal. */
export function findLevels(strict: Csr, lower: boolean): Levels {
  const { indptr, indices } = strict;
  const [size] = strict.shape;
  const levelOf = new Int32Array(size);
  let count = 0;
  for (let step = 0; step < size; step++) {
    const row = lower ? step : size - 1 - step;
    let level = 0;
    for (let at = indptr[row]; at < indptr[row + 1]; at++) level = Math.max(level, levelOf[indices[at]] + 1);
    levelOf[row] = level;
    count = Math.max(count, level + 1);
  }

  const starts = new Int32Array(count + 1);
  const longestRows = new Int32Array(count);
  levelOf.forEach((level, row) => {
    starts[level + 1]++;
    longestRows[level] = Math.max(longestRows[level], indptr[row + 1] - indptr[row]);
  });
  for (let level = 0; level < count; level++) starts[level + 1] += starts[level];
  const next = starts.slice();
  const order = new Int32Array(size);
  levelOf.forEach((level, row) => (order[next[level]++] = row));
  return { order, starts, stretches: stretchesOf(starts, longestRows) };
}

function stretchesOf(starts: Int32Array, longestRows: Int32Array): Stretch[] {
  const stretches: Stretch[] = [];
  longestRows.forEach((longest, level) => {
    const width = starts[level + 1] - starts[level];
    const turns = width > narrowLevel ? 1 : Math.ceil(width / leastGroupSize);
    const iterations = turns * (longest + 2) + 2;
    const last = stretches.at(-1);
    if (last && Math.max(last.width, width) <= narrowLevel && last.iterations + iterations <= mostIterations) {
      stretches[stretches.length - 1] = {
        firstLevel: last.firstLevel,
        endLevel: level + 1,
        width: Math.max(last.width, width),
        iterations: last.iterations + iterations,
      };
    } else stretches.push({ firstLevel: level, endLevel: level + 1, width, iterations });
  });
  return stretches;
}
