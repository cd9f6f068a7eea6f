// Checks of the counts and flags that steer a loop or a branch.
import { isBool } from '../../core/dtype.ts';
import { DTypeError, LinfuseError, ShapeError, describeValue } from '../../core/errors.ts';
import { formatShape } from '../../core/shape.ts';
import type { Node } from '../../expr/node.ts';
import { reshape } from '../../expr/views.ts';
import { nodeFrom } from '../../tensor/operands/operand.ts';

export function countArgument(operation: string, what: string, given: unknown): number {
  if (Number.isInteger(given) && (given as number) >= 0 && (given as number) < 2 ** 31) return given as number;
  throw new LinfuseError(`${operation}: ${what} is a whole number from 0 to 2^31 - 1, not ${describeValue(given)}`);
}

export function flagOf(operation: string, given: unknown): Node {
  const flag = nodeFrom(operation, given);
  if (flag.size !== 1)
    throw new ShapeError(
      `${operation}: the condition is one bool, not ${formatShape(flag.shape)}: reduce it with any or all, or use where`,
    );
  if (!isBool(flag.dtype))
    throw new DTypeError(`${operation}: the condition is bool, not ${flag.dtype}: compare it, as in x.ne(0)`);
  return reshape(flag, []);
}
