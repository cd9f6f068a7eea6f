import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import * as lf from '../support/float32.ts';
import { LayoutBuilder } from '../../src/sparse/product/layout.ts';
import { refuses } from '../io/support.ts';
import { seeded } from '../support/seeded.ts';

const test = suite('sparse matrices');
const { sparse } = lf;
type Rows = number[][];

const rowsOf = (matrix: lf.sparse.SparseMatrix): Rows =>
  matrix
    .toDense()
    .toArray<Rows>()
    .map((row) => row.map((value) => value + 0));
const table = (rows: number, columns: number, at: (i: number, j: number) => number): Rows =>
  Array.from({ length: rows }, (_, i) => Array.from({ length: columns }, (_, j) => at(i, j) + 0));
const total = (values: number[]): number => values.reduce((a, b) => a + b, 0);

function randomRows(seed: number, rows: number, columns: number): Rows {
  const random = seeded(seed);
  return table(rows, columns, () => (random() < 0.3 ? Math.floor(random() * 9) - 4 : 0));
}

/** It has these elements, and its rows are sorted with no column twice. */
function holds(matrix: lf.sparse.SparseMatrix, expected: Rows): void {
  assert.equal(rowsOf(matrix), expected);
  const { rows, cols } = matrix.toTriplets();
  assert.ok(rows.every((row, at) => at === 0 || row > rows[at - 1] || cols[at] > cols[at - 1]));
}

function shuffled(seed: number, length: number): number[] {
  const random = seeded(seed);
  const keys = Array.from({ length }, random);
  return [...keys.keys()].sort((a, b) => keys[a] - keys[b]);
}

test('triplets in any order add up, and are copied', () => {
  const values = Float64Array.of(1, 2, 3, 4, 0);
  const A = sparse.fromTriplets([2, 0, 2, 0, 1], lf.tensor([1, 3, 1, 0, 1], { dtype: 'int32' }), values);
  values.fill(9);
  A.toCsr().values.fill(9);
  assert.equal([A.shape, A.nnz, A.dtype], [[3, 4], 4, 'float64']);
  assert.equal(A.toCsr(), {
    indptr: Int32Array.of(0, 2, 3, 4),
    indices: Int32Array.of(0, 3, 1, 1),
    values: Float64Array.of(4, 2, 0, 4),
  });
  const columns = shuffled(1, 300).map((column) => column % 150);
  holds(
    sparse.fromCsr([0, 0, 300], columns, columns),
    table(2, 150, (i, j) => 2 * i * j),
  );
});

test('so many triplets that threads group them keep their order, however the rows are filled', () => {
  const count = 2 ** 18 + 40_003;
  const random = seeded(8);
  for (const [height, skew, dtype] of [
    [2 ** 17, 1, 'float64'],
    [70_001, 30, 'float32'],
    [3, 1, 'float64'],
  ] as const) {
    const rows = Int32Array.from({ length: count }, () => height * random() ** skew);
    const cols = rows.map((_, at) => at);
    const matrix = sparse.fromTriplets(rows, cols, new Float64Array(cols), { shape: [height, count], dtype });
    const found = matrix.toTriplets();
    assert.is(found.rows.length, count);
    assert.ok(found.cols.every((column, at) => found.rows[at] === rows[column] && found.values[at] === column));
    // A transpose is not sorted afterwards.
    const back = sparse
      .fromTriplets(cols, rows, new Float64Array(cols), { shape: [count, height], dtype })
      .T.toTriplets();
    assert.ok(back.cols.every((column, at) => column === found.cols[at] && back.rows[at] === found.rows[at]));
    assert.ok(back.values.every((value, at) => value === found.values[at]));
  }
});

test('many scattered triplets reach their rows', () => {
  const [height, count] = [100003, 7000];
  const places = [...Array(count).keys()];
  const A = sparse.fromTriplets(
    places.map((at) => (at * 40009) % height),
    places.toReversed(),
    places,
  );
  assert.is(A.nnz, count);
  assert.ok(places.every((at) => A.get((at * 40009) % height, count - 1 - at) === at));
});

test('types follow those of tensors', () => {
  const A = sparse.fromDense([[0.1]]);
  const wide = sparse.fromDense([[0.1]], { dtype: 'float64' });
  assert.equal([A.dtype, A.get(0, 0), wide.get(0, 0)], ['float32', Math.fround(0.1), 0.1]);
  assert.equal(wide.matmul([0.1]).toArray(), [0.1 * 0.1]);
  const results = [
    A.matmul(Float64Array.of(1)),
    A.matmul(Int32Array.of(1)),
    A.add(wide),
    A.matmul(wide),
    A.mul(2),
    wide.astype('float32'),
  ];
  assert.equal(
    results.map(({ dtype }) => dtype),
    ['float64', 'float32', 'float64', 'float64', 'float32', 'float32'],
  );
});

