// Loops and branches whose course the device decides, or which run without building anything for each turn.
import { isBool } from '../../core/dtype.ts';
import { DTypeError, LinfuseError, ShapeError, describeValue } from '../../core/errors.ts';
import { broadcastShapes, formatShape } from '../../core/shape.ts';
import { refuseSurplus } from '../../core/surplus.ts';
import { apply, convert } from '../../expr/elementwise.ts';
import { constant } from '../../expr/leaves.ts';
import type { Node } from '../../expr/node.ts';
import { isTaping } from '../../expr/tape.ts';
import { broadcast, reshape } from '../../expr/views.ts';
import { checkFunction, flagArgument, optionsArgument } from '../../tensor/operands/checks.ts';
import { commonType, nodeFrom } from '../../tensor/operands/operand.ts';
import { Tensor, type TensorLike } from '../../tensor/tensor.ts';
import { type Traced, callSynchronously, checkedTensors, runOn, traceFunction } from '../traced.ts';
import { type AsTensors, type Flattened, flatten, leavesLike } from '../trees.ts';
import { branch } from './branch.ts';
import { loop, pieces, rowTypeOf } from './loop.ts';
import { State } from './state.ts';

/** The options of `scan`. */
export interface ScanOptions {
  /** The number of turns. It is needed only where there are no rows. */
  length?: number;
  /** Starts at the last row. Each output still has the place of its row. */
  reverse?: boolean;
}

/** The options of `whileLoop`. */
export interface WhileOptions {
  /** The loop ends after so many turns at the latest. Reverse mode needs it, and keeps as many states. */
  maxIterations?: number;
}

/** What a function may return for a `T`: plain numbers and arrays serve for its tensors. */
export type Returned<T> = T extends Tensor ? TensorLike : { [Key in keyof T]: Returned<T[Key]> };

/** `T` with tensors of any type. */
export type Tensors<T> = AsTensors<T> extends infer Own ? (Own extends Tensor ? Tensor : { [Key in keyof Own]: Tensors<Own[Key]> }) : never;

const turnType = { shape: [], dtype: 'int32' } as const;
const noFault = (): Node => constant(0, 'uint32');
const nothing: Flattened = { leaves: [], paths: [], rebuilt: () => null };

const flattenAny = (operation: string, value: unknown): Flattened =>
  value === null || value === undefined ? nothing : flatten(operation, value);

function countArgument(operation: string, what: string, given: unknown): number {
  if (Number.isInteger(given) && (given as number) >= 0 && (given as number) < 2 ** 31) return given as number;
  throw new LinfuseError(`${operation}: ${what} is a whole number from 0 to 2^31 - 1, not ${describeValue(given)}`);
}

function flagOf(operation: string, given: unknown): Node {
  const flag = nodeFrom(operation, given);
  if (flag.size !== 1)
    throw new ShapeError(`${operation}: the condition is one bool, not ${formatShape(flag.shape)}: reduce it with any or all, or use where`);
  if (!isBool(flag.dtype)) throw new DTypeError(`${operation}: the condition is bool, not ${flag.dtype}: compare it, as in x.ne(0)`);
  return reshape(flag, []);
}

function lengthOf(rows: readonly Node[], { paths }: Flattened, given: number | undefined): number {
  if (given === undefined && rows.length === 0) throw new LinfuseError('scan: with no rows it needs { length }');
  const length = given === undefined ? rows[0].shape[0] : countArgument('scan', 'length', given);
  const misfit = rows.findIndex(({ shape }) => shape.length === 0 || shape[0] !== length);
  if (misfit < 0) return length;
  const what = `the rows${paths[misfit] && ` at ${paths[misfit]}`} are ${formatShape(rows[misfit].shape)}`;
  throw new ShapeError(`scan: ${what}, and need a first axis${length === undefined ? '' : ` of ${length}`}`);
}

