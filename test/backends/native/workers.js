// Uses the built package from worker threads: node workers.js SCENARIO DEVICE. It prints one JSON value.
import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { Worker, isMainThread, parentPort, workerData } from 'node:worker_threads';
import * as lf from 'linfuse';

const side = 600;

async function product() {
  const a = lf.tensor(new Float32Array(side * side).fill(1), { shape: [side, side] });
  return (await a.matmul(a).max().toHost()).item();
}

/** Each gives a value to post. `shared` counts the workers that have arrived, and then tells them to stop. */
const jobs = {
  async product({ shared, device, together }) {
    Atomics.add(shared, 0, 1);
    while (Atomics.load(shared, 0) < together);
    try {
      await lf.useDevice(device);
      return await product();
    } catch (error) {
      return `${error.name}: ${error.message}`;
    }
  },

  async repeat({ shared, device }) {
    await lf.useDevice(device);
    lf.configure({ threads: 2 });
    const results = new Set([await product()]);
    parentPort.postMessage('busy');
    while (Atomics.load(shared, 0) === 0) results.add(await product());
    return [...results];
  },

  /** Holds 128 MiB, and then launches work for ever without waiting for it. */
  async hold({ device }) {
    await lf.useDevice(device);
    const x = lf.arange(2 ** 25).astype('float32');
    lf.evaluate(x);
    const head = x.slice(':1000');
    head.add(1).data();
    parentPort.postMessage('busy');
    for (;;) lf.scope(() => void lf.evaluate(head.add(1)));
  },
};

const [scenario, device] = process.argv.slice(2);
const shared = new Int32Array(new SharedArrayBuffer(4));
const start = (job, together) =>
  new Worker(new URL(import.meta.url), { workerData: { job, shared, device, together } });
const answerOf = async (worker) => (await once(worker, 'message'))[0];

/** In MiB: what the process uses of an NVIDIA GPU, or else of the host's memory. */
async function memoryInUse() {
  if (lf.currentDevice().software) return process.memoryUsage.rss() / 2 ** 20;
  const cuda = (await import('koffi')).default.load('libcuda.so.1');
  const [context, free, total] = [0, 1, 2].map(() => new BigUint64Array(1));
  cuda.func('int cuInit(int)')(0);
  cuda.func('int cuDevicePrimaryCtxRetain(void *, int)')(context, 0);
  cuda.func('int cuCtxSetCurrent(void *)')(context[0]);
  cuda.func('int cuMemGetInfo_v2(void *, void *)')(free, total);
  return Number(total[0] - free[0]) / 2 ** 20;
}

const scenarios = {
  together: () => Promise.all([start('product', 2), start('product', 2)].map(answerOf)),

  async afterMain() {
    await lf.useDevice(device);
    return [await product(), await answerOf(start('product', 1)), await product()];
  },

  async forking() {
    const worker = start('repeat');
    await answerOf(worker);
    await lf.useDevice(device);
    const results = new Set();
    for (let turn = 0; turn < 20; turn++) {
      results.add(await product());
      if (spawnSync('true').status !== 0) throw new Error('no child process started');
    }
    Atomics.store(shared, 0, 1);
    return [[...results], await answerOf(worker)];
  },

  async terminated() {
    await lf.useDevice(device);
    const levels = [];
    for (let turn = 0; turn < 4; turn++) {
      const worker = start('hold');
      await answerOf(worker);
      await worker.terminate();
      levels.push(await memoryInUse());
    }
    return { growth: levels[3] - levels[0], afterwards: await product() };
  },
};

if (isMainThread) console.log(JSON.stringify(await scenarios[scenario]()));
else parentPort.postMessage(await jobs[workerData.job](workerData));
