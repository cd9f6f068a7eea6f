import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import * as lf from '../../src/index.ts';
import { refuses } from '../fft/support.ts';
import { sharedData } from '../support/shared-data.ts';
import { npy } from './support.ts';

const test = suite('io: complex NumPy files');
const pair = npy('>c8', '(2,)', '3f800000 40000000 c0400000 3f000000');

test('either byte order and either order of axes is read', () => {
  const z: lf.Complex<'float64'> = lf.parseNpy(pair, { complex: true, dtype: 'float64' });
  assert.equal([z.dtype, z.re.toArray(), z.im.toArray()], ['complex128', [1, -3], [2, 0.5]]);
  assert.is(lf.parseNpy(pair).dtype, 'complex64');
  const columns = npy(
    '>c8',
    '(2, 2)',
    '00000000 3f800000 00000000 40000000 00000000 40400000 00000000 40800000',
    'True',
  );
  assert.equal(lf.parseNpy(columns, { complex: true }).im.flatten().toArray(), [1, 3, 2, 4]);
  assert.equal(lf.parseNpy(npy('|u1', '()', '07'), { complex: true }).item(), { re: 7, im: 0 });
});

test('what cannot be read says why', () => {
  refuses(() => lf.parseNpy(pair, { dtype: 'int32' }), lf.DTypeError, /complex numbers.*not int32/);
  refuses(() => lf.parseNpy(pair.subarray(0, -1)), lf.ParseError, /complex64, which is 16 bytes/);
  refuses(() => lf.parseNpy(npy('<c32', '(0,)', '')), lf.ParseError, /other than 8 or 16 bytes/);
  refuses(() => lf.parseNpy(pair, { complex: 1 as never }), lf.LinfuseError, /true or false/);
});

test('they are written with the parts of each number side by side', () => {
  const folder = mkdtempSync(join(tmpdir(), 'linfuse-complex-'));
  try {
    const z = lf.complex(Float32Array.of(1, -3), [2, 0.5]);
    lf.saveNpy(join(folder, 'z.npy'), z);
    const bytes = readFileSync(join(folder, 'z.npy'));
    assert.match(bytes.toString('latin1'), /'descr': '<c8', 'fortran_order': False, 'shape': \(2,\)/);
    assert.is(bytes.subarray(-16).toString('hex'), '0000803f00000040000040c00000003f');
    lf.saveNpz(join(folder, 'z.npz'), { z: z.astype('complex128'), x: [4] }, { compressed: true });
    const { x, z: loaded } = lf.loadNpz(join(folder, 'z.npz'));
    assert.equal([x.toArray(), loaded.dtype, loaded.toArray()], [[4], 'complex128', z.toArray()]);
  } finally {
    rmSync(folder, { recursive: true });
  }
});

const data = sharedData('npy');
if (data) {
  test('a file that NumPy wrote holds what it put in it', () => {
    const z = lf.loadNpy(join(data, 'example_c64_little_endian_standard.npy'), { complex: true });
    assert.equal(
      [z.dtype, z.shape, z.get(0, 0, 3), z.get(1, 2, 3)],
      ['complex128', [2, 3, 4], { re: 3, im: -3 }, { re: 23, im: -23 }],
    );
  });
}

test.run();
