// Factorisations by the LAPACK inside the system's BLAS, on the wasm memory in place.
import { DeviceError } from '../../core/errors.ts';
import {
  type LapackName,
  type Real,
  batchStrides,
  integerBytes,
  isFiniteMatrix,
  iterates,
  mostSeparateSides,
  notFinite,
} from '../native/lapack-layout.ts';
import { type Pointer, addressOf, hasDeepStack } from '../native/library.ts';
import type { Routine, RoutineCalls } from '../routines.ts';
import { type Blas, type SubroutineName, subroutineNames } from './blas-library.ts';
import { withBlasThreads } from './blas-threads.ts';
import type { Subroutine } from './fortran.ts';
import type { Extent } from './heap.ts';
import { Lapack } from './lapack-workspace.ts';
import { factorRecursively } from './recursive-lu.ts';

/** Waking threads costs more than they gain on a smaller matrix. */
const leastSharedSize = 96 * 96;
/**
 * On a square up to this side, OpenBLAS's `getrf` gains little from its threads. From `leastRecursiveSide` on, a
 * recursion over its products does.
 */
const mostRecursiveSide = 1024;
const leastRecursiveSide = 320;
/** As the size of a workspace, this asks for the best size. */
const query = -1;

/** Does one matrix of a batch, given the address of its part of each buffer. `store` writes an `int32` there. */
type Step = (parts: readonly Pointer[], store: (buffer: number, index: number, value: number) => void) => void;

/** LAPACK refuses a leading dimension of 0, even of an empty matrix. */
const leading = (rows: number): number => Math.max(1, rows);
const triangle = (lower: boolean): string => (lower ? 'L' : 'U');

const steps: { [Name in LapackName]: (lapack: Lapack, call: RoutineCalls[Name], threads: number) => Step } = {
  getrf(lapack, { rows, columns }, threads) {
    const { call, info } = lapack;
    const least = Math.min(rows, columns);
    const [pivots] = lapack.reserve(least * lapack.integer);
    const found = lapack.integers(least);
    const moderate = lapack.library === 'OpenBLAS' && rows === columns && columns <= mostRecursiveSide;
    const recursive = moderate && columns >= leastRecursiveSide && threads > 1;
    // OpenBLAS's threaded LU recurses with megabytes of stack.
    if (moderate || !hasDeepStack()) lapack.setThreads(1);
    const factor = (matrix: Pointer): number => {
      if (recursive) return factorRecursively(lapack, matrix, rows, pivots, threads);
      call.getrf(rows, columns, matrix, leading(rows), pivots, info);
      return lapack.lastInfo;
    };
    return ([a, factors], store) => {
      call.copy(rows * columns, a, 1, factors, 1);
      store(3, 0, factor(factors));
      for (let i = 0; i < least; i++) store(2, i, Number(found[i]));
    };
  },

  potrf(lapack, { rows, lower }) {
    const { call, info } = lapack;
    return ([a, factor], store) => {
      call.copy(rows * rows, a, 1, factor, 1);
      call.potrf(triangle(lower), rows, factor, leading(rows), info);
      store(2, 0, lapack.lastInfo);
    };
  },

  trsm({ call, one, real }, { rows, columns, left, lower, transposed, unit }) {
    const [order, sides] = left ? [rows, columns] : [columns, rows];
    const [part, diagonal, lda] = [triangle(lower), unit ? 'U' : 'N', leading(order)];
    return ([a, b, x]) => {
      call.copy(rows * columns, b, 1, x, 1);
      // A few right sides do not repay the packing of the triangle. As a row, x a = b is aᵀ xᵀ = bᵀ.
      if (sides <= (left ? mostSeparateSides : 1)) {
        for (let side = 0; side < sides; side++)
          call.trsv(part, transposed === left ? 'T' : 'N', diagonal, order, a, lda, x + BigInt(side * order * real), 1);
      } else
        call.trsm(
          left ? 'L' : 'R',
          part,
          transposed ? 'T' : 'N',
          diagonal,
          rows,
          columns,
          one,
          a,
          lda,
          x,
          leading(rows),
        );
    };
  },

  geqrf(lapack, { rows, columns }) {
    const { call, info } = lapack;
    const geqrf = (a: Pointer, tau: Pointer, work: Pointer, size: number): void =>
      call.geqrf(rows, columns, a, leading(rows), tau, work, size, info);
    const size = Math.max(
      columns,
      lapack.ask((answer) => geqrf(answer, answer, answer, query)),
    );
    const [work] = lapack.reserve(size * lapack.real);
    return ([a, factors, tau]) => {
      call.copy(rows * columns, a, 1, factors, 1);
      geqrf(factors, tau, work, size);
    };
  },

  orgqr(lapack, { rows, columns, reflectors }) {
    if (columns > rows) throw new DeviceError(`cpu: orgqr cannot make ${columns} orthogonal columns of ${rows} rows`);
    const { call, info } = lapack;
    // Later reflectors leave the first columns alone.
    const used = Math.min(reflectors, columns);
    const orgqr = (q: Pointer, tau: Pointer, work: Pointer, size: number): void =>
      call.orgqr(rows, columns, used, q, leading(rows), tau, work, size, info);
    const size = lapack.ask((answer) => orgqr(answer, answer, answer, query));
    const [work] = lapack.reserve(size * lapack.real);
    return ([factors, tau, q]) => {
      call.copy(rows * used, factors, 1, q, 1);
      orgqr(q, tau, work, size);
    };
  },

  syevd(lapack, { rows, lower, vectors }) {
    const { call, info, real } = lapack;
    const indexCount = 3 + 5 * rows;
    const syevd = (a: Pointer, values: Pointer, work: Pointer, size: number, indices: Pointer): void =>
      call.syevd(
        vectors ? 'V' : 'N',
        triangle(lower),
        rows,
        a,
        leading(rows),
        values,
        work,
        size,
        indices,
        indexCount,
        info,
      );
    const size = lapack.ask((answer) => syevd(answer, answer, answer, query, lapack.reserve(lapack.integer)[0]));
    const [indices, work, spare] = lapack.reserve(
      indexCount * lapack.integer,
      size * real,
      vectors ? 0 : rows * rows * real,
    );
    return ([a, values, wanted], store) => {
      const copy = vectors ? wanted : spare;
      call.copy(rows * rows, a, 1, copy, 1);
      syevd(copy, values, work, size, indices);
      store(3, 0, lapack.lastInfo);
    };
  },

  gesvd(lapack, { rows, columns, vectors }) {
    const { call, info, real } = lapack;
    const job = { none: 'N', thin: 'S', full: 'A' }[vectors];
    const gesdd = (
      a: Pointer,
      s: Pointer,
      u: Pointer,
      vt: Pointer,
      work: Pointer,
      size: number,
      indices: Pointer,
    ): void =>
      call.gesdd(
        job,
        rows,
        columns,
        a,
        leading(rows),
        s,
        u,
        leading(rows),
        vt,
        leading(columns),
        work,
        size,
        indices,
        info,
      );
    const size = lapack.ask((answer) => gesdd(answer, answer, answer, answer, answer, query, answer));
    const [indices, work, copy] = lapack.reserve(8 * columns * lapack.integer, size * real, rows * columns * real);
    return ([a, s, u, vt], store) => {
      call.copy(rows * columns, a, 1, copy, 1);
      gesdd(copy, s, u, vt, work, size, indices);
      store(4, 0, lapack.lastInfo);
    };
  },

  geev(lapack, { rows, vectors }) {
    const { call, info, real } = lapack;
    const geev = (a: Pointer, re: Pointer, im: Pointer, right: Pointer, work: Pointer, size: number): void =>
      call.geev(
        'N',
        vectors ? 'V' : 'N',
        rows,
        a,
        leading(rows),
        re,
        im,
        right,
        1,
        right,
        leading(rows),
        work,
        size,
        info,
      );
    const size = lapack.ask((answer) => geev(answer, answer, answer, answer, answer, query));
    const [work, copy] = lapack.reserve(size * real, rows * rows * real);
    return ([a, re, im, right], store) => {
      call.copy(rows * rows, a, 1, copy, 1);
      geev(copy, re, im, right, work, size);
      store(4, 0, lapack.lastInfo);
    };
  },
};

