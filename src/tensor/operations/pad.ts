import { LinfuseError, ShapeError, describeValue } from '../../core/errors.ts';
import { checkChoice } from '../../core/options.ts';
import { checkLimits, formatShape } from '../../core/shape.ts';
import { apply, convert } from '../../expr/elementwise.ts';
import { indices, int } from '../../expr/leaves.ts';
import type { Node } from '../../expr/node.ts';
import { broadcast, concat, reshape, slice, update } from '../../expr/views.ts';
import { listOf, optionsArgument, wholeArgument } from '../operands/checks.ts';
import { nodeFrom, operandOf, storableNode, weakLike } from '../operands/operand.ts';
import type { TensorLike } from '../operands/types.ts';
import { gatherAxis } from './gathers.ts';

const modes = ['constant', 'edge', 'reflect', 'symmetric', 'wrap'] as const;
type Mode = (typeof modes)[number];

/** One width for every side, `[before, after]` for every axis, or such a pair for each axis. */
export type PadWidths = number | readonly number[] | readonly (readonly number[])[];

/** The options of `pad`. */
export interface PadOptions {
  /** What the new elements are, as in `numpy.pad`. The default is `'constant'`. */
  mode?: Mode;
  /** The constant, 0 by default. */
  value?: TensorLike;
}

function pairsOf(widths: unknown, rank: number): [before: number, after: number][] {
  const rows = Array.isArray(widths) && widths.some(Array.isArray) ? listOf(widths) : [widths];
  const pairs = rows.map((row) => listOf(row).map((width) => wholeArgument('pad', 'a width', width, 0)));
  if ((pairs.length !== 1 && pairs.length !== rank) || pairs.some(({ length }) => length !== 1 && length !== 2)) {
    throw new ShapeError(
      `pad: widths are a number, [before, after], or ${rank} such pairs, not ${describeValue(widths)}`,
    );
  }
  return Array.from({ length: rank }, (_, axis) => {
    const [before, after = before] = pairs[axis] ?? pairs[0];
    return [before, after];
  });
}

/** Where each element of a padded axis comes from. Padding that turns at most once is a join, and needs no division. */
function sourcePositions(mode: Mode, length: number, before: number, after: number): Node {
  const last = length - 1;
  const repeated = mode === 'symmetric' ? 1 : 0;
  const all = indices(length);
  const joined = (first: number, second: number, step: number): Node => {
    const [head, tail] = [
      slice(all, [{ start: first, step, count: before }]),
      slice(all, [{ start: second, step, count: after }]),
    ];
    return concat('pad', [head, all, tail], 0);
  };
  if (mode === 'edge' || length === 1) return joined(0, last, 0);
  const short = Math.max(before, after) < length;
  if (short)
    return mode === 'wrap' ? joined(length - before, 0, 1) : joined(before - repeated, last - 1 + repeated, -1);
  const i = apply('sub', indices(before + length + after), int(before));
  if (mode === 'wrap') return apply('mod', i, int(length));
  const period = 2 * (last + repeated);
  const turned = apply('mod', i, int(period));
  return apply('where', apply('gt', turned, int(last)), apply('sub', int(period - repeated), turned), turned);
}

export function padded(x: unknown, widths: unknown, options?: PadOptions): Node {
  const source = nodeFrom('pad', x);
  const { mode = 'constant', value } = optionsArgument('pad', options, ['mode', 'value']);
  checkChoice('pad', 'mode', mode, modes);
  const pairs = pairsOf(widths, source.shape.length);
  const shape = pairs.map(([before, after], axis) => before + source.shape[axis] + after);
  checkLimits('pad', shape);

  if (mode === 'constant') {
    const fill = storableNode('pad', value === undefined ? 0 : value, source.dtype);
    if (fill.size !== 1) throw new ShapeError(`pad: value is one number, not ${formatShape(fill.shape)}`);
    const ranges = pairs.map(([start], axis) => ({ start, step: 1, count: source.shape[axis] }));
    const canvas = broadcast('pad', reshape(convert(fill, source.dtype), []), shape);
    return weakLike(update(canvas, ranges, source), [source, operandOf('pad', value ?? 0)]);
  }
  if (value !== undefined) throw new LinfuseError(`pad: value goes with mode 'constant', not '${mode}'`);
  return pairs.reduce((padded, [before, after], axis) => {
    if (before + after === 0) return padded;
    const length = source.shape[axis];
    if (length === 0) throw new ShapeError(`pad: axis ${axis} of ${formatShape(source.shape)} has nothing to repeat`);
    return gatherAxis('pad', padded, sourcePositions(mode, length, before, after), axis);
  }, source);
}
