// Sharded draws. An element is a function of its position in the whole, so the number of ranks changes nothing.
import { ShapeError, describeValue } from '../core/errors.ts';
import { type Shape, sizeOf } from '../core/shape.ts';
import { refuseSurplus } from '../core/surplus.ts';
import {
  type IntegersOptions,
  type NormalOptions,
  type UniformOptions,
  integers,
  normal,
  uniform,
} from '../tensor/functions/random.ts';
import { listOf, wholeArgument } from '../tensor/operands/checks.ts';
import { isRecord } from '../tensor/operands/structure.ts';
import { drawingFrom, sourceOf } from '../tensor/operations/random.ts';
import { zeros } from '../tensor/functions/making.ts';
import type { Tensor } from '../tensor/tensor.ts';
import { broadcastValue, together } from './agreement.ts';
import type { Communicator } from './mpi/communicator.ts';
import { Partition } from './partition.ts';
import { broadcastPart, wholeOperand } from './shard.ts';
import { Sharded } from './sharded.ts';

/** The draws of `random`, with the values that one process would get, as sharded tensors. With no seed they are collective. */
export interface ShardedRandom {
  uniform(shape: number | Shape, options?: UniformOptions): Sharded;
  normal(shape: number | Shape, options?: NormalOptions): Sharded;
  integers(shape: number | Shape, options: IntegersOptions): Sharded;
}

function drawRows(ranks: Communicator, name: keyof ShardedRandom, given: unknown, options: unknown = {}): Sharded {
  const operation = `random.${name}`;
  const shape = listOf(given).map((length) => wholeArgument(operation, 'a length', length, 0));
  if (shape.length === 0) throw new ShapeError(`${operation}: ${describeValue(given)} has no rows to share out`);
  const partition = Partition.even(ranks, shape[0]);
  const own = isRecord(options) ? { ...options } : undefined;
  for (const key of own && name === 'normal' ? ['mean', 'std'] : []) {
    if (typeof own?.[key] !== 'object') continue;
    const whole = wholeOperand(operation, own[key], [zeros([], { dtype: own.dtype as undefined })]);
    own[key] = broadcastPart(operation, whole, shape.length, partition);
  }
  // A rank may have made more draws of its own than the others, so rank 0 says which seed is next.
  if (own && own.seed === undefined) {
    const [seed] = together(ranks, operation, () => sourceOf(operation, undefined));
    own.seed = broadcastValue(ranks, seed);
  }
  const draw = { uniform, normal, integers }[name] as (lengths: Shape, chosen: unknown) => Tensor;
  const first = partition.range.start * sizeOf(shape.slice(1));
  const local = drawingFrom(first, () => draw(shape.with(0, partition.count), own ?? options));
  return new Sharded({ local, axis: 0, partition });
}

export function shardedRandom(ranks: Communicator): ShardedRandom {
  const drawing =
    (name: keyof ShardedRandom) =>
    (...given: unknown[]): Sharded => {
      refuseSurplus(`random.${name}`, given, 2);
      return drawRows(ranks, name, given[0], given[1]);
    };
  return { uniform: drawing('uniform'), normal: drawing('normal'), integers: drawing('integers') };
}
