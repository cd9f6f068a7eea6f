// Large operations whose worker threads die after a few chunks, beside the same on one thread.
import threads, { type WorkerOptions } from 'node:worker_threads';
import * as lf from '../../support/float32.ts';

const deaths = new Int32Array(new SharedArrayBuffer(4));
const prelude = `{
  const { deaths } = require('worker_threads').workerData, { Instance } = WebAssembly;
  WebAssembly.Instance = function (module, imports) {
    const { run } = new Instance(module, imports).exports;
    const halfway = (first, end, thread) => { run(first, (first + end) >> 1, thread); Atomics.add(deaths, 0, 1); process.exit(1); };
    return { exports: { run: halfway } };
  };
}`;
threads.Worker = class extends threads.Worker {
  constructor(source: string | URL, options?: WorkerOptions) {
    super(prelude + source, { ...options, workerData: { ...options?.workerData, deaths } });
  }
};

await lf.useDevice('cpu');
const size = 2 ** 18;
const x = lf.tensor(new Float32Array(size).map((_, i) => ((i * 7919) % 1009) - 504));
const S = lf.sparse.diags([1, 2, 3], [-1, 0, 5], { shape: [size, size] });
const operations: Record<string, () => lf.Tensor> = {
  sort: () => x.argsort(),
  cumsum: () => x.cumsum(),
  bincount: () => x.abs().astype('int32').bincount({ length: 505 }),
  fft: () => lf.fft.fft(x).re,
  'sparse product': () => S.matmul(x),
  // The array is too short for its copy to be shared, so the worker dies in the update.
  'update in place': () => {
    const y = x.slice(':65536').neg();
    return y.at(':32768').addAssign(y.slice(':32768').sin());
  },
};

const faults: string[] = [];
for (const [name, operation] of Object.entries(operations)) {
  lf.configure({ threads: 1 });
  const right = operation().data();
  const check = (result: lf.Tensor): unknown =>
    result.data().every((value, i) => value === right[i]) || faults.push(name);
  lf.configure({ threads: 2 });
  for (const before = Atomics.load(deaths, 0); Atomics.load(deaths, 0) === before;) {
    check(operation());
  }
  check(operation());
}
console.log(JSON.stringify({ faults, deaths: deaths[0] }));
