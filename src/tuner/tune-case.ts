// Tunes one case: it sizes the workloads to the device and the time, searches, and gives the verdict.
import { bytesPerElement } from '../core/dtype.ts';
import { messageOf } from '../core/errors.ts';
import { lookup } from '../database/lookup.ts';
import { type SizeClass, classStarts } from '../database/row.ts';
import { capacityOf } from '../scheduler/settings.ts';
import { objectionTo, tuningFor } from '../scheduler/templates/parameters.ts';
import { Bench } from './bench.ts';
import type { Case, Parameters } from './case.ts';
import { seedsOf } from './moves.ts';
import type { TunedCase } from './report.ts';
import { type Arena, type Baseline, Search } from './search.ts';
import { clearlyBeats, medians, overall } from './statistics.ts';
import { type Workload, workloadsOf } from './workloads.ts';

/** Base-2 logarithms of the sizes to climb. One below the class only foretells the time of the next. */
const ladders: Readonly<Record<'matmul' | 'sparse' | 'others', Record<SizeClass, readonly number[]>>> = {
  matmul: { small: [18, 21], medium: [21, 24, 27, 30], large: [24, 27, 31, 33, 36] },
  sparse: { small: [15], medium: [18, 21], large: [19, 22, 23] },
  others: { small: [15], medium: [18, 21], large: [19, 22, 24, 26] },
};
/** A search worth the name runs its first workload this often. */
const fewestRuns = 100;
/** A run must take this many times as long as the host needs to start its launches. */
const visible = 2;
const noTime = 'the time was too short for it';

export function skipped(subject: Case, reason: string = noTime): TunedCase {
  return { ...subject, outcome: 'skipped', reason, speedup: 1, workloads: [], tried: 0, rejected: [] };
}

/** Benches that are disposed of together. */
class Benches {
  private readonly arena: Pick<Arena, 'device' | 'clock'>;
  private readonly open = new Set<Bench>();

  constructor(arena: Benches['arena']) {
    this.arena = arena;
  }

  async baseline(
    workload: Workload,
    { template, dtype }: Case,
    parameters: Parameters,
    size?: SizeClass,
  ): Promise<Baseline> {
    const { device, clock } = this.arena;
    await clock.pause();
    const bench = new Bench(workload, device, dtype);
    this.open.add(bench);
    const start = clock.now;
    const plan = bench.plan({ template, dtype, size, parameters });
    await bench.check(plan);
    // The first run also uploads the inputs, which counts for little only in a small one.
    if (!size) clock.noteCompile(clock.now - start);
    return { bench, plan, milliseconds: await bench.calibrate(plan) };
  }

  dispose(benches: Iterable<Bench> = this.open): void {
    for (const bench of benches) if (this.open.delete(bench)) bench.dispose();
  }
}

/** The workloads at the largest size of the class that leaves time to search, or the reason why there are none. */
async function sizedBaselines(
  arena: Arena,
  benches: Benches,
  parameters: Parameters,
  perLaunch: number,
): Promise<Baseline[] | string> {
  const { subject, device, clock, deadline } = arena;
  const { template, dtype, size } = subject;
  const least = classStarts(template)[size];
  const ladder = ladders[template === 'matmul' || template === 'sparse' ? template : 'others'][size].map(
    (power) => 2 ** power,
  );
  const room = Math.min(device.limits.maxBufferBytes / 1.1, capacityOf(device) / 12) / bytesPerElement(dtype);
  const fits = (work: number): boolean =>
    workloadsOf(template, work, least, device.limits).every(({ shapes }) =>
      shapes.every(([rows, columns = 1]) => rows * columns <= room),
    );

  let rung = 0;
  let first: Baseline;
  for (; ; rung++) {
    const inClass = ladder[rung] >= least;
    const [workload] = workloadsOf(template, ladder[rung], least, device.limits);
    first = await benches.baseline(workload, subject, parameters, inClass ? size : undefined);
    const next = ladder.at(rung + 1);
    const foretold = (first.milliseconds * (next ?? Infinity)) / ladder[rung];
    const left = deadline - clock.now;
    const affordable = foretold < (inClass ? Math.min(25, left / (4 * fewestRuns)) : left / fewestRuns);
    if (!affordable || !fits(next as number)) {
      if (!inClass) return affordable ? 'the device has too little memory for it' : noTime;
      break;
    }
    benches.dispose([first.bench]);
  }
  const launches = first.plan.steps.flatMap((step) => step.launches).length;
  // Later launches of a run cost the host less than the first.
  if (first.milliseconds < visible * perLaunch * Math.sqrt(launches)) return 'the cost of launching hides its kernels';
  const baselines = [first];
  for (const workload of workloadsOf(template, ladder[rung], least, device.limits).slice(1)) {
    if (clock.now + clock.compileCost > deadline) return noTime;
    baselines.push(await benches.baseline(workload, subject, parameters, size));
  }
  return baselines;
}

