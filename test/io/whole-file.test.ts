import { spawnSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import {
  chmodSync,
  lstatSync,
  mkdirSync,
  readFileSync,
  readdirSync,
  statSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { writeInSteps, writeWhole } from '../../src/core/whole-file.ts';
import { inTemporaryFolder, refuses } from './support.ts';

const test = suite('io: whole files');
const posixTest = process.platform === 'win32' ? test.skip : test;

test('a failure midway leaves the old file and nothing else', () => {
  inTemporaryFolder((folder) => {
    function* failing(): Generator<Uint8Array> {
      yield Buffer.from('new');
      throw new RangeError('midway');
    }
    writeWhole(join(folder, 'a'), [Buffer.from('ol'), Buffer.from('d')]);
    refuses(() => writeWhole(join(folder, 'a'), failing()), 'RangeError', 'midway');
    refuses(() => writeWhole(join(folder, 'b'), failing()), 'RangeError', 'midway');
    refuses(() => writeWhole(join(folder, 'absent', 'c'), []), 'FileError', join('absent', 'c'));
    refuses(() => writeWhole(folder, []), 'FileError', folder);
    assert.equal(readdirSync(folder), ['a']);
    assert.is(readFileSync(join(folder, 'a'), 'utf8'), 'old');
  });
});

posixTest('the mode is kept, and links are followed even to a file that is not there yet', () => {
  inTemporaryFolder((folder) => {
    mkdirSync(join(folder, 'real'));
    writeFileSync(join(folder, 'real/old'), 'old');
    chmodSync(join(folder, 'real/old'), 0o640);
    for (const name of ['old', 'new']) {
      symlinkSync(`real/${name}`, join(folder, name));
      writeWhole(join(folder, name), Buffer.from('saved'));
      assert.ok(lstatSync(join(folder, name)).isSymbolicLink());
      assert.is(readFileSync(join(folder, 'real', name), 'utf8'), 'saved');
    }
    assert.is(statSync(join(folder, 'real/old')).mode & 0o777, 0o640);
  });
});

test('a save removes what a killed one left, and leaves one that is under way', () => {
  inTemporaryFolder((folder) => {
    const underWay = writeInSteps(join(folder, 'slow'), [Buffer.from('sl'), Buffer.from('ow')]);
    underWay.next();
    const script = `
      import { writeInSteps } from ${JSON.stringify(new URL('../../src/core/whole-file.ts', import.meta.url))};
      writeInSteps(process.argv[1], [Buffer.from('half')]).next();
      process.kill(process.pid, 'SIGKILL');`;
    const flags = ['--import', import.meta.resolve('tsx'), '--input-type=module', '-e', script];
    spawnSync(process.execPath, [...flags, join(folder, 'killed')]);
    assert.is(readdirSync(folder).length, 2);
    writeWhole(join(folder, 'next'), Buffer.from('next'));
    while (!underWay.next().done);
    assert.equal(readdirSync(folder).sort(), ['next', 'slow']);
    assert.is(readFileSync(join(folder, 'slow'), 'utf8'), 'slow');
  });
});

test("temporary files of other machines and of release 0.1 go once they are old, and a user's files never", () => {
  inTemporaryFolder((folder) => {
    const names = () => [`.linfuse-0123456789ab-99999999-${randomUUID()}.tmp`, `.linfuse-${randomUUID()}.tmp`];
    const [recent, old, own] = [names(), names(), '.linfuse-notes.tmp'];
    for (const name of [...recent, ...old, own]) writeFileSync(join(folder, name), '');
    const twoHoursAgo = Date.now() / 1000 - 7200;
    for (const name of [...old, own]) utimesSync(join(folder, name), twoHoursAgo, twoHoursAgo);
    writeWhole(join(folder, 'next'), []);
    assert.equal(readdirSync(folder).sort(), [...recent, own, 'next'].sort());
  });
});

test.run();
