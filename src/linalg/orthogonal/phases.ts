// An algorithm as phases, each of independent tasks on every matrix of a batch. Large matrices take a launch for each
// phase of each step. Small ones take one launch in all, in which an item goes through the whole of one matrix.
import type { DeviceLimits } from '../../backends/device.ts';
import { hasGroups } from '../../backends/groups.ts';
import type { DType, FloatType } from '../../core/dtype.ts';
import type { Builder } from '../../kernel/builder.ts';
import { divide } from '../../kernel/indices.ts';
import { type KernelArray, type NamedKernel, integers, writeKernel } from '../../kernel/named.ts';
import type { Value } from '../../kernel/value.ts';
import type { Launcher, Slot } from '../../tensor/primitive.ts';
import { Team } from '../teams.ts';
import { VectorTeam } from './vector-team.ts';

/** What the code of a task is written with. */
export type Task<Array extends string, Size extends string> = Record<Array, KernelArray> &
  Record<Size | 'matrix' | 'task' | 'step', Value> & { readonly k: Builder; readonly team: VectorTeam };

export interface Phase<Array extends string, Size extends string> {
  /** The size that counts the tasks of one matrix. Without it there is one. */
  readonly tasks?: Size;
  /** If given, only the tasks beyond `step / stepsPerTask` run: those of the rows that are not yet finished. */
  readonly stepsPerTask?: 1 | 2;
  /** A rough count of the operations in one task. */
  readonly work: number;
  run(task: Task<Array, Size>): void;
}

interface Phases<Read extends string, Written extends string, Size extends string> {
  readonly dtype: FloatType;
  readonly count: number;
  /** Of one matrix. */
  readonly elements: number;
  /** Of the vectors that a team shares; 1 where a task is the work of one item. */
  readonly length: number;
  readonly reads: Record<Read, Slot>;
  readonly writes: Record<Written, Slot>;
  readonly sizes: Record<Size, number>;
  readonly steps: number;
  readonly first?: NoInfer<Phase<Read | Written, Size>>;
  readonly eachStep?: readonly NoInfer<Phase<Read | Written, Size>>[];
  readonly last?: NoInfer<Phase<Read | Written, Size>>;
  /** Whether the steps that are left would do nothing for this matrix. */
  readonly finished?: NoInfer<(task: Task<Read | Written, Size>) => Value>;
}

type AnyPhases = Phases<string, string, string>;
type AnyPhase = Phase<string, string>;
type AnyTask = Task<string, string>;
type Named = Record<string, KernelArray> & Record<string, Value>;

/** One item of a GPU is slow, so it takes a matrix of this side at most. */
export const smallSideOnGpu = 16;
const smallSideOnCpu = 48;

const withNames = (named: Named, place: Task<never, never>): AnyTask => Object.assign({}, named, place);

function teamFor(limits: DeviceLimits, length: number): Team {
  return new Team(limits, length > 512 ? 256 : length > smallSideOnGpu ? 64 : 1);
}

export const threadsPerTask = (limits: DeviceLimits, length: number): number => teamFor(limits, length).size;

/** A kernel whose `body` is run by a team for each of `units`. */
function kernelOf(
  { limits }: Launcher,
  { dtype, reads, writes, sizes }: AnyPhases,
  team: Team,
  body: (k: Builder, named: Named, team: VectorTeam, unit: Value) => void,
): NamedKernel<string, string> {
  const typesOf = (slots: Record<string, Slot>): Record<string, DType> =>
    Object.fromEntries(Object.entries(slots).map(([name, slot]) => [name, slot.dtype]));
  const scalars = integers(...Object.keys(sizes), 'units', 'step', 'skipped', 'running');
  return writeKernel(
    { reads: typesOf(reads), writes: typesOf(writes), scalars, groupSize: team.groupSize },
    (k, named) => team.takeTask(k, named.units, (unit) => body(k, named, new VectorTeam(k, dtype, team, limits), unit)),
  );
}

function launchOnce(launcher: Launcher, phases: AnyPhases): void {
  const { count, reads, writes, sizes, steps, first, eachStep = [], last, finished } = phases;
  const alone = new Team(launcher.limits, 1);
  const kernel = kernelOf(launcher, phases, alone, (k, named, team, matrix) => {
    const zero = k.literal('int32', 0);
    const taskOf = (step: Value, task: Value): AnyTask => withNames(named, { k, team, matrix, step, task });
    const write = ({ tasks, stepsPerTask, run }: AnyPhase, step: Value): void => {
      if (!tasks) return run(taskOf(step, zero));
      const skipped = stepsPerTask ? step.shiftRight(stepsPerTask - 1).add(1) : 0;
      k.for(skipped, named[tasks], 1, (task) => run(taskOf(step, task)));
    };
    if (first) write(first, zero);
    k.for(0, named.step, 1, (step) => {
      for (const phase of eachStep) write(phase, step);
      if (finished) k.if(finished(taskOf(step, zero)), () => k.break());
    });
    if (last) write(last, zero);
  });
  const workOfPhase = (phase?: AnyPhase): number => (phase ? phase.work * (phase.tasks ? sizes[phase.tasks] : 1) : 0);
  const work =
    workOfPhase(first) + workOfPhase(last) + steps * eachStep.reduce((sum, phase) => sum + workOfPhase(phase), 0);
  const args = { ...reads, ...writes, ...sizes, units: count, step: steps, skipped: 0, running: 0 };
  launcher.launch(kernel, args as never, { groups: alone.groupsFor(count), work: count * work });
}

/** A function that launches one phase for a step. */
function launchesOf(launcher: Launcher, phases: AnyPhases, phase: AnyPhase): (step: number) => void {
  const { count, length, reads, writes, sizes } = phases;
  const members = teamFor(launcher.limits, length);
  const kernel = kernelOf(launcher, phases, members, (k, named, team, unit) => {
    const [matrix, turn] = divide(unit, named.running);
    phase.run(withNames(named, { k, team, matrix, step: named.step, task: turn.add(named.skipped) }));
  });
  return (step) => {
    const skipped = phase.stepsPerTask ? Math.floor(step / phase.stepsPerTask) + 1 : 0;
    const running = (phase.tasks ? sizes[phase.tasks] : 1) - skipped;
    if (running <= 0) return;
    const units = count * running;
    const args = { ...reads, ...writes, ...sizes, units, step, skipped, running };
    launcher.launch(kernel, args as never, { groups: members.groupsFor(units), work: units * phase.work });
  };
}

export function launchPhases<Read extends string, Written extends string, Size extends string>(
  launcher: Launcher,
  given: Phases<Read, Written, Size>,
): void {
  const phases = given as AnyPhases;
  const { elements, steps, first, eachStep = [], last } = phases;
  const smallSide = hasGroups(launcher.limits) ? smallSideOnGpu : smallSideOnCpu;
  if (elements <= smallSide ** 2) return launchOnce(launcher, phases);
  if (first) launchesOf(launcher, phases, first)(0);
  const launches = eachStep.map((phase) => launchesOf(launcher, phases, phase));
  for (let step = 0; step < steps; step++) for (const launch of launches) launch(step);
  if (last) launchesOf(launcher, phases, last)(0);
}
