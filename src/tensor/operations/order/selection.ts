// Picking by a mask. The number of true entries is a length, so it is read at once.
import { groupSizeOn } from '../../../backends/groups.ts';
import { LinfuseError, ShapeError } from '../../../core/errors.ts';
import { formatShape, sameShape, stridesOf } from '../../../core/shape.ts';
import { apply, convert } from '../../../expr/elementwise.ts';
import { constant, indices } from '../../../expr/leaves.ts';
import type { Node } from '../../../expr/node.ts';
import { reduce } from '../../../expr/reductions.ts';
import { reshape } from '../../../expr/views.ts';
import { integers, writeKernel } from '../../../kernel/named.ts';
import { arrayNode } from '../../operands/data.ts';
import { nodeFrom, nodeIn, operandOf } from '../../operands/operand.ts';
import { type Launcher, type Target, callOnNodes } from '../../operands/primitive.ts';
import { gatherAxis } from '../gathers.ts';
import { peekAt } from '../reading.ts';
import { sliceAxis } from '../views.ts';
import { cumulativeSum } from './cumulative.ts';
import { alongOrFlat, extentOf, whileHeld } from './lines.ts';
import { searchIn } from './search.ts';

/** A mask this short costs no more to read than its count, and is not worth a launch. */
const longestOnHost = 4096;

/** An item lists the true entries of a stretch. `ends` counts those up to the end of each stretch but the last. */
function launchCompaction(launcher: Launcher, size: number, stretch: number, count: number): void {
  const { limits } = launcher;
  const kernel = writeKernel(
    {
      reads: { flags: 'bool', ends: 'int32' },
      writes: { positions: 'int32' },
      scalars: integers('last', 'span', 'total'),
      groupSize: groupSizeOn(limits),
    },
    (k, { flags, ends, positions, last, span, total }) => {
      const item = k.id('global');
      k.if(item.le(last), () => {
        const end = item.eq(last).select(total, ends.get(item.minimum(last.sub(1))));
        const rank = k.variable(item.eq(0).select(0, ends.get(item.sub(1).maximum(0))));
        const position = k.variable(item.mul(span));
        // Each entry is stored at the next rank, where a true one stays, so there is no branch to mispredict.
        k.while(
          () => rank.get().lt(end),
          () => {
            const here = position.get();
            positions.set(rank.get(), here);
            rank.set(rank.get().add(flags.get(here).convert('int32')));
            position.set(here.add(1));
          },
        );
      });
    },
  );
  const [[flags, ends], [positions]] = [launcher.inputs, launcher.outputs];
  const items = Math.ceil(size / stretch);
  const sizes = { last: items - 1, span: stretch, total: count };
  launcher.launch(kernel, { flags, ends, positions, ...sizes }, extentOf(limits, items, 2 * size));
}

function positionsOnDevice(flags: Node, count: number): Node {
  const { size } = flags;
  const common = { name: 'nonzero', outputs: [{ shape: [count], dtype: 'int32' as const }], work: 2 * size };
  const expand = ([given]: readonly Node[], { limits }: Target): Node[] => {
    if (limits.model === 'map') return [searchIn(cumulativeSum(given, 0), indices(count), 'right')];
    const span = limits.model === 'group' ? 8 : longestOnHost;
    const whole = Math.ceil(size / span) - 1;
    const counts = reduce('sum', reshape(sliceAxis(given, 0, 0, whole * span), [whole, span]), [1]);
    const emit = (launcher: Launcher): void => launchCompaction(launcher, size, span, count);
    return callOnNodes({ ...common, body: { kind: 'kernels', emit } }, [given, cumulativeSum(counts, 0)]);
  };
  return callOnNodes({ ...common, body: { kind: 'nodes', expand } }, [flags])[0];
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
  return whileHeld(convert(reshape(mask, [mask.size]), 'bool'), (flags) =>
    flags.size <= longestOnHost
      ? positionsOnHost(operation, flags)
      : positionsOnDevice(flags, peekAt(operation, reduce('sum', flags, [0]))[0]),
  );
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
