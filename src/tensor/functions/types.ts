// Questions about types and shapes, which run nothing.
import {
  type AnyFloat,
  type ComplexType,
  type DType,
  type IntegerType,
  type TypeKind,
  bytesPerElement,
  checkDType,
  dtypes,
  epsilonOf,
  greatestOf,
  isFloat,
  isInexact,
  isInteger,
  isLong,
  kindOf,
  leastNormalOf,
  partOf,
  precisionOf,
  promote,
  rangeOf,
} from '../../core/dtype.ts';
import { DTypeError, describeValue } from '../../core/errors.ts';
import type { Shape } from '../../core/shape.ts';
import { refuseSurplus } from '../../core/surplus.ts';
import { constant } from '../../expr/leaves.ts';
import { listOf, shapeArgument } from '../operands/checks.ts';
import { Handle } from '../operands/handle.ts';
import { commonType, operandOf } from '../operands/operand.ts';
import type { TensorLike } from '../operands/types.ts';
import { commonShape } from '../operations/axes.ts';

/** The limits of a float type. */
export interface FloatInfo {
  /** The type that is described: for a complex type, that of its parts. */
  readonly dtype: AnyFloat;
  readonly bits: number;
  /** The distance from 1 to the next float. */
  readonly eps: number;
  /** The greatest finite value. */
  readonly max: number;
  /** The negative of `max`. */
  readonly min: number;
  readonly smallestNormal: number;
}

/** The limits of an integer type. Those of 64 bits are bigints, since no number holds them. */
export interface IntegerInfo<D extends IntegerType = IntegerType> {
  readonly dtype: D;
  readonly bits: number;
  readonly min: D extends 'int64' | 'uint64' ? bigint : number;
  readonly max: D extends 'int64' | 'uint64' ? bigint : number;
}

const families = {
  'signed integer': ['signed'],
  'unsigned integer': ['unsigned'],
  integral: ['signed', 'unsigned'],
  'real floating': ['float'],
  'complex floating': ['complex'],
  numeric: ['signed', 'unsigned', 'float', 'complex'],
} as const;

/** A family of types, as the Array API standard names it. */
export type DTypeKind = keyof typeof families;

function typeOf(operation: string, given: unknown): DType {
  return given instanceof Handle ? given.dtype : checkDType(operation, given);
}

/** The limits of a float or complex type, or of a tensor's. */
export function finfo(type: AnyFloat | ComplexType | Handle): FloatInfo {
  refuseSurplus('finfo', arguments, 1);
  const dtype = partOf(typeOf('finfo', type));
  if (!isFloat(dtype)) throw new DTypeError(`finfo: ${dtype} is no float type: for integers, use iinfo`);
  const [bits, max] = [8 * bytesPerElement(dtype), greatestOf(dtype)];
  return { dtype, bits, eps: epsilonOf(dtype), max, min: -max, smallestNormal: leastNormalOf(dtype) };
}

/** The limits of an integer type, or of a tensor's. */
export function iinfo<D extends DType>(type: (D & IntegerType) | Handle<D>): IntegerInfo<D & IntegerType>;
export function iinfo(type: unknown): IntegerInfo {
  refuseSurplus('iinfo', arguments, 1);
  const dtype = typeOf('iinfo', type);
  if (!isInteger(dtype)) throw new DTypeError(`iinfo: ${dtype} is no integer type: for floats, use finfo`);
  const [bits, [min, max]] = [8 * bytesPerElement(dtype), rangeOf(dtype)];
  if (!isLong(dtype)) return { dtype, bits, min, max };
  return { dtype, bits, min: BigInt(min), max: BigInt(min) + 2n ** BigInt(bits) - 1n };
}

/** Whether a type holds every value of another, as `numpy.can_cast` judges: `float64` counts as holding all integers. */
export function canCast(from: DType | Handle, to: DType): boolean {
  refuseSurplus('canCast', arguments, 2);
  const [source, target] = [typeOf('canCast', from), checkDType('canCast', to)];
  if (!isInteger(source) || !isInexact(target)) return promote(source, target) === target;
  return precisionOf(partOf(target) as AnyFloat) >= Math.min(8 * bytesPerElement(source), 32);
}

/** The type in which types, tensors and plain numbers meet: `resultType('int8', 'uint8')` is `'int16'`. */
export function resultType(...operands: (DType | TensorLike)[]): DType {
  if (operands.length === 0) throw new DTypeError('resultType: it takes at least one type or tensor');
  return commonType(
    operands.map((given) =>
      typeof given === 'string' ? constant(0, checkDType('resultType', given)) : operandOf('resultType', given),
    ),
  );
}

/** Whether a type is another, or belongs to a family such as `'integral'`, or to any of a list of those. */
export function isDType(dtype: DType, kind: DType | DTypeKind | readonly (DType | DTypeKind)[]): boolean {
  refuseSurplus('isDType', arguments, 2);
  const own = checkDType('isDType', dtype);
  const matches = listOf(kind).map((name) => {
    if (dtypes.includes(name as DType)) return name === own;
    if (typeof name === 'string' && Object.hasOwn(families, name)) {
      return (families[name as DTypeKind] as readonly TypeKind[]).includes(kindOf(own));
    }
    throw new DTypeError(
      `isDType: ${describeValue(name)} is neither a type nor one of ${Object.keys(families).join(', ')}`,
    );
  });
  return matches.includes(true);
}

/** The shape to which shapes broadcast. */
export function broadcastShapes(...shapes: (number | Shape)[]): Shape {
  return commonShape(
    'broadcastShapes',
    shapes.map((shape) => shapeArgument('broadcastShapes', shape)),
  );
}
