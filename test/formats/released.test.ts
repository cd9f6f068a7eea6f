// The files under 0.1 were written by that release, and users hold others like them. They are never written again: a
// change of format adds a folder, and these must still open.
import { chmodSync, cpSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import * as assert from 'uvu/assert';
import { CacheEntry } from '../../src/backends/native/disk-cache.ts';
import { readTunedRows } from '../../src/database/tuned-file.ts';
import * as lf from '../support/float32.ts';
import { cachedFiles, inSandbox, withEnvironment } from '../backends/native/sandbox.ts';
import { holds, suiteOnCpu } from '../tensor/on-cpu.ts';

const test = suiteOnCpu('files of release 0.1');
const at = (name: string): string => fileURLToPath(new URL(`0.1/${name}`, import.meta.url));

test('a matrix opens from each format', () => {
  const dense = [
    lf.loadNpy(at('dense.npy')),
    lf.loadCsv(at('dense.csv')).data,
    lf.loadMatrixMarket(at('dense.mtx'), { as: 'dense' }),
  ];
  const sparse = [lf.loadMatrixMarket(at('sparse.mtx.gz')), lf.loadSparseNpz(at('sparse.npz'))];
  const values = [[0.1, 0, -2], [0, 1e-30, 4]]; // prettier-ignore
  for (const matrix of [...dense, ...sparse.map((A) => A.toDense())]) holds(matrix as lf.Tensor, values, 'float64');
});

test('an archive keeps each type', () => {
  const archive = lf.loadNpz(at('types.npz'));
  for (const dtype of ['float32', 'float64', 'int32', 'uint32'] as const) holds(archive[dtype], [1, 0], dtype);
  holds(archive.bool, [true, false], 'bool');
  holds(archive.complex, [{ re: 1, im: -2 }], 'complex64');
});

test('a table keeps its names, labels and gaps, and a mesh its corners', () => {
  const table = lf.loadCsv(at('table.csv'), { categorical: 'auto' });
  holds(table.column('length'), [1.5, NaN, 2]);
  holds(table.column('kind'), [1, 0, 1]);
  assert.equal(table.categories.kind, ['=c', 'a, b']);
  const { vertices, faces } = lf.loadObj(at('triangle.obj'));
  holds(vertices.flatten(), [0, 0, 0, 0.5, 0, 0, 0, -2, 1]);
  holds(faces, [[0, 1, 2]]);
});

test('each optimiser goes on from its state after one step', () => {
  const saved = lf.loadNpz(at('optimizers.npz'));
  for (const name of ['sgd', 'momentum', 'adagrad', 'rmsprop', 'adam'] as const) {
    const [resumed, unbroken] = [true, false].map((restores) => {
      const w = lf.zeros([], { dtype: 'float64' });
      const optimizer = lf.optimize[name]({ layers: [{ w }] });
      const step = (slope: number): void => optimizer.step({ layers: [{ w: lf.tensor(slope, { dtype: 'float64' }) }] });
      if (restores) optimizer.restore(saved);
      else step(2);
      w.assign(0);
      step(-5);
      return w.item();
    });
    assert.ok(Math.abs(resumed / unbroken - 1) < 1e-14, `${name}: ${resumed} against ${unbroken}`);
  }
});

test('tuned rows of each template open, and still suit their back end', () => {
  const rows = withEnvironment({ LINFUSE_CONFIG_DIR: at('') }, readTunedRows);
  assert.is(
    rows.map(({ template }) => template).join(' '),
    'elementwise reduce columns rows transpose matmul sparse placement',
  );
  const { parameters, ...scope } = rows[4];
  assert.equal(Object.keys(parameters), ['tile', 'groupSize']);
  assert.equal(scope, {
    template: 'transpose',
    backend: 'cpu',
    device: 'Some CPU',
    architecture: 'some',
    vendor: 'some',
    type: 'cpu',
    dtype: 'float32',
    size: 'large',
    measuredOn: 'Some CPU',
  });
  for (const row of rows) assert.not.throws(() => lf.database.add(row)(), row.template);
});

test('a cached binary is found', () =>
  inSandbox((folder) => {
    cpSync(at('cache'), folder, { recursive: true });
    // A checkout under a loose umask would be writable by others, and so not trusted.
    for (const path of cachedFiles(folder)) chmodSync(path, 0o644);
    assert.equal(new CacheEntry(['source', 'driver']).read(), Uint8Array.of(1, 2, 3));
  }));

test.run();
