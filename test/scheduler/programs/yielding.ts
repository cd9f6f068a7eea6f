// A server's work: each request replaces one of 16 tensors of 4 MiB, or makes one and drops it. Nothing is disposed.
import { type NodeGCPerformanceDetail, PerformanceObserver, constants } from 'node:perf_hooks';
import { setImmediate, setTimeout } from 'node:timers/promises';
import * as lf from '../../support/float32.ts';

await lf.synchronize();
lf.configure({ threads: 1 });
let forced = 0;
new PerformanceObserver((list) => {
  for (const entry of list.getEntries()) {
    const { flags } = (entry as unknown as { detail: NodeGCPerformanceDetail }).detail;
    if ((flags ?? 0) & constants.NODE_PERFORMANCE_GC_FLAGS_FORCED) forced++;
  }
}).observe({ entryTypes: ['gc'] });

/** `together` requests come in one turn of the event loop, each as a task of its own. */
async function serve(requests: number, keeps: boolean, pause: () => Promise<unknown>, together = 1) {
  const live = Array.from({ length: 16 }, () => lf.zeros([2 ** 20], { dtype: 'float32' }));
  let peak = 0;
  const answer = async (request: number): Promise<void> => {
    await pause();
    const next = live[request % 16].add(1);
    lf.evaluate(next);
    if (keeps) live[request % 16] = next;
    peak = Math.max(peak, lf.stats().liveBytes);
  };
  forced = 0;
  for (let first = 0; first < requests; first += together) {
    await Promise.all(Array.from({ length: together }, (_, i) => answer(first + i)));
  }
  const values = new Set<number>();
  for (const x of live) values.add((await x.slice('-1:').add(0).toHost()).item());
  // Observers hear of collections in a later turn.
  await setTimeout(20);
  return { forced, peakMebibytes: peak / 2 ** 20, values: [...values] };
}

/** Each request is one evaluation, which leaves 80 MiB at its end. */
async function serveInBulk(requests: number): ReturnType<typeof serve> {
  const source = lf.arange(2 ** 20, { dtype: 'float32' });
  let [peak, last] = [0, source];
  forced = 0;
  for (let request = 0; request < requests; request++) {
    await setImmediate();
    const results = Array.from({ length: 20 }, (_, i) => source.add(request + i));
    lf.evaluate(results);
    last = results[19];
    peak = Math.max(peak, lf.stats().liveBytes);
  }
  return { forced, peakMebibytes: peak / 2 ** 20, values: [(await last.slice(0).toHost()).item()] };
}

const nextTick = (): Promise<void> => new Promise((resolve) => process.nextTick(resolve));
const scenarios = {
  replacing: () => serve(640, true, setImmediate),
  dropping: () => serve(640, false, setImmediate),
  crowded: () => serve(160, true, setImmediate, 80),
  bulk: () => serveInBulk(32),
  ticks: () => serve(640, true, nextTick),
  limited: () => (lf.configure({ memoryLimit: 2 ** 27 }), serve(160, true, setImmediate)),
};
export type YieldingReport = Partial<Record<keyof typeof scenarios, Awaited<ReturnType<typeof serve>>>>;
const report: YieldingReport = {};
for (const name of process.argv.slice(2) as (keyof typeof scenarios)[]) report[name] = await scenarios[name]();
console.log(JSON.stringify(report));
