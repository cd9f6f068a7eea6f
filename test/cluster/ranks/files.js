import assert from 'node:assert/strict';
import * as fs from 'node:fs';
import { join } from 'node:path';
import * as lf from 'linfuse';
import { assertRefuses, assertSame, check, data, folder, unevenMatrix, unevenly, world } from './support.js';

const system = process.getBuiltinModule('fs');
const filesIn = (name, pattern) =>
  data === 'none'
    ? []
    : fs
        .readdirSync(join(data, name))
        .filter((file) => pattern.test(file))
        .map((file) => join(data, name, file));

/** A path at which rank 0 has written something. */
function written(name, write) {
  const path = join(folder, name);
  if (world.rank === 0) (typeof write === 'function' ? write : (to) => fs.writeFileSync(to, write))(path);
  world.barrier();
  return path;
}

/** Runs some work with one of the system's calls replaced. */
function replacing(name, replacement, work) {
  const original = system[name];
  system[name] = (...given) => replacement(original, given);
  try {
    work();
  } finally {
    system[name] = original;
  }
}

await check('each rank reads its rows of a .npy file', () => {
  for (const path of filesIn('npy', /^(data_.*\dx|example_(bool|f64)|float64_empty|nans|version)/)) {
    const whole = lf.loadNpy(path);
    assertSame(world.loadNpy(path).local, whole.slice(world.range(whole.shape[0])), 0, path);
  }
  // Long enough for several blocks on a rank.
  const whole = lf.tensor(
    Float64Array.from({ length: 1800003 }, (_, i) => i),
    { shape: [600001, 3] },
  );
  const path = written('long.npy', (to) => lf.saveNpy(to, whole));
  let bytes = 0;
  const counting = (read, given) => ((bytes += given[3]), read(...given));
  replacing('readSync', counting, () => {
    const { local, range } = world.loadNpy(path);
    assert.deepEqual(local.data(), whole.slice(world.range(600001)).data());
    assert.deepEqual(range, world.range(600001));
  });
  assert.ok(bytes < (8 * whole.size) / world.size + 2 ** 21, `${bytes} bytes were read`);
});

await check('each rank reads its rows of a Matrix Market file', () => {
  const skew = written('skew.mtx', '%%MatrixMarket matrix array real skew-symmetric\r3 3\r1\r2\r3');
  const comments = `%${'long '.repeat(20)}\r\n`.repeat(1000);
  const twice = `\ufeff%%MatrixMarket matrix coordinate real general\r\n${comments}2 3 3\r\n2 1 1\r\n%\r\n1 3 4\r\n2 1 2\r\n`;
  const small = [skew, written('twice.mtx', twice), ...filesIn('mtx/formats', /^(?!.*(complex|hermitian))/)];
  for (const path of small) {
    assertSame(world.loadMatrixMarket(path, { as: 'dense' }), lf.loadMatrixMarket(path, { as: 'dense' }), 0, path);
  }
  for (const path of [...small, ...filesIn('mtx/spd', /1138|ani4/), ...filesIn('mtx/unsym', /orsirr/)]) {
    const [A, whole] = [world.loadMatrixMarket(path), lf.loadMatrixMarket(path)];
    assert.deepEqual([A.shape, A.nnz], [whole.shape, whole.nnz], path);
    assert.deepEqual(A.local.toCsr(), whole.take(lf.arange(A.range.start, A.range.stop)).toCsr(), path);
  }
});

await check('a bad file is the same error on every rank', () => {
  const banner = '%%MatrixMarket matrix coordinate real general\n';
  const entries = '1 1 1\n'.repeat(30);
  const load = (name, text) => () => world.loadMatrixMarket(written(name, text));
  assertRefuses(load('word.mtx', `${banner}2 2 31\n${entries}2 2 x\n`), lf.ParseError, /line 33: "x" is not a number/);
  assertRefuses(load('range.mtx', `${banner}2 2 31\n${entries}3 2 1\n`), lf.ParseError, /line 33: row 3 is out of/);
  assertRefuses(load('short.mtx', `${banner}2 2 31\n${entries}`), lf.ParseError, /30 entries.*promises 31/);
  assertRefuses(load('empty.mtx', ''), lf.ParseError, /empty/);
  assertRefuses(load('packed.mtx', Uint8Array.of(0x1f, 0x8b, 8)), lf.ParseError, /unpack it first/);
  assertRefuses(() => world.loadNpy(join(folder, 'none.npy')), lf.FileError, /no such file/);
  const cut = written('cut.npy', (path) => (lf.saveNpy(path, lf.ones([9])), fs.truncateSync(path, 140)));
  assertRefuses(() => world.loadNpy(cut), lf.ParseError, /cut short/);
});

await check('sharded values are saved without a gather', () => {
  const table = lf.random.normal([7, 3], { seed: 4, dtype: 'float64' });
  const path = join(folder, 'saved');
  for (const whole of [table, table.gt(0), lf.zeros([0, 2])]) {
    const shards = unevenly(whole);
    const { messages } = world.traffic();
    world.saveNpy(path, shards);
    assert.equal(world.traffic().messages, messages);
    assertSame(lf.loadNpy(path), whole);
  }
  for (const dtype of ['int8', 'uint64', 'float16', 'bfloat16']) {
    const whole = lf.arange(21).reshape([7, 3]).astype(dtype);
    world.saveNpy(path, unevenly(whole));
    const { local } = world.loadNpy(path, { dtype: dtype === 'bfloat16' ? dtype : 'stored' });
    assertSame(local, whole.slice(world.range(7)));
  }
  world.saveMatrixMarket(path, unevenly(table));
  assertSame(lf.loadMatrixMarket(path, { as: 'dense' }), table);
  const matrix = lf.sparse.fromDense(table.relu());
  world.saveMatrixMarket(path, unevenMatrix(matrix));
  assert.deepEqual(lf.loadMatrixMarket(path).toCsr(), matrix.toCsr());
});

await check('a save that fails on one rank leaves the old file, and nothing else', () => {
  const path = written('kept.npy', 'old');
  const shards = unevenly(lf.ones([9]));
  const failing = (write, given) => {
    if (world.rank < world.size - 1) return write(...given);
    throw Object.assign(new Error('full'), { code: 'ENOSPC' });
  };
  replacing('writeSync', failing, () => assertRefuses(() => world.saveNpy(path, shards), lf.FileError, /disk is full/));
  world.barrier();
  assert.equal(fs.readFileSync(path, 'utf8'), 'old');
  assert.deepEqual(
    fs.readdirSync(folder).filter((name) => name.endsWith('.tmp')),
    [],
  );
  assertRefuses(() => world.saveNpy(join(folder, 'no/such.npy'), shards), lf.FileError, /no such file or folder/);
  assertRefuses(() => world.saveNpy(folder, shards), lf.FileError, /not a plain file/);
});
