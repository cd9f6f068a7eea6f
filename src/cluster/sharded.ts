// The sharded tensor that users hold. Each method names an operation on shards and wraps its result.
import type { AnyFloat, DType, IntegerType } from '../core/dtype.ts';
import { DTypeError, LinfuseError, ShapeError, describeValue } from '../core/errors.ts';
import { guardProperties } from '../core/properties.ts';
import { type Shape, formatShape, sizeOf } from '../core/shape.ts';
import { refuseSurplus, refuseSurplusInMethods } from '../core/surplus.ts';
import type { LstsqOptions } from '../linalg/lstsq.ts';
import { type Distributed, type SharedVector, sharedVector } from '../sparse/solvers/space.ts';
import { oneHot } from '../tensor/functions/making.ts';
import { where } from '../tensor/functions/ternary.ts';
import { type Axes, checkFunction } from '../tensor/operands/checks.ts';
import { type Overloading, overloads } from '../tensor/operands/overloads.ts';
import { tensorFields } from '../tensor/operands/structure.ts';
import type { IndexOptions } from '../tensor/operations/index-ranges.ts';
import type { Index } from '../tensor/operations/indexing.ts';
import type { NormOptions } from '../tensor/operations/norm.ts';
import type { CumulativeOptions, SortOptions } from '../tensor/operations/order/index.ts';
import type { ReduceOptions, TotalOptions, VarianceOptions } from '../tensor/operations/reductions.ts';
import { Tensor, type TensorLike, disposeSymbol } from '../tensor/tensor.ts';
import { describeArray } from './collectives.ts';
import * as elementwise from './operations/elementwise.ts';
import { shardedLeastSquares } from './operations/least-squares.ts';
import { multiply } from './operations/products.ts';
import { type ReductionName, reduceShard, reductionNames, softmaxOf } from './operations/reductions.ts';
import * as views from './operations/views.ts';
import type { Partition, RowRange } from './partition.ts';
import { type Outcome, type Shard, isShard, unsupported, wholeShape } from './shard.ts';

/** A sharded tensor, or a tensor, an array or a number that is the same on every rank. */
export type ShardedLike = Sharded | TensorLike;

/** Over the sharded axis, a reduction is collective and gives a tensor. Over other axes, it is lazy and stays sharded. */
export interface ShardedReduction<Options> {
  (options?: Options): Tensor;
  (axis: 0, options?: Options): Tensor;
  (axis: 1 | 2 | 3 | 4 | 5 | 6 | 7, options?: Options): Sharded;
  (axes: Axes, options?: Options): Tensor | Sharded;
}

type OptionsOf<Name> = Name extends 'norm'
  ? NormOptions
  : Name extends 'variance' | 'std'
    ? VarianceOptions
    : Name extends 'sum' | 'prod'
      ? TotalOptions
      : ReduceOptions;

/** The methods that a table defines. Each is as a tensor's. */
export type ShardedMethods = Record<(typeof elementwise.unaryNames)[number], () => Sharded> &
  Record<(typeof elementwise.binaryNames | typeof elementwise.assignmentNames)[number], (y: ShardedLike) => Sharded> &
  Record<(typeof elementwise.ternaryNames)[number], (a: ShardedLike, b: ShardedLike) => Sharded> & {
    [Name in ReductionName]: ShardedReduction<OptionsOf<Name>>;
  };

/** A transposed matrix, whose columns are sharded. */
export type ShardedColumns = {
  [Name in ReductionName]: {
    (axis: 1, options?: OptionsOf<Name>): Tensor;
    (axis: 0, options?: OptionsOf<Name>): Sharded;
  };
} & { matmul(other: ShardedLike): Tensor; readonly T: Sharded } & Sharded;

const wrap = (outcome: Outcome): Tensor | Sharded => (isShard(outcome) ? new Sharded(outcome) : outcome);

const Methods = class {} as new () => ShardedMethods;

/** `init` calls it, so that a script that uses no cluster pays nothing at import. */
export function defineShardedMethods(): void {
  const { unaryNames, binaryNames, ternaryNames, assignmentNames, onOwnParts, callMethod } = elementwise;
  const methods: Record<string, (this: Sharded, ...given: unknown[]) => unknown> = {};
  const applied = (name: string, operands: unknown[]): Shard =>
    onOwnParts(name, operands, ([first, ...rest]) => callMethod(first as Tensor, name, rest));
  // What the class does not define itself is refused by name.
  for (const name of Object.getOwnPropertyNames(Tensor.prototype).filter((key) => key !== 'constructor')) {
    methods[name] = () => {
      throw unsupported(name);
    };
  }
  for (const name of [...unaryNames, ...binaryNames, ...ternaryNames]) {
    methods[name] = function (...given) {
      return new Sharded(applied(name, [this, ...given]));
    };
  }
  for (const name of assignmentNames) {
    methods[name] = function (value) {
      refuseSurplus(name, arguments, 1);
      applied(name, [this, value]);
      return this;
    };
  }
  for (const name of reductionNames) {
    methods[name] = function (...given) {
      refuseSurplus(name, given, 2);
      return wrap(reduceShard(name, this, given));
    };
  }
  for (const [name, value] of Object.entries(methods)) Object.defineProperty(Methods.prototype, name, { value });
}

