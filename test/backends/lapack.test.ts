// The factorisations of vendor libraries, at the level of a device, by residuals in units of n·eps as LAPACK's tests take them.
import { spawnSync } from 'node:child_process';
import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { cpuBackend } from '../../src/backends/cpu/backend.ts';
import { findBlas, openBlas } from '../../src/backends/cpu/blas-library.ts';
import { setThreads, threadCount } from '../../src/backends/cpu/threads.ts';
import { type Device, bufferGranularity } from '../../src/backends/device.ts';
import type { RoutineCalls, RoutineName } from '../../src/backends/routines.ts';
import { testDevices } from '../support/backends.ts';
import { seeded } from '../support/seeded.ts';
import { withEnvironment } from './native/sandbox.ts';

type Real = 'float32' | 'float64';
type Values = Float32Array | Float64Array | Int32Array;
/** A matrix, by its rows and columns. */
type Entries = (row: number, column: number) => number;
type Sizes = readonly [batch: number, rows: number, columns: number];

const required = process.env.REQUIRE_LIBRARIES?.split(',') ?? [];
const random = seeded(11);
const signed = (): number => 2 * random() - 1;
const untouched = -77;

const identity: Entries = (i, j) => Number(i === j);
const transposed =
  (a: Entries): Entries =>
  (i, j) =>
    a(j, i);
const triangle =
  (a: Entries, lower: boolean, unit = false): Entries =>
  (i, j) =>
    i === j ? (unit ? 1 : a(i, i)) : i > j === lower ? a(i, j) : 0;
const scaled =
  (a: Entries, by: Entries): Entries =>
  (i, j) =>
    a(i, j) * by(j, 0);
const product =
  (a: Entries, b: Entries, depth: number): Entries =>
  (i, j) => {
    let sum = 0;
    for (let k = 0; k < depth; k++) sum += a(i, k) * b(k, j);
    return sum;
  };
const entry =
  (data: Values, item: number, rows: number, columns: number): Entries =>
  (i, j) =>
    data[(item * columns + j) * rows + i];

/** The 1-norm. Of a wide matrix it takes a dozen columns, the last among them, since an entry may be a long sum. */
function norm(a: Entries, rows: number, columns: number): number {
  let largest = 0;
  for (let j = columns - 1; j >= 0; j -= Math.ceil(columns / 12)) {
    let sum = 0;
    for (let i = 0; i < rows; i++) sum += Math.abs(a(i, j));
    largest = Math.max(largest, sum);
  }
  return largest;
}

/** Runs the routines of one device in one type. */
class Bench {
  readonly device: Device;
  readonly dtype: Real;

  constructor(device: Device, dtype: Real) {
    this.device = device;
    this.dtype = dtype;
  }

  reals(length: number): Float32Array | Float64Array {
    return this.dtype === 'float32' ? new Float32Array(length) : new Float64Array(length);
  }

  matrices([batch, rows, columns]: Sizes, value: (i: number, j: number, item: number) => number = signed): Values {
    return this.reals(batch * rows * columns).map((_, at) =>
      value(at % rows, Math.floor(at / rows) % columns, Math.floor(at / (rows * columns))),
    );
  }

  /** Gives the outputs, having checked that the inputs and what follows each output are as they were. */
  run<Name extends RoutineName>(
    name: Name,
    call: RoutineCalls[Name],
    inputs: Values[],
    reals: number[],
    integers: number[] = [],
  ): Values[] {
    const { device } = this;
    const lengths = [...inputs.map(({ length }) => length), ...reals, ...integers];
    const before = lengths.map((length, i) => {
      const padded = Math.ceil((length + 1) / bufferGranularity) * bufferGranularity;
      const data = (i < inputs.length + reals.length ? this.reals(padded) : new Int32Array(padded)).fill(untouched);
      if (i < inputs.length) data.set(inputs[i]);
      else if (i < inputs.length + reals.length) data.fill(NaN, 0, length);
      return data;
    });
    const buffers = before.map((data) => device.allocate(data.byteLength));
    buffers.forEach((buffer, i) => device.upload(buffer, before[i]));
    device.routine!(name, this.dtype)!.run(buffers, call);
    const after = before.map((data, i) => {
      const found = data.slice();
      device.download(buffers[i], found, 0);
      device.free(buffers[i]);
      const kept = found.every((value, at) => (i >= inputs.length && at < lengths[i]) || Object.is(value, data[at]));
      assert.ok(kept, `${name} ${JSON.stringify(call)} wrote outside its outputs, in buffer ${i}`);
      return found.subarray(0, lengths[i]);
    });
    return after.slice(inputs.length);
  }

