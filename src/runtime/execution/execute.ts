// The one executor. It yields each value that it needs from an asynchronous device, and a driver fetches it or gives up.
import { noteFailure } from '../../backends/choice.ts';
import type { Device } from '../../backends/device.ts';
import { createStorage } from '../../core/dtype.ts';
import { type Control, readsFlag } from '../../scheduler/control/lower.ts';
import { type Plan, allSteps } from '../../scheduler/plan.ts';
import type { Step } from '../../scheduler/steps.ts';
import { Stored } from '../memory/stored.ts';
import { mustWait } from '../memory/transfer.ts';
import { passOnHostWork } from '../placement.ts';
import { counters } from '../stats.ts';
import { type Running, runControl } from './control.ts';
import { type Executable, type Stage, executableOf } from './executable.ts';
import { runStage } from './stage.ts';
import { type Donation, type Values, Workspace } from './workspace.ts';

export interface Run {
  readonly plan: Plan;
  readonly inputs: readonly Stored[];
  readonly numbers: readonly number[];
  readonly donations?: readonly Donation[];
}

/** Whether a loop or a branch itself has to wait for a download, though all its inputs are at hand. */
function waitsInside(control: Control, device: Device): boolean {
  const waits = (step: Step): boolean =>
    step.device !== device || (step.control !== undefined && readsFlag(step.control));
  return device.asynchronous && (readsFlag(control) || control.plans.flatMap(allSteps).some(waits));
}

/** Whether a run would have to wait for a download. */
export function needsWaiting(plan: Plan, inputs: readonly Stored[]): boolean {
  const executable = executableOf(plan);
  return (executable.isAsynchronous || !inputs.every(isReadable)) && waitsInSomeStage(executable, inputs);
}

const isReadable = (value: Stored): boolean => value.readable;

function waitsInSomeStage({ stages }: Executable, inputs: readonly Stored[]): boolean {
  const remote = new Map<number, Device>();
  for (let id = 0; id < inputs.length; id++) if (!inputs[id].readable) remote.set(id, inputs[id].copies[0].device);
  for (const { device, control, reads, targets } of stages) {
    if (reads.some(({ id }) => (remote.get(id) ?? device) !== device)) return true;
    if (control && waitsInside(control, device)) return true;
    if (device.asynchronous) for (const { result } of targets) if (result) remote.set(result.id, device);
  }
  return false;
}

/** Starts the launches that a device has held back. Within a loop they are left to gather. */
export function submit(device: Device): void {
  try {
    device.flush?.();
  } catch (error) {
    noteFailure(device, error);
    throw error;
  }
}

/** Gives the plan's outputs, each with a hold that the caller must release. */
export function execute({ plan, inputs, numbers, donations }: Run): Running<Stored[]> {
  for (const value of inputs) value.retain();
  return run(executableOf(plan), inputs.slice(), numbers, new Workspace(donations), inputs);
}

/** As `execute`, for a run that needs no waiting. */
export function executeNow({ plan, inputs, numbers, donations }: Run): Stored[] {
  for (let i = 0; i < inputs.length; i++) inputs[i].retain();
  return runNow(executableOf(plan), inputs.slice(), numbers, new Workspace(donations), inputs);
}

/** As `run`. A generator would cost as much as a small stage, so only a loop or a branch gets one. */
export function runNow(
  executable: Executable,
  values: Values,
  numbers: readonly number[],
  workspace: Workspace,
  given?: readonly Stored[],
): Stored[] {
  const { stages } = executable;
  try {
    for (let next = 0; next < stages.length; next++) {
      const stage = stages[next];
      if (stage.control) withoutWaiting(runControlStage(stage, stage.control, values, numbers, workspace));
      else runStage(stage, values, numbers, workspace);
      endStage(stage, values, workspace);
    }
    return outputsOf(executable, values, given);
  } finally {
    workspace.letGoOfAll(values);
  }
}

function withoutWaiting(running: Running<void>): void {
  if (!running.next().done) running.throw(mustWait());
}

/** `values` starts as the inputs, each with a hold that this takes over. `given` has them too, but not inside a loop or a branch. */
function* run(
  executable: Executable,
  values: Values,
  numbers: readonly number[],
  workspace: Workspace,
  given?: readonly Stored[],
): Running<Stored[]> {
  const { stages } = executable;
  try {
    for (let next = 0; next < stages.length; next++) {
      const stage = stages[next];
      const { device, control, reads } = stage;
      for (let i = 0; i < reads.length; i++) {
        const value = values[reads[i].id] as Stored;
        if (!value.copyOn(device) && !value.readable) yield value;
      }
      if (control) yield* runControlStage(stage, control, values, numbers, workspace);
      else runStage(stage, values, numbers, workspace);
      endStage(stage, values, workspace);
    }
    return outputsOf(executable, values, given);
  } finally {
    workspace.letGoOfAll(values);
  }
}

function endStage({ lastUses }: Stage, values: Values, workspace: Workspace): void {
  for (let i = 0; i < lastUses.length; i++) workspace.letGo(values, lastUses[i].id);
}

function outputsOf({ stages, outputs }: Executable, values: Values, given: readonly Stored[] | undefined): Stored[] {
  if (given) for (let i = 0; i < stages.length; i++) submit(stages[i].device);
  const results = new Array<Stored>(outputs.length);
  for (let i = 0; i < outputs.length; i++) {
    const { id, dtype } = outputs[i];
    (results[i] = values[id] ?? new Stored(dtype, 0, createStorage(dtype, 0))).retain();
  }
  if (given) passOnHostWork(given, results);
  return results;
}

function* runControlStage(
  stage: Stage,
  control: Control,
  values: Values,
  numbers: readonly number[],
  workspace: Workspace,
): Running<void> {
  const inputs = control.inputs.map((slot) => slot && values[slot.id]);
  for (const value of inputs) value?.retain();
  // A state that nothing else needs can then be updated in place from the first turn on.
  for (const { id } of stage.lastUses) workspace.letGo(values, id);
  const outermost = control.body.kind === 'loop' && !workspace.looping;
  if (outermost) workspace.beginLoop(stage.device, false);
  try {
    const outputs = yield* runControl(control, stage.device, inputs, numbers, workspace, run);
    control.outputs.forEach((slot, i) => (slot ? (values[slot.id] = outputs[i]) : workspace.letGo(outputs, i)));
    counters.fallbacks += stage.fallbacks;
  } finally {
    workspace.letGoOfAll(inputs);
    if (outermost) workspace.endLoop();
  }
}
