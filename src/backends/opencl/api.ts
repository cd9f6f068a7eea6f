// The OpenCL 1.2 API, as `cl.h` declares it.
import { type Bound, bind, openLibrary } from '../native/library.ts';
import { releasingAtEnd } from '../native/thread-end.ts';

const waitList = 'uint32_t waitCount, const void *waitList, void **event';
const answer = 'uint32_t name, size_t bytes, void *value, size_t *bytesNeeded';

const prototypes = {
  getPlatformIDs: 'int clGetPlatformIDs(uint32_t room, void **platforms, uint32_t *count)',
  getPlatformInfo: `int clGetPlatformInfo(void *platform, ${answer})`,
  getDeviceIDs: 'int clGetDeviceIDs(void *platform, uint64_t type, uint32_t room, void **devices, uint32_t *count)',
  getDeviceInfo: `int clGetDeviceInfo(void *device, ${answer})`,
  createContext:
    'void *clCreateContext(const intptr_t *properties, uint32_t count, void **devices, void *notify, void *data, int *status)',
  releaseContext: 'int clReleaseContext(void *context)',
  createCommandQueue: 'void *clCreateCommandQueue(void *context, void *device, uint64_t properties, int *status)',
  releaseCommandQueue: 'int clReleaseCommandQueue(void *queue)',
  createBuffer: 'void *clCreateBuffer(void *context, uint64_t flags, size_t bytes, void *host, int *status)',
  releaseMemObject: 'int clReleaseMemObject(void *buffer)',
  enqueueMigrateMemObjects: `int clEnqueueMigrateMemObjects(void *queue, uint32_t count, void **buffers, uint64_t flags, ${waitList})`,
  enqueueReadBuffer: `int clEnqueueReadBuffer(void *queue, void *buffer, uint32_t blocking, size_t offset, size_t bytes, void *target, ${waitList})`,
  enqueueWriteBuffer: `int clEnqueueWriteBuffer(void *queue, void *buffer, uint32_t blocking, size_t offset, size_t bytes, const void *source, ${waitList})`,
  enqueueMapBuffer: `void *clEnqueueMapBuffer(void *queue, void *buffer, uint32_t blocking, uint64_t flags, size_t offset, size_t bytes, ${waitList}, int *status)`,
  createProgramWithSource:
    'void *clCreateProgramWithSource(void *context, uint32_t count, const char **sources, const size_t *lengths, int *status)',
  createProgramWithBinary:
    'void *clCreateProgramWithBinary(void *context, uint32_t count, void **devices, const size_t *lengths, const void **binaries, int *statuses, int *status)',
  buildProgram:
    'int clBuildProgram(void *program, uint32_t count, void **devices, const char *options, void *notify, void *data)',
  getProgramInfo: `int clGetProgramInfo(void *program, ${answer})`,
  getProgramBuildInfo: `int clGetProgramBuildInfo(void *program, void *device, ${answer})`,
  releaseProgram: 'int clReleaseProgram(void *program)',
  createKernel: 'void *clCreateKernel(void *program, const char *name, int *status)',
  getKernelInfo: `int clGetKernelInfo(void *kernel, ${answer})`,
  getKernelArgInfo: `int clGetKernelArgInfo(void *kernel, uint32_t index, ${answer})`,
  getKernelWorkGroupInfo: `int clGetKernelWorkGroupInfo(void *kernel, void *device, ${answer})`,
  setKernelArg: 'int clSetKernelArg(void *kernel, uint32_t index, size_t bytes, const void *value)',
  releaseKernel: 'int clReleaseKernel(void *kernel)',
  enqueueNDRangeKernel: `int clEnqueueNDRangeKernel(void *queue, void *kernel, uint32_t dimensions, const size_t *offset, const size_t *items, const size_t *groupSize, ${waitList})`,
  waitForEvents: 'int clWaitForEvents(uint32_t count, void **events)',
  releaseEvent: 'int clReleaseEvent(void *event)',
  flush: 'int clFlush(void *queue)',
  finish: 'int clFinish(void *queue)',
} as const;

export type Api = Bound<typeof prototypes>;

export const statuses = {
  SUCCESS: 0,
  DEVICE_NOT_FOUND: -1,
  DEVICE_NOT_AVAILABLE: -2,
  COMPILER_NOT_AVAILABLE: -3,
  MEM_OBJECT_ALLOCATION_FAILURE: -4,
  OUT_OF_RESOURCES: -5,
  OUT_OF_HOST_MEMORY: -6,
  BUILD_PROGRAM_FAILURE: -11,
  MAP_FAILURE: -12,
  EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST: -14,
  INVALID_VALUE: -30,
  INVALID_PLATFORM: -32,
  INVALID_DEVICE: -33,
  INVALID_CONTEXT: -34,
  INVALID_COMMAND_QUEUE: -36,
  INVALID_MEM_OBJECT: -38,
  INVALID_BINARY: -42,
  INVALID_BUILD_OPTIONS: -43,
  INVALID_PROGRAM_EXECUTABLE: -45,
  INVALID_KERNEL: -48,
  INVALID_ARG_INDEX: -49,
  INVALID_ARG_SIZE: -51,
  INVALID_KERNEL_ARGS: -52,
  INVALID_WORK_GROUP_SIZE: -54,
  INVALID_WORK_ITEM_SIZE: -55,
  INVALID_OPERATION: -59,
  INVALID_BUFFER_SIZE: -61,
  INVALID_GLOBAL_WORK_SIZE: -63,
  PLATFORM_NOT_FOUND_KHR: -1001,
} as const;

