import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { describeRenderer } from '../../src/backends/webgl/context.ts';
import { findHeadlessContext } from '../../src/backends/webgl/headless.ts';
import { WebGlDevice } from '../../src/backends/webgl/device.ts';
import { DeviceError, OutOfMemoryError } from '../../src/core/errors.ts';
import { testDevices } from '../support/backends.ts';
import { bufferOf, invalidKernel, mapKernel, read, runMap, runScript, thrownBy } from './shader-kernels.ts';

const shared = testDevices.find(({ backend }) => backend === 'webgl')?.device;
const doubling = () => mapKernel('int32', 1, (_, x) => x.mul(2));

test('a renderer string gives the device, its maker and whether it is software', () => {
  // prettier-ignore
  const rows = [
    ['ANGLE (Mesa/X.org, llvmpipe (LLVM 15.0.6 256 bits), OpenGL 4.5)', 'llvmpipe (LLVM 15.0.6 256 bits)', 'Mesa/X.org', true],
    ['ANGLE (Google, Vulkan 1.3.0 (SwiftShader Device (Subzero) (0x0000C0DE)), SwiftShader driver)', 'SwiftShader Device (Subzero)', 'Google', true],
    ['ANGLE (NVIDIA, Vulkan 1.3.277 (NVIDIA NVIDIA H100 80GB HBM3 (0x00002330)), NVIDIA)', 'NVIDIA H100 80GB HBM3', 'NVIDIA', false],
    ['ANGLE (Apple, ANGLE Metal Renderer: Apple M1, Unspecified Version)', 'Apple M1', 'Apple', false],
    ['Mali-G78', 'Mali-G78', 'as told', false],
  ] as const;
  for (const [renderer, name, vendor, software] of rows) {
    const expected = { backend: 'webgl', name, vendor, type: 'gpu', software };
    assert.equal(describeRenderer({ renderer, vendor: 'as told' }), expected);
  }
});

if (process.platform === 'linux') {
  test('with no display, or a dead one, it prints nothing and gives the way out', () => {
    const script = `
      import { webglBackend } from './src/backends/webgl/backend.ts';
      try { webglBackend.adapters(); } catch (error) { console.log(error.name, error.message); }`;
    for (const DISPLAY of [undefined, '/no-such-display']) {
      const { stdout, stderr, status } = runScript(script, { DISPLAY, ANGLE_DEFAULT_PLATFORM: undefined });
      assert.match(stdout, /^DeviceError webgl: .*(xvfb-run|npm install gl).*\n$/);
      assert.equal([stderr, status], ['', 0]);
    }
  });
}

/** A device on a context of its own, whose GL calls a test can count and whose errors it can add to. */
async function watchedDevice() {
  const { WebGL2Kernel } = await import('../../src/backends/webgl/gpu-js.ts');
  const context = findHeadlessContext().create();
  const errors: number[] = [];
  const calls: [name: string, ...operands: unknown[]][] = [];
  const gl = new Proxy(context.gl, {
    get(target, name: string) {
      const member = Reflect.get(target, name);
      if (typeof member !== 'function') return member;
      return (...operands: unknown[]) => {
        calls.push([name, ...operands]);
        return (name === 'getError' && errors.shift()) || member(...operands);
      };
    },
  });
  return { device: new WebGlDevice(shared!.description, { ...context, gl }, WebGL2Kernel), errors, calls };
}

if (shared) {
  test('opening is synchronous and silent, and leaves no global behind', () => {
    const { stdout, stderr, status } = runScript(`
      import { webglBackend } from './src/backends/webgl/backend.ts';
      const before = Object.getOwnPropertyNames(globalThis);
      const { limits } = webglBackend.adapters()[0].open();
      console.log(limits.model, Object.getOwnPropertyNames(globalThis).filter((name) => !before.includes(name)));`);
    assert.equal([stdout, stderr, status], ['map []\n', '', 0]);
  });

  test('a failed compile throws the log, and the next kernel runs', async () => {
    const error = await thrownBy(() => shared.compile(invalidKernel()));
    assert.instance(error, DeviceError);
    assert.match(error.message, /did not compile.*ERROR: 0:\d+/s);
    assert.equal(await runMap(shared, doubling(), Int32Array.of(1, 2, 3)), Int32Array.of(2, 4, 6));
  });

  test('a launch makes no GL object, and a short launch or download touches little of a large buffer', async () => {
    const { device, calls } = await watchedDevice();
    const program = device.compile(doubling());
    const buffers = [bufferOf(device, new Int32Array(2 ** 20).fill(3)), device.allocate(2 ** 22)] as never[];
    calls.length = 0;
    device.launch(program, buffers, [], 2, 8);
    assert.equal(await read(device, buffers[1], 'int32', 5), [6, 6, 6, 6, 6]);
    const rectangles = (call: string) => calls.filter(([name]) => name === call).map((entry) => entry.slice(1, 5));
    assert.equal(
      calls.filter(([name]) => name.startsWith('create')),
      [],
    );
    assert.equal([rectangles('scissor'), rectangles('readPixels')], [[[0, 0, 2, 1]], [[0, 0, 2, 1]]]);
  });

  test('running out of memory is survived, and a lost context fails every later call', async () => {
    const [outOfMemory, contextLost] = [0x0505, 0x0507];
    const { device, errors } = await watchedDevice();
    assert.instance(await thrownBy(() => device.allocate(device.limits.maxBufferBytes + 128)), OutOfMemoryError);
    errors.push(outOfMemory);
    assert.instance(await thrownBy(() => device.allocate(128)), OutOfMemoryError);
    assert.equal(await runMap(device, doubling(), Int32Array.of(4)), Int32Array.of(8));

    const program = device.compile(doubling());
    const buffers = [device.allocate(128), device.allocate(128)];
    errors.push(outOfMemory, contextLost);
    for (const call of [
      () => device.launch(program, buffers, [], 1, 4),
      () => device.download(buffers[1], new Int32Array(1), 0),
      () => device.upload(buffers[0], new Int32Array(1)),
      () => device.allocate(128),
      () => device.compile(doubling()),
      () => device.synchronize(),
    ]) {
      assert.match(String(await thrownBy(call)), 'DeviceError: webgl: the context was lost');
    }
  });
}

test.run();
