// The hunt for cliffs: every operator, reduction axis, view and type, briefly, with one process for each side.
import * as lf from 'linfuse';
import { Missing } from '../contestants/missing.js';
import { UsageError, listed, positive, readFlags, runCommand, saveWhole } from '../command.js';
import { isNvidia } from '../peers.js';
import { Processes } from '../processes.js';
import { cases } from './cases.js';
import { caseLine, findings } from './findings.js';
import { measure } from './measure.js';

const groups = [...new Set(cases.map(({ group }) => group))];

const usage = `npm run perf:cliffs -- [options]

  --device name    cpu by default
  --peer name      numpy or torch; by default PyTorch on an NVIDIA GPU, and NumPy elsewhere
  --group a,b      ${groups.join(' ')}
  --match text     only the cases with that in their names; several are separated by "|"
  --size n         about how many values, and then ten times as many; by default 2^20, and 2^23 on an NVIDIA GPU
  --threads n      with 1 on cpu, the clock is CPU time, which other programs disturb less
  --seconds s      the time to measure each side at each size for; by default 0.03, and 0.01 on an NVIDIA GPU
  --json FILE      also write the results there, as they come`;

function chosenCases({ group, match = '' }) {
  const wanted = listed('group', group, groups) ?? groups;
  const chosen = cases.filter(
    (one) => wanted.includes(one.group) && match.split('|').some((text) => one.name.includes(text)),
  );
  if (chosen.length === 0) throw new UsageError(`--match: no case has "${match}" in its name`);
  return chosen;
}

const quicker = (a, b) => ({
  ...a,
  seconds: Math.min(a.seconds, b.seconds),
  peerSeconds: Math.min(a.peerSeconds, b.peerSeconds),
  agrees: a.agrees && b.agrees,
});

async function runCase(one, size, peer, settings) {
  const { group, name, order } = one;
  try {
    const measureBoth = async () => [
      await measure(one, size, peer, settings),
      await measure(one, 10 * size, peer, settings),
    ];
    let runs = await measureBoth();
    // Memory that is touched for the first time, or another program, can look like a cliff once.
    if (findings(runs, order).length > 0) runs = (await measureBoth()).map((again, i) => quicker(again, runs[i]));
    return { group, name, runs, found: findings(runs, order) };
  } catch (error) {
    if (error instanceof Missing) throw new UsageError(`${settings.library} is missing: ${error.message}`);
    return { group, name, found: [`failed: ${error.message.replaceAll(/\s+/g, ' ').slice(0, 300)}`] };
  }
}

async function hunt(flags) {
  const chosen = chosenCases(flags);
  const { threads } = lf.configure({ threads: positive('threads', flags.threads, { whole: true }) });
  await lf
    .useDevice(flags.device ?? 'cpu')
    .catch((error) => Promise.reject(new UsageError(`--device: ${error.message}`)));
  const device = lf.currentDevice();
  const onGpu = isNvidia(device);
  const size = positive('size', flags.size, { whole: true }) ?? (onGpu ? 2 ** 23 : 2 ** 20);
  const settings = {
    library: listed('peer', flags.peer, ['numpy', 'torch'])?.[0] ?? (onGpu ? 'torch' : 'numpy'),
    device: onGpu ? 'cuda' : 'cpu',
    // Odd lengths round up.
    pool: 13 * size + 2 ** 16,
    cpuTime: device.backend === 'cpu' && threads === 1,
    seconds: positive('seconds', flags.seconds) ?? (onGpu ? 0.01 : 0.03),
  };
  const report = { date: new Date().toISOString(), device, threads, peer: settings.library, cases: [] };
  console.log(
    `${chosen.length} cases on ${device.name}. A ratio is how many times as fast linfuse is as ${report.peer}.`,
  );
  const processes = new Processes({ threads });
  try {
    for (const one of chosen) {
      report.cases.push(
        await runCase(one, size, processes.start({ script: 'cliffs_peer.py', library: settings.library }), settings),
      );
      console.log(caseLine(report.cases.at(-1)));
      saveWhole('json', flags.json, () => `${JSON.stringify(report)}\n`);
    }
  } finally {
    await processes.close();
  }
  const cliffs = report.cases.filter(({ found }) => found.length > 0);
  console.log([`\n== ${cliffs.length} of ${chosen.length} cases are cliffs`, ...cliffs.map(caseLine)].join('\n'));
  if (cliffs.some(({ runs }) => !runs?.every(({ agrees }) => agrees))) process.exitCode = 1;
}

await runCommand(async (args) => {
  const flags = readFlags(args, usage, {
    texts: ['device', 'peer', 'group', 'match', 'size', 'threads', 'seconds', 'json'],
  });
  if (flags.help) console.log(usage);
  else await hunt(flags);
});
