import { test as plainTest } from 'uvu';
import * as assert from 'uvu/assert';
import * as lf from '../../src/index.ts';
import { valueOf } from '../../src/runtime/evaluate.ts';
import { onEachBackend } from '../support/each-backend.ts';
import type { MemoryReport } from './programs/memory.ts';
import type { NoCollectorReport } from './programs/no-collector.ts';
import { atMost, costOf, failureOf, holds, once, runProgram, sample } from './support.ts';

onEachBackend('memory', ({ test, backend }) => {
  const report = once(() => runProgram<MemoryReport>('memory', backend));

  test('a script on the device that LINFUSE_DEVICE names ends by itself and prints nothing stray', () => {
    assert.is(report().backend, backend);
  });

  test('stays flat with nothing freed', () => {
    const { values, peak } = report().unlimited;
    assert.equal(values, [400]);
    // However slow sweeps are, one comes after 256 arrays at the latest.
    atMost(peak / 2 ** 22, 270, 'of 400 arrays held');
  });

  test('10,000 steps that free nothing stay under a small limit', () => {
    const { limited, limit } = report();
    assert.equal(limited.values, [10_000]);
    atMost(limited.peak, limit, 'bytes held');
  });

  test('more live values than fit are spilled, or where they cannot be, refused with none lost', () => {
    const { overfilled, limit } = report();
    if (backend === 'webgpu') assert.match(overfilled.error ?? '', /^OutOfMemoryError: webgpu.*memoryLimit/);
    else assert.equal([overfilled.error, overfilled.kept], [undefined, 1024]);
    assert.is(overfilled.wrong, 0);
    atMost(overfilled.peak, limit, 'bytes held');
  });

  test('an array past the limit is refused at once, and the next expression works', () => {
    const { error, moved, after } = report().tooMuch;
    assert.match(error ?? '', /^OutOfMemoryError: .*67108864 bytes.*memoryLimit allows 4194304/);
    assert.equal([moved, after], [0, [3]]);
  });

  const fresh = (): lf.Tensor => sample(1, 64, 64)[1];
  /** A sweep may free other garbage meanwhile, so the count can fall. */
  const freesAll = async (work: () => unknown): Promise<void> =>
    atMost((await costOf(work)).liveBytes, 0, 'bytes left');

  test('dispose and using free at once', () =>
    freesAll(() => {
      const x = fresh();
      using y = x.neg();
      lf.evaluate(y);
      const held = lf.stats().liveBytes;
      x.dispose();
      assert.is(held - lf.stats().liveBytes, 4 * 64 * 64);
    }));

  test('a value whose buffer a sweep has wrongly freed gives an error, and never the data of another', async () => {
    const x = fresh().neg();
    lf.evaluate(x);
    for (const copy of valueOf(x.node).copies) copy.home.free(copy);
    const other = fresh().abs().add(1);
    lf.evaluate(other);
    for (const read of [x, x.add(1)]) {
      const error = await failureOf(async () => (await read.toHost()).data());
      assert.instance(error, lf.DeviceError);
      assert.match(error.message, /memory was freed while it was in use/);
    }
    const { liveBytes } = lf.stats();
    x.dispose();
    assert.is(lf.stats().liveBytes, liveBytes);
  });

  const expressions: Record<string, (x: lf.Tensor) => lf.Tensor> = {
    'a chain': (x) => x.neg().abs(),
    views: (x) => x.T.slice('1:').row(2).flip().neg(),
    'a statistic': (x) => x.std(1),
    'a product': (x) => x.matmul(x.row(0)),
    'an assignment': (x) => x.at(':', 3).addAssign(1),
    'a roll and a pad': (x) => x.roll(1).pad(1),
  };
  for (const [name, expression] of Object.entries(expressions)) {
    if (backend !== 'cpu' && name !== 'a chain') continue;
    test(`a scope frees all that ${name} made`, () => freesAll(() => lf.scope(() => lf.evaluate(expression(fresh())))));
  }

  test('a scope keeps what it returns, and what that still needs', async () => {
    const [x] = sample(1, 64, 64);
    await holds(
      lf.scope(() => fresh().neg()),
      (i) => -x[i],
    );
  });
});

plainTest('with no collector to call, spilling keeps a loop going, and what was spilled can be collected', () => {
  const { limit, peak, arrayBuffers, early, last } = runProgram<NoCollectorReport>('no-collector', 'cpu');
  assert.equal([early, last], [[1], [2000]]);
  atMost(peak, limit, 'bytes on the device');
  atMost(arrayBuffers, 4 * limit, 'bytes of JS arrays');
});

plainTest.run();
