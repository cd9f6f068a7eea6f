// What one call of a workload allocates, and how that and its time grow with the size.
import * as lf from 'linfuse';
import { leastSeconds, wallClock } from '../cliffs/measure.js';
import { makeInput } from '../contestants/linfuse.js';
import { sizeOf } from '../inputs.js';
import { isGpu } from '../peers.js';
import { sizeOn } from '../plan.js';
import { duration, megabytes, rounded } from '../reports/figures.js';
import { allowedBytes, mostGrowth } from './rules.js';

const linear = (values) => values;
const logLinear = (values) => values * Math.log2(values);
const cubicInSide = (values) => values ** 1.5;

/** The work for so many values in the first input. It is linear in the fused workloads. */
const orders = { cumsum: linear, sort: logLinear, rfft: logLinear, gemm: cubicInSide };

const isFused = ({ groups }) => groups.includes('fused');
const valuesAt = (workload, size) => sizeOf(workload.inputs(size)[0].shape);

/**
 * The most that `work` holds on devices beyond what they hold now. Scratch is gone again when `work` returns, so the count
 * is read whenever the clock is, which `profile` does at each launch.
 */
async function peakBytesOf(work) {
  const before = lf.stats();
  const counts = new Map();
  await lf.profile(() => {
    const { now } = performance;
    performance.now = () => {
      const { launches, liveBytes } = lf.stats();
      counts.set(launches, Math.max(liveBytes, counts.get(launches) ?? 0));
      return now.call(performance);
    };
    try {
      work();
    } finally {
      delete performance.now;
    }
  });
  counts.delete(before.launches);
  if (counts.size !== lf.stats().launches - before.launches) throw new Error('the memory of a launch was not seen');
  return Math.max(0, ...[...counts.values()].map((bytes) => bytes - before.liveBytes));
}

/** Nothing is left for a sweep, which would lower the count in the middle of a later call. */
async function measure(workload, size, seconds) {
  lf.configure({ libraries: workload.libraries ?? true });
  const specs = workload.inputs(size);
  const inputs = lf.scope(() => specs.map((spec, number) => makeInput(spec, number, workload.dtype)));
  const expression = workload.linfuse(lf, { size, dtype: workload.dtype });
  let resultBytes;
  const call = () =>
    lf.scope(() => {
      const result = expression(...inputs);
      lf.evaluate(result);
      resultBytes = 4 * result.size;
    });
  const batch = (calls) => {
    for (let i = 0; i < calls; i++) call();
    return lf.synchronize();
  };
  try {
    const bytes = await peakBytesOf(call);
    return {
      shape: specs[0].shape,
      inputBytes: 4 * specs.reduce((sum, { shape }) => sum + sizeOf(shape), 0),
      resultBytes,
      bytes,
      seconds: seconds && (await leastSeconds(batch, wallClock, seconds)),
    };
  } finally {
    for (const input of inputs) input.dispose();
  }
}

export const allocation = {
  claim: 'A fused expression allocates its result and little else',
  columns: ['first input', 'result, MB', 'allocated, MB', 'allowed, MB'],
  async *rows({ workloads, device, tiny }) {
    for (const workload of workloads.filter(isFused)) {
      const { shape, inputBytes, resultBytes, bytes } = await measure(workload, sizeOn(workload, device, tiny));
      const allowed = allowedBytes(resultBytes, inputBytes);
      const cells = [`[${shape}]`, ...[resultBytes, bytes, allowed].map(megabytes)];
      yield { name: workload.name, cells, met: bytes <= allowed };
    }
  },
};

/** The second has about ten times the values. A GPU starts at a quarter of its usual ones, so that both fit. */
function sizesOf(workload, device, tiny) {
  const usual = sizeOn(workload, device, tiny);
  const isSide = valuesAt(workload, 2 * usual) > 3 * valuesAt(workload, usual);
  const size = isGpu(device) && !tiny ? usual / (isSide ? 2 : 4) : usual;
  return [size, isSide ? (size * 51) / 16 : size * 10];
}

export const size = {
  claim: "At ten times the size, time and memory grow no faster than the algorithm's order",
  columns: ['first input', 'time', 'then', 'growth', 'order', 'MB', 'then'],
  async *rows({ workloads, device, tiny }) {
    for (const workload of workloads.filter((one) => isFused(one) || one.name in orders)) {
      const sizes = sizesOf(workload, device, tiny);
      const [few, many] = sizes.map((one) => valuesAt(workload, one));
      const order = orders[workload.name] ?? linear;
      const expected = order(many) / order(few);
      const small = await measure(workload, sizes[0], tiny ? 1e-4 : 0.1);
      const large = await measure(workload, sizes[1], tiny ? 1e-4 : 0.1);
      const growth = large.seconds / small.seconds;
      const [before, after] = [small, large].map(({ inputBytes, bytes }) => inputBytes + bytes);
      yield {
        name: workload.name,
        cells: [
          `[${small.shape}]`,
          ...[small.seconds, large.seconds].map(duration),
          ...[growth, expected].map((factor) => `${rounded(factor)}×`),
          ...[before, after].map(megabytes),
        ],
        met: growth <= mostGrowth.seconds * expected && after / before <= (mostGrowth.bytes * many) / few,
      };
    }
  },
};
