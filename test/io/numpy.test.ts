import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import type { DType } from '../../src/core/dtype.ts';
import { numbersOf } from '../../src/core/elements.ts';
import type { HostArray } from '../../src/core/host-array.ts';
import { decodeNpy, encodeNpy } from '../../src/io/numpy/npy.ts';
import { decodeNpz, encodeNpz } from '../../src/io/numpy/npz.ts';
import { listZip } from '../../src/io/zip/read.ts';
import { writeZip } from '../../src/io/zip/write.ts';
import { npy, npyWithHeader, refuses, zip, type Member } from './support.ts';

const test = suite('io: NumPy formats');

function valuesOf(bytes: Uint8Array, wanted?: DType): number[] {
  const { dtype, data } = decodeNpy('a.npy', bytes, wanted);
  return [...numbersOf(dtype, data)];
}

const pair = npy('|u1', '(2,)', '01 02');

test('every numeric type is read in both byte orders', () => {
  const cases: [string, string, DType, number[]][] = [
    ['b1', '00 01 07', 'bool', [0, 1, 1]],
    ['i1', '80 7f', 'int32', [-128, 127]],
    ['u1', 'ff', 'int32', [255]],
    ['i2', 'fffe 0102', 'int32', [-2, 258]],
    ['u2', 'fffe', 'int32', [65534]],
    ['i4', '80000001', 'int32', [1 - 2 ** 31]],
    ['u4', 'fffffffe', 'uint32', [2 ** 32 - 2]],
    ['i8', 'ffffffff80000000 000000007fffffff', 'int64', [-(2 ** 31), 2 ** 31 - 1]],
    ['u8', '0000000000000102', 'uint64', [258]],
    ['f2', '3c00 c100 7bff 0001 0400 fc00 7e00', 'float32', [1, -2.5, 65504, 2 ** -24, 2 ** -14, -Infinity, NaN]],
    ['f4', '3fc00000', 'float32', [1.5]],
    ['f8', '3fb999999999999a', 'float64', [0.1]],
  ];
  for (const [code, big, dtype, values] of cases) {
    const little = big.replace(/\w+/g, (word) => Buffer.from(word, 'hex').reverse().toString('hex'));
    for (const bytes of [npy(`>${code}`, `(${values.length},)`, big), npy(`<${code}`, `(${values.length},)`, little)]) {
      assert.is(decodeNpy('a', bytes).dtype, dtype);
      assert.equal(valuesOf(bytes), values, code);
    }
  }
  assert.ok(Object.is(valuesOf(npy('>f2', '()', '8000'))[0], -0));
});

test('a type that is asked for refuses what it cannot hold', () => {
  const long = npy('>i8', '(2,)', '0000000000000001 0000000100000001');
  refuses(() => valuesOf(long, 'int32'), 'DTypeError', 'a.npy', 'element 1', '4294967297', '{ dtype }');
  refuses(() => valuesOf(npy('>u8', '()', '8000000000000001'), 'int64'), 'DTypeError', '9223372036854775809');
  refuses(() => valuesOf(npy('|i1', '()', 'ff'), 'uint64'), 'DTypeError', '-1');
  refuses(() => valuesOf(npy('>f4', '()', '7fc00000'), 'int64'), 'DTypeError', 'NaN');
  assert.equal(valuesOf(long, 'float64'), [1, 2 ** 32 + 1]);
  assert.equal(valuesOf(npy('>u8', '()', 'ffffffffffffffff'), 'float64'), [2 ** 64]);
  refuses(() => valuesOf(npy('>f4', '()', '3fc00000'), 'int32'), 'DTypeError', '1.5');
});

test('Fortran order is turned into row-major order', () => {
  const bytes = npy('|u1', '(2, 3, 2)', '00 01 02 03 04 05 06 07 08 09 0a 0b', 'True');
  assert.equal(valuesOf(bytes), [0, 6, 2, 8, 4, 10, 1, 7, 3, 9, 5, 11]);
  assert.equal(decodeNpy('a', npy('<f8', '(2000000000, 0)', '', 'True')).shape, [2e9, 0]);
});

test('headers of each version and spelling are read', () => {
  for (const major of [1, 2, 3]) {
    const bytes = npyWithHeader('{"shape":(1L,2L),"fortran_order":False,"descr":"u1"}', Uint8Array.of(4, 5), major);
    assert.equal(decodeNpy('a', bytes), { dtype: 'int32', shape: [1, 2], data: Int32Array.of(4, 5) });
  }
});

test('what a tensor cannot hold is refused with the cause', () => {
  const causes = {
    '<c32': 'complex',
    '|O': 'objects',
    '<U3': 'strings',
    '|S3': 'strings',
    '<M8[D]': 'dates',
    '<f16': 'floats',
  };
  for (const [descr, cause] of Object.entries(causes))
    refuses(() => valuesOf(npy(descr, '(0,)', '')), 'ParseError', cause);
  const records = npyWithHeader("{'descr': [('a', '<i4')], 'fortran_order': False, 'shape': (0,), }", Buffer.alloc(0));
  refuses(() => valuesOf(records), 'ParseError', 'records');
  refuses(() => valuesOf(npy('|u1', '(1, 1, 1, 1, 1, 1, 1, 1, 1)', '00')), 'ShapeError', 'limit of 8');
});

