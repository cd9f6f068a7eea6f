// Worker threads help a launch, and whatever becomes of them, it ends with the right values.
import { execFileSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import threads, { type WorkerOptions } from 'node:worker_threads';
import { buildSync } from 'esbuild';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { CpuDevice } from '../../src/backends/cpu/driver.ts';
import { describeProcessor } from '../../src/backends/cpu/processor.ts';
import { setThreads, threadCount } from '../../src/backends/cpu/threads.ts';
import { DeviceError, LinfuseError } from '../../src/core/errors.ts';
import { Builder } from '../../src/kernel/builder.ts';

const items = 1021;
const span = 256;
const plenty = 2 ** 26;

/** Item i writes its index plus a scalar to `span` elements, and offers each to one shared maximum. */
function countingKernel() {
  const k = new Builder();
  const [output, greatest, offset] = [k.buffer('int32', true), k.buffer('int32', true), k.scalar('int32')];
  const first = k.id('global').mul(span);
  k.for(first, first.add(span), 1, (i) => {
    k.store(output, i, i.add(offset));
    k.atomic('max', greatest, i.bitAnd(3), i.add(offset));
  });
  return k.finish(1);
}

interface Rig {
  readonly device: CpuDevice;
  readonly workers: threads.Worker[];
  /** Chunks that workers began, and programs that they dropped. */
  readonly counts: Int32Array;
  /** Launches once, and checks every value. */
  launch(work?: number): void;
  release(): void;
}

/** A device of three threads, whose workers run the JS `beforeChunk` ahead of each chunk and `atStart` once. */
async function withRig(script: { beforeChunk?: string; atStart?: string }, body: (rig: Rig) => unknown): Promise<void> {
  const [original, count] = [threads.Worker, threadCount()];
  const counts = new Int32Array(new SharedArrayBuffer(8));
  const workers: threads.Worker[] = [];
  const prelude = `{
    const { counts } = require('worker_threads').workerData, { Instance } = WebAssembly, remove = Map.prototype.delete;
    Map.prototype.delete = function (key) {
      if (this.get(key)?.name === 'counted') Atomics.add(counts, 1, 1);
      return remove.call(this, key);
    };
    WebAssembly.Instance = function (module, imports) {
      const { run } = new Instance(module, imports).exports;
      const counted = (first, end, thread) => { Atomics.add(counts, 0, 1); ${script.beforeChunk ?? ''}; run(first, end, thread); };
      return { exports: { run: counted } };
    };
    ${script.atStart ?? ''};
  }`;
  threads.Worker = class extends original {
    constructor(source: string | URL, options?: WorkerOptions) {
      super(prelude + source, { ...options, workerData: { ...options?.workerData, counts } });
      workers.push(this);
    }
  };
  const device = new CpuDevice(describeProcessor());
  const program = device.compile(countingKernel());
  const [values, maxima] = [new Int32Array(items * span), new Int32Array(4)];
  let offset = 0;
  const launch = (work = plenty) => {
    const buffers = [device.allocate(values.byteLength), device.allocate(128)];
    device.upload(buffers[1], maxima.fill(0));
    device.launch(program, buffers, [++offset], items, work);
    device.download(buffers[0], values, 0);
    device.download(buffers[1], maxima, 0);
    for (const buffer of buffers) device.free(buffer);
    assert.ok(values.every((x, i) => x === i + offset));
    assert.equal(
      [...maxima],
      [4, 3, 2, 1].map((back) => items * span - back + offset),
    );
  };
  try {
    setThreads(3);
    await body({ device, workers, counts, launch, release: () => device.release(program) });
  } finally {
    threads.Worker = original;
    setThreads(1);
    setThreads(count);
  }
}

/** Repeats `step`, with no turn of the event loop, until a worker has done something. */
function until(isDone: () => boolean, step: () => void): void {
  const deadline = Date.now() + 60_000;
  while (!isDone()) {
    assert.ok(Date.now() < deadline, 'no worker took part');
    step();
  }
}

test('small work starts no worker, and neither does a count of one', () =>
  withRig({}, ({ launch, workers }) => {
    launch(100_000);
    launch(1_000_000);
    setThreads(1);
    launch();
    assert.is(workers.length, 0);
  }));

test('workers share launches, see the memory grow, drop programs, and stop when told', () =>
  withRig({}, async ({ device, launch, release, workers, counts }) => {
    until(() => counts[0] > 1000, launch);
    assert.is(workers.length, 2);
    device.allocate(2 ** 24 - 2 ** 17);
    const before = counts[0];
    until(() => counts[0] > before + 1000, launch);
    release();
    until(
      () => Atomics.load(counts, 1) === 2,
      () => Atomics.wait(counts, 1, counts[1], 5),
    );
    const exits = workers.map((worker) => new Promise((resolve) => (worker.ref(), worker.once('exit', resolve))));
    setThreads(1);
    assert.equal(await Promise.all(exits), [0, 0]);
  }));

const mishaps = {
  'dies in': 'process.exit(1)',
  'throws in': 'throw new Error()',
  'is late with': 'Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 70)',
};

for (const [mishap, beforeChunk] of Object.entries(mishaps)) {
  test(`a worker that ${mishap} a chunk costs no value`, () =>
    withRig({ beforeChunk }, ({ launch, counts }) => {
      until(() => counts[0] >= 2, launch);
      launch();
    }));
}

test('a launch that changes values in place is not run twice when a worker fails in it', () =>
  withRig({ beforeChunk: 'throw new Error()' }, ({ device, counts }) => {
    const k = new Builder();
    k.atomic('add', k.buffer('int32', true), k.literal('int32', 0), k.literal('int32', 1));
    const [program, buffer, total] = [device.compile(k.finish(1)), device.allocate(128), new Int32Array(1)];
    let error: unknown;
    until(
      () => counts[0] > 0,
      () => {
        device.upload(buffer, total.fill(0));
        try {
          device.launch(program, [buffer], [], 2 ** 18, plenty);
        } catch (thrown) {
          return void (error = thrown);
        }
        device.download(buffer, total, 0);
        assert.is(total[0], 2 ** 18);
      },
    );
    assert.instance(error, DeviceError);
  }));

test('each thread has private arrays of its own', () =>
  withRig({}, ({ device, counts }) => {
    const length = 5000;
    const k = new Builder();
    const [output, own, item] = [k.buffer('int32', true), k.private('int32', length), k.id('global')];
    const sum = k.variable(k.literal('int32', 0));
    k.for(0, length, 1, (i) => k.store(own, i, item));
    k.for(0, length, 1, (i) => sum.set(sum.get().add(k.load(own, i))));
    k.store(output, item, sum.get());
    const [program, buffer, sums] = [device.compile(k.finish(1)), device.allocate(4 * items), new Int32Array(items)];
    until(
      () => counts[0] > 200,
      () => {
        device.launch(program, [buffer], [], items, plenty);
        device.download(buffer, sums, 0);
        assert.ok(sums.every((found, i) => found === i * length));
      },
    );
  }));

test('workers that fail to start cost no value, and are not started again', () =>
  withRig({ atStart: 'throw new Error()' }, async ({ launch, workers }) => {
    launch();
    await Promise.all(workers.map((worker) => new Promise((resolve) => (worker.ref(), worker.once('exit', resolve)))));
    launch();
    assert.is(workers.length, 2);
  }));

test('a kernel that traps on every thread is one DeviceError, and the next launch works', () =>
  withRig({}, ({ device, launch, counts }) => {
    until(() => counts[0] > 0, launch);
    const k = new Builder();
    k.store(k.buffer('int32', true), k.id('global').add(2 ** 29), k.id('global'));
    const [program, buffer] = [device.compile(k.finish(1)), device.allocate(128)];
    assert.throws(
      () => device.launch(program, [buffer], [], items, plenty),
      (error: Error) => error instanceof DeviceError,
    );
    launch();
  }));

test('a thread count is a whole number from 1', () => {
  const count = threadCount();
  for (const bad of [0, -1, 1.5, NaN, 1e9, '2']) {
    assert.throws(
      () => setThreads(bad as number),
      (error: Error) => error instanceof LinfuseError && /threads/.test(error.message),
    );
  }
  assert.is(threadCount(), count);
});

/** The output of a minified bundle that fills a buffer in a large launch, and then runs `ending`. */
function runBundled(ending: string, banner: string = ''): string {
  const contents = `
    import { cpuBackend } from './backends/cpu/backend.ts';
    import { setThreads, threadCount } from './backends/cpu/threads.ts';
    import { Builder } from './kernel/builder.ts';
    setThreads(2);
    const device = cpuBackend.adapters()[0].open(), k = new Builder(), last = new Int32Array(1000);
    k.store(k.buffer('int32', true), k.id('global'), k.id('global'));
    const program = device.compile(k.finish(1)), buffer = device.allocate(2 ** 25);
    device.launch(program, [buffer], [], 2 ** 23, 2 ** 26);
    device.download(buffer, last, 2 ** 25 - 4000);
    console.log(last[999], threadCount());
    ${ending}`;
  const resolveDir = fileURLToPath(new URL('../../src', import.meta.url));
  const options = { bundle: true, minify: true, keepNames: true, format: 'esm', write: false } as const;
  const [{ text }] = buildSync({ stdin: { contents, resolveDir }, banner: { js: banner }, ...options }).outputFiles;
  return execFileSync(process.execPath, ['--input-type=module'], { input: text, encoding: 'utf8', timeout: 60_000 });
}

test('a minified script with a live worker exits by itself', () => {
  const ending = `process.on('worker', (worker) => {
    worker.ref();
    worker.on('error', (error) => console.log(error));
    worker.on('online', () => setTimeout(() => (console.log('running', worker.threadId > 0), worker.unref()), 100));
  });`;
  assert.is(runBundled(ending), '8388607 2\nrunning true\n');
});

test('where there is neither Node nor shared memory, one thread does the work', () => {
  const banner = 'const process = undefined, Buffer = undefined, SharedArrayBuffer = undefined, globalThis = {};';
  assert.is(runBundled('console.log(device.description.name)', banner), '8388607 1\nWebAssembly\n');
});

test.run();
