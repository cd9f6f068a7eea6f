// Reading at positions that are data. Those that the host holds are checked; those in a tensor are clamped.
import { convertValue, isInteger } from '../../core/dtype.ts';
import { DTypeError, ShapeError } from '../../core/errors.ts';
import { type Shape, checkLimits, formatShape } from '../../core/shape.ts';
import { apply, convert } from '../../expr/elementwise.ts';
import { constant, constantOf, indices } from '../../expr/leaves.ts';
import type { Node } from '../../expr/node.ts';
import { gather, reshape } from '../../expr/views.ts';
import { axisArgument, wholeArgument } from '../operands/checks.ts';
import { arrayNode, castData, readData } from '../operands/data.ts';
import { Handle } from '../operands/handle.ts';
import { hostNumberArgument, isNode, nodeFrom, operandOf } from '../operands/operand.ts';
import { derive, numberNode } from '../operands/trace.ts';
import { checkIndex, checkIndices } from './indexing.ts';
import { alongAxis, checkMatrices, sliceAxis } from './views.ts';

/** The positions in a tensor. A number that arrived through `jit` becomes `int32` with all its digits. */
export function indexTensor(operation: string, given: Handle): Node {
  const operand = operandOf(operation, given);
  if (!isNode(operand)) {
    const index = derive([hostNumberArgument(operation, 'an index', given)], (value) =>
      convertValue(wholeArgument(operation, 'an index', value), 'float64', 'int32'),
    );
    return numberNode(index, 'int32');
  }
  if (isInteger(operand.dtype)) return operand;
  throw new DTypeError(
    `${operation}: indices are int32 or uint32, not ${operand.dtype}: use { dtype: 'int32' } or astype('int32')`,
  );
}

export function indexNode(operation: string, given: unknown, shape: Shape, axis: number): Node {
  if (given instanceof Handle) return indexTensor(operation, given);
  const data = readData(operation, given);
  checkIndices(operation, data, shape, axis);
  return arrayNode(castData(operation, data, 'int32'));
}

/** The source at a list of positions along an axis. */
export function gatherAxis(operation: string, source: Node, positions: Node, axis: number): Node {
  return gather(operation, source, alongAxis(positions, axis, source.shape.length), axis);
}

function takeFrom(operation: string, source: Node, given: unknown, axis: number): Node {
  if (typeof given === 'number') {
    const position = checkIndex(operation, given, source.shape, axis);
    return reshape(sliceAxis(source, axis, position, 1), source.shape.toSpliced(axis, 1));
  }
  const positions = indexNode(operation, given, source.shape, axis);
  const shape = checkLimits(operation, source.shape.toSpliced(axis, 1, ...positions.shape));
  return reshape(gatherAxis(operation, source, positions, axis), shape);
}

export function take(x: unknown, positions: unknown, axis: unknown = 0): Node {
  const source = nodeFrom('take', x);
  return takeFrom('take', source, positions, axisArgument('take', axis, source.shape.length));
}

/** One row or one column of a matrix, or of each matrix of a batch. */
export function line(operation: 'row' | 'col', x: unknown, position: unknown): Node {
  const source = nodeFrom(operation, x);
  checkMatrices(operation, source.shape);
  const index = position instanceof Handle ? position : wholeArgument(operation, 'an index', position);
  return takeFrom(operation, source, index, source.shape.length - (operation === 'row' ? 2 : 1));
}

export function takeAlongAxis(x: unknown, given: unknown, givenAxis: unknown = -1): Node {
  const source = nodeFrom('takeAlongAxis', x);
  const axis = axisArgument('takeAlongAxis', givenAxis, source.shape.length);
  const positions = indexNode('takeAlongAxis', given, source.shape, axis);
  if (positions.shape.length !== source.shape.length) {
    throw new ShapeError(
      `takeAlongAxis: indices ${formatShape(positions.shape)} need as many axes as ${formatShape(source.shape)}: ` +
        'use keepDims or expandDims',
    );
  }
  return gather('takeAlongAxis', source, positions, axis);
}

export function dynamicSlice(x: unknown, start: unknown, givenLength: unknown, givenAxis: unknown = 0): Node {
  const source = nodeFrom('dynamicSlice', x);
  const axis = axisArgument('dynamicSlice', givenAxis, source.shape.length);
  const length = wholeArgument('dynamicSlice', 'length', givenLength, 0);
  const last = source.shape[axis] - length;
  if (last < 0) {
    throw new ShapeError(`dynamicSlice: ${length} elements do not fit in axis ${axis} of ${formatShape(source.shape)}`);
  }
  const first =
    start instanceof Handle
      ? indexTensor('dynamicSlice', start)
      : constant(convertValue(wholeArgument('dynamicSlice', 'start', start), 'float64', 'int32'), 'int32');
  if (first.size !== 1) throw new ShapeError(`dynamicSlice: start is one value, not ${formatShape(first.shape)}`);
  const clamped = apply('clamp', reshape(first, []), constant(0, first.dtype), constant(last, first.dtype));
  const known = constantOf(clamped);
  if (known !== undefined) return sliceAxis(source, axis, known, length);
  return gatherAxis('dynamicSlice', source, apply('add', indices(length), convert(clamped, 'int32')), axis);
}
