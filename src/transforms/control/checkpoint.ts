// Recomputation in the backward pass.
import { refuseSurplus } from '../../core/surplus.ts';
import { isTaping } from '../../expr/tape.ts';
import { checkFunction } from '../../tensor/operands/checks.ts';
import type { Tensor } from '../../tensor/tensor.ts';
import { asWeakAs, callSynchronously, checkedTensors, runOn, traceCall } from '../traced.ts';
import { branch } from './branch.ts';
import { pieces } from './lists.ts';

/**
 * A function that does what `fn` does. Under `grad` it keeps none of its intermediate values, and computes them again in the
 * backward pass, which trades time for memory.
 */
export function checkpoint<Args extends unknown[] = Tensor[], Result = unknown>(
  fn: (...args: Args) => Result,
): (...args: Args) => Result {
  refuseSurplus('checkpoint', arguments, 1);
  checkFunction('checkpoint', fn);
  return function (this: unknown, ...args) {
    if (!isTaping()) return Reflect.apply(fn, this, args) as Result;
    const [traced, result] = traceCall('checkpoint', () => callSynchronously('checkpoint', fn, args, this));
    const [results, faults] = pieces(
      branch('checkpoint', undefined, [() => runOn(traced, []).flat()]),
      traced.results.length,
    );
    return result.rebuilt(
      checkedTensors(
        [traced],
        results.map((node, i) => asWeakAs(node, traced.results[i])),
        faults,
      ),
    ) as Result;
  };
}
