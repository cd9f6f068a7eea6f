import { spawnSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { findWorkloads } from '../../perf/workloads/index.js';
import { type Row, contest, cpu, cuda, statuses } from './stand-ins.ts';

interface Workload {
  name: string;
  program?: boolean;
  loop?: unknown;
  runsOn?: (device: object) => boolean;
}

const test = suite('the commands of the comparison suite');
const briefly = ['--device', 'cpu', '--threads', '1', '--seconds', '0.0001'];
let folder: string;
const at = (name: string): string => join(folder, name);
const read = (name: string): string => readFileSync(at(name), 'utf8');

test.before(() => void (folder = mkdtempSync(join(tmpdir(), 'linfuse-perf-test-'))));
test.after(() => rmSync(folder, { recursive: true }));

function perf(name: string, args: string[], variables = {}) {
  const script = fileURLToPath(new URL(`../../perf/${name}.js`, import.meta.url));
  return spawnSync(process.execPath, [script, ...args], { env: { ...process.env, ...variables }, encoding: 'utf8' });
}

test('every workload runs at its tiny size, and agrees with its loop and with Python where that is installed', async () => {
  const workloads: Workload[] = await findWorkloads();
  // programs.test.ts checks all the whole programs, without a process for each.
  const expected = workloads.filter(
    ({ name, program, runsOn }) => (runsOn?.(cpu) ?? true) && (!program || ['cavity', 'metropolis'].includes(name)),
  );
  const { status, stdout, stderr } = perf('run', [
    ...briefly,
    '--scale',
    '--workload',
    expected.map(({ name }) => name).join(),
    '--peer',
    'loop,numpy,scipy',
    '--json',
    at('all.json'),
  ]);
  assert.is(status, 0, stdout + stderr);
  assert.not.match(stdout, /failed:/);
  const rows: Row[] = JSON.parse(read('all.json')).rows;
  assert.equal(
    rows.map(({ workload }) => workload),
    expected.map(({ name }) => name),
  );
  for (const [i, { name, loop }] of expected.entries())
    if (loop && rows[i].entries[0].status === 'timed') assert.ok(rows[i].checked, name);
  assert.ok(rows.filter(({ checked }) => checked).length >= 10);
  assert.match(stdout, /== whole programs on cpu[^]*\n +metropolis \(tiny\) +\d[^]*longest first call/);
});

test('one file is a workload, a missing peer is listed, and the page has a chart over size', () => {
  writeFileSync(
    at('double.mjs'),
    `export default {
      inputs: (size) => [[size]],
      linfuse: () => (x) => x.mul(2),
      python: 'lambda x: x * 2',
      loop: (result, x) => x.forEach((value, i) => (result[i] = 2 * value)),
    };`,
  );
  const files = ['--json', at('double.json'), '--html', at('double.html')];
  const { status, stdout, stderr } = perf('run', [at('double.mjs'), ...briefly, '--size', '100,2000000', ...files], {
    PYTHON: at('no-python'),
  });
  assert.is(status, 0, stdout + stderr);
  assert.match(stdout, /\[2\/2, \d+ s\] double, float32 \[2000000\]/);
  assert.match(stdout, /numpy +missing: .* did not start/);
  const [, large]: Row[] = JSON.parse(read('double.json')).rows;
  assert.equal(statuses(large), ['linfuse timed', 'loop timed', 'numpy missing']);
  for (const { firstSeconds = 0, firstBytes = 0 } of large.entries.slice(0, 2)) {
    assert.ok(firstSeconds > 0);
    if (process.platform === 'linux') assert.ok(firstBytes > 6e6, 'most of the 8 MB result is new memory');
  }
  assert.match(read('double.html'), 'aria-label="line plot: double"');
  assert.not.match(read('double.html'), /<script|<link|src=/);
});

test('saved runs become a chart, a page, and tables between the markers of a document', async () => {
  const save = (name: string, device: object, row: Row): string => {
    const goals = row.targets.map(({ backend, ratio, over }: Record<string, unknown>) => ({
      workload: 'mad',
      backend,
      ratio,
      over,
    }));
    writeFileSync(at(name), JSON.stringify({ date: '2020-01-01', node: 'v20', devices: [device], goals, rows: [row] }));
    return at(name);
  };
  const linfuse = { seconds: 1 };
  const gpu = { ...cuda, name: 'NVIDIA <b>|' };
  const runs = [
    save('old.json', cpu, await contest({ linfuse, numpy: { seconds: 7 } })),
    save('gpu.json', gpu, await contest({ linfuse, torch: { seconds: 2.5 }, 'torch-compile': { seconds: 0.5 } }, gpu)),
    save('new.json', cpu, await contest({ linfuse, numpy: { seconds: 2 } })),
  ];
  writeFileSync(at('page.md'), 'Before\n<!-- figures -->\nstale\n<!-- /figures -->\nAfter\n');
  const outputs = ['--svg', at('chart.svg'), '--markdown', at('page.md'), '--html', at('page.html')];
  const { status, stdout, stderr } = perf('publish', [...runs, ...outputs]);
  assert.is(status, 0, stderr);
  assert.match(stdout, '1 met, 1 missed, 1 not measured');
  assert.match(read('page.md'), /^Before\n[^]*\| +\*\*0\.500×\*\* \|[^]*\nAfter\n$/);
  assert.not.match(read('page.md'), /stale|7\.00×/);
  assert.equal(read('chart.svg').match(/\d\.\d+×/g), ['2.50×', '0.50×', '2.00×']);
  assert.not.match(read('chart.svg') + read('page.html'), '<b>');

  writeFileSync(at('prose.md'), 'Mine\n');
  assert.is(perf('publish', [runs[0], '--markdown', at('prose.md')]).status, 2);
  assert.is(read('prose.md'), 'Mine\n');
});

test('each case of the hunt for cliffs that is tried agrees with NumPy', () => {
  const { status, stdout, stderr } = perf('cliffs/run', [
    ...briefly,
    '--size',
    '500',
    '--match',
    'erfc float32|median tall|pad wrap',
  ]);
  if (stderr.startsWith('perf: numpy is missing')) return console.log('skipped: no NumPy and SciPy');
  assert.is(status, 0, stdout + stderr);
  return assert.match(stdout, /of 4 cases are cliffs/);
});

test('each claim about memory and growth is measured, and a fused workload allocates its result and little else', () => {
  const { status, stdout, stderr } = perf('growth/run', ['--scale', '--threads', '1', '--json', at('growth.json')]);
  assert.is(status, 0, stdout + stderr);
  const tables: { rows: { name: string; met: boolean }[] }[] = JSON.parse(read('growth.json')).tables;
  assert.equal(
    tables.map(({ rows }) => rows.length),
    [6, 10, 5, 9],
  );
  for (const { name, met } of tables[0].rows) assert.ok(met, name);
  assert.match(stdout, /softmax +\[4,4096\] +0\.1 +0\.1 /);
});

test('a bad option or file gets a message and no stack', () => {
  writeFileSync(at('empty.mjs'), 'export default {};');
  const commands = [
    ['run', '--device', 'tpu'],
    ['run', '--seconds', '0'],
    ['run', '--json', at('no-such-folder/report.json')],
    ['run', at('empty.mjs')],
    ['publish', at('empty.mjs')],
    ['growth/run', '--check', 'speed'],
  ];
  for (const [name, ...args] of commands) {
    const { status, stderr } = perf(name, args);
    assert.is(status, 2);
    assert.match(stderr, /^perf: .*\n$/);
  }
});

test.run();
