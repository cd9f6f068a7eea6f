// Node's entry, in a copy of dist, so that its cache is this test's own.
import { spawnSync } from 'node:child_process';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { suite } from 'uvu';
import * as assert from 'uvu/assert';

const test = suite('the cache of bytecode');
let folder = '';

const caches = (): string[] => fs.readdirSync(folder).filter((name) => name.startsWith('.bytecode-'));
/** A cache that was refused is replaced, and so is another file. */
const identities = (): string[] => caches().map((name) => `${name} ${fs.statSync(join(folder, name)).mtimeMs}`);

function evaluate(expression: string): string {
  const source = `const lf = require('./index.js'); console.log(${expression})`;
  const env = { ...process.env, NODE_DISABLE_COMPILE_CACHE: '' };
  const { stdout, stderr } = spawnSync(process.execPath, ['--input-type=commonjs', '-e', source], {
    cwd: folder,
    env,
    encoding: 'utf8',
  });
  return stdout + stderr;
}

test.before(() => {
  folder = fs.mkdtempSync(join(tmpdir(), 'linfuse-bytecode-'));
  for (const name of ['index.js', 'load.js', 'script.cjs']) {
    fs.copyFileSync(new URL(`../../dist/node/${name}`, import.meta.url), join(folder, name));
  }
  fs.writeFileSync(join(folder, 'package.json'), '{ "type": "module" }');
});
test.after(() => fs.rmSync(folder, { recursive: true, force: true }));

test('it is written after work, used after that, and never outlives its source or survives damage', () => {
  const work = 'lf.tensor([3]).mul(2).add(1).item(), new lf.ShapeError().name';
  assert.is(evaluate('typeof lf.tensor'), 'function\n');
  assert.equal(caches(), []);
  assert.is(evaluate(work), '7 ShapeError\n');
  const first = identities();
  assert.is(first.length, 1);
  assert.is(evaluate(work), '7 ShapeError\n');
  assert.equal(identities(), first);

  const script = join(folder, 'script.cjs');
  fs.writeFileSync(script, fs.readFileSync(script, 'latin1').replace('name = "ShapeError"', 'name = "OtherError"'));
  assert.is(evaluate(work), '7 OtherError\n');
  assert.is(caches().length, 1);

  fs.truncateSync(join(folder, caches()[0]), 1000);
  assert.is(evaluate(work), '7 OtherError\n');
  assert.ok(fs.statSync(join(folder, caches()[0])).size > 1000);
});

test.run();
