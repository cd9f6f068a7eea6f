// Finds and binds cuBLAS. A new handle belongs to the current context and uses the default stream, as launches do.
// It also has atomics off, so that with one stream a product has the same bits in every run.
import { DeviceError, OutOfMemoryError } from '../../core/errors.ts';
import { environment } from '../../core/platform.ts';
import type { GemmCall, Routine, StridedMatrices } from '../routines.ts';
import { layoutsOf } from '../native/blas-layout.ts';
import type { Real } from '../native/lapack-layout.ts';
import { type Argument, type Library, type Pointer, bind, tryLibrary } from '../native/library.ts';
import { releasingAtEnd } from '../native/thread-end.ts';
import type { Context } from './context.ts';
import { results } from './driver.ts';
import { cublasCandidates, cublasLtBeside } from './library-search.ts';
import type { Version } from './target.ts';

/** `alpha` and `beta` are in the host's memory; `a`, `b` and `c` are addresses on the GPU. */
const sizes = 'void *handle, int transposeA, int transposeB, int m, int n, int k';
const plain = `${sizes}, const void *alpha, uint64_t a, int lda, uint64_t b, int ldb, const void *beta, uint64_t c, int ldc`;
const batched = `${sizes}, const void *alpha, uint64_t a, int lda, int64_t strideA, uint64_t b, int ldb, int64_t strideB, const void *beta, uint64_t c, int ldc, int64_t strideC, int batch`;

const prototypes = {
  create: 'int cublasCreate_v2(void **handle)',
  destroy: 'int cublasDestroy_v2(void *handle)',
  setMathMode: 'int cublasSetMathMode(void *handle, int mode)',
} as const;

const triangular =
  'void *handle, int side, int fill, int transpose, int unit, int m, int n, const void *alpha, uint64_t a, int lda, uint64_t b, int ldb';

const typedPrototypes = (letter: string) =>
  ({
    gemm: `int cublas${letter}gemm_v2(${plain})`,
    gemmStridedBatched: `int cublas${letter}gemmStridedBatched(${batched})`,
    geam: `int cublas${letter}geam(void *handle, int transposeA, int transposeB, int m, int n, const void *alpha, uint64_t a, int lda, const void *beta, uint64_t b, int ldb, uint64_t c, int ldc)`,
    asum: `int cublas${letter}asum_v2(void *handle, int n, uint64_t x, int stride, void *sum)`,
    trsv: `int cublas${letter}trsv_v2(void *handle, int fill, int transpose, int unit, int n, uint64_t a, int lda, uint64_t x, int stride)`,
    trsm: `int cublas${letter}trsm_v2(${triangular})`,
    trsmBatched: `int cublas${letter}trsmBatched(${triangular}, int batch)`,
    getrfBatched: `int cublas${letter}getrfBatched(void *handle, int n, uint64_t matrices, int lda, uint64_t pivots, uint64_t info, int batch)`,
    geqrfBatched: `int cublas${letter}geqrfBatched(void *handle, int m, int n, uint64_t matrices, int lda, uint64_t taus, int *info, int batch)`,
  }) as const;

/** Releases before 11.4.2 cannot name a status themselves. */
const statusNames: Readonly<Record<number, string>> = {
  1: 'NOT_INITIALIZED',
  3: 'ALLOC_FAILED',
  7: 'INVALID_VALUE',
  8: 'ARCH_MISMATCH',
  11: 'MAPPING_ERROR',
  13: 'EXECUTION_FAILED',
  14: 'INTERNAL_ERROR',
  15: 'NOT_SUPPORTED',
};
const mathModes = { standard: 0, pedantic: 2 } as const;
const trialBytes = 256;

/** The library's functions for one type. */
export interface Cublas {
  readonly gemm: Routine<'gemm', Pointer>;
  /** Puts the handle first, and throws on failure. */
  call(name: keyof ReturnType<typeof typedPrototypes>, ...parameters: Argument[]): void;
}

/** Whether the environment makes NVIDIA's libraries round the operands of float32 products to TF32. */
export function forcesTf32(): boolean {
  return (environment('NVIDIA_TF32_OVERRIDE') ?? '0') !== '0';
}