function genericParameters({ subject, device }: Arena): Parameters {
  const { template, dtype } = subject;
  return lookup({ ...subject, device: device.description, generic: true }, (parameters) =>
    objectionTo(template, parameters, dtype, device.limits),
  ).parameters;
}

async function contest(
  arena: Arena,
  search: Search,
  names: readonly string[],
  hints: readonly Parameters[],
): Promise<TunedCase> {
  const { subject, device } = arena;
  const { backend, name, software } = device.description;
  const generic = await search.measure(genericParameters(arena));
  await search.descend([...hints, ...seedsOf(subject, device.limits, software)]);
  const { inUse, tried, rejected } = search;
  if (tried === 0) return { ...skipped(subject), rejected };

  const contenders = [inUse, ...search.finalists(), ...(generic ? [generic] : [])];
  const rounds = await search.headToHead(contenders);
  const times = rounds.map(medians);
  const [winner = 0] = [...contenders.keys()]
    .filter((i) => clearlyBeats(rounds[i], rounds[0]))
    .sort((a, b) => overall(times[a]) - overall(times[b]));
  const { template, dtype, size } = subject;
  const parameters = { ...contenders[winner].parameters };
  return {
    ...subject,
    outcome: winner > 0 ? 'improved' : 'confirmed',
    row: { template, backend, device: name, dtype, size, parameters, measuredOn: name },
    speedup: overall(times[0]) / overall(times[winner]),
    workloads: names.map((workload, i) => ({
      name: workload,
      ...(generic && { generic: times[times.length - 1][i] }),
      before: times[0][i],
      after: times[winner][i],
    })),
    tried,
    rejected,
  };
}

/** The milliseconds of a launch that has next to nothing to do. */
export async function launchCost(arena: Pick<Arena, 'device' | 'clock'>): Promise<number> {
  const subject: Case = { template: 'elementwise', dtype: 'float32', size: 'small' };
  const { parameters } = tuningFor(subject.template, arena.device, subject.dtype, subject.size);
  const benches = new Benches(arena);
  try {
    const { bench, plan, milliseconds } = await benches.baseline(
      workloadsOf(subject.template, 512, 0, arena.device.limits)[0],
      subject,
      parameters,
    );
    return Math.min(milliseconds, await bench.time(plan), await bench.time(plan), await bench.time(plan));
  } finally {
    benches.dispose();
  }
}

/**
 * `hints` are parameters that won related cases, whose kernels may be compiled already. What setting up takes is added to
 * the arena's deadline, as far as `end`, so that it is never spent in vain.
 */
export async function tuneCase(
  arena: Arena,
  end: number,
  perLaunch: number,
  hints: readonly Parameters[],
): Promise<TunedCase> {
  const { subject, device, clock } = arena;
  const start = clock.now;
  const benches = new Benches(arena);
  try {
    const { parameters } = tuningFor(subject.template, device, subject.dtype, subject.size);
    const baselines = await sizedBaselines(arena, benches, parameters, perLaunch).catch(
      (thrown: unknown) => `the row in use failed: ${messageOf(thrown)}`,
    );
    await clock.pause();
    if (typeof baselines === 'string') return skipped(subject, baselines);
    const names = baselines.map(({ bench }) => bench.workload.name);
    const extended = { ...arena, deadline: Math.min(end, arena.deadline + clock.now - start) };
    return await contest(extended, new Search(extended, parameters, baselines), names, hints);
  } finally {
    benches.dispose();
  }
}
