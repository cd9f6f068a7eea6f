// What a call of a user's kernel or program passes, in the type that was declared for it.
import { type DType, isInexact, isInteger } from '../core/dtype.ts';
import { DTypeError } from '../core/errors.ts';
import type { Node } from '../expr/node.ts';
import { arrayNode, castData, isTypedArray, readData } from '../tensor/operands/data.ts';
import { isFraction, isNode, nodeIn, operandOf, someValue, storableNode } from '../tensor/operands/operand.ts';

/** A tensor converts as in an assignment. A typed array does so on the host, so that the device gets only the declared type. */
export function inputNode(operation: string, given: unknown, dtype: DType): Node {
  const array = isTypedArray(given) ? readData(operation, given) : undefined;
  if (array && (isInexact(dtype) || (isInteger(dtype) && isInteger(array.stored!))))
    return arrayNode(castData(operation, array, dtype));
  const operand = operandOf(operation, given);
  if (isNode(operand)) return storableNode(operation, given, dtype);
  if (!isInexact(dtype) && someValue(operand, isFraction))
    throw new DTypeError(`${operation} is declared ${dtype} and got a number that is not whole`);
  return nodeIn(operation, operand, dtype);
}
