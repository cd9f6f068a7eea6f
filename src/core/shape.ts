import { ShapeError, describeValue } from './errors.ts';

/** The length of each axis, outermost first. Elements lie in row-major order. */
export type Shape = readonly number[];

export const maxRank = 8;
export const maxSize = 2 ** 31 - 1;

export function sizeOf(shape: Shape): number {
  let size = 1;
  for (let axis = 0; axis < shape.length; axis++) size *= shape[axis];
  return size;
}

export function stridesOf(shape: Shape): number[] {
  const strides = shape.map(() => 1);
  for (let axis = shape.length - 2; axis >= 0; axis--) strides[axis] = strides[axis + 1] * shape[axis + 1];
  return strides;
}

export function sameShape(a: Shape, b: Shape): boolean {
  if (a === b) return true;
  if (a.length !== b.length) return false;
  for (let axis = 0; axis < a.length; axis++) if (a[axis] !== b[axis]) return false;
  return true;
}

export const scalarShape: Shape = [];

/** Indexed by a hash. A shape replaces any other in its slot, so the table never grows. */
const recentShapes = Array<Shape>(256).fill(scalarShape);

export const mixed = (hash: number, value: number): number => Math.imul(hash + value, 0x9e3779b1);

/** An equal shape, which is usually one object for all the turns of a loop. Only speed may depend on that. */
export function sharedShape(shape: Shape): Shape {
  if (shape.length === 0) return scalarShape;
  let hash = shape.length;
  for (let axis = 0; axis < shape.length; axis++) hash = mixed(hash, shape[axis]);
  const slot = hash >>> 24;
  return sameShape(recentShapes[slot], shape) ? recentShapes[slot] : (recentShapes[slot] = shape);
}

/** As `sharedShape`, and it makes no list where it has one. */
export function matrixShape(rows: number, columns: number): Shape {
  const known = recentShapes[mixed(mixed(2, rows), columns) >>> 24];
  return known.length === 2 && known[0] === rows && known[1] === columns ? known : sharedShape([rows, columns]);
}

/** With a new axis. This and `withoutAxis` take a fraction of the time of `toSpliced`. */
export function withAxis(shape: Shape, axis: number, length: number): Shape {
  const longer = Array<number>(shape.length + 1);
  for (let i = 0; i < longer.length; i++) longer[i] = i === axis ? length : shape[i < axis ? i : i - 1];
  return longer;
}

export function withoutAxis(shape: Shape, axis: number): Shape {
  const rest = Array<number>(shape.length - 1);
  for (let i = 0; i < rest.length; i++) rest[i] = shape[i < axis ? i : i + 1];
  return rest;
}

/** Without some distinct axes. */
export function withoutAxes(shape: Shape, axes: readonly number[]): Shape {
  const rest = Array<number>(shape.length - axes.length);
  for (let axis = 0, i = 0; i < rest.length; axis++) if (!axes.includes(axis)) rest[i++] = shape[axis];
  return rest;
}

/** The lengths other than 1. Shapes that agree in these differ in no loop. */
export function squeezed(shape: Shape): Shape {
  return shape.filter((length) => length !== 1);
}

/** The axes of a shape that are not among `axes`, in order. */
export function otherAxes(shape: Shape, axes: readonly number[]): number[] {
  return [...shape.keys()].filter((axis) => !axes.includes(axis));
}

export function formatShape(shape: Shape): string {
  return `[${shape.join(', ')}]`;
}

/** An elementwise result that broadcasting has blown up may be this large, so that a reduction can take it in. */
const maxUnstoredSize = 2 ** 44;

const isTooLong = (length: number): boolean => length > maxSize;

/** Refuses a shape past the limits of a tensor. */
export function checkLimits(operation: string, shape: Shape): Shape {
  if (shape.length > maxRank) {
    throw new ShapeError(`${operation}: ${shape.length} axes are past the limit of ${maxRank}`);
  }
  const size = sizeOf(shape);
  if (size > maxSize || (size === 0 && shape.some(isTooLong))) {
    throw new ShapeError(`${operation}: ${formatShape(shape)} is past the limit of 2^31 - 1 elements a tensor`);
  }
  return shape;
}

/** A private copy of a shape that a user gave. One number stands for one axis. */
export function checkShape(operation: string, given: unknown): Shape {
  const shape: unknown = typeof given === 'number' ? [given] : given;
  if (!Array.isArray(shape) || shape.findIndex((length) => !Number.isInteger(length) || length < 0) >= 0) {
    throw new ShapeError(`${operation}: a shape is a list of whole numbers from 0 up, not ${describeValue(given)}`);
  }
  return checkLimits(operation, shape.map(Math.abs));
}

/** An axis counted from the front; a negative one counts from the end. */
export function checkAxis(operation: string, axis: unknown, rank: number): number {
  if (typeof axis !== 'number' || !Number.isInteger(axis)) {
    throw new ShapeError(`${operation}: an axis is a whole number, not ${describeValue(axis)}`);
  }
  if (axis < -rank || axis >= rank) {
    throw new ShapeError(`${operation}: axis ${axis} is out of range for ${rank} ${rank === 1 ? 'axis' : 'axes'}`);
  }
  return (axis + rank) % rank;
}

/** The shape to which two shapes broadcast, by NumPy's rule. It may be too large to store. */
export function broadcastShapes(operation: string, a: Shape, b: Shape): Shape {
  if (b.length === 0 || sameShape(a, b)) return a;
  if (a.length === 0) return b;
  const rank = Math.max(a.length, b.length);
  const shape = Array<number>(rank);
  for (let axis = 0; axis < rank; axis++) {
    const left = axis < rank - a.length ? 1 : a[axis - rank + a.length];
    const right = axis < rank - b.length ? 1 : b[axis - rank + b.length];
    if (left !== right && left !== 1 && right !== 1) {
      throw new ShapeError(
        `${operation}: ${formatShape(a)} and ${formatShape(b)} do not broadcast: ${left} against ${right}`,
      );
    }
    shape[axis] = left === 1 ? right : left;
  }
  return sharedShape(sizeOf(shape) <= maxUnstoredSize ? shape : checkLimits(operation, shape));
}
