// node perf/cluster/run.js [--mpi NAME] [--side N] [--only speed|memory]: CG on one and two ranks of one thread beside the
// limit that memory bandwidth sets, what an iteration sends, and each rank's peak memory.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { cpus, tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { findLaunchers } from '../../scripts/mpi-launchers.js';

const text = { type: 'string' };
const { mpi, side = '1024', only } = parseArgs({ options: { mpi: text, side: text, only: text } }).values;
const launchers = findLaunchers();
const launcher = mpi ? launchers[mpi] : Object.values(launchers).find(Boolean);
if (!launcher || !/^[1-9]\d*$/.test(side) || ![undefined, 'speed', 'memory'].includes(only)) {
  console.error(
    `usage: node perf/cluster/run.js [--mpi "Open MPI"|MPICH] [--side N] [--only speed|memory], with that MPI installed`,
  );
  process.exit(1);
}

function measure(ranks, task, ...rest) {
  const script = fileURLToPath(new URL('rank.js', import.meta.url));
  const [program, ...args] = [...launcher.command(ranks), process.execPath, script, task, side, ...rest];
  return JSON.parse(execFileSync(program, args, { env: { ...process.env, LINFUSE_DEVICE: 'cpu' }, encoding: 'utf8' }));
}

const fixed = (value, digits = 2) => Number(value.toFixed(digits));

function speed() {
  const [plain, one, two] = [measure(1, 'plain'), measure(1, 'speed'), measure(2, 'speed')];
  const row = ({ seconds, cpu, bandwidth, messages, messageBytes, collectives, collectiveBytes }) => ({
    ms: fixed(1e3 * seconds),
    'CPU ms': fixed(1e3 * cpu),
    ...(bandwidth && { 'triad GB/s': fixed(bandwidth / 1e9, 1), messages, bytes: messageBytes }),
    ...(bandwidth && { reductions: collectives, 'reduced bytes': collectiveBytes }),
  });
  console.log(`An iteration of CG on a ${side}² grid in float64, and what rank 0 sends in it (${two.library})`);
  console.table({ 'not sharded': row(plain), '1 rank': row(one), '2 ranks': row(two) });
  const [gain, limit] = [one.seconds / two.seconds, two.bandwidth / one.bandwidth];
  console.log(`Two ranks are ${fixed(gain)}× one. Bandwidth allows ${fixed(limit)}×, and the target is 1.6× or that.`);
  console.log(`A small reduction between two ranks takes ${fixed(1e6 * two.reduction, 1)} µs.\n`);
}

function memory() {
  const folder = mkdtempSync(join(tmpdir(), 'linfuse-cluster-'));
  const file = join(folder, 'input');
  const megabytes = (list) => list.map((bytes) => Math.round(bytes / 1e6)).join(' ');
  const names = { cg: 'assemble and solve', mtx: 'loadMatrixMarket', npy: 'loadNpy of 32 columns, sum' };
  try {
    measure(2, 'write', file);
    const rows = Object.entries(names).flatMap(([task, work]) =>
      [1, 2, 4].map((ranks) => {
        const { peaks, above } = measure(ranks, task, file);
        return { work, ranks, peak: megabytes(peaks), 'above a tiny input': megabytes(above) };
      }),
    );
    console.log(`Peak resident memory of each rank in MB, for ${side}² rows`);
    console.table(rows);
  } finally {
    rmSync(folder, { recursive: true });
  }
}

console.log(`${cpus()[0].model}, ${cpus().length} CPUs, Node ${process.version}\n`);
if (only !== 'memory') speed();
if (only !== 'speed') memory();
