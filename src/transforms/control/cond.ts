// A branch on a flag that need not be read.
import { broadcastShapes } from '../../core/shape.ts';
import { convert } from '../../expr/elementwise.ts';
import { constant } from '../../expr/leaves.ts';
import type { Node } from '../../expr/node.ts';
import { broadcast } from '../../expr/views.ts';
import { checkFunction } from '../../tensor/operands/checks.ts';
import { commonType, nodeFrom } from '../../tensor/operands/operand.ts';
import { Tensor, type TensorLike } from '../../tensor/tensor.ts';
import { asWeakAs, callSynchronously, checkedTensors, noFault, runOn, traceCall } from '../traced.ts';
import { type Returned, type Tensors, flatten } from '../trees.ts';
import { flagOf } from './arguments.ts';
import { branch } from './branch.ts';
import { pieces } from './lists.ts';

/** The arguments as tensors of the function's own, which it may assign to. What is no tensor or number arrives as it is. */
function copiesOf(operation: string, args: readonly unknown[]): unknown[] {
  return args.map((value) => {
    const { leaves, rebuilt } = flatten(operation, value, { keeps: () => true });
    return rebuilt(leaves.map((leaf) => new Tensor(nodeFrom(operation, leaf))));
  });
}

/**
 * The result of `ifTrue` or of `ifFalse` on the operands, as a `bool` says that need not be read. Both are traced, and only one
 * is computed, so the other raises nothing and gives no gradient. Their results meet as the operands of `where` do.
 */
export function cond<Operands extends unknown[], Result>(
  flag: TensorLike,
  ifTrue: (...operands: { [I in keyof Operands]: Tensors<Operands[I]> }) => Result,
  ifFalse: (...operands: { [I in keyof Operands]: Tensors<Operands[I]> }) => Returned<Tensors<Result>>,
  ...operands: Operands
): Tensors<Result> {
  checkFunction('cond', ifTrue);
  checkFunction('cond', ifFalse);
  const choice = flagOf('cond', flag);
  const callOf = (fn: unknown) => (): unknown => callSynchronously('cond', fn, copiesOf('cond', operands));
  const [yes, result] = traceCall('cond', callOf(ifTrue));
  const [no] = traceCall('cond', callOf(ifFalse), result);
  const types = yes.results.map((one, i) => {
    const sides = [one, no.results[i]].map(({ dtype, weak = false }) => Object.assign(constant(0, dtype), { weak }));
    return {
      shape: broadcastShapes('cond', one.shape, no.results[i].shape),
      dtype: commonType(sides),
      weak: sides.every(({ weak }) => weak),
    };
  });
  const builds = [yes, no].map((side) => (): Node[] => {
    const [found, own] = runOn(side, []);
    const faults = [yes, no].flatMap((other) => (other === side ? own : other.checks.map(noFault)));
    return [...types.map(({ shape, dtype }, i) => broadcast('cond', convert(found[i], dtype), shape)), ...faults];
  });
  const [results, faults] = pieces(branch('cond', choice, builds), types.length);
  return result.rebuilt(
    checkedTensors(
      [yes, no],
      results.map((node, i) => asWeakAs(node, types[i])),
      faults,
    ),
  ) as never;
}
