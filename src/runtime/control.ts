// Runs a loop or a branch, by running its plans.
import type { Device } from '../backends/device.ts';
import { roundTo } from '../core/dtype.ts';
import { heapOf } from './memory/heap.ts';
import { Stored } from './memory/stored.ts';
import { readPart } from './memory/transfer.ts';
import type { Plan } from '../scheduler/plan.ts';
import type { LoopBody } from '../scheduler/primitives/body.ts';
import type { Slot } from '../scheduler/terms/term.ts';
import { type Control, readsFlag } from '../scheduler/control/lower.ts';

export type Values = (Stored | undefined)[];

/** It yields each value that it needs from an asynchronous device. */
export type Running<Result> = Generator<Stored, Result, void>;

/** It takes over a hold on each of its inputs, also when it throws, and gives a hold on each output. */
type RunPlan = (plan: Plan, inputs: Values, numbers: readonly number[]) => Running<Stored[]>;

function* isTrue(flag: Stored): Running<boolean> {
  if (!flag.readable) yield flag;
  return (flag.host ?? readPart(flag, 0, 1))[0] !== 0;
}

function held(values: Values): Values {
  for (const value of values) value?.retain();
  return values;
}

/** Takes over a hold on each of `inputs`, which it removes from the list. Whatever is left there, the caller lets go of. */
export function* runControl(
  control: Control,
  device: Device,
  inputs: Values,
  outer: readonly number[],
  run: RunPlan,
): Running<Values> {
  const { body, plans } = control;
  const numbers = control.numbers.map((number) => (typeof number === 'number' ? number : roundTo(number.dtype, outer[number.slot])));
  if (body.kind === 'loop') return yield* runLoop(control, body, device, inputs, [0, ...numbers], run);
  if (!readsFlag(control)) return yield* run(plans[0], inputs.splice(0), numbers);
  const plan = plans[(yield* isTrue(inputs[0] as Stored)) ? 0 : 1];
  return yield* run(plan, inputs.splice(1), numbers);
}

/** The state is handed from turn to turn with no other holder, so a turn can update it in place. */
function* runLoop(
  { plans: [plan], outputs }: Control,
  { state, length, reverse, conditional }: LoopBody,
  device: Device,
  inputs: Values,
  numbers: number[],
  run: RunPlan,
): Running<Values> {
  const carried = outputs.length;
  for (const { dtype, size } of outputs.slice(state).toReversed() as Slot[]) {
    const stack = new Stored(dtype, size);
    inputs.splice(state, 0, ...held([stack]));
    heapOf(device).place(stack);
  }
  const fixed = inputs.slice(carried);
  for (let turn = 0; turn < length; turn++) {
    if (conditional && !(yield* isTrue(inputs[0] as Stored))) break;
    numbers[0] = reverse ? length - 1 - turn : turn;
    inputs.unshift(...(yield* run(plan, [...inputs.splice(0, carried), ...held(fixed)], numbers)));
  }
  return inputs.splice(0, carried);
}
