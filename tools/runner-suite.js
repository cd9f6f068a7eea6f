// What check-package.js runs under Jest and Vitest, after lines that load the package as `lf` and `cluster`.
/* global test, expect, jest, lf, cluster */

const evaluated = (x) => (lf.evaluate(x), x);

test('equal tensors are equal, whether pending, evaluated or views', () => {
  const forms = [
    () => lf.tensor([2, 4, NaN]),
    () => lf.tensor([1, 2, NaN]).mul(2),
    () => evaluated(lf.tensor([3, 5, NaN]).sub(1)),
    () => lf.tensor([NaN, 4, 2]).flip(),
  ];
  for (const a of forms) {
    for (const b of forms) {
      expect(a()).toEqual(b());
      expect({ weights: [a()] }).toStrictEqual({ weights: [b()] });
    }
  }
  expect(lf.tensor([1, 2]).sum()).toEqual(lf.tensor(3));
});

test('tensors differ by a value, the shape or the type', () => {
  const x = lf.tensor([1, 2, 3], { dtype: 'float32' });
  for (const other of [x.add([0, 0, 1]), x.reshape([3, 1]), x.slice(':2'), x.astype('int32')]) {
    expect(x.add(0)).not.toEqual(other);
    expect(x).not.toStrictEqual(evaluated(other));
    expect({ x }).not.toMatchObject({ x: other });
  }
  expect(lf.zeros([0, 2])).not.toEqual(lf.zeros([0, 3]));
  expect(lf.zeros([5000])).not.toEqual(lf.zeros([5000]).at(2500).assign(1));
});

test('a failure shows the values', () => {
  expect(() => expect(lf.tensor([17, 2]).neg()).toEqual(lf.tensor([-17, 3]))).toThrow(/-17/);
});

test('complex tensors and matrices are compared by value too', () => {
  for (const make of [(v) => lf.complex([1, 2], v), (v) => lf.sparse.diags(v), (v) => lf.linalg.circulant(v)]) {
    expect(make([3, 4])).toEqual(make([3, 4]));
    expect(make([3, 4])).not.toEqual(make([3, 5]));
  }
  const used = lf.sparse.eye(2);
  used.T.matmul([1, 2]).data();
  expect(used).toEqual(lf.sparse.eye(2));
});

test("large work, the libraries and files run, with arrays of the test's own realm", () => {
  if (typeof jest !== 'undefined') jest.resetModules();
  const a = lf.tensor(new Float32Array(600 * 600).fill(1), { shape: [600, 600] });
  expect(a.matmul(a).max(0).slice(':2').data()).toEqual(Float32Array.of(600, 600));
  expect(
    lf.linalg
      .solve(lf.eye(200).mul(2), lf.ones([200]))
      .sum()
      .item(),
  ).toBe(100);
  const file = `${process.pid}.npy`;
  lf.saveNpy(file, a.slice(':1, :2'));
  expect(lf.loadNpy(file).toArray()).toEqual([[1, 1]]);
  expect(
    cluster
      .init()
      .shard(lf.tensor([1, 2]))
      .sum()
      .item(),
  ).toBe(3);
});
