// A loop whose length depends on values.
import { refuseSurplus } from '../../core/surplus.ts';
import { apply } from '../../expr/elementwise.ts';
import { constant } from '../../expr/leaves.ts';
import type { Node } from '../../expr/node.ts';
import { checkFunction, optionsArgument } from '../../tensor/operands/checks.ts';
import type { TensorLike } from '../../tensor/tensor.ts';
import {
  type Traced,
  callSynchronously,
  checkedTensors,
  counterType,
  noFault,
  runOn,
  traceFunction,
} from '../traced.ts';
import type { Returned, Tensors } from '../trees.ts';
import { countArgument, flagOf } from './arguments.ts';
import { pieces, withoutRange } from './lists.ts';
import { loop } from './loop.ts';
import { State } from './state.ts';

/** The options of `whileLoop`. */
export interface WhileOptions {
  /** The loop ends after so many turns at the latest. Reverse mode needs it, and keeps as many states. */
  maxIterations?: number;
}

/**
 * Applies `step` to a state for as long as `condition` holds for it. Both are traced, and the loop runs when its result is read.
 *
 * @example
 * const root = whileLoop((x) => x.square().sub(2).abs().gt(1e-12), (x) => x.add(lf.div(2, x)).div(2), 1);
 */
export function whileLoop<S>(
  condition: (state: Tensors<S>) => TensorLike,
  step: (state: Tensors<S>) => Returned<Tensors<S>>,
  start: S,
  options?: WhileOptions,
): Tensors<S> {
  const name = 'whileLoop';
  refuseSurplus(name, arguments, 4);
  checkFunction(name, condition);
  checkFunction(name, step);
  const { maxIterations = Infinity } = optionsArgument(name, options, ['maxIterations']);
  const length = maxIterations === Infinity ? Infinity : countArgument(name, 'maxIterations', maxIterations);
  const state = new State(name, start);
  const trace = (run: (value: unknown) => Node[]): Traced =>
    traceFunction(name, [counterType, ...state.types], ([, ...own]) => run(state.of(own)), true);
  const turn = state.settle(() => trace((value) => state.nodesOf(callSynchronously(name, step, [value]))));
  const test = trace((value) => [flagOf(name, callSynchronously(name, condition, [value]))]);

  /** A bad index ends the loop, which might else go on for ever. */
  const carried = (number: Node, own: readonly Node[], ofTurn: readonly Node[]): Node[] => {
    const [[holds], ofTest] = runOn(test, [number, ...own]);
    const faults = [...ofTurn, ...ofTest];
    return [
      faults.reduce((goes, fault) => apply('and', goes, apply('eq', fault, noFault())), holds),
      ...own,
      ...faults,
    ];
  };
  const count = state.types.length;
  const first = carried(constant(-1, 'int32'), state.first(), turn.checks.map(noFault));
  const results = loop(
    { name, state: first, rows: [], length, reverse: false, conditional: true },
    (number, [, ...own]) => {
      const [found, faults] = runOn(turn, [number, ...own.slice(0, count)]);
      return carried(number, state.conformed(found), faults);
    },
  );
  const [last, faults] = pieces(withoutRange(results, 0, 1), count);
  return state.of(checkedTensors([turn, test], last, faults)) as never;
}