test('diags, eye and kron', () => {
  holds(
    sparse.diags([-1, 2, -1], [-1, 0, 1], { shape: [4, 4] }),
    table(4, 4, (i, j) => [2, -1][Math.abs(i - j)] ?? 0),
  );
  holds(sparse.diags([1, 2]), [
    [1, 0],
    [0, 2],
  ]);
  holds(sparse.diags(lf.tensor([1, 2]), -1), [
    [0, 0, 0],
    [1, 0, 0],
    [0, 2, 0],
  ]);
  holds(sparse.diags([[1, 2], 5], [0, 2], { shape: [2, 3] }), [
    [1, 0, 5],
    [0, 2, 0],
  ]);
  const a = randomRows(1, 3, 4);
  holds(
    sparse.kron(a, sparse.eye(2)),
    table(6, 8, (i, j) => (i % 2 === j % 2 ? a[i >> 1][j >> 1] : 0)),
  );
});

test('each operation agrees with loops over the dense matrix', () => {
  for (const [rows, columns] of [
    [7, 5],
    [1, 9],
    [40, 90],
  ]) {
    const [a, b, c] = [randomRows(rows, rows, columns), randomRows(2, rows, columns), randomRows(3, columns, 50)];
    const [A, B, C] = [a, b, c].map((dense) => sparse.fromDense(dense));
    const like = (at: (i: number, j: number) => number): Rows => table(rows, columns, at);
    holds(
      A.T,
      table(columns, rows, (i, j) => a[j][i]),
    );
    holds(
      A.add(B),
      like((i, j) => a[i][j] + b[i][j]),
    );
    holds(
      A.sub(B).abs().neg(),
      like((i, j) => -Math.abs(a[i][j] - b[i][j])),
    );
    holds(
      A.mul(B),
      like((i, j) => a[i][j] * b[i][j]),
    );
    holds(
      A.mul(b).div(2),
      like((i, j) => (a[i][j] * b[i][j]) / 2),
    );
    holds(
      A.mul(b[0]).mul(b.map((_, i) => [i])),
      like((i, j) => a[i][j] * b[0][j] * i),
    );
    holds(
      A.tril(1),
      like((i, j) => (j <= i + 1 ? a[i][j] : 0)),
    );
    holds(
      A.triu(),
      like((i, j) => (j >= i ? a[i][j] : 0)),
    );
    holds(
      A.matmul(C),
      table(rows, 50, (i, j) => total(a[i].map((value, k) => value * c[k][j]))),
    );
    holds(A.take([-1, 0, 0]), [a[rows - 1], a[0], a[0]]);
    holds(
      A.take([4, 1, 4], 1),
      a.map((row) => [row[4], row[1], row[4]]),
    );
    const [p, q] = [shuffled(4, rows), shuffled(5, columns)];
    holds(
      A.permute(p, q),
      like((i, j) => a[p[i]][q[j]]),
    );
    assert.equal(
      A.add(b).toArray(),
      like((i, j) => a[i][j] + b[i][j]),
    );
    assert.equal(A.sum(1).toArray(), a.map(total));
    assert.equal(
      A.sum(0).toArray(),
      a[0].map((_, j) => total(a.map((row) => row[j]))),
    );
    assert.equal(
      [A.sum(-1, { keepDims: true }).shape, A.sum({ keepDims: true }).shape],
      [
        [rows, 1],
        [1, 1],
      ],
    );
    const { indptr, indices, values, ...options } = JSON.parse(JSON.stringify(A));
    holds(sparse.fromCsr(indptr, indices, values, options), a);
    assert.is(A.sum().item(), total(a.flat()));
    assert.equal(
      A.diagonal(2).toArray(),
      a.flatMap((row, i) => row[i + 2] ?? []),
    );
    assert.equal([A.row(-1).toArray(), A.col(3).toArray()], [a[rows - 1], a.map((row) => row[3])]);
    assert.is(A.sub(A).nnz, 0);
    assert.is(A.T.T, A);
  }
});

test('matrices with no entries, rows or columns', () => {
  const empty = sparse.fromTriplets([], [], [], { shape: [2, 3] });
  assert.equal(empty.matmul([1, NaN, 3]).toArray(), [0, 0]);
  assert.equal([empty.sum().item(), empty.T.matmul(empty).shape], [0, [3, 3]]);
  assert.equal(sparse.eye(0).matmul(lf.zeros([0, 4])).shape, [0, 4]);
  assert.equal(sparse.eye(3).matmul(lf.zeros([3, 0])).shape, [3, 0]);
  assert.equal(sparse.eye(3).take([]).shape, [0, 3]);
  assert.equal(sparse.reorder(sparse.eye(0), 'rcm').length, 0);
});

