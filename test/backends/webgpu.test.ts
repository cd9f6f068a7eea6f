import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { WebGpuDevice } from '../../src/backends/webgpu/device.ts';
import { renderWgsl } from '../../src/backends/webgpu/wgsl.ts';
import { DeviceError, OutOfMemoryError } from '../../src/core/errors.ts';
import { Builder } from '../../src/kernel/builder.ts';
import { testDevices } from '../support/backends.ts';
import { bufferOf, invalidKernel, mapKernel, read, runMap, runScript, thrownBy } from './shader-kernels.ts';

const shared = testDevices.find(({ backend }) => backend === 'webgpu')?.device;
const doubling = () => mapKernel('float32', 1, (_, x) => x.mul(2));
const gpuNamed = (name: string) => ({ backend: 'webgpu', name, vendor: '', type: 'gpu', software: false }) as const;

test('a value is hidden from the compiler by a product only where integers multiply fast', () => {
  const operatorOn = (name: string) =>
    /fn opaque[^]*?\(x\) (.)/.exec(
      renderWgsl(
        mapKernel('float32', 1, (_, x) => x.mul(x).add(x)),
        true,
        gpuNamed(name),
      ),
    )?.[1];
  assert.equal(['NVIDIA H100', 'NVIDIA GeForce GTX 1080', 'AMD Radeon RX 6800'].map(operatorOn), ['*', '^', '^']);
});

test('aligned accesses make an array of vectors, unless a store to one lane could race', () => {
  const k = new Builder();
  const [vectors, scalars, mixed] = [k.buffer('float32', false), k.buffer('float32', false), k.buffer('float32', true)];
  const index = k.id('global').mul(8);
  k.store(mixed, index, k.load(vectors, index, 4, true), true);
  k.store(mixed, index.add(4), k.load(scalars, index).add(k.load(vectors, index)));
  const elements = (laneStores: boolean) =>
    Array.from(
      renderWgsl(k.finish(1), laneStores, gpuNamed('AMD Radeon RX 6800')).matchAll(/buffer\d: array<(.*)>;/g),
      (match) => match[1],
    );
  assert.equal(elements(true), ['vec4<f32>', 'f32', 'vec4<f32>']);
  assert.equal(elements(false), ['vec4<f32>', 'f32', 'f32']);
});

if (process.platform === 'linux') {
  test('with no Vulkan driver it prints nothing and gives the way out', () => {
    const script = `
      import { webgpuBackend } from './src/backends/webgpu/backend.ts';
      try { await webgpuBackend.adapters(); } catch (error) { console.log(error.name, error.message); }`;
    const { stdout, stderr, status } = runScript(script, { VK_DRIVER_FILES: '/no-such-driver.json' });
    assert.match(stdout, /^DeviceError webgpu: .*install.*\n$/);
    assert.equal([stderr, status], ['', 0]);
  });
}

const instances: GPU[] = [];

/** A device of its own, with the WebGPU device under it. */
async function exposedDevice(): Promise<{ device: WebGpuDevice; handle: GPUDevice }> {
  const { create } = await import('webgpu');
  instances.push(create([]));
  const adapter = (await instances.at(-1)!.requestAdapter())!;
  let handle!: GPUDevice;
  const requestDevice = async (descriptor: GPUDeviceDescriptor) => (handle = await adapter.requestDevice(descriptor));
  const device = await WebGpuDevice.open(
    shared!.description,
    { limits: adapter.limits, requestDevice } as never,
    false,
  );
  return { device, handle };
}

