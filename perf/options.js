import { resolve } from 'node:path';
import { UsageError, listed, positive, readFlags } from './command.js';
import { peers } from './peers.js';
import { findWorkloads, workloadsOf } from './workloads/index.js';

const backends = ['cuda', 'opencl', 'webgpu', 'webgl', 'cpu'];
const namesOf = (list) => list.map(({ name }) => name);

const usage = `npm run perf -- [options] [files of workloads]

What to run
  --device a,b     ${backends.join(' ')}, or one of several as in opencl:1; by default all that open
  --workload x,y   workloads or groups of them; by default all, or all of the files that are given
  --peer p,q       these peers only
  --no-peers       linfuse alone, so its results are checked against nothing
  --targets        only the rows that have a target, beside only the peers that it names
  --list           print the workloads, groups and peers

At what sizes
  --sweep          up to seven sizes, which end at the usual one
  --size n,m       these sizes, in the workload's own measure
  --scale          tiny sizes, to see that everything runs

How
  --threads n      CPU threads for linfuse, NumPy, PyTorch and jax-js; most other peers have one
  --seconds s      the time to measure each contestant for; by default 1, and 0.3 for large work on a GPU
  --patience s     the time to wait for an answer before a contestant is dropped; by default 120

Where to
  --json FILE      every sample, saved after each row
  --html FILE      a page with the targets, the tables and the charts

"npm run perf:peers" installs the JavaScript peers. PYTHON names the interpreter for the others.`;

/** A workload's own name hides a group of that name. */
function groupsOf(workloads) {
  const names = [...new Set(workloads.flatMap(({ groups }) => groups))];
  return new Map(
    names
      .filter((name) => !namesOf(workloads).includes(name))
      .map((name) => [name, workloads.filter(({ groups }) => groups.includes(name))]),
  );
}

function listing(workloads) {
  const groups = [...groupsOf(workloads)].map(([name, members]) => `  ${name}: ${namesOf(members).join(' ')}`);
  return [
    'Workloads',
    `  ${namesOf(workloads).join(' ')}`,
    'Groups',
    ...groups,
    'Peers',
    `  ${namesOf(peers).join(' ')}`,
  ].join('\n');
}

async function availableWorkloads(files) {
  const ofFile = async (file) => {
    const found = await workloadsOf(resolve(file));
    if (found.length === 0) throw new UsageError(`${file} exports no workload: one has inputs and a linfuse version`);
    return found;
  };
  const workloads = files.length > 0 ? (await Promise.all(files.map(ofFile))).flat() : await findWorkloads();
  const twice = workloads.find(({ name }, i) => namesOf(workloads).indexOf(name) < i);
  if (twice) throw new UsageError(`${twice.path}: another workload is named ${twice.name} too`);
  return workloads;
}

function chosenWorkloads(text, workloads) {
  const groups = groupsOf(workloads);
  const chosen = listed('workload', text, [...namesOf(workloads), ...groups.keys()]);
  if (!chosen) return workloads;
  return [...new Set(chosen.flatMap((name) => groups.get(name) ?? workloads.find((one) => one.name === name)))];
}

/** Gives only a `text` to print where that is all that was asked for. */
export async function parseOptions(args) {
  const flags = readFlags(args, usage, {
    texts: ['device', 'workload', 'peer', 'size', 'threads', 'seconds', 'patience', 'json', 'html'],
    switches: ['no-peers', 'targets', 'list', 'sweep', 'scale'],
    files: true,
  });
  if (flags.help) return { text: usage };
  const workloads = await availableWorkloads(flags.files);
  if (flags.list) return { text: listing(workloads) };
  const devices = listed('device', flags.device, backends, (id) => id.replace(/:\d+$/, ''));
  return {
    devices: [...new Set(devices ?? backends)],
    devicesNamed: devices !== undefined,
    workloads: chosenWorkloads(flags.workload, workloads),
    peers: flags['no-peers'] ? [] : listed('peer', flags.peer, namesOf(peers)),
    targetsOnly: flags.targets ?? false,
    sweep: flags.sweep ?? false,
    sizes: flags.size?.split(',').map((size) => positive('size', size, { whole: true })),
    tiny: flags.scale ?? false,
    threads: positive('threads', flags.threads, { whole: true }),
    seconds: positive('seconds', flags.seconds),
    patience: positive('patience', flags.patience),
    json: flags.json,
    html: flags.html,
  };
}
