// Runs a loop or a branch, by running its plans.
import type { Device } from '../../backends/device.ts';
import { roundTo } from '../../core/dtype.ts';
import { type Control, readsFlag } from '../../scheduler/control/lower.ts';
import type { Slot } from '../../scheduler/terms/term.ts';
import type { Stored } from '../memory/stored.ts';
import { readPart } from '../memory/transfer.ts';
import { activeProfiler } from '../profile.ts';
import { type Executable, executableOf } from './executable.ts';
import type { Values, Workspace } from './workspace.ts';

/** It yields each value that it needs from an asynchronous device. */
export type Running<Result> = Generator<Stored, Result, void>;

/** It takes over a hold on each of its inputs, also when it throws, and gives a hold on each output. */
type Runner = (
  executable: Executable,
  inputs: Values,
  numbers: readonly number[],
  workspace: Workspace,
) => Running<Stored[]>;

function* isTrue(flag: Stored): Running<boolean> {
  if (!flag.readable) yield flag;
  return (flag.host ?? readPart(flag, 0, 1))[0] !== 0;
}

/** Takes over a hold on each of `inputs`, which it removes from the list. Whatever is left there, the caller lets go of. */
export function* runControl(
  control: Control,
  device: Device,
  inputs: Values,
  outer: readonly number[],
  workspace: Workspace,
  run: Runner,
): Running<Values> {
  const { body, plans, outputs } = control;
  const given = control.numbers.map((number) =>
    typeof number === 'number' ? number : roundTo(number.dtype, outer[number.slot]),
  );
  if (body.kind !== 'loop') {
    const flagged = readsFlag(control);
    const plan = plans[!flagged || (yield* isTrue(inputs[0] as Stored)) ? 0 : 1];
    return yield* run(executableOf(plan), inputs.splice(Number(flagged)), given, workspace);
  }

  const { state, length, reverse, conditional } = body;
  const [executable, numbers, carried] = [executableOf(plans[0]), [0, ...given], outputs.length];
  for (let i = state; i < carried; i++) inputs.splice(i, 0, workspace.create(device, outputs[i] as Slot));
  const profiler = activeProfiler();
  const around = profiler?.loop;
  try {
    for (let turn = 0; turn < length; turn++) {
      if (conditional && !(yield* isTrue(inputs[0] as Stored))) break;
      profiler?.beginTurns(control, 1);
      numbers[0] = reverse ? length - 1 - turn : turn;
      // The state is handed from turn to turn with no other holder, so a turn can update it in place.
      const values = inputs.slice();
      for (let i = 0; i < carried; i++) inputs[i] = undefined;
      for (let i = carried; i < inputs.length; i++) inputs[i]?.retain();
      const next = yield* run(executable, values, numbers, workspace);
      for (let i = 0; i < carried; i++) inputs[i] = next[i];
    }
  } finally {
    if (profiler) profiler.loop = around;
  }
  return inputs.splice(0, carried);
}
