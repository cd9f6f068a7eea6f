import { DeviceError, messageOf } from '../../core/errors.ts';
import type { Adapter, Backend } from '../device.ts';
import { textOf } from '../native/library.ts';
import { CudaDevice, type Gpu } from './device.ts';
import { type Driver, describeFailure, deviceAttributes, openDriver, results } from './driver.ts';
import { findCompiler } from './nvrtc.ts';

/** NVIDIA's GPUs through the driver API, in the driver's order. A GPU that no installed NVRTC serves is left out. */
export const cudaBackend: Backend = {
  language: 'cuda',
  adapters() {
    try {
      return adaptersOf(openDriver());
    } catch (thrown) {
      throw new DeviceError(`cuda: ${messageOf(thrown)}`, { cause: thrown });
    }
  },
};

function adaptersOf(driver: Driver): Adapter[] {
  const count = integer(driver, 'cuDeviceGetCount', (value) => driver.deviceGetCount(value));
  const adapters: Adapter[] = [];
  let refusal: unknown;
  for (let ordinal = 0; ordinal < count; ordinal++) {
    try {
      const gpu = describeGpu(driver, ordinal);
      const compiler = findCompiler(gpu.driverVersion, gpu.architecture);
      adapters.push({ description: gpu.description, open: () => new CudaDevice(driver, gpu, compiler) });
    } catch (thrown) {
      refusal ??= thrown;
    }
  }
  if (adapters.length > 0) return adapters;
  throw refusal ?? new DeviceError('the driver lists no GPU: see that CUDA_VISIBLE_DEVICES does not hide it');
}

function describeGpu(driver: Driver, ordinal: number): Gpu {
  const version = integer(driver, 'cuDriverGetVersion', (value) => driver.driverGetVersion(value));
  const handle = integer(driver, 'cuDeviceGet', (value) => driver.deviceGet(value, ordinal));
  const attribute = (name: keyof typeof deviceAttributes): number =>
    integer(driver, 'cuDeviceGetAttribute', (value) =>
      driver.deviceGetAttribute(value, deviceAttributes[name], handle),
    );
  const name = new Uint8Array(256);
  check(driver, 'cuDeviceGetName', driver.deviceGetName(name, name.length, handle));
  const memory = new BigUint64Array(1);
  check(driver, 'cuDeviceTotalMem', driver.deviceTotalMem(memory, handle));
  const architecture = 10 * attribute('major') + attribute('minor');
  return {
    handle,
    description: {
      backend: 'cuda',
      name: textOf(name),
      vendor: 'NVIDIA',
      architecture: `sm_${architecture}`,
      type: 'gpu',
      software: false,
    },
    architecture,
    driverVersion: { major: Math.floor(version / 1000), minor: Math.floor((version % 1000) / 10) },
    maxGroupSize: attribute('maxThreadsPerBlock'),
    localBytes: attribute('maxSharedMemoryPerBlock'),
    memoryBytes: Number(memory[0]),
  };
}

function integer(driver: Driver, call: string, query: (value: Int32Array) => number): number {
  const value = new Int32Array(1);
  check(driver, call, query(value));
  return value[0];
}

function check(driver: Driver, call: string, result: number): void {
  if (result !== results.success) throw new DeviceError(describeFailure(driver, call, result));
}
