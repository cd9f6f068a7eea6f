// Native libraries under worker threads, each case in a process of its own: see workers.js.
import { spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { testDevices } from '../../support/backends.ts';

/** Each element of the product of two 600 by 600 matrices of ones. */
const element = 600;

function run(scenario: string, device: string) {
  const script = fileURLToPath(new URL('workers.js', import.meta.url));
  const { status, signal, stdout, stderr } = spawnSync(process.execPath, [script, scenario, device], {
    encoding: 'utf8',
    timeout: 120_000,
  });
  assert.equal({ status, signal, stderr }, { status: 0, signal: null, stderr: '' });
  return JSON.parse(stdout);
}

test('two workers look for a device and multiply at once', () => {
  assert.equal(run('together', 'auto'), [element, element]);
});

if (process.platform === 'linux') {
  test('the main thread multiplies and starts child processes while a worker is in the BLAS', () => {
    assert.equal(run('forking', 'cpu'), [[element], [element]]);
  });
}

for (const { backend, device } of testDevices.filter((open) => open.backend !== 'cpu')) {
  if (backend === 'webgl') {
    test('webgl: a second thread is told why it cannot have it, and the first goes on', () => {
      const [before, refusal, after] = run('afterMain', backend);
      assert.equal([before, after], [element, element]);
      assert.match(refusal, /^DeviceError: [^]*"gl" serves one thread/);
    });
    continue;
  }
  test(`${backend}: two workers open it and multiply at once`, () => {
    assert.equal(run('together', backend), [element, element]);
  });

  if (backend === 'webgpu' || !(device.description.software || /nvidia/i.test(device.description.vendor))) continue;
  test(`${backend}: workers that are terminated with work in flight give their memory back`, () => {
    const { growth, afterwards } = run('terminated', backend);
    assert.ok(growth < 192, `three workers of 128 MiB left ${growth} MiB`);
    assert.is(afterwards, element);
  });
}

test.run();
