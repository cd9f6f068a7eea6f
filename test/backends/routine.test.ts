// Vendor libraries, at the level of a device. REQUIRE_LIBRARIES lists the back ends on which an absent one fails.
import { spawnSync } from 'node:child_process';
import workerThreads, { type WorkerOptions } from 'node:worker_threads';
import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { cpuBackend } from '../../src/backends/cpu/backend.ts';
import { openBlas } from '../../src/backends/cpu/blas-library.ts';
import { setThreads, threadCount } from '../../src/backends/cpu/threads.ts';
import { type Device, bufferGranularity } from '../../src/backends/device.ts';
import type { StridedMatrices } from '../../src/backends/routines.ts';
import { bind, openLibrary } from '../../src/backends/native/library.ts';
import { DeviceError } from '../../src/core/errors.ts';
import { testDevices } from '../support/backends.ts';
import { seeded } from '../support/seeded.ts';
import { withEnvironment } from './native/sandbox.ts';

type Real = 'float32' | 'float64';
type Sizes = readonly [batch: number, rows: number, columns: number, depth: number];
interface Layout {
  readonly transposed?: boolean;
  /** An offset, and gaps between the rows and between the matrices. */
  readonly gaps?: boolean;
  readonly shared?: boolean;
}

const reals = ['float32', 'float64'] as const;
const required = process.env.REQUIRE_LIBRARIES?.split(',') ?? [];
const random = seeded(4);
const smallInteger = (): number => Math.floor(17 * random()) - 8;

const place = (at: StridedMatrices, item: number, row: number, column: number): number =>
  at.offset + item * at.batchStride + row * at.rowStride + column * at.columnStride;

/** Matrices of `value()`, with NaN all around them. An axis of one element gets a stride that BLAS would refuse. */
function matrices(dtype: Real, batch: number, rows: number, columns: number, layout: Layout, value: () => number) {
  const gap = layout.gaps ? 3 : 0;
  const [lines, length] = layout.transposed ? [columns, rows] : [rows, columns];
  const leading = lines === 1 ? gap / 3 : length + gap;
  const span = lines * (length + gap) + gap;
  const at: StridedMatrices = {
    offset: gap,
    rowStride: layout.transposed ? 1 : leading,
    columnStride: layout.transposed ? leading : 1,
    batchStride: layout.shared ? 0 : span,
  };
  const size = Math.ceil((gap + batch * span) / bufferGranularity) * bufferGranularity;
  const data = new (dtype === 'float32' ? Float32Array : Float64Array)(size).fill(NaN);
  for (let item = 0; item < batch; item++)
    for (let row = 0; row < rows; row++)
      for (let column = 0; column < columns; column++) data[place(at, item, row, column)] = value();
  return { at, data };
}

/** Runs a product into a buffer full of NaN, and gives all of that buffer beside what plain loops make of it. */
function multiply(
  device: Device,
  dtype: Real,
  sizes: Sizes,
  layouts: readonly Layout[],
  values = [smallInteger, smallInteger],
) {
  const [batch, rows, columns, depth] = sizes;
  const a = matrices(dtype, batch, rows, depth, layouts[0], values[0]);
  const b = matrices(dtype, batch, depth, columns, layouts[1], values[1]);
  const c = matrices(dtype, batch, rows, columns, layouts[2], () => NaN);
  const buffers = [a, b, c].map(({ data }) => {
    const buffer = device.allocate(data.byteLength);
    device.upload(buffer, data);
    return buffer;
  });
  device.routine!('gemm', dtype)!.run(buffers, { batch, rows, columns, depth, a: a.at, b: b.at, c: c.at });
  const actual = c.data.slice();
  device.download(buffers[2], actual, 0);
  for (const buffer of buffers) device.free(buffer);
  for (let item = 0; item < batch; item++)
    for (let row = 0; row < rows; row++)
      for (let column = 0; column < columns; column++) {
        let sum = 0;
        for (let k = 0; k < depth; k++) sum += a.data[place(a.at, item, row, k)] * b.data[place(b.at, item, k, column)];
        c.data[place(c.at, item, row, column)] = sum;
      }
  return { actual, expected: c.data };
}

/** The values are such that every order of summation is exact. */
function assertExact(...parameters: Parameters<typeof multiply>): void {
  const { actual, expected } = multiply(...parameters);
  const wrong = actual.findIndex((value, i) => !Object.is(value + 0, expected[i] + 0));
  assert.is(
    wrong,
    -1,
    `${JSON.stringify(parameters.slice(1, 4))}: ${actual[wrong]} for ${expected[wrong]} at ${wrong}`,
  );
}

