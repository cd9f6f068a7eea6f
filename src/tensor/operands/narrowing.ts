// Integers that are stored in a narrower type. One that does not fit raises, as an index out of range does.
import { type DType, isInteger, isLong, rangeOf } from '../../core/dtype.ts';
import { boundsOf, liesIn } from '../../expr/bounds.ts';
import { apply, convert } from '../../expr/elementwise.ts';
import { indexCheck, withChecks } from '../../expr/index-checks.ts';
import { constant, constantOf } from '../../expr/leaves.ts';
import type { Node } from '../../expr/node.ts';
import { reduce } from '../../expr/reductions.ts';
import { reshape } from '../../expr/views.ts';
import { boundsOnHost } from '../../runtime/index.ts';
import { doesNotFit } from './data.ts';

/** Values in a type of their kind, or of a higher one. */
export function narrowed(operation: string, values: Node, dtype: DType): Node {
  const result = convert(values, dtype);
  if (!isInteger(dtype) || values.size === 0 || liesIn(rangeOf(values.dtype), dtype)) return result;
  const bounds = boundsOf(values, boundsOnHost);
  if (liesIn(bounds, dtype)) return result;
  const known = constantOf(values);
  if (known !== undefined && !isLong(dtype)) throw doesNotFit(operation, known, dtype);
  const isNegative = (node: Node): Node => apply('lt', node, constant(0, node.dtype));
  const changed = apply('ne', convert(result, values.dtype), values);
  const lost = apply('or', changed, apply('xor', isNegative(values), isNegative(result)));
  const fault = convert(reshape(reduce('any', lost, [...values.shape.keys()]), []), 'uint32');
  const about = { operation, range: dtype, signed: false, narrows: true };
  return withChecks(result, [indexCheck(about, withChecks(fault, []))]);
}
