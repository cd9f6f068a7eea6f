// The makers whose type depends on their arguments. Plain numbers make `float`.
import { type DType, partOf } from '../../core/dtype.ts';
import { LinfuseError } from '../../core/errors.ts';
import { fromParts } from '../../expr/complex.ts';
import type { Node } from '../../expr/node.ts';
import { broadcast } from '../../expr/views.ts';
import { type DTypeOptions, dtypeOption, optionalDType, optionsArgument, shapeArgument } from '../operands/checks.ts';
import { isComplexRecord } from '../operands/data.ts';
import { nodeFrom } from '../operands/operand.ts';
import { isRecord } from '../operands/structure.ts';
import * as generators from './generators.ts';
import { isLongRange, longRange } from './long-range.ts';
import { holdsTensors, nestedNode } from './stacking.ts';
import { reshapeTo } from './views.ts';

export function tensor(data: unknown, options: { shape?: unknown; dtype?: unknown } | undefined, float: DType): Node {
  const { shape, dtype } = optionsArgument('tensor', options, ['shape', 'dtype']);
  const wanted = dtype === 'stored' ? dtype : optionalDType('tensor', dtype);
  const node = holdsTensors(data)
    ? nestedNode(data, wanted, float)
    : generators.dataNode('tensor', data, wanted, float);
  return shape === undefined ? node : reshapeTo('tensor', node, shape);
}

export function full(shape: unknown, value: unknown, options: DTypeOptions | undefined, float: DType): Node {
  const lengths = shapeArgument('full', shape);
  return broadcast('full', generators.dataNode('full', value, dtypeOption('full', options), float), lengths);
}

/** A value in the shape of another tensor, and by default in its type. */
export function fullLike(operation: string, x: unknown, value: unknown, options: DTypeOptions | undefined): Node {
  const { shape, dtype } = nodeFrom(operation, x);
  return broadcast(operation, generators.dataNode(operation, value, dtypeOption(operation, options) ?? dtype), shape);
}

/** `given` has the bounds, and then perhaps options. */
export function arange(given: unknown[], float: DType): Node {
  const options = given.length > 3 || isRecord(given.at(-1)) ? (given.pop() as DTypeOptions) : undefined;
  if (given.length > 3) throw new LinfuseError('arange: it takes start, stop, step and options, and no more');
  const dtype = dtypeOption('arange', options);
  if (isLongRange(given, dtype)) return longRange(given as bigint[], dtype);
  const bounds = given.map((bound) => (typeof bound === 'bigint' ? Number(bound) : bound));
  return generators.arange(bounds, dtype, float);
}

/** Complex ends make complex values, in the precision of the type. */
export function linspace(ends: readonly unknown[], count: unknown, endpoint: boolean, dtype: DType): Node {
  if (!ends.some(isComplexRecord)) return generators.linspace(ends[0], ends[1], count, endpoint, dtype);
  const [start, stop] = ends.map((end) => (isComplexRecord(end) ? end : { re: end, im: 0 }));
  return fromParts(
    (['re', 'im'] as const).map((part) => generators.linspace(start[part], stop[part], count, endpoint, partOf(dtype))),
  );
}
