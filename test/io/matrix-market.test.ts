import { createHash } from 'node:crypto';
import { readFileSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';
import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import * as lf from '../support/float32.ts';
import { blockBytes } from '../../src/io/matrix-market/blocks.ts';
import type { LineArray } from '../../src/io/matrix-market/line-kernel.ts';
import { SpanReader } from '../../src/io/matrix-market/span-reader.ts';
import { withCpuWorkspace } from '../../src/sparse/cpu-workspace.ts';
import { readFixture } from '../support/expected.ts';
import { seeded } from '../support/seeded.ts';
import { sharedData } from '../support/shared-data.ts';
import { inTemporaryFolder, refuses } from './support.ts';

const test = suite('io: Matrix Market and sparse archives');
const scipy = readFixture<{
  dense: number[][];
  archives: Record<string, string>;
  complex: string;
  files: Record<string, { shape: number[]; complex: boolean; sha1: string }>;
}>('sparse-files.json');

const file = (banner: string, ...lines: string[]): string =>
  [`%%MatrixMarket matrix ${banner}`, ...lines, ''].join('\n');
const real = (...lines: string[]): string => file('coordinate real general', ...lines);
const bitsOf = (values: ArrayLike<number>): string[] =>
  Array.from(values, (value) => (Object.is(value, -0) ? '-0' : `${value}`));

/** Both ways of reading give these elements. */
function reads(content: string | Uint8Array, expected: number[][], part?: 're' | 'im'): void {
  const both = [
    lf.parseMatrixMarket(content, { part }).toDense(),
    lf.parseMatrixMarket(content, { as: 'dense', part }),
  ];
  for (const matrix of both) assert.equal([matrix.dtype, matrix.toArray()], ['float64', expected]);
}

const folder = sharedData('mtx');
if (folder) {
  test('published matrices are read as SciPy reads them, bit for bit', () => {
    for (const [name, { shape, complex, sha1 }] of Object.entries(scipy.files)) {
      const path = join(folder, name);
      const dense = lf.loadMatrixMarket(path, { as: 'dense' });
      const sparse = (complex ? (['re', 'im'] as const) : [undefined]).map((part) =>
        lf.loadMatrixMarket(path, { part }).toDense(),
      );
      for (const parts of [complex ? [dense.re, dense.im] : [dense], sparse]) {
        const hash = parts.reduce((sum, part) => sum.update(part.data()), createHash('sha1'));
        assert.equal([name, parts[0].shape, hash.digest('hex')], [name, shape, sha1]);
      }
    }
  });
}

test('each symmetry fills in its other half, in both formats', () => {
  reads(file('coordinate integer symmetric', '2 2 2', '1 1 5', '1 2 -3'), [
    [5, -3],
    [-3, 0],
  ]);
  reads(file('coordinate pattern skew-symmetric', '2 2 1', '2 1'), [
    [0, -1],
    [1, 0],
  ]);
  reads(file('array real skew-symmetric', '3 3', '1', '2', '3'), [
    [0, -1, -2],
    [1, 0, -3],
    [2, 3, 0],
  ]);
  reads(file('array integer general', '2 3', '1', '2', '3', '4', '5', '6'), [
    [1, 3, 5],
    [2, 4, 6],
  ]);
  for (const text of [
    file('array complex hermitian', '2 2', '1 0', '2 3', '4 0'),
    file('coordinate complex hermitian', '2 2 3', '1 1 1 0', '2 1 2 3', '2 2 4 0'),
  ]) {
    reads(
      text,
      [
        [1, 2],
        [2, 4],
      ],
      're',
    );
    reads(
      text,
      [
        [0, -3],
        [3, 0],
      ],
      'im',
    );
    assert.equal(lf.parseMatrixMarket<lf.Complex>(text, { as: 'dense' }).im.toArray(), [
      [0, -3],
      [3, 0],
    ]);
    refuses(() => lf.parseMatrixMarket(text), 'DTypeError', "as: 'dense'", 'part');
  }
  reads(real('1 2 3', '1 2 1', '1 1 7', '1 2 2'), [[7, 3]]);
  reads(real('0 3 0'), []);
  reads(file('array real skew-symmetric', '1 1'), [[0]]);
});

test('case, blank lines, line ends, tabs, comments, encodings and gzip change nothing', () => {
  const text =
    '\n%%matrixmarket  MATRIX\tCoordinate Real GENERAL\n%a\n\n % b\n 2 2\t3\n\n1\t1  1.0D+00 \n% c\n+2 1.0 -.25d1 % d\n2 2 +3.\n\n';
  const forms = ['\n', '\r\n', '\r'].map((end) => text.replaceAll('\n', end));
  const members = Buffer.concat([gzipSync(text.slice(0, 70)), gzipSync(text.slice(70))]);
  for (const content of [
    ...forms,
    text.trim(),
    `\ufeff${text}`,
    Buffer.from(`\ufeff${text}`, 'utf16le'),
    gzipSync(text),
    members,
  ]) {
    reads(content, [
      [1, 0],
      [-2.5, 3],
    ]);
  }
});

/** Spellings of numbers, hard ones among them. */
function spellings(count: number): string[] {
  const random = seeded(3);
  const digits = (most: number): string =>
    Array.from({ length: Math.floor(random() * most) }, () => Math.floor(random() * 10)).join('');
  const exponent = (): string =>
    ['', '', `e${Math.floor(random() * 660) - 330}`, `E-${digits(2)}1`, `e+0${digits(2)}`][Math.floor(random() * 5)];
  const drawn = Array.from(
    { length: count },
    (_, i) => `${i % 2 ? '-' : ''}${digits(i % 7 ? 3 : 22)}${i % 10}.${digits(i % 5 ? 18 : 30)}${exponent()}`,
  );
  return [
    ...drawn,
    '9007199254740993',
    '4.9e-324',
    '1.7976931348623159e308',
    '-0',
    '0.000000000000000000000123456789012345678',
    '1e0000005',
  ];
}

test('numbers are correctly rounded, in a small file and in one that is read in parts', () => {
  for (const words of [spellings(300), spellings(9000), spellings(60000).filter((word) => !/e-?[23]\d\d/.test(word))]) {
    const array = `${file('array real general', `${words.length} 1`)}${words.join('\r\n')}`;
    assert.equal(bitsOf(lf.parseMatrixMarket(array, { as: 'dense' }).data()), bitsOf(words.map(Number)));
  }
  const special = file('array real general', '5 1', 'inf', '-Infinity', 'NaN', '1.5-100', '2D2');
  assert.equal(
    bitsOf(lf.parseMatrixMarket(special, { as: 'dense' }).data()),
    bitsOf([Infinity, -Infinity, NaN, 1.5e-100, 200]),
  );
});

test('a large file gives the same entries and errors as a small one', () => {
  const count = 120000;
  const lines = Array.from(
    { length: count },
    (_, i) => `${((i * 7) % count) + 1}\t${(i % 5) + 1} ${i / 8}${i % 9001 ? '' : ' % c\n'}`,
  );
  const large = (claimed: number, all: string[]): string => real(`${count} 5 ${claimed}`, all.join('\n'));
  const { rows, cols, values } = lf.parseMatrixMarket(large(count, lines)).toTriplets();
  assert.is(rows.length, count);
  assert.ok(lines.every((_, i) => cols[(i * 7) % count] === i % 5 && values[(i * 7) % count] === i / 8));
  refuses(
    () => lf.parseMatrixMarket(large(count, lines.with(100000, '1 6 1'))),
    'ParseError',
    'line 100015:',
    'column 6',
  );
  refuses(() => lf.parseMatrixMarket(large(90000, lines)), 'ParseError', 'line 90013:', 'more entries');
  refuses(() => lf.parseMatrixMarket(large(count + 1, lines)), 'ParseError', `after ${count} of`);
});

/** The numbers of the entries that the kernel reads itself, in a real coordinate file. */
function readByKernel(text: string): number[][] {
  const header = { layout: 'coordinate', field: 'real', symmetry: 'general', shape: [1e9, 1e9], count: 0 } as const;
  const entries: number[][] = [];
  withCpuWorkspace<LineArray>((workspace) => {
    for (const { count, copy } of new SpanReader(workspace, header).read(Buffer.from(`${text}\n   `), 0)) {
      const [rows, cols, values] = [new Int32Array(count), new Int32Array(count), new Float64Array(count)];
      [rows, cols, values].forEach((array, i) => copy(array, i % 2));
      values.forEach((value, i) => entries.push([rows[i] + 1, cols[i] + 1, value]));
    }
  });
  return entries;
}

test('the kernel reads all usual spellings itself, whatever its other lanes meet', () => {
  const random = seeded(5);
  const below = (limit: number): number => Math.floor(random() * limit);
  const oneOf = (...choices: string[]): string => choices[below(choices.length)];
  const index = (): string => `${1 + below(10 ** (1 + below(9)) - 1)}`;
  const entries = Array.from({ length: 6000 }, () => {
    const value = (1 + random()) * 10 ** (below(20) - 9);
    const forms = [`${value}`, value.toFixed(below(40)), value.toExponential(below(30)), `${below(1e6)}`, '.5', '7.'];
    return [
      index(),
      index(),
      oneOf('', '-', '+') + oneOf(...forms, `${below(1e9)}E-${below(200)}`, '0.'.padEnd(32, '0')),
    ];
  });
  const lines = entries.map(
    (words) => oneOf('', '', '  ') + words.join(oneOf(' ', ' ', '\t', '   ')) + oneOf('', '', '\r', ' ', '\n', '\n \r'),
  );
  assert.equal(bitsOf(readByKernel(lines.join('\n')).flat()), bitsOf(entries.flat().map(Number)));
});

test('the kernel takes no damaged line for an entry', () => {
  const random = seeded(6);
  const below = (limit: number): number => Math.floor(random() * limit);
  const usual = /^[ \t]*(\d+)[ \t]+(\d+)[ \t]+([+-]?(?:\d+\.?\d*|\.\d+)(?:[ed][+-]?\d+)?)[ \t]*$/i;
  const samples = ['12 34567890 -1.5e+07', '1234 5 12345678901.2345678901234567', '7 8 9', '1234567 123 .25D-3'];
  const damage = ' \t.+-eEdD09/:,%x\0é';
  let taken = 0;
  for (let turn = 0; turn < 1500; turn++) {
    const characters = [...samples[turn % samples.length]];
    characters.splice(below(characters.length + 1), below(3), damage[below(damage.length)]);
    const line = characters.join('');
    const [entry] = readByKernel(line);
    const words = usual.exec(line)?.slice(1);
    if (entry)
      assert.equal(
        entry,
        words?.map((word) => Number(word.replace(/d/i, 'e'))),
        line,
      );
    if (entry) taken++;
  }
  assert.ok(taken > 200, 'some damage leaves an entry');
});

test('a file that is read block by block gives the same entries and errors', () => {
  const count = Math.ceil(blockBytes / 45);
  const lines = Array.from({ length: count }, (_, i) => `${count - i} ${(i % 5) + 1} ${i / 8}`.padEnd(48));
  inTemporaryFolder((folder) => {
    const load = (text: string): lf.sparse.SparseMatrix => {
      writeFileSync(join(folder, 'a.mtx'), text);
      return lf.loadMatrixMarket(join(folder, 'a.mtx'));
    };
    const text = real(`${count} 5 ${count}`, lines.join('\n'));
    const commented = real(`%${'-'.repeat(blockBytes)}`, '% and more', `${count} 5 ${count}`, lines.join('\n'));
    for (const variant of [text.trimEnd(), text.replaceAll('\n', '\r'), commented, `\ufeff${text}`, `${text}\x1a`]) {
      const { rows, cols, values } = load(variant).toTriplets();
      assert.is(rows.length, count);
      assert.ok(lines.every((_, i) => cols[count - 1 - i] === i % 5 && values[count - 1 - i] === i / 8));
    }
    const damaged = real(`${count} 5 ${count}`, lines.with(count - 9, '1 6 1').join('\n')).replaceAll('\n', '\r\n');
    refuses(() => load(damaged), 'ParseError', `a.mtx line ${count - 6}:`, 'column 6');
    refuses(() => load(text.replace(`5 ${count}`, '5 7')), 'ParseError', 'line 10:', 'more entries');
    refuses(() => load(text.replace(`5 ${count}`, '5 99999999')), 'ParseError', `line ${count + 2}:`, `after ${count}`);
    refuses(() => load(text.replace('real', 'rational')), 'ParseError', 'line 1:', '"rational"');
  });
});

test('a fault is reported with its line', () => {
  const faults: [string, number, string][] = [
    ['', 1, 'empty'],
    ['1 1 1\n1 1 1\n', 1, 'banner'],
    [file('coordinate quaternion general'), 1, '"quaternion"'],
    [file('array pattern general', '1 1'), 1, 'pattern'],
    [real('% only this'), 2, 'ends before its size line'],
    [real('2 2'), 2, 'rows, columns, entries'],
    [real('2 -2 1'), 2, '"-2"'],
    [file('array real symmetric', '2 3'), 2, 'square'],
    [real('2 2 3', '1 1 1', '2 2 1', ''), 4, 'after 2 of the 3'],
    [real('2 2 1', '1 1 1', '', '2 2 1'), 5, 'more entries than the 1'],
    [real('2 2 2', '1 1 1', '2 2'), 4, 'row, column, value'],
    [real('2 2 2', '1 1 1 2', '2 2 1'), 3, '"1 1 1 2"'],
    [real('2 2 2', '3 1 1', '1 1 1').replaceAll('\n', '\r\n'), 3, 'row 3 is out of range'],
    [real('2 2 2', '1 0 1', '1 1 1'), 3, 'counted from 1'],
    [real('2 2 2', '4294967297 1 1', '1 1 1'), 3, 'row 4294967297'],
    [real('2 2 2', '1 1.5 1', '1 1 1'), 3, '"1.5"'],
    [real('2 2 2', '1 1 1,5', '1 1 1'), 3, 'decimal mark'],
    [real('2 2 2', '1 1 1e', '1 1 1'), 3, '"1e"'],
    [file('coordinate integer general', '1 1 2', '1 1 1.5', '1 1 1'), 3, 'not an integer'],
  ];
  for (const [text, line, cause] of faults)
    refuses(() => lf.parseMatrixMarket(text), 'ParseError', `line ${line}:`, cause);
  refuses(() => lf.parseMatrixMarket(gzipSync(real('1 1 0')).subarray(0, -5)), 'ParseError', 'cut short');
  refuses(() => lf.parseMatrixMarket('A.mtx'), 'LinfuseError', 'loadMatrixMarket');
  refuses(() => lf.parseMatrixMarket(real('1 1 0'), { as: 'csr' } as never), 'LinfuseError', 'sparse, dense');
  refuses(() => lf.parseMatrixMarket(real('1 1 1', '1 1 0.5'), { as: 'dense', dtype: 'int32' }), 'DTypeError', '0.5');
});

test('what a header claims allocates nothing', () => {
  const before = process.memoryUsage().arrayBuffers;
  refuses(
    () => lf.parseMatrixMarket(real('9 9 1000000000000', '1 1 1')),
    'ParseError',
    'line 3:',
    '1000000000000 entries',
  );
  refuses(() => lf.parseMatrixMarket(real('9 9 100000000', '1 1 1')), 'ParseError', 'line 3:');
  refuses(() => lf.parseMatrixMarket(file('array real general', '1000000 1000000', '1')), 'ParseError', 'line 3:');
  refuses(() => lf.parseMatrixMarket(real('1000000000000 1 1', '1 1 1')), 'ParseError', 'line 2:', 'limit');
  refuses(() => lf.parseMatrixMarket(real('2000000000 1 1', '1 1 1')), 'ParseError', 'line 2:', 'maxBytes');
  refuses(() => lf.parseMatrixMarket(real('40000 40000 0'), { as: 'dense' }), 'ParseError', 'line 2:', 'sparse');
  refuses(() => lf.parseMatrixMarket(gzipSync(' '.repeat(1e5)), { maxBytes: 1000 }), 'ParseError', 'maxBytes');
  assert.ok(process.memoryUsage().arrayBuffers - before < 2 ** 22);
});

test('saved values read back exactly', () => {
  const values = Float64Array.from([...spellings(200).map(Number), NaN, -Infinity]);
  const places = [...values.keys()];
  inTemporaryFolder((here) => {
    for (const dtype of ['float64', 'float32'] as const) {
      const A = lf.sparse.fromTriplets(
        places.map((i) => i % 7),
        places,
        values,
        { shape: [9, 300], dtype },
      );
      lf.saveMatrixMarket(join(here, 'a.mtx'), A, { comment: 'two\r1 1 1' });
      lf.saveMatrixMarket(join(here, 'a.mtx.gz'), A, { comment: 'two\r1 1 1' });
      lf.saveSparseNpz(join(here, 'a.npz'), A);
      assert.ok(gunzipSync(readFileSync(join(here, 'a.mtx.gz'))).equals(readFileSync(join(here, 'a.mtx'))));
      for (const B of [lf.loadMatrixMarket(join(here, 'a.mtx.gz'), { dtype }), lf.loadSparseNpz(join(here, 'a.npz'))]) {
        assert.equal([B.shape, B.dtype], [[9, 300], dtype]);
        assert.equal(Object.values(B.toCsr()).map(bitsOf), Object.values(A.toCsr()).map(bitsOf));
      }
    }
    lf.saveMatrixMarket(join(here, 'x.mtx'), lf.tensor(values));
    assert.equal(bitsOf(lf.loadMatrixMarket(join(here, 'x.mtx'), { as: 'dense' }).data()), bitsOf(values));
  });
});

test('each kind is written as the format has it, and a matrix that does not suit leaves the file alone', () => {
  inTemporaryFolder((here) => {
    const path = join(here, 'a.mtx');
    const saved = (
      ...[value, options]: [Parameters<typeof lf.saveMatrixMarket>[1], lf.SaveMatrixMarketOptions?]
    ): string => {
      lf.saveMatrixMarket(path, value, options);
      return readFileSync(path, 'utf8');
    };
    const skew = lf.sparse.fromDense([
      [0, -2],
      [2, 0],
    ]);
    const hermitian = lf.complex(
      [
        [1, 2],
        [2, 0],
      ],
      [
        [0, -3],
        [3, 0],
      ],
    );
    assert.is(
      saved(skew, { symmetry: 'skew-symmetric', field: 'integer' }),
      file('coordinate integer skew-symmetric', '2 2 1', '2 1 2'),
    );
    assert.is(saved(skew, { field: 'pattern' }), file('coordinate pattern general', '2 2 2', '1 2', '2 1'));
    assert.is(saved(skew, { format: 'array' }), file('array real general', '2 2', '0', '2', '-2', '0'));
    assert.is(saved(hermitian, { symmetry: 'hermitian' }), file('array complex hermitian', '2 2', '1 0', '2 3', '0 0'));
    assert.is(
      saved(Int32Array.of(0, 7), { format: 'coordinate' }),
      file('coordinate integer general', '2 1 1', '2 1 7'),
    );
    const last = saved([[0.1]]);
    refuses(() => saved(skew, { symmetry: 'symmetric' }), 'LinfuseError', 'not symmetric', '[0, 1]');
    refuses(() => saved([0.5], { field: 'integer' }), 'DTypeError', '0.5');
    refuses(() => saved(hermitian, { field: 'real' }), 'DTypeError', 'complex');
    refuses(() => saved(lf.zeros([1, 1, 1])), 'ShapeError', 'reshape');
    assert.equal(
      [readdirSync(here), readFileSync(path, 'utf8'), last],
      [['a.mtx'], last, file('array real general', '1 1', '0.1')],
    );
  });
});

test("SciPy's archives are read in each of its formats", () => {
  for (const [name, content] of Object.entries(scipy.archives)) {
    const bytes = Buffer.from(content, 'base64');
    const A = lf.parseSparseNpz(bytes);
    assert.equal(
      [name, A.dtype, A.toDense().toArray()],
      [name, name.endsWith('32') ? 'float32' : 'float64', scipy.dense],
    );
    refuses(() => lf.parseNpz(bytes), 'ParseError', 'loadSparseNpz');
    refuses(() => lf.parseSparseNpz(bytes, { maxBytes: 100 }), 'ParseError', 'maxBytes');
  }
  refuses(() => lf.parseSparseNpz(Buffer.from(scipy.complex, 'base64')), 'ParseError', 'complex');
  inTemporaryFolder((here) => {
    lf.saveNpz(join(here, 'a.npz'), { x: [1] });
    refuses(() => lf.loadSparseNpz(join(here, 'a.npz')), 'ParseError', 'loadNpz');
  });
});

test('a banner may have spaces that do not break', () => {
  const text = '%%MatrixMarket\u00a0matrix\u00a0array\u00a0real\u00a0general\n1 1\n2.5';
  assert.equal(lf.parseMatrixMarket(text, { as: 'dense' }).toArray(), [[2.5]]);
});

test.run();
