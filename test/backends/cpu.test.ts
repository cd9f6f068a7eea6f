// What is particular to the cpu back end: its memory, and scalar functions run on many lanes at once.
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { CpuDevice } from '../../src/backends/cpu/driver.ts';
import { type Extent, Heap } from '../../src/backends/cpu/heap.ts';
import { assemble } from '../../src/backends/cpu/module.ts';
import { cgroupQuota, describeProcessor } from '../../src/backends/cpu/processor.ts';
import { createStorage } from '../../src/core/dtype.ts';
import { DeviceError, OutOfMemoryError } from '../../src/core/errors.ts';
import { Builder } from '../../src/kernel/builder.ts';
import type { Kernel, MathsFunction } from '../../src/kernel/ir.ts';
import type { Value } from '../../src/kernel/value.ts';
import { runKernel } from '../support/run-kernel.ts';
import { seeded } from '../support/seeded.ts';

const openDevice = () => new CpuDevice(describeProcessor());
const device = openDevice();
const GiB = 2 ** 30;

function mapKernel(dtype: 'float32' | 'float64', lanes: number, body: (a: Value, b: Value) => Value): Kernel {
  const k = new Builder();
  const [a, b, output] = [k.buffer(dtype, false), k.buffer(dtype, false), k.buffer(dtype, true)];
  const index = k.id('global').mul(lanes);
  k.store(output, index, body(k.load(a, index, lanes), k.load(b, index, lanes)));
  return k.finish(1);
}

const references: [MathsFunction, (...operands: number[]) => number][] = [
  ['exp', (x) => Math.exp(x)],
  ['log', (x) => Math.log(x)],
  ['sin', (x) => Math.sin(x)],
  ['fmod', (x, y) => x % y],
];

for (const dtype of ['float32', 'float64'] as const) {
  const ulp = dtype === 'float32' ? 2 ** -23 : 2 ** -52;
  const random = seeded(1);
  const rare = [0, NaN, Infinity, -Infinity, 1e30, -3e22, 1e-30, 1e-40, 87.5, -5];
  const draw = () => (random() < 0.2 ? rare[Math.floor(random() * rare.length)] : 10 * random());
  const [a, b] = [0, 1].map(() => createStorage(dtype, 256).map(draw));
  const run = async (lanes: number, body: (a: Value, b: Value) => Value) =>
    (await runKernel(device, mapKernel(dtype, lanes, body), { buffers: [a, b, 256], groups: 256 / lanes }))[0];

  test(`a lane of ${dtype} takes its own way through a function, whatever its neighbours do`, async () => {
    for (const [name, reference] of references) {
      const apply = (...operands: Value[]) => operands[0].builder.maths(name, ...operands.slice(0, reference.length));
      const alone = await run(1, apply);
      const expected = a.map((x, i) => reference(x, b[i]));
      alone.forEach((x, i) => {
        const isClose = Object.is(x, expected[i]) || Math.abs(x - expected[i]) <= 5 * ulp * Math.abs(expected[i]);
        assert.ok(isClose, `${name}(${a[i]}, ${b[i]}) is ${x}`);
      });
      for (const lanes of [2, 4, 8, 16]) assert.equal([...(await run(lanes, apply))], [...alone], `${name} x${lanes}`);
    }
  });

  test(`hundreds of ${dtype} functions in one kernel are calls, with the same values and bounded code`, async () => {
    const chain = (steps: number) => (x: Value, y: Value) => {
      for (let step = 0; step < steps; step++) x = x.builder.maths('sin', x.builder.maths('fmod', x.add(1), y));
      return x;
    };
    let expected = a;
    for (let step = 0; step < 150; step += 5) {
      [expected] = await runKernel(device, mapKernel(dtype, 1, chain(5)), { buffers: [expected, b, 256], groups: 256 });
    }
    assert.ok(expected.filter(Number.isFinite).length > 128);
    for (const lanes of [1, 2, 16]) assert.equal([...(await run(lanes, chain(150)))], [...expected]);
    const bytes = (steps: number) => assemble(mapKernel(dtype, 16, chain(steps)), false).code.length;
    assert.ok(bytes(150) < 3 * bytes(15));
  });
}

test('a division that is hoisted out of an empty loop does not trap on zero', async () => {
  const k = new Builder();
  const [output, count] = [k.buffer('uint32', true), k.scalar('uint32')];
  k.for(0, count.convert('int32'), 1, (i) => k.store(output, i, k.literal('uint32', 12).quotient(count)));
  const run = (n: number) =>
    runKernel(device, k.finish(1), { buffers: [Uint32Array.of(9, 9)], scalars: [n], groups: 1 });
  assert.equal(await run(0), [Uint32Array.of(9, 9)]);
  assert.equal(await run(2), [Uint32Array.of(6, 6)]);
});

