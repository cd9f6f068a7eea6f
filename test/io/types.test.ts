import * as assert from 'uvu/assert';
import { isBool, isInteger, isLong } from '../../src/core/dtype.ts';
import * as lf from '../../src/index.ts';
import { readFixture } from '../support/expected.ts';
import { suiteOnCpu } from '../tensor/on-cpu.ts';
import { npy, npyWithHeader, refuses, savedBy } from './support.ts';

const test = suiteOnCpu('io: element types');
const numpy = readFixture<{
  types: Record<string, { plain: string; turned: string; values: string[] }>;
  records: string;
  nested: string;
  objects: string;
}>('npy-files.json');
const bytesOf = (text: string): Buffer => Buffer.from(text, 'base64');
const textsOf = (x: lf.Tensor): string[] => Array.from(x.data() as ArrayLike<number | bigint>, String);
const ids = [1234567890123456789n, 1234567890123456790n];

for (const [name, { plain, turned, values }] of Object.entries(numpy.types)) {
  const dtype = name as lf.DType;
  const expected = isInteger(dtype) || isBool(dtype) ? values : values.map((value) => String(Number(value)));

  test(`${dtype} is read from NumPy's bytes, saved as the same, and comes back from each format`, () => {
    const widened =
      { int8: 'int32', int16: 'int32', uint8: 'int32', uint16: 'int32', float16: 'float32' }[name] ?? name;
    for (const bytes of [bytesOf(plain), bytesOf(turned), Buffer.concat([Buffer.of(0), bytesOf(plain)]).subarray(1)]) {
      for (const wanted of ['stored', dtype, undefined] as const) {
        const x = lf.parseNpy(bytes, { dtype: wanted });
        assert.equal([x.dtype, textsOf(x)], [wanted ? dtype : widened, expected]);
      }
    }
    const x = lf.parseNpy(bytesOf(plain), { dtype });
    assert.is(savedBy((path) => lf.saveNpy(path, x)).toString('base64'), plain);
    const again = [
      lf.parseNpz(
        savedBy((path) => lf.saveNpz(path, { x }, { compressed: true })),
        { dtype: 'stored' },
      ).x,
      lf.parseCsv(
        savedBy((path) => lf.saveCsv(path, x)),
        { dtype, delimiter: ',' },
      ).data,
      ...(['array', 'coordinate'] as const).map((format) =>
        lf.parseMatrixMarket(
          savedBy((path) => lf.saveMatrixMarket(path, x, { format })),
          { as: 'dense', dtype },
        ),
      ),
    ];
    for (const y of again) assert.equal([y.dtype, y.shape, textsOf(y)], [dtype, [2, 2], expected]);
    if (isLong(dtype)) assert.is(lf.parseNpy(bytesOf(plain), { dtype: 'float64' }).get(0, 1), Number(values[1]));
  });
}

test('bfloat16 is saved as the float32 that holds it, and is read from the raw bytes of ml_dtypes', () => {
  const values = [1.5, -(2 ** 127), 2 ** -133, Infinity];
  const bytes = savedBy((path) => lf.saveNpy(path, lf.tensor(values, { dtype: 'bfloat16' })));
  assert.equal(
    bytes,
    savedBy((path) => lf.saveNpy(path, Float32Array.from(values))),
  );
  const raw = npy('<V2', '(4,)', 'c03f 00ff 0100 807f');
  for (const x of [bytes, raw].map((content) => lf.parseNpy(content, { dtype: 'bfloat16' }))) {
    assert.equal([x.dtype, x.toArray()], ['bfloat16', values]);
  }
  refuses(() => lf.parseNpy(raw), 'ParseError', "{ dtype: 'bfloat16' }");
});

test('a mesh of any real types is saved by its values', () => {
  const vertices = lf.tensor([[0, 0, 0], [0.5, 0, 0], [0, -2, 1]], { dtype: 'float16' }); // prettier-ignore
  const text = savedBy((path) => lf.saveObj(path, { vertices, faces: lf.tensor([[0, 1, 2]], { dtype: 'int64' }) }));
  assert.match(text.toString(), 'v 0 0 0\nv 0.5 0 0\nv 0 -2 1\nf 1 2 3\n');
});

