// A histogram by atomics. Each group counts in local memory first, so that few of them meet in the output.
import * as lf from 'linfuse';

const bins = 32;
const groupSize = 128;

const tally = lf.defineKernel(
  {
    name: 'tally',
    inputs: { x: 'float32' },
    outputs: { counts: 'int32' },
    scalars: { low: 'float32', width: 'float32' },
    groupSize: [groupSize],
  },
  (k, { x, counts, low, width }) => {
    const own = k.local('int32', bins);
    k.for(k.globalId(), x.size, k.globalSize(), (i) => {
      const bin = x.get(i).sub(low).div(width).floor();
      // A write out of range is dropped, so only NaN, which would become 0, needs a test.
      k.if(bin.isNaN().not(), () => own.atomicAdd(bin.astype('int32'), 1));
    });
    k.barrier();
    k.if(k.localId().lt(bins), () => counts.atomicAdd(k.localId(), own.get(k.localId())));
  },
);

/** How many values lie in each of 32 equal bins from `low` up to `high`. */
export function histogram(x, low, high) {
  const range = groupSize * Math.ceil(x.size / (64 * groupSize));
  return tally({ x, low, width: (high - low) / bins }, { range, shapes: { counts: bins } }).counts;
}

if (process.argv[1] === import.meta.filename) {
  const counts = await histogram(lf.random.normal([1_000_000], { seed: 1, dtype: 'float32' }), -4, 4).toHost();
  for (const [bin, count] of counts.toArray().entries()) {
    console.log(`${(bin / 4 - 4).toFixed(2).padStart(5)} ${'#'.repeat(Math.round(count / 1500))}`);
  }
}
