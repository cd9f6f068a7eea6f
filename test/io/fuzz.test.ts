import { gzipSync } from 'node:zlib';
import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { countOf } from '../../src/core/elements.ts';
import type { HostArray } from '../../src/core/host-array.ts';
import { sizeOf } from '../../src/core/shape.ts';
import type { CsvOptions } from '../../src/io/csv/options.ts';
import { decodeCsv } from '../../src/io/csv/read.ts';
import { encodeCsv } from '../../src/io/csv/write.ts';
import { parseMatrixMarket } from '../../src/io/matrix-market-files.ts';
import { bytesForKernel } from '../../src/io/matrix-market/entries.ts';
import { type NpyContent, decodeContent } from '../../src/io/numpy/content.ts';
import { decodeNpy } from '../../src/io/numpy/npy.ts';
import { decodeNpz } from '../../src/io/numpy/npz.ts';
import { parseNpz } from '../../src/io/numpy-files.ts';
import { parseObj } from '../../src/io/obj-files.ts';
import { parseSparseNpz } from '../../src/io/sparse-npz-files.ts';
import { listZip, unpack } from '../../src/io/zip/read.ts';
import type { SparseMatrix } from '../../src/sparse/matrix.ts';
import { readFixture } from '../support/expected.ts';
import { chooser, mutations, rounds, survives } from '../support/fuzz.ts';
import { npy, refuses, zip } from './support.ts';

const test = suite('io: fuzzing');

/** Whatever is read has as many elements as its shape. */
function givesArrays(inputs: Iterable<Uint8Array>, read: (bytes: Uint8Array) => Iterable<HostArray>): void {
  survives(inputs, (bytes) => {
    for (const { dtype, shape, data } of read(bytes)) assert.is(countOf(dtype, data), sizeOf(shape));
  });
}

test('damaged CSV gives a table or a LinfuseError', () => {
  const samples = [
    Buffer.from('Title\n\na,"b ""c""",kind\n1.5,-2e3,x\n,NA,"y\nz"\n# note\n3,4,x\n'),
    Buffer.from('sep=;\r\na;b;\r\n1.234,5;2,5;\r\n3;4;\r\n'),
    Buffer.from('# a,b\n1,2\n'),
    Buffer.from('"id" "t"\n"1" 1234567890123456789 2024-01-01T10:00:00.5+01:00\n"2" -7 2024-02-29\n'),
    Buffer.from(' 1  2.5 3\n4 5 6 # c\n'),
    Buffer.from('\ufeffa\tb\n1\t2\n', 'utf16le'),
  ];
  const choose = chooser(4);
  const options: CsvOptions[] = [
    {},
    { categorical: 'auto' },
    { header: true, dtype: 'float32', categorical: [-1] },
    { header: false, dtype: 'int32', columns: [0] },
    { dtype: 'int64' },
    { decimal: ',', comment: '#', skipRows: 1 },
    { delimiter: ' ', comment: false, ignoreLines: [2], missing: 1 },
  ];
  givesArrays(mutations(1, samples), (bytes) => [decodeCsv('t', bytes, choose(options)).data]);
});

const arrays = [npy('>i2', '(2, 2)', '0001 0002 0003 0004', 'True'), npy('<f8', '()', '000000000000f03f')];

test('a damaged .npy file gives an array or a LinfuseError', () => {
  givesArrays(mutations(2, arrays), (bytes) => [decodeNpy('t', bytes)]);
});

const arrayOf = (content: NpyContent): HostArray => ('columns' in content ? content.data : content);

test('damaged records give a table or a LinfuseError', () => {
  const { records, nested } = readFixture<Record<string, string>>('npy-files.json');
  const samples = [records, nested].map((text) => Buffer.from(text, 'base64'));
  givesArrays(mutations(4, samples, "()[],'\\019USMV"), (bytes) => [arrayOf(decodeContent('t', bytes))]);
});

test('a damaged .npz file gives arrays or a LinfuseError', () => {
  const members = arrays.map((content, i) => ({ name: `${i}.npy`, content, method: 8 * i }));
  givesArrays(mutations(3, [zip(members), zip(members, true)]), (bytes) =>
    Array.from(decodeNpz('t', bytes).values(), arrayOf),
  );
});

