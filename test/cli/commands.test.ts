import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import * as assert from 'uvu/assert';
import { inFlags } from '../../src/cli/failure.ts';
import * as lf from '../../src/index.ts';
import { testDevices } from '../support/backends.ts';
import { commandSuite, root } from './support.ts';

const [test, scratch] = commandSuite('the command line');
const { write, run, output, fails } = scratch;
const at = (name: string): string => join(scratch.path, name);
const matrixMarket = (kind: string, ...lines: string[]): string =>
  [`%%MatrixMarket matrix ${kind}`, ...lines].join('\n');
const laplacian = matrixMarket('coordinate real symmetric', '3 3 5', '1 1 2', '2 1 -1', '2 2 2', '3 2 -1', '3 3 2');

function assertClose(actual: number[], expected: number[]): void {
  assert.is(actual.length, expected.length);
  expected.forEach((value, i) => assert.ok(Math.abs(actual[i] - value) < 1e-7, `${actual} is not ${expected}`));
}

test('lists and makers in a formula keep the digits of float64', () => {
  const parts = [
    '[0.1, 16777217] * x',
    '1 / [3]',
    'linspace(0, 1, 4, endpoint = false) + 0.1 * ones([4])',
    'arange(0.1, 0.15, 0.1)',
    'reshape(concat([[0.1], [0.7]]), [2])',
    'take([0.1, 0.2], [1])',
    'full([1], 0.3)',
  ];
  const { dtype, data } = JSON.parse(output(['eval', `concat([${parts}])`, 'x=1', '--json']));
  assert.equal([dtype, data], ['float64', [0.1, 16_777_217, 1 / 3, 0.1, 0.35, 0.6, 0.85, 0.1, 0.1, 0.7, 0.2, 0.3]]);
  assert.is(output(['eval', '[0.1, 0.2]']), '0.1\n0.2\n');
  assertClose(JSON.parse(output(['eval', 'solve([[1, 1], [1, 1.0000001]], [2, 2.0000001])', '--json'])).data, [1, 1]);
  assert.is(JSON.parse(output(['eval', '[0.1] * x', 'x=1', '--dtype', 'float32', '--json'])).dtype, 'float32');
});

test('long integers, narrow types and records keep their values', () => {
  const id = '1234567890123456789';
  write({ 't.csv': `id,day,x\n${id},1970-01-02,0.5\n` });
  assert.is(
    output(['eval', 'id + 1', 't.csv', '--json']),
    '{"shape":[1],"dtype":"int64","data":[1234567890123456790]}\n',
  );
  assert.is(output(['eval', 'a - b', `a=[${id}]`, 'b=1234567890123456788', '--dtype', 'int64']), '1\n');
  lf.saveNpy(at('t.npy'), lf.loadCsv(at('t.csv')));
  assert.is(
    output(['eval', 'id', 't.npy', '--format', 'mtx']),
    `${matrixMarket('array integer general', '1 1', id)}\n`,
  );
  assert.is(output(['eval', 'T', 'T=t.npy:x,day']), 'x,day\n0.5,86400000\n');
  lf.saveNpy(at('bytes.npy'), lf.tensor([200], { dtype: 'uint8' }));
  assert.is(output(['eval', 'x + x', 'x=bytes.npy']), '400\n');
  assert.is(output(['eval', 'x + x', 'x=bytes.npy', '--dtype', 'stored']), '144\n');
  assert.is(output(['eval', 'x * [0.1]', 'x=t.csv:x', '--dtype', 'float16']), `${819 / 2 ** 14}\n`);
  fails(2, ['eval', 'x', 'x=bytes.npy', '--dtype', 'int8'], /200, does not fit int8: leave out --dtype/);
});

test('it has a version, and help with examples', () => {
  assert.is(output(['--version']), `${JSON.parse(readFileSync(join(root, 'package.json'), 'utf8')).version}\n`);
  assert.match(output(['eval', '-h']), /Examples:\n {2}linfuse eval/);
  fails(2, ['solve', 'A.mtx', '--metod', 'cg'], /Did you mean --method/);
});

test('each format is known by its content', () => {
  lf.saveNpz(at('arrays'), { u: [1, 1], v: Float64Array.of(10, 20, 30) });
  lf.saveNpy(at('ones'), Int32Array.of(1, 1, 1));
  lf.saveSparseNpz(at('identity'), lf.sparse.eye(3));
  write({
    'row:1': Buffer.from('\ufeff0,5;1,5;2,5\r\n', 'utf16le'),
    column: matrixMarket('array real general', '3 1', '1', '2', '3'),
  });
  const values = ['A=-', 'I=identity', 'x=ones', 'v=arrays:v', 'r=row:1', 'c=column'];
  assert.is(output(['eval', 'A @ x + I @ v + r + c', ...values], gzipSync(laplacian)), '12.5\n23.5\n36.5\n');
  fails(2, ['eval', 'x', 'x=arrays'], /holds the arrays u, v/);
});

