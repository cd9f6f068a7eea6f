import { spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { test } from 'uvu';
import * as assert from 'uvu/assert';

test('mixed evaluations that free nothing level off in memory', () => {
  const script = fileURLToPath(new URL('endurance.ts', import.meta.url));
  const { status, stdout, stderr } = spawnSync(process.execPath, ['--import', 'tsx', script, '1000'], {
    encoding: 'utf8',
  });
  assert.equal({ status, stderr }, { status: 0, stderr: '' });
  assert.match(stdout, '"step":1000,');
});

test.run();
