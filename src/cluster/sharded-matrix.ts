// A sparse matrix whose rows are shared out. A rank keeps its entries in two blocks: those that meet its own part of a
// vector, and those that meet the parts of others, whose columns are numbered anew as the ghosts.
import type { FloatType } from '../core/dtype.ts';
import { DTypeError, LinfuseError, ShapeError, describeValue } from '../core/errors.ts';
import { guardProperties } from '../core/properties.ts';
import { type Shape, formatShape } from '../core/shape.ts';
import { refuseSurplusInMethods } from '../core/surplus.ts';
import { type Csr, convertCsr, csrFromTriplets, indexArray, valueArray } from '../sparse/csr.ts';
import { diagonalOf, mergeCsr } from '../sparse/entrywise.ts';
import { SparseMatrix } from '../sparse/matrix.ts';
import type { PreconditionerName, PreconditionerOptions } from '../sparse/preconditioners/options.ts';
import { type Preconditioner, buildPreconditioner } from '../sparse/preconditioners/preconditioner.ts';
import { type SharedOperator, sharedOperator } from '../sparse/solvers/space.ts';
import { zeros } from '../tensor/functions/making.ts';
import { evaluate } from '../tensor/functions/running.ts';
import { fromHostArray } from '../tensor/host.ts';
import { type Overloading, overloads } from '../tensor/operands/overloads.ts';
import { opaque } from '../tensor/operands/structure.ts';
import { activeTrace } from '../tensor/operands/trace.ts';
import { scope } from '../tensor/scope.ts';
import type { Tensor, TensorLike } from '../tensor/tensor.ts';
import { gatherNumbers, together } from './agreement.ts';
import { describeArray } from './collectives.ts';
import { Halo } from './halo.ts';
import { Partition, type RowRange } from './partition.ts';
import { isShard, ownPart, unsupported, wholeOperand, wholeShape } from './shard.ts';
import { Sharded } from './sharded.ts';

interface Blocks {
  readonly inner: SparseMatrix;
  /** Only the rows that have such entries, which on a mesh are few. */
  readonly outer: SparseMatrix;
  /** For each row of `outer` the local row, and for each column that of the whole matrix. */
  readonly edge: Int32Array;
  readonly ghosts: Int32Array;
}

function splitColumns(operation: string, csr: Csr, dtype: FloatType, { start, stop }: RowRange): Blocks {
  const [height] = csr.shape;
  const { indptr, indices, values } = csr;
  const foreign = new Set<number>();
  let outside = 0;
  for (let at = 0; at < indices.length; at++) {
    if (indices[at] >= start && indices[at] < stop) continue;
    foreign.add(indices[at]);
    outside++;
  }
  const ghosts = Int32Array.from(foreign).toSorted();
  const places = new Map(Array.from(ghosts, (column, place) => [column, place]));
  const blockOf = (width: number, count: number): Csr => ({
    shape: [height, width],
    indptr: indexArray(operation, height + 1),
    indices: indexArray(operation, count),
    values: valueArray(operation, dtype, count),
  });
  const [inner, outer] = [blockOf(stop - start, indices.length - outside), blockOf(ghosts.length, outside)];
  const edge: number[] = [];
  for (let row = 0, near = 0, far = 0; row < height; row++) {
    for (let at = indptr[row]; at < indptr[row + 1]; at++) {
      const column = indices[at];
      if (column >= start && column < stop) {
        inner.indices[near] = column - start;
        inner.values[near++] = values[at];
      } else {
        outer.indices[far] = places.get(column) as number;
        outer.values[far++] = values[at];
      }
    }
    inner.indptr[row + 1] = near;
    if (far > outer.indptr[edge.length]) outer.indptr[edge.push(row)] = far;
  }
  const packed: Csr = { ...outer, shape: [edge.length, ghosts.length], indptr: outer.indptr.slice(0, edge.length + 1) };
  return {
    inner: new SparseMatrix(inner),
    outer: new SparseMatrix(packed, 'csr'),
    edge: Int32Array.from(edge),
    ghosts,
  };
}

