import { readFileSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import type { FileError } from '../../src/core/errors.ts';
import type { HostArray } from '../../src/core/host-array.ts';
import {
  loadCsv,
  loadNpy,
  loadNpz,
  parseCsv,
  parseNpy,
  parseNpz,
  saveCsv,
  saveNpy,
  saveNpz,
} from '../../src/io/index.ts';
import { fromHostArray, toHostArray } from '../../src/tensor/host.ts';
import type { Tensor } from '../../src/tensor/tensor.ts';
import { sharedData } from '../support/shared-data.ts';
import { inTemporaryFolder, npy, refuses } from './support.ts';

const test = suite('io: files and tensors');

/** By their bits, so that NaN and the sign of zero count. */
function assertHolds(tensor: Tensor, expected: HostArray): void {
  const describe = ({ dtype, shape, data }: HostArray): unknown => [
    dtype,
    [...shape],
    Buffer.from(data.slice().buffer).toString('hex'),
  ];
  assert.equal(describe(toHostArray('test', tensor)), describe(expected));
}

const valuesOf = (tensor: Tensor): number[] => [...tensor.data({ dtype: 'float64' })];
const tensorOf = (array: HostArray): Tensor => fromHostArray({ ...array, data: array.data.slice() });

const matrices: HostArray[] = [
  { dtype: 'float64', shape: [2, 3], data: Float64Array.of(0.1, -0, 5e-324, NaN, -Infinity, 1 / 3) },
  { dtype: 'float32', shape: [3, 1], data: Float32Array.of(0.1, 3.4e38, 1e-45) },
  { dtype: 'int32', shape: [1, 2], data: Int32Array.of(-(2 ** 31), 7) },
  { dtype: 'uint32', shape: [1, 1], data: Uint32Array.of(2 ** 32 - 1) },
  { dtype: 'bool', shape: [2, 2], data: Uint8Array.of(1, 0, 0, 1) },
];
const arrays: HostArray[] = [
  ...matrices,
  { dtype: 'float64', shape: [], data: Float64Array.of(42) },
  { dtype: 'float32', shape: [0, 3], data: new Float32Array(0) },
];

test('each type comes back exactly from each format', () => {
  inTemporaryFolder((folder) => {
    const path = join(folder, 'données 1');
    for (const array of matrices) {
      saveCsv(path, tensorOf(array));
      assertHolds(loadCsv(path, { dtype: array.dtype }).data, array);
    }
    for (const array of arrays) {
      saveNpy(pathToFileURL(path), tensorOf(array));
      assertHolds(loadNpy(path), array);
    }
    for (const compressed of [false, true]) {
      saveNpz(path, Object.fromEntries(arrays.map((array, i) => [`é${i}`, tensorOf(array)])), { compressed });
      const loaded = loadNpz(pathToFileURL(path));
      arrays.forEach((array, i) => assertHolds(loaded[`é${i}`], array));
    }
  });
});

test('a table gives its columns by name or position', () => {
  const table = parseCsv(new TextEncoder().encode('a,b\n1,2\n3,4').buffer);
  assert.equal([table.data.dtype, table.data.shape, table.columns], ['float64', [2, 2], ['a', 'b']]);
  assert.equal(
    [valuesOf(table.column('b')), valuesOf(table.column(0))],
    [
      [2, 4],
      [1, 3],
    ],
  );
  refuses(() => table.column('c'), 'ShapeError', 'no column "c"', '"a", "b"');
});

test('a table is saved with its labels, and no text in it becomes a formula', () => {
  inTemporaryFolder((folder) => {
    const path = join(folder, 'a.csv');
    const table = parseCsv('=1+1,"x;@y",n\n1,-cmd,2\n2,,3\n3,b,4', { categorical: 'auto' });
    saveCsv(path, table);
    assert.is(readFileSync(path, 'utf8'), `"'=1+1","x;'@y","n"\n1,"'-cmd",2\n2,,3\n3,b,4\n`);
    const again = loadCsv(path, { categorical: 'auto' });
    assert.equal([again.columns, again.categories], [['=1+1', 'x;@y', 'n'], { 'x;@y': ['-cmd', 'b'] }]);
    saveCsv(path, table.column('n'), { columns: ['n'] });
    assert.is(readFileSync(path, 'utf8'), 'n\n2\n3\n4\n');
  });
});

test('plain numbers are saved as CSV with their own digits', () => {
  inTemporaryFolder((folder) => {
    saveCsv(join(folder, 'a.csv'), [[0.1, 16777217]], { delimiter: '\t' });
    assert.is(readFileSync(join(folder, 'a.csv'), 'utf8'), '0.1\t16777217\n');
  });
});

test('__proto__ is only a name', () => {
  const { categories } = parseCsv('__proto__,n\nx,1', { categorical: 'auto' });
  assert.equal(Object.entries(categories), [['__proto__', ['x']]]);
  inTemporaryFolder((folder) => {
    saveNpz(join(folder, 'a.npz'), { ['__proto__']: [1], constructor: [2] });
    const record = parseNpz(readFileSync(join(folder, 'a.npz')));
    assert.equal(
      Object.entries(record).map(([name, value]) => [name, valuesOf(value)]),
      [
        ['__proto__', [1]],
        ['constructor', [2]],
      ],
    );
    assert.is(Object.getPrototypeOf(record), Object.prototype);
  });
});

test('bytes may be any view, and are not shared with the tensor', () => {
  const bytes = Buffer.concat([Buffer.of(0), npy('<f4', '(1,)', '0000c03f')]);
  const tensor = parseNpy(new DataView(bytes.buffer, bytes.byteOffset + 1, bytes.length - 1));
  bytes.fill(0);
  assert.equal(valuesOf(tensor), [1.5]);
});

test('a file that cannot be read gives its path', () => {
  inTemporaryFolder((folder) => {
    const path = join(folder, 'absent');
    for (const load of [loadCsv, loadNpy, loadNpz]) {
      refuses(() => load(path), 'FileError', load.name, path, 'no such file');
      assert.throws(
        () => load(path),
        (error: FileError) => error.path === path && error.code === 'ENOENT',
      );
      refuses(() => load(folder), 'FileError', folder);
    }
    writeFileSync(path, 'a,b\n1,2\n3,x');
    refuses(() => loadCsv(path), 'ParseError', `${path} line 3, column "b"`);
  });
});

test('bad arguments are refused before anything is written', () => {
  inTemporaryFolder((folder) => {
    const path = join(folder, 'a');
    const wrong = (value: unknown): never => value as never;
    const cases: [() => unknown, string, string][] = [
      [() => parseCsv('1', wrong({ delimeter: ';' })), 'LinfuseError', 'no option "delimeter"'],
      [() => parseCsv('1', { delimiter: '::' }), 'LinfuseError', 'delimiter is one'],
      [() => parseCsv('1', { skipRows: -1 }), 'LinfuseError', 'skipRows'],
      [() => parseCsv('1', { encoding: 'klingon' }), 'LinfuseError', 'klingon'],
      [() => parseCsv('1', wrong({ dtype: 'int128' })), 'DTypeError', 'int128'],
      [() => parseCsv('data/a.csv'), 'LinfuseError', 'loadCsv'],
      [() => parseCsv(wrong(null)), 'LinfuseError', 'text or bytes'],
      [() => loadCsv('a,b\n1,2\n'), 'FileError', 'parseCsv'],
      [() => loadNpy(wrong(0)), 'LinfuseError', 'a path is'],
      [() => parseNpy(wrong('a.npy')), 'LinfuseError', 'loadNpy'],
      [() => loadNpz(path, wrong({ names: 'a' })), 'LinfuseError', 'names'],
      [() => saveNpz(path, wrong(tensorOf(arrays[0]))), 'LinfuseError', 'record'],
      [() => saveCsv(path, [[[1]]]), 'ShapeError', '[1, 1, 1]'],
      [() => saveCsv(path, [[1, 2]], { columns: ['a'] }), 'ShapeError', '2 columns'],
      [() => saveCsv(path, [[1, 2]], { columns: ['a', 'a'] }), 'LinfuseError', 'name of its own'],
      [() => saveCsv(path, [1], { columns: ['1,5'] }), 'LinfuseError', 'read back as data'],
      [() => saveCsv(path, { ...parseCsv('a\n3'), categories: { a: ['x'] } }), 'DTypeError', 'code 3'],
    ];
    for (const [action, name, part] of cases) refuses(action, name, part);
    assert.equal(readdirSync(folder), []);
  });
});

const csvFolder = sharedData('csv');
if (csvFolder) {
  test('real tables load with no options', () => {
    const tables = {
      diabetes_data_raw: [442, 10],
      diabetes_target: [442, 1],
      digits: [1797, 65],
      wine_data: [178, 14],
    };
    for (const [name, shape] of Object.entries(tables)) {
      const path = join(csvFolder, `${name}.csv`);
      const lines = readFileSync(path, 'utf8').trim().split('\n').slice(-shape[0]);
      const data = Float64Array.from(
        lines.flatMap((line) => line.trim().split(/[ ,]/)),
        Number,
      );
      assertHolds(loadCsv(path).data, { dtype: 'float64', shape, data });
    }
  });
}

const npyFolder = sharedData('npy');
if (npyFolder) {
  test('files that NumPy wrote hold what it put in them', () => {
    const count = (length: number): number[] => Array.from({ length }, (_, i) => i);
    const files: [string, string, number[], number[]][] = [
      ['data_float32_2x3_corder', 'float32', [2, 3], count(6)],
      ['data_float64_2x3_forder', 'float64', [2, 3], [0, 2, 4, 1, 3, 5]],
      ['data_float64_2x3x4_corder', 'float64', [2, 3, 4], count(24)],
      ['data_float64_scalar_corder', 'float64', [], [42]],
      ['data_int32_2x3_forder', 'int32', [2, 3], [0, 2, 4, 1, 3, 5]],
      ['data_uint32_6x1_corder', 'uint32', [6, 1], count(6)],
      ['example_f64_big_endian_standard', 'float64', [2, 3, 4], count(24)],
      ['example_f64_little_endian_fortran', 'float64', [2, 3, 4], count(24)],
      ['float64_empty', 'float64', [0], []],
      ['nans_inf', 'float64', [4], [NaN, -Infinity, 0, Infinity]],
    ];
    for (const name of ['int8', 'uint8', 'int16']) files.push([`data_${name}_2x3_corder`, 'int32', [2, 3], count(6)]);
    files.push(['data_int64_2x3_corder', 'int64', [2, 3], count(6)]);
    for (const major of [2, 3]) files.push([`version_v${major}_0_int32`, 'int32', [2, 3], count(6)]);
    for (const [name, ...expected] of files) {
      const tensor = loadNpy(join(npyFolder, `${name}.npy`));
      assert.equal([tensor.dtype, tensor.shape, valuesOf(tensor)], expected, name);
    }
    for (const name of ['compressed.npz', 'uncompressed.npz']) {
      const { ints, floats } = loadNpz(join(npyFolder, name));
      assert.equal(
        [valuesOf(ints), floats.shape, valuesOf(floats)],
        [
          [1, 2, 3, 4],
          [2, 1],
          [1, 2],
        ],
      );
    }
    const table = loadNpy(join(npyFolder, 'structured.npy'), { table: true });
    assert.equal(
      [table.columns, table.data.toArray()],
      [
        ['a', 'b', 'c'],
        [
          [1, 2.5, 4],
          [2, Math.fround(3.1), 5],
        ],
      ],
    );
  });
}

test.run();
