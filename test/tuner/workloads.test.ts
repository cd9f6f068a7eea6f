import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { cpuDevice } from '../../src/backends/choice.ts';
import type { Device } from '../../src/backends/device.ts';
import { classStarts } from '../../src/database/row.ts';
import { tuningFor } from '../../src/scheduler/templates/parameters.ts';
import { Bench } from '../../src/tuner/bench.ts';
import { type TunedTemplate, tunedTemplates } from '../../src/tuner/case.ts';
import { type Workload, workloadsOf } from '../../src/tuner/workloads.ts';
import { testDevices } from '../support/backends.ts';

/** Checks a workload at the start of the medium class, under a row for that class alone. */
async function check(template: TunedTemplate, workload: Workload, device: Device): Promise<void> {
  const subject = { template, dtype: 'float32', size: 'medium' } as const;
  const bench = new Bench(workload, device, subject.dtype);
  try {
    const plan = bench.plan({ ...subject, parameters: tuningFor(template, device, 'float32', 'medium').parameters });
    const sources = plan.steps.flatMap(({ launches }) => launches.map(({ tuning }) => tuning.from));
    assert.ok(sources.includes("user's row for any device"), `${workload.name} does not use the row of ${template}`);
    await bench.check(plan);
  } finally {
    bench.dispose();
  }
}

function mediumWorkloads(template: TunedTemplate): Workload[] {
  const least = classStarts(template).medium;
  return workloadsOf(template, least, least, cpuDevice().limits);
}

test("every workload runs on its template's row, and gives what it expects", async () => {
  for (const template of tunedTemplates) {
    for (const workload of mediumWorkloads(template)) await check(template, workload, cpuDevice());
  }
});

for (const { backend, device } of testDevices) {
  test(`on ${backend} a right result passes the check, and one wrong element fails it`, async () => {
    const [workload] = mediumWorkloads('columns');
    await check('columns', workload, device);
    const expected: Workload['expected'] = (i, ...inputs) => workload.expected(i, ...inputs) + Number(i === 255);
    const outcome = await check('columns', { ...workload, expected }, device).then(() => 'it passed', String);
    assert.match(outcome, /wrong result: element 255 of column sums/);
  });
}

test.run();