export type LapackRoutines = <Name extends LapackName>(name: Name) => Routine<Name, Extent>;

/** Undefined if the library was built without LAPACK. `memory` is shared, and so stays where it is when it grows. */
export function lapackRoutines(blas: Blas, dtype: Real, memory: WebAssembly.Memory): LapackRoutines | undefined {
  const bound = subroutineNames.map((name) => [name, blas.subroutine(name, dtype)] as const);
  if (bound.some(([, subroutine]) => !subroutine)) return undefined;
  const lapack = new Lapack(Object.fromEntries(bound) as Record<SubroutineName, Subroutine>, dtype, blas);
  const base = addressOf(new Uint8Array(memory.buffer, 0, 1));

  return (name) => ({
    library: blas.name,
    run: (buffers, call) =>
      withBlasThreads(blas, call.rows * call.columns >= leastSharedSize, (threads) => {
        const integers = new Int32Array(memory.buffer);
        const reals = dtype === 'float32' ? new Float32Array(memory.buffer) : new Float64Array(memory.buffer);
        const strides = batchStrides[name](call, lapack.real);
        const places = buffers.map(({ address }) => address);
        const store: Parameters<Step>[1] = (buffer, index, value) => {
          integers[places[buffer] / integerBytes + index] = value;
        };
        const step = steps[name](lapack, call, threads);
        for (let item = 0; item < call.batch; item++) {
          if (iterates(name) && !isFiniteMatrix(reals, places[0] / lapack.real, call))
            store(places.length - 1, 0, notFinite);
          else
            step(
              places.map((place) => base + BigInt(place)),
              store,
            );
          strides.forEach((stride, i) => (places[i] += stride));
        }
        lapack.trim();
      }),
  });
}