test('buffers and tables work above 2 GiB, and a full memory is an error that passes', async () => {
  const full = openDevice();
  const low = full.allocate(3 * GiB);
  assert.throws(
    () => full.allocate(GiB),
    (error: Error) => error instanceof OutOfMemoryError && /4 GiB/.test(error.message),
  );
  assert.throws(
    () => full.allocate(2 ** 40),
    (error: Error) => error instanceof OutOfMemoryError,
  );
  const kernel = mapKernel('float32', 4, (x, y) => x.builder.table('float32', [10, 20], y.convert('int32')).add(x));
  const buffers = [Float32Array.of(1, 2, 3, 4), Float32Array.of(1, 0, 0, 1), 4];
  assert.equal(await runKernel(full, kernel, { buffers, groups: 1 }), [Float32Array.of(21, 12, 13, 24)]);

  const k = new Builder();
  const last = (3 * GiB) / 4 - 1;
  k.store(k.buffer('int32', true), k.id('global').add(last), k.literal('int32', 77));
  full.launch(full.compile(k.finish(1)), [low], [], 1, 1);
  const element = new Int32Array(1);
  full.download(low, element, 4 * last);
  assert.is(element[0], 77);
  full.free(low);
  assert.is(full.allocate(full.limits.maxBufferBytes).bytes, full.limits.maxBufferBytes);
});

test('a vector load may reach outside the first and the last buffer', () => {
  const full = openDevice();
  const [output, input] = [full.allocate(256), full.allocate(full.limits.maxBufferBytes - 256)];
  const k = new Builder();
  const [source, target, index] = [k.buffer('float64', false), k.buffer('float64', true), k.scalar('int32')];
  k.store(target, k.id('global'), k.load(source, index, 16));
  const program = full.compile(k.finish(1));
  assert.not.throws(() => full.launch(program, [input, output], [input.bytes / 8], 1, 1));
  assert.not.throws(() => full.launch(program, [output, input], [-16], 1, 1));
});

test('a kernel that leaves the memory, or a copy that leaves its buffer, is a DeviceError', () => {
  const k = new Builder();
  k.store(k.buffer('int32', true), k.scalar('int32'), k.literal('int32', 5));
  const [program, buffer] = [device.compile(k.finish(1)), device.allocate(256)];
  const isDeviceError = (error: Error) => error instanceof DeviceError;
  assert.throws(() => device.launch(program, [buffer], [2 ** 29], 1, 1), isDeviceError);
  assert.throws(() => device.upload(buffer, new Int32Array(65)), isDeviceError);
  assert.throws(() => device.download(buffer, new Int32Array(64), 4), isDeviceError);
  device.launch(program, [buffer], [0], 1, 1);
  const element = new Int32Array(1);
  device.download(buffer, element, 0);
  assert.is(element[0], 5);
});

test('the heap hands out aligned extents that never overlap, and merges all that is freed', () => {
  const memory = new WebAssembly.Memory({ initial: 2, maximum: 2048 });
  const heap = new Heap(memory, () => {});
  const random = seeded(2);
  const live: Extent[] = [];
  for (let step = 0; step < 3000; step++) {
    if (live.length > 100 * random()) heap.free(live.splice(Math.floor(random() * live.length), 1)[0]);
    else {
      const bytes = 256 * Math.ceil(2 ** (12 * random()));
      const extent = heap.allocate(bytes);
      assert.ok(extent.address % 64 === 0 && extent.bytes >= bytes);
      assert.ok(extent.address + extent.bytes < memory.buffer.byteLength);
      assert.ok(
        live.every(({ address, bytes: size }) => address + size <= extent.address || extent.address + bytes <= address),
      );
      live.push(extent);
    }
  }
  assert.throws(() => heap.allocate(GiB), /gives no more memory/);
  for (const extent of live) heap.free(extent);
  const size = memory.buffer.byteLength;
  heap.allocate(size - 2 * 65536);
  assert.is(memory.buffer.byteLength, size);
});

test('the heap reuses what was freed last', () => {
  const heap = new Heap(new WebAssembly.Memory({ initial: 2 }), () => {});
  const extents = Array.from({ length: 6 }, () => heap.allocate(1024));
  for (const i of [0, 4, 2]) heap.free(extents[i]);
  assert.is(heap.allocate(1024).address, extents[2].address);
});

test('the listing shows what is hoisted out of the loop over items', () => {
  const text = device.render(mapKernel('float32', 8, (x) => x.mul(x.builder.scalar('float32').sqrt())));
  assert.match(text, /sqrt\(s0\)[^]*for each item[^]*float32x8 = mul/);
});

test('the quota is the least of the control groups above the process', () => {
  const quota = (files: Record<string, string>) => cgroupQuota((path) => files[path] ?? '');
  const second = {
    '/proc/self/cgroup': '0::/pod/job\n',
    '/sys/fs/cgroup/pod/cpu.max': '250000 100000\n',
    '/sys/fs/cgroup/pod/job/cpu.max': 'max 100000\n',
  };
  const first = {
    '/proc/self/cgroup': '4:cpuset:/\n3:cpu,cpuacct:/docker/1f\n0::/\n',
    '/sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us': '400000\n',
    '/sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us': '100000\n',
  };
  assert.is(quota(second), 2.5);
  assert.is(quota(first), 4);
  assert.is(quota({ ...first, '/sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us': '-1\n' }), Infinity);
  assert.is(quota({}), Infinity);
});

test.run();