test('64-bit entries of Matrix Market are mirrored and added exactly', () => {
  const text = `%%MatrixMarket matrix coordinate integer skew-symmetric\n2 2 2\n2 1 ${ids[0]}\n2 1 1\n`;
  assert.equal([...lf.parseMatrixMarket(text, { as: 'dense', dtype: 'int64' }).data()], [0n, -ids[1], ids[1], 0n]);
  refuses(() => lf.parseMatrixMarket(text, { as: 'dense', dtype: 'uint64' }), 'DTypeError', `-${ids[1]} does not fit`);
});

test('a column of long integers is exact, and is saved as it was', () => {
  const text = `id,big,n,x\n${ids[0]},18446744073709551615,1,1e+18\n${ids[1]},3,2,0.5\n-7,9007199254740993,3,1\n`;
  const table = lf.parseCsv(text);
  assert.equal(
    table.columns.map((name) => table.column(name).dtype),
    ['int64', 'uint64', 'float64', 'float64'],
  );
  assert.equal(table.column<'int64'>('id').toArray({ bigint: true }), [...ids, -7n]);
  assert.equal([table.data.dtype, table.data.get(0, 0)], ['float64', Number(ids[0])]);
  assert.is(savedBy((path) => lf.saveCsv(path, table)).toString(), text);
  assert.is(savedBy((path) => lf.saveCsv(path, ids)).toString(), `${ids.join('\n')}\n`);
  assert.is(lf.parseCsv(text, { dtype: 'float64' }).column('id').dtype, 'float64');
  assert.equal(textsOf(lf.parseCsv('n;x\n1.234.567.890.123.456.789;0,5').column('n')), [`${ids[0]}`]);
  assert.equal(textsOf(lf.parseCsv(`n\n${ids[0]}.0\n2.0`).column('n')), [`${ids[0]}`, '2']);
  for (const other of ['0.5', '1e19', '99999999999999999999', '-1\n18446744073709551615']) {
    assert.is(lf.parseCsv(`id\n${ids[0]}\n${other}`).column('id').dtype, 'float64', other);
  }
});

test('long integers are never rounded in silence', () => {
  const text = `id,n\n${ids[0]},1\nnan,2\n${ids[1]},3\n`;
  const table = lf.parseCsv(text);
  refuses(() => table.column('id'), 'DTypeError', '"id" needs int64', 'missing');
  refuses(() => savedBy((path) => lf.saveNpy(path, table)), 'DTypeError', 'missing');
  table.data.at(':', 1).assign(5);
  assert.is(savedBy((path) => lf.saveCsv(path, table)).toString(), text.replace(/,\d/g, ',5'));
  refuses(
    () => savedBy((path) => lf.saveCsv(path, { ...table, data: table.data.flip(0) })),
    'DTypeError',
    'has changed',
  );
  // As release 0.1 saved floats.
  assert.equal(lf.parseCsv('x\n1000000000000000000\nnan').column('x').toArray(), [1e18, NaN]);
});

test('a table of one type takes only what that holds', () => {
  assert.equal(textsOf(lf.parseCsv('1.234567890123456789e18;-2.0', { dtype: 'int64' }).data), [`${ids[0]}`, '-2']);
  const misfits = { int8: '128', uint16: '-1', int64: '9223372036854775808', uint64: '9007199254740993.5' } as const;
  for (const [dtype, cell] of Object.entries(misfits)) {
    refuses(() => lf.parseCsv(`x\n${cell}`, { dtype: dtype as lf.DType }), 'ParseError', `does not fit ${dtype}`);
  }
  assert.equal(lf.parseCsv('x\n0.1\nNA', { dtype: 'float16' }).data.toArray(), [[1638 / 2 ** 14], [NaN]]);
  const labels = Array.from({ length: 300 }, (_, i) => `k${i}`).join('\n');
  refuses(() => lf.parseCsv(labels, { header: false, categorical: true, dtype: 'bfloat16' }), 'ParseError', 'code 257');
});