test('an archive that unpacks past the limit is refused, whatever size it declares', () => {
  const content = Buffer.concat([npy('|u1', `(${2 ** 22},)`, ''), Buffer.alloc(2 ** 22)]);
  const options = { maxBytes: 2 ** 20 };
  const thirds = [0, 1, 2].map((i) => ({ name: `${i}.npy`, content: content.subarray(0, 2 ** 19) }));
  for (const members of [[{ name: 'data.npy', content }], [{ name: 'data.npy', content, size: 1000 }], thirds]) {
    refuses(() => parseNpz(zip(members), options), 'ParseError', 'size' in members[0] ? 'declares' : 'maxBytes');
    refuses(() => parseSparseNpz(zip(members), options), 'ParseError');
  }
  const packed = gzipSync(`%%MatrixMarket matrix array real general\n1 1\n1${'\n'.repeat(2 ** 19)}`);
  const understated = Buffer.concat([packed, packed, packed]).fill(0, 3 * packed.length - 3);
  for (const bytes of [Buffer.concat([packed, packed, packed]), understated]) {
    refuses(() => parseMatrixMarket(bytes, options), 'ParseError', 'maxBytes');
  }
});

/** Its values, once its rows are seen to be sorted and within its shape. */
function soundValues(matrix: SparseMatrix): HostArray[] {
  const { rows, cols, values } = matrix.toTriplets();
  const [height, width] = matrix.shape;
  const follows = (at: number): boolean => at === 0 || rows[at] > rows[at - 1] || cols[at] > cols[at - 1];
  assert.ok(cols.every((column, at) => column >= 0 && column < width && rows[at] < height && follows(at)));
  return [{ shape: [rows.length], dtype: matrix.dtype, data: values }];
}

test('a damaged Matrix Market file gives a matrix or a LinfuseError', () => {
  const samples = [
    'coordinate real general\n% c\n30 30 4\n1 1 1.5e-3\n\n23 2 -0.12345678901234567\n3 13 1.0D+00\n1 1 2\n',
    'coordinate pattern symmetric\r\n9 9 3\r\n2 1\r\n9 9\r\n5 3\r\n',
    'coordinate complex hermitian\n2 2 2\n1 1 1 0\n2 1 2 3\n',
    'array integer skew-symmetric\n3 3\n10\n-20\n30\n',
  ].map((text) => Buffer.from(`%%MatrixMarket matrix ${text}`));
  const options = { part: 're', maxBytes: 2 ** 16 } as const;
  givesArrays(mutations(7, [...samples, gzipSync(samples[0])]), (bytes) => {
    const matrix = parseMatrixMarket(bytes, options);
    assert.equal(parseMatrixMarket(bytes, { ...options, as: 'dense' }).shape, matrix.shape);
    return soundValues(matrix);
  });
});

test('the kernel that reads large Matrix Market files agrees with the reader of small ones', () => {
  const bodies = {
    'coordinate real general': '30 30 4\n1 1 1.5e-3\n\n 23\t2 -0.12345678901234567 \n3 13 +1.0D+00\n1 1 .2\n',
    'coordinate pattern symmetric': '9 9 3\r\n2 1\r\n9 9\r\n5 3\r\n',
    'array complex general': '2 1\n1 0.00001234\n-2. 3e7\n',
    'array integer general': '3 1\n10\n-20\n30\n',
  };
  for (const [banner, body] of Object.entries(bodies)) {
    const heads = [1, bytesForKernel + 1].map((length) =>
      Buffer.from(`%%MatrixMarket matrix ${banner}\n${'%'.repeat(length)}\n`),
    );
    const part = banner.includes('complex') ? 'im' : 're';
    for (const bytes of [...mutations(9, [Buffer.from(body)])].slice(0, rounds / 10)) {
      const [small, large] = heads.map((head) => {
        // One byte in, so that the text does not start at a whole word.
        const content = Buffer.concat([Buffer.from(' '), head, bytes, Buffer.from('\n\n\n\n')]).subarray(1);
        try {
          return parseMatrixMarket(content, { part, maxBytes: 2 ** 16 }).toTriplets();
        } catch (thrown) {
          return String(thrown);
        }
      });
      assert.equal(large, small, JSON.stringify(Buffer.from(bytes).toString('latin1')));
    }
  }
});

