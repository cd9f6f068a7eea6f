// Lists the devices of every platform, with what each can do.
import { DeviceError, messageOf } from '../../core/errors.ts';
import type { DeviceDescription } from '../../database/identity.ts';
import { type Pointer, textOf } from '../native/library.ts';
import { type Api, answerOf, constants, describeFailure, installAdvice, statuses } from './api.ts';

/** What the driver says of a device before it is opened. */
export interface Traits {
  readonly platform: Pointer;
  readonly device: Pointer;
  readonly description: DeviceDescription;
  /** Of the platform, the device and the driver, which holds the compiler. */
  readonly versions: readonly string[];
  /** Drivers whose habits need allowing for. */
  readonly nvidia: boolean;
  readonly pocl: boolean;
  readonly float64: boolean;
  readonly fusedMultiplyAdd: boolean;
  /** Whether float32 division and square root can be correctly rounded. */
  readonly roundsCorrectly: boolean;
  /** Whether the device's memory is the host's. */
  readonly unifiedMemory: boolean;
  readonly parameterBytes: number;
  readonly maxGroupSize: number;
  readonly localBytes: number;
  readonly maxBufferBytes: number;
  readonly memoryBytes: number;
}

/** At least one device: GPUs with memory of their own, then other GPUs, CPUs and accelerators. A broken platform hides no other. */
export function surveyDevices(api: Api): Traits[] {
  const refusals: string[] = [];
  const attempt = <T>(action: () => T[]): T[] => {
    try {
      return action();
    } catch (thrown) {
      refusals.push(messageOf(thrown));
      return [];
    }
  };
  const devices = handles('clGetPlatformIDs', api.getPlatformIDs).flatMap((platform) =>
    attempt(() =>
      handles('clGetDeviceIDs', (...list) => api.getDeviceIDs(platform, constants.DEVICE_TYPE_ALL, ...list)),
    ).flatMap((device) => attempt(() => [traitsOf(api, platform, device)])),
  );
  if (devices.length === 0) {
    const problem = refusals.length > 0 ? `no device is usable (${refusals.join('; ')})` : 'no driver offers a device';
    throw new DeviceError(`${problem}: ${installAdvice}`);
  }
  const rank = ({ description, unifiedMemory }: Traits): number =>
    ({ gpu: Number(unifiedMemory), cpu: 2, accelerator: 3 })[description.type];
  return devices.sort((a, b) => rank(a) - rank(b));
}

function handles(
  call: string,
  list: (room: number, found: BigUint64Array | null, count: Uint32Array | null) => number,
): Pointer[] {
  const count = new Uint32Array(1);
  let status = list(0, null, count);
  if (status === statuses.PLATFORM_NOT_FOUND_KHR || status === statuses.DEVICE_NOT_FOUND) return [];
  const found = new BigUint64Array(count[0]);
  if (status === statuses.SUCCESS && found.length > 0) status = list(found.length, found, null);
  if (status !== statuses.SUCCESS) throw new DeviceError(describeFailure(call, status));
  return [...found];
}

function traitsOf(api: Api, platform: Pointer, device: Pointer): Traits {
  const ask = (name: keyof typeof constants): Uint8Array => {
    const answer = answerOf((...rest) =>
      name === 'PLATFORM_VERSION'
        ? api.getPlatformInfo(platform, constants[name], ...rest)
        : api.getDeviceInfo(device, constants[name], ...rest),
    );
    if (typeof answer === 'number') throw new DeviceError(describeFailure(`asking for CL_${name}`, answer));
    return answer;
  };
  const text = (name: keyof typeof constants): string => textOf(ask(name));
  /** An integer of 32 or 64 bits, or the first of several. */
  const integer = (name: keyof typeof constants): number => {
    const { buffer } = ask(name);
    return Number(buffer.byteLength === 4 ? new Uint32Array(buffer)[0] : new BigUint64Array(buffer)[0]);
  };

  const name = text('DEVICE_NAME');
  const version = text('DEVICE_VERSION');
  const floats = integer('DEVICE_SINGLE_FP_CONFIG');
  if (/^OpenCL 1\.[01]\b/.test(version)) throw new DeviceError(`${name} has ${version}, and 1.2 is needed`);
  if (!integer('DEVICE_AVAILABLE')) throw new DeviceError(`${name} is not available`);
  if (!integer('DEVICE_COMPILER_AVAILABLE')) throw new DeviceError(`${name} has no compiler`);
  if (!(floats & constants.FP_INF_NAN)) throw new DeviceError(`${name} has no infinities or NaN`);

  const extensions = text('DEVICE_EXTENSIONS').split(/\s+/);
  const kinds = integer('DEVICE_TYPE');
  const type = kinds & constants.DEVICE_TYPE_GPU ? 'gpu' : kinds & constants.DEVICE_TYPE_CPU ? 'cpu' : 'accelerator';
  const software = type === 'cpu';
  const nvidia = extensions.includes('cl_nv_device_attribute_query');
  // AMD's driver names a device after its architecture, as in `gfx90a:sramecc+:xnack-`.
  const architecture = nvidia
    ? `sm_${integer('DEVICE_COMPUTE_CAPABILITY_MAJOR_NV')}${integer('DEVICE_COMPUTE_CAPABILITY_MINOR_NV')}`
    : /\bgfx[0-9a-f]+/.exec(name)?.[0];
  return {
    platform,
    device,
    description: {
      backend: 'opencl',
      name,
      vendor: text('DEVICE_VENDOR'),
      ...(architecture && { architecture }),
      type,
      software,
    },
    versions: [text('PLATFORM_VERSION'), version, text('DRIVER_VERSION')],
    nvidia,
    pocl: /pocl/i.test(text('PLATFORM_VERSION')),
    float64: extensions.includes('cl_khr_fp64'),
    fusedMultiplyAdd: (floats & constants.FP_FMA) !== 0,
    roundsCorrectly: (floats & constants.FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) !== 0,
    unifiedMemory: software || integer('DEVICE_HOST_UNIFIED_MEMORY') !== 0,
    parameterBytes: integer('DEVICE_MAX_PARAMETER_SIZE'),
    maxGroupSize: Math.min(integer('DEVICE_MAX_WORK_GROUP_SIZE'), integer('DEVICE_MAX_WORK_ITEM_SIZES')),
    // NVIDIA's compiler takes a few bytes of local memory for itself.
    localBytes: integer('DEVICE_LOCAL_MEM_SIZE') - (nvidia ? 128 : 0),
    maxBufferBytes: integer('DEVICE_MAX_MEM_ALLOC_SIZE'),
    memoryBytes: integer('DEVICE_GLOBAL_MEM_SIZE'),
  };
}
