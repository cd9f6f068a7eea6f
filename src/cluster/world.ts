// The ranks of a job, as a script sees them.
import type { DType, FloatType } from '../core/dtype.ts';
import { DTypeError, LinfuseError, ShapeError, describeValue } from '../core/errors.ts';
import { checkChoice } from '../core/options.ts';
import { refuseSurplusInMethods } from '../core/surplus.ts';
import { checkWantedType } from '../io/input/convert.ts';
import { type FilePath, checkPath } from '../io/path.ts';
import { SparseMatrix } from '../sparse/matrix.ts';
import { floatTypeArgument, optionsArgument, wholeArgument } from '../tensor/operands/checks.ts';
import { nodeFrom } from '../tensor/operands/operand.ts';
import { opaque } from '../tensor/operands/structure.ts';
import { Tensor, type TensorLike } from '../tensor/tensor.ts';
import { together } from './agreement.ts';
import { type Reducer, broadcastTensor, reduceTensor } from './collectives.ts';
import { loadDenseRows, loadSparseRows, saveMatrixMarketRows } from './files/matrix-market.ts';
import { loadNpyRows, saveNpyRows } from './files/npy.ts';
import type { Communicator, Traffic } from './mpi/communicator.ts';
import { gatherShard } from './operations/views.ts';
import { Partition, type RowRange } from './partition.ts';
import type { Place } from './placement.ts';
import { type ShardedRandom, shardedRandom } from './random.ts';
import { ShardedMatrix } from './sharded-matrix.ts';
import { Sharded } from './sharded.ts';

/** The options of `world.broadcast` and `world.gather`. */
export interface RootOptions {
  /** The rank that gives, or that gets. */
  root?: number;
}

/** The options of `world.loadMatrixMarket`. */
export interface ShardedMatrixMarketOptions {
  /** A sparse matrix, which is the default, or a tensor. */
  as?: 'sparse' | 'dense';
  /** By default `float64`. */
  dtype?: FloatType;
}

/** The ranks of the job. Every method but `range` and `traffic` is collective: all ranks call it, in the same order. */
export class World {
  static {
    refuseSurplusInMethods(this.prototype, { allReduce: 2 });
  }

  /** @internal */
  get [opaque](): true {
    return true;
  }

  /** This process's number, from 0. */
  readonly rank: number;
  /** The number of ranks. */
  readonly size: number;
  /** This rank's number among those on its machine. */
  readonly nodeRank: number;
  /** The number of ranks on this machine. */
  readonly nodeSize: number;
  /** The MPI library's name and version, or undefined where no launcher started the script. */
  readonly library: string | undefined;
  /** Sharded draws, which do not depend on the number of ranks. */
  readonly random: ShardedRandom;
  readonly #ranks: Communicator;

  /** @internal */
  constructor(ranks: Communicator, place: Place, library: string | undefined) {
    if (!place) throw new LinfuseError('World: get it from init(), not with new');
    this.#ranks = ranks;
    this.rank = ranks.rank;
    this.size = ranks.size;
    this.nodeRank = place.nodeRank;
    this.nodeSize = place.nodeSize;
    this.library = library;
    this.random = shardedRandom(ranks);
  }

