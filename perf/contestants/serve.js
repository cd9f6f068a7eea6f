// The process of one JavaScript contestant. Its module's `prepare(workload, task, name)` gives `batch(calls)`, which
// returns when the device has finished them, and `digest()` of the last result. On a GPU it may give `watchMemory()`, which
// answers as that of resident.js does.
import { createInterface } from 'node:readline';
import Benchmark from 'benchmark';
import { ceilings } from '../ceilings.js';
import { isGpu } from '../peers.js';
import { workloadsOf } from '../workloads/index.js';
import { Missing } from './missing.js';
import { watchResident } from './resident.js';

const load = () => import(`./${process.argv[2]}`);
let prepared;
let watchMemory;
let memory;
let peakBytes;

/** One sample, since the next turn is another contestant's. */
function secondsFor(batch) {
  return new Promise((resolve, reject) => {
    new Benchmark({
      defer: true,
      delay: 0,
      minSamples: 1,
      minTime: Number.MIN_VALUE,
      maxTime: -Infinity,
      // benchmark.js compiles the text of `fn` anew, so it can reach only what hangs on the benchmark.
      start: (deferred) => batch().then(() => deferred.resolve(), reject),
      fn: function (deferred) {
        deferred.benchmark.start(deferred);
      },
      onComplete: ({ target }) => (target.error ? reject(target.error) : resolve(target.stats.mean)),
    }).run();
  });
}

const commands = {
  describe: async (request) => (await load()).describe(request),

  async prepare({ task, contestant }) {
    const workload = (task.path ? await workloadsOf(task.path) : ceilings).find(({ name }) => name === task.workload);
    prepared = await (await load()).prepare(workload, task, contestant);
    watchMemory = isGpu(task.device) || workload.scripts ? prepared.watchMemory : watchResident;
    // benchmark.js takes a while over its first use.
    await secondsFor(async () => {});
    return {};
  },

  async first() {
    memory = watchMemory?.();
    const firstSeconds = await secondsFor(async () => prepared.batch(1));
    peakBytes = memory?.peak();
    return { firstSeconds, firstBytes: peakBytes, bytesAtLeast: memory?.atLeast };
  },

  digest: async () => ({ digest: await prepared.digest?.(), note: prepared.note?.() }),

  async time({ calls }) {
    memory?.forgetPeak?.();
    const seconds = (await secondsFor(async () => prepared.batch(calls))) / calls;
    peakBytes = memory && Math.max(peakBytes, memory.peak());
    return { seconds, peakBytes };
  },
};

for await (const line of createInterface(process.stdin)) {
  const request = JSON.parse(line);
  const answer = await commands[request.command](request).then(
    (reply) => ({ reply }),
    (error) => ({ [error instanceof Missing ? 'missing' : 'error']: error?.message || String(error) }),
  );
  console.log(JSON.stringify(answer));
}
process.exit();
