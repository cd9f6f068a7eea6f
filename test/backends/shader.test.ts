// What shader compilers and textures are apt to break, on both shader back ends.
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { cpuDevice } from '../../src/backends/choice.ts';
import type { Device } from '../../src/backends/device.ts';
import { faithfulTypes } from '../../src/backends/shader/probe.ts';
import { runTrial } from '../../src/backends/shader/trial.ts';
import { DeviceError } from '../../src/core/errors.ts';
import type { Expression, Kernel, Statement } from '../../src/kernel/ir.ts';
import { absentBackends, testDevices } from '../support/backends.ts';
import { seeded } from '../support/seeded.ts';
import { bufferOf, mapKernel, read, runMap, thrownBy } from './shader-kernels.ts';

const isShader = (backend: string) => backend === 'webgl' || backend === 'webgpu';
const floats = (...values: number[]) => Float32Array.from(values);
const sameValues = (actual: ArrayLike<number>, expected: ArrayLike<number>) => {
  const wrong = Array.from(expected).findIndex((value, i) => !Object.is(actual[i], value));
  assert.is(wrong, -1, `element ${wrong} is ${actual[wrong]}, not ${expected[wrong]}`);
};

/** The CPU, with a compiler that changes instructions by `rewrite`, and downloads that go through `damage`. */
function lossyDevice(damage: (bits: number) => number, rewrite = (expression: Expression) => expression): Device {
  const cpu = cpuDevice();
  const changed = (statement: Statement): Statement =>
    statement.kind === 'define' ? { ...statement, expression: rewrite(statement.expression) } : statement;
  return {
    description: { backend: 'webgl', name: 'lossy' },
    ...Object.fromEntries(
      (['allocate', 'free', 'upload', 'release', 'launch'] as const).map((name) => [name, cpu[name].bind(cpu)]),
    ),
    compile: (kernel: Kernel) => cpu.compile({ ...kernel, body: kernel.body.map(changed) }),
    download(buffer: unknown, target: Uint32Array) {
      cpu.download(buffer, target, 0);
      target.set(target.map(damage));
    },
  } as unknown as Device;
}

test('the probe drops float32 where a compiler assumes that no value is NaN or infinite', () => {
  const noNaN = (expression: Expression): Expression =>
    expression.kind === 'instruction' && expression.name === 'isNaN' ? { kind: 'literal', value: 0 } : expression;
  const selfCancelling = (expression: Expression): Expression =>
    expression.kind === 'instruction' && expression.name === 'sub' && expression.operands[0] === expression.operands[1]
      ? { kind: 'literal', value: 0 }
      : expression;
  for (const rewrite of [noNaN, selfCancelling])
    assert.equal(faithfulTypes(lossyDevice(Number, rewrite)), ['int32', 'uint32', 'bool']);
});

test('the probe drops the types that a device damages', async () => {
  const isNaNPattern = (bits: number) => (bits & 0x7fffffff) > 0x7f800000;
  const typesOf = (damage: (bits: number) => number) => faithfulTypes(lossyDevice(damage));
  assert.ok(typesOf(Number).includes('int64'));
  assert.equal(
    typesOf((bits) => (bits & 0x7f800000 ? bits : bits & 0x80000000)),
    ['float32'],
  );
  assert.equal(
    typesOf((bits) => (isNaNPattern(bits) ? 0x7fc00000 : bits)),
    ['float32', 'bool'],
  );
  assert.equal(
    typesOf((bits) => (isNaNPattern(bits) ? 0 : bits)),
    ['bool'],
  );
  assert.instance(await thrownBy(() => typesOf(() => 0)), DeviceError);
});

test('a trial gives its result, its error or its crash, whatever it prints', () => {
  assert.equal(runTrial('node:path', 'console.log("noise"); return loaded.posix.sep;'), { found: '/' });
  assert.equal(runTrial('node:path', 'throw new Error("no device\\nat line 1");'), { failure: 'no device' });
  assert.equal(runTrial('node:path', 'process.exit(3);'), { failure: 'a trial of the driver ended with code 3' });
});

