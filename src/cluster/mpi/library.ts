// The system's MPI library, in any of three binary interfaces: MPICH's, Open MPI's, and the standard one of MPI 5.
import {
  type Bound,
  type Library,
  type Pointer,
  bind,
  bindIfPresent,
  processLibrary,
  textOf,
  tryLibrary,
} from '../../backends/native/library.ts';
import { DeviceError, messageOf } from '../../core/errors.ts';
import { environment, nodeModule } from '../../core/platform.ts';
import type { Family, Launch } from './launcher.ts';

export type MpiHandle = number | Pointer;

type Abi = Family | 'standard';

/** Each as the three `mpi.h` have it: an integer, the address of a symbol, and a small number as a pointer. */
const predefined = {
  world: { MPICH: 0x44000000, 'Open MPI': 'ompi_mpi_comm_world', standard: 0x101n },
  noInfo: { MPICH: 0x1c000000, 'Open MPI': 'ompi_mpi_info_null', standard: 0x130n },
  byte: { MPICH: 0x4c00010d, 'Open MPI': 'ompi_mpi_byte', standard: 0x247n },
  uint32: { MPICH: 0x4c000406, 'Open MPI': 'ompi_mpi_unsigned', standard: 0x20dn },
  uint64: { MPICH: 0x4c000819, 'Open MPI': 'ompi_mpi_unsigned_long_long', standard: 0x20fn },
  float32: { MPICH: 0x4c00040a, 'Open MPI': 'ompi_mpi_float', standard: 0x210n },
  float64: { MPICH: 0x4c00080b, 'Open MPI': 'ompi_mpi_double', standard: 0x214n },
  max: { MPICH: 0x58000001, 'Open MPI': 'ompi_mpi_op_max', standard: 0x23n },
  sum: { MPICH: 0x58000003, 'Open MPI': 'ompi_mpi_op_sum', standard: 0x21n },
  prod: { MPICH: 0x58000004, 'Open MPI': 'ompi_mpi_op_prod', standard: 0x24n },
} as const;

interface Constants {
  /** `MPI_STATUS_IGNORE`. */
  readonly noStatus: Pointer;
  /** `MPI_COMM_TYPE_SHARED`. */
  readonly sharedMemory: number;
  /** `MPI_THREAD_FUNNELED`: there are other threads, and they make no MPI calls. */
  readonly funneled: number;
}

const constants: Readonly<Record<Abi, Constants>> = {
  MPICH: { noStatus: 1n, sharedMemory: 1, funneled: 1 },
  'Open MPI': { noStatus: 0n, sharedMemory: 0, funneled: 1 },
  standard: { noStatus: 0n, sharedMemory: 221, funneled: 1024 },
};

/** MPI's default handler ends the job with a message when a call fails, so no caller looks at a result. */
const prototypes = {
  init: 'int MPI_Init_thread(void *, void *, int, void *)',
  finalize: 'int MPI_Finalize()',
  abort: 'int MPI_Abort(handle, int)',
  rank: 'int MPI_Comm_rank(handle, void *)',
  size: 'int MPI_Comm_size(handle, void *)',
  split: 'int MPI_Comm_split_type(handle, int, int, handle, void *)',
  test: 'int MPI_Test(void *, void *, void *)',
  send: 'int MPI_Isend(void *, int, handle, int, int, handle, void *)',
  receive: 'int MPI_Irecv(void *, int, handle, int, int, handle, void *)',
  broadcast: 'int MPI_Ibcast(void *, int, handle, int, handle, void *)',
  allReduce: 'int MPI_Iallreduce(void *, void *, int, handle, handle, handle, void *)',
  allGather: 'int MPI_Iallgatherv(void *, int, handle, void *, void *, void *, handle, handle, void *)',
  allToAll: 'int MPI_Ialltoall(void *, int, handle, void *, int, handle, handle, void *)',
} as const;

export interface Mpi extends Constants {
  /** The first line of what the library calls itself. */
  readonly version: string;
  readonly call: Bound<typeof prototypes>;
  readonly handles: Readonly<Record<keyof typeof predefined, MpiHandle>>;
  /** Room for a handle that a call gives. */
  newHandle(): Int32Array | BigUint64Array;
}

const standardFileName = globalThis.process?.platform === 'darwin' ? 'libmpi_abi.1.dylib' : 'libmpi_abi.so.1';
const fileNames: Readonly<Record<Family, readonly string[]>> =
  globalThis.process?.platform === 'darwin'
    ? { 'Open MPI': ['libmpi.40.dylib', '/opt/homebrew/lib/libmpi.40.dylib'], MPICH: ['libmpi.12.dylib'] }
    : { 'Open MPI': ['libmpi.so.40'], MPICH: ['libmpi.so.12', 'libmpich.so.12', 'libmpi_cray.so.12'] };

