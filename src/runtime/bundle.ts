// Small steps cost the host more in placing and freeing their arrays than in launching. So a run of them is executed as
// one, on a few temporaries that take turns.
import { bytesOf } from '../expr/node.ts';
import { capacityOf } from '../scheduler/settings.ts';
import type { Plan } from '../scheduler/plan.ts';
import type { Step } from '../scheduler/steps.ts';
import type { Slot } from '../scheduler/terms/term.ts';

/** What the executor needs of a step. */
export type Stage = Pick<
  Step,
  'device' | 'launches' | 'control' | 'reads' | 'writes' | 'scratch' | 'base' | 'lastUses' | 'fallback'
>;

/** A bundle holds all its arrays at once, so it grows no further than this. */
const mostBytes = 2 ** 25;

const stages = new WeakMap<Plan, Stage[]>();
const totalBytes = (slots: readonly Slot[]): number => slots.reduce((sum, slot) => sum + bytesOf(slot), 0);

function runsOf(steps: readonly Step[]): Step[][] {
  const runs: Step[][] = [];
  let room = 0;
  for (const step of steps) {
    const { device, base, control, fallback, reads, writes, scratch } = step;
    const bytes = base || control || fallback ? Infinity : totalBytes([...reads, ...writes, ...scratch]);
    const last = runs.at(-1);
    if (last?.[0].device === device && bytes <= room) {
      last.push(step);
    } else {
      runs.push([step]);
      room = Math.min(mostBytes, capacityOf(device) / 16);
    }
    room -= bytes;
  }
  return runs;
}

function bundled(steps: readonly Step[]): Stage {
  const made = new Set(steps.flatMap(({ writes }) => writes));
  const ending = new Set(steps.flatMap(({ lastUses }) => lastUses));
  const homes = new Map<Slot, Slot>();
  const idle = new Map<string, Slot[]>();
  const kindOf = ({ dtype, size }: Slot): string => dtype + size;
  for (const { writes, scratch, lastUses } of steps) {
    for (const slot of [...writes.filter((written) => ending.has(written)), ...scratch]) {
      homes.set(slot, idle.get(kindOf(slot))?.pop() ?? slot);
    }
    for (const slot of [...lastUses, ...scratch]) {
      const home = homes.get(slot);
      if (home) idle.set(kindOf(slot), [...(idle.get(kindOf(slot)) ?? []), home]);
    }
  }
  const launches = steps.flatMap((step) => step.launches);
  return {
    device: steps[0].device,
    launches: launches.map((launch) => ({ ...launch, buffers: launch.buffers.map((slot) => homes.get(slot) ?? slot) })),
    reads: [...new Set(steps.flatMap(({ reads }) => reads))].filter((slot) => !made.has(slot)),
    writes: [...made].filter((slot) => !ending.has(slot)),
    scratch: [...new Set(homes.values())],
    lastUses: [...ending].filter((slot) => !made.has(slot)),
  };
}

export function stagesOf(plan: Plan): readonly Stage[] {
  if (plan.steps.length <= 1) return plan.steps;
  const known = stages.get(plan) ?? runsOf(plan.steps).map((run) => (run.length > 1 ? bundled(run) : run[0]));
  stages.set(plan, known);
  return known;
}
