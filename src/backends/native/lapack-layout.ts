// The buffers of LAPACK's routines, which are the same for every library.
import type { RoutineCalls, RoutineName } from '../routines.ts';

export type Real = 'float32' | 'float64';
export type LapackName = Exclude<RoutineName, 'gemm'>;

/** The `info` of a matrix that was not shown to a routine that iterates, since it is not finite. */
export const notFinite = 1;

/** Up to so many right sides, a `trsv` for each is faster than one `trsm`. */
export const mostSeparateSides = 3;

export const realBytes: Readonly<Record<Real, number>> = { float32: 4, float64: 8 };
export const integerBytes = 4;

/** The columns of `u` and the rows of `vt`. */
export function singularVectorCounts({ rows, columns, vectors }: RoutineCalls['gesvd']): [left: number, right: number] {
  return vectors === 'none' ? [0, 0] : [vectors === 'full' ? rows : columns, columns];
}

/** For each buffer of a routine, the bytes from one matrix's part to the next. `real` is the size of an element. */
export const batchStrides: { [Name in LapackName]: (call: RoutineCalls[Name], real: number) => number[] } = {
  getrf: ({ rows, columns }, real) => {
    const matrix = rows * columns * real;
    return [matrix, matrix, Math.min(rows, columns) * integerBytes, integerBytes];
  },
  potrf: ({ rows }, real) => [rows * rows * real, rows * rows * real, integerBytes],
  trsm: ({ rows, columns, left }, real) =>
    [(left ? rows : columns) ** 2, rows * columns, rows * columns].map((size) => size * real),
  geqrf: ({ rows, columns }, real) =>
    [rows * columns, rows * columns, Math.min(rows, columns)].map((size) => size * real),
  orgqr: ({ rows, columns, reflectors }, real) =>
    [rows * reflectors, reflectors, rows * columns].map((size) => size * real),
  syevd: ({ rows, vectors }, real) => [rows * rows * real, rows * real, vectors ? rows * rows * real : 0, integerBytes],
  gesvd: (call, real) => {
    const { rows, columns } = call;
    const [left, right] = singularVectorCounts(call);
    return [...[rows * columns, columns, rows * left, right * columns].map((size) => size * real), integerBytes];
  },
  geev: ({ rows, vectors }, real) => [
    ...[rows * rows, rows, rows, vectors ? rows * rows : 0].map((size) => size * real),
    integerBytes,
  ],
};

/** Whether a routine iterates. Given a matrix that is not finite, it may then print, or never end. */
export function iterates(name: LapackName): boolean {
  return name === 'syevd' || name === 'gesvd' || name === 'geev';
}

/** Whether the matrix at `first` is finite: all of it, or the triangle that `lower` names. */
export function isFiniteMatrix(
  data: Float32Array | Float64Array,
  first: number,
  { rows, columns, lower }: { readonly rows: number; readonly columns: number; readonly lower?: boolean },
): boolean {
  for (let column = 0; column < columns; column++) {
    const top = first + column * rows;
    const end = top + (lower === false ? column + 1 : rows);
    for (let i = lower ? top + column : top; i < end; i++) if (data[i] - data[i] !== 0) return false;
  }
  return true;
}