if (shared) {
  test('a script exits by itself, but only after the download that it awaits, and prints no failure', () => {
    const { stdout, stderr, status } = runScript(`
      import { webgpuBackend } from './src/backends/webgpu/backend.ts';
      import { bufferOf, invalidKernel, mapKernel, runMap } from './test/backends/shader-kernels.ts';
      const device = await (await webgpuBackend.adapters())[0].open();
      const kernel = mapKernel('int32', 1, (_, x) => x.add(1));
      runMap(device, kernel, Int32Array.of(41)).then(([value]) => {
        console.log(value);
        const buffers = [bufferOf(device, Int32Array.of(1)), device.allocate(128)];
        for (const unread of [kernel, invalidKernel()]) device.launch(device.compile(unread), buffers, [], 1, 4);
      });`);
    assert.equal([stdout, stderr, status], ['42\n', '', 0]);
  });

  test('more groups than one dimension holds run once each, and no others', async () => {
    const groups = 65_537;
    const program = shared.compile(mapKernel('int32', 0, (k) => k.id('group')));
    const buffer = bufferOf(shared, new Int32Array(4 * (groups + 8)).fill(-1));
    shared.launch(program, [buffer], [], groups, groups);
    const values = await read(shared, buffer, 'int32', 4 * (groups + 8));
    assert.is(
      values.findIndex((value, i) => value !== (i >> 2 < groups ? i >> 2 : -1)),
      -1,
    );
    shared.free(buffer);
  });

  test('literals that overflow together do not fail the compile', async () => {
    const integers = mapKernel('uint32', 1, (k) =>
      k
        .literal('uint32', 2 ** 32 - 1)
        .shiftLeft(31)
        .sub(2 ** 31 + 1),
    );
    assert.is((await runMap(shared, integers, Uint32Array.of(0)))[0], 2 ** 32 - 1);
    const floats = mapKernel('float32', 1, (k) => k.literal('float32', 1e30).mul(1e30));
    assert.is((await runMap(shared, floats, Float32Array.of(0)))[0], Infinity);
  });

  test('a failed compile fails what depends on it, and nothing else', async () => {
    const { device } = await exposedDevice();
    const [good, bad] = [device.compile(doubling()), device.compile(invalidKernel())];
    const [input, broken, dependent, unrelated] = [1, 2, 3, 4].map((x) =>
      bufferOf(device, Float32Array.of(x)),
    ) as never[];
    for (const round of ['before the failure is known', 'after']) {
      device.launch(bad, [input, broken], [], 1, 4);
      device.launch(good, [broken, dependent], [], 1, 4);
      device.launch(good, [input, unrelated], [], 1, 4);
      assert.equal(await read(device, unrelated, 'float32', 1), [2], round);
      for (const buffer of [broken, dependent]) {
        const error = await thrownBy(() => read(device, buffer, 'float32', 1));
        assert.match(String(error), /^DeviceError: webgpu: compiling a kernel failed.*no matching overload/s, round);
      }
    }
    device.discard(dependent);
    device.launch(good, [unrelated, dependent], [], 1, 4);
    assert.equal(await read(device, dependent, 'float32', 1), [4]);
    await device.synchronize();
  });

  test('a failed allocation is an OutOfMemoryError, once from synchronize, and the buffer can be used again', async () => {
    const { device, handle } = await exposedDevice();
    assert.instance(await thrownBy(() => device.allocate(device.limits.maxBufferBytes + 128)), OutOfMemoryError);
    const program = device.compile(doubling());
    const input = bufferOf(device, Float32Array.of(3)) as never;

    // The scope that closes first after the allocation is the one for memory.
    handle.popErrorScope = () => {
      Reflect.deleteProperty(handle, 'popErrorScope');
      return handle.popErrorScope().then(() => ({ message: 'no memory' }));
    };
    const output = device.allocate(128);
    device.launch(program, [input, output], [], 1, 4);
    assert.instance(await thrownBy(() => device.synchronize()), OutOfMemoryError);
    await device.synchronize();
    assert.instance(await thrownBy(() => read(device, output, 'float32', 1)), OutOfMemoryError);

    device.discard(output);
    device.launch(program, [input, output], [], 1, 4);
    assert.equal(await read(device, output, 'float32', 1), [6]);
  });

  test('a long synchronous loop submits in batches as it goes, and reuses its bind groups', async () => {
    const { device, handle } = await exposedDevice();
    const program = device.compile(mapKernel('int32', 1, (_, x) => x.add(1)));
    const buffers = [bufferOf(device, Int32Array.of(0)), device.allocate(128)] as never[];
    const counts = { createBindGroup: 0, createCommandEncoder: 0 };
    for (const name of ['createBindGroup', 'createCommandEncoder'] as const) {
      const create = handle[name].bind(handle) as (...operands: unknown[]) => never;
      handle[name] = (...operands: unknown[]) => (counts[name]++, create(...operands));
    }
    for (let i = 0; i < 10_000; i++) device.launch(program, [buffers[i % 2], buffers[1 - (i % 2)]], [], 1, 4);
    assert.is(counts.createBindGroup, 2);
    assert.ok(
      counts.createCommandEncoder > 40 && counts.createCommandEncoder < 400,
      `${counts.createCommandEncoder} submits`,
    );
    assert.equal(await read(device, buffers[0], 'int32', 1), [10_000]);
  });

  test('a lost device fails the download under way and every later call', async () => {
    const { device, handle } = await exposedDevice();
    const buffer = bufferOf(device, Float32Array.of(1)) as never;
    const underWay = thrownBy(() => read(device, buffer, 'float32', 1));
    handle.destroy();
    assert.instance(await underWay, DeviceError);
    await handle.lost;
    for (const call of [
      () => device.allocate(128),
      () => read(device, buffer, 'float32', 1),
      () => device.synchronize(),
    ]) {
      assert.match(String(await thrownBy(call)), 'DeviceError: webgpu: the device was lost');
    }
  });
}

test.run();