function assertAllLayouts(device: Device, dtype: Real): void {
  // prettier-ignore
  const shapes: Sizes[] = [[1, 1, 1, 1], [1, 1, 7, 5], [1, 7, 1, 5], [1, 7, 5, 1], [1, 1, 1, 9], [1, 37, 29, 43], [3, 5, 7, 4], [4, 1, 6, 3], [2, 6, 1, 1]];
  for (const sizes of shapes)
    for (let bits = 0; bits < 32; bits++) {
      const bit = (index: number): boolean => ((bits >> index) & 1) === 1;
      const layouts = [{ transposed: bit(0), gaps: bit(1) }, { transposed: bit(2), gaps: bit(3) }, { gaps: bit(4) }];
      assertExact(device, dtype, sizes, layouts);
    }
}

async function newCpuDevice(): Promise<Device> {
  return (await cpuBackend.adapters())[0].open();
}

for (const { backend, device } of testDevices) {
  const test = suite(`gemm routine on ${backend}`);
  if (!device.routine?.('gemm', 'float32')) {
    if (required.includes(backend)) {
      test('a library is installed', () => assert.unreachable('none was found'));
      test.run();
    } else if (device.routine) console.log(`skipped: ${backend} has no vendor library here`);
    continue;
  }

  test('only floats have one', () => {
    assert.match(device.routine!('gemm', 'float64')!.library, /^(cuBLAS|OpenBLAS|Accelerate)$/);
    for (const dtype of ['int32', 'uint32', 'bool'] as const) assert.is(device.routine!('gemm', dtype), undefined);
  });

  for (const dtype of reals) {
    test(`${dtype}: every layout is read, and nothing but the result is written`, () => {
      assertAllLayouts(device, dtype);
      assertExact(
        device,
        dtype,
        [1, 143, 124, 184],
        [{ transposed: true, gaps: true }, { gaps: true }, { gaps: true }],
      );
    });

    test(`${dtype}: a batch may share either operand, and may be long`, () => {
      for (const transposed of [false, true]) {
        assertExact(device, dtype, [5, 9, 6, 11], [{ shared: true, transposed }, { gaps: true }, {}]);
        assertExact(device, dtype, [5, 9, 6, 11], [{}, { shared: true, transposed, gaps: true }, { gaps: true }]);
      }
      assertExact(device, dtype, [70_000, 2, 2, 2], [{}, {}, {}]);
    });

    test(`${dtype}: no bit of an operand is dropped`, () => {
      const unit = dtype === 'float32' ? 2 ** -15 : 2 ** -44;
      const sign = (): number => (random() < 0.5 ? -1 : 1);
      assertExact(device, dtype, [1, 128, 128, 128], [{}, {}, {}], [() => 1 + unit * smallInteger(), sign]);
    });

    test(`${dtype}: a long sum has the same bits each time`, () => {
      const once = () =>
        multiply(device, dtype, [1, 16, 16, 8192], [{ transposed: true }, {}, {}], [seeded(1), seeded(2)]).actual;
      assert.equal(once(), once());
    });
  }
  test.run();
}

