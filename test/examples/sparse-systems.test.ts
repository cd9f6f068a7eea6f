import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { runScript } from '../support/programs.ts';

const test = suite('sparse examples');

const run = (name: string, ...args: string[]) => runScript(`examples/${name}`, args, { LINFUSE_DEVICE: 'cpu' });

const residualsIn = (text: string): number[] =>
  Array.from(text.matchAll(/ ms +(\d\.\de[-+]\d+)/g), ([, value]) => Number(value));

test('solve.js solves its own system with every preconditioner', () => {
  const { status, stdout, stderr } = run('solve.js');
  assert.is(status, 0, stderr);
  assert.equal(
    residualsIn(stdout).map((residual) => residual <= 1e-8),
    Array(9).fill(true),
    stdout,
  );
});

test('solve.js says which preconditioners do not fit a file, and why it cannot read one', () => {
  const folder = mkdtempSync(join(tmpdir(), 'linfuse-solve-'));
  try {
    const path = join(folder, 'exchange.mtx');
    writeFileSync(path, '%%MatrixMarket matrix coordinate real general\n2 2 3\n1 2 1\n2 1 2\n2 2 3\n');
    const { stdout } = run('solve.js', path);
    assert.match(stdout, /gmres[^]*jacobi +does not fit: the diagonal of row 0 is 0[^]*ilu0 .*pivots shifted/);
    const missing = run('solve.js', join(folder, 'none.mtx'));
    assert.is(missing.status, 1);
    assert.match(missing.stderr, /^solve: .*none\.mtx.*\n$/);
  } finally {
    rmSync(folder, { recursive: true });
  }
});

test('poisson.js is within the error of its grid', () => {
  const { status, stdout, stderr } = run('poisson.js', '49');
  assert.is(status, 0, stderr);
  assert.match(stdout, 'cg: converged');
  assert.ok(Number(/largest error is (\S+);/.exec(stdout)?.[1]) < 0.2 / 50 ** 2, stdout);
});

test.run();