/** The library's functions that take sharded operands. */
const functions: Readonly<Record<string, (...given: never[]) => unknown>> = {
  oneHot: (x: Sharded, count: number, options?: object) => x.mapLocal((local) => oneHot(local, count, options)),
  where: (...operands: unknown[]) =>
    new Sharded(elementwise.onOwnParts('where', operands, (parts) => where(...(parts as [Tensor, Tensor, Tensor])))),
  lstsq: (a: unknown, b: unknown, options?: LstsqOptions) => shardedLeastSquares(a, b, options),
};

/**
 * A tensor whose rows are shared out among the ranks. Local work is lazy and fused. What spans the sharded axis is
 * collective: it runs at once, and every rank must call it. A plain tensor beside it stands for a whole that all ranks have.
 */
export class Sharded extends Methods implements Distributed {
  static {
    refuseSurplusInMethods(this.prototype, { slice: Infinity, take: 3, sort: 2, argsort: 2 });
    guardProperties(
      this.prototype,
      'a sharded tensor',
      'read with take or slice, and write to local with at(i).assign(value)',
    );
  }

  /** This rank's part. */
  readonly local: Tensor;
  /** The sharded axis: 0, unless a view has moved it. */
  readonly axis: number;
  /** @internal */
  readonly partition: Partition;

  /** @internal */
  constructor(shard: Shard) {
    super();
    if (!isShard(shard)) throw new LinfuseError('Sharded: make one with world.shard(rows), not with new');
    this.local = shard.local;
    this.axis = shard.axis;
    this.partition = shard.partition;
  }

  /** Of the whole, as are `size` and every index. */
  get shape(): Shape {
    return wholeShape(this);
  }

  /** The number of elements on all ranks together. */
  get size(): number {
    return sizeOf(this.shape);
  }

  /** The number of axes. */
  get ndim(): number {
    return this.local.ndim;
  }

  /** The element type. */
  get dtype(): DType {
    return this.local.dtype;
  }

  /** Where this rank's part lies along the sharded axis. */
  get range(): RowRange {
    return this.partition.range;
  }

  /** The whole tensor, on every rank. It is collective. */
  gather(): Tensor {
    return views.gatherShard('gather', this) as Tensor;
  }

  /** Any work on this rank's part that leaves the sharded axis in its place and with its length. */
  mapLocal(work: (local: Tensor) => Tensor): Sharded {
    checkFunction('mapLocal', work);
    const local = work(this.local.clone());
    if (!(local instanceof Tensor)) throw new DTypeError(`mapLocal: return a tensor, not ${describeValue(local)}`);
    if (local.shape[this.axis] === this.partition.count) return this.with(local);
    throw new ShapeError(
      `mapLocal: ${formatShape(this.local.shape)} became ${formatShape(local.shape)}: for other rows, use world.shard`,
    );
  }

  /** The same tensor, cut where another one or a sparse matrix is. It is collective. */
  shardLike(other: { readonly range: RowRange }): Sharded {
    const { partition } = (other ?? {}) as Partial<Shard>;
    if (!partition) throw new DTypeError(`shardLike: it takes something sharded, not ${describeValue(other)}`);
    return new Sharded(views.recut('shardLike', this, partition));
  }

  /** In another element type. */
  astype(dtype: DType): Sharded {
    return this.with(this.local.astype(dtype));
  }

  /** The same bits in another type of the same size. */
  bitcast(dtype: IntegerType | AnyFloat): Sharded {
    return this.with(this.local.bitcast(dtype));
  }

  /** A free snapshot, which later assignments leave alone. */
  clone(): Sharded {
    return this.with(this.local.clone());
  }

  /** `X.T.matmul(Y)` and the product of two vectors sum over the ranks, and give a tensor. */
  matmul(other: TensorLike): Sharded;
  matmul(other: ShardedLike): Tensor | Sharded;
  matmul(other: ShardedLike): Tensor | Sharded {
    return wrap(multiply('matmul', this, other));
  }

  /** As `matmul`. For two vectors it is their inner product. */
  dot(other: Sharded): Tensor;
  dot(other: TensorLike): Tensor | Sharded;
  dot(other: ShardedLike): Tensor | Sharded {
    return wrap(multiply('dot', this, other));
  }

  /** The real parts. */
  get re(): Sharded {
    return this.mapLocal((local) => local.re);
  }

  /** The imaginary parts. */
  get im(): Sharded {
    return this.mapLocal((local) => local.im);
  }

  /** With its axes reversed. Each rank keeps its elements. */
  get T(): ShardedColumns {
    return this.transpose() as ShardedColumns;
  }

