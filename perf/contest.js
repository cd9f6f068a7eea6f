// One workload on one device: prepare the contestants, compare their results, then time them in turns.
import { Missing } from './contestants/missing.js';
import { difference, samplePositions } from './digest.js';
import { sizeOf } from './inputs.js';
import { isGpu, isNvidia, peersFor } from './peers.js';
import { copy } from './workloads/copy.js';

const turns = 5;
/** A contestant whose one call outlasts a whole measurement takes only this many. */
const slowTurns = 3;

export function median(values) {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

class Runner {
  /** Seconds a call, for each turn. */
  samples = [];
  calls = 1;
  status = 'timed';

  constructor(name, remote) {
    this.name = name;
    this.remote = remote;
  }

  get running() {
    return this.status === 'timed';
  }

  drop(status, reason) {
    Object.assign(this, { status, reason });
  }

  async ask(request) {
    try {
      return await this.remote.ask({ ...request, contestant: this.name });
    } catch (error) {
      return this.drop(error instanceof Missing ? 'missing' : 'failed', error.message);
    }
  }

  async prepare(task) {
    Object.assign(this, await this.ask({ command: 'prepare', task }));
  }

  time() {
    return this.ask({ command: 'time', calls: this.calls });
  }

  /** Finds how many calls fill a turn, which also warms the contestant up. */
  async calibrate(turnSeconds) {
    for (let filled = 0; filled < 2;) {
      const seconds = await this.time();
      if (!this.running) return;
      this.slow = seconds > turnSeconds * turns;
      if (this.slow) return;
      if (seconds * this.calls >= turnSeconds / 2) filled++;
      this.calls = Math.max(1, Math.min(this.calls * 20, Math.round(turnSeconds / seconds)));
    }
  }
}

function taskFor(workload, device, { tiny }, serial) {
  const { sizes, dtype = 'float32' } = workload;
  const size = tiny ? sizes.tiny : isGpu(device) ? (sizes[device.backend] ?? sizes.gpu) : sizes.cpu;
  const inputs = workload.inputs(size);
  const resultSize = workload.resultSize?.(size) ?? sizeOf(inputs[0].shape);
  const positions = samplePositions(resultSize);
  const { name, python, reads = false } = workload;
  const iterations = workload.iterations?.(size);
  const file = workload.file?.(size);
  return {
    workload: name,
    file,
    iterations,
    python,
    reads,
    device,
    size,
    dtype,
    inputs,
    resultSize,
    positions,
    serial,
  };
}

/** The least that must move: each input read once, and the result written once. */
function bytesOf({ inputs, resultSize, dtype }) {
  return inputs.reduce((sum, { shape }) => sum + sizeOf(shape), resultSize) * (dtype === 'float64' ? 8 : 4);
}

async function takeTurns(runners, workload, device, options) {
  const seconds = options.seconds ?? (options.tiny ? 0.02 : isGpu(device) && !workload.small ? 0.3 : 1);
  for (const runner of runners) if (runner.running && !workload.cold) await runner.calibrate(seconds / turns);
  for (let turn = 0; turn < turns; turn++) {
    for (const runner of turn % 2 ? runners.toReversed() : runners) {
      if (runner.running && !(runner.slow && turn >= slowTurns)) runner.samples.push(await runner.time());
    }
  }
}

function entryOf(runner, ours, workload, task) {
  const { name, status, reason, note, calls, samples } = runner;
  if (!runner.running) return { name, status, reason };
  const seconds = median(samples) / (task.iterations ?? 1);
  const entry = { name, status, note, seconds, calls, samples };
  if (runner !== ours && ours.running) {
    const ratios = samples.slice(0, ours.samples.length).map((sample, turn) => sample / ours.samples[turn]);
    entry.ratio = { median: median(ratios), least: Math.min(...ratios), greatest: Math.max(...ratios) };
  }
  if (workload.flops) entry.flopsPerSecond = workload.flops(task.size) / seconds;
  if (workload.streams) entry.bytesPerSecond = bytesOf(task) / seconds;
  if (workload.streams && task.device.copy) entry.shareOfCopy = entry.bytesPerSecond / task.device.copy.bytesPerSecond;
  return entry;
}

/** The first entry of the row is linfuse's. `serial` differs from row to row. */
export async function runContest(workload, device, options, processes, serial) {
  const task = taskFor(workload, device, options, serial);
  const linfuse = { name: 'linfuse', module: workload.scripts ? 'script.js' : 'linfuse.js' };
  const runners = [linfuse, ...peersFor(workload, device, options.peers)].map(
    (contestant) => new Runner(contestant.name, processes.start(contestant, workload.cold)),
  );
  const [ours, ...others] = runners;
  await Promise.all(runners.map((runner) => runner.prepare(task)));

  const compared = ours.digest ? others.filter(({ digest }) => digest) : [];
  for (const peer of compared) {
    const reason = difference(ours.digest, peer.digest, task);
    if (reason) peer.drop('differs', reason);
  }
  const checked = compared.some(({ running }) => running);
  if (compared.length > 0 && !checked) ours.drop('differs', 'no peer agrees with its result');
  const entrants = ours.running ? runners : [ours, ...others.filter(({ status }) => status === 'differs')];
  await takeTurns(entrants, workload, device, options);
  await Promise.all(runners.map(({ remote }) => remote.close()));

  const entries = entrants.map((runner) => entryOf(runner, ours, workload, task));
  const shapes = task.inputs.map(({ shape }) => shape);
  return {
    device: device.id,
    workload: workload.name,
    dtype: task.dtype,
    shapes,
    iterations: task.iterations,
    checked,
    entries,
  };
}

/** The speed of a plain copy in the device's memory, counting bytes read and written, where a peer can make one. */
export async function copyBandwidth(device, options, processes) {
  if (isGpu(device) && !isNvidia(device)) return undefined;
  if (!options.workloads.some(({ streams }) => streams)) return undefined;
  const name = isGpu(device) ? 'torch' : 'loop';
  const peer = peersFor(copy, device, options.peers?.length === 0 ? [] : undefined).find((one) => one.name === name);
  if (!peer) return undefined;
  const task = taskFor(copy, device, options);
  const runner = new Runner(name, processes.start(peer));
  await runner.prepare(task);
  await takeTurns([runner], copy, device, options);
  await runner.remote.close();
  if (!runner.running) return undefined;
  return { by: isGpu(device) ? 'PyTorch' : 'one thread', bytesPerSecond: bytesOf(task) / median(runner.samples) };
}