/** A sparse matrix whose rows are shared out among the ranks. `sparse.cg`, `bicgstab` and `gmres` take it. */
export class ShardedMatrix {
  static {
    refuseSurplusInMethods(this.prototype);
    guardProperties(this.prototype, 'a sharded matrix', 'it never changes: read the rows of this rank from local');
  }

  /** @internal */
  get [opaque](): true {
    return true;
  }

  /** The number of stored entries, on all ranks together. */
  readonly nnz: number;
  /** @internal */
  readonly partition: Partition;
  /** How the vectors that it multiplies are cut: as its rows if it is square, and else evenly. */
  private readonly columns: Partition;
  private readonly blocks: Blocks;
  private readonly halo: Halo;

  /** @internal It is collective. */
  constructor(operation: string, rows: SparseMatrix, partition: Partition) {
    if (!(partition instanceof Partition)) {
      throw new LinfuseError('ShardedMatrix: make one with world.shard or world.loadMatrixMarket, not with new');
    }
    const { ranks } = partition;
    const [, width] = rows.shape;
    const columns = width === partition.size ? partition : Partition.even(ranks, width);
    this.partition = partition;
    this.columns = columns;
    this.blocks = together(ranks, operation, () => splitColumns(operation, rows.csr, rows.dtype, columns.range));
    this.halo = new Halo(columns, this.blocks.ghosts);
    this.nnz = gatherNumbers(ranks, [rows.nnz]).reduce((sum, count) => sum + count);
  }

  /** `[rows, columns]` of the whole. */
  get shape(): Shape {
    return [this.partition.size, this.columns.size];
  }

  /** The type of its values. */
  get dtype(): FloatType {
    return this.blocks.inner.dtype;
  }

  /** This rank's rows. */
  get range(): RowRange {
    return this.partition.range;
  }

  /** This rank's rows with all the columns, as a matrix that is put together anew each time. */
  get local(): SparseMatrix {
    const { inner, outer, edge, ghosts } = this.blocks;
    const { start } = this.columns.range;
    const shape = [this.partition.count, this.columns.size] as const;
    const { rows, cols, values } = outer.toTriplets();
    const near = { ...inner.csr, shape, indices: inner.csr.indices.map((column) => column + start) };
    const far = csrFromTriplets('local', shape, {
      rows: rows.map((i) => edge[i]),
      cols: cols.map((i) => ghosts[i]),
      values,
    });
    return new SparseMatrix(
      convertCsr(
        mergeCsr('local', near, far, (a, b) => a + b),
        this.dtype,
      ),
    );
  }

  /**
   * The product with a vector or a dense matrix. A sharded one sends each neighbour only the rows that it needs, which is
   * collective. The sums are lazy.
   */
  matmul(x: Sharded | TensorLike): Sharded {
    const { partition, columns, blocks, halo } = this;
    if (x instanceof ShardedMatrix || x instanceof SparseMatrix) throw unsupported('matmul', 'a sparse right operand');
    const right = isShard(x) ? x : wholeOperand('matmul', x, [zeros([], { dtype: this.dtype })]);
    const shape = isShard(right) ? wholeShape(right) : right.shape;
    if (shape[0] !== columns.size || shape.length > 2) {
      throw new ShapeError(
        `matmul: ${formatShape(this.shape)} takes a vector or a matrix of ${columns.size} rows, not ${formatShape(shape)}`,
      );
    }
    if (!isShard(right)) {
      const local = this.product(ownPart('matmul', right, 0, columns), right.take(blocks.ghosts));
      return new Sharded({ local, axis: 0, partition });
    }
    if (right.axis !== 0) throw unsupported('matmul', 'a right operand with sharded columns');
    columns.checkSame('matmul', right.partition);
    const call = describeArray({ shape, dtype: right.local.dtype });
    together(columns.ranks, `matmul of ${call}`, () => evaluate(right.local));
    return new Sharded({ local: this.product(right.local, halo.fetch(right.local)), axis: 0, partition });
  }