test('records are a table whose columns keep their types, and are saved as NumPy saves them', () => {
  const table = lf.parseNpy(bytesOf(numpy.records), { table: true });
  assert.equal(
    table.columns.map((name) => [name, table.column(name).dtype, textsOf(table.column(name))]),
    [
      ['id', 'int64', ids.map(String)],
      ['größe', 'float32', ['1.5', 'NaN']],
      ['n', 'int32', ['200', '7']],
      ['ok', 'bool', ['1', '0']],
      ['day', 'float64', [`${Date.UTC(2024, 1, 29)}`, 'NaN']],
      ['at', 'float64', ['-0.25', `${Date.UTC(2024, 0, 1, 12) + 123.456}`]],
      ['city', 'float64', ['1', '0']],
    ],
  );
  assert.equal([table.categories, table.dates], [{ city: ['Bern', 'Zürich'] }, { day: 'date', at: 'datetime' }]);
  assert.is(
    savedBy((path) => lf.saveCsv(path, table))
      .toString()
      .split('\n')[1],
    `${ids[0]},1.5,200,1,2024-02-29,1969-12-31T23:59:59.999750,Zürich`,
  );
  const stored = lf.parseNpy(bytesOf(numpy.records), { table: true, dtype: 'stored' });
  assert.is(savedBy((path) => lf.saveNpy(path, stored)).toString('base64'), numpy.records);
  const archive = lf.parseNpz(
    savedBy((path) => lf.saveNpz(path, { stored })),
    { table: true },
  );
  assert.equal(archive.stored.data.toArray(), table.data.toArray());
});

test('nested, padded and titled fields become flat columns', () => {
  const table = lf.parseNpy(bytesOf(numpy.nested), { table: true });
  const columns = ["it's", '位置.0', '位置.1', 'point.x', 'point.y', 'code', 'month', 't'];
  const rows = [[-1, 0.5, 2, 3, 4.25, 0, Date.UTC(2024, 2), 1.5]];
  for (const read of [
    table,
    lf.parseNpy(
      savedBy((path) => lf.saveNpy(path, table)),
      { table: true },
    ),
  ]) {
    assert.equal([read.columns, read.data.toArray(), read.categories], [columns, rows, { code: ['ab'] }]);
  }
});

test('records take one type if it holds them, and what is no table is refused', () => {
  const records = (descr: string, shape: string): Buffer =>
    npyWithHeader(`{'descr': ${descr}, 'fortran_order': False, 'shape': ${shape}, }`, Uint8Array.of(1, 255));
  const pair = "[('a', '|u1'), ('b', '|i1')]";
  const table = lf.parseNpy(records(pair, '()'), { table: true, dtype: 'int64' });
  assert.equal([table.data.toArray(), table.column('a').dtype], [[[1, -1]], 'int64']);
  assert.equal(lf.parseNpy(records(pair, '(0,)'), { table: true }).data.shape, [0, 2]);
  refuses(() => lf.parseNpy(records(pair, '()'), { dtype: 'uint8' }), 'DTypeError', 'field "b"', '-1');
  refuses(() => lf.parseNpy(records(pair, '(2,)')), 'ParseError', 'cut short');
  refuses(() => lf.parseNpy(records(pair, '(1, 1)')), 'ShapeError', 'one axis');
  refuses(() => lf.parseNpy(records("[('a', '<f8', (99999, 99999))]", '(0,)')), 'ParseError', 'limit');
  refuses(() => lf.parseNpy(bytesOf(numpy.objects)), 'ParseError', 'field "b"', 'objects');
  refuses(() => lf.parseNpy(bytesOf(numpy.records), { dtype: 'float32' }), 'DTypeError', 'field "day"');
  refuses(() => lf.parseNpy(npy('|u1', '()', '01'), { table: true }), 'DTypeError', 'plain array');
});

test.run();
