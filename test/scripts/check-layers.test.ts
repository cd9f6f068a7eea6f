import { spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { test } from 'uvu';
import * as assert from 'uvu/assert';

const script = fileURLToPath(new URL('../../scripts/check-layers.js', import.meta.url));

/** What the check says of a source tree with these files. */
function faultsOf(files: Record<string, string>): string[] {
  const root = mkdtempSync(join(tmpdir(), 'linfuse-layers-'));
  try {
    for (const [path, text] of Object.entries(files)) {
      mkdirSync(dirname(join(root, path)), { recursive: true });
      writeFileSync(join(root, path), text);
    }
    const { status, stderr } = spawnSync(process.execPath, [script, root], { encoding: 'utf8' });
    const faults = stderr.split('\n').filter(Boolean);
    assert.is(status, faults.length > 0 ? 1 : 0);
    return faults;
  } finally {
    rmSync(root, { recursive: true });
  }
}

test('imports may point down or along a layer, and comments do not count', () => {
  const files = {
    'index.ts': "export * from './sparse/cg.ts';",
    'sparse/cg.ts': "import { a } from '../linalg/lu.ts'; // on 'cuda' too",
    'core/a.ts': "/* import '../tensor/a.ts' */",
  };
  assert.equal(faultsOf(files), []);
});

test('an import that points up is a fault, however it is written', () => {
  const files = {
    'core/a.ts': "import type {\n  A,\n} from '../expr/a.ts';",
    'core/b.ts': "const url = 'a://b', b = await import('../kernel/b.ts');",
    'expr/deep/c.ts': "export * from '../../index.ts';",
  };
  assert.equal(faultsOf(files), [
    'core/a.ts: it imports expr/a.ts, which is in a layer above',
    'core/b.ts: it imports kernel/b.ts, which is in a layer above',
    'expr/deep/c.ts: it imports index.ts, which is in a layer above',
  ]);
});

test('a cycle within a layer is a fault', () => {
  const files = {
    'fft/a.ts': "import '../io/a.ts';",
    'io/b.ts': "import '../plot/a.ts';",
    'plot/c.ts': "import '../fft/a.ts';",
  };
  assert.equal(faultsOf(files), ['folders form a cycle: fft -> io -> plot -> fft']);
});

test('a library that names a back end is a fault', () => {
  assert.equal(faultsOf({ 'fft/a.ts': "import '../backends/cuda/a.ts';", 'io/a.ts': "if (name === 'webgl');" }), [
    'fft/a.ts: it imports backends/cuda/a.ts, and a library names no back end',
    "io/a.ts: it says 'webgl', and a library names no back end",
  ]);
});

test('an unknown folder is a fault', () => {
  assert.equal(faultsOf({ 'extras/a.ts': '' }), [
    'extras/a.ts: extras is in no layer: give it one in scripts/layers.js',
  ]);
});

test.run();
