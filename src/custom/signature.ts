// What a user declares of a kernel, as types for the editor and as checked data.
import { type ComplexType, type DType, checkDType } from '../core/dtype.ts';
import { LinfuseError, ShapeError, describeValue } from '../core/errors.ts';
import { type Shape, formatShape, sizeOf } from '../core/shape.ts';
import { checkFunction, flagArgument, optionsArgument, shapeArgument } from '../tensor/operands/checks.ts';
import type { Handle } from '../tensor/operands/handle.ts';
import { isRecord } from '../tensor/operands/structure.ts';
import type { TensorLike } from '../tensor/operands/types.ts';
import type { Tensor } from '../tensor/tensor.ts';
import type { ReadableArray, WritableArray } from './language/arrays.ts';
import type { ComplexOf } from './language/elements.ts';
import type { KernelValue } from './language/value.ts';

/** A type for each name. */
export type Types = Readonly<Record<string, DType>>;

export type TensorsOf<T extends Types> = { -readonly [Name in keyof T]: Tensor<T[Name]> };

/** Used in an intersection, so that a scalar whose type is a type parameter is still a `KernelValue`. */
type IfComplex<D extends DType> = D extends ComplexType ? ComplexOf<D> : unknown;

/** What the body of a kernel gets. */
export type KernelParameters<Inputs extends Types, Outputs extends Types, Scalars extends Types> = {
  readonly [Name in keyof Inputs]: ReadableArray<Inputs[Name]>;
} & { readonly [Name in keyof Outputs]: WritableArray<Outputs[Name]> } & {
  readonly [Name in keyof Scalars]: IfComplex<Scalars[Name]> & KernelValue<Scalars[Name]>;
};

/** What a call of a kernel takes. */
export type KernelArguments<Inputs extends Types, Scalars extends Types> = {
  readonly [Name in keyof Inputs]: TensorLike;
} & { readonly [Name in keyof Scalars]: Handle | (Scalars[Name] extends 'bool' ? boolean : number | bigint) };

/** What `defineKernel` is told of a kernel beside its body. */
export interface KernelDefinition<Inputs extends Types, Outputs extends Types, Scalars extends Types> {
  /** What errors, `explain` and `profile` call it. By default, the name of its body, or `kernel`. */
  readonly name?: string;
  /** Tensors that it reads. */
  readonly inputs?: Inputs;
  /** Tensors that it makes. They start as zeros. */
  readonly outputs: Outputs;
  /** Single numbers, which may change from call to call without a new compile. */
  readonly scalars?: Scalars;
  /** The items of a group along each axis of the range, at most 1024 in all. Local arrays and barriers need it. */
  readonly groupSize?: number | Shape;
  /** The default of the option of the same name of a call. */
  readonly debug?: boolean;
  /** Its derivative, for `grad`: from the gradient by each output, that by each input and scalar that has one. */
  readonly backward?: (
    gradients: TensorsOf<NoInfer<Outputs>>,
    args: TensorsOf<NoInfer<Inputs>> & TensorsOf<NoInfer<Scalars>>,
    outputs: TensorsOf<NoInfer<Outputs>>,
  ) => { readonly [Name in keyof NoInfer<Inputs & Scalars>]?: Tensor };
}

/** How one call of a kernel is launched. */
export interface KernelOptions<Outputs extends Types = Types> {
  /** The items along each of 1 to 3 axes. A kernel that has a barrier runs whole groups, and so may run more. */
  readonly range: number | Shape;
  /** The shape of each output. By default it is the range. */
  readonly shapes?: { readonly [Name in keyof Outputs]?: number | Shape };
  /** Runs at once, and throws if an index is out of range, naming the array and the item: on `cpu`, the first such item. */
  readonly debug?: boolean;
}

export interface Parameter {
  readonly name: string;
  readonly dtype: DType;
}

export interface Signature {
  readonly name: string;
  readonly inputs: readonly Parameter[];
  readonly outputs: readonly Parameter[];
  readonly scalars: readonly Parameter[];
  readonly groupSize: Shape | undefined;
  readonly debug: boolean;
  readonly backward: KernelDefinition<Types, Types, Types>['backward'];
}

const maxGroupSize = 1024;

function parametersOf(kernel: string, kind: string, given: unknown = {}): Parameter[] {
  if (!isRecord(given)) {
    throw new LinfuseError(
      `${kernel}: ${kind} is a type for each name, as in { x: 'float32' }, not ${describeValue(given)}`,
    );
  }
  return Object.entries(given).map(([name, dtype]) => ({
    name,
    dtype: checkDType(`${kernel}: ${kind}.${name}`, dtype),
  }));
}

/** A range, or the size of a group. */
export function extentArgument(kernel: string, what: string, given: unknown): Shape {
  const extent = given === undefined ? [] : shapeArgument(`${kernel}: ${what}`, given);
  if (extent.length >= 1 && extent.length <= 3) return extent;
  throw new ShapeError(`${kernel}: ${what} has 1 to 3 lengths, as in [64], not ${describeValue(given)}`);
}

export function signatureOf(definition: unknown, body: unknown): Signature {
  const known = ['name', 'inputs', 'outputs', 'scalars', 'groupSize', 'debug', 'backward'] as const;
  const given = optionsArgument('defineKernel', definition as KernelDefinition<Types, Types, Types>, known);
  checkFunction('defineKernel', body);
  const { name = (body as { name: string }).name || 'kernel', debug = false, backward } = given;
  if (typeof name !== 'string') throw new LinfuseError(`defineKernel: name is text, not ${describeValue(name)}`);
  if (backward !== undefined) checkFunction(`${name}: backward`, backward);
  const [inputs, outputs, scalars] = (['inputs', 'outputs', 'scalars'] as const).map((kind) =>
    parametersOf(name, kind, given[kind]),
  );
  if (outputs.length === 0)
    throw new LinfuseError(`${name}: it has no outputs: declare one, as in outputs: { y: 'float32' }`);
  const names = [...inputs, ...outputs, ...scalars].map((parameter) => parameter.name);
  const repeated = names.find((each, i) => names.indexOf(each) !== i);
  if (repeated !== undefined)
    throw new LinfuseError(
      `${name}: ${describeValue(repeated)} is declared twice: each input, output and scalar has its own name`,
    );
  const groupSize = given.groupSize === undefined ? undefined : extentArgument(name, 'groupSize', given.groupSize);
  if (groupSize && (sizeOf(groupSize) < 1 || sizeOf(groupSize) > maxGroupSize)) {
    throw new ShapeError(`${name}: a group has 1 to ${maxGroupSize} items, and groupSize is ${formatShape(groupSize)}`);
  }
  return { name, inputs, outputs, scalars, groupSize, debug: flagArgument(name, 'debug', debug), backward };
}