/** The constants of `cl.h` and `cl_ext.h` that are used, without their `CL_`. */
export const constants = {
  PLATFORM_VERSION: 0x0901,
  DEVICE_TYPE: 0x1000,
  DEVICE_TYPE_CPU: 1 << 1,
  DEVICE_TYPE_GPU: 1 << 2,
  DEVICE_TYPE_ALL: 0xffffffff,
  DEVICE_MAX_WORK_GROUP_SIZE: 0x1004,
  DEVICE_MAX_WORK_ITEM_SIZES: 0x1005,
  DEVICE_MAX_MEM_ALLOC_SIZE: 0x1010,
  DEVICE_MAX_PARAMETER_SIZE: 0x1017,
  DEVICE_SINGLE_FP_CONFIG: 0x101b,
  DEVICE_GLOBAL_MEM_SIZE: 0x101f,
  DEVICE_LOCAL_MEM_SIZE: 0x1023,
  DEVICE_AVAILABLE: 0x1027,
  DEVICE_COMPILER_AVAILABLE: 0x1028,
  DEVICE_NAME: 0x102b,
  DEVICE_VENDOR: 0x102c,
  DRIVER_VERSION: 0x102d,
  DEVICE_VERSION: 0x102f,
  DEVICE_EXTENSIONS: 0x1030,
  DEVICE_HOST_UNIFIED_MEMORY: 0x1035,
  DEVICE_COMPUTE_CAPABILITY_MAJOR_NV: 0x4000,
  DEVICE_COMPUTE_CAPABILITY_MINOR_NV: 0x4001,
  FP_INF_NAN: 1 << 1,
  FP_FMA: 1 << 5,
  FP_CORRECTLY_ROUNDED_DIVIDE_SQRT: 1 << 7,
  CONTEXT_PLATFORM: 0x1084,
  MEM_READ_WRITE: 1 << 0,
  MEM_ALLOC_HOST_PTR: 1 << 4,
  MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED: 1 << 1,
  MAP_READ: 1 << 0,
  MAP_WRITE: 1 << 1,
  PROGRAM_BINARY_SIZES: 0x1165,
  PROGRAM_BINARIES: 0x1166,
  PROGRAM_KERNEL_NAMES: 0x1168,
  PROGRAM_BUILD_LOG: 0x1183,
  KERNEL_NUM_ARGS: 0x1191,
  KERNEL_ARG_ADDRESS_QUALIFIER: 0x1196,
  KERNEL_ARG_TYPE_NAME: 0x1198,
  KERNEL_ARG_NAME: 0x119a,
  KERNEL_ARG_ADDRESS_GLOBAL: 0x119b,
  KERNEL_ARG_ADDRESS_LOCAL: 0x119c,
  KERNEL_ARG_ADDRESS_CONSTANT: 0x119d,
  KERNEL_ARG_ADDRESS_PRIVATE: 0x119e,
  KERNEL_WORK_GROUP_SIZE: 0x11b0,
  KERNEL_COMPILE_WORK_GROUP_SIZE: 0x11b1,
} as const;

export const installAdvice = "install the GPU's OpenCL driver and an ICD loader (apt install ocl-icd-libopencl1)";

export function openApi(): Api {
  const names: Partial<Record<NodeJS.Platform, string[]>> = {
    win32: ['OpenCL.dll'],
    darwin: ['/System/Library/Frameworks/OpenCL.framework/OpenCL'],
  };
  const library = openLibrary(names[globalThis.process?.platform] ?? ['libOpenCL.so.1', 'libOpenCL.so'], installAdvice);
  return releasingAtEnd(bind(library, prototypes), {
    createContext: 'releaseContext',
    createCommandQueue: 'releaseCommandQueue',
    createBuffer: 'releaseMemObject',
    createProgramWithSource: 'releaseProgram',
    createProgramWithBinary: 'releaseProgram',
    createKernel: 'releaseKernel',
  });
}

export function describeFailure(call: string, status: number): string {
  const name = Object.entries(statuses).find(([, value]) => value === status)?.[0];
  return `${call} gave ${name ? `CL_${name}` : `error ${status}`}`;
}

/** The answer of a `clGet…Info` call, of whatever length, or the status with which it failed. */
export function answerOf(
  query: (bytes: number, value: Uint8Array | null, bytesNeeded: BigUint64Array | null) => number,
): Uint8Array | number {
  const bytesNeeded = new BigUint64Array(1);
  const sized = query(0, null, bytesNeeded);
  if (sized !== statuses.SUCCESS) return sized;
  const value = new Uint8Array(Number(bytesNeeded[0]));
  const status = value.length > 0 ? query(value.length, value, null) : statuses.SUCCESS;
  return status === statuses.SUCCESS ? value : status;
}