test('every format takes memory that is linear in the entries, with one full row', () => {
  const side = 50000;
  const all = [...Array(side).keys()];
  const { csr } = sparse.fromTriplets([...all, ...all.map(() => 7)], [...all, ...all], [...all, ...all]);
  for (const format of ['csr', 'coo', 'ell', 'sell', 'hyb'] as const) {
    const builder = new LayoutBuilder('gpu');
    builder.layOut(csr, format);
    assert.ok(total(builder.arrays.map(({ byteLength }) => byteLength)) < 16 * 2 * side, format);
  }
});

test('reverse Cuthill-McKee finds the band of a shuffled grid, beside other components', () => {
  const line = (n: number): lf.sparse.SparseMatrix => sparse.diags([1, 1, 1], [-1, 0, 1], { shape: [n, n] });
  const bandwidth = (matrix: lf.sparse.SparseMatrix): number => {
    const { rows, cols } = matrix.toTriplets();
    return rows.reduce((most, row, at) => Math.max(most, Math.abs(row - cols[at])), 0);
  };
  const grid = sparse.kron(line(40), sparse.eye(6)).add(sparse.kron(sparse.eye(40), line(6)));
  for (const [matrix, most] of [
    [line(50), 1],
    [sparse.kron(sparse.diags([1, 0, 1]), grid), 7],
    [grid.triu(), 7],
  ] as const) {
    const mixed = matrix.permute(shuffled(6, matrix.shape[0]));
    assert.ok(bandwidth(mixed) > 30);
    assert.ok(bandwidth(mixed.permute(sparse.reorder(mixed, 'rcm'))) <= most);
  }
});

test('it shows its shape and first entries', () => {
  assert.is(
    String(
      sparse.fromDense([
        [0, 0],
        [0.1, 0],
      ]),
    ),
    'SparseMatrix [2, 2] float32, 1 entry\n  (1, 0)  0.1',
  );
});

test('bad arguments are refused with their cause', () => {
  const A = sparse.fromDense([
    [1, 0, 2],
    [0, 3, 0],
  ]);
  refuses(
    () => sparse.fromTriplets([0, 2], [0, 0], [1, 1], { shape: [2, 2] }),
    'IndexError',
    'rows[1] is 2',
    'from 0 to 1',
  );
  refuses(() => sparse.fromTriplets([0], [0.5], [1]), 'DTypeError', 'cols[0] is 0.5');
  refuses(() => sparse.fromTriplets([0], [0, 1], [1]), 'ShapeError', '1, 2, 1');
  refuses(() => sparse.fromTriplets([0], [0], [1], { shape: [1e12, 1] }), 'ShapeError', 'limit');
  refuses(() => sparse.fromCsr([0, 2, 1, 2], [0, 1], [1, 1]), 'ShapeError', 'indptr[2]');
  refuses(() => sparse.fromCsr([0, 1], [0, 1], [1, 1]), 'ShapeError', 'from 0 to 2');
  refuses(() => sparse.fromDense([1, 2]), 'ShapeError', 'a matrix');
  refuses(() => sparse.fromDense([[1]], { formt: 'csr' } as never), 'LinfuseError', '"formt"');
  refuses(() => sparse.diags([1, 2], [0, 1]), 'ShapeError', '{ shape }');
  refuses(
    () =>
      sparse.diags(
        [
          [1, 2],
          [1, 2],
        ],
        [0, 1],
      ),
    'ShapeError',
    'diagonal 1',
  );
  refuses(() => A.matmul([1, 2]), 'ShapeError', '3 columns against 2 rows');
  refuses(() => A.matmul(A), 'ShapeError', '3 columns against 2 rows');
  refuses(() => A.matmul(2), 'ShapeError', 'mul');
  refuses(() => A.add(A.T), 'ShapeError', '[2, 3] and [3, 2]');
  refuses(() => A.mul([1, 2]), 'ShapeError', 'broadcast');
  refuses(() => A.permute([0, 0], [0, 1, 2]), 'ShapeError', '0 comes twice');
  refuses(() => A.take([2]), 'IndexError', 'indices[0] is 2');
  refuses(() => A.toFormat('csc' as never), 'LinfuseError', 'csr, coo, ell, sell, hyb');
  refuses(() => A.astype('int32' as never), 'DTypeError', 'float32 or float64');
  refuses(() => sparse.reorder(A, 'rcm'), 'ShapeError', 'square');
  refuses(() => sparse.eye(50000).toDense(), 'ShapeError', 'limit');
});

test.run();