test('a damaged OBJ file gives a mesh whose corners are its vertices, or a LinfuseError', () => {
  const samples = [
    Buffer.from('# c\nv 0 0 0\nv 1.5e-3 0 -1\nv 0 1 0 1\nvt 0 1\nvn 0 0 1\ng a\nf 1/1/1 2//1 3/1\nf -1 -2 \\\n-3\n'),
    Buffer.from(
      'f 1 2 3 4 5 6\r\nv 0 0 0\r\nv 2 0 0\r\nv 2 1 0\r\nv 1 1 0\r\nv 1 2 0\r\nv 0 2 0\r\nf 1 3 2 5 4 6 1\r\n',
    ),
    Buffer.from('\ufeffv 1 2 3\nf 1 1 1\n', 'utf16le'),
  ];
  givesArrays(mutations(9, samples), (bytes) => {
    const { vertices, faces } = parseObj(bytes);
    assert.ok(faces.data().every((corner) => corner >= 0 && corner < vertices.shape[0]));
    return [vertices, faces].map((part) => ({ shape: [part.shape[0], 3], dtype: part.dtype, data: part.data() }));
  });
});

test('a sparse archive with one damaged array gives a matrix or a LinfuseError', () => {
  const { archives } = readFixture<{ archives: Record<string, string> }>('sparse-files.json');
  const choose = chooser(8);
  function* damaged(): Generator<Uint8Array> {
    for (let round = 0; round < rounds / 2; round++) {
      const entries = listZip('t', Buffer.from(choose(Object.values(archives)), 'base64'));
      const members = entries.map((entry) => ({ name: entry.name, content: unpack('t', entry).slice() }));
      const { content } = choose(members);
      // Past the checksum, and mostly past the header too.
      content[choose([...content.keys()].slice(choose([0, 128, 128])))] = choose([0, 1, 2, 5, 0x31, 0x7f, 0xff]);
      yield zip(members);
    }
  }
  givesArrays(damaged(), (bytes) => soundValues(parseSparseNpz(bytes, { maxBytes: 2 ** 16 })));
});

test('any names and numbers that are saved as CSV are read back exactly', () => {
  const choose = chooser(6);
  const pieces = ['a', 'b', '1', '2019', 'NA', 'inf', 'sep=', 'é', '\ufeff', ...' ,;\t|\n\r"\'#=-+@.'];
  const numbers = [0, -0, 1, 5, 234, 2019, 2020, 1.234, -0.1, 1e21, 5e-324, Math.PI, NaN, Infinity, -Infinity];
  for (let round = 0; round < rounds; round++) {
    const name = (): string => Array.from({ length: choose([1, 1, 2, 4]) }, () => choose(pieces)).join('');
    const names = [...new Set(Array.from({ length: choose([1, 2, 3]) }, name))];
    const delimiter = choose(',;\t| ');
    // One name that needs no quotes keeps numbers such as "1,1" from being refused as names.
    if (names.every((name) => name.includes(delimiter) || name.includes(',')) && /\d/.test(names.join()))
      names.push('c');
    const shape = [choose([1, 2, 5]), names.length];
    const data = Float64Array.from({ length: sizeOf(shape) }, () => choose(numbers));
    const columns = choose([names, names, undefined]);
    const saved = Buffer.concat([...encodeCsv('t', { data: { dtype: 'float64', shape, data }, columns }, delimiter)]);
    const text = JSON.stringify(saved.toString());
    const table = decodeCsv(text, saved);
    assert.equal(table.data.shape, shape, text);
    assert.ok(
      data.every((value, i) => Object.is(value, table.data.data[i])),
      text,
    );
    if (columns) assert.equal(table.columns, columns, text);
  }
});

test.run();
