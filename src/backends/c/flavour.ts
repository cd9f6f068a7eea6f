// The little in which CUDA C and OpenCL C differ.
import type { FloatType } from '../../core/dtype.ts';
import type { AtomicOperation, Fence, MathsFunction } from '../../kernel/ir.ts';
import { cudaErf } from './cuda-erf.ts';

export type CType = 'float' | 'double' | 'int' | 'uint' | 'ulong' | 'char' | 'uchar' | 'short' | 'ushort';

export interface Flavour {
  /** Lines that open every source. They provide the types `uint` and `ulong`. */
  readonly prelude: readonly string[];
  /** Qualifiers of a pointer into each memory, with their trailing space. */
  readonly pointsTo: { readonly buffer: string; readonly local: string };
  readonly restrict: string;
  /** Qualifiers of a local array, which must be aligned for a vector. */
  readonly localArray: string;
  readonly table: string;
  readonly function: string;
  /** Keeps a function from being inlined. */
  readonly outOfLine: string;
  barrier(fence: Fence): string;
  /** Functions of an address and a value, or an address, the expected value and a value. */
  readonly atomics: Readonly<Record<AtomicOperation, string>>;
  readonly float64: boolean;
  /** The name of a narrow type, where that is not the stem of its vectors' names. */
  readonly spellings?: Partial<Record<CType, string>>;
  /** The bodies of functions of `a`: from the `ushort` bits of a `float16` to a `float`, and back. */
  readonly float16: { readonly widen: string; readonly narrow: string };
  /** Whether a fused multiply-add is an instruction rather than a slow emulation. */
  readonly fusedMultiplyAdd: boolean;
  /** Functions of the prelude that give NaN for NaN, where they beat a comparison. */
  readonly float32Extremes?: { readonly minimum: string; readonly maximum: string };
  /** Built-in functions that are wrong for some arguments, and give way to those of `kernel/maths`. */
  readonly faulty: Partial<Record<FloatType, readonly MathsFunction[]>>;
  /** The bodies of `float32` functions of one operand `a` that beat the built-in ones. */
  readonly faster?: Partial<Record<MathsFunction, string>>;
  /**
   * Whether a `bool` must be volatile to survive a barrier. PoCL may pack several into a vector of bits, save that, and
   * read one back as a whole byte.
   */
  readonly losesCarriedBools?: boolean;
  readonly ids: { readonly global: string; readonly local: string; readonly group: string };
  /** A `uint` that is 0 at run time, which the compiler cannot know. */
  readonly zero: string;
  /** What precedes the kernel's name. */
  kernel(groupSize: number, registers?: number): string;
  /** The name of a function of `math.h` for a type. */
  maths(name: string, dtype: FloatType): string;
  vector(type: string, lanes: readonly string[]): string;
  /** The same bits in another type of the same size. One of the two is a float. */
  reinterpret(from: CType, to: CType, operand: string): string;
  /** A float as an integer, with no undefined behaviour where it does not fit. */
  truncate(from: CType, to: CType, operand: string): string;
}