/** The first cuBLAS on this machine that works on the context's GPU. */
export function findCublas(context: Context, driver: Version): Record<Real, Cublas> | undefined {
  for (const candidate of cublasCandidates(driver.major)) {
    tryLibrary(cublasLtBeside(candidate));
    const library = tryLibrary(candidate);
    if (typeof library === 'string') continue;
    try {
      return open(library, context);
    } catch (thrown) {
      if (context.lost) throw thrown;
    }
  }
  return undefined;
}

function open(library: Library, context: Context): Record<Real, Cublas> {
  const api = releasingAtEnd(bind(library, prototypes), { create: 'destroy' });
  const created = new BigUint64Array(1);
  context.enter();
  check(context, 'cublasCreate', api.create(created));
  const [handle] = created;
  try {
    // The standard mode keeps full precision, unless TF32 is forced on it. The pedantic one is slower.
    check(
      context,
      'cublasSetMathMode',
      api.setMathMode(handle, forcesTf32() ? mathModes.pedantic : mathModes.standard),
    );
    const typed = (letter: 'S' | 'D'): Cublas => {
      const functions = bind(library, typedPrototypes(letter));
      const call: Cublas['call'] = (name, ...parameters) =>
        check(context, `cublas${letter}${name}`, functions[name](handle, ...parameters));
      return { call, gemm: gemm(call, context, letter === 'S' ? Float32Array : Float64Array) };
    };
    const cublas = { float32: typed('S'), float64: typed('D') };
    trial(cublas.float32.gemm, context);
    return cublas;
  } catch (thrown) {
    api.destroy(handle);
    throw thrown;
  }
}

/** A release that has no code for this GPU may only say so at its first product. */
function trial(routine: Routine<'gemm', Pointer>, context: Context): void {
  const address = new BigUint64Array(1);
  context.check('cuMemAlloc', context.enter().memAlloc(address, trialBytes));
  const [buffer] = address;
  const at = (offset: number): StridedMatrices => ({ offset, rowStride: 4, columnStride: 1, batchStride: 0 });
  try {
    routine.run([buffer, buffer, buffer], { batch: 1, rows: 4, columns: 4, depth: 4, a: at(0), b: at(16), c: at(32) });
    context.synchronize();
  } finally {
    context.driver.memFree(buffer);
  }
}

function gemm(
  invoke: Cublas['call'],
  context: Context,
  Scalar: Float32ArrayConstructor | Float64ArrayConstructor,
): Routine<'gemm', Pointer> {
  const [one, zero] = [Scalar.of(1), Scalar.of(0)];
  const run = (buffers: readonly Pointer[], call: GemmCall): void => {
    const { batch, rows, columns, depth } = call;
    const layouts = layoutsOf(call);
    const [a, b, c] = [call.a, call.b, call.c].map(({ offset, batchStride }, i) => {
      const matrix = [buffers[i] + BigInt(offset * Scalar.BYTES_PER_ELEMENT), layouts[i].leading];
      return batch === 1 ? matrix : [...matrix, batchStride];
    });
    // cuBLAS reads by columns, and so sees each matrix transposed: it is asked for cᵀ = bᵀ aᵀ.
    const operations = [Number(layouts[1].transposed), Number(layouts[0].transposed)];
    const parameters = [...operations, columns, rows, depth, one, ...b, ...a, zero, ...c];
    if (batch !== 1) parameters.push(batch);
    context.enter();
    invoke(batch === 1 ? 'gemm' : 'gemmStridedBatched', ...parameters);
  };
  return { library: 'cuBLAS', run };
}

function check(context: Context, call: string, status: number): void {
  if (status === results.success) return;
  // Throws if the cause is an earlier kernel's fault, which loses the device.
  context.synchronize();
  const name = statusNames[status];
  const failure = `${context.label}: ${call} gave ${name ? `CUBLAS_STATUS_${name}` : `status ${status}`}`;
  if (name === 'ALLOC_FAILED') throw new OutOfMemoryError(`${failure}: use smaller tensors, or dispose of some`);
  throw new DeviceError(`${failure}: configure({ libraries: false }) does without cuBLAS`);
}
