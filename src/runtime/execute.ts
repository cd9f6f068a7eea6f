// The one executor. It yields each value that it needs from an asynchronous device, and a driver fetches it or gives up.
import { noteFailure } from '../backends/choice.ts';
import { LostWorker } from '../backends/cpu/threads.ts';
import { type Device, isCpu } from '../backends/device.ts';
import { createStorage } from '../core/dtype.ts';
import { type Stage, stagesOf } from './bundle.ts';
import { type Control, readsFlag } from '../scheduler/control/lower.ts';
import { type Running, type Values, runControl } from './control.ts';
import { heapOf, touch } from './memory/heap.ts';
import { type Copy, Stored } from './memory/stored.ts';
import { readPart, upload } from './memory/transfer.ts';
import { holdWeakly } from './memory/weak-holds.ts';
import { passOnHostWork } from './placement.ts';
import { type Plan, allSteps } from '../scheduler/plan.ts';
import { programFor } from './programs.ts';
import { smallBytes } from './small-runs.ts';
import { startLaunch } from './start.ts';
import { counters } from './stats.ts';
import type { Step } from '../scheduler/steps.ts';
import type { Launch } from '../scheduler/templates/launch.ts';
import type { Slot } from '../scheduler/terms/term.ts';

export interface Run {
  readonly plan: Plan;
  readonly inputs: readonly Stored[];
  readonly numbers: readonly number[];
  /** An input whose one node will not need it after this run, so that an update may overwrite it. */
  readonly expendable?: Stored;
}

/** Whether a loop or a branch itself has to wait for a download, though all its inputs are at hand. */
function waitsInside(control: Control, device: Device): boolean {
  const waits = (step: Step): boolean => step.device !== device || (step.control !== undefined && readsFlag(step.control));
  return device.asynchronous && (readsFlag(control) || control.plans.flatMap(allSteps).some(waits));
}

/** Whether a run would have to wait for a download. */
export function needsWaiting({ plan, inputs }: Run): boolean {
  let remote: Map<number, Device> | undefined;
  const note = (id: number, device: Device): void => void (remote ??= new Map()).set(id, device);
  inputs.forEach((value, id) => value.readable || note(id, value.copies[0].device));
  for (const { device, control, reads, writes } of stagesOf(plan)) {
    if (remote && reads.some(({ id }) => (remote?.get(id) ?? device) !== device)) return true;
    if (control && waitsInside(control, device)) return true;
    if (device.asynchronous) for (const { id } of writes) note(id, device);
  }
  return false;
}

/** Gives the plan's outputs, each with a hold that the caller must release. */
export function* execute({ plan, inputs, numbers, expendable }: Run): Running<Stored[]> {
  for (const value of inputs) value.retain();
  const outputs = yield* runPlan(plan, [...inputs], numbers, expendable);
  passOnHostWork(inputs, outputs);
  return outputs;
}

/** `values` starts as the inputs, each with a hold that this takes over. */
function* runPlan(plan: Plan, values: Values, numbers: readonly number[], expendable?: Stored): Running<Stored[]> {
  try {
    for (const step of stagesOf(plan)) {
      for (const { id } of step.reads) {
        const value = values[id] as Stored;
        if (!value.readable && !value.copyOn(step.device)) yield value;
      }
      if (step.control) yield* runControlStep(step, step.control, values, numbers);
      else runStep(step, values, numbers, expendable);
      for (const { id } of step.lastUses) letGo(values, id);
    }
    const outputs = plan.outputs.map(({ id, dtype }) => values[id] ?? new Stored(dtype, 0, createStorage(dtype, 0)));
    for (const value of outputs) value.retain();
    return outputs;
  } finally {
    for (let id = 0; id < values.length; id++) letGo(values, id);
  }
}

