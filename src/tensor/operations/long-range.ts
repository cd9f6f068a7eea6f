// `arange` of bigints, for bounds that a number would round.
import { type DType, isInteger } from '../../core/dtype.ts';
import { ShapeError } from '../../core/errors.ts';
import { checkLimits } from '../../core/shape.ts';
import { apply, convert } from '../../expr/elementwise.ts';
import { indices } from '../../expr/leaves.ts';
import type { Node } from '../../expr/node.ts';
import { doesNotFit, fits } from '../operands/data.ts';
import { dataNode } from './generators.ts';

/** Whether whole bounds with a bigint among them are to make integers. */
export function isLongRange(bounds: readonly unknown[], wanted: DType | undefined): boolean {
  const isBig = (bound: unknown): boolean => typeof bound === 'bigint';
  const areWhole = bounds.every((bound) => isBig(bound) || Number.isInteger(bound) || bound === undefined);
  return bounds.some(isBig) && areWhole && isInteger(wanted ?? 'int64');
}

export function longRange(
  [first = 0, second, third = 1]: readonly (number | bigint | undefined)[],
  wanted?: DType,
): Node {
  const [start, stop, step] = (second === undefined ? [0, first, third] : [first, second, third]).map(BigInt);
  if (step === 0n) throw new ShapeError('arange: step cannot be 0');
  const steps = (stop - start + step - (step > 0n ? 1n : -1n)) / step;
  const [count] = checkLimits('arange', [Math.max(Number(steps), 0)]);
  const dtype = wanted ?? 'int64';
  const outside = [start, start + step * BigInt(count - 1)].find((end) => count > 0 && !fits(end, dtype));
  if (outside !== undefined) throw doesNotFit('arange', outside, dtype);
  // Every element fits, so arithmetic modulo 2^64 gives it.
  const [offset, stride] = [start, step].map((value) => dataNode('arange', BigInt.asIntN(64, value), 'int64'));
  return convert(apply('add', apply('mul', convert(indices(count), 'int64'), stride), offset), dtype);
}
