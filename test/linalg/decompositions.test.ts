import * as assert from 'uvu/assert';
import type { FloatType } from '../../src/core/dtype.ts';
import * as lf from '../../src/index.ts';
import { onEachBackend } from '../support/each-backend.ts';
import { withLibraries } from '../support/libraries.ts';
import {
  type Matrix,
  assertClose,
  assertOrthonormal,
  at,
  diagonal,
  floatTypesOf,
  hardCases,
  librarySettingsOf,
  matrixOf,
  oneNorm,
  product,
  stacked,
  transpose,
  unstacked,
} from './orthogonal-cases.ts';

const { qr, svd, svdvals, eigh, eigvalsh } = lf.linalg;
const rowOf = (values: ArrayLike<number>): Matrix => matrixOf(1, values.length, (_, j) => values[j]);

async function checkQr(
  rows: number,
  columns: number,
  dtype: FloatType,
  full: boolean,
  cases = hardCases(rows, columns, dtype),
): Promise<void> {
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

async function checkSvd(
  rows: number,
  columns: number,
  dtype: FloatType,
  full: boolean,
  cases = hardCases(rows, columns, dtype),
): Promise<void> {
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

async function checkEigh(n: number, dtype: FloatType, cases = hardCases(n, n, dtype, true)): Promise<void> {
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

onEachBackend('orthogonal decompositions', (backendSuite) => {
  const { test, software, slowest } = backendSuite;
  // Around 16 a GPU's items join in teams, around 32 and 64 reflectors form blocks, and past 48 the CPU's steps are launches.
  const sides = slowest ? [5, 33] : software ? [1, 2, 16, 33] : [1, 2, 3, 16, 17, 32, 33, 49, 65];
  const shapes = slowest
    ? []
    : software
      ? [[7, 3]]
      : [
          [1, 5],
          [5, 1],
          [7, 3],
          [3, 7],
          [70, 34],
          [33, 67],
          [530, 6],
        ];

  for (const dtype of floatTypesOf(backendSuite)) {
    for (const libraries of librarySettingsOf(backendSuite)) {
      const title = `${dtype}${libraries ? ', with libraries' : ''}`;
      const large = (side: number): boolean => !libraries || side === 33 || side === 70;
      const all = [...sides.map((side) => [side, side]), ...shapes].filter(([rows]) => large(rows));
      // A GPU leaves large batches to its own kernels, and a software one is slow on them.
      const some = <Case>(cases: Case[], side: number): Case[] =>
        libraries && backendSuite.backend === 'cuda'
          ? cases.slice(-3, -1)
          : software && side > 16
            ? cases.filter((_, i) => i % 5 === 1 || i === 0)
            : cases;
      const modes = (rows: number, columns: number): boolean[] =>
        rows !== columns && rows < 100 ? [false, true] : [false];

      test(
        `qr has LAPACK's accuracy in ${title}`,
        () =>
          withLibraries(libraries, async () => {
            for (const [rows, columns] of all) {
              const cases = some(hardCases(rows, columns, dtype), rows);
              for (const full of modes(rows, columns)) await checkQr(rows, columns, dtype, full, cases);
            }
          }),
        'scatter',
      );

      test(
        `svd has LAPACK's accuracy in ${title}`,
        () =>
          withLibraries(libraries, async () => {
            for (const [rows, columns] of all) {
              const cases = some(hardCases(rows, columns, dtype), rows);
              for (const full of modes(rows, columns)) await checkSvd(rows, columns, dtype, full, cases);
            }
          }),
        'serial',
      );

      test(
        `eigh has LAPACK's accuracy in ${title}`,
        () =>
          withLibraries(libraries, async () => {
            for (const n of sides.filter(large)) await checkEigh(n, dtype, some(hardCases(n, n, dtype, true), n));
          }),
        'serial',
      );
    }
  }
});
