// Finds and binds cuSOLVER. Like cuBLAS's, a new handle uses the default stream, and gives the same bits in every run.
import { DeviceError, OutOfMemoryError } from '../../core/errors.ts';
import {
  type Argument,
  type Bound,
  type Library,
  type Pointer,
  bind,
  bindIfPresent,
  tryLibrary,
} from '../native/library.ts';
import { releasingAtEnd } from '../native/thread-end.ts';
import type { Context } from './context.ts';
import { results } from './driver.ts';
import { cusolverCandidates, cusolverDependencies } from './library-search.ts';
import type { Version } from './target.ts';

// A `uint64_t` is an address on the GPU.
const generic = 'void *handle, void *parameters';
const matrix = 'int type, uint64_t, int64_t leading';
const vector = 'int type, uint64_t';
const sizes = 'int computeType, size_t *deviceBytes, size_t *hostBytes';
const spaces = 'int computeType, uint64_t device, size_t deviceBytes, void *host, size_t hostBytes, uint64_t info';
const potrf = `${generic}, int fill, int64_t n, ${matrix}`;
const syevd = `${generic}, int job, int fill, int64_t n, ${matrix}, ${vector}`;
const svd = `int64_t m, int64_t n, ${matrix}, ${vector}, ${matrix}, ${matrix}`;
const gesvd = `${generic}, int8_t jobU, int8_t jobVt, ${svd}`;
const gesvdp = `${generic}, int job, int thin, ${svd}`;
const plain = 'void *handle, int m, int n, uint64_t a, int lda';
const orgqr = 'void *handle, int m, int n, int k, uint64_t a, int lda, uint64_t tau';
const jacobi =
  'void *handle, int job, int m, int n, uint64_t a, int lda, uint64_t s, uint64_t u, int ldu, uint64_t v, int ldv';

const prototypes = {
  create: 'int cusolverDnCreate(void **handle)',
  destroy: 'int cusolverDnDestroy(void *handle)',
  createParams: 'int cusolverDnCreateParams(void **parameters)',
  createGesvdjInfo: 'int cusolverDnCreateGesvdjInfo(void **parameters)',
  Xpotrf_bufferSize: `int cusolverDnXpotrf_bufferSize(${potrf}, ${sizes})`,
  Xpotrf: `int cusolverDnXpotrf(${potrf}, ${spaces})`,
  Xsyevd_bufferSize: `int cusolverDnXsyevd_bufferSize(${syevd}, ${sizes})`,
  Xsyevd: `int cusolverDnXsyevd(${syevd}, ${spaces})`,
  Xgesvd_bufferSize: `int cusolverDnXgesvd_bufferSize(${gesvd}, ${sizes})`,
  Xgesvd: `int cusolverDnXgesvd(${gesvd}, ${spaces})`,
  Xgesvdp_bufferSize: `int cusolverDnXgesvdp_bufferSize(${gesvdp}, ${sizes})`,
  Xgesvdp: `int cusolverDnXgesvdp(${gesvdp}, ${spaces}, double *perturbation)`,
} as const;

/** Since CUDA 12.6.2. */
const laterPrototypes = {
  XsyevBatched_bufferSize: `int cusolverDnXsyevBatched_bufferSize(${syevd}, ${sizes}, int64_t batch)`,
  XsyevBatched: `int cusolverDnXsyevBatched(${syevd}, ${spaces}, int64_t batch)`,
} as const;

