import { spawn } from 'node:child_process';
import { once } from 'node:events';
import {
  chmodSync,
  chownSync,
  existsSync,
  mkdtempSync,
  readFileSync,
  rmSync,
  statSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { CacheEntry, cacheFolder } from '../../../src/backends/native/disk-cache.ts';
import { cachedFiles, inSandbox, withEnvironment } from './sandbox.ts';

const binary = (seed: number, length = 3000) => Uint8Array.from({ length }, (_, i) => seed + 7 * i);

test('a binary is found under its whole key and under no other', () =>
  inSandbox(() => {
    new CacheEntry(['source', 'driver 1']).write(binary(1));
    assert.equal(new CacheEntry(['source', 'driver 1']).read(), binary(1));
    assert.is(new CacheEntry(['source', 'driver 2']).read(), undefined);
    assert.is(new CacheEntry(['sourcedriver', ' 1']).read(), undefined);
  }));

test('a torn, altered or misplaced file is a miss, and can be written again', () =>
  inSandbox((folder) => {
    const entry = new CacheEntry(['a']);
    entry.write(binary(1));
    const [path] = cachedFiles(folder);
    const whole = readFileSync(path);
    new CacheEntry(['b']).write(binary(2));
    const misplaced = readFileSync(cachedFiles(folder).find((other) => other !== path)!);
    const altered = whole.map((byte, i) => (i === 1000 ? byte ^ 1 : byte));
    for (const bytes of [...[0, 10, 32, whole.length - 1].map((end) => whole.subarray(0, end)), altered, misplaced]) {
      writeFileSync(path, bytes);
      assert.is(entry.read(), undefined);
    }
    entry.write(binary(1));
    assert.equal(entry.read(), binary(1));
  }));

if (process.platform !== 'win32') {
  test('an entry is private, and one that another user could have written is a miss', () =>
    inSandbox((folder) => {
      const entry = new CacheEntry(['a']);
      entry.write(binary(1));
      const [path] = cachedFiles(folder);
      assert.equal([statSync(path).mode & 0o777, statSync(dirname(path)).mode & 0o777], [0o600, 0o700]);
      const exposures = [() => chmodSync(path, 0o660), () => chmodSync(path, 0o606)];
      if (process.geteuid?.() === 0) exposures.push(() => chownSync(path, 12_345, 12_345));
      for (const expose of exposures) {
        expose();
        assert.is(entry.read(), undefined);
        entry.write(binary(1));
        assert.equal(entry.read(), binary(1));
      }
      rmSync(path);
      chmodSync(dirname(path), 0o777);
      entry.write(binary(1));
      assert.equal(cachedFiles(folder), []);
    }));
}

test('the cache stays in its bound, keeps what is in use, and leaves other files alone', () =>
  inSandbox((folder) => {
    const bound = 2 ** 20;
    const favourite = new CacheEntry(['favourite'], bound);
    favourite.write(binary(0, 7000));
    const [path] = cachedFiles(folder);
    const stranger = join(dirname(path), 'notes.txt');
    writeFileSync(stranger, binary(0, 50_000));
    utimesSync(stranger, 1, 1);
    for (let n = 0; n < 300; n++) {
      utimesSync(path, 1, 1);
      assert.ok(favourite.read(), `lost after ${n} writes`);
      // A read marks the file as used now. A clock that ticks slowly must not let the last write tie with that.
      utimesSync(path, 1, statSync(path).mtimeMs / 1000 + 1);
      new CacheEntry([n], bound).write(binary(n, 7000));
    }
    const total = cachedFiles(folder).reduce((sum, file) => sum + statSync(file).size, 0);
    assert.ok(total <= bound && total > bound / 2, `${total} bytes`);
    assert.ok(existsSync(stranger));
    const huge = new CacheEntry(['huge'], bound);
    huge.write(binary(0, bound + 1));
    assert.is(huge.read(), undefined);
  }));

test('a folder that cannot be written is only a miss', () =>
  inSandbox((folder) => {
    // A file in the way stops even root.
    writeFileSync(join(folder, 'kernels'), '');
    const entry = new CacheEntry(['a']);
    entry.write(binary(1));
    assert.is(entry.read(), undefined);
  }));

test('two processes that write one entry never show each other a mixture', async () => {
  const folder = mkdtempSync(join(tmpdir(), 'linfuse-sandbox-'));
  const script = `
    import { CacheEntry } from ${JSON.stringify(new URL('../../../src/backends/native/disk-cache.ts', import.meta.url))};
    const entry = new CacheEntry(['shared']);
    const mark = Number(process.argv[1]);
    for (let n = 0; n < 60; n++) {
      entry.write(new Uint8Array(50000 * mark).fill(mark));
      const read = entry.read();
      if (read.length !== 50000 * read[0] || read.some((byte) => byte !== read[0])) process.exit(2);
    }`;
  try {
    const options = { env: { ...process.env, LINFUSE_CACHE_DIR: folder }, stdio: 'inherit' } as const;
    const flags = ['--import', import.meta.resolve('tsx'), '--input-type=module', '-e', script];
    const exits = ['1', '2'].map((mark) => once(spawn(process.execPath, [...flags, mark], options), 'exit'));
    assert.equal(
      (await Promise.all(exits)).map(([code]) => code),
      [0, 0],
    );
    assert.is(cachedFiles(folder).length, 1);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
});

test('the folder follows the platform', () => {
  const folderWith = (platform: NodeJS.Platform, variables: Record<string, string> = {}) =>
    withEnvironment({ LINFUSE_CACHE_DIR: undefined, XDG_CACHE_HOME: undefined, ...variables }, () =>
      cacheFolder(platform),
    );
  const [xdg, mine] = [resolve('/xdg'), resolve('/mine')];
  assert.is(folderWith('linux'), join(homedir(), '.cache', 'linfuse'));
  assert.is(folderWith('linux', { XDG_CACHE_HOME: xdg }), join(xdg, 'linfuse'));
  assert.is(folderWith('linux', { XDG_CACHE_HOME: 'relative' }), join(homedir(), '.cache', 'linfuse'));
  assert.is(folderWith('darwin'), join(homedir(), 'Library', 'Caches', 'linfuse'));
  assert.is(folderWith('win32', { LOCALAPPDATA: mine }), join(mine, 'linfuse', 'Cache'));
  assert.is(folderWith('linux', { XDG_CACHE_HOME: xdg, LINFUSE_CACHE_DIR: mine }), mine);
});

test.run();
