// Picking by a mask. The number of true entries is a length, so it is read at once.
import { LinfuseError, ShapeError } from '../../../core/errors.ts';
import { formatShape, sameShape, stridesOf } from '../../../core/shape.ts';
import { apply, convert } from '../../../expr/elementwise.ts';
import { constant, indices } from '../../../expr/leaves.ts';
import type { Node } from '../../../expr/node.ts';
import { reduce } from '../../../expr/reductions.ts';
import { reshape } from '../../../expr/views.ts';
import { writeKernel } from '../../../kernel/named.ts';
import { arrayNode } from '../../operands/data.ts';
import { nodeFrom, nodeIn, operandOf } from '../../operands/operand.ts';
import { type Launcher, type Target, callOnNodes } from '../../operands/primitive.ts';
import { gatherAxis } from '../gathers.ts';
import { peekAt } from '../reading.ts';
import { cumulativeSum } from './cumulative.ts';
import { alongOrFlat, extentOf, groupSizeOn } from './lines.ts';
import { searchIn } from './search.ts';

/** A mask this short costs no more to read than its count, and is not worth a launch. */
const longestOnHost = 4096;

/** Stores the position of each true entry at its rank. */
function launchCompaction(launcher: Launcher, size: number): void {
  const { limits } = launcher;
  const span = limits.model === 'group' ? 1 : 4096;
  const kernel = writeKernel(
    {
      reads: { counts: 'int32' },
      writes: { positions: 'int32' },
      scalars: { length: 'int32' },
      groupSize: groupSizeOn(limits),
    },
    (k, { counts, positions, length }) => {
      const start = k.id('global').mul(span);
      k.if(start.lt(length), () => {
        const end = start.add(length.sub(start).minimum(span));
        const [before, after] = [start.eq(0).select(0, counts.get(start.sub(1).maximum(0))), counts.get(end.sub(1))];
        // Every entry up to the last true one stores at the next rank, with no branch to mispredict, and the true one stays.
        const rank = k.variable(before);
        k.for(start, end, 1, (i) => {
          k.if(rank.get().ge(after), () => k.break());
          positions.set(rank.get(), i);
          rank.set(counts.get(i));
        });
      });
    },
  );
  const buffers = { counts: launcher.inputs[0], positions: launcher.outputs[0] };
  launcher.launch(kernel, { ...buffers, length: size }, extentOf(limits, Math.ceil(size / span), 2 * size));
}

function positionsOnHost(operation: string, flags: Node): Node {
  const values = peekAt(operation, flags);
  const data = Int32Array.from(values.keys()).filter((position) => values[position] !== 0);
  return arrayNode({ dtype: 'int32', shape: [data.length], data });
}

/** The row-major positions of a mask's true entries. */
export function truePositions(operation: string, mask: Node): Node {
  if (mask.traced) {
    throw new LinfuseError(
      `${operation}: under jit a mask cannot be counted, since a shape would depend on it: choose with where, or call it outside`,
    );
  }
  const { size } = mask;
  const flags = convert(reshape(mask, [size]), 'bool');
  if (size <= longestOnHost) return positionsOnHost(operation, flags);
  // Made before the read, which lets go of whatever nothing else holds.
  const counts = cumulativeSum(flags, 0);
  const [count] = peekAt(operation, reduce('sum', flags, [0]));
  const common = { name: 'nonzero', outputs: [{ shape: [count], dtype: 'int32' as const }], work: 2 * size };
  const expand = (given: readonly Node[], { limits }: Target): Node[] =>
    limits.model === 'map'
      ? [searchIn(given[0], indices(count), 'right')]
      : callOnNodes(
          { ...common, body: { kind: 'kernels', emit: (launcher) => launchCompaction(launcher, size) } },
          given,
        );
  return callOnNodes({ ...common, body: { kind: 'nodes', expand } }, [counts])[0];
}

function maskFrom(operation: string, given: unknown): Node {
  return nodeIn(operation, operandOf(operation, given), 'bool');
}

export function nonzero(x: unknown): Node[] {
  const mask = maskFrom('nonzero', x);
  const { shape } = mask;
  if (shape.length === 0) throw new ShapeError('nonzero: a 0-d tensor has no axis to index: use flatten');
  const positions = truePositions('nonzero', mask);
  return stridesOf(shape).map((stride, axis) => {
    const whole = stride === 1 ? positions : apply('floorDiv', positions, constant(stride, 'int32'));
    return axis === 0 ? whole : apply('mod', whole, constant(shape[axis], 'int32'));
  });
}

export function compress(x: unknown, givenMask: unknown, givenAxis?: unknown): Node {
  const given = nodeFrom('compress', x);
  const mask = maskFrom('compress', givenMask);
  const isWhole = (givenAxis === undefined || givenAxis === null) && sameShape(mask.shape, given.shape);
  const [source, axis] = alongOrFlat('compress', given, givenAxis);
  if (!isWhole && (mask.shape.length !== 1 || mask.size > source.shape[axis])) {
    throw new ShapeError(
      `compress: a mask of ${formatShape(mask.shape)} does not fit ${formatShape(given.shape)}: ` +
        `give a vector of at most ${source.shape[axis]} entries or, with no axis, a mask of the tensor's shape`,
    );
  }
  return gatherAxis('compress', source, truePositions('compress', mask), axis);
}