  /** The main diagonal of a square matrix. */
  diagonal(): Sharded {
    this.checkSquare('diagonal');
    const data = diagonalOf(this.blocks.inner.csr);
    const local = fromHostArray({ shape: [data.length], dtype: this.dtype, data });
    return new Sharded({ local, axis: 0, partition: this.partition });
  }

  /** Frees its copy on the device early. */
  dispose(): void {
    this.blocks.inner.dispose();
    this.blocks.outer.dispose();
  }

  /** Its shape and type, and this rank's rows. */
  toString(): string {
    const { start, stop } = this.range;
    const place = `rows ${start}:${stop} on rank ${this.partition.ranks.rank}`;
    return `ShardedMatrix ${describeArray(this)}, ${this.nnz} entries, with ${place}`;
  }

  /** @internal */
  [Symbol.for('nodejs.util.inspect.custom')](): string {
    return this.toString();
  }

  /** The library's functions that take it. */
  get [overloads](): Overloading[typeof overloads] {
    const preconditioner = (_: unknown, name: PreconditionerName, options?: PreconditionerOptions): Preconditioner =>
      this.preconditioner('sparse.preconditioner', name, options);
    return { 'sparse.preconditioner': preconditioner };
  }

  /** @internal */
  [sharedOperator](): SharedOperator {
    const { shape, dtype, halo, partition } = this;
    return {
      shape,
      dtype,
      constant: this,
      checkSpace(operation, space) {
        if (space instanceof Partition) return partition.checkSame(operation, space);
        throw new DTypeError(`${operation}: a sharded matrix takes sharded vectors, not ${describeValue(space)}`);
      },
      apply: (local) => {
        if (partition.local) return this.blocks.inner.matmul(local).astype(local.dtype);
        // The solver then takes its steps untraced on this rank, with the same exchanges.
        if (activeTrace && !halo.isMutual) throw new LinfuseError('matmul: a one-sided exchange cannot be traced');
        evaluate(local);
        return scope(() => this.product(local, halo.fetch(local)).astype(local.dtype));
      },
      preconditioner: (name, type) => {
        const built = this.preconditioner('preconditioner', name, { dtype: type });
        return (local) => built.apply(local);
      },
    };
  }

  private product(local: Tensor, ghosts: Tensor): Tensor {
    const { inner, outer, edge } = this.blocks;
    // With no other handle on the inner product, the edge is added to it in place.
    return scope(() => {
      const product = inner.matmul(local);
      if (edge.length > 0) product.at(edge).addAssign(outer.matmul(ghosts));
      return product;
    });
  }

  /** That of this rank's diagonal block, so applying it takes no exchange. */
  private preconditioner(operation: string, name: unknown, options?: PreconditionerOptions): Preconditioner {
    this.checkSquare(operation);
    const { ranks, range, local } = this.partition;
    const caller = local ? operation : `${operation}, counting rows from ${range.start}`;
    return together(ranks, operation, () => buildPreconditioner(caller, this.blocks.inner, name, options));
  }

  private checkSquare(operation: string): void {
    if (this.columns === this.partition) return;
    throw new ShapeError(
      `${operation}: a sharded matrix must be square for it, not of shape ${formatShape(this.shape)}`,
    );
  }
}

/** What else a sparse matrix does is refused by name. `init` calls it. */
export function defineMatrixRefusals(): void {
  for (const name of Object.getOwnPropertyNames(SparseMatrix.prototype)) {
    if (name in ShardedMatrix.prototype || name === 'nnz') continue;
    const refuse = (): never => {
      throw new DTypeError(
        `${name}: it is not supported on a sharded sparse matrix: work on A.local, and world.shard that`,
      );
    };
    const isGetter = Object.getOwnPropertyDescriptor(SparseMatrix.prototype, name)?.get;
    Object.defineProperty(ShardedMatrix.prototype, name, isGetter ? { get: refuse } : { value: refuse });
  }
}