  close(what: string, actual: Entries, expected: Entries, rows: number, columns: number, scale?: number): void {
    const error = norm((i, j) => actual(i, j) - expected(i, j), rows, columns);
    const unit = Math.max(rows, columns) * (this.dtype === 'float32' ? 2 ** -23 : 2 ** -52);
    const ratio = error === 0 ? 0 : error / (unit * (scale ?? norm(expected, rows, columns)));
    assert.ok(ratio < 30, `${what}, ${rows} by ${columns}: the error is ${ratio}`);
  }

  orthogonal(what: string, q: Entries, rows: number, columns: number): void {
    this.close(`orthogonality of ${what}`, product(transposed(q), q, rows), identity, columns, columns, rows / columns);
  }
}

/** All of a short batch, and some of a long one, the last among them. */
const sample = (batch: number): number[] =>
  [...new Set([0, 1, 2, batch >> 1, batch - 1])].filter((item) => item < batch);

// One matrix, a few, and many, which a library may each do in its own way.
// prettier-ignore
const squares: Sizes[] = [[1, 1, 1], [1, 2, 2], [3, 1, 1], [1, 7, 7], [5, 7, 7], [2, 70, 70], [1, 131, 131], [20, 35, 35], [33_000, 2, 2]];
// prettier-ignore
const talls: Sizes[] = [[1, 9, 1], [4, 9, 5], [2, 150, 129], [1, 90, 11]];
const wides = talls.map(([batch, rows, columns]): Sizes => [batch, columns, rows]);

/** Gives the `info` of each matrix. */
function checkLu(bench: Bench, sizes: Sizes, value?: Parameters<Bench['matrices']>[1]): number[] {
  const [batch, rows, columns] = sizes;
  const least = Math.min(rows, columns);
  const a = bench.matrices(sizes, value);
  const [factors, pivots, info] = bench.run('getrf', { batch, rows, columns }, [a], [a.length], [batch * least, batch]);
  for (const item of sample(batch)) {
    const order = Array.from({ length: rows }, (_, i) => i);
    pivots
      .subarray(item * least, (item + 1) * least)
      .forEach((to, i) => ([order[i], order[to - 1]] = [order[to - 1], order[i]]));
    const [given, found] = [a, factors].map((data) => entry(data, item, rows, columns));
    bench.close(
      'LU',
      product(triangle(found, true, true), triangle(found, false), least),
      (i, j) => given(order[i], j),
      rows,
      columns,
    );
  }
  return [...info];
}

