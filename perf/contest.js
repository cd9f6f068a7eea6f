// One workload on one device at one size: prepare the contestants, compare their results, then time them in turns.
import { setTimeout as sleep } from 'node:timers/promises';
import { ceilingOf } from './ceilings.js';
import { difference } from './digest.js';
import { sizeOf } from './inputs.js';
import { isCpu, isGpu, versionOf } from './peers.js';
import { Runner, turns } from './runner.js';
import { judge } from './targets.js';

/** After its last call, a thread of NumPy's OpenBLAS spins for 2^28 cycles, which would take a core from the next turn. */
const restMilliseconds = 150;

export function median(values) {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

/** What every contestant is told. `serial` differs from row to row. */
export function taskFor({ workload, device, size, steps, serial }) {
  const { name, path, dtype, reads = false } = workload;
  const inputs = workload.inputs(size);
  const [iterations, file] = [workload.iterations?.(size), workload.file?.(size)];
  const resultSize = workload.resultSize?.(size) ?? sizeOf(inputs[0]?.shape ?? []);
  return { workload: name, path, device, size, steps, dtype, inputs, resultSize, iterations, file, reads, serial };
}

/** First calls come one after another, so that none slows another. */
async function enter(contestants, { workload }, task, { processes, progress }) {
  progress('preparing');
  const isCold = ({ name }) => workload.cold || (workload.program && name === 'linfuse');
  const runners = contestants.map((one) => new Runner(one.name, processes.start(one, isCold(one))));
  const sourceFor = (contestant) => (contestant.library ? versionOf(workload, contestant) : undefined);
  await Promise.all(runners.map((runner, i) => runner.ask('prepare', { task, source: sourceFor(contestants[i]) })));
  for (const runner of runners) {
    progress(`the first call of ${runner.name}`);
    await runner.ask('first');
  }
  progress('comparing results');
  await Promise.all(runners.map((runner) => runner.ask('digest')));
  return runners;
}

async function takeTurns(runners, { workload, device }, { seconds, tiny, progress }) {
  const total = seconds ?? (tiny ? 0.02 : isGpu(device) && !workload.small ? 0.3 : 1);
  for (const runner of workload.cold ? [] : runners) {
    progress(`warming up ${runner.name}`);
    await runner.calibrate(total / turns);
  }
  for (let turn = 0; turn < turns; turn++) {
    for (const runner of turn % 2 ? runners.toReversed() : runners) {
      if (!runner.running || runner.samples.length >= runner.turns) continue;
      progress(`turn ${turn + 1} of ${runner.name}`);
      if (isCpu(device) && !tiny && runners.length > 1) await sleep(restMilliseconds);
      await runner.takeTurn();
    }
  }
}

/** Operations, or the least bytes that must move: each input read once, and the result written once. */
function workOf({ flops, streams }, { size, inputs, dtype }, resultSize) {
  if (flops) return flops(size);
  const values = inputs.reduce((sum, { shape }) => sum + sizeOf(shape), resultSize);
  return streams ? values * (dtype === 'float64' ? 8 : 4) : undefined;
}

function entryOf(runner, ours, { workload, device }, task) {
  const { name, status, reason, note, calls, samples, firstSeconds, firstBytes, peakBytes, bytesAtLeast } = runner;
  if (!runner.running) return { name, status, reason };
  const seconds = median(samples) / (task.iterations ?? 1);
  const entry = { name, status, note, seconds, calls, samples, firstSeconds, firstBytes, peakBytes, bytesAtLeast };
  if (runner !== ours && ours.running) {
    // Whichever took fewer turns has its last one count for the rest.
    const at = (list, turn) => list[Math.min(turn, list.length - 1)];
    const length = Math.max(samples.length, ours.samples.length);
    const ratios = Array.from({ length }, (_, turn) => at(samples, turn) / at(ours.samples, turn));
    entry.ratio = { median: median(ratios), least: Math.min(...ratios), greatest: Math.max(...ratios) };
  }
  const work = workOf(workload, task, runner.digest?.size);
  if (!work) return entry;
  const ceiling = device.ceilings?.[ceilingOf(workload)];
  const rate = work / seconds;
  return {
    ...entry,
    [workload.flops ? 'flopsPerSecond' : 'bytesPerSecond']: rate,
    share: ceiling && rate / ceiling.rate,
  };
}

/** `contest` is one of plan.js. The first entry of the row is linfuse's. */
export async function runContest(contest, context) {
  const { workload, device, size, peers, targets } = contest;
  const task = taskFor(contest);
  const linfuse = { name: 'linfuse', module: workload.scripts ? 'script.js' : 'linfuse.js' };
  const runners = await enter([linfuse, ...peers], contest, task, context);
  const [ours, ...others] = runners;

  const compared = ours.digest ? others.filter(({ digest }) => digest) : [];
  for (const peer of compared) {
    const reason = difference(ours.digest, peer.digest, task.dtype);
    if (reason) peer.drop('differs', reason);
  }
  const checked = compared.some(({ running }) => running);
  if (compared.length > 0 && !checked) ours.drop('differs', 'no peer agrees with its result');
  const entrants = ours.running ? runners : [ours, ...others.filter(({ status }) => status === 'differs')];
  await takeTurns(entrants, contest, context);
  await Promise.all(runners.map(({ remote }) => remote.close()));

  const entries = entrants.map((runner) => entryOf(runner, ours, contest, task));
  return {
    device: device.id,
    workload: workload.name,
    size,
    steps: task.steps,
    program: workload.program,
    tiny: workload.tiny,
    usual: contest.usual,
    dtype: task.dtype,
    shapes: task.inputs.map(({ shape }) => shape),
    iterations: task.iterations,
    checked,
    entries,
    targets: targets.map((one) => judge(one, entries)),
  };
}

/** The bytes or operations a second of a ceiling's one peer, if it runs. */
export async function measureCeiling(contest, context) {
  const task = taskFor(contest);
  const [runner] = await enter(contest.peers, contest, task, context);
  await takeTurns([runner], contest, context);
  await runner.remote.close();
  if (!runner.running) return undefined;
  return { by: runner.name, rate: workOf(contest.workload, task, runner.digest.size) / median(runner.samples) };
}
