// An optional package that is installed and does not load is blamed itself, and not the display or the driver.
import { execFileSync, spawnSync } from 'node:child_process';
import { cpSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { inSandbox } from './native/sandbox.ts';

/** An addon that registers as Node 18's do, with `node_module` as node.h declares it. */
const forNode18 = `
  static struct { int version; unsigned flags; void *handle; const char *file; void *plain, *aware; const char *name; void *own, *link; }
    module = { 108, 0, 0, "addon.c", 0, 0, "addon", 0, 0 };
  void node_module_register(void *);
  __attribute__((constructor)) static void start(void) { node_module_register(&module); }`;

/** Why `webgl` and `webgpu` are missing where their packages are this addon. */
function reasonsWith(source: string): string[] {
  let reasons: string[] = [];
  inSandbox((folder) => {
    writeFileSync(join(folder, 'addon.c'), source);
    execFileSync('cc', ['-shared', '-fPIC', '-o', 'addon.node', 'addon.c'], { cwd: folder });
    for (const name of ['gl', 'webgpu']) {
      mkdirSync(join(folder, 'node_modules', name), { recursive: true });
      writeFileSync(join(folder, 'node_modules', name, 'index.js'), "require('../../addon.node');");
    }
    cpSync(new URL('../../dist/library.js', import.meta.url), join(folder, 'library.mjs'));
    const script = "import('./library.mjs').then(async (lf) => console.log(JSON.stringify(await lf.devices())))";
    const env = { ...process.env, DISPLAY: '/no-such-display', NODE_PATH: undefined };
    const { stdout } = spawnSync(process.execPath, ['-e', script], { cwd: folder, env, encoding: 'utf8' });
    const devices: { backend: string; reason: string }[] = JSON.parse(stdout);
    reasons = ['webgl', 'webgpu'].map((name) => devices.find(({ backend }) => backend === name)?.reason ?? '');
  });
  return reasons;
}

if (process.platform === 'linux' && spawnSync('cc', ['--version']).status === 0) {
  test('a package that was built for another Node is to be rebuilt', () => {
    const cause = `was built for another version of Node than ${process.version}`;
    assert.equal(reasonsWith(forNode18), [
      `webgl: the package "gl" ${cause}: run "npm rebuild gl"`,
      `webgpu: the package "webgpu" ${cause}: run "npm rebuild webgpu"`,
    ]);
  });

  test("any other failure to load gives the loader's reason", () => {
    const [reason] = reasonsWith('extern int absent; int *needed = &absent;');
    assert.match(
      reason,
      /^webgl: the package "gl" does not load \(.*undefined symbol: absent\): run "npm rebuild gl"$/,
    );
  });
} else {
  console.log('skipped: the tests of broken addons, which need Linux and cc');
}

test.run();
