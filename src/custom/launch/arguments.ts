// The arguments of a call of a user's kernel, checked against its definition and against what its body assumes.
import { roundUp } from '../../core/counts.ts';
import type { DType } from '../../core/dtype.ts';
import { LinfuseError, ShapeError, describeValue } from '../../core/errors.ts';
import { type Shape, formatShape, sizeOf } from '../../core/shape.ts';
import type { Node } from '../../expr/node.ts';
import { shapeArgument } from '../../tensor/operands/checks.ts';
import { Handle } from '../../tensor/operands/handle.ts';
import { inputNode } from '../input.ts';
import type { ArrayUse } from '../language/tracing.ts';
import { type Parameter, type Signature, extentArgument } from '../signature.ts';
import type { Traced } from '../trace.ts';

/** An object of nothing but these names. */
export function namedValues(
  kernel: string,
  what: string,
  given: unknown,
  known: readonly Parameter[],
): Map<string, unknown> {
  const names = known.map(({ name }) => name);
  if (typeof given !== 'object' || given === null || Array.isArray(given) || given instanceof Handle) {
    throw new LinfuseError(`${kernel}: ${what} are an object, { ${names.join(', ')} }, not ${describeValue(given)}`);
  }
  const stray = Object.keys(given).find((name) => !names.includes(name));
  if (stray === undefined) return new Map(Object.entries(given));
  throw new LinfuseError(`${kernel}: ${what} have no ${describeValue(stray)}: they are { ${names.join(', ')} }`);
}

function nodeFor(operation: string, given: unknown, dtype: DType): Node {
  if (given === undefined) throw new LinfuseError(`${operation} is missing`);
  return inputNode(operation, given, dtype);
}

/** The nodes of the inputs, and of the scalars. */
export function argumentNodes({ name, inputs, scalars }: Signature, given: unknown): [Node[], Node[]] {
  const values = namedValues(name, 'its arguments', given, [...inputs, ...scalars]);
  const nodeOf = (parameter: Parameter): Node =>
    nodeFor(`${name}: ${parameter.name}`, values.get(parameter.name), parameter.dtype);
  const single = (parameter: Parameter): Node => {
    const node = nodeOf(parameter);
    if (node.shape.length === 0) return node;
    throw new ShapeError(
      `${name}: the scalar ${parameter.name} has shape ${formatShape(node.shape)}: pass one number, or declare it among the inputs`,
    );
  };
  return [inputs.map(nodeOf), scalars.map(single)];
}

export function rangeArgument({ signature: { name, groupSize }, rank }: Traced, given: unknown): Shape {
  const range = extentArgument(name, 'range', given);
  if (groupSize && groupSize.length !== range.length) {
    throw new ShapeError(
      `${name}: range is ${formatShape(range)} and groupSize ${formatShape(groupSize)}: they need the same number of axes`,
    );
  }
  if (range.length < rank) throw new ShapeError(`${name}: it uses ${rank} axes, and range is ${formatShape(range)}`);
  const rounded = groupSize ? sizeOf(range.map((length, axis) => roundUp(length, groupSize[axis]))) : sizeOf(range);
  // The margin is for groups that the device chooses.
  if (rounded < 2 ** 31 - 1024) return range;
  throw new ShapeError(`${name}: range is ${formatShape(range)}, and in whole groups passes the limit of 2^31 items`);
}

export function outputShapes({ name, outputs }: Signature, range: Shape, given: unknown = {}): Shape[] {
  const shapes = namedValues(name, 'its shapes', given, outputs);
  return outputs.map((output) => shapeArgument(`${name}: shapes.${output.name}`, shapes.get(output.name) ?? range));
}

export function checkUse(
  kernel: string,
  { name }: Parameter,
  { ranks, leastRank, widths }: ArrayUse,
  shape: Shape,
): void {
  const refuse = (assumption: string): never => {
    throw new ShapeError(`${kernel}: ${name} has shape ${formatShape(shape)}, and the kernel ${assumption}`);
  };
  for (const rank of ranks) if (rank !== shape.length) refuse(`gives it ${rank} indices`);
  if (shape.length < leastRank) refuse(`asks for the length of axis ${leastRank - 1}`);
  for (const width of widths) if (sizeOf(shape) % width !== 0) refuse(`takes its elements ${width} at a time`);
}
