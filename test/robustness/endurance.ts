// Mixed evaluations with changing shapes, of which nothing is freed by hand:
//
//   npx tsx test/robustness/endurance.ts [EVALUATIONS] [DEVICE]
//
// After each tenth it prints a line of JSON with what is then in use, in MiB, and it fails if that does not stay bounded.
import { collectGarbage } from '../../src/scheduler/memory/collector.ts';
import * as lf from '../../src/index.ts';
import { seeded } from '../support/seeded.ts';
import { heavyOperations, lightOperations, operandsOf } from './operations.ts';

const [evaluations, device] = [Number(process.argv[2] ?? 1_000_000), process.argv[3] ?? 'cpu'];
const mebibyte = 2 ** 20;
/** With every cache full. */
const mostMebibytes = { heap: 400, arrayBuffers: 400, peakLive: 600, resident: 2000 };

const random = seeded(1);
const [light, heavy] = [lightOperations, heavyOperations].map((table) => Object.values(table));
const pick = <T>(items: readonly T[]): T => items[Math.floor(random() * items.length)];

/** Planning is far slower than running, so most sizes are met often, and the others keep every cache turning over. */
function sizeAt(step: number): number {
  return random() < 0.003 ? 3 + Math.floor(random() * 200) : 3 + ((Math.floor(step / 2000) + pick([0, 1, 2])) % 40);
}

await lf.useDevice(device as lf.DeviceChoice);
const samples: Record<keyof typeof mostMebibytes, number>[] = [];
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
  collectGarbage();
  const { heapUsed, arrayBuffers, rss } = process.memoryUsage();
  const sizes = [heapUsed, arrayBuffers, peakLive, rss].map((bytes) => Math.round(bytes / mebibyte));
  const sample = { heap: sizes[0], arrayBuffers: sizes[1], peakLive: sizes[2], resident: sizes[3] };
  const { plans, compiles } = lf.stats();
  console.log(JSON.stringify({ step, ...sample, plans, compiles }));
  samples.push(sample);
  peakLive = 0;
}

for (const [name, bound] of Object.entries(mostMebibytes) as [keyof typeof mostMebibytes, number][]) {
  const [early, late] = [samples.slice(0, 5), samples.slice(5)].map((half) =>
    Math.max(...half.map((sample) => sample[name])),
  );
  // The room for dead buffers follows the time that a sweep takes, up to 512 MiB, and the CPU's heap never shrinks.
  const isPaced = name === 'peakLive' || name === 'resident';
  if (late > bound || (!isPaced && late > 1.25 * early + 64))
    throw new Error(`${name} grew from ${early} MiB to ${late}`);
}
