import { spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { type Sample, leaksIn } from './levelling.ts';

test('mixed evaluations that free nothing level off in memory', () => {
  const script = fileURLToPath(new URL('endurance.ts', import.meta.url));
  const { status, stdout, stderr } = spawnSync(process.execPath, ['--import', 'tsx', script, '1000'], {
    encoding: 'utf8',
  });
  assert.equal({ status, stderr }, { status: 0, stderr: '' });
  assert.match(stdout, '"step":1000,');
});

/** The measures that are found to leak in a run whose dead buffers peak late, with `step` MiB added to one at each sample. */
function leaking(name: keyof Sample, step: number): string[] {
  const peaks = [60, 90, 70, 90, 80, 300, 100, 510, 200, 480];
  const samples = peaks.map((peakLive, i) => {
    const level = {
      heap: 150,
      arrayBuffers: 20,
      live: 2,
      peakLive,
      resident: 400 + Math.max(...peaks.slice(0, i + 1)),
    };
    return { ...level, [name]: level[name] + step * i };
  });
  return leaksIn(samples).map((phrase) => phrase.split(' ')[0]);
}

test('the sawtooth of sweeps is no leak, and steady growth far below the caps is one', () => {
  assert.equal(leaking('live', 0), []);
  assert.equal(leaking('live', 0.3), ['live']);
  assert.equal(leaking('arrayBuffers', 8), ['arrayBuffers']);
  assert.equal(leaking('resident', 35), ['resident']);
  assert.equal(leaking('peakLive', 20), ['peakLive']);
});

test.run();
