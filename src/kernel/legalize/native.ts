// What is left of the IR once `legalize` has run, and so all that a renderer has to know.
import type { FloatType } from '../../core/dtype.ts';
import type { Kernel, KernelBuffer, Memory, Register } from '../ir.ts';

/** What a device has beyond 32-bit arithmetic and memory. */
export interface Hardware {
  readonly float64: boolean;
  /** Loads and stores of 8 and 16 bits. */
  readonly bytes: boolean;
  /** Loads and stores of `float16`, and `roundToHalf` from `float32` to it. */
  readonly float16: boolean;
  /** Vector accesses that are fast at any index. */
  readonly unalignedVectors: boolean;
}

/** WebGL and WebGPU promise none of it. */
export const shaderHardware: Hardware = { float64: false, bytes: false, float16: false, unalignedVectors: false };

/** The type of a register or a scalar. */
export type NativeType = 'bool' | 'int32' | 'uint32' | FloatType;

/** The type of an array's elements. The narrow ones are for buffers alone. */
export type StoredType = Exclude<NativeType, 'bool'> | 'int8' | 'uint8' | 'int16' | 'uint16' | 'float16';

export interface LegalArray {
  readonly dtype: StoredType;
  readonly length: number;
}

/** It has no `complex` or `part`. A load or a store may have up to 64 lanes. */
export interface LegalKernel extends Kernel {
  readonly buffers: readonly (KernelBuffer & { readonly dtype: StoredType })[];
  readonly scalars: readonly NativeType[];
  readonly locals: readonly LegalArray[];
  readonly privates: readonly LegalArray[];
  /** The values of `scalars`, from those of the kernel as it was written. */
  scalarsOf(this: void, given: readonly number[]): readonly number[];
}

/** For a register of a legal kernel. */
export function nativeTypeOf({ dtype }: Register): NativeType {
  return dtype as NativeType;
}

export type Arrays = Pick<LegalKernel, 'buffers' | 'locals' | 'privates'>;

export function arrayOf(arrays: Arrays, { space, index }: Memory): { dtype: StoredType; split?: true } {
  return arrays[`${space}s`][index];
}