/** `MPI_MAX_LIBRARY_VERSION_STRING`, the greatest of the three. */
const versionBytes = 8192;

/** The major version of the standard interface that a library has. The standard has any other library answer -1. */
function standardVersion(library: Library): number {
  const major = Int32Array.of(-1);
  bindIfPresent(library, { ask: 'int MPI_Abi_get_version(void *, void *)' }).ask?.(major, new Int32Array(1));
  return major[0];
}

/** The library's functions, or why it does not serve. */
function adopt(name: string, library: Library, families: readonly Family[]): Mpi | string {
  const { open, symbol } = bind(processLibrary(), {
    open: 'void *dlopen(const char *name, int flags)',
    symbol: 'void *dlsym(void *library, const char *name)',
  });
  const { RTLD_LAZY, RTLD_GLOBAL } = nodeModule('os').constants.dlopen;
  const opened = open(name, RTLD_LAZY);
  if (!symbol(opened, 'MPI_Get_library_version')) return `${name} is no library of MPI 3 or later`;
  const text = new Uint8Array(versionBytes);
  library.func('int MPI_Get_library_version(void *, void *)')(text, new Int32Array(1));
  const version = textOf(text).split(/[\n,]/)[0].replaceAll(/\s+/g, ' ');
  const isMpich = /MPICH|MVAPICH|Intel|ParaStation/i.test(textOf(text));
  const family = symbol(opened, predefined.world['Open MPI']) ? 'Open MPI' : isMpich ? 'MPICH' : undefined;
  const standard = standardVersion(library);
  // MPICH 4 can build a draft of the standard interface under that name. Its constants are not the final ones.
  if (standard !== 1 && (standard >= 0 || nodeModule('path').basename(name).includes('mpi_abi'))) {
    return `${name} is ${version}, with another version of MPI's standard interface than 1: name its libmpi instead`;
  }
  const abi = standard === 1 ? 'standard' : family;
  if (!abi) return `${name} is ${version}, which has neither the standard interface nor Open MPI's or MPICH's`;
  if (family && !families.includes(family)) return `${name} is ${version}, and the launcher is another's`;
  // The library's plug-ins look its symbols up in the whole process.
  open(name, RTLD_LAZY | RTLD_GLOBAL);
  const handles = Object.entries(predefined).map(([key, { [abi]: value }]) => [
    key,
    typeof value === 'string' ? symbol(opened, value) : value,
  ]);
  const wide = abi !== 'MPICH';
  const typed = Object.entries(prototypes).map(([key, code]) => [
    key,
    code.replaceAll('handle', wide ? 'void *' : 'int'),
  ]);
  return {
    version,
    call: bind(library, Object.fromEntries(typed) as typeof prototypes),
    handles: Object.fromEntries(handles),
    ...constants[abi],
    newHandle: () => (wide ? new BigUint64Array(new ArrayBuffer(8)) : new Int32Array(new ArrayBuffer(4))),
  };
}

/** The library that `LINFUSE_MPI` names, or else the first that suits the launcher. */
export function loadMpi({ evidence, families }: Launch): Mpi {
  const named = environment('LINFUSE_MPI');
  const reasons: string[] = [];
  // UCX, which both families may load, would take SIGSEGV from V8, whose WebAssembly needs it.
  process.env.UCX_ERROR_SIGNALS ??= '';
  // It tries its memory hooks by growing the C heap and shrinking it again. Where V8's code lies right above the heap,
  // only the second works, and takes a page from under `malloc`.
  process.env.UCX_MEM_EVENTS ??= 'no';
  try {
    for (const name of named ? [named] : [...families.flatMap((family) => fileNames[family]), standardFileName]) {
      const library = tryLibrary(name);
      const outcome = typeof library === 'string' ? `${name}: ${library}` : adopt(name, library, families);
      if (typeof outcome !== 'string') return outcome;
      reasons.push(outcome);
    }
  } catch (thrown) {
    reasons.push(messageOf(thrown));
  }
  throw new DeviceError(
    `init: a launcher started this process (${evidence} is set), and no MPI library loads: put the launcher's own on ` +
      `LD_LIBRARY_PATH, or set LINFUSE_MPI to its path${reasons.map((reason) => `\n  ${reason}`).join('')}`,
  );
}
