// Arguments that several operations read in the same way.
import { type DType, checkReal, computeTypeOf, inexactOf, isComplex, isInexact, partOf } from '../../core/dtype.ts';
import { convert, inPrecisionOf } from '../../expr/elementwise.ts';
import { constant } from '../../expr/leaves.ts';
import type { Node } from '../../expr/node.ts';
import { optionsArgument } from '../operands/checks.ts';
import { type Operand, commonType, isNode, nodeIn, weakLike } from '../operands/operand.ts';
import { isRecord } from '../operands/structure.ts';

/** Reads `(value?, options?)` or `(options)`, where the first of the `known` options may come by position. */
export function optionsAfter<Options extends object>(
  operation: string,
  [first, second]: readonly unknown[],
  known: readonly (keyof Options & string)[],
): Partial<Options> {
  if (first === undefined || (isRecord(first) && second === undefined)) {
    return optionsArgument(operation, (first ?? second) as Options | undefined, known);
  }
  return { ...optionsArgument(operation, second as Options | undefined, known.slice(1)), [known[0]]: first };
}

/** How a computation of several steps treats the operands of one result. */
export interface Precision {
  /** The float or complex type of the steps. */
  readonly working: DType;
  /** An operand in that precision. A real one stays real. */
  take(operand: Operand): Node;
  /** Gives the result its type, so that a half float is rounded once. */
  restore(result: Node): Node;
}

export function precisionFor(operation: string, operands: readonly Operand[]): Precision {
  const dtype = inexactOf(commonType(operands));
  const working = computeTypeOf(dtype);
  return {
    working,
    take: (operand) =>
      inPrecisionOf(
        nodeIn(operation, operand, isNode(operand) && isComplex(operand.dtype) ? working : partOf(working)),
        working,
      ),
    restore: (result) => weakLike(convert(result, dtype), operands),
  };
}

/** Coordinates that are integers or plain numbers keep all their digits, which timestamps need. */
export function precisionOfPlaces(operation: string, operands: readonly Operand[]): Precision {
  const floats = operands.filter(isTypedFloat);
  for (const { dtype } of floats) checkReal(operation, dtype);
  return precisionFor(operation, floats.length > 0 ? floats : [constant(0, 'float64')]);
}

export function isTypedFloat(operand: Operand): operand is Node {
  return isNode(operand) && isInexact(operand.dtype);
}
