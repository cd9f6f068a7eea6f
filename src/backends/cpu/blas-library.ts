// Finds and binds the system's BLAS and LAPACK: OpenBLAS, in any of its builds, or Apple's Accelerate.
import { DeviceError, messageOf } from '../../core/errors.ts';
import { environment, inNode, isPermitted, nodeModule } from '../../core/platform.ts';
import { type Bound, type Library, bind, tryLibrary } from '../native/library.ts';
import { type Subroutine, bindSubroutine } from './fortran.ts';

/** How many arguments each takes, and how many of those are letters. */
const signatures = {
  copy: [5, 0],
  trsv: [8, 3],
  trsm: [11, 4],
  gemm: [13, 2],
  laswp: [7, 0],
  getrf: [6, 0],
  potrf: [5, 1],
  geqrf: [8, 0],
  orgqr: [9, 0],
  syevd: [11, 2],
  gesdd: [14, 1],
  geev: [14, 2],
} as const;

export type SubroutineName = keyof typeof signatures;
export const subroutineNames = Object.keys(signatures) as SubroutineName[];

export interface Blas {
  readonly name: 'OpenBLAS' | 'Accelerate';
  /** `cblas_sgemm` and `cblas_dgemm`. */
  readonly gemm: Bound<Record<'float32' | 'float64', 'void'>>;
  /** Their C prototypes, in which a matrix is a number: its address. */
  readonly gemmPrototypes: Record<'float32' | 'float64', string>;
  /** `cblas_ssyrk` and `cblas_dsyrk`. */
  readonly syrk: Blas['gemm'];
  /** Whether several threads may call it at once, and each call then keeps to the number of threads that was set. */
  readonly reentrant: boolean;
  /** Whether its integers have 64 bits. */
  readonly wide: boolean;
  subroutine(name: SubroutineName, dtype: 'float32' | 'float64'): Subroutine | undefined;
  setThreads(count: number): void;
}

const accelerate = '/System/Library/Frameworks/Accelerate.framework/Accelerate';

/** What builds of OpenBLAS put before and after each symbol. A suffix marks 64-bit integers; NumPy's has both. */
const decorations = [
  ['', ''],
  ['', '64_'],
  ['', '_64'],
  ['scipy_', ''],
  ['scipy_', '64_'],
] as const;

/** Undefined where none is installed. Throws only if LINFUSE_BLAS names a file that cannot serve. */
export function findBlas(): Blas | undefined {
  if (!inNode || !isPermitted({ name: 'env' })) return undefined;
  const named = environment('LINFUSE_BLAS');
  for (const candidate of named ? [named] : candidates()) {
    const blas = openBlas(candidate);
    if (typeof blas !== 'string') return blas;
    if (!named) continue;
    throw new DeviceError(
      `cpu: LINFUSE_BLAS names ${JSON.stringify(named)}, which cannot be used (${blas}): name an OpenBLAS library, or unset it`,
    );
  }
  return undefined;
}

function candidates(): string[] {
  if (process.platform === 'darwin') return [accelerate];
  const conda = environment('CONDA_PREFIX');
  const inConda = (...steps: string[]): string[] => (conda ? [nodeModule('path').resolve(conda, ...steps)] : []);
  if (process.platform === 'win32')
    return [...inConda('Library', 'bin', 'openblas.dll'), 'libopenblas.dll', 'openblas.dll'];
  // Fedora's plain name is a build without threads, and `p` marks the one with them.
  const builds = ['p', '', 'p64', '64', 'p64_', '64_'].map((build) => `libopenblas${build}.so.0`);
  return [...inConda('lib', 'libopenblas.so.0'), ...builds];
}

/** The library in this file, or why it cannot serve. */
export function openBlas(file: string): Blas | string {
  try {
    const library = loadWithBriefSpin(file);
    if (typeof library === 'string') return library;
    if (file === accelerate) return bindAccelerate(library);
    return bindOpenBlas(library) ?? 'it is not OpenBLAS, so the width of its integers is unknown';
  } catch (thrown) {
    return messageOf(thrown);
  }
}

