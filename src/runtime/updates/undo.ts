// What a run of updates overwrites, and how the old array is had from the new one: Baker's persistent arrays.
import { type Shape, sameShape, sizeOf } from '../../core/shape.ts';
import type { Node } from '../../expr/node.ts';
import { type Range, gather, reshape, scatter, slice, update } from '../../expr/views.ts';

/** Some elements of an array, which is seen in a shape of its own. */
export interface Region {
  readonly shape: Shape;
  readonly size: number;
  /** Of a scatter. They must be held for as long as the region is used. */
  readonly indices?: Node;
  read(array: Node): Node;
  write(array: Node, part: Node): Node;
}

const sizeOfRanges = (ranges: readonly Range[]): number => sizeOf(ranges.map(({ count }) => count));

function box(shape: Shape, ranges: readonly Range[]): Region {
  return {
    shape,
    size: sizeOfRanges(ranges),
    read: (array) => slice(array, ranges),
    write: (array, part) => update(array, ranges, part),
  };
}

function picked({ shape, inputs: [, indices, { size }] }: Node, axis: number): Region {
  const along = shape.map((_, i) => (i === axis ? indices.size : 1));
  return {
    shape,
    size,
    indices,
    read: (array) => gather('at', array, reshape(indices, along), axis),
    write: (array, part) => scatter(array, indices, part, axis),
  };
}

/** The least ranges without gaps that hold all of some others. */
function boundsOf(all: readonly (readonly Range[])[]): Range[] {
  return all[0].map((_, axis) => {
    let [first, last] = [Infinity, 0];
    for (const { [axis]: range } of all) {
      first = Math.min(first, range.start);
      last = Math.max(last, range.start + range.step * (range.count - 1));
    }
    return { start: first, step: 1, count: last - first + 1 };
  });
}

/** Regions that hold all that some updates write. Slices that lie close together, as a loop's rows do, give one. */
export function regionsOf(updates: readonly Node[]): Region[] {
  const regions: Region[] = [];
  const slices: [Shape, Range[]][] = [];
  for (const node of updates) {
    const { operation, inputs, shape } = node;
    if (operation.kind === 'scatter') regions.push(picked(node, operation.axis));
    if (operation.kind !== 'update') continue;
    const { start, step } = operation;
    slices.push([shape, inputs[1].shape.map((count, axis) => ({ start: start[axis], step: step[axis], count }))]);
  }
  if (slices.length > 1 && slices.every(([shape]) => sameShape(shape, slices[0][0]))) {
    const bounds = boundsOf(slices.map(([, ranges]) => ranges));
    const written = slices.reduce((sum, [, ranges]) => sum + sizeOfRanges(ranges), 0);
    if (sizeOfRanges(bounds) <= 2 * written) return [...regions, box(slices[0][0], bounds)];
  }
  return [...regions, ...slices.map(([shape, ranges]) => box(shape, ranges))];
}

/** A later version of an array with the `saved` elements of each region written back. */
export function undone(later: Node, regions: readonly Region[], saved: readonly Node[]): Node {
  return regions.reduce((array, region, i) => region.write(reshape(array, region.shape), saved[i]), later);
}
