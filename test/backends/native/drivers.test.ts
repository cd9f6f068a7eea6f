// What the cuda and opencl devices promise beyond the meaning of kernels.
import { spawnSync } from 'node:child_process';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { chunkBytes, stagedFromBytes } from '../../../src/backends/native/staging.ts';
import { DeviceError, OutOfMemoryError } from '../../../src/core/errors.ts';
import { Builder } from '../../../src/kernel/builder.ts';
import { testDevices } from '../../support/backends.ts';
import { applyMaths } from '../../support/maths-accuracy.ts';
import { paddedBytes, runKernel } from '../../support/run-kernel.ts';
import { addScalar, checkWorks } from './probe.ts';

const urlOf = (path: string) => JSON.stringify(new URL(path, import.meta.url));

function runScript(script: string, variables: Record<string, string> = {}) {
  const flags = ['--import', import.meta.resolve('tsx'), '--input-type=module', '-e', script];
  const options = { encoding: 'utf8', timeout: 120_000, env: { ...process.env, ...variables } } as const;
  const { status, stdout, stderr } = spawnSync(process.execPath, flags, options);
  return { status, stdout, stderr };
}

test('a back end without a device prints nothing, and gives the reason', () => {
  const script = `
    import { cudaBackend } from ${urlOf('../../../src/backends/cuda/backend.ts')};
    try { cudaBackend.adapters(); } catch (error) { process.stdout.write(String(error)); }`;
  const { status, stdout, stderr } = runScript(script, { CUDA_VISIBLE_DEVICES: '-1' });
  assert.equal([status, stderr], [0, '']);
  assert.match(stdout, /^DeviceError: cuda: .*(NVIDIA's driver|CUDA_VISIBLE_DEVICES|use opencl|npm install koffi)/);
});

for (const { backend, device } of testDevices.filter((open) => ['cuda', 'opencl'].includes(open.backend))) {
  test(`${backend}: a product is fused with a sum only by mad`, async () => {
    const k = new Builder();
    const [x, y, sameX, sameY] = [0, 1, 2, 3].map(() => k.scalar('float32'));
    k.store(k.buffer('float32', true), k.id('global'), x.mul(y).sub(sameX.mul(sameY)));
    const scalars = [0.1, 300.7, 0.1, 300.7].map(Math.fround);
    const [[difference]] = await runKernel(device, k.finish(1), { buffers: [1], scalars, groups: 1 });
    assert.is(difference, 0);
  });

  test(`${backend}: scalars of mixed widths reach the kernel, as many as the limit`, async () => {
    const { dtypes, maxScalars } = device.limits;
    const wide = dtypes.includes('float64') ? 'float64' : 'float32';
    const types = Array.from({ length: maxScalars }, (_, i) => (['int32', wide, 'float32', 'uint32'] as const)[i % 4]);
    const scalars = types.map((dtype, i) =>
      dtype === 'uint32' ? 2 ** 31 + 256 * i : dtype === 'int32' ? -i - 1 : i / 8,
    );
    const k = new Builder();
    const output = k.buffer(wide, true);
    types.forEach((dtype, i) => k.store(output, k.literal('int32', i), k.scalar(dtype).convert(wide)));
    const [actual] = await runKernel(device, k.finish(1), { buffers: [maxScalars], scalars, groups: 1 });
    assert.equal([...actual], scalars);
    k.scalar('int32');
    assert.throws(() => device.compile(k.finish(1)), /scalars.*split the kernel/);
  });

  test(`${backend}: the largest group runs with all the local memory, and a larger one is refused`, async () => {
    const { maxGroupSize, localBytes } = device.limits;
    const k = new Builder();
    const [output, tile, item] = [k.buffer('int32', true), k.local('int32', localBytes / 4), k.id('local')];
    k.store(tile, item.neg().add(localBytes / 4 - 1), item);
    k.barrier();
    k.store(output, item, k.load(tile, item.add(localBytes / 4 - maxGroupSize)));
    const [actual] = await runKernel(device, k.finish(maxGroupSize), { buffers: [maxGroupSize], groups: 1 });
    assert.equal(
      [...actual],
      Array.from({ length: maxGroupSize }, (_, i) => maxGroupSize - 1 - i),
    );
    assert.throws(() => device.compile(addScalar(2 * maxGroupSize)), /smaller group size/);
  });

  if (device.limits.dtypes.includes('float64')) {
    test(`${backend}: float64 functions do not overflow before their results do`, async () => {
      const rows = [
        ['exp', 709.7827128933836],
        ['expm1', 709.7827128933836],
        ['sinh', 710.4758],
        ['cosh', -710.4758],
      ] as const;
      for (const [name, x] of rows) {
        const [actual] = await applyMaths(device, name, 'float64', [[x]]);
        assert.ok(Math.abs(actual / Math[name](x) - 1) < 2 ** -50, `${name}(${x}) gave ${actual}`);
      }
    });
  }

  test(`${backend}: transfers of every route keep their order among launches`, () => {
    const program = device.compile(addScalar(32));
    for (const length of [32, 2 ** 15, (stagedFromBytes + chunkBytes / 2) / 4]) {
      const [a, b] = [device.allocate(paddedBytes(4 * length)), device.allocate(paddedBytes(4 * length))];
      const data = new Int32Array(length).map((_, i) => 3 * i);
      device.upload(a, data);
      device.launch(program, [a, b], [7], length / 32, length);
      device.upload(a, data.fill(-1));
      device.free(a);
      const actual = new Int32Array(length - 5);
      void device.download(b, actual, 20);
      assert.is(
        actual.findIndex((x, i) => x !== 3 * (i + 5) + 7),
        -1,
        `${length} elements`,
      );
      device.free(b);
    }
    device.release(program);
  });

  test(`${backend}: the device works after running out of memory`, () => {
    assert.throws(
      () => device.allocate(2 ** 45),
      (error: Error) => error instanceof OutOfMemoryError,
    );
    checkWorks(device);
  });

  test(`${backend}: a failed compile gives the log, and the device works after it`, () => {
    const k = new Builder();
    const output = k.buffer('int32', true);
    k.store(output, k.id('global'), k.load(output, k.id('global')).add(1));
    const kernel = k.finish(1);
    const body = [...kernel.body, ...kernel.body];
    const hasLog = (error: Error) =>
      error instanceof DeviceError && /does not compile[^]*(redefinition|already been declared)/.test(error.message);
    assert.throws(() => device.compile({ ...kernel, body }), hasLog);
    checkWorks(device);
  });

  test(`${backend}: a script with work in flight exits by itself, in silence`, () => {
    const script = `
      import { ${backend}Backend as backend } from ${urlOf(`../../../src/backends/${backend}/backend.ts`)};
      import { addScalar } from ${urlOf('./probe.ts')};
      const device = backend.adapters()[0].open();
      const program = device.compile(addScalar(16));
      const buffers = [device.allocate(2 ** 22), device.allocate(2 ** 22)];
      for (let n = 0; n < 50; n++) device.launch(program, buffers, [n], 2 ** 16, 2 ** 20);`;
    for (const ending of ['', 'process.exit();']) {
      assert.equal(runScript(script + ending), { status: 0, stdout: '', stderr: '' });
    }
  });
}

test.run();
