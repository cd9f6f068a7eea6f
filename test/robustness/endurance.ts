// Mixed evaluations with changing shapes, of which nothing is freed by hand:
//
//   npx tsx test/robustness/endurance.ts [EVALUATIONS] [DEVICE]
//
// After each tenth it prints a line of JSON with what is then in use, in MiB, and it fails if that does not level off.
import { cpuDevice } from '../../src/backends/choice.ts';
import { heapOf } from '../../src/runtime/memory/heap.ts';
import * as lf from '../support/float32.ts';
import { seeded } from '../support/seeded.ts';
import { type Sample, leaksIn } from './levelling.ts';
import { heavyOperations, lightOperations, operandsOf } from './operations.ts';

const [evaluations, device] = [Number(process.argv[2] ?? 1_000_000), process.argv[3] ?? 'cpu'];
const mebibytes = (bytes: number): number => Number((bytes / 2 ** 20).toFixed(1));

const random = seeded(1);
const [light, heavy] = [lightOperations, heavyOperations].map((table) => Object.values(table));
const pick = <T>(items: readonly T[]): T => items[Math.floor(random() * items.length)];

/** Planning is far slower than running, so most sizes are met often, and the others keep every cache turning over. */
function sizeAt(step: number): number {
  return random() < 0.003 ? 3 + Math.floor(random() * 200) : 3 + ((Math.floor(step / 2000) + pick([0, 1, 2])) % 40);
}

await lf.useDevice(device as lf.DeviceChoice);
const samples: Sample[] = [];
let peakLive = 0;
for (let step = 1; step <= evaluations; step++) {
  const isHeavy = random() < 0.003;
  const made = pick(isHeavy ? heavy : light)(operandsOf(isHeavy ? 3 + (sizeAt(step) % 40) : sizeAt(step)));
  // A turn of the event loop would let finalisers help.
  const result = made instanceof Promise ? await made : made;
  if (device === 'webgpu') await result.toHost();
  if (result.data().length !== result.size) throw new Error(`evaluation ${step} lost elements`);
  peakLive = Math.max(peakLive, lf.stats().liveBytes);
  if (step % Math.ceil(evaluations / 10) > 0) continue;
  // This sweeps every device, so that each sample is taken at the foot of the sawtooth.
  heapOf(cpuDevice())['sweep']();
  const { heapUsed, arrayBuffers, rss } = process.memoryUsage();
  const sample = {
    heap: mebibytes(heapUsed),
    arrayBuffers: mebibytes(arrayBuffers),
    live: mebibytes(lf.stats().liveBytes),
    peakLive: mebibytes(peakLive),
    resident: mebibytes(rss),
  };
  const { plans, compiles } = lf.stats();
  console.log(JSON.stringify({ step, ...sample, plans, compiles }));
  samples.push(sample);
  peakLive = 0;
}

const leaks = leaksIn(samples);
if (leaks.length > 0) throw new Error(leaks.join('; '));