function* runControlStep(step: Stage, control: Control, values: Values, numbers: readonly number[]): Running<void> {
  const inputs = control.inputs.map((slot) => slot && values[slot.id]);
  for (const value of inputs) value?.retain();
  // A state that nothing else needs can then be updated in place from the first turn on.
  for (const slot of step.lastUses) if (step.reads.includes(slot)) letGo(values, slot.id);
  try {
    const outputs = yield* runControl(control, step.device, inputs, numbers, runPlan);
    control.outputs.forEach((slot, i) => (slot ? (values[slot.id] = outputs[i]) : letGo(outputs, i)));
    if (step.fallback) counters.fallbacks++;
  } finally {
    for (let i = 0; i < inputs.length; i++) letGo(inputs, i);
  }
}

function letGo(values: Values, id: number): void {
  const value = values[id];
  if (!value) return;
  values[id] = undefined;
  value.release();
  const small = value.pins === 0 && value.bytes <= smallBytes && value.copies.find(({ device }) => isCpu(device));
  if (small) {
    value.host ??= readPart(value, 0, value.size);
    value.drop(small);
  }
  holdWeakly(value);
}

function bringTo(device: Device, value: Stored): void {
  const present = value.copyOn(device);
  if (present) return touch(present);
  const data = value.host ?? readPart(value, 0, value.size);
  const copy = heapOf(device).place(value);
  try {
    upload(copy, data);
  } catch (error) {
    value.drop(copy);
    throw error;
  }
  // The CPU's heap is the same memory, and can be read at any time.
  if (isCpu(device) && value.bytes > smallBytes) value.host = undefined;
}

function runStep(step: Stage, values: Values, numbers: readonly number[], expendable?: Stored): void {
  const { device, launches, base } = step;
  const pinned: Stored[] = [];
  const pin = (value: Stored): Stored => (value.pins++, pinned.push(value), value);
  const create = ({ id, dtype, size }: Slot): void => {
    const value = pin(new Stored(dtype, size));
    value.retain();
    values[id] = value;
    heapOf(device).place(value);
  };
  try {
    for (const { id } of step.reads) pin(values[id] as Stored);
    for (const { id } of step.reads) bringTo(device, values[id] as Stored);
    for (const slot of step.scratch) create(slot);
    const original = base && (values[base.slot.id] as Stored);
    if (original && step.lastUses.includes(base.slot) && original.holders === (original === expendable ? 2 : 1)) {
      // Whatever can fail does so before the original is touched.
      for (const launch of launches) programFor(launch, device);
      original.retain();
      values[step.writes[0].id] = original;
      for (const launch of launches) start(launch, device, values, numbers);
      original.host = undefined;
      for (const copy of original.copies) if (copy.device !== device) original.drop(copy);
    } else {
      for (const slot of step.writes) create(slot);
      startAfresh(base ? [...base.copy(), ...launches] : launches, device, values, numbers);
    }
    if (step.fallback) counters.fallbacks++;
  } catch (error) {
    noteFailure(device, error);
    throw error;
  } finally {
    for (const value of pinned) value.pins--;
    for (const { id } of step.scratch) letGo(values, id);
  }
}

/**
 * For launches that write only new arrays, and so can begin again when a worker dies in one. That worker is gone, so this
 * ends. A direct launch, such as an exchange between processes, may not be made twice.
 */
function startAfresh(
  launches: readonly Launch[],
  device: Device,
  values: Values,
  numbers: readonly number[],
): void {
  let next = 0;
  try {
    for (; next < launches.length; next++) start(launches[next], device, values, numbers);
  } catch (error) {
    if (!(error instanceof LostWorker) || launches.slice(0, next).some((launch) => 'run' in launch)) throw error;
    startAfresh(launches, device, values, numbers);
  }
}

function start(
  launch: Launch,
  device: Device,
  values: Values,
  numbers: readonly number[],
): void {
  const buffers = launch.buffers.map(({ id }) => ((values[id] as Stored).copyOn(device) as Copy).buffer);
  startLaunch(launch, device, buffers, numbers);
}
