// Stable sorts of the rows of a matrix, as nodes with no derivative.
import { bytesPerElement } from '../../../core/dtype.ts';
import type { Node } from '../../../expr/node.ts';
import { gather } from '../../../expr/views.ts';
import { type Launcher, type Target, callOnNodes } from '../../operands/primitive.ts';
import { sliceAxis } from '../views.ts';
import { type Sorting, type Tracked, keptLength } from './keys.ts';
import { mergeSort, sortTiles, tileLength } from './merge-sort.ts';
import { networkSort, suitsNetwork } from './network-sort.ts';
import { chunkLength, radixSort, selectInChunks } from './radix-sort.ts';

/** The most elements of a row that an item keeps sorted by insertion. */
const mostInserted = 128;

function sortingOf({ dtype, shape: [rows, length] }: Node, descending: boolean, tracked: boolean): Sorting {
  return { dtype, rows, length, descending, tracked };
}

function sortNodes(
  name: string,
  variant: string,
  source: Node,
  { rows, length, dtype, descending, tracked }: Sorting,
  emit: (launcher: Launcher, target: Tracked) => void,
): Node[] {
  const types = tracked ? [dtype, 'int32' as const] : [dtype];
  return callOnNodes(
    {
      name,
      variant: `${variant} ${descending}`,
      outputs: types.map((type) => ({ dtype: type, shape: [rows, length] })),
      work: 40 * source.size,
      body: {
        kind: 'kernels',
        emit: (launcher) => emit(launcher, { values: launcher.outputs[0], positions: launcher.outputs[1] }),
      },
    },
    [source],
  );
}

/** The sorted rows and, if tracked, the positions that their elements came from. */
export function sortRows(name: string, source: Node, descending: boolean, tracked: boolean): Node[] {
  const sorting = sortingOf(source, descending, tracked);
  const keyBits = source.dtype === 'bool' ? 1 : 8 * bytesPerElement(source.dtype);
  return sortNodes(name, 'whole', source, sorting, (launcher, target) => {
    const [from] = launcher.inputs;
    if (launcher.limits.model === 'group') mergeSort(launcher, sorting, from, target);
    else if (suitsNetwork(sorting)) networkSort(launcher, sorting, from, target.values);
    else radixSort(launcher, sorting, from, target, keyBits);
  });
}

/** The first `count` columns of a tracked sort. While that saves work, the best of each piece go on to a next round. */
export function firstOfRows(name: string, source: Node, descending: boolean, count: number, target: Target): Node[] {
  const sorting = sortingOf(source, descending, true);
  const { limits } = target;
  const inGroups = limits.model === 'group';
  const span = inGroups ? tileLength(limits, sorting) : chunkLength;
  if (count > (inGroups ? span / 2 : Math.min(mostInserted, sorting.length / 8))) {
    return sortRows(name, source, descending, true).map((sorted) => sliceAxis(sorted, 1, 0, count));
  }
  const kept = keptLength(sorting.length, span, count);
  const [values, positions] = sortNodes(
    name,
    `${count} of ${span}`,
    source,
    { ...sorting, length: kept },
    (launcher, to) =>
      launcher.limits.model === 'group'
        ? sortTiles(launcher, sorting, count, launcher.inputs[0], to)
        : selectInChunks(launcher, sorting, { span, keep: count }, launcher.inputs[0], to),
  );
  if (kept === count) return [values, positions];
  const [best, chosen] = firstOfRows(name, values, descending, count, target);
  return [best, gather(name, positions, chosen, 1)];
}
