// Loops as users write them, with no call of evaluate.
import * as assert from 'uvu/assert';
import * as lf from '../support/float32.ts';
import { postOrder } from '../../src/expr/walk.ts';
import { testDevices } from '../support/backends.ts';
import { onEachBackend } from '../support/each-backend.ts';
import { atMost, costOf, holds, range, sample, total, withMemoryLimit, withMethod } from './support.ts';

const pendingUnder = (x: lf.Tensor): number => postOrder([x.node]).filter(({ inputs }) => inputs.length > 0).length;
const integers = (...values: number[]): lf.Tensor => lf.tensor(Int32Array.from(values));

onEachBackend('natural loops', ({ test, backend, software }) => {
  const { device } = testDevices.find((open) => open.backend === backend)!;

  test('100,000 steps take a handful of compiles', async () => {
    let x = integers(0, 1, 2);
    const cost = await costOf(() => {
      for (let step = 0; step < 100_000; step++) x = x.add(1);
      return holds(x, (i) => i + 100_000);
    });
    atMost(cost.compiles, 4, 'compiles');
    atMost(cost.launches, 100_000 / Math.min(100, device.limits.maxScalars / 3), 'launches');
  });

  test('three coupled variables', async () => {
    let [x, y, z] = [integers(1), integers(2), integers(3)];
    let [a, b, c] = [1, 2, 3];
    const cost = await costOf(async () => {
      for (let step = 0; step < 3000; step++) {
        [x, y, z] = [x.add(y), y.sub(z), z.bitXor(x)];
        [a, b, c] = [(a + b) | 0, (b - c) | 0, c ^ a];
      }
      await holds(lf.concat([x, y, z]), (i) => [a, b, c][i]);
    });
    atMost(cost.compiles, 8, 'compiles');
    atMost(cost.launches, 150, 'launches');
  });

  test('a stencil loop does work in proportion to its steps', async () => {
    let [u, U] = sample(1, 64);
    U = U.astype('int32');
    lf.evaluate(U);
    const cost = await costOf(() => {
      for (let step = 0; step < 600; step++) {
        U = U.roll(1).sub(U.roll(-1)).add(U);
        u = u.map((value, i, old) => (old[(i + 63) % 64] - old[(i + 1) % 64] + value) | 0);
      }
      return holds(U, (i) => u[i]);
    });
    atMost(cost.compiles, 10, 'compiles');
    atMost(cost.launches, 600, 'launches');
  });

  // What follows does not depend on the back end, and a GPU in software takes long over its kernels.
  if (software) return;

  test('a body longer than one flush', async () => {
    let [x, expected] = [integers(1), 1];
    const cost = await costOf(() => {
      for (let step = 0; step < 100; step++) {
        for (let k = 1; k <= 250; k++) {
          x = k % 7 ? x.add(k) : x.bitXor(k);
          expected = k % 7 ? expected + k : expected ^ k;
        }
        x = x.neg().abs();
      }
      return holds(x, () => expected);
    });
    atMost(cost.compiles, 16, 'compiles');
  });

  test('two observers of one variable', async () => {
    let [x, sum, greatest] = [integers(0), integers(0), integers(0)];
    const cost = await costOf(async () => {
      for (let step = 0; step < 5000; step++) {
        x = x.add(7).bitAnd(255);
        sum = sum.add(x);
        greatest = greatest.maximum(x);
      }
      await holds(sum, () => total(5000, (step) => (7 * step + 7) & 255));
      await holds(greatest, () => 255);
    });
    atMost(cost.compiles, 24, 'compiles');
  });

  test('a history that is stacked at the end takes a few plans, whatever its length', async () => {
    let x = integers(0, 1);
    const states = range(20_000).map(() => (x = x.mul(-1).add(3).neg()));
    const cost = await costOf(() => holds(lf.stack(states), (i) => (i % 2) - 3 * ((i >> 1) + 1)));
    atMost(cost.plans, 10, 'plans');
    atMost(cost.compiles, 16, 'compiles');
  });

  test('results that no turn reads are computed with the loop, and not by a second run', async () => {
    const [u, start] = sample(1, 4096);
    let U = start;
    const [rows, sums]: lf.Tensor[][] = [[], []];
    const launches = (
      await costOf(() => {
        for (let step = 0; step < 2000; step++) {
          U = U.flip().neg();
          rows.push(U.slice(':3'));
          sums.push(U.max());
        }
      })
    ).launches;
    const at = (step: number, i: number): number => (step % 2 ? u[i] : -u[4095 - i]);
    atMost((await costOf(() => lf.evaluate(rows, sums))).launches, launches, 'launches for the rest');
    await holds(lf.stack(rows), (i) => at(Math.floor(i / 3), i % 3));
    await holds(lf.stack(sums), () => 4);
  });

  test('what is the same in each turn is computed once, until it changes', async () => {
    const [a, A] = sample(1, 2 ** 16);
    let x = lf.zeros([2]);
    const { kernels } = await lf.profile(() => {
      for (let step = 0; step < 300; step++)
        x = x
          .neg()
          .add(
            A.abs()
              .mul(step < 200 ? 1 : 2)
              .max(),
          )
          .neg()
          .abs()
          .sub(1)
          .flip();
      lf.evaluate(x);
    });
    const greatest = a.reduce((most, value) => Math.max(most, Math.abs(value)));
    await holds(x, () => range(300).reduce((y, step) => Math.abs(greatest * (step < 200 ? 1 : 2) - y) - 1, 0));
    const reductions = kernels.filter(({ template }) => template === 'reduce');
    atMost(
      total(reductions.length, (i) => reductions[i].launches),
      120,
      'launches of reductions',
    );
  });

  test('the checks of indices that a loop computes keep none of its past alive', async () => {
    const next = integers(1, 2, 0);
    let places = integers(0, 1);
    for (let step = 0; step < 3000; step++) places = next.take(places.add(0)).neg().abs();
    const faults = (places.node.checks ?? []).flatMap(({ fault }) => fault ?? []);
    atMost(postOrder(faults).length, 6000, 'nodes under the checks');
    await holds(places, (i) => i);
  });

  for (const shrinking of [0, 1]) {
    test(`a sum of any turn is the one that the loop used${shrinking ? ', where the slices shrink' : ''}`, async () => {
      let x: lf.Tensor = lf.arange(1500, { dtype: 'float32' }).sin();
      const turns = range(700).map(() => {
        const [before, sum] = [x, x.mul(x.flip()).abs().sum()];
        x = x
          .slice(`${shrinking}:`)
          .flip()
          .add(sum.mul(2 ** -12));
        x = x.sub(x.floor());
        return { before, sum, after: x };
      });
      lf.evaluate(x);
      for (const { before, sum, after } of [650, 3, 699, 351, 350, 0].map((turn) => turns[turn])) {
        const shift = (await sum.toHost()).item() * 2 ** -12;
        const old = (await before.toHost()).data().toReversed();
        await holds(after, (i) => Math.fround(Math.fround(old[i] + shift) - Math.floor(Math.fround(old[i] + shift))));
      }
    });
  }

  test(
    'a long loop overwrites a large array, whose clones from any turn keep their values',
    async () => {
      const side = 1200;
      const x = lf.arange(side, { dtype: 'int32' }).broadcastTo([side, side]).neg();
      lf.evaluate(x);
      const clones = new Map<number, lf.Tensor>();
      for (let row = 1; row < side; row++) {
        if (row % 500 === 1) clones.set(row, x.clone());
        x.at(row).addAssign(
          x
            .row(row - 1)
            .neg()
            .abs()
            .mod(7),
        );
      }
      for (const [written, version] of [[side, x] as const, ...clones]) {
        let value = -9;
        const column = range(side).map((row) => (value = row > 0 && row < written ? (Math.abs(value) % 7) - 9 : -9));
        await holds(version.col(9), (row) => column[row]);
      }
    },
    'scatter',
  );

  test('a small state that each turn reads a part of is computed once', async () => {
    const [x, X] = sample(1, 3, 3);
    let state = X.astype('int32');
    let model = x.map(Math.trunc);
    const states: lf.Tensor[] = [];
    for (const turn of range(12)) {
      states.push((state = state.T.mul(3).add(turn)));
      model = model.map((_, i, old) => 3 * old[3 * (i % 3) + Math.floor(i / 3)] + turn);
      await holds(state.max(), () => Math.max(...model));
    }
    assert.is((await costOf(() => holds(state, (i) => model[i]))).launches, 0);
  });

  test('explain shows a loop as a loop', () => {
    const [, M] = sample(1, 40, 40);
    let x: lf.Tensor = M.row(0);
    for (let step = 0; step < 300; step++) x = M.matmul(x).tanh();
    const { kernels, tree } = lf.explain(x);
    const loops = kernels.filter(({ template }) => template === 'loop');
    assert.is(loops.length, 1);
    assert.ok(loops[0].turns! > 20 && loops[0].bodies![0].length > 0);
    atMost(kernels.length, 20, 'kernels');
    assert.is(tree[0].kernel, kernels.length - 1);
  });

  test('so does profile, be it plain or a scan', async () => {
    const [, M] = sample(1, 40, 40);
    const step = (x: lf.Tensor): lf.Tensor => M.matmul(x).tanh();
    const { loops, kernels } = await lf.profile(() => {
      lf.evaluate(range(3000).reduce(step, M.row(0)));
      lf.evaluate(lf.scan((x: lf.Tensor) => [step(x), null], M.row(0), null, { length: 70 })[0]);
    });
    assert.is(loops.length, 2);
    assert.ok(loops[0].turns > 2990 && loops[0].turns <= 3000, `${loops[0].turns} turns`);
    assert.is(loops[1].turns, 70);
    const launches = (some: readonly lf.KernelTime[]): number => total(some.length, (i) => some[i].launches);
    assert.ok(launches(loops[1].kernels) >= 70 && launches(loops[1].kernels) % 70 === 0);
    atMost(launches(kernels) - launches(loops.flatMap((loop) => loop.kernels)), 20, 'launches outside the loops');
  });

  test('a wide join that waits unread is no part of the plan of another result', async () => {
    let x = integers(0, 1);
    const states = range(300).map(() => (x = x.add(1).abs()));
    const joined = lf.concat(states);
    await holds(x, (i) => 300 + i);
    assert.is(joined.node.value, undefined);
    await holds(joined, (i) => (i >> 1) + 1 + (i % 2));
  });

  test('a join of very many parts, along any axis, wherever they are', async () => {
    const [x, X] = sample(1, 3, 1001);
    const onHost = range(1001).map((k) => lf.tensor(Float32Array.of(x[k], x[1001 + k], x[2002 + k])));
    const views = range(1001).map((k) => X.col(k));
    const mixed = onHost.map((part, k) => (k < 500 ? part : views[k]));
    for (const parts of [onHost, views, mixed, mixed.slice(0, 193)]) {
      const { length } = parts;
      await holds(lf.stack(parts, 1), (i) => x[Math.floor(i / length) * 1001 + (i % length)]);
      await holds(lf.concat(parts), (i) => x[(i % 3) * 1001 + Math.floor(i / 3)]);
    }
  });

  test('k-means', async () => {
    const [noise] = sample(1, 200, 2);
    const points = noise.map((value, i) => value + 100 * ((i >> 1) % 4));
    const P = lf.tensor(Float32Array.from(points), { shape: [200, 2] });
    let centres = P.slice(':4');
    const cost = await costOf(() => {
      for (let step = 0; step < 300; step++) {
        const members = lf.oneHot(P.expandDims(1).sub(centres).square().sum(2).argmin(1), 4);
        centres = members.T.matmul(P).div(members.sum(0).expandDims(1));
      }
      return holds(centres, (i) => total(50, (k) => points[8 * k + i]) / 50, 1e-4);
    });
    atMost(cost.compiles, 12, 'compiles');
    atMost(cost.launches, 300 * 5, 'launches');
  });

  test('a sum of fresh large arrays lets go of them as it goes', () =>
    withMemoryLimit(2 ** 26, async () => {
      let sum = lf.zeros([2 ** 18]);
      let most = 0;
      const cost = await costOf(() => {
        for (let step = 0; step < 150; step++) {
          sum = sum.add(lf.tensor(new Float32Array(2 ** 18).fill(step)));
          most = Math.max(most, pendingUnder(sum));
        }
        return holds(sum, () => (149 * 150) / 2);
      });
      atMost(most, 20, 'arrays pending');
      atMost(cost.compiles, 4, 'compiles');
    }));

  test('a flush stores no blown-up broadcast', () =>
    withMemoryLimit(2 ** 24, async () => {
      const [[a, A], [b, B]] = [sample(1, 768), sample(2, 768)];
      const gaps = A.expandDims(1).sub(B).abs();
      let y: lf.Tensor = lf.zeros([768]);
      let largest = 0;
      const noting = (allocate: (bytes: number) => unknown) => (bytes: number) => {
        largest = Math.max(largest, bytes);
        return allocate(bytes);
      };
      await withMethod(device, 'allocate', noting, () => {
        for (let step = 0; step < 150; step++) y = gaps.add(y.expandDims(1)).max(1);
        atMost(pendingUnder(y), 330, 'operations pending');
        return holds(y, (i) => 150 * Math.max(...b.map((value) => Math.abs(a[i] - value))));
      });
      atMost(largest, 768 * 768, 'bytes in one buffer');
    }));

  test('a graph 30,000 deep under jit overflows no stack, and takes kernels in proportion', async () => {
    const deep = lf.jit((start: lf.Tensor) => range(15_000).reduce((x) => x.neg().add(start), start));
    const cost = await costOf(() => holds(deep(integers(3, 4)), (i) => 3 + i));
    assert.is(cost.plans, 1);
    atMost(cost.launches, 60, 'launches');
    atMost(cost.compiles, 4, 'compiles');
  });
});
