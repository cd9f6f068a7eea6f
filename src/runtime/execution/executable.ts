// A plan in the form in which it runs. Placing and freeing an array costs the host more than a launch does, so consecutive
// steps form a stage, whose arrays are laid out here, once.
import type { Device } from '../../backends/device.ts';
import { bytesOf } from '../../expr/node.ts';
import type { Control } from '../../scheduler/control/lower.ts';
import { type Plan, isSmallUpdate } from '../../scheduler/plan.ts';
import { capacityOf } from '../../scheduler/settings.ts';
import type { Step } from '../../scheduler/steps.ts';
import type { Launch } from '../../scheduler/templates/launch.ts';
import type { Slot } from '../../scheduler/terms/term.ts';
import { Command } from './command.ts';

/** A buffer that a stage writes. Slots of one type and size whose lives do not overlap share one. */
export interface Target {
  /** The first slot in it. */
  readonly slot: Slot;
  /** The slot that it holds when the stage ends, if a later stage or the caller needs that. */
  result?: Slot;
  /** It starts as one of the stage's `reads`: in the same memory if nothing else needs that, and otherwise as a copy. */
  readonly base?: { readonly read: number; readonly copy: () => readonly Command[] };
  /** Most of that is overwritten, which the saved parts of a donation would not restore. */
  replaces?: boolean;
}

/** Steps on one device, or one loop or branch. Its commands number their buffers through `reads` and then `targets`. */
export interface Stage {
  readonly device: Device;
  readonly control: Control | undefined;
  readonly reads: readonly Slot[];
  readonly targets: readonly Target[];
  readonly steps: readonly (readonly Command[])[];
  /** Those of its reads, and of a loop's results, that no later stage needs. */
  readonly lastUses: readonly Slot[];
  readonly fallbacks: number;
}

export interface Executable {
  readonly stages: readonly Stage[];
  readonly outputs: readonly Slot[];
  /** Whether any stage's device is. */
  readonly isAsynchronous: boolean;
}

/** A stage holds all its arrays at once, so it grows no further than this. */
export function stageBytes(device: Device): number {
  return Math.min(2 ** 25, capacityOf(device) / 16);
}

function inStages(steps: readonly Step[]): Step[][] {
  const stages: Step[][] = [];
  const held = new Set<number>();
  let room = 0;
  for (const step of steps) {
    const { device, control, reads, writes, scratch, base, lastUses } = step;
    const slots = [...reads, ...scratch, ...writes.slice(base && lastUses.includes(base.slot) ? 1 : 0)];
    const needed = (): number =>
      control ? Infinity : slots.reduce((sum, slot) => sum + (held.has(slot.id) ? 0 : bytesOf(slot)), 0);
    if (stages.at(-1)?.[0].device !== device || needed() > room) {
      stages.push([]);
      held.clear();
      room = stageBytes(device);
    }
    stages[stages.length - 1].push(step);
    room -= needed();
    for (const { id } of [...slots, ...writes]) held.add(id);
  }
  return stages;
}

function stageOf(steps: readonly Step[]): Stage {
  const [{ device, control }] = steps;
  const made = new Set(steps.flatMap(({ writes }) => writes.map(({ id }) => id)));
  const ending = new Set(steps.flatMap(({ lastUses }) => lastUses.map(({ id }) => id)));
  const outer = steps.flatMap((step) => step.reads).filter(({ id }) => !made.has(id));
  const reads = [...new Map(outer.map((slot) => [slot.id, slot])).values()];
  const places = new Map(reads.map(({ id }, place) => [id, place]));
  const placeOf = ({ id }: Slot): number => places.get(id) as number;
  const commandsOf = (launches: readonly Launch[]): Command[] =>
    launches.map((launch) => new Command(launch, device, launch.buffers.map(placeOf)));

  const targets: Target[] = [];
  const add = (target: Target): number => reads.length + targets.push(target) - 1;
  const idle = new Map<string, number[]>();
  const idleLike = ({ dtype, size }: Slot): number[] =>
    idle.get(dtype + size) ?? (idle.set(dtype + size, []).get(dtype + size) as number[]);

  const commands = steps.map(({ group, launches, writes, scratch, base, lastUses }) => {
    const overwrites = base && lastUses.includes(base.slot);
    if (overwrites) {
      const read = placeOf(base.slot);
      let copy: Command[] | undefined;
      const target = { slot: writes[0], base: { read, copy: () => (copy ??= commandsOf(base.copy())) } };
      places.set(writes[0].id, read < reads.length ? add(target) : read);
      targets[placeOf(writes[0]) - reads.length].replaces ||= !isSmallUpdate(group.outputs[0]);
    }
    for (const slot of [...writes.slice(overwrites ? 1 : 0), ...scratch])
      places.set(slot.id, idleLike(slot).pop() ?? add({ slot }));
    for (const slot of writes) if (!ending.has(slot.id)) targets[placeOf(slot) - reads.length].result = slot;
    for (const slot of [...lastUses, ...scratch]) {
      const target = targets[placeOf(slot) - reads.length];
      // A buffer that came from outside is written only where its updates say.
      if (target && !target.base && !(overwrites && slot === base.slot)) idleLike(slot).push(placeOf(slot));
    }
    return commandsOf(base && !overwrites ? [...base.copy(), ...launches] : launches);
  });
  const lastUses = control ? steps[0].lastUses : reads.filter(({ id }) => ending.has(id));
  const fallbacks = steps.filter(({ fallback }) => fallback).length;
  return { device, control, reads, targets, steps: commands, lastUses, fallbacks };
}

const executables = new WeakMap<Plan, Executable>();

export function executableOf(plan: Plan): Executable {
  return executables.get(plan) ?? laidOut(plan);
}

function laidOut(plan: Plan): Executable {
  const stages = inStages(plan.steps).map(stageOf);
  const executable = {
    stages,
    outputs: plan.outputs,
    isAsynchronous: stages.some(({ device }) => device.asynchronous),
  };
  executables.set(plan, executable);
  return executable;
}