  /** With its axes in another order. Each rank keeps its elements. */
  transpose(axes?: readonly number[]): Sharded {
    return new Sharded(views.transposeShard(this, axes));
  }

  /** With new axes of length 1. */
  expandDims(axes: Axes): Sharded {
    return new Sharded(views.expandShard(this, axes));
  }

  /** Without axes of length 1. */
  squeeze(axes?: Axes): Sharded {
    return new Sharded(views.squeezeShard(this, axes));
  }

  /** The first length must be a multiple of the number of rows. */
  reshape(shape: number | Shape): Sharded {
    return new Sharded(views.reshapeShard('reshape', this, shape));
  }

  /** As a vector. */
  flatten(): Sharded {
    return new Sharded(views.reshapeShard('flatten', this, [this.size]));
  }

  /** The sharded axis must be taken whole. */
  slice(...index: Index[]): Sharded {
    return new Sharded(views.sliceShard(this, index));
  }

  /** Along the sharded axis it is collective, gives a tensor, and takes no `mode`. */
  take(indices: TensorLike, axis?: 0): Tensor;
  take(indices: TensorLike, axis: number, options?: IndexOptions): Tensor | Sharded;
  take(indices: TensorLike, axis: number = 0, options?: IndexOptions): Tensor | Sharded {
    return wrap(views.takeFromShard('take', this, indices, axis, options));
  }

  /** One row, on every rank. It is collective. */
  row(i: number): Tensor {
    return wrap(views.takeFromShard('row', this, i, 0)) as Tensor;
  }

  /** Column `j` of a matrix. */
  col(j: number): Sharded {
    return wrap(views.takeFromShard('col', this, j, 1)) as Sharded;
  }

  /** As for a tensor: exponentials that add up to 1 over the axes. */
  softmax(axes?: Axes): Sharded {
    return new Sharded(softmaxOf('softmax', this, axes));
  }

  /** The logarithm of `softmax`. */
  logSoftmax(axes?: Axes): Sharded {
    return new Sharded(softmaxOf('logSoftmax', this, axes));
  }

  /** Along any axis but the sharded one, as are `cumsum`, `cumprod`, `sort` and `argsort`. */
  flip(axes: Axes): Sharded {
    return new Sharded(views.alongOtherAxis('flip', this, [axes]));
  }

  /** Running sums, along an axis that is not the sharded one. */
  cumsum(axis: number, options?: CumulativeOptions): Sharded {
    return new Sharded(views.alongOtherAxis('cumsum', this, [axis, options]));
  }

  /** Running products, along an axis that is not the sharded one. */
  cumprod(axis: number, options?: CumulativeOptions): Sharded {
    return new Sharded(views.alongOtherAxis('cumprod', this, [axis, options]));
  }

  /** Sorted, along an axis that is not the sharded one. */
  sort(...given: [axis?: number, options?: SortOptions] | [options: SortOptions]): Sharded {
    return new Sharded(views.alongOtherAxis('sort', this, given, -1));
  }

  /** The indices that sort it, along an axis that is not the sharded one. */
  argsort(...given: [axis?: number, options?: SortOptions] | [options: SortOptions]): Sharded {
    return new Sharded(views.alongOtherAxis('argsort', this, given, -1));
  }

  /** Makes this rank's part readable. */
  async toHost(): Promise<this> {
    await this.local.toHost();
    return this;
  }

  /** Frees this rank's part early. */
  dispose(): void {
    this.local.dispose();
  }

  [disposeSymbol](): void {
    this.local.dispose();
  }

  /** The shape, the type and this rank's range. It is not collective, so one rank alone may print it. */
  override toString(): string {
    const { start, stop } = this.range;
    return `Sharded ${describeArray(this)}, with ${start}:${stop} of axis ${this.axis} on rank ${this.partition.ranks.rank}`;
  }

  /** @internal */
  [Symbol.toPrimitive](hint: string): string {
    return hint === 'string' ? this.toString() : this.local[Symbol.toPrimitive](hint);
  }

  /** @internal */
  [Symbol.iterator](): never {
    throw unsupported('iteration');
  }

  /** @internal */
  [Symbol.for('nodejs.util.inspect.custom')](): string {
    return this.toString();
  }

  /** @internal So `jit` takes it as an argument, for local work. */
  get [tensorFields](): readonly string[] {
    return ['local'];
  }

  /** The library's functions that take it. */
  get [overloads](): Overloading[typeof overloads] {
    return functions;
  }

  /** How the solvers of `sparse` see it. */
  [sharedVector](): SharedVector<this> {
    if (this.axis !== 0) throw unsupported('sparse solvers', 'an operand with sharded columns');
    const { partition, local } = this;
    return { space: partition, local, wrap: (part) => this.with(part) as this };
  }

  private with(local: Tensor): Sharded {
    return new Sharded({ local, axis: this.axis, partition: this.partition });
  }
}
