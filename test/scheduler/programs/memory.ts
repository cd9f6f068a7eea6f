// Runs loops that press on the memory of the device that LINFUSE_DEVICE names, and reports what came of each.
import * as lf from '../../support/float32.ts';

const length = 2 ** 12;
const bytes = 4 * length;
const filled = (value: number, size = length): lf.Tensor => lf.tensor(new Float32Array(size).fill(value));
const distinct = async (x: lf.Tensor): Promise<number[]> => [...new Set((await x.toHost()).data())];

/** Steps that free nothing and never yield. */
async function countTo(steps: number, size: number): Promise<{ values: number[]; peak: number }> {
  let x = filled(0, size);
  let peak = 0;
  for (let step = 0; step < steps; step++) {
    x = x.add(1);
    lf.evaluate(x);
    peak = Math.max(peak, lf.stats().liveBytes);
  }
  return { values: await distinct(x), peak };
}

function errorOf(work: () => void): string | undefined {
  try {
    work();
    return undefined;
  } catch (error) {
    return `${(error as Error).name}: ${(error as Error).message}`;
  }
}

/** Keeps four times as much as fits, or as much as it can. */
async function overfill(): Promise<{ error?: string; peak: number; kept: number; wrong: number }> {
  const kept = [filled(0)];
  let peak = 0;
  const error = errorOf(() => {
    while (kept.length < 1024) {
      const next = kept[kept.length - 1].add(1);
      lf.evaluate(next);
      kept.push(next);
      peak = Math.max(peak, lf.stats().liveBytes);
    }
  });
  await lf.toHost(kept);
  let wrong = 0;
  for (const [step, x] of kept.entries()) wrong += Number(String(await distinct(x.add(1))) !== String(step + 1));
  return { error, peak, kept: kept.length, wrong };
}

async function askTooMuch(): Promise<{ error?: string; moved: number; after: number[] }> {
  const x = filled(1).add(1);
  lf.evaluate(x);
  const before = lf.stats().bytesDownloaded;
  const error = errorOf(() => lf.evaluate(x.expandDims(1).add(x)));
  return { error, moved: lf.stats().bytesDownloaded - before, after: await distinct(x.add(1)) };
}

await lf.synchronize();
const { backend } = lf.currentDevice();
lf.configure({ memoryLimit: 256 * bytes });
const limited = await countTo(10_000, length);
const overfilled = await overfill();
const tooMuch = await askTooMuch();
lf.configure({ memoryLimit: Infinity });
const unlimited = await countTo(400, 2 ** 20);

const report = { backend, limit: 256 * bytes, limited, overfilled, tooMuch, unlimited };
export type MemoryReport = typeof report;
console.log(JSON.stringify(report));
