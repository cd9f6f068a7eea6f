// Memory in programs that yield to the event loop. A run of 640 requests allocates 2560 MiB.
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { testDevices } from '../support/backends.ts';
import type { YieldingReport } from './programs/yielding.ts';
import { atMost, once, runProgram } from './support.ts';

const onCpu = once(() =>
  runProgram<Required<YieldingReport>>('yielding', 'cpu', 'replacing', 'dropping', 'crowded', 'ticks'),
);

function assertUnforced(run: YieldingReport['replacing'], value: number, mebibytes: number): void {
  assert.equal([run?.forced, run?.values], [0, [value]]);
  atMost(run?.peakMebibytes ?? Infinity, mebibytes, 'MiB held');
}

test('results that die old or young are freed with no forced collection', () => {
  assertUnforced(onCpu().replacing, 40, 1024);
  assertUnforced(onCpu().dropping, 0, 1024);
});

test('many requests in one turn of the event loop force none', () => assertUnforced(onCpu().crowded, 10, 1280));

test('requests that leave all their values at their end are swept too', () => {
  assertUnforced(runProgram<YieldingReport>('yielding', 'cpu', 'bulk').bulk, 50, 1024);
});

test('at memoryLimit, values are spilled and none is forced', () => {
  const { limited } = runProgram<YieldingReport>('yielding', 'cpu', 'limited');
  assertUnforced(limited, 10, 128);
});

test('a loop of ticks, which lets no finaliser run, stays bounded', () => {
  assert.equal(onCpu().ticks.values, [40]);
  atMost(onCpu().ticks.peakMebibytes, 1800, 'MiB held');
});

for (const { backend, device } of testDevices) {
  // PoCL stands for the pools of all software GPUs, which are slow.
  if (backend === 'cpu' || (device.description.software && backend !== 'opencl')) continue;
  test(`${backend}: results are freed with no forced collection`, () => {
    const { replacing } = runProgram<YieldingReport>('yielding', backend, 'replacing');
    // A fast device is allowed 256 dead results between two collections.
    assertUnforced(replacing, 40, device.description.software ? 1024 : 2400);
  });
}

test.run();
