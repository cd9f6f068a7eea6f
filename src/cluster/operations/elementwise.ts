// Elementwise work, which each rank does on its own part: lazily, and fused as ever.
import { ShapeError } from '../../core/errors.ts';
import { formatShape } from '../../core/shape.ts';
import type { Tensor } from '../../tensor/tensor.ts';
import { type Shard, broadcastPart, isShard, wholeOperand, wholeShape } from '../shard.ts';

// prettier-ignore
export const unaryNames = [
  'neg', 'abs', 'sign', 'square', 'sqrt', 'rsqrt', 'cbrt', 'reciprocal', 'exp', 'exp2', 'expm1', 'log', 'log2', 'log10',
  'log1p', 'sin', 'cos', 'tan', 'asin', 'acos', 'atan', 'sinh', 'cosh', 'tanh', 'asinh', 'acosh', 'atanh', 'erf', 'erfc',
  'floor', 'ceil', 'round', 'trunc', 'sigmoid', 'relu', 'softplus', 'gelu', 'isNaN', 'isFinite', 'not',
  'positive', 'silu', 'isInf', 'signBit', 'bitwiseInvert', 'conj', 'angle',
] as const;
// prettier-ignore
export const binaryNames = [
  'add', 'sub', 'mul', 'div', 'floorDiv', 'mod', 'pow', 'atan2', 'hypot', 'minimum', 'maximum', 'copySign', 'eq', 'ne',
  'lt', 'le', 'gt', 'ge', 'and', 'or', 'xor', 'bitAnd', 'bitOr', 'bitXor', 'shiftLeft', 'shiftRight', 'nextAfter',
  'logAddExp',
] as const;
export const ternaryNames = ['mad', 'where', 'clamp', 'lerp'] as const;
export const assignmentNames = ['assign', 'addAssign', 'subAssign', 'mulAssign', 'divAssign'] as const;

/** A tensor's method by its name, which checks the arguments itself. */
export function callMethod(x: Tensor, name: string, given: readonly unknown[]): Tensor {
  return (x as unknown as Record<string, (...parameters: unknown[]) => Tensor>)[name](...given);
}

/** Calls `compute` with this rank's part of each operand. At least one is a shard. */
export function onOwnParts(
  operation: string,
  operands: readonly unknown[],
  compute: (parts: unknown[]) => Tensor,
): Shard {
  const first = operands.find(isShard) as Shard;
  const { partition } = first;
  const fromEnd = first.local.ndim - first.axis;
  const parts = operands.map((operand, i) => {
    if (typeof operand !== 'object') return operand;
    if (!isShard(operand)) {
      const beside = operation !== 'where' ? operands : i > 0 ? operands.slice(1) : [];
      return broadcastPart(operation, wholeOperand(operation, operand, beside), fromEnd, partition);
    }
    if (operand.local.ndim - operand.axis !== fromEnd) {
      const shapes = `${formatShape(wholeShape(first))} and ${formatShape(wholeShape(operand))}`;
      throw new ShapeError(
        `${operation}: the sharded axes of ${shapes} do not line up: use expandDims or keepDims, or gather() one`,
      );
    }
    partition.checkSame(operation, operand.partition);
    return operand.local;
  });
  const local = compute(parts);
  return { local, axis: local.ndim - fromEnd, partition };
}
