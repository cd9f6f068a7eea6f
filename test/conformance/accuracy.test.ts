// Digits kept by sums and statistics, and the same bits from run to run.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import * as assert from 'uvu/assert';
import * as lf from '../support/float32.ts';
import { onEachBackend } from '../support/each-backend.ts';
import { expect, scalar, tabulate, tensorOf, vector } from '../support/expected.ts';
import { seeded } from '../support/seeded.ts';
import { sharedData } from '../support/shared-data.ts';

const nistFolder = sharedData('nist/univariate');

/** Observations and certified values, from a file of NIST's Statistical Reference Datasets. */
function readNist(path: string): { values: number[]; mean: number; std: number } {
  const [head, body] = readFileSync(path, 'utf8').split(/^Data: Y\s+-+/m);
  const certified = (label: string): number =>
    Number(new RegExp(`^Sample ${label}.*\\s(\\S+)\\s*$`, 'm').exec(head)?.[1]);
  return { values: body.trim().split(/\s+/).map(Number), mean: certified('Mean'), std: certified('Standard') };
}

/** Correct digits of NumPy's mean and std (ddof 1). 15 are certified; storing the data in binary costs the rest. */
const numpyDigits: Record<string, readonly [number, number]> = {
  'Lew.dat': [15, 15],
  'Mavro.dat': [15, 13.1],
  'NumAcc1.dat': [15, 15],
  'NumAcc3.dat': [15, 9.4],
};

onEachBackend('accuracy', ({ test }) => {
  const term = Math.fround(0.1);
  /** Between one and two parts in a million. */
  const sixDigits = { ulps: 16 };

  test('a float32 sum of 10^7 equal inexact terms keeps six digits', async () => {
    const x = lf.tensor(new Float32Array(1e7).fill(term));
    await expect(x.sum(), scalar('float32', 1e7 * term), sixDigits);
    await expect(x.reshape([5e6, 2]).sum(0), vector('float32', [5e6 * term, 5e6 * term]), sixDigits);
    await expect(x.reshape([2, 5e6]).mean(1), vector('float32', [term, term]), sixDigits);
    await expect(x.dot(x), scalar('float32', 1e7 * Math.fround(term * term)), sixDigits);
  });

  test('the float32 variance of data far from 0 does not cancel', () => {
    const x = tensorOf(tabulate('float32', [4096], (i) => 1000 + (i % 2)));
    return expect(x.variance(), scalar('float32', 0.25), { ulps: 4 });
  });

  test('sums and products give the same bits from run to run', async () => {
    const random = seeded(7);
    const data = tabulate('float32', [257, 1031], () => (random() - 0.5) * 2 ** (20 * random()));
    const run = async (): Promise<number[]> => {
      const x = tensorOf(data);
      const results = [x.sum(), x.sum(0), x.sum(1), x.slice(':40').matmul(x.T)];
      await lf.toHost(...results);
      return results.flatMap((result) => [...new Uint32Array(result.data().buffer)]);
    };
    const first = await run();
    for (let again = 0; again < 4; again++) assert.equal(await run(), first, `run ${again + 2} differs`);
  });

  for (const name of nistFolder ? Object.keys(numpyDigits) : []) {
    const check = async (): Promise<void> => {
      const { values, mean, std } = readNist(join(nistFolder as string, name));
      const x = lf.tensor(Float64Array.from(values));
      const results = [x.mean(), x.std({ ddof: 1 })];
      await lf.toHost(...results);
      for (const [i, certified] of [mean, std].entries()) {
        const digits = -Math.log10(Math.abs(Number(results[i].item()) - certified) / Math.abs(certified));
        assert.ok(digits >= numpyDigits[name][i], `${['mean', 'std'][i]} has ${digits} digits`);
      }
    };
    test(`float64 mean and std reach NumPy's digits on NIST's ${name}`, check, 'float64');
  }
});
