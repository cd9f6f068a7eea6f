// The reference interpreter: what a graph of nodes means, one element at a time, with no fusion and no device.
import type { DType } from '../../src/core/dtype.ts';
import { type Shape, sizeOf } from '../../src/core/shape.ts';
import type { Node } from '../../src/expr/node.ts';
import { read } from '../../src/runtime/index.ts';
import { type Bounded, exactly, reinterpret } from './reference-bounds.ts';
import { convert, dot, joined, operate, reduce } from './reference-complex.ts';
import { interpretCall } from './reference-primitives.ts';
import {
  floatOfBits,
  isComplexType,
  isHalfType,
  isIntegerType,
  saturate,
  widthOf,
  wrapInteger,
} from './reference-types.ts';

type Position = readonly number[];

/** What `visit` gives for each position of a shape, in row-major order. */
function mapPositions<T>(shape: Shape, visit: (position: Position, offset: number) => T): T[] {
  const position = shape.map(() => 0);
  const results: T[] = [];
  for (let offset = 0, size = sizeOf(shape); offset < size; offset++) {
    results.push(visit(position, offset));
    for (let axis = shape.length - 1; axis >= 0 && ++position[axis] === shape[axis]; axis--) position[axis] = 0;
  }
  return results;
}

/** The shape broadcasts to the position's. */
function offsetOf(shape: Shape, position: Position): number {
  let offset = 0;
  for (let axis = 0, skipped = position.length - shape.length; axis < shape.length; axis++) {
    if (shape[axis] > 1) offset = offset * shape[axis] + position[axis + skipped];
  }
  return offset;
}

/** Storage holds a half float as its bits, a 64-bit integer as two words, and a complex number as its parts. */
function storedAt(dtype: DType, cells: ArrayLike<number>, offset: number): Bounded {
  if (isComplexType(dtype)) return joined([0, 1].map((part) => exactly(cells[2 * offset + part])));
  if (isHalfType(dtype)) return exactly(floatOfBits(dtype, BigInt(cells[offset])));
  if (!isIntegerType(dtype) || widthOf(dtype) < 64) return exactly(cells[offset]);
  return exactly(wrapInteger(dtype, BigInt(cells[2 * offset]) + (BigInt(cells[2 * offset + 1]) << 32n)));
}

/** The function that gives a node's element, from the elements of its inputs. */
function elementOf(node: Node, inputs: readonly Bounded[][]): (position: Position, offset: number) => Bounded {
  const { operation, dtype, shape } = node;
  const shapes = node.inputs.map((input) => input.shape);
  const at = (input: number, position: Position): Bounded => inputs[input][offsetOf(shapes[input], position)];
  const from = node.inputs.at(-1)?.dtype ?? dtype;
  const fromFront = ({ value }: Bounded, length: number): number => (value < 0 ? value + length : value);

  switch (operation.kind) {
    case 'constant': {
      const element = exactly(isIntegerType(dtype) ? saturate(dtype, operation.value) : operation.value);
      return () => element;
    }
    case 'buffer': {
      const data = read(node);
      return (_, offset) => storedAt(dtype, data, offset);
    }
    case 'parameter':
      throw new Error('a parameter has no value to interpret');
    case 'call':
    case 'result':
      throw new Error('a call is interpreted whole');
    case 'index':
      return (_, offset) => exactly(offset);
    case 'unary':
    case 'binary':
    case 'ternary':
      return (position) => {
        const operands = inputs.map((_, input) => at(input, position));
        return operate(operation.operator, from, dtype, operands);
      };
    case 'convert':
      return (position) => (operation.bits ? reinterpret : convert)(from, dtype, at(0, position));
    case 'reshape':
    case 'alias':
      return (_, offset) => inputs[0][offset];
    case 'view':
      return (position) => {
        const source = operation.axes.map(({ start, step, axis }) => start + (step && step * position[axis]));
        return at(0, source);
      };
    case 'window':
      return (position) => {
        const source = operation.start.map(
          (start, axis, { length }) => start + position[axis] + position[length + axis],
        );
        return source.every((i, axis) => i >= 0 && i < shapes[0][axis]) ? at(0, source) : exactly(0);
      };
    case 'gather':
      return (position) => {
        const length = shapes[0][operation.axis];
        const index = Math.min(Math.max(fromFront(at(1, position), length), 0), length - 1);
        return at(1, position).error === 0 ? at(0, position.with(operation.axis, index)) : at(1, position);
      };
    case 'update':
      return (position) => {
        const inPart = position.map((i, axis) => (i - operation.start[axis]) / operation.step[axis]);
        const written = inPart.every((i, axis) => Number.isInteger(i) && i >= 0 && i < shapes[1][axis]);
        return written ? at(1, inPart) : at(0, position);
      };
    case 'scatter': {
      const lastWriter = new Map(inputs[1].map((index, j) => [fromFront(index, shape[operation.axis]), j]));
      const undecided = inputs[1].find(({ error }) => error !== 0);
      return (position) => {
        const j = lastWriter.get(position[operation.axis]);
        return undecided ?? (j === undefined ? at(0, position) : at(2, position.with(operation.axis, j)));
      };
    }
    case 'concat':
      return (position) => {
        let [part, i] = [0, position[operation.axis]];
        while (i >= shapes[part][operation.axis]) i -= shapes[part++][operation.axis];
        return at(part, position.with(operation.axis, i));
      };
    case 'reduce': {
      const groups = Array.from({ length: node.size }, (): Bounded[] => []);
      mapPositions(shapes[0], (position, offset) => groups[offsetOf(shape, position)].push(inputs[0][offset]));
      return (_, offset) => reduce(operation.reducer, from, groups[offset]);
    }
    case 'matmul':
      return (position) => {
        const [depth, columns] = shapes[1].slice(-2);
        const [left, top] = [offsetOf(shapes[0], position.with(-1, 0)), offsetOf(shapes[1], position.with(-2, 0))];
        const row = inputs[0].slice(left, left + depth);
        const column = row.map((_, i) => inputs[1][top + i * columns]);
        return dot(dtype, row, column);
      };
  }
}

/** A node's elements in row-major order. `known` holds those of nodes met before, and gains the new ones. */
export function interpret(node: Node, known = new Map<Node, Bounded[]>()): Bounded[] {
  let elements = known.get(node);
  if (!elements) {
    const isResult = node.operation.kind === 'result';
    const inputs = (isResult ? node.inputs[0] : node).inputs.map((input) => interpret(input, known));
    elements = isResult ? interpretCall(node, inputs) : mapPositions(node.shape, elementOf(node, inputs));
    known.set(node, elements);
  }
  return elements;
}
