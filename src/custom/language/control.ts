// Branches, loops, functions and barriers of a user's kernel.
import { DTypeError, describeValue } from '../../core/errors.ts';
import { refuseSurplusInMethods } from '../../core/surplus.ts';
import type { Scope, Variable } from '../../kernel/builder.ts';
import type { Value } from '../../kernel/value.ts';
import { runSynchronously } from '../../tensor/operands/checks.ts';
import { type Quantity, componentsOf, matching, quantityOf, rebuilt } from './compound.ts';
import { anyInteger, indexType, spanning } from './intervals.ts';
import type { Tracing } from './tracing.ts';
import { type KernelOperand, KernelValue, describeOperand, typedValue, valueOf } from './value.ts';

type Bound = KernelOperand<'int32'>;
type LoopBody = (counter: KernelValue<'int32'>) => void;

/** A call of a function, which is written in place inside a loop of one turn, so that a `break` can leave it. */
interface Call {
  /** The block around that loop. */
  readonly scope: Scope;
  readonly returned: Variable;
  returns: number;
  /** Null once it has returned nothing. */
  result?: { readonly model: Quantity; readonly slots: readonly Variable[] } | null;
  /** Plain numbers that it returned before the type was known: each is set by a function. */
  readonly early: ((slot: Variable, model: Quantity) => void)[];
}

const fences: readonly unknown[] = ['local', 'global', 'both'];
const maxCallDepth = 32;

export class KernelControl {
  static {
    refuseSurplusInMethods(this.prototype, { for: Infinity, barrier: 1, block: 3, leave: 3 });
  }

  protected readonly tracing: Tracing;
  /** Open loops of the innermost function, or of the kernel. */
  private loops = 0;
  private readonly calls: Call[] = [];

  /** @internal */
  constructor(tracing: Tracing) {
    this.tracing = tracing;
  }

  /** Runs `then` in the items where the condition holds, and `otherwise` in the rest. `.else(otherwise)` does the same. */
  if(condition: KernelValue<'bool'>, then: () => void, otherwise?: () => void): { else(otherwise: () => void): void } {
    const { tracing } = this;
    const { k, region } = tracing;
    const value = this.condition('k.if', condition);
    k.if(value, () => this.block('k.if', then));
    const other = (body: () => void): void => {
      tracing.enter('else', region);
      k.if(value.not(), () => this.block('else', body));
    };
    if (otherwise !== undefined) other(otherwise);
    return { else: other };
  }

  /** A loop on the device, from `start` (or 0) up to but not including `end`. A negative step counts down. */
  for(end: Bound, body: LoopBody): void;
  for(start: Bound, end: Bound, body: LoopBody): void;
  for(start: Bound, end: Bound, step: Bound, body: LoopBody): void;
  for(...given: unknown[]): void {
    const { tracing } = this;
    const bounds = given.slice(0, -1);
    if (bounds.length < 1 || bounds.length > 3)
      throw tracing.error('k.for takes a start, an end, perhaps a step, and a function');
    const all = [...(bounds.length === 1 ? [0] : []), ...bounds, 1].slice(0, 3);
    let [start, end, step] = all.map((bound) => typedValue(tracing, 'k.for', bound, 'int32'));
    if (step.value.known === 0) throw tracing.error('k.for: a step of 0 would never end');
    // The IR's loops count upwards, so one that counts down runs over the negated values.
    let oriented = (value: KernelValue<'int32'>): KernelValue<'int32'> => value;
    if (step.value.known !== undefined && step.value.known < 0) {
      oriented = (value) => value.neg();
      [start, end, step] = [start.neg(), end.neg(), typedValue(tracing, 'k.for', -step.interval[0], 'int32')];
    } else if (step.interval[0] < 0) {
      const sign = step.sign();
      oriented = (value) => value.mul(sign);
      [start, end, step] = [oriented(start), oriented(end), step.abs().maximum(1)];
    } else if (step.interval[0] < 1) [end, step] = [step.gt(0).where(end, start), step.maximum(1)];
    const [low, high] = [start.interval[0], end.interval[1] - 1];
    const interval = high + step.interval[1] <= anyInteger[1] ? spanning(low, Math.max(low, high)) : anyInteger;
    this.loop(() =>
      tracing.k.for(start.value, end.value, step.value, (value) =>
        this.block('k.for', given.at(-1), () => {
          const counter = new KernelValue(tracing, indexType, value, interval);
          return [oriented(counter)];
        }),
      ),
    );
  }

  /** A loop on the device. The condition is a function, since it is computed again before each turn. */
  while(condition: () => KernelValue<'bool'>, body: () => void): void {
    const { tracing } = this;
    if (typeof condition !== 'function') {
      throw tracing.error(
        'k.while takes its condition as a function, () => i.get().lt(n), so that each turn computes it again',
      );
    }
    const test = (): Value => {
      const given: unknown = condition();
      return given === true ? valueOf(tracing, 'k.while', given, 'bool') : this.condition('k.while', given);
    };
    this.loop(() => tracing.inRegion(() => tracing.k.while(test, () => this.block('k.while', body))));
  }

  /** Leaves the innermost `k.for` or `k.while`. */
  break(): void {
    this.tracing.enter('k.break');
    if (this.loops === 0) throw this.tracing.error('k.break is outside any k.for or k.while');
    this.tracing.k.break();
  }