test('a sparse matrix is made dense only where the formula needs it', () => {
  write({ 'A.mtx': laplacian, 'huge.mtx': matrixMarket('coordinate real general', '100000 100000 1', '7 9 2.5') });
  assertClose([Number(output(['eval', 'det(A)', 'A=A.mtx']))], [4]);
  assert.is(output(['eval', 'sum(A @ diagonal(A) + sum(A, 0))', 'A=huge.mtx']), '2.5\n');
  fails(2, ['eval', 'exp(A)', 'A=huge.mtx'], /--max-bytes/);
});

test('numbers keep their digits, and JSON holds any shape and value', () => {
  assert.is(output(['eval', '-'], '\ufeff1 / 3\r\n'), '0.3333333333333333\n');
  const { shape, data, kernels } = JSON.parse(output(['eval', 'x / 0', 'x=[[[0,1],[-1,0]]]', '--json', '--explain']));
  assert.equal([shape, data.flat(2), kernels.length], [[1, 2, 2], ['NaN', 'Infinity', '-Infinity', 'NaN'], 1]);
});

test('names follow a table through elementwise work only, and never become formulas', () => {
  write({ 't.csv': '=cmd(),@b\n1,2\n3,4\n' });
  output(['eval', 'X * 2', 'X=t.csv', '--out', 'out.csv']);
  assert.is(readFileSync(at('out.csv'), 'utf8'), `"'=cmd()","'@b"\n2,4\n6,8\n`);
  assert.is(output(['eval', "X' + 0", 'X=out.csv', '--format', 'tsv']), '2\t6\n4\t8\n');
});

test('bad input is one line and code 2, and a failure is code 1', () => {
  write({ 'gap.csv': '1,2\n,4\n', 'singular.csv': '1,2\n2,4\n', 'A.mtx': laplacian });
  fails(2, ['eval', 'x', 'x=absent.csv'], /cannot read absent.csv/);
  fails(2, ['eval', 'x', 'x=1,5'], /with a point/);
  fails(2, ['eval', '1', '--out', 'y.xlsx'], /--format/);
  fails(2, ['solve', 'gap.csv'], /gap.csv: the value in row 2, column 1 is empty/);
  fails(2, ['solve', 'singular.csv'], /singular/);
  write({ 'nearly.csv': '1,1\n1,1.0000000000000002\n' });
  fails(2, ['solve', 'nearly.csv'], /singular to working precision.* such matrices$/m);
  fails(2, ['solve', 'A.mtx', 'singular.csv'], /\[2, 2\], and A has 3 rows/);
  fails(1, ['eval', '1', '--device', 'cpu:9'], /--device: no device could be opened/);
  fails(1, ['eval', '1', '--out', '.', '--format', 'csv'], /it is a folder/);
});

test("a message names the command line's options", () => {
  assert.is(
    inFlags(
      "pass { header: false }, { skipRows: 2 }, { delimiter: ';', decimal: ',' } or { missing }, not { keepDims }",
    ),
    "pass --no-header, --skip-rows 2, --delimiter ';' --decimal ',' or --missing, not { keepDims }",
  );
});

test('solve chooses a method, and tells no convergence apart', () => {
  const rotation = matrixMarket('coordinate real general', '2 2 2', '1 2 1', '2 1 -1');
  write({ 'A.mtx': laplacian, 'R.mtx': rotation, 'b.csv': 'load\n1\n0\n' });
  const solved = (...args: string[]) => JSON.parse(output(['solve', ...args, '--json']));
  for (const [method, x, ...args] of [
    ['cg', [1.5, 2, 1.5], 'A.mtx'],
    ['lu', [0, 1], 'R.mtx', 'b.csv'],
    ['gmres', [0, 1], 'R.mtx', 'b.csv', '--max-iterations', '9'],
  ] as [string, number[], ...string[]][]) {
    const report = solved(...args);
    assert.equal([report.method, report.converged], [method, true]);
    assertClose(report.x, x);
  }
  const { status, stdout } = run(['solve', 'R.mtx', 'b.csv', '--method', 'bicgstab', '--json']);
  assert.equal([status, JSON.parse(stdout).reason], [3, 'breakdown']);
});

test('eval runs on each back end', () => {
  for (const { backend } of testDevices) {
    const args = ['eval', 'x * x + 1', 'x=[2,3]', '--dtype', 'float32', '--device', backend, '--explain', '--json'];
    const { data, kernels } = JSON.parse(output(args));
    assert.equal([data, kernels[0].backend], [[5, 10], backend]);
  }
});

test.run();
