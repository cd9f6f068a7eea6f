// The system's MPI library. Handles are integers in MPICH's binary interface, and addresses of symbols in Open MPI's.
import {
  type Bound,
  type Library,
  type Pointer,
  bind,
  processLibrary,
  textOf,
  tryLibrary,
} from '../../backends/native/library.ts';
import { DeviceError, messageOf } from '../../core/errors.ts';
import { environment, nodeModule } from '../../core/platform.ts';
import type { Family, Launch } from './launcher.ts';

export type MpiHandle = number | Pointer;

/** Each as the two `mpi.h` have it. */
const predefined = {
  world: [0x44000000, 'ompi_mpi_comm_world'],
  noInfo: [0x1c000000, 'ompi_mpi_info_null'],
  byte: [0x4c00010d, 'ompi_mpi_byte'],
  uint32: [0x4c000406, 'ompi_mpi_unsigned'],
  float32: [0x4c00040a, 'ompi_mpi_float'],
  float64: [0x4c00080b, 'ompi_mpi_double'],
  max: [0x58000001, 'ompi_mpi_op_max'],
  sum: [0x58000003, 'ompi_mpi_op_sum'],
  prod: [0x58000004, 'ompi_mpi_op_prod'],
} as const;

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

export interface Mpi {
  /** The first line of what the library calls itself. */
  readonly version: string;
  readonly call: Bound<typeof prototypes>;
  readonly handles: Readonly<Record<keyof typeof predefined, MpiHandle>>;
  /** `MPI_STATUS_IGNORE` and `MPI_COMM_TYPE_SHARED`. */
  readonly noStatus: Pointer;
  readonly sharedMemory: number;
  /** Room for a handle that a call gives. */
  newHandle(): Int32Array | BigUint64Array;
}

const fileNames: Readonly<Record<Family, readonly string[]>> =
  globalThis.process?.platform === 'darwin'
    ? { 'Open MPI': ['libmpi.40.dylib', '/opt/homebrew/lib/libmpi.40.dylib'], MPICH: ['libmpi.12.dylib'] }
    : { 'Open MPI': ['libmpi.so.40'], MPICH: ['libmpi.so.12', 'libmpich.so.12', 'libmpi_cray.so.12'] };

/** `MPI_MAX_LIBRARY_VERSION_STRING`, the greater of the two. */
const versionBytes = 8192;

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
  const isOpen = Boolean(symbol(opened, predefined.world[1]));
  if (!isOpen && !/MPICH|MVAPICH|Intel|ParaStation/i.test(textOf(text))) {
    return `${name} is ${version}, which has the interface of neither Open MPI nor MPICH`;
  }
  if (!families.includes(isOpen ? 'Open MPI' : 'MPICH')) return `${name} is ${version}, and the launcher is another's`;
  // The library's plug-ins look its symbols up in the whole process.
  open(name, RTLD_LAZY | RTLD_GLOBAL);
  const handles = Object.entries(predefined).map(([key, [value, address]]) => [
    key,
    isOpen ? symbol(opened, address) : value,
  ]);
  const typed = Object.entries(prototypes).map(([key, code]) => [
    key,
    code.replaceAll('handle', isOpen ? 'void *' : 'int'),
  ]);
  return {
    version,
    call: bind(library, Object.fromEntries(typed) as typeof prototypes),
    handles: Object.fromEntries(handles),
    noStatus: isOpen ? 0n : 1n,
    sharedMemory: isOpen ? 0 : 1,
    newHandle: () => (isOpen ? new BigUint64Array(new ArrayBuffer(8)) : new Int32Array(new ArrayBuffer(4))),
  };
}

/** The library that `LINFUSE_MPI` names, or else the first that suits the launcher. */
export function loadMpi({ evidence, families }: Launch): Mpi {
  const named = environment('LINFUSE_MPI');
  const reasons: string[] = [];
  // UCX, which both families may load, would take SIGSEGV from V8, whose WebAssembly needs it.
  process.env.UCX_ERROR_SIGNALS ??= '';
  try {
    for (const name of named ? [named] : families.flatMap((family) => fileNames[family])) {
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