/**
 * After a call, OpenBLAS's threads spin for up to 2^28 cycles, on the cores that the next kernels need. It reads the
 * exponent once, as it loads.
 */
function loadWithBriefSpin(file: string): Library | string {
  const { env } = process;
  if (env.OPENBLAS_THREAD_TIMEOUT !== undefined) return tryLibrary(file);
  env.OPENBLAS_THREAD_TIMEOUT = '20';
  try {
    return tryLibrary(file);
  } finally {
    delete env.OPENBLAS_THREAD_TIMEOUT;
  }
}

function bindOpenBlas(library: Library): Blas | undefined {
  for (const [prefix, suffix] of decorations) {
    const symbol = (name: string): string => prefix + name + suffix;
    const configuration = optional(library, `const char *${symbol('openblas_get_config')}()`);
    if (!configuration) continue;
    // Debian's 64-bit build has the plain names.
    const wide = suffix !== '' || String(configuration()).includes('USE64BITINT');
    const { setThreads } = bind(library, { setThreads: `void ${symbol('openblas_set_num_threads')}(int count)` });
    // A serial build may have no locks, and OpenMP keeps a number of threads for each caller.
    const reentrant = !/SINGLE_THREADED|USE_OPENMP/.test(String(configuration()));
    const gemm = bindGemm(library, symbol, wide ? 'int64_t' : 'int32_t');
    const subroutine = subroutinesOf(library, (name) => [symbol(`${name}_`)], wide);
    return { name: 'OpenBLAS', ...gemm, reentrant, wide, subroutine, setThreads };
  }
  return undefined;
}

function bindAccelerate(library: Library): Blas {
  // Since macOS 15. It chooses only between one thread (1) and as many as it likes (0).
  const setThreading = optional(library, 'int BLASSetThreading(unsigned int single)');
  const gemm = bindGemm(library, (name) => name, 'int32_t');
  // The plain names are LAPACK 3.2.1. macOS 13.3 added a later one beside it.
  const subroutine = subroutinesOf(library, (name) => [`${name}$NEWLAPACK`, `${name}_`], false);
  return {
    name: 'Accelerate',
    ...gemm,
    reentrant: false,
    wide: false,
    subroutine,
    setThreads: (count) => setThreading?.(Number(count === 1)),
  };
}

function bindGemm(
  library: Library,
  symbol: (name: string) => string,
  integer: string,
): Pick<Blas, 'gemm' | 'gemmPrototypes' | 'syrk'> {
  const prototype = (name: string, real: string): string =>
    `void ${symbol(name)}(int order, int transposeA, int transposeB, ${integer} m, ${integer} n, ${integer} k, ` +
    `${real} alpha, uint64_t a, ${integer} lda, uint64_t b, ${integer} ldb, ${real} beta, uint64_t c, ${integer} ldc)`;
  const gemmPrototypes = { float32: prototype('cblas_sgemm', 'float'), float64: prototype('cblas_dgemm', 'double') };
  const symmetric = (name: string, real: string): string =>
    `void ${symbol(name)}(int order, int triangle, int transpose, ${integer} n, ${integer} k, ` +
    `${real} alpha, uint64_t a, ${integer} lda, ${real} beta, uint64_t c, ${integer} ldc)`;
  const syrk = bind(library, {
    float32: symmetric('cblas_ssyrk', 'float'),
    float64: symmetric('cblas_dsyrk', 'double'),
  });
  return { gemm: bind(library, gemmPrototypes), gemmPrototypes, syrk };
}

function subroutinesOf(library: Library, symbols: (name: string) => string[], wide: boolean): Blas['subroutine'] {
  return (name, dtype) => {
    const [count, letters] = signatures[name];
    return bindSubroutine(library, symbols((dtype === 'float32' ? 's' : 'd') + name), count, letters, wide);
  };
}

function optional(library: Library, prototype: string): ReturnType<Library['func']> | undefined {
  try {
    return library.func(prototype);
  } catch {
    return undefined;
  }
}