const cases: Partial<Record<RoutineName, (bench: Bench, shapes: (all: Sizes[]) => Sizes[]) => void>> = {
  getrf(bench, shapes) {
    for (const sizes of shapes([...squares, ...talls, ...wides]))
      assert.ok(checkLu(bench, sizes).every((status) => status === 0));
    for (const batch of [1, 3]) {
      const a = bench.matrices([batch, 4, 4], (_, j, item) => (j === 2 && item === batch - 1 ? 0 : signed()));
      const [, , info] = bench.run('getrf', { batch, rows: 4, columns: 4 }, [a], [a.length], [4 * batch, batch]);
      assert.equal([...info], [0, 0, 3].slice(-batch));
    }
  },

  potrf(bench, shapes) {
    for (const lower of [true, false]) {
      for (const sizes of shapes(squares)) {
        const [batch, rows] = sizes;
        const a = bench.matrices(sizes, (i, j) => (i === j ? rows + random() : i > j === lower ? signed() : 99));
        const [factor, info] = bench.run('potrf', { batch, rows, columns: rows, lower }, [a], [a.length], [batch]);
        assert.ok(info.every((status) => status === 0));
        for (const item of sample(batch)) {
          const [given, l] = [a, factor]
            .map((data) => entry(data, item, rows, rows))
            .map((m) => triangle(lower ? m : transposed(m), true));
          bench.close('Cholesky', triangle(product(l, transposed(l), rows), true), given, rows, rows);
        }
      }
      for (const batch of [1, 3]) {
        const a = bench.matrices(
          [batch, 3, 3],
          (i, j, item) => identity(i, j) * (i === 1 && item === batch - 1 ? -1 : 1),
        );
        const [, info] = bench.run('potrf', { batch, rows: 3, columns: 3, lower }, [a], [a.length], [batch]);
        assert.equal([...info], [0, 0, 2].slice(-batch));
      }
    }
  },

  trsm(bench, shapes) {
    for (const sizes of shapes([
      [1, 1, 1],
      [1, 9, 1],
      [1, 1, 9],
      [4, 9, 1],
      [4, 9, 5],
      [2, 50, 37],
      [33_000, 2, 1],
    ]))
      for (const bits of sizes[0] > 100 ? [1] : Array.from({ length: 16 }).keys()) {
        const [batch, rows, columns] = sizes;
        const [left, lower, flipped, unit] = [1, 2, 4, 8].map((bit) => (bits & bit) !== 0);
        const order = left ? rows : columns;
        const a = bench.matrices([batch, order, order], (i, j) =>
          i === j ? 2 + random() : i > j === lower ? signed() / order : 99,
        );
        const b = bench.matrices(sizes);
        const [x] = bench.run(
          'trsm',
          { batch, rows, columns, left, lower, transposed: flipped, unit },
          [a, b],
          [b.length],
        );
        for (const item of sample(batch)) {
          const part = triangle(entry(a, item, order, order), lower, unit);
          const [t, found] = [flipped ? transposed(part) : part, entry(x, item, rows, columns)];
          bench.close(
            `trsm ${bits}`,
            left ? product(t, found, order) : product(found, t, order),
            entry(b, item, rows, columns),
            rows,
            columns,
          );
        }
      }
  },

  orgqr(bench, shapes) {
    for (const sizes of shapes([...squares.slice(0, -1), ...talls, ...wides])) {
      const [batch, rows, columns] = sizes;
      const reflectors = Math.min(rows, columns);
      // A column of zeros has no reflector.
      const a = bench.matrices(sizes, (_, j) => (j === 3 ? 0 : signed()));
      const [factors, tau] = bench.run('geqrf', { batch, rows, columns }, [a], [a.length, batch * reflectors]);
      const kept = bench.matrices([batch, rows, reflectors], (i, j, item) => entry(factors, item, rows, columns)(i, j));
      for (const wanted of new Set([reflectors, rows])) {
        const [all] = bench.run(
          'orgqr',
          { batch, rows, columns: wanted, reflectors },
          [kept, tau],
          [batch * rows * wanted],
        );
        for (const item of sample(batch)) {
          const [q, r] = [entry(all, item, rows, wanted), triangle(entry(factors, item, rows, columns), false)];
          bench.orthogonal('q', q, rows, wanted);
          bench.close('QR', product(q, r, reflectors), entry(a, item, rows, columns), rows, columns);
        }
      }
    }
  },

  syevd(bench, shapes) {
    for (const [index, sizes] of shapes([...squares, [3, 6, 6], [1, 6, 6]]).entries()) {
      const [batch, rows] = sizes;
      const lower = index % 2 === 0;
      const a = bench.matrices(sizes, (i, j) => (i === j || i > j === lower ? (rows === 6 ? 1 : signed()) : 99));
      const call = { batch, rows, columns: rows, lower };
      const [values, vectors, info] = bench.run(
        'syevd',
        { ...call, vectors: true },
        [a],
        [batch * rows, a.length],
        [batch],
      );
      const [alone, , infoAlone] = bench.run('syevd', { ...call, vectors: false }, [a], [batch * rows, 1], [batch]);
      assert.ok([...info, ...infoAlone].every((status) => status === 0));
      for (const item of sample(batch)) {
        const [stored, v, w] = [
          entry(a, item, rows, rows),
          entry(vectors, item, rows, rows),
          entry(values, item, rows, 1),
        ];
        const given: Entries = (i, j) => (i > j === lower ? stored(i, j) : stored(j, i));
        for (let i = 1; i < rows; i++) assert.ok(w(i - 1, 0) <= w(i, 0));
        bench.orthogonal('eigenvectors', v, rows, rows);
        bench.close('eigenvectors', product(scaled(v, w), transposed(v), rows), given, rows, rows);
        bench.close('eigenvalues alone', entry(alone, item, rows, 1), w, rows, 1);
      }
    }
  },

  gesvd(bench, shapes) {
    const kinds = {
      random: signed,
      'rank 1': (i: number, j: number) => (i + 1) * (j + 1),
      zero: () => 0,
      graded: (_: number, j: number) => signed() / 1.1 ** j,
    };
    for (const [kind, value] of Object.entries(kinds))
      for (const sizes of shapes(
        kind === 'random'
          ? [...squares, ...talls]
          : [
              [4, 9, 5],
              [1, 9, 5],
              [1, 131, 129],
            ],
      )) {
        const [batch, rows, columns] = sizes;
        const a = bench.matrices(sizes, value);
        const [alone, , , infoAlone] = bench.run(
          'gesvd',
          { batch, rows, columns, vectors: 'none' },
          [a],
          [batch * columns, 1, 1],
          [batch],
        );
        for (const vectors of rows === columns || kind !== 'random'
          ? (['thin'] as const)
          : (['thin', 'full'] as const)) {
          const count = vectors === 'thin' ? columns : rows;
          const lengths = [batch * columns, batch * rows * count, batch * columns * columns];
          const [values, left, right, info] = bench.run('gesvd', { batch, rows, columns, vectors }, [a], lengths, [
            batch,
          ]);
          assert.ok([...info, ...infoAlone].every((status) => status === 0));
          for (const item of sample(batch)) {
            const [s, u, vt] = [
              entry(values, item, columns, 1),
              entry(left, item, rows, count),
              entry(right, item, columns, columns),
            ];
            for (let i = 0; i < columns; i++) assert.ok(s(i, 0) >= (i + 1 < columns ? s(i + 1, 0) : 0));
            bench.orthogonal(`u of ${kind}`, u, rows, count);
            bench.orthogonal(`v of ${kind}`, transposed(vt), columns, columns);
            bench.close(
              `SVD of ${kind}`,
              product(scaled(u, s), vt, columns),
              entry(a, item, rows, columns),
              rows,
              columns,
            );
            bench.close(`singular values of ${kind}`, entry(alone, item, columns, 1), s, columns, 1);
          }
        }
      }
  },

  geev(bench, shapes) {
    for (const sizes of shapes(squares.slice(0, 6))) {
      const [batch, rows] = sizes;
      const a = bench.matrices(sizes);
      const call = { batch, rows, columns: rows };
      const [re, im, vectors, info] = bench.run(
        'geev',
        { ...call, vectors: true },
        [a],
        [batch * rows, batch * rows, a.length],
        [batch],
      );
      const [alone] = bench.run('geev', { ...call, vectors: false }, [a], [batch * rows, batch * rows, 1], [batch]);
      assert.ok(info.every((status) => status === 0));
      for (const item of sample(batch)) {
        const [given, v] = [a, vectors].map((data) => entry(data, item, rows, rows));
        const [x, y] = [re, im].map((data) => entry(data, item, rows, 1));
        // A pair's two columns are the parts of its first vector.
        const expected: Entries = (i, j) => v(i, j) * x(j, 0) - v(i, j + Math.sign(y(j, 0))) * y(j, 0);
        bench.close('eigenvectors', product(given, v, rows), expected, rows, rows, norm(given, rows, rows));
        const [some, others] = [alone, re].map((data) =>
          entry(data.subarray(item * rows, (item + 1) * rows).toSorted(), 0, rows, 1),
        );
        bench.close('eigenvalues alone', some, others, rows, 1);
      }
    }
  },
};

