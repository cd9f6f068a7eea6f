// The whole steps that a back end may hand to a vendor's library.

/** A batch of matrices in a buffer. All four numbers count elements. One of the row and column strides is 1. */
export interface StridedMatrices {
  readonly offset: number;
  readonly rowStride: number;
  readonly columnStride: number;
  /** 0 if one matrix serves the whole batch. */
  readonly batchStride: number;
}

/**
 * `c = a @ b` for each of `batch` triples, with `a` of `rows` by `depth` and `b` of `depth` by `columns`. No stride is
 * negative, and no two elements of one matrix overlap. The column stride of `c` is 1, and what it held is ignored.
 */
export interface GemmCall {
  readonly batch: number;
  readonly rows: number;
  readonly columns: number;
  readonly depth: number;
  readonly a: StridedMatrices;
  readonly b: StridedMatrices;
  readonly c: StridedMatrices;
}

/** `batch` matrices of `rows` by `columns`, one after another, each dense and column by column, as LAPACK has them. */
export interface Matrices {
  readonly batch: number;
  readonly rows: number;
  readonly columns: number;
}

/**
 * What each routine is told, and above it its buffers: inputs, which it leaves as they are, then outputs. All but `gemm`
 * have LAPACK's meaning. `least` is the smaller side, and `info` is LAPACK's, an `int32` for each matrix. A routine that
 * iterates refuses a matrix that is not finite: its `info` is positive, and its other outputs mean nothing.
 */
export interface RoutineCalls {
  /** a, b → c */
  gemm: GemmCall;
  /** a → factors, pivots (`least` swaps, `int32`, counted from 1), info */
  getrf: Matrices;
  /** a → factor (its other triangle means nothing), info */
  potrf: Matrices & { readonly lower: boolean };
  /** a, b → x. The sizes are those of b, and `left` is the side on which a stands. */
  trsm: Matrices & Readonly<Record<'left' | 'lower' | 'transposed' | 'unit', boolean>>;
  /** a → factors, tau (`least`) */
  geqrf: Matrices;
  /** factors (`rows` by `reflectors`), tau (`reflectors`) → q (`rows` by `columns`) */
  orgqr: Matrices & { readonly reflectors: number };
  /** a → values, vectors (one element unless wanted), info */
  syevd: Matrices & { readonly lower: boolean; readonly vectors: boolean };
  /** a → s, u, vt (one element each unless wanted), info. `rows` is at least `columns`. */
  gesvd: Matrices & { readonly vectors: 'none' | 'thin' | 'full' };
  /** a → real parts, imaginary parts, right vectors as LAPACK packs them (one element unless wanted), info */
  geev: Matrices & { readonly vectors: boolean };
}

export type RoutineName = keyof RoutineCalls;

/** A whole step, done by a vendor's library that is installed. It takes its turn among the device's launches. */
export interface Routine<Name extends RoutineName, Buffer = unknown> {
  /** Such as `cuBLAS`. */
  readonly library: string;
  run(buffers: readonly Buffer[], call: RoutineCalls[Name]): void;
}