  /** Leaves the innermost `k.function`, with a value if it gives one. Outside any, it ends the item's work. */
  return(value?: Quantity | number | bigint | boolean): void {
    const { tracing } = this;
    const call = this.calls.at(-1);
    tracing.enter('k.return');
    if (call) return this.leave(call, value);
    if (value !== undefined)
      throw tracing.error('k.return takes a value only in a k.function: write results to an output');
    tracing.mayHaveReturned = true;
    tracing.k.return();
  }

  /** A function that `k.return` can leave early. Without that need, a plain JavaScript function does as well. */
  function<Parameters extends unknown[], Result extends Quantity | number | void>(
    body: (...parameters: Parameters) => Result,
  ): (...parameters: Parameters) => Result extends number ? KernelValue : Result {
    this.checkBlock('k.function', body);
    return (...parameters) => this.call(() => body(...parameters)) as Result extends number ? KernelValue : Result;
  }

  /**
   * Waits for every item of the group, and shows each what the others wrote: to local arrays (the default), to outputs
   * (`'global'`), or to both. All items of a group must reach it.
   */
  barrier(fence: 'local' | 'global' | 'both' = 'local'): void {
    const { tracing } = this;
    tracing.enter('k.barrier');
    if (!fences.includes(fence))
      throw tracing.error(`k.barrier takes 'local', 'global' or 'both', not ${describeValue(fence)}`);
    const message =
      `not every item of a group reaches barrier number ${tracing.barriers.length + 1}: a k.if, loop, k.break or ` +
      'k.return before it depends on the item: keep the barrier outside, and guard only the reads and writes';
    tracing.barriers.push(tracing.error(message));
    tracing.k.barrier(fence);
  }

  /** Says that a condition is meant to go unused, which is otherwise taken for a JavaScript `if` on it. */
  unused(condition: KernelValue<'bool'>): void {
    this.condition('k.unused', condition);
  }

  private condition(operation: string, given: unknown): Value {
    if (given instanceof KernelValue) return valueOf(this.tracing, operation, given, 'bool');
    const hint = typeof given === 'boolean' ? ': compare with eq and lt, not with === and <' : '';
    throw this.tracing.error(
      `${operation} needs a condition of the device and got ${describeOperand(given)}${hint}`,
      DTypeError,
    );
  }

  private checkBlock(operation: string, body: unknown): void {
    if (typeof body !== 'function')
      throw this.tracing.error(`${operation} takes a function for its block, not ${describeOperand(body)}`);
  }

  private block(operation: string, body: unknown, parameters: () => unknown[] = () => []): void {
    this.checkBlock(operation, body);
    const run = body as (...parameters: unknown[]) => unknown;
    this.tracing.inRegion(() =>
      runSynchronously(`${this.tracing.name}: ${operation}`, run, () => run(...parameters())),
    );
  }

  private loop(write: () => void): void {
    const { k } = this.tracing;
    const call = this.calls.at(-1);
    const before = call?.returns;
    this.loops++;
    write();
    this.loops--;
    if (call && call.returns !== before) k.if(call.returned.get(), () => k.break());
  }

  private call(body: () => unknown): Quantity | undefined {
    const { tracing, calls, loops } = this;
    const { k } = tracing;
    tracing.enter('k.function');
    if (calls.length >= maxCallDepth)
      throw tracing.error('a k.function calls itself, and a device has no stack: use a loop and k.private');
    const call: Call = { scope: k.scope, returned: k.variable(k.literal('bool', 0)), returns: 0, early: [] };
    calls.push(call);
    this.loops = 0;
    k.loop(() => this.block('k.function', () => this.leave(call, body(), true)));
    this.loops = loops;
    calls.pop();
    if (!call.result) return undefined;
    const { model, slots } = call.result;
    return rebuilt(
      tracing,
      'k.function',
      model,
      slots.map((slot) => slot.get()),
    );
  }

  /** The first value that has a type gives the function its own. If there is none, the `last` number does. */
  private leave(call: Call, given: unknown, last: boolean = false): void {
    const { tracing } = this;
    const { k } = tracing;
    const gaveValue = call.returns > 0 && call.result !== null;
    if (call.returns > 0 && gaveValue !== (given !== undefined)) {
      throw tracing.error('a k.function returns a value in one place and none in another: end it with `return value`');
    }
    call.returns++;
    call.returned.set(1);
    if (given === undefined) call.result = null;
    else if (!call.result && (typeof given === 'number' || typeof given === 'bigint') && !last) {
      const { scope } = k;
      k.break();
      const exit = scope.statements.at(-1)!;
      call.early.push((slot, model) => {
        const [{ value }] = matching(tracing, 'k.return', model, given);
        const rest = scope.statements.splice(scope.statements.indexOf(exit));
        k.within(scope, () => slot.set(value));
        scope.statements.push(...rest);
      });
      return;
    } else {
      call.result ??= this.declareResult(call, quantityOf(tracing, 'k.return', given));
      const { model, slots } = call.result;
      matching(tracing, 'k.return', model, given).forEach((part, i) => slots[i].set(part.value));
    }
    k.break();
  }

  private declareResult({ scope, early }: Call, model: Quantity): NonNullable<Call['result']> {
    const { k } = this.tracing;
    const slots = k.within(scope, () => componentsOf(model).map(({ dtype }) => k.variable(k.literal(dtype, 0))));
    for (const set of early) set(slots[0], model);
    return { model, slots };
  }
}
