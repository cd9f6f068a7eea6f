// Values on devices: where they stay, how they move, and what goes to the CPU.
import * as assert from 'uvu/assert';
import * as lf from '../support/float32.ts';
import { testDevices } from '../support/backends.ts';
import { onEachBackend } from '../support/each-backend.ts';
import { costOf, failureOf, holds, range, sample } from './support.ts';

onEachBackend('devices', ({ test, backend, lacks }) => {
  test('values stay on the device between kernels', async () => {
    const [x, X] = sample(1, 1000);
    let y = X;
    const running = await costOf(() => range(5).forEach(() => lf.evaluate((y = y.add(X)))));
    const reading = await costOf(() => holds(y, (i) => 6 * x[i]));
    const bytes = backend === 'cpu' ? 0 : 4000;
    assert.equal([running.launches, running.bytesUploaded, running.bytesDownloaded], [5, bytes, 0]);
    assert.equal([reading.launches, reading.bytesUploaded, reading.bytesDownloaded], [0, 0, bytes]);
  });

  test('values move to every other device', async () => {
    const [x, X] = sample(1, 1000);
    for (const other of testDevices) {
      await lf.useDevice(backend);
      const here = X.neg();
      lf.evaluate(here);
      await lf.useDevice(other.backend);
      const there = here.add(X.abs());
      assert.is(lf.explain(there).kernels[0].backend, other.backend);
      await holds(there, (i) => Math.abs(x[i]) - x[i]);
    }
  });

  test('the default type runs as one kernel, and explain says where it is emulated', async () => {
    const y = lf.tensor([1, 2], { dtype: 'float64' }).mul(3).add(1).sqrt().sum();
    const plan = lf.explain(y);
    assert.equal(
      plan.kernels.map((kernel) => [kernel.backend, kernel.reason, kernel.launches]),
      [[backend, undefined, 1]],
    );
    const advice = new RegExp(`${backend} emulates float64.*dtype: 'float32'`);
    assert.is(advice.test(plan.kernels[0].emulation ?? ''), lacks('doubles'));
    assert.is(advice.test(String(plan)), lacks('doubles'));
    await holds(y, () => 2 + Math.sqrt(7));
    assert.is(lf.explain(lf.tensor(Float32Array.of(1, 2)).mul(3).sum()).kernels[0].emulation, undefined);
  });

  test('profile gives the result, and each kernel with its launches', async () => {
    const [x, X] = sample(1, 1000);
    const { result, kernels, milliseconds } = await lf.profile(async () => {
      const results = [X.neg(), X.neg(), X.add(X)];
      for (const y of results) await y.toHost();
      return results[2];
    });
    assert.equal(
      kernels.map((kernel) => [kernel.template, kernel.backend, kernel.launches]),
      [
        ['elementwise', backend, 2],
        ['elementwise', backend, 1],
      ],
    );
    assert.is(kernels[0].source, lf.explain(X.neg()).kernels[0].source);
    assert.ok(kernels.every((kernel) => kernel.milliseconds > 0));
    assert.is(milliseconds, kernels[0].milliseconds + kernels[1].milliseconds);
    await holds(result, (i) => 2 * x[i]);
  });

  test('synchronize waits, and neither runs nor fetches anything', async () => {
    const [x, X] = sample(1, 1000);
    const [done, pending] = [X.neg(), X.add(X)];
    lf.evaluate(done);
    const cost = await costOf(lf.synchronize);
    assert.equal([cost.launches, cost.bytesDownloaded, lf.explain(pending).kernels.length], [0, 0, 1]);
    await holds(done, (i) => -x[i]);
  });

  if (backend === 'cpu') {
    test('profile refuses what is no function, and a second profile, and works after its work threw', async () => {
      assert.match((await failureOf(() => lf.profile(3 as never))).message, 'takes a function, not 3');
      assert.match((await failureOf(() => lf.profile(() => lf.profile(() => 1)))).message, 'still running');
      assert.equal(await lf.profile(() => 1), { result: 1, kernels: [], milliseconds: 0, loops: [] });
    });

    test('configure changes what it is given, and nothing if any of it is wrong', async () => {
      const before = lf.configure();
      assert.equal(lf.configure({ memoryLimit: 2 ** 30 }), { ...before, memoryLimit: 2 ** 30 });
      assert.equal(lf.configure(before), before);
      for (const wrong of [{ memoryLimit: 0 }, { memoryLimit: NaN }, { libraries: 1 }, { threads: 0 }, { memory: 1 }]) {
        const error = await failureOf(() => lf.configure({ memoryLimit: 2 ** 30, ...wrong } as never));
        assert.instance(error, lf.LinfuseError);
        assert.match(error.message, Object.keys(wrong)[0]);
        assert.equal(lf.configure(), before);
      }
    });
  }

  if (backend !== 'webgpu') return;

  test('a synchronous read says to await', async () => {
    const y = lf.tensor([1, 2]).neg();
    for (const read of [() => y.data(), () => y.get(0), () => y.toArray()]) {
      const error = await failureOf(read);
      assert.instance(error, lf.DeviceError);
      assert.match(error.message, 'await x.toHost()');
    }
    assert.equal((await y.toHost()).toArray(), [-1, -2]);
  });

  test(
    'work that needs the host waits for toHost, under jit too',
    async () => {
      const widen = (x: lf.Tensor): lf.Tensor => lf.linalg.solve(lf.eye(2), x.astype('float64').add(2 ** -40));
      for (const step of [widen, lf.jit(widen)]) {
        const resident = lf.tensor([1, 2]).neg();
        lf.evaluate(resident);
        const y = step(resident);
        assert.is((await costOf(() => lf.evaluate(y))).launches, 0);
        assert.instance(await failureOf(() => y.data()), lf.DeviceError);
        await holds(y, (i) => -1 - i + 2 ** -40);
      }
    },
    'doubles',
  );

  test(
    'concurrent toHost calls, with updates and disposal between them',
    async () => {
      const x = lf.tensor(new Float32Array(64 * 256), { shape: [64, 256] }).neg();
      const snapshots: lf.Tensor[] = [];
      const waits: Promise<unknown>[] = [];
      for (const row of range(12)) {
        x.at(row).assign(1);
        if (row % 3 === 0) lf.evaluate(x);
        const [snapshot, doomed] = [x.clone(), x.neg()];
        waits.push(lf.toHost(snapshot, x.astype('float64')), doomed.toHost());
        doomed.dispose();
        snapshots.push(snapshot);
        if (row % 2 === 0) await Promise.resolve();
      }
      await Promise.all(waits);
      lf.evaluate(x.at(63).assign(1));
      snapshots.forEach((snapshot, row) =>
        assert.ok(
          snapshot.data().every((value: number, i: number) => value === Number(i >> 8 <= row)),
          `row ${row}`,
        ),
      );
    },
    'float64',
  );
});
