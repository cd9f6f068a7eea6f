// A user's own program, in the language of one back end.
import type { DType } from '../core/dtype.ts';
import { LinfuseError } from '../core/errors.ts';

export const languages = ['opencl', 'cuda', 'wgsl'] as const;
/** OpenCL C, CUDA C++ or the WebGPU Shading Language. */
export type Language = (typeof languages)[number];

export interface ProgramSource {
  readonly text: string;
  readonly options: readonly string[];
  /** Where the user wrote a line of the text, which counts from 1. */
  origin(line: number): { readonly name: string; readonly line: number };
}

export interface Parameter {
  readonly name: string;
  readonly kind: 'scalar' | 'in' | 'out' | 'inout' | 'local';
  readonly type: DType;
}

/** A buffer, and the bytes of it that the tensor takes. */
interface ArrayArgument<Buffer> {
  readonly buffer: Buffer;
  readonly bytes: number;
}

/** A scalar's bytes, a local array's length, or an array. */
export type ProgramArgument<Buffer> = Uint8Array | number | ArrayArgument<Buffer>;

export function isArrayArgument<Buffer>(given: ProgramArgument<Buffer>): given is ArrayArgument<Buffer> {
  return typeof given === 'object' && 'bytes' in given;
}

export interface ProgramKernel<Buffer = unknown> {
  /** Along three dimensions, where the source fixes it. */
  readonly groupSize?: readonly number[];
  /** The source fixes it in a way that the back end cannot read, so the user must say what it is. */
  readonly needsGroupSize?: boolean;
  /**
   * One argument for each parameter. `items` has one to three dimensions, and is a multiple of `groupSize`. Without
   * that, the back end picks one that divides it.
   */
  launch(args: readonly ProgramArgument<Buffer>[], items: readonly number[], groupSize?: readonly number[]): void;
}

export interface BuiltProgram<Buffer = unknown> {
  /** For a device that tells of a failed build only later: rejects with it. */
  finished?(): Promise<void>;
  /** Throws if there is no such kernel, or if the device can tell that it has other parameters. */
  kernel(name: string, parameters: readonly Parameter[]): ProgramKernel<Buffer>;
  /** Of its kernels too. */
  release(): void;
}

/** A parameter as the user declared it. */
export function declarationOf({ kind, type }: Parameter): string {
  return kind === 'scalar' ? type : `${kind} ${type}`;
}

export function misdeclared(kernel: string, parameter: Parameter, found: string): LinfuseError {
  return new LinfuseError(`${kernel}: ${parameter.name} is declared '${declarationOf(parameter)}', but ${found}`);
}

export function miscounted(kernel: string, declared: number, found: number): LinfuseError {
  return new LinfuseError(`${kernel}: the source gives it ${found} parameters, but ${declared} are declared`);
}

export function noSuchKernel(kernel: string, others: readonly string[]): LinfuseError {
  const choice = others.length > 0 ? `: it has ${others.join(', ')}` : '';
  return new LinfuseError(`${kernel}: the program has no kernel of this name${choice}`);
}
