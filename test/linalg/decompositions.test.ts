import * as assert from 'uvu/assert';
import type { FloatType } from '../../src/core/dtype.ts';
import * as lf from '../support/float32.ts';
import { type BackendSuite, onEachBackend } from '../support/each-backend.ts';
import { withLibraries } from '../support/libraries.ts';
import {
  type Case,
  type Matrix,
  assertClose,
  assertOrthonormal,
  at,
  diagonal,
  hardCases,
  matrixOf,
  oneNorm,
  product,
  stacked,
  transpose,
  unstacked,
} from './orthogonal-cases.ts';

const { qr, svd, svdvals, eigh, eigvalsh } = lf.linalg;
const rowOf = (values: ArrayLike<number>): Matrix => matrixOf(1, values.length, (_, j) => values[j]);

async function checkQr(rows: number, columns: number, dtype: FloatType, full: boolean, cases: Case[]): Promise<void> {
  const input = stacked(cases, dtype);
  const found = qr(input, { full });
  (await unstacked(input, found.q, found.r)).forEach(([a, q, r], i) => {
    const what = `qr of ${cases[i].name} ${rows}×${columns} ${dtype}`;
    assert.is(q.columns, full ? rows : Math.min(rows, columns));
    assert.ok(
      r.values.every((value, place) => value === 0 || Math.floor(place / columns) <= place % columns),
      `${what}: r is not triangular`,
    );
    assertClose(what, product(q, r), a, dtype, rows);
    assertOrthonormal(what, q, dtype);
  });
}

async function checkSvd(rows: number, columns: number, dtype: FloatType, full: boolean, cases: Case[]): Promise<void> {
  const input = stacked(cases, dtype);
  const found = svd(input, { full });
  const [least, side] = [Math.min(rows, columns), Math.max(rows, columns)];
  (await unstacked(input, found.u, found.s, found.vt, svdvals(input))).forEach(([a, u, s, vt, alone], i) => {
    const { name, spectrum } = cases[i];
    const what = `svd of ${name} ${rows}×${columns} ${dtype}`;
    assert.equal([u.columns, vt.rows], full ? [rows, columns] : [least, least]);
    assert.ok(
      s.values.every((value, j) => value >= (s.values[j + 1] ?? 0)),
      `${what}: the order`,
    );
    assertClose(what, product(u, diagonal(s.values, u.columns, vt.rows), vt), a, dtype, side);
    assertOrthonormal(`${what}: u`, u, dtype);
    assertOrthonormal(`${what}: vt`, transpose(vt), dtype);
    assertClose(`${what}: svdvals`, alone, s, dtype, side);
    if (spectrum) assertClose(`${what}: values`, s, rowOf(spectrum.toSorted((x, y) => y - x)), dtype, side);
  });
}

async function checkEigh(n: number, dtype: FloatType, cases: Case[]): Promise<void> {
  const input = stacked(cases, dtype);
  const found = eigh(input);
  (await unstacked(input, found.values, found.vectors, eigvalsh(input))).forEach(([a, values, vectors, alone], i) => {
    const { name, spectrum } = cases[i];
    const what = `eigh of ${name} ${n} ${dtype}`;
    assert.ok(
      values.values.every((value, j) => j === 0 || value >= at(values, 0, j - 1)),
      `${what}: the order`,
    );
    assertClose(what, product(vectors, diagonal(values.values), transpose(vectors)), a, dtype, n);
    assertOrthonormal(what, vectors, dtype);
    assertClose(`${what}: eigvalsh`, alone, values, dtype, n, oneNorm(a));
    if (spectrum) assertClose(`${what}: values`, values, rowOf(spectrum.toSorted((x, y) => x - y)), dtype, n);
  });
}

interface Trial {
  readonly dtype: FloatType;
  readonly libraries: boolean;
  /** Sides of square matrices, and other shapes. */
  readonly shapes: readonly (number | readonly [number, number])[];
}

/** Past a side of 16 a GPU's items join in teams, past 32 reflectors form blocks, and past 48 the CPU's steps are launches. */
function trialsOn({ backend, software, slowest, lacks }: BackendSuite): Trial[] {
  const widest = lacks('doubles') ? 'float32' : 'float64';
  if (software) {
    const shapes = slowest ? [17] : backend === 'webgl' ? [2] : [2, 17];
    return [{ dtype: widest, libraries: false, shapes }];
  }
  const shapes = [1, 2, 16, 17, 32, 33, 65, [1, 5], [7, 3], [49, 33], [33, 35], [1100, 3], [2, 1537]] as const;
  const trials: Trial[] = [{ dtype: widest, libraries: false, shapes }];
  if (widest === 'float64') trials.push({ dtype: 'float32', libraries: false, shapes: [2, 17, 49] });
  if (backend !== 'cpu' && backend !== 'cuda') return trials;
  const withLibrary = (dtype: FloatType): Trial => ({
    dtype,
    libraries: true,
    shapes: dtype === 'float32' ? [33] : [33, [24, 18], [18, 24]],
  });
  return [...trials, withLibrary('float32'), withLibrary('float64')];
}

onEachBackend('orthogonal decompositions', (backendSuite) => {
  const { test, backend, software } = backendSuite;
  for (const { dtype, libraries, shapes } of trialsOn(backendSuite)) {
    const title = `${dtype}${libraries ? ', with libraries' : ''}`;
    const batchesOf = (rows: number, columns: number, symmetric: boolean): Case[][] => {
      const cases = hardCases(rows, columns, dtype, symmetric);
      // A GPU gives a library no large batch.
      if (libraries && backend !== 'cpu') return cases.map((one) => [one]);
      const few = ['random', 'graded up', 'rank-deficient', 'repeated'];
      return [software && rows > 16 ? cases.filter(({ name }) => few.includes(name)) : cases];
    };
    const onEachShape = (check: typeof checkQr) => () =>
      withLibraries(libraries, async () => {
        for (const [rows, columns] of shapes.map((shape) => (typeof shape === 'number' ? [shape, shape] : shape))) {
          for (const cases of batchesOf(rows, columns, false)) {
            await check(rows, columns, dtype, false, cases);
            if (rows !== columns && Math.max(rows, columns) < 100) await check(rows, columns, dtype, true, cases);
          }
        }
      });
    const onEachSide = () =>
      withLibraries(libraries, async () => {
        for (const n of shapes.filter((shape) => typeof shape === 'number')) {
          for (const cases of batchesOf(n, n, true)) await checkEigh(n, dtype, cases);
        }
      });

    test(`qr has LAPACK's accuracy in ${title}`, onEachShape(checkQr), 'scatter');
    test(`svd has LAPACK's accuracy in ${title}`, onEachShape(checkSvd), 'serial');
    test(`eigh has LAPACK's accuracy in ${title}`, onEachSide, 'serial');
  }
});