/** CUDA C for an architecture such as 90. Contraction is turned off by an option of the compiler. */
export function cudaFlavour(architecture: number): Flavour {
  const hasNaNExtremes = architecture >= 80;
  const extreme = (name: string): string =>
    `inline __device__ float ${name}_nan(float a, float b) ` +
    `{ float c; asm("${name}.NaN.f32 %0, %1, %2;" : "=f"(c) : "f"(a), "f"(b)); return c; }`;
  const inIntrinsic = (type: CType): string => (type === 'ulong' ? 'longlong' : type);
  return {
    prelude: [
      'typedef unsigned int uint;',
      'typedef unsigned long long ulong;',
      ...(hasNaNExtremes ? [extreme('min'), extreme('max')] : []),
    ],
    pointsTo: { buffer: '', local: '' },
    restrict: '__restrict__',
    localArray: '__shared__ __align__(16)',
    // Constant memory would serve the threads of a warp one by one where their indices differ.
    table: 'static __device__ const',
    function: 'static __device__',
    outOfLine: '__noinline__',
    barrier: () => '__syncthreads();',
    // prettier-ignore
    atomics: {
      add: 'atomicAdd', sub: 'atomicSub', min: 'atomicMin', max: 'atomicMax', and: 'atomicAnd', or: 'atomicOr',
      xor: 'atomicXor', exchange: 'atomicExch', compareExchange: 'atomicCAS',
    },
    float64: true,
    spellings: { char: 'signed char', uchar: 'unsigned char', ushort: 'unsigned short' },
    float16: {
      widen: 'float b; asm("cvt.f32.f16 %0, %1;" : "=f"(b) : "h"(a)); return b;',
      narrow: 'unsigned short b; asm("cvt.rn.f16.f32 %0, %1;" : "=h"(b) : "f"(a)); return b;',
    },
    fusedMultiplyAdd: true,
    float32Extremes: hasNaNExtremes ? { minimum: 'min_nan', maximum: 'max_nan' } : undefined,
    // CUDA's overflows where one side is the largest float64.
    faulty: { float64: ['hypot'] },
    faster: { erf: cudaErf() },
    ids: { global: '(blockIdx.x * blockDim.x + threadIdx.x)', local: 'threadIdx.x', group: 'blockIdx.x' },
    zero: 'blockIdx.y',
    // Registers are bounded through the groups that must fit a multiprocessor, which has 2^16 of them.
    kernel(groupSize, registers) {
      const resident = registers && Math.min(Math.floor(2 ** 16 / (groupSize * registers)), 8);
      return `extern "C" __global__ void __launch_bounds__(${groupSize}${resident ? `, ${resident}` : ''})`;
    },
    maths: (name, dtype) => (dtype === 'float32' ? `${name}f` : name),
    vector: (type, lanes) => `make_${type}(${lanes.join(', ')})`,
    reinterpret: (from, to, operand) => `__${inIntrinsic(from)}_as_${inIntrinsic(to)}(${operand})`,
    truncate: (from, to, operand) => `__${from}2${to}_rz(${operand})`,
  };
}

const openclFences: Readonly<Record<Fence, string>> = {
  local: 'CLK_LOCAL_MEM_FENCE',
  global: 'CLK_GLOBAL_MEM_FENCE',
  both: 'CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE',
};

/** OpenCL C 1.2. */
export function openclFlavour(features: Readonly<Record<'float64' | 'fusedMultiplyAdd' | 'pocl', boolean>>): Flavour {
  return {
    prelude: [
      '#pragma OPENCL FP_CONTRACT OFF',
      ...(features.float64 ? ['#pragma OPENCL EXTENSION cl_khr_fp64 : enable'] : []),
    ],
    pointsTo: { buffer: '__global ', local: '__local ' },
    restrict: 'restrict',
    localArray: '__local __attribute__((aligned(16)))',
    table: '__constant',
    function: 'static',
    outOfLine: '__attribute__((noinline))',
    barrier: (fence) => `barrier(${openclFences[fence]});`,
    // prettier-ignore
    atomics: {
      add: 'atomic_add', sub: 'atomic_sub', min: 'atomic_min', max: 'atomic_max', and: 'atomic_and', or: 'atomic_or',
      xor: 'atomic_xor', exchange: 'atomic_xchg', compareExchange: 'atomic_cmpxchg',
    },
    float64: features.float64,
    float16: {
      widen: 'return vload_half(0, (const half *)&a);',
      narrow: 'ushort b; vstore_half_rte(a, 0, (half *)&b); return b;',
    },
    fusedMultiplyAdd: features.fusedMultiplyAdd,
    // PoCL's tanh never reaches 1, and the other three overflow just before their results do.
    faulty: features.pocl ? { float32: ['tanh'], float64: ['exp', 'sinh', 'cosh'] } : {},
    losesCarriedBools: features.pocl,
    ids: { global: 'get_global_id(0)', local: 'get_local_id(0)', group: 'get_group_id(0)' },
    zero: '(uint)get_group_id(1)',
    kernel: (groupSize) => `__kernel __attribute__((reqd_work_group_size(${groupSize}, 1, 1))) void`,
    maths: (name) => name,
    vector: (type, lanes) => `(${type})(${lanes.join(', ')})`,
    reinterpret: (_from, to, operand) => `as_${to}(${operand})`,
    truncate: (_from, to, operand) => `convert_${to}(${operand})`,
  };
}