test('a header that is wrong or claims too much is refused', () => {
  refuses(() => valuesOf(npy('<f8', '(1000000, 1000000)', '00')), 'ParseError', '8000000000000 bytes', 'holds 1');
  refuses(() => valuesOf(npy('<f8', '(-1,)', '')), 'ParseError', 'header');
  refuses(() => valuesOf(npyWithHeader('{}', Buffer.alloc(0), 4)), 'ParseError', 'version 4.0');
  refuses(() => valuesOf(zip([{ name: 'a.npy', content: pair }])), 'ParseError', 'loadNpz');
  for (let length = 0; length < pair.length; length++) refuses(() => valuesOf(pair.subarray(0, length)), 'ParseError');
});

test('a saved array has the bytes that numpy.save gives', () => {
  const header = "\x93NUMPY\x01\x00v\x00{'descr': '|b1', 'fortran_order': False, 'shape': (3,), }";
  const bytes = Buffer.concat(encodeNpy({ dtype: 'bool', shape: [3], data: Int32Array.of(1, 0, 1) }));
  assert.is(bytes.toString('latin1'), `${header.padEnd(127)}\n\x01\x00\x01`);
});

test('archives are read stored or deflated, with or without ZIP64', () => {
  const members: Member[] = [
    { name: 'a.npy', content: pair, method: 0 },
    { name: '__MACOSX/._a.npy', content: Buffer.from('attributes') },
    { name: 'notes.txt', content: Buffer.from('text') },
    { name: 'b/c.npy', content: npy('|i1', '()', 'ff') },
  ];
  for (const zip64 of [false, true]) {
    const arrays = [...decodeNpz('a.npz', zip(members, zip64))].map(([name, array]) => [
      name,
      [...(array as HostArray).data],
    ]);
    assert.equal(arrays, [
      ['a', [1, 2]],
      ['b/c', [-1]],
    ]);
  }
  assert.is(decodeNpz('a.npz', zip([])).size, 0);
});

test('names chooses arrays, so that one of strings need not stop the rest', () => {
  const bytes = zip([
    { name: 'a.npy', content: pair },
    { name: 'format.npy', content: npy('|S3', '()', '637372') },
  ]);
  refuses(() => decodeNpz('a.npz', bytes), 'ParseError', 'a.npz, array "format"', 'strings');
  assert.equal([...decodeNpz('a.npz', bytes, { names: ['a'] }).keys()], ['a']);
  refuses(() => decodeNpz('a.npz', bytes, { names: ['b'] }), 'ParseError', 'no array "b"');
});

test('an archive that is damaged or lies about its size is refused', () => {
  const cases: [Partial<Member>, string][] = [
    [{ crc: 1 }, 'CRC-32'],
    [{ crc: 1, method: 0 }, 'CRC-32'],
    [{ content: Buffer.alloc(1e6), size: 100 }, 'more than the size that it declares'],
    [{ size: 200 }, 'claims 200 bytes'],
    [{ size: 2 ** 31 }, 'cannot hold'],
    [{ size: 2 ** 40 }, 'maxBytes'],
    [{ listed: 50, content: Buffer.alloc(1000), method: 0 }, 'overlap'],
    [{ listed: 2 }, 'two arrays'],
    [{ flags: 1 }, 'encrypted'],
    [{ method: 12 }, 'method 12'],
    [{ name: 'xl/workbook.xml' }, 'no .npy files'],
  ];
  for (const [fault, cause] of cases) {
    refuses(
      () => decodeNpz('a.npz', zip([{ name: 'a.npy', content: pair, ...fault }], true)),
      'ParseError',
      'a.npz',
      cause,
    );
  }
  const whole = zip([{ name: 'a.npy', content: pair }]);
  refuses(() => decodeNpz('a.npz', whole.subarray(0, -1)), 'ParseError', 'cut short');
  refuses(() => decodeNpz('a.npz', whole, { maxBytes: 10 }), 'ParseError', 'limit of 10');
  refuses(() => decodeNpz('a.npz', pair), 'ParseError', 'loadNpy');
});

test('a name that would not come back, or would escape when unpacked, is not saved', () => {
  const array = decodeNpy('a', pair);
  for (const name of ['../x', '/x', 'a\\b', 'a\0', '\ud800', 'a.npy', 'x'.repeat(70_000)]) {
    refuses(
      () =>
        encodeNpz(
          'saveNpz',
          new Map([
            ['a', array],
            [name, array],
          ]),
          false,
        ),
      'LinfuseError',
      'cannot name',
    );
  }
});

test('an archive of more than 65535 members is written with ZIP64', () => {
  const members = Array.from({ length: 65_537 }, (_, i) => ({ name: String(i), parts: [] }));
  const entries = listZip('a', Buffer.concat([...writeZip(members, false)]));
  assert.equal([entries.length, entries.at(-1)?.name], [65_537, '65536']);
});

test.run();