function assertRefusesNonFinite(bench: Bench): void {
  const call = { batch: 5, rows: 3, columns: 3 };
  const spoilers = [0, NaN, 0, 0, Infinity];
  const a = bench.matrices([5, 3, 3], (i, j, item) => (i === j ? 2 : i === 2 && j === 0 ? spoilers[item] : 0));
  const check = (outputs: Values[], refused: number[]): void => {
    assert.equal([...outputs.at(-1)!].map(Math.sign), refused);
    assert.ok(outputs[0].every((value, at) => refused[Math.floor(at / 3)] === 1 || Math.abs(value - 2) < 1e-6));
  };
  check(bench.run('syevd', { ...call, lower: true, vectors: true }, [a], [15, 45], [5]), [0, 1, 0, 0, 1]);
  check(bench.run('gesvd', { ...call, vectors: 'thin' }, [a], [15, 45, 45], [5]), [0, 1, 0, 0, 1]);
  if (bench.device.routine!('geev', bench.dtype))
    check(bench.run('geev', { ...call, vectors: true }, [a], [15, 15, 45], [5]), [0, 1, 0, 0, 1]);
}

for (const { backend, device } of testDevices) {
  if (!device.routine) continue;
  const test = suite(`LAPACK's routines on ${backend}`);
  // Only a GPU splits a long batch.
  const suitable = (all: Sizes[]): Sizes[] => all.filter(([batch]) => backend !== 'cpu' || batch < 100);
  for (const [name, check] of Object.entries(cases)) {
    if (name === 'geev' && backend === 'cuda') continue;
    if (!device.routine(name as RoutineName, 'float64') && !required.includes(backend)) {
      console.log(`skipped: ${backend} has no library with ${name} here`);
      continue;
    }
    for (const dtype of ['float32', 'float64'] as const)
      test(`${name} in ${dtype}`, () => check(new Bench(device, dtype), suitable));
  }
  if (device.routine('gesvd', 'float64'))
    test('a routine that iterates refuses each matrix that is not finite, and does the others', () => {
      for (const dtype of ['float32', 'float64'] as const) assertRefusesNonFinite(new Bench(device, dtype));
    });
  test.run();
}

