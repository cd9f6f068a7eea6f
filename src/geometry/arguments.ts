// Meshes, points and lengths as users give them.
import { type FloatType, isInteger } from '../core/dtype.ts';
import { DTypeError, IndexError, LinfuseError, ShapeError, describeValue } from '../core/errors.ts';
import { formatShape } from '../core/shape.ts';
import { readData } from '../tensor/operands/data.ts';
import { realNodes } from '../tensor/operands/operand.ts';
import { type IndexOptions, countRange, indicesArgument, modeArgument } from '../tensor/operations/index-ranges.ts';
import { Tensor, type TensorLike } from '../tensor/tensor.ts';

/** Triangles that share their corners. */
export interface Mesh {
  /** The points, [n, 3]. */
  vertices: Tensor<FloatType>;
  /** The three corners of each triangle as rows of `vertices`, counted from 0: [m, 3]. */
  faces: Tensor<'int32'>;
}

/** A mesh of tensors or arrays. Either may be flat, with three numbers for each row. `mode` applies to the faces. */
export interface MeshLike extends IndexOptions {
  readonly vertices: TensorLike;
  readonly faces: TensorLike;
}

/** The operands in the one float type that they are computed in, together with a mesh of type `beside`. */
export function floatArguments(operation: string, given: readonly unknown[], beside?: FloatType): Tensor<FloatType>[] {
  return realNodes(operation, given, beside).map((node) => new Tensor(node));
}

/** Checks the lengths of the last axes. */
export function checkLastAxes(operation: string, what: string, { shape }: Tensor, ...lengths: number[]): void {
  if (lengths.every((length, i) => shape.at(i - lengths.length) === length)) return;
  throw new ShapeError(
    `${operation}: ${what} must have the shape [..., ${lengths.join(', ')}], not ${formatShape(shape)}`,
  );
}

export function checkRowsOfThree(operation: string, what: string, shape: readonly number[]): void {
  if (shape.length === 2 ? shape[1] === 3 : shape.length === 1 && shape[0] % 3 === 0) return;
  throw new ShapeError(
    `${operation}: ${what} must have the shape [n, 3], or be flat with 3n numbers, not ${formatShape(shape)}`,
  );
}

export function checkCorners(operation: string, corners: ArrayLike<number>, vertices: number): void {
  for (let i = 0; i < corners.length; i++) {
    if (Number.isInteger(corners[i]) && corners[i] >= 0 && corners[i] < vertices) continue;
    throw new (Number.isInteger(corners[i]) ? IndexError : ShapeError)(
      `${operation}: face ${Math.floor(i / 3)} has the corner ${corners[i]}, and there are ${vertices} vertices, counted from 0`,
    );
  }
}

export function checkMesh(operation: string, given: unknown): MeshLike {
  const mesh = given as Partial<MeshLike> | null | undefined;
  if (mesh?.vertices !== undefined && mesh.faces !== undefined) return mesh as MeshLike;
  throw new LinfuseError(`${operation}: a mesh is { vertices, faces }, not ${describeValue(given)}`);
}

function facesArgument(
  operation: string,
  { faces: given, mode: givenMode }: MeshLike,
  vertices: number,
): Tensor<'int32'> {
  const mode = modeArgument(operation, givenMode);
  const inRange = (): Tensor<'int32'> =>
    new Tensor(indicesArgument(operation, given, countRange(vertices, 'vertices'), mode)).astype('int32');
  if (given instanceof Tensor) {
    checkRowsOfThree(operation, 'faces', given.shape);
    if (isInteger(given.dtype)) return inRange();
    throw new DTypeError(`${operation}: faces are integers, not ${given.dtype}: convert them with astype('int32')`);
  }
  const { shape, data } = readData(`${operation}: faces`, given);
  checkRowsOfThree(operation, 'faces', shape);
  if (mode === 'raise') checkCorners(operation, data, vertices);
  return inRange();
}

export function meshArgument(operation: string, given: unknown): Mesh {
  const mesh = checkMesh(operation, given);
  const [vertices] = floatArguments(`${operation}: vertices`, [mesh.vertices]);
  checkRowsOfThree(operation, 'vertices', vertices.shape);
  const faces = facesArgument(operation, mesh, vertices.size / 3);
  return { vertices: vertices.reshape([vertices.size / 3, 3]), faces: faces.reshape([faces.size / 3, 3]) };
}

/** A bound on distances. Under `jit` a number arrives as a tensor. */
export function distanceArgument(operation: string, what: string, given: unknown, dtype: FloatType): number | Tensor {
  if (given instanceof Tensor && given.ndim === 0) return given.astype(dtype);
  if (typeof given === 'number' && given >= 0) return given;
  throw new LinfuseError(`${operation}: ${what} is a number from 0 up, not ${describeValue(given)}`);
}
