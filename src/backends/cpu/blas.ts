// Matrix products by the system's BLAS, which works on the wasm memory in place.
import { roundUp } from '../../core/counts.ts';
import { type FloatType, bytesPerElement } from '../../core/dtype.ts';
import type { GemmCall, Routine, StridedMatrices } from '../routines.ts';
import { layoutsOf } from '../native/blas-layout.ts';
import { addressOf, addressOfFunction, koffiSetup } from '../native/library.ts';
import { goesInSlabs, isGram, mirror, slabScratch, sumOfSlabs } from './blas-deep.ts';
import type { Blas } from './blas-library.ts';
import { threadsOfProduct, withBlasThreads } from './blas-threads.ts';
import type { Extent } from './heap.ts';
import type { SharedProgram } from './pool.ts';
import { type Team, leastSharedWork, threadCount } from './threads.ts';

const cblas = { rowMajor: 101, plain: 111, transposed: 112, upper: 121 } as const;
/** The arguments of `cblas_sgemm`. */
const arity = 14;
const callsPerLaunch = 1024;
/** A piece of a product holds whole vectors of the library's. */
const pieceGranule = 16;
/** The library multiplies so many bytes in the time of one operation of a kernel. */
const bytesPerOperation = 16;

/** The sides of the pieces when each matrix of results is cut along its longer side. */
function pieceOf({ rows, columns }: GemmCall, pieces: number): [height: number, width: number] {
  const cut = (side: number): number => roundUp(Math.ceil(side / pieces), pieceGranule);
  return rows >= columns ? [cut(rows), columns] : [rows, cut(columns)];
}

/** Gives a function that multiplies the matrices at three addresses, on the threads that suit their size. */
function threadedGemm(
  blas: Blas,
  dtype: FloatType,
  team: Team,
): (addresses: readonly number[], call: GemmCall) => void {
  const bytes = bytesPerElement(dtype);
  const gemm = blas.gemm[dtype];
  const table = new Float64Array(new SharedArrayBuffer(8 * arity * callsPerLaunch));
  const parameters = Array<number>(arity).fill(0);
  const address = addressOfFunction(gemm) as bigint;
  const program: SharedProgram = {
    id: team.nextId(),
    code: { calls: { address, prototype: blas.gemmPrototypes[dtype], table, arity, ...koffiSetup() } },
    run: (first, end) => {
      for (let i = first; i < end; i++) {
        for (let j = 0; j < arity; j++) parameters[j] = table[i * arity + j];
        gemm(...parameters);
      }
    },
    repeatable: true,
  };

  const inPieces = (addresses: readonly number[], call: GemmCall, shared: boolean): void => {
    const { batch, rows, columns, depth } = call;
    const [a, b, c] = layoutsOf(call);
    const [opA, opB] = [a, b].map(({ transposed }) => (transposed ? cblas.transposed : cblas.plain));
    const workOf = (results: number): number => (results * depth * bytes) / bytesPerOperation;
    const worthwhile = Math.max(1, Math.floor((2 * workOf(rows * columns)) / leastSharedWork));
    const dividesEvenly = batch % threadCount() === 0 || batch >= 4 * threadCount();
    const [height, width] = pieceOf(call, shared && !dividesEvenly ? Math.min(threadCount(), worthwhile) : 1);
    const at = (buffer: number, of: StridedMatrices, item: number, row: number, column: number): number =>
      addresses[buffer] + bytes * (of.offset + item * of.batchStride + row * of.rowStride + column * of.columnStride);
    let count = 0;
    const launch = (): void => {
      team.run(program, count, shared ? count * workOf(height * width) : 0);
      count = 0;
    };
    for (let item = 0; item < batch; item++) {
      for (let row = 0; row < rows; row += height) {
        for (let column = 0; column < columns; column += width) {
          const [m, n] = [Math.min(height, rows - row), Math.min(width, columns - column)];
          const [left, right, result] = [
            at(0, call.a, item, row, 0),
            at(1, call.b, item, 0, column),
            at(2, call.c, item, row, column),
          ];
          table.set(
            [cblas.rowMajor, opA, opB, m, n, depth, 1, left, a.leading, right, b.leading, 0, result, c.leading],
            arity * count,
          );
          if (++count === callsPerLaunch) launch();
        }
      }
    }
    if (count > 0) launch();
  };
  return (addresses, call) => {
    const threads = threadsOfProduct(blas, call);
    withBlasThreads(blas, threads === 'library', () => inPieces(addresses, call, threads === 'team'));
  };
}

/** `memory` is shared, and so stays where it is when it grows. */
export function blasGemm(
  blas: Blas,
  dtype: FloatType,
  memory: WebAssembly.Memory,
  team: Team,
): Routine<'gemm', Extent> {
  const base = Number(addressOf(new Uint8Array(memory.buffer, 0, 1)));
  const bytes = bytesPerElement(dtype);
  const multiply = threadedGemm(blas, dtype, team);
  const Elements = dtype === 'float32' ? Float32Array : Float64Array;
  let scratch: Float32Array | Float64Array | undefined;
  const run = (buffers: readonly Extent[], call: GemmCall): void => {
    const [left, right, result] = buffers.map(({ address }) => base + address);
    const results = (): Float32Array | Float64Array =>
      new Elements(memory.buffer, buffers[2].address, buffers[2].bytes / bytes);
    if (goesInSlabs(call)) {
      scratch ??= new Elements(slabScratch);
      const addresses = [left, right, Number(addressOf(new Uint8Array(scratch.buffer)))];
      sumOfSlabs(call, (slabs) => multiply(addresses, slabs), scratch, results());
    } else if (left === right && isGram(call) && threadsOfProduct(blas, call) !== 'team') {
      const [{ transposed, leading }, , c] = layoutsOf(call);
      const [from, to] = [left + bytes * call.a.offset, result + bytes * call.c.offset];
      const form = transposed ? cblas.transposed : cblas.plain;
      withBlasThreads(blas, threadsOfProduct(blas, call) === 'library', () =>
        blas.syrk[dtype](cblas.rowMajor, cblas.upper, form, call.rows, call.depth, 1, from, leading, 0, to, c.leading),
      );
      mirror(call, results());
    } else {
      multiply([left, right, result], call);
    }
  };
  return { library: blas.name, run };
}