if (testDevices.some(({ backend, device }) => backend === 'cpu' && device.routine?.('gemm', 'float32'))) {
  const test = suite('BLAS on cpu');

  test('a routine still works after the memory has grown past 2 GiB', async () => {
    const device = await newCpuDevice();
    const early = { float32: device.routine!('gemm', 'float32'), float64: device.routine!('gemm', 'float64') };
    device.routine = (_name, dtype) => early[dtype as Real];
    device.allocate(3 * 2 ** 30);
    for (const dtype of reals) assertExact(device, dtype, [2, 37, 29, 43], [{ gaps: true }, { transposed: true }, {}]);
  });

  for (const file of ['libopenblas.so.0', 'libopenblas64.so.0']) {
    if (typeof openBlas(file) === 'string' && !required.includes('cpu')) {
      console.log(`skipped: ${file} is not installed`);
      continue;
    }
    test(`LINFUSE_BLAS chooses ${file}, which follows the count of threads`, async () => {
      const device = await newCpuDevice();
      withEnvironment({ LINFUSE_BLAS: file }, () => device.routine!('gemm', 'float32'));
      for (const dtype of reals) assertAllLayouts(device, dtype);
      const { threads } = bind(openLibrary([file], 'install it'), { threads: 'int openblas_get_num_threads()' });
      const before = threadCount();
      try {
        for (const count of [1, 3]) {
          setThreads(count);
          // The library's own threads take only a long product.
          const at = { offset: 0, rowStride: 700, columnStride: 1, batchStride: 0 };
          const buffers = [0, 1, 2].map(() => device.allocate(4 * 700 * 700));
          const call = { batch: 1, rows: 700, columns: 700, depth: 700, a: at, b: at, c: at };
          device.routine!('gemm', 'float32')!.run(buffers, call);
          assert.is(threads(), count);
        }
      } finally {
        setThreads(before);
      }
    });
  }

  test("the kernels' workers take pieces of short products, and matrices of a batch", async () => {
    const device = await newCpuDevice();
    if (device.routine!('gemm', 'float32')!.library !== 'OpenBLAS') return;
    const [original, before] = [workerThreads.Worker, threadCount()];
    const calls = new Int32Array(new SharedArrayBuffer(4));
    // A worker takes the arguments of each call as a subarray.
    const prelude = `{
      const { calls } = require('worker_threads').workerData, { subarray } = Float64Array.prototype;
      Float64Array.prototype.subarray = function (...range) { Atomics.add(calls, 0, 1); return subarray.apply(this, range); };
    }`;
    workerThreads.Worker = class extends original {
      constructor(source: string | URL, options?: WorkerOptions) {
        super(prelude + source, { ...options, workerData: { ...options?.workerData, calls } });
      }
    };
    try {
      setThreads(3);
      // prettier-ignore
      const shapes: Sizes[] = [[1, 203, 90, 170], [1, 70, 301, 150], [2, 131, 130, 127], [13, 60, 50, 70]];
      const deadline = Date.now() + 60_000;
      for (const dtype of reals) {
        Atomics.store(calls, 0, 0);
        while (Atomics.load(calls, 0) === 0) {
          assert.ok(Date.now() < deadline, 'no worker took part');
          for (const sizes of shapes)
            for (const transposed of [false, true])
              assertExact(device, dtype, sizes, [{ transposed, gaps: true }, { transposed }, { gaps: true }]);
        }
      }
    } finally {
      workerThreads.Worker = original;
      setThreads(1);
      setThreads(before);
    }
  });

  test('few results over a long inner axis are summed from slabs, the last of them short', async () => {
    const device = await newCpuDevice();
    for (const dtype of reals)
      for (const transposed of [false, true])
        for (const sizes of [
          [1, 9, 13, 33_797],
          [1, 1, 5, 4097],
          [1, 6, 1, 4096],
        ] as const)
          assertExact(device, dtype, sizes, [{ transposed, gaps: true }, { transposed: !transposed }, { gaps: true }]);
  });

  test('a deep matrix times its own transpose fills both triangles', async () => {
    const device = await newCpuDevice();
    const [side, depth, before] = [71, 1030, threadCount()];
    try {
      // With many threads, the library takes even a short product whole.
      setThreads(5);
      for (const dtype of reals)
        for (const transposed of [false, true]) {
          const { at: a, data } = matrices(dtype, 1, side, depth, { transposed, gaps: true }, smallInteger);
          const b = { ...a, rowStride: a.columnStride, columnStride: a.rowStride };
          const { at: c, data: actual } = matrices(dtype, 1, side, side, { gaps: true }, () => NaN);
          const expected = actual.slice();
          const [factor, result] = [data, actual].map((array) => {
            const buffer = device.allocate(array.byteLength);
            device.upload(buffer, array);
            return buffer;
          });
          const call = { batch: 1, rows: side, columns: side, depth, a, b, c };
          device.routine!('gemm', dtype)!.run([factor, factor, result], call);
          device.download(result, actual, 0);
          for (let i = 0; i < side; i++)
            for (let j = 0; j < side; j++) {
              let sum = 0;
              for (let k = 0; k < depth; k++) sum += data[place(a, 0, i, k)] * data[place(a, 0, j, k)];
              expected[place(c, 0, i, j)] = sum;
            }
          assert.ok(actual.every((value, i) => Object.is(value + 0, expected[i])));
        }
    } finally {
      setThreads(before);
    }
  });

  test('a LINFUSE_BLAS that cannot serve is an error, and the device works after it', async () => {
    const device = await newCpuDevice();
    for (const file of ['no-such-blas.so', 'libm.so.6'])
      assert.throws(
        () => withEnvironment({ LINFUSE_BLAS: file }, () => device.routine!('gemm', 'float32')),
        (error: Error) => error instanceof DeviceError && error.message.includes(`LINFUSE_BLAS names "${file}"`),
      );
    assertExact(device, 'float32', [1, 3, 4, 5], [{}, {}, {}]);
  });

  test('a process that has used the threads of the library, and called it from its own, prints nothing and exits by itself', () => {
    const source = (file: string): string => JSON.stringify(new URL(`../../src/backends/cpu/${file}`, import.meta.url));
    const script = `
      const { cpuBackend } = await import(${source('backend.ts')});
      (await import(${source('threads.ts')})).setThreads(3);
      const device = cpuBackend.adapters()[0].open();
      const at = { offset: 0, rowStride: 700, columnStride: 1, batchStride: 0 };
      const buffers = [0, 1, 2].map(() => device.allocate(2 ** 21));
      for (const side of [700, ...Array(100).fill(400)])
        device.routine('gemm', 'float32').run(buffers, { batch: 1, rows: side, columns: side, depth: side, a: at, b: at, c: at });`;
    const flags = ['--import', 'tsx', '--input-type=module', '--eval', script];
    const { status, stdout, stderr } = spawnSync(process.execPath, flags, { encoding: 'utf8', timeout: 60_000 });
    assert.equal({ status, stdout, stderr }, { status: 0, stdout: '', stderr: '' });
  });

  test.run();
}
