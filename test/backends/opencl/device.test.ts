// The real driver, with single calls made to fail or counted.
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { chunkBytes, stagedFromBytes } from '../../../src/backends/native/staging.ts';
import { type Api, openApi, statuses } from '../../../src/backends/opencl/api.ts';
import { OpenclDevice } from '../../../src/backends/opencl/device.ts';
import { type Traits, surveyDevices } from '../../../src/backends/opencl/survey.ts';
import { DeviceError, OutOfMemoryError } from '../../../src/core/errors.ts';
import { Builder } from '../../../src/kernel/builder.ts';
import { testDevices } from '../../support/backends.ts';
import { runKernel } from '../../support/run-kernel.ts';
import { addScalar, checkWorks } from '../native/probe.ts';
import { cachedFiles, inSandbox } from '../native/sandbox.ts';

function open(changes: Partial<Traits> = {}) {
  const real = openApi();
  const api: { -readonly [Name in keyof Api]: Api[Name] } = { ...real };
  const device = new OpenclDevice(api, { ...surveyDevices(real)[0], ...changes });
  const failOnce = (
    name: 'enqueueMigrateMemObjects' | 'enqueueNDRangeKernel' | 'enqueueReadBuffer',
    status: number,
  ) => {
    api[name] = () => ((api[name] = real[name]), status);
  };
  return { real, api, device, failOnce };
}

const isLoss = (error: Error) => error instanceof DeviceError && /is lost.*CL_OUT_OF_RESOURCES/.test(error.message);
const isOutOfMemory = (error: Error) => error instanceof OutOfMemoryError;

if (testDevices.some(({ backend }) => backend === 'opencl')) {
  test('a second device takes its kernels from the disk, and from source if the driver refuses them', () =>
    inSandbox((folder) => {
      const sourcesCompiled = (changes: Partial<Traits>, refuse = false) => {
        const { real, api, device } = open({ pocl: false, ...changes });
        let count = 0;
        api.createProgramWithSource = (...given) => (count++, real.createProgramWithSource(...given));
        if (refuse) api.createProgramWithBinary = () => null;
        checkWorks(device);
        return count;
      };
      assert.equal([sourcesCompiled({}), sourcesCompiled({}), sourcesCompiled({}, true)], [1, 0, 1]);
      assert.is(sourcesCompiled({ versions: ['a later driver'] }), 1);
      assert.is(cachedFiles(folder).length, 2);
    }));

  test('a device with memory of its own moves large arrays in chunks, or whole if nothing can be pinned', () => {
    for (const pins of [true, false]) {
      const { real, api, device } = open({ unifiedMemory: false });
      let writes = 0;
      api.enqueueWriteBuffer = (...given) => (writes++, real.enqueueWriteBuffer(...given));
      if (!pins) api.enqueueMapBuffer = () => null;
      checkWorks(device, (stagedFromBytes + 1.5 * chunkBytes) / 4);
      assert.is(writes, pins ? stagedFromBytes / chunkBytes + 2 : 1);
    }
  });

  test('memory that runs out late is an OutOfMemoryError, and the device works after it', () => {
    const { device, failOnce } = open();
    for (const status of [statuses.MEM_OBJECT_ALLOCATION_FAILURE, statuses.OUT_OF_RESOURCES]) {
      failOnce('enqueueMigrateMemObjects', status);
      assert.throws(() => device.allocate(128), isOutOfMemory);
    }
    failOnce('enqueueNDRangeKernel', statuses.MEM_OBJECT_ALLOCATION_FAILURE);
    assert.throws(() => checkWorks(device), isOutOfMemory);
    checkWorks(device);
  });

  test('after a failed wait nothing is read or run again, though freeing is harmless', () => {
    const { device, failOnce } = open();
    const [program, buffer, data] = [device.compile(addScalar(32)), device.allocate(128), new Int32Array(32)];
    device.synchronize();
    failOnce('enqueueReadBuffer', statuses.OUT_OF_RESOURCES);
    assert.throws(() => device.download(buffer, data, 0), isLoss);
    assert.throws(() => device.download(buffer, data, 0), isLoss);
    assert.throws(() => device.upload(buffer, data), isLoss);
    assert.throws(() => device.allocate(128), isLoss);
    assert.throws(() => device.compile(addScalar(32)), isLoss);
    assert.throws(() => device.launch(program, [buffer, buffer], [1], 1, 1), isLoss);
    assert.throws(() => device.synchronize(), isLoss);
    device.free(buffer);
    device.release(program);
  });

  test('a kernel that was compiled for smaller groups than its own is refused', () => {
    const { api, device } = open({ nvidia: false });
    api.getKernelWorkGroupInfo = (...given) => (((given[4] as BigUint64Array)[0] = 16n), statuses.SUCCESS);
    assert.throws(() => device.compile(addScalar(32)), /groups of 32 items.*at most 16/);
  });

  test('a device without float64 emulates it, and does not enable it', async () => {
    const { device } = open({ float64: false });
    assert.ok(device.limits.emulated?.includes('float64'));
    const k = new Builder();
    const [input, output, item] = [k.buffer('float64', false), k.buffer('float64', true), k.id('global')];
    k.store(output, item, k.maths('exp2', k.load(input, item)).div(k.scalar('float64')));
    const kernel = k.finish(1);
    assert.not.match(device.render(kernel), /fp64|double/);
    const launch = { buffers: [Float64Array.of(0, 900, -1070), 3], scalars: [3], groups: 3 };
    assert.equal(await runKernel(device, kernel, launch), [Float64Array.of(1 / 3, 2 ** 900 / 3, 2 ** -1070 / 3)]);
    checkWorks(device);
  });

  test('no platform, or only broken ones, is a DeviceError with the way out', () => {
    const api = openApi();
    const absent = { ...api, getPlatformIDs: () => statuses.PLATFORM_NOT_FOUND_KHR };
    assert.throws(() => surveyDevices(absent), /no driver offers a device: install/);
    const broken = { ...api, getDeviceIDs: () => statuses.OUT_OF_HOST_MEMORY };
    assert.throws(() => surveyDevices(broken), /clGetDeviceIDs gave CL_OUT_OF_HOST_MEMORY.*: install/);
  });
} else {
  console.log('skipped: the tests of the OpenCL driver, which is absent');
}

test.run();
