// Reading at positions that are data.
import { kindOf } from '../../core/dtype.ts';
import { ShapeError } from '../../core/errors.ts';
import { checkLimits, formatShape, withoutAxis } from '../../core/shape.ts';
import { apply, convert } from '../../expr/elementwise.ts';
import { constant, constantOf, indices } from '../../expr/leaves.ts';
import type { Node } from '../../expr/node.ts';
import { alongAxis, gather, reshape, sliceAxis } from '../../expr/views.ts';
import { axisArgument, optionsArgument, wholeArgument } from '../operands/checks.ts';
import { Handle } from '../operands/handle.ts';
import { nodeFrom } from '../operands/operand.ts';
import { isRecord } from '../operands/structure.ts';
import {
  type IndexMode,
  type IndexOptions,
  axisRange,
  dropping,
  indicesArgument,
  modeArgument,
  positionOf,
} from './index-ranges.ts';
import { checkMatrices } from './views.ts';

/** Reads the last arguments, `(axis?, options?)` or `(options)`. */
function axisAndMode(
  operation: string,
  { shape }: Node,
  [first, second]: readonly unknown[],
  usual: number,
): [number, IndexMode] {
  const [axis = usual, options] = isRecord(first) && second === undefined ? [undefined, first] : [first, second];
  const { mode } = optionsArgument(operation, options as IndexOptions | undefined, ['mode']);
  return [axisArgument(operation, axis, shape.length), modeArgument(operation, mode)];
}

/** The source at a list of positions along an axis. One that is out of range is clamped, or with `'drop'` gives 0. */
export function gatherAxis(
  operation: string,
  source: Node,
  positions: Node,
  axis: number,
  mode: IndexMode = 'clip',
): Node {
  const along = alongAxis(positions, axis, source.shape.length);
  return dropping(gather(operation, source, along, axis), along, axisRange(source.shape, axis), mode);
}

function takeFrom(operation: string, source: Node, given: unknown, axis: number, mode: IndexMode): Node {
  if (typeof given === 'number' && mode !== 'drop') {
    const position = positionOf(operation, given, source.shape, axis, mode);
    return sliceAxis(source, axis, position, 1, checkLimits(operation, withoutAxis(source.shape, axis)));
  }
  const positions = indicesArgument(operation, given, axisRange(source.shape, axis), mode);
  const shape = checkLimits(operation, source.shape.toSpliced(axis, 1, ...positions.shape));
  return reshape(gatherAxis(operation, source, positions, axis, mode), shape);
}

export function take(x: unknown, positions: unknown, ...rest: unknown[]): Node {
  const source = nodeFrom('take', x);
  return takeFrom('take', source, positions, ...axisAndMode('take', source, rest, 0));
}

/** One row or one column of a matrix, or of each matrix of a batch. */
export function line(operation: 'row' | 'col', x: unknown, position: unknown, options?: IndexOptions): Node {
  const source = nodeFrom(operation, x);
  checkMatrices(operation, source.shape);
  const index = position instanceof Handle ? position : wholeArgument(operation, 'an index', position);
  const mode = modeArgument(
    operation,
    options === undefined ? undefined : optionsArgument(operation, options, ['mode']).mode,
  );
  return takeFrom(operation, source, index, source.shape.length - (operation === 'row' ? 2 : 1), mode);
}

export function takeAlongAxis(x: unknown, given: unknown, ...rest: unknown[]): Node {
  const source = nodeFrom('takeAlongAxis', x);
  const [axis, mode] = axisAndMode('takeAlongAxis', source, rest, -1);
  const range = axisRange(source.shape, axis);
  const positions = indicesArgument('takeAlongAxis', given, range, mode);
  if (positions.shape.length !== source.shape.length) {
    throw new ShapeError(
      `takeAlongAxis: indices ${formatShape(positions.shape)} need as many axes as ${formatShape(source.shape)}: ` +
        'use keepDims or expandDims',
    );
  }
  return dropping(gather('takeAlongAxis', source, positions, axis), positions, range, mode);
}

export function dynamicSlice(x: unknown, start: unknown, givenLength: unknown, ...rest: unknown[]): Node {
  const source = nodeFrom('dynamicSlice', x);
  const { shape } = source;
  const [axis, mode] = axisAndMode('dynamicSlice', source, rest, 0);
  const length = wholeArgument('dynamicSlice', 'length', givenLength, 0);
  if (length > shape[axis]) {
    throw new ShapeError(`dynamicSlice: ${length} elements do not fit in axis ${axis} of ${formatShape(shape)}`);
  }
  const whole = { ...axisRange(shape, axis), least: 0 };
  const starts = {
    least: 0,
    greatest: shape[axis] - length,
    name: () => `the start of ${length} elements in ${whole.name()}`,
  };
  const given = start instanceof Handle ? start : wholeArgument('dynamicSlice', 'start', start);
  const first = indicesArgument('dynamicSlice', given, starts, mode);
  if (first.size !== 1) throw new ShapeError(`dynamicSlice: start is one value, not ${formatShape(first.shape)}`);
  const known = mode === 'drop' ? undefined : constantOf(first);
  if (known !== undefined) return sliceAxis(source, axis, known, length);
  // A `uint32` beyond every axis must not become negative, and so come back into range.
  const bounded = kindOf(first.dtype) === 'unsigned' ? apply('minimum', first, constant(shape[axis], 'uint32')) : first;
  const positions = apply('add', indices(length), convert(reshape(bounded, []), 'int32'));
  return dropping(
    gatherAxis('dynamicSlice', source, positions, axis),
    alongAxis(positions, axis, shape.length),
    whole,
    mode,
  );
}
