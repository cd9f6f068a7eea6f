// Small arrays of the CPU, which share a few buffers.
import * as lf from '../../src/index.ts';
import { onEachBackend } from '../support/each-backend.ts';
import { holds, range } from './support.ts';

onEachBackend('small arrays', ({ test, backend }) => {
  if (backend !== 'cpu') return;

  test('hundreds of them keep their values while they take turns', async () => {
    const arrays = range(300).map((n) => lf.tensor(range(1 + (n % 128))).add(n));
    for (const array of arrays) lf.evaluate(array);
    for (const n of range(900).map((i) => (i * 37) % 300)) await holds(arrays[n].neg(), (i) => -i - n);
  });

  test('one that an update started from is read as it was', async () => {
    const x = lf.tensor(range(40)).mul(2);
    lf.evaluate(x);
    for (const place of [3, 30]) {
      const y = x.clone();
      y.at(place).assign(x.slice(place + 1));
      await holds(y.add(x), (i) => 4 * i + (i === place ? 2 : 0));
      await holds(y, (i) => 2 * i + (i === place ? 2 : 0));
      await holds(x.add(1), (i) => 2 * i + 1);
    }
  });

  test('one plan takes more of them than there are buffers', async () => {
    const parts = range(300).map((n) => lf.tensor([n, 2 * n]));
    const sum = lf.jit((all: lf.Tensor[]) => all.reduce((a, b) => a.add(b)));
    for (const _ of range(2)) await holds(sum(parts), (i) => ((i + 1) * 299 * 300) / 2);
  });
});
