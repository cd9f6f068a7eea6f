// What a user says of a kernel's parameters, and the types that the editor infers from it.
import type { Parameter } from '../../backends/program.ts';
import { type ComplexType, type DType, dtypes } from '../../core/dtype.ts';
import { LinfuseError, ShapeError, describeValue } from '../../core/errors.ts';
import type { Shape } from '../../core/shape.ts';
import { listOf, wholeArgument } from '../../tensor/operands/checks.ts';
import { isRecord } from '../../tensor/operands/structure.ts';
import type { Tensor, TensorLike } from '../../tensor/tensor.ts';

/**
 * A scalar, such as `'int32'`, or an array, such as `'in float32'`. The kernel only reads an `in`. An `out` starts as
 * zeros and an `inout` as a copy, and both are results. A `local` is memory that a group shares.
 */
export type ParameterType = DType | `${'in' | 'out' | 'inout' | 'local'} ${DType}`;
export type ParameterTypes = Readonly<Record<string, ParameterType>>;

/** One to three sizes. The first is that of dimension 0, or `x`. */
export type Extent = number | readonly number[];

/** The options of `program.kernel`. */
export interface ProgramKernelOptions<P extends ParameterTypes = ParameterTypes> {
  /** In the order of the source. In WGSL, each has the name of its variable. */
  parameters: P;
  /** The items of a group, unless a call gives its own. */
  groupSize?: Extent;
}

type NamesOf<P, Kind extends string> = {
  [Name in keyof P]: P[Name] extends `${Kind} ${string}` ? Name : never;
}[keyof P];

type ScalarOf<Declared> = Declared extends ComplexType
  ? number | { re: number; im: number }
  : Declared extends 'bool'
    ? boolean
    : number | bigint;

/** A tensor for each `in` and `inout`, a number for each scalar, and a length for each `local`. */
export type ProgramArguments<P extends ParameterTypes> = {
  [Name in Exclude<keyof P, NamesOf<P, 'out'>>]: Name extends NamesOf<P, 'in' | 'inout'>
    ? TensorLike
    : ScalarOf<P[Name]> | Tensor;
};

/** A lazy tensor for each `out` and `inout`. */
export type ProgramResults<P extends ParameterTypes> = {
  [Name in NamesOf<P, 'out' | 'inout'>]: P[Name] extends `${string} ${infer D extends DType}` ? Tensor<D> : never;
};

/** The options of a call of a program's kernel. */
export interface ProgramCallOptions<P extends ParameterTypes = ParameterTypes> {
  /** How many items run. With a group size it is rounded up to whole groups, so the kernel must guard its end. */
  range: Extent;
  groupSize?: Extent;
  /** The shape of each `out`. */
  shapes?: { [Name in NamesOf<P, 'out'>]?: Shape | number };
}

const form = /^(?:(in|out|inout|local) +)?(\w+)$/;

export function parametersArgument(kernel: string, given: unknown): Parameter[] {
  if (!isRecord(given))
    throw new LinfuseError(
      `${kernel}: parameters is an object such as { x: 'in float32', n: 'int32' }, not ${describeValue(given)}`,
    );
  const parameters = Object.entries(given).map(([name, declared]) => {
    // JavaScript would move such a key to the front.
    if (/^\d+$/.test(name)) throw new LinfuseError(`${kernel}: a parameter has a name, not the number ${name}`);
    const [, kind = 'scalar', type] = (typeof declared === 'string' && form.exec(declared)) || [];
    if (dtypes.includes(type as DType)) return { name, kind, type } as Parameter;
    throw new LinfuseError(
      `${kernel}: ${name} is declared ${describeValue(declared)}: a scalar is one of ${dtypes.join(', ')}, ` +
        "and an array has in, out, inout or local before that, as in 'in float32'",
    );
  });
  if (parameters.some(isResult)) return parameters;
  throw new LinfuseError(`${kernel}: it has no result: declare a parameter as out or inout`);
}

export function isResult({ kind }: Parameter): boolean {
  return kind === 'out' || kind === 'inout';
}

export function sizesArgument(kernel: string, what: string, given: unknown, least: number): number[] {
  const sizes = listOf(given).map((size) => wholeArgument(kernel, `a size in ${what}`, size, least));
  if (sizes.length >= 1 && sizes.length <= 3) return sizes;
  throw new ShapeError(`${kernel}: ${what} has 1 to 3 dimensions, not ${sizes.length}`);
}
