// Distinct values and membership.
import type { DType } from '../../core/dtype.ts';
import { refuseSurplus } from '../../core/surplus.ts';
import type { Node } from '../../expr/node.ts';
import type { KindOf, Same, TensorLike } from '../operands/types.ts';
import type { AxisOptions } from '../operations/axes.ts';
import * as sets from '../operations/order/sets.ts';
import type { IsInOptions } from '../operations/order/sets.ts';
import { Tensor } from '../tensor.ts';

export type { IsInOptions };

/** The distinct values of a tensor, and how they relate to it. */
export interface Unique<D extends DType = DType> {
  /** In rising order. */
  values: Tensor<D>;
  /** Where each first occurs: its position in row-major order, or along the axis. */
  indices: Tensor<'int32'>;
  /** For each element, or each slice along the axis, its position among `values`. */
  inverseIndices: Tensor<'int32'>;
  /** How often each occurs. */
  counts: Tensor<'int32'>;
}

function tensorsOf<Name extends keyof Unique, D extends DType>(nodes: Record<Name, Node>): Pick<Unique<D>, Name> {
  return Object.fromEntries(Object.entries<Node>(nodes).map(([name, node]) => [name, new Tensor(node)])) as never;
}

/**
 * The distinct elements in rising order, with at most one NaN, or with `{ axis }` the distinct slices. Their number is
 * read at once.
 */
export function unique<T extends TensorLike>(x: T, options?: AxisOptions): Tensor<Same<KindOf<T>>> {
  refuseSurplus('unique', arguments, 2);
  return new Tensor(sets.distinct('unique', x, options, ['values']).values);
}

/** As `unique`, but each NaN is a value of its own, as in the other `unique` functions of the Array API standard. */
export function uniqueValues<T extends TensorLike>(x: T, options?: AxisOptions): Tensor<Same<KindOf<T>>> {
  refuseSurplus('uniqueValues', arguments, 2);
  return new Tensor(sets.distinct('uniqueValues', x, options, ['values']).values);
}

/** The `uniqueValues`, and how often each occurs. */
export function uniqueCounts<T extends TensorLike>(
  x: T,
  options?: AxisOptions,
): Pick<Unique<Same<KindOf<T>>>, 'values' | 'counts'> {
  refuseSurplus('uniqueCounts', arguments, 2);
  return tensorsOf(sets.distinct('uniqueCounts', x, options, ['values', 'counts']));
}

/** The `uniqueValues`, and the positions among them that give `x` again: `values.take(inverseIndices)`. */
export function uniqueInverse<T extends TensorLike>(
  x: T,
  options?: AxisOptions,
): Pick<Unique<Same<KindOf<T>>>, 'values' | 'inverseIndices'> {
  refuseSurplus('uniqueInverse', arguments, 2);
  return tensorsOf(sets.distinct('uniqueInverse', x, options, ['values', 'inverseIndices']));
}

/** The `uniqueValues`, with their first positions, the inverse and the counts. */
export function uniqueAll<T extends TensorLike>(x: T, options?: AxisOptions): Unique<Same<KindOf<T>>> {
  refuseSurplus('uniqueAll', arguments, 2);
  return tensorsOf<keyof Unique, Same<KindOf<T>>>(
    sets.distinct('uniqueAll', x, options, ['values', 'indices', 'inverseIndices', 'counts']),
  );
}

/** Whether each element is among `values`, which may have any shape and order. NaN is among none. */
export function isIn(x: TensorLike, values: TensorLike, options?: IsInOptions): Tensor<'bool'> {
  refuseSurplus('isIn', arguments, 3);
  return new Tensor(sets.isIn(x, values, options));
}
