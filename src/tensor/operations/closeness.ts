// Comparing tensors, within a tolerance or as wholes.
import { LinfuseError } from '../../core/errors.ts';
import { sameShape } from '../../core/shape.ts';
import { partOf } from '../../core/dtype.ts';
import { apply } from '../../expr/elementwise.ts';
import { constant } from '../../expr/leaves.ts';
import type { Node } from '../../expr/node.ts';
import { reduce } from '../../expr/reductions.ts';
import { reshape } from '../../expr/views.ts';
import { flagArgument, optionsArgument } from '../operands/checks.ts';
import { hostNumberArgument, isHostNumber, operandOf } from '../operands/operand.ts';
import { derive, numberNode } from '../operands/trace.ts';
import { precisionFor } from './arguments.ts';
import { commonShape } from './axes.ts';
import { elementwise } from './elementwise.ts';

/** The options of `arrayEqual`. */
export interface EqualOptions {
  /** Whether NaN matches NaN, which it does not by default. */
  equalNaN?: boolean;
}

/** The options of `isClose` and `allClose`. */
export interface CloseOptions extends EqualOptions {
  /** The tolerance relative to the second operand, 1e-5 by default. */
  rtol?: number;
  /** The absolute tolerance, 1e-8 by default. It decides for values near 0. */
  atol?: number;
}

export function everywhere(mask: Node): Node {
  return reshape(reduce('all', mask, [...mask.shape.keys()]), []);
}

export function isClose(operation: string, left: unknown, right: unknown, options?: CloseOptions): Node {
  const { rtol = 1e-5, atol = 1e-8, equalNaN } = optionsArgument(operation, options, ['rtol', 'atol', 'equalNaN']);
  const operands = [left, right].map((given) => operandOf(operation, given));
  const { take, working } = precisionFor(operation, operands);
  const [a, b] = operands.map(take);
  commonShape(operation, [a.shape, b.shape]);
  const [relative, absolute] = Object.entries({ rtol, atol }).map(([name, given]) => {
    const checked = (value: number): number => {
      if (value >= 0) return value;
      throw new LinfuseError(`${operation}: ${name} is a number from 0 up, not ${value}`);
    };
    return numberNode(derive([hostNumberArgument(operation, name, given)], checked), partOf(working));
  });
  const distance = apply('abs', apply('sub', a, b));
  const within = apply('le', distance, apply('add', absolute, apply('mul', relative, apply('abs', b))));
  const matches = apply('or', apply('and', within, apply('isFinite', b)), apply('eq', a, b));
  if (!flagArgument(operation, 'equalNaN', equalNaN ?? false)) return matches;
  return apply('or', matches, apply('and', apply('isNaN', a), apply('isNaN', b)));
}

export function arrayEqual(left: unknown, right: unknown, options?: EqualOptions): Node {
  const { equalNaN = false } = optionsArgument('arrayEqual', options, ['equalNaN']);
  const matchesNaN = flagArgument('arrayEqual', 'equalNaN', equalNaN);
  const operands = [left, right].map((given) => operandOf('arrayEqual', given));
  const [a, b] = operands.map((operand) => (isHostNumber(operand) ? [] : operand.shape));
  if (!sameShape(a, b)) return constant(0, 'bool');
  const matches = elementwise('eq', left, right);
  if (!matchesNaN) return everywhere(matches);
  return everywhere(apply('or', matches, apply('and', elementwise('isNaN', left), elementwise('isNaN', right))));
}
