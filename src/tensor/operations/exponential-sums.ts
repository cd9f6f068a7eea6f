// `logSumExp`, `softmax` and `logSoftmax`, shifted by the maximum so that no exponential overflows.
import { apply, convert } from '../../expr/elementwise.ts';
import { constant } from '../../expr/leaves.ts';
import type { Node } from '../../expr/node.ts';
import { detached } from '../../expr/tape.ts';
import { type Reducing, asFloat } from './statistics.ts';

function greatest(values: Node, reducing: Reducing): Node {
  return reducing.count > 0 ? detached(reducing.extreme('max', values)) : constant(0, values.dtype);
}

/** The maximum, or 0 where that is not finite and would turn every difference into NaN. */
function finiteShift(values: Node, reducing: Reducing): Node {
  const largest = greatest(values, reducing);
  return apply('where', apply('isFinite', largest), largest, constant(0, values.dtype));
}

/** The terms that are 1 are counted apart, since adding one of them would round the small terms away. */
function logOfSum(shifted: Node, { sums }: Reducing): Node {
  const { dtype } = shifted;
  const ones = convert(apply('eq', shifted, constant(0, dtype)), dtype);
  const [rest, count] = sums(apply('sub', apply('exp', shifted), ones), ones);
  return apply('log1p', apply('add', rest, apply('sub', count, constant(1, dtype))));
}

export function logSumExpOf(source: Node, reducing: Reducing): Node {
  const values = asFloat(source);
  const shift = finiteShift(values, reducing);
  return apply('add', logOfSum(apply('sub', values, shift), reducing), shift);
}

export function softmaxOver(source: Node, reducing: Reducing): Node {
  const values = asFloat(source);
  const weights = apply('exp', apply('sub', values, greatest(values, reducing)));
  // The sum is at least 1, so its reciprocal is safe, and a product costs less than a quotient.
  return apply('mul', weights, apply('reciprocal', reducing.sums(weights)[0]));
}

export function logSoftmaxOver(source: Node, reducing: Reducing): Node {
  const values = asFloat(source);
  const shifted = apply('sub', values, finiteShift(values, reducing));
  return apply('sub', shifted, logOfSum(shifted, reducing));
}