const typedPrototypes = (letter: string) =>
  ({
    getrf_bufferSize: `int cusolverDn${letter}getrf_bufferSize(${plain}, int *size)`,
    getrf: `int cusolverDn${letter}getrf(${plain}, uint64_t work, uint64_t pivots, uint64_t info)`,
    potrfBatched: `int cusolverDn${letter}potrfBatched(void *handle, int fill, int n, uint64_t matrices, int lda, uint64_t info, int batch)`,
    geqrf_bufferSize: `int cusolverDn${letter}geqrf_bufferSize(${plain}, int *size)`,
    geqrf: `int cusolverDn${letter}geqrf(${plain}, uint64_t tau, uint64_t work, int size, uint64_t info)`,
    orgqr_bufferSize: `int cusolverDn${letter}orgqr_bufferSize(${orgqr}, int *size)`,
    orgqr: `int cusolverDn${letter}orgqr(${orgqr}, uint64_t work, int size, uint64_t info)`,
    gesvdjBatched_bufferSize: `int cusolverDn${letter}gesvdjBatched_bufferSize(${jacobi}, int *size, void *parameters, int batch)`,
    gesvdjBatched: `int cusolverDn${letter}gesvdjBatched(${jacobi}, uint64_t work, int size, uint64_t info, void *parameters, int batch)`,
  }) as const;

type Api = Bound<typeof prototypes & ReturnType<typeof typedPrototypes>> & Partial<Bound<typeof laterPrototypes>>;
type SolverFunction = keyof Api;

const statusNames: Readonly<Record<number, string>> = {
  1: 'NOT_INITIALIZED',
  2: 'ALLOC_FAILED',
  3: 'INVALID_VALUE',
  4: 'ARCH_MISMATCH',
  5: 'MAPPING_ERROR',
  6: 'EXECUTION_FAILED',
  7: 'INTERNAL_ERROR',
  9: 'NOT_SUPPORTED',
};

/** The library's functions for one type. */
export interface Cusolver {
  /** The default settings of the generic functions, and of Jacobi's method. */
  readonly parameters: Pointer;
  readonly jacobiParameters: Pointer;
  has(name: SolverFunction): boolean;
  /** Puts the handle first, and throws on failure. */
  call(name: SolverFunction, ...parameters: Argument[]): void;
}

type Typed = Readonly<Record<'float32' | 'float64', Cusolver>>;

/** The first cuSOLVER on this machine that passes `trial`. A release with no code for this GPU may only say so then. */
export function findCusolver(context: Context, driver: Version, trial: (found: Typed) => void): Typed | undefined {
  for (const candidate of cusolverCandidates(driver.major)) {
    for (const dependency of cusolverDependencies(candidate)) tryLibrary(dependency);
    const library = tryLibrary(candidate);
    if (typeof library === 'string') continue;
    try {
      return open(library, context, trial);
    } catch (thrown) {
      if (context.lost) throw thrown;
    }
  }
  return undefined;
}

function open(library: Library, context: Context, trial: (found: Typed) => void): Typed {
  const common = {
    ...releasingAtEnd(bind(library, prototypes), { create: 'destroy' }),
    ...bindIfPresent(library, laterPrototypes),
  };
  const [single, double] = ['S', 'D'].map((letter): Api => ({ ...common, ...bind(library, typedPrototypes(letter)) }));
  const create = (name: 'create' | 'createParams' | 'createGesvdjInfo'): Pointer => {
    const created = new BigUint64Array(1);
    context.enter();
    check(context, name, common[name](created));
    return created[0];
  };
  const handle = create('create');
  try {
    const settings = { parameters: create('createParams'), jacobiParameters: create('createGesvdjInfo') };
    const typed = (api: Api): Cusolver => ({
      ...settings,
      has: (name) => name in api,
      call: (name, ...parameters) => check(context, name, api[name]!(handle, ...parameters)),
    });
    const found = { float32: typed(single), float64: typed(double) };
    trial(found);
    return found;
  } catch (thrown) {
    common.destroy(handle);
    throw thrown;
  }
}

function check(context: Context, call: string, status: number): void {
  if (status === results.success) return;
  // Throws if the cause is an earlier kernel's fault, which loses the device.
  context.synchronize();
  const name = statusNames[status];
  const failure = `${context.label}: cuSOLVER's ${call} gave ${name ? `CUSOLVER_STATUS_${name}` : `status ${status}`}`;
  if (name === 'ALLOC_FAILED') throw new OutOfMemoryError(`${failure}: use smaller tensors, or dispose of some`);
  throw new DeviceError(`${failure}: configure({ libraries: false }) does without cuSOLVER`);
}