for (const { backend, device } of testDevices.filter((entry) => isShader(entry.backend))) {
  test(`${backend}: any 32 bits survive a kernel, from shared memory too`, async () => {
    const random = seeded(1);
    const exponents = [0, 0x7f800000, 0x3f800000];
    const bits = new Uint32Array(new SharedArrayBuffer(4 * 3001));
    for (let i = 0; i < bits.length; i++) bits[i] = ((random() * 2 ** 32) & ~0x7f800000) | exponents[i % 3];
    for (const dtype of ['float32', 'int32', 'uint32'] as const) {
      sameValues(
        await runMap(
          device,
          mapKernel(dtype, 1, (_, x) => x),
          bits,
        ),
        bits,
      );
    }
  });

  test(`${backend}: arithmetic is not simplified as if it were exact and finite`, async () => {
    const x = floats(Infinity, NaN, -3, 1e30);
    const y = floats(1, 1, 1e-9, 1);
    const run = (body: Parameters<typeof mapKernel>[2]) => runMap(device, mapKernel('float32', 2, body), x, y);
    sameValues(await run((_, a) => a.sub(a)), [NaN, NaN, 0, 0]);
    sameValues(await run((_, a) => a.add(a.neg())), [NaN, NaN, 0, 0]);
    sameValues(await run((_, a) => a.mul(0)), [NaN, NaN, -0, 0]);
    sameValues(await run((_, a) => a.div(a)), [NaN, NaN, 1, 1]);
    sameValues(await run((_, a, b) => a.add(b).sub(a)), [NaN, NaN, 0, 0]);
    sameValues(await run((_, a) => a.mul(2 ** 100).mul(2 ** -100)), [Infinity, NaN, -3, Infinity]);
    sameValues(await run((_, a, b) => a.lt(b).not().convert('float32')), [1, 1, 0, 1]);
  });

  test(`${backend}: quotients and roots that a float holds are exact, with huge divisors too`, async () => {
    const roots = Float32Array.from({ length: 4000 }, (_, i) => i + 1);
    const divisors = roots.toReversed();
    const divide = mapKernel('float32', 2, (_, a, b) => a.div(b));
    const products = roots.map((root, i) => root * divisors[i]);
    sameValues(await runMap(device, divide, products, divisors), roots);
    const huge = await runMap(device, divide, floats(3e38, 2 ** 120, 1, -1), floats(3e38, -(2 ** 127), Infinity, 0));
    sameValues(huge, [1, -(2 ** -7), 0, -Infinity]);
    const squares = roots.map((root) => root * root);
    sameValues(
      await runMap(
        device,
        mapKernel('float32', 1, (_, a) => a.sqrt()),
        squares,
      ),
      roots,
    );
  });

  test(`${backend}: float literals keep every bit`, async () => {
    const random = seeded(2);
    // Many floats just above 1000 need nine digits.
    const values = Float32Array.from({ length: 96 }, (_, i) =>
      i < 70 ? (random() - 0.5) * 10 ** (i - 33) : 1000 + random(),
    );
    const kernel = mapKernel('float32', 1, (k, x) => {
      const literals = Array.from(values, (value) => k.literal('float32', value));
      let chosen = x;
      for (let item = 0; 4 * item < values.length; item++) {
        chosen = k
          .id('global')
          .eq(item)
          .select(k.pack(literals.slice(4 * item, 4 * item + 4)), chosen);
      }
      return chosen;
    });
    sameValues(await runMap(device, kernel, new Float32Array(values.length)), values);
  });

  test(`${backend}: a loop of the most iterations runs to its end, with a loop of fmod in it`, async () => {
    const iterations = Math.min(device.limits.maxIterations, 70_000);
    const kernel = mapKernel('float32', 1, (k, x) => {
      const sum = k.variable(x.mul(0));
      k.for(0, iterations, 1, (i) => sum.set(sum.get().add(k.maths('fmod', x.add(i.convert('float32')), 7))));
      return sum.get();
    });
    const starts = floats(1, 2, 3, 4);
    const sumFrom = (start: number) =>
      Array.from({ length: iterations }, (_, i) => (start + i) % 7).reduce((a, b) => a + b);
    sameValues(await runMap(device, kernel, starts), starts.map(sumFrom));
  });

  test(`${backend}: a download takes any range of a buffer of many rows`, async () => {
    const data = Int32Array.from({ length: 50_021 }, (_, i) => i);
    const buffer = bufferOf(device, data);
    const random = seeded(3);
    for (let trial = 0; trial < 40; trial++) {
      const start = trial % 4 === 0 ? 512 * trial : Math.floor(random() * data.length);
      const target = new Int32Array(Math.floor(random() ** 4 * (data.length - start)) + 2).subarray(1, -1);
      await device.download(buffer, target, 4 * start);
      sameValues(target, data.subarray(start, start + target.length));
    }
    device.free(buffer);
  });

  test(`${backend}: uploads, launches, frees and releases take effect in the order of the calls`, async () => {
    const add = device.compile(mapKernel('int32', 2, (k, a, b) => a.add(b).add(k.scalar('int32'))));
    device.release(device.compile(mapKernel('int32', 1, (_, a) => a.neg())));
    const step = bufferOf(device, new Int32Array(4));
    let sum = bufferOf(device, new Int32Array(4));
    let expected = 0;
    for (let i = 0; i < 1000; i++) {
      if (i % 300 === 0) device.upload(step, new Int32Array(4).fill(i));
      const next = device.allocate(128);
      device.launch(add, [sum, step, next], [i], 1, 4);
      device.free(sum);
      sum = next;
      expected += i - (i % 300) + i;
    }
    assert.equal(await read(device, sum, 'int32', 4), Array(4).fill(expected));
    for (const buffer of [sum, step]) device.free(buffer);
    device.release(add);
  });
}

for (const { backend, reason } of absentBackends.filter((entry) => isShader(entry.backend))) {
  console.log(`skipped: the tests that need ${backend} (${reason})`);
}

test.run();