if (testDevices.some(({ backend, device }) => backend === 'cpu' && device.routine?.('getrf', 'float32'))) {
  const test = suite('LAPACK on cpu');
  const wide = 'libopenblas64.so.0';

  if (typeof openBlas(wide) === 'string' && !required.includes('cpu')) console.log(`skipped: ${wide} is not installed`);
  else
    test('a build with 64-bit integers serves too', async () => {
      const device = await (await cpuBackend.adapters())[0].open();
      withEnvironment({ LINFUSE_BLAS: wide }, () => device.routine!('gemm', 'float32'));
      for (const check of Object.values(cases))
        check(new Bench(device, 'float64'), (all) =>
          all.filter(([batch, rows, columns]) => batch * rows * columns < 500),
        );
      assert.equal(checkLu(new Bench(device, 'float64'), [1, 321, 321]), [0]);
    });

  test('LU by halves gives the factors, the pivots and the first pivot that is 0', () => {
    const { device } = testDevices.find(({ backend }) => backend === 'cpu')!;
    const threads = threadCount();
    setThreads(2);
    try {
      for (const dtype of ['float32', 'float64'] as const) {
        const info = checkLu(new Bench(device, dtype), [2, 333, 333], (_, j, item) =>
          item === 0 && (j === 200 || j === 300) ? 0 : signed(),
        );
        assert.equal(info, [201, 0]);
      }
    } finally {
      setThreads(threads);
    }
  });

  test('loading it leaves the environment as it was', () => {
    for (const timeout of [undefined, '26']) {
      withEnvironment({ OPENBLAS_THREAD_TIMEOUT: timeout }, () => {
        assert.ok(findBlas());
        assert.is(process.env.OPENBLAS_THREAD_TIMEOUT, timeout);
      });
    }
  });

  test('no matrix makes it print, and an empty one is no mistake', () => {
    const script = `
      const { cpuBackend } = await import(${JSON.stringify(new URL('../../src/backends/cpu/backend.ts', import.meta.url))});
      const device = cpuBackend.adapters()[0].open();
      const buffers = [0, 1, 2, 3, 4].map(() => device.allocate(2 ** 15));
      const counts = { getrf: 4, potrf: 3, trsm: 3, geqrf: 3, orgqr: 3, syevd: 4, gesvd: 5, geev: 5 };
      for (const value of [NaN, Infinity, Number.MAX_VALUE, Number.MIN_VALUE, 0])
        for (const rows of [0, 1, 40])
          for (const [name, count] of Object.entries(counts)) {
            device.upload(buffers[0], new Float64Array(rows * rows).fill(value));
            const call = { batch: 1, rows, columns: rows, reflectors: rows, lower: true, left: true, vectors: 'thin' };
            device.routine(name, 'float64').run(buffers.slice(0, count), call);
          }`;
    const flags = ['--import', 'tsx', '--input-type=module', '--eval', script];
    const { status, stdout, stderr } = spawnSync(process.execPath, flags, { encoding: 'utf8', timeout: 60_000 });
    assert.equal({ status, stdout, stderr }, { status: 0, stdout: '', stderr: '' });
  });

  test.run();
}