  /** This rank's even share of so many rows, which is how files and draws are cut. */
  range(rows: number): RowRange {
    return Partition.even(this.#ranks, wholeArgument('range', 'the number of rows', rows, 0)).range;
  }

  /** What this rank has sent so far. */
  traffic(): Traffic {
    return { ...this.#ranks.traffic };
  }

  /** Waits until every rank has called it. */
  barrier(): void {
    together(this.#ranks, 'barrier', () => undefined);
  }

  /** The ranks' values, of one shape and type, combined element by element. A number gives a number, from float64. */
  allReduce(value: number, reducer?: Reducer): number;
  allReduce(value: TensorLike, reducer?: Reducer): Tensor;
  allReduce(value: TensorLike, reducer: Reducer = 'sum'): Tensor | number {
    const operation = 'allReduce';
    const chosen = checkChoice(operation, 'the reducer', reducer, ['sum', 'prod', 'min', 'max'] as const);
    if (typeof value !== 'number') return reduceTensor(this.#ranks, operation, () => value, chosen);
    return reduceTensor(this.#ranks, operation, () => Float64Array.of(value), chosen).item() as number;
  }

  /** The value of the root, which is rank 0 by default. The other ranks may pass anything, or `undefined`. */
  broadcast(value: number, options?: RootOptions): number;
  broadcast(value: TensorLike | undefined, options?: RootOptions): Tensor;
  broadcast(value: TensorLike | undefined, options?: RootOptions): Tensor | number {
    const root = this.rootOf('broadcast', options) ?? 0;
    const isNumber = typeof value === 'number';
    const own = (): TensorLike => (isNumber ? Float64Array.of(value) : (value as TensorLike));
    const result = broadcastTensor(this.#ranks, 'broadcast', own, root);
    return this.allReduce(Number(isNumber && this.rank === root)) > 0 ? (result.item() as number) : result;
  }

  /**
   * A sharded tensor whole, or the ranks' rows joined in order; a number counts as one row, of float64. Every rank gets
   * the result, unless a root is named, and then the others get undefined.
   */
  gather(value: Sharded | TensorLike): Tensor;
  gather(value: Sharded | TensorLike, options: RootOptions): Tensor | undefined;
  gather(value: Sharded | TensorLike, options?: RootOptions): Tensor | undefined {
    const root = this.rootOf('gather', options);
    if (value instanceof Sharded) return gatherShard('gather', value, root);
    const rows = typeof value === 'number' ? Float64Array.of(value) : typeof value === 'bigint' ? [value] : value;
    const isScalar = rows instanceof Tensor && rows.ndim === 0;
    return gatherShard('gather', this.joined('gather', isScalar ? rows.flatten() : rows), root);
  }

  /** Joins the ranks' rows, in order, into one sharded value. A rank may have any number of them, also none. */
  shard(localRows: SparseMatrix): ShardedMatrix;
  shard(localRows: TensorLike): Sharded;
  shard(localRows: SparseMatrix | TensorLike): ShardedMatrix | Sharded {
    if (!(localRows instanceof SparseMatrix)) return this.joined('shard', localRows);
    const [height, width] = localRows.shape;
    const describe = (): string => `sparse rows of ${width} ${localRows.dtype}`;
    together(this.#ranks, 'shard', () => undefined, describe);
    return new ShardedMatrix('shard', localRows, Partition.counted(this.#ranks, height));
  }

  /** Reads this rank's rows of a .npy file. */
  loadNpy(path: FilePath, options?: { dtype?: DType | 'stored' }): Sharded {
    const dtype = checkWantedType('loadNpy', optionsArgument('loadNpy', options, ['dtype']).dtype);
    return new Sharded(loadNpyRows(this.#ranks, checkPath('loadNpy', path), dtype));
  }

  /** Reads this rank's rows of a real Matrix Market file. */
  loadMatrixMarket(path: FilePath, options?: ShardedMatrixMarketOptions & { as?: 'sparse' }): ShardedMatrix;
  loadMatrixMarket(path: FilePath, options: ShardedMatrixMarketOptions & { as: 'dense' }): Sharded;
  loadMatrixMarket(path: FilePath, options?: ShardedMatrixMarketOptions): ShardedMatrix | Sharded {
    const operation = 'loadMatrixMarket';
    const { as = 'sparse', dtype = 'float64' } = optionsArgument(operation, options, ['as', 'dtype']);
    const given = [this.#ranks, checkPath(operation, path), floatTypeArgument(operation, dtype)] as const;
    const isSparse = checkChoice(operation, 'as', as, ['sparse', 'dense'] as const) === 'sparse';
    return isSparse ? loadSparseRows(...given) : new Sharded(loadDenseRows(...given));
  }

  /** Writes one .npy file, to which each rank adds its rows. The file is replaced whole or not at all. */
  saveNpy(path: FilePath, value: Sharded): void {
    if (!(value instanceof Sharded)) throw notSharded('saveNpy', 'a sharded tensor', value);
    saveNpyRows(checkPath('saveNpy', path), value);
  }

  /** As `saveNpy`, a Matrix Market file: of coordinates for a sparse matrix, and an array for a tensor. */
  saveMatrixMarket(path: FilePath, value: Sharded | ShardedMatrix): void {
    const operation = 'saveMatrixMarket';
    if (!(value instanceof Sharded || value instanceof ShardedMatrix)) {
      throw notSharded(operation, 'a sharded tensor or sparse matrix', value);
    }
    saveMatrixMarketRows(checkPath(operation, path), value);
  }

  private joined(operation: string, rows: unknown): Sharded {
    const checked = (): Tensor => {
      const given = new Tensor(nodeFrom(operation, rows));
      if (given.ndim > 0) return given;
      throw new ShapeError(`${operation}: it takes rows, not a single number`);
    };
    const describe = ({ shape, dtype }: Tensor): string => `[${['any', ...shape.slice(1)].join(', ')}] ${dtype}`;
    const local = together(this.#ranks, operation, checked, describe);
    return new Sharded({ local, axis: 0, partition: Partition.counted(this.#ranks, local.shape[0]) });
  }

  private rootOf(operation: string, options: RootOptions | undefined): number | undefined {
    const { root } = optionsArgument(operation, options, ['root']);
    if (root === undefined || (Number.isInteger(root) && root >= 0 && root < this.size)) return root;
    throw new LinfuseError(`${operation}: root is a rank from 0 to ${this.size - 1}, not ${describeValue(root)}`);
  }
}

function notSharded(operation: string, wanted: string, given: unknown): DTypeError {
  return new DTypeError(
    `${operation}: it takes ${wanted}, not ${describeValue(given)}: to save what every rank has, call linfuse's ${operation} on one`,
  );
}
