// Signals, pipes and terminals, and the manual's sessions. These need a POSIX shell.
import { type ChildProcessWithoutNullStreams, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import * as assert from 'uvu/assert';
import * as lf from '../../src/index.ts';
import { cli, commandSuite, root } from './support.ts';

const [test, scratch] = commandSuite('the command line as a process');
const linfuse = `'${process.execPath}' '${cli}'`;

function start(...args: string[]): ChildProcessWithoutNullStreams {
  return spawn(process.execPath, [cli, ...args, '--device', 'cpu'], {
    cwd: scratch.path,
    timeout: 120_000,
    killSignal: 'SIGKILL',
  });
}

function shell(command: string): { stdout: string; stderr: string; status: number | null } {
  const script = `linfuse() { ${linfuse} "$@"; }\n${command}`;
  return spawnSync('sh', ['-c', script], { cwd: scratch.path, encoding: 'utf8', timeout: 120_000 });
}

/** A vector whose outer product is far more than a pipe holds. */
const saveVector = (length: number): void => lf.saveNpy(join(scratch.path, 'x.npy'), lf.linspace(1, 2, length));

test('the sessions of the manual print what they show', () => {
  const page = fs.readFileSync(join(root, 'docs/command-line.md'), 'utf8').replaceAll('\r\n', '\n');
  const sessions = Array.from(page.matchAll(/^```console\n([^]*?)^```$/gm), ([, session]) => session).join('');
  const steps = [...sessions.matchAll(/^\$ (.*)\n((?:(?!\$ ).*\n)*)/gm)];
  assert.ok(steps.length > 10);
  for (const [, command, shown] of steps) {
    const { status, stdout, stderr } = shell(command);
    assert.equal({ command, stdout, status }, { command, stdout: shown, status: 0 }, stderr);
  }
});

test('Ctrl-C ends one long kernel', async () => {
  saveVector(1_000_000);
  const child = start('eval', 'sum(sin(expandDims(slice(x, ":2000"), 1) * x) ^ 1.5)', 'x=x.npy', '--explain');
  await once(child.stderr, 'data');
  await sleep(50);
  child.kill('SIGINT');
  let printed = '';
  child.stdout.on('data', (text) => (printed += text));
  assert.equal([await once(child, 'close'), printed], [[null, 'SIGINT'], '']);
});

test('Ctrl-C during a write leaves the old file and nothing else', async () => {
  saveVector(3000);
  scratch.write({ 'y.csv': 'old' });
  const child = start('eval', 'outer(x, x)', 'x=x.npy', '--out', 'y.csv');
  const ended = once(child, 'close');
  while (fs.readdirSync(scratch.path).length < 3 && child.exitCode === null) await sleep(5);
  child.kill('SIGINT');
  assert.equal(await ended, [null, 'SIGINT']);
  assert.equal(fs.readdirSync(scratch.path).sort(), ['x.npy', 'y.csv']);
  assert.is(fs.readFileSync(join(scratch.path, 'y.csv'), 'utf8'), 'old');
});

test('a closed pipe ends it in silence', () => {
  saveVector(1000);
  const { stdout, stderr } = shell('{ linfuse eval "outer(x, x)" x=x.npy; echo "code $?" >&2; } | head -c 2');
  assert.equal([stdout, stderr], ['1,', 'code 0\n']);
});

test('a progress bar shows only at a terminal', () => {
  scratch.write({ 'a.csv': '4,1\n1,3\n' });
  assert.match(shell('linfuse solve a.csv --method cg').stderr, /^cg solved it in 2 iterations, residual \S+\n$/);
  if (!shell('script --version').stdout.includes('util-linux'))
    return console.log("  skipped a terminal: it needs util-linux's script");
  const { stdout } = shell(`TERM=xterm script -qec "${linfuse} solve a.csv --method cg >x.csv" /dev/null`);
  assert.match(stdout, /\[[#-]{24}\] +\d+% \d+ iterations/);
  assert.ok(stdout.includes('\r\x1b[Kcg solved it'));
});

if (process.platform === 'win32') console.log('  skipped: these tests need a POSIX shell');
else test.run();