const worst = (faults: readonly Node[], more: readonly Node[]): Node[] => faults.map((fault, i) => apply('maximum', fault, more[i]));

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
  const [state, table] = [new State('scan', start), flattenAny('scan', rows)];
  const columns = table.leaves.map((leaf) => nodeFrom('scan', leaf));
  const length = lengthOf(columns, table, given.length);
  const rowTypes = columns.map((column) => ({ ...rowTypeOf(column), weak: column.weak }));
  const count = state.types.length;

  let output = nothing;
  const turn = ([, ...parameters]: Tensor[]): Node[] => {
    const [own, row] = pieces(parameters, count);
    const result = callSynchronously('scan', step, [state.of(own), table.rebuilt(row)]);
    if (!Array.isArray(result) || result.length < 1 || result.length > 2)
      throw new LinfuseError(`scan: the function returns [state, output] or [state], not ${describeValue(result)}`);
    output = flattenAny('scan', result[1]);
    return [...state.nodesOf(result[0]), ...output.leaves.map((leaf) => nodeFrom('scan', leaf))];
  };
  const traced = state.settle(() => traceFunction('scan', [turnType, ...state.types, ...rowTypes], turn, true));

  const first = [...state.first(), ...traced.checks.map(noFault)];
  const results = loop({ name: 'scan', state: first, rows: columns, length, reverse, conditional: false }, (number, carried, row) => {
    const [own, faults] = pieces(carried, count);
    const [found, more] = runOn(traced, [number, ...own, ...row]);
    return [...state.conformed(found), ...worst(faults, more), ...found.slice(count)];
  });
  const [last, faults, stacks] = pieces(results, count, traced.checks.length);
  const [ends, outputs] = pieces(checkedTensors([traced], [...last, ...stacks], faults), count);
  return [state.of(ends), output.rebuilt(outputs)] as never;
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
    traceFunction(name, [turnType, ...state.types], ([, ...own]) => run(state.of(own)), true);
  const turn = state.settle(() => trace((value) => state.nodesOf(callSynchronously(name, step, [value]))));
  const test = trace((value) => [flagOf(name, callSynchronously(name, condition, [value]))]);

  /** A bad index ends the loop, which might else go on for ever. */
  const carried = (number: Node, own: readonly Node[], ofTurn: readonly Node[]): Node[] => {
    const [[holds], ofTest] = runOn(test, [number, ...own]);
    const faults = [...ofTurn, ...ofTest];
    return [faults.reduce((goes, fault) => apply('and', goes, apply('eq', fault, noFault())), holds), ...own, ...faults];
  };
  const count = state.types.length;
  const first = carried(constant(-1, 'int32'), state.first(), turn.checks.map(noFault));
  const [, ...results] = loop({ name, state: first, rows: [], length, reverse: false, conditional: true }, (number, [, ...own]) => {
    const [found, faults] = runOn(turn, [number, ...own.slice(0, count)]);
    return carried(number, state.conformed(found), faults);
  });
  const [last, faults] = pieces(results, count);
  return state.of(checkedTensors([turn, test], last, faults)) as never;
}

/** A function with no parameters of its own, and the arrays and records of its result, which mirror `model` if there is one. */
function traceCall(operation: string, call: () => unknown, model?: Flattened): [Traced, Flattened] {
  let result = model ?? nothing;
  const traced = traceFunction(operation, [], () => {
    const value = call();
    const leaves = model ? leavesLike(operation, 'the second result', value, model) : (result = flatten(operation, value)).leaves;
    return leaves.map((leaf) => nodeFrom(operation, leaf));
  });
  return [traced, result];
}

/** The arguments as tensors of the function's own, which it may assign to. */
function copiesOf(operation: string, args: readonly unknown[]): unknown[] {
  return args.map((value) => {
    const { leaves, rebuilt } = flatten(operation, value);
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
    return { shape: broadcastShapes('cond', one.shape, no.results[i].shape), dtype: commonType(sides), weak: sides.every(({ weak }) => weak) };
  });
  const builds = [yes, no].map((side) => (): Node[] => {
    const [found, own] = runOn(side, []);
    const faults = [yes, no].flatMap((other) => (other === side ? own : other.checks.map(noFault)));
    return [...types.map(({ shape, dtype }, i) => broadcast('cond', convert(found[i], dtype), shape)), ...faults];
  });
  const [results, faults] = pieces(branch('cond', choice, builds), types.length);
  results.forEach((node, i) => (node.weak = types[i].weak));
  return result.rebuilt(checkedTensors([yes, no], results, faults)) as never;
}

/**
 * A function that does what `fn` does. Under `grad` it keeps none of its intermediate values, and computes them again in the
 * backward pass, which trades time for memory.
 */
export function checkpoint<Args extends unknown[], Result>(fn: (...args: Args) => Result): (...args: Args) => Result {
  refuseSurplus('checkpoint', arguments, 1);
  checkFunction('checkpoint', fn);
  return function (this: unknown, ...args) {
    if (!isTaping()) return Reflect.apply(fn, this, args) as Result;
    const [traced, result] = traceCall('checkpoint', () => callSynchronously('checkpoint', fn, args, this));
    const [results, faults] = pieces(branch('checkpoint', undefined, [() => runOn(traced, []).flat()]), traced.results.length);
    results.forEach((node, i) => (node.weak = traced.results[i].weak ?? false));
    return result.rebuilt(checkedTensors([traced], results, faults)) as Result;
  };
}
