// The public surface of `linfuse/cluster`.
export type { Reducer } from './collectives.ts';
export { type InitOptions, init } from './init.ts';
export type { Traffic } from './mpi/communicator.ts';
export type { RowRange } from './partition.ts';
export type { ShardedRandom } from './random.ts';
export { ShardedMatrix } from './sharded-matrix.ts';
export { Sharded, type ShardedColumns, type ShardedLike } from './sharded.ts';
export type { RootOptions, ShardedMatrixMarketOptions, World } from './world.ts';
