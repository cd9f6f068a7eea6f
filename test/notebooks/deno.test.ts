// Deno's sandbox, against dist. A missing Deno is skipped, unless REQUIRE_KERNELS is set.
import { spawnSync } from 'node:child_process';
import { cpSync, existsSync, readFileSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { inTemporaryFolder } from '../io/support.ts';

const root = fileURLToPath(new URL('../..', import.meta.url));
const binaries = join(root, 'tools/kernels/node_modules/@deno');

/** Gives what a script prints, and each permission that Deno checked: at a terminal it would have asked for those. */
function runInDeno(script: string, ...flags: string[]): { stdout: string; checked: string } {
  let result = { stdout: '', checked: '' };
  inTemporaryFolder((folder) => {
    for (const file of ['package.json', 'dist/index.js', 'dist/library.js']) {
      cpSync(join(root, file), join(folder, 'node_modules/linfuse', file));
    }
    writeFileSync(join(folder, 'package.json'), '{}');
    writeFileSync(join(folder, 'main.mjs'), `import * as lf from 'linfuse';\n${script}`);
    const audit = join(folder, 'audit');
    const env = {
      DENO_AUDIT_PERMISSIONS: audit,
      DENO_DIR: join(folder, 'deno'),
      DENO_NO_UPDATE_CHECK: '1',
      NO_COLOR: '1',
    };
    const deno = join(binaries, readdirSync(binaries)[0], 'deno');
    const { status, stdout, stderr } = spawnSync(deno, ['run', ...flags, 'main.mjs'], {
      cwd: folder,
      env,
      encoding: 'utf8',
    });
    assert.equal({ status, stderr }, { status: 0, stderr: '' });
    result = { stdout, checked: readFileSync(audit, 'utf8') };
  });
  return result;
}

if (existsSync(binaries)) {
  test('with no permission, small and large work runs on cpu, and nothing is asked for', () => {
    const { stdout, checked } = runInDeno(`
      const a = lf.tensor(new Float32Array(600 * 600).fill(1), { shape: [600, 600] });
      console.log(lf.tensor([3, 4]).norm().item(), a.matmul(a).max().item(), lf.linalg.det(lf.eye(200)).item());
      let x = lf.zeros([2 ** 20]);
      for (let step = 0; step < 100; step++) lf.evaluate((x = x.add(1)));
      const missing = (await lf.devices()).filter(({ available }) => !available);
      console.log(x.get(0), lf.currentDevice().id, missing.filter(({ reason }) => /--allow-/.test(reason)).length);`);
    assert.equal({ stdout, checked }, { stdout: '5 600 1\n100 cpu:0 4\n', checked: '' });
  });

  test('leave to read and write is enough to replace a file', () => {
    const script =
      "for (const x of [1, 2]) lf.saveNpy('x.npy', lf.tensor([x])); console.log(lf.loadNpy('x.npy').item());";
    assert.is(runInDeno(script, '--allow-read', '--allow-write').stdout, '2\n');
  });
} else {
  if (process.env.REQUIRE_KERNELS) throw new Error('REQUIRE_KERNELS is set, and Deno is not installed');
  console.log('skipped: the tests in Deno: run npm ci --ignore-scripts --prefix tools/kernels');
}

test.run();
