// Writes digests of NumPy's results for the whole programs of perf/, at their tiny sizes, to test/perf/programs.json.
// PYTHON names an interpreter that has NumPy.
import { writeFileSync } from 'node:fs';
import { taskFor } from '../perf/contest.js';
import { parseOptions } from '../perf/options.js';
import { versionOf } from '../perf/peers.js';
import { planContests } from '../perf/plan.js';
import { Processes } from '../perf/processes.js';

/** The mean magnitude stands for the rest. */
const samplesKept = 8;

const options = await parseOptions(['--workload', 'programs', '--peer', 'numpy', '--scale']);
const processes = new Processes({ threads: 1 });
const programs = {};
let version;
for (const contest of planContests([{ id: 'cpu', backend: 'cpu' }], options)) {
  const [numpy] = contest.peers;
  const remote = processes.start(numpy);
  const ask = (command, details) => remote.ask({ command, contestant: numpy.name, ...details });
  await ask('prepare', { task: taskFor(contest), source: versionOf(contest.workload, numpy) });
  await ask('first');
  const { digest, note } = await ask('digest');
  version = note;
  // One line a result: its size, its mean magnitude and its first samples.
  programs[contest.workload.name] = [digest]
    .flat()
    .map(({ size, magnitude, samples }) => [size, magnitude, ...samples.slice(0, samplesKept)].join(' '));
}
await processes.close();

const source = `scripts/make-program-fixture.js, with NumPy ${version}`;
const path = new URL('../test/perf/programs.json', import.meta.url);
writeFileSync(path, `${JSON.stringify({ source, programs }, null, 2)}\n`);
