// A loop of a known length, which builds nothing for each turn.
import { LinfuseError, ShapeError, describeValue } from '../../core/errors.ts';
import { formatShape } from '../../core/shape.ts';
import { refuseSurplus } from '../../core/surplus.ts';
import { apply } from '../../expr/elementwise.ts';
import type { Node } from '../../expr/node.ts';
import { checkFunction, flagArgument, optionsArgument } from '../../tensor/operands/checks.ts';
import { nodeFrom } from '../../tensor/operands/operand.ts';
import type { Tensor } from '../../tensor/tensor.ts';
import { callSynchronously, checkedTensors, counterType, noFault, runOn, traceFunction } from '../traced.ts';
import { type Flattened, type Returned, type Tensors, flatten, withGaps } from '../trees.ts';
import { countArgument } from './arguments.ts';
import { pieces } from './lists.ts';
import { loop, rowTypeOf } from './loop.ts';
import { State } from './state.ts';

/** The options of `scan`. */
export interface ScanOptions {
  /** The number of turns. It is needed only where there are no rows. */
  length?: number;
  /** Starts at the last row. Each output still has the place of its row. */
  reverse?: boolean;
}

function lengthOf(rows: readonly Node[], { paths }: Flattened, given: number | undefined): number {
  if (given === undefined && rows.length === 0) throw new LinfuseError('scan: with no rows it needs { length }');
  const length = given === undefined ? rows[0].shape[0] : countArgument('scan', 'length', given);
  const misfit = rows.findIndex(({ shape }) => shape.length === 0 || shape[0] !== length);
  if (misfit < 0) return length;
  const what = `the rows${paths[misfit] && ` at ${paths[misfit]}`} are ${formatShape(rows[misfit].shape)}`;
  throw new ShapeError(`scan: ${what}, and need a first axis${length === undefined ? '' : ` of ${length}`}`);
}

const worst = (faults: readonly Node[], more: readonly Node[]): Node[] =>
  faults.map((fault, i) => apply('maximum', fault, more[i]));

/**
 * Takes a state through the rows of a tensor, or of arrays and records of them. `step` gives `[next state, output]`, and the
 * result is `[last state, outputs stacked]`. `step` is traced and not run for each turn, so a long loop costs little.
 *
 * @example
 * const [total, totals] = scan((sum, row) => [sum.add(row), sum.add(row)], 0, [1, 2, 3]);
 */
export function scan<S, Rows, Output>(
  step: (state: Tensors<S>, row: Tensors<Rows>) => readonly [state: Returned<Tensors<S>>, output?: Output],
  start: S,
  rows: Rows,
  options?: ScanOptions,
): [last: Tensors<S>, outputs: Tensors<Output>] {
  refuseSurplus('scan', arguments, 4);
  checkFunction('scan', step);
  const given = optionsArgument('scan', options, ['length', 'reverse']);
  const reverse = flagArgument('scan', 'reverse', given.reverse ?? false);
  const [state, table] = [new State('scan', start), flatten('scan', rows, withGaps)];
  const columns = table.leaves.map((leaf) => nodeFrom('scan', leaf));
  const length = lengthOf(columns, table, given.length);
  const rowTypes = columns.map((column) => ({ ...rowTypeOf(column), weak: column.weak }));
  const count = state.types.length;

  let output!: Flattened;
  const turn = ([, ...parameters]: Tensor[]): Node[] => {
    const [own, row] = pieces(parameters, count);
    const result = callSynchronously('scan', step, [state.of(own), table.rebuilt(row)]);
    if (!Array.isArray(result) || result.length < 1 || result.length > 2)
      throw new LinfuseError(`scan: the function returns [state, output] or [state], not ${describeValue(result)}`);
    output = flatten('scan', result[1] ?? null, withGaps);
    return [...state.nodesOf(result[0]), ...output.leaves.map((leaf) => nodeFrom('scan', leaf))];
  };
  const traced = state.settle(() => traceFunction('scan', [counterType, ...state.types, ...rowTypes], turn, true));

  const first = [...state.first(), ...traced.checks.map(noFault)];
  const results = loop(
    { name: 'scan', state: first, rows: columns, length, reverse, conditional: false },
    (number, carried, row) => {
      const [own, faults] = pieces(carried, count);
      const [found, more] = runOn(traced, [number, ...own, ...row]);
      return [...state.conformed(found), ...worst(faults, more), ...found.slice(count)];
    },
  );
  const [last, faults, stacks] = pieces(results, count, traced.checks.length);
  const [ends, outputs] = pieces(checkedTensors([traced], [...last, ...stacks], faults), count);
  return [state.of(ends), output.rebuilt(outputs)] as never;
}
