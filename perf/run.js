// Times linfuse beside its peers. Every contestant runs in a process of its own; this one only gives them their turns.
import { cpus } from 'node:os';
import { runCommand, saveWhole } from './command.js';
import { measureCeiling, runContest } from './contest.js';
import { parseOptions } from './options.js';
import { planCeilings, planContests } from './plan.js';
import { Processes } from './processes.js';
import { Progress } from './progress.js';
import { deviceHeading, legend, programLines, rowLines, verdictLines } from './reports/text.js';

class Run {
  #progress = new Progress();
  /** By hardware and name, since the back ends of one GPU share theirs. */
  #ceilings = new Map();
  #options;
  #context;
  #report;

  constructor(options, processes) {
    this.#options = options;
    this.#context = { ...options, processes, progress: this.#progress.show };
    this.#report = {
      date: new Date().toISOString(),
      node: process.version,
      cpu: cpus()[0]?.model,
      devices: [],
      goals: options.workloads.flatMap(({ name, targets }) => targets.map((one) => ({ workload: name, ...one }))),
      rows: [],
    };
  }

  /** After every row, so that a run which is cut short leaves what it measured. */
  #save() {
    saveWhole('json', this.#options.json, () => `${JSON.stringify(this.#report)}\n`);
  }

  async #savePage() {
    if (this.#options.html === undefined) return;
    const { htmlReport } = await import('./reports/html.js');
    const page = await htmlReport(this.#report);
    saveWhole('html', this.#options.html, () => page);
  }

  async #openDevices() {
    const { devices, devicesNamed } = this.#options;
    this.#progress.begin(devices.join(', '));
    this.#progress.show('opening');
    const describe = (id) =>
      this.#context.processes.describe(id).catch(({ message }) => ({ id, unavailable: message }));
    this.#report.devices = await Promise.all(devices.map(describe));
    for (const device of this.#report.devices.filter(({ unavailable }) => unavailable)) {
      this.#progress.print(deviceHeading(device));
      if (devicesNamed) process.exitCode = 1;
    }
    return this.#report.devices.filter(({ unavailable }) => !unavailable);
  }

  async #runDevice(device, contests, ceilings) {
    device.ceilings = {};
    for (const ceiling of ceilings) {
      const key = `${ceiling.device.backend} ${ceiling.workload.name}`;
      this.#progress.begin(`the ceiling for ${key}`);
      if (!this.#ceilings.has(key)) this.#ceilings.set(key, await measureCeiling(ceiling, this.#context));
      device.ceilings[ceiling.workload.name] = this.#ceilings.get(key);
    }
    this.#progress.print(deviceHeading(device));
    for (const contest of contests.filter((one) => one.device === device)) {
      this.#progress.begin(`${contest.workload.name} on ${device.id}`, { counted: true });
      const row = await runContest(contest, this.#context);
      this.#report.rows.push(row);
      this.#progress.print(`${this.#progress.position} ${rowLines(row).join('\n')}`);
      const [ours] = row.entries;
      if (ours.status === 'failed' || row.entries.some(({ status }) => status === 'differs')) process.exitCode = 1;
      this.#save();
    }
  }

  /** Of the back ends that were asked for. The files have the targets of all. */
  #printVerdicts() {
    const { rows, goals } = this.#report;
    if (rows.every(({ targets }) => targets.length === 0)) return;
    const backends = this.#options.devices.map((id) => id.split(':')[0]);
    this.#progress.print(
      verdictLines({ rows, goals: goals.filter(({ backend }) => backends.includes(backend)) }).join('\n'),
    );
  }

  async all() {
    this.#save();
    await this.#savePage();
    this.#progress.print(legend);
    const devices = await this.#openDevices();
    const contests = planContests(devices, this.#options);
    const ceilings = devices.map((device) => planCeilings(device, contests, this.#options));
    this.#progress.total = contests.length;
    this.#progress.show('starting Python');
    await this.#context.processes.warmUp([...ceilings.flat(), ...contests]);
    for (const [i, device] of devices.entries()) await this.#runDevice(device, contests, ceilings[i]);
    this.#save();
    for (const line of programLines(this.#report)) this.#progress.print(line);
    this.#printVerdicts();
    await this.#savePage();
  }
}

await runCommand(async (args) => {
  const options = await parseOptions(args);
  if (options.text) return console.log(options.text);
  const processes = new Processes(options);
  // Leaving by exit lets the folders of temporary files be removed.
  for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(1));
  try {
    return await new Run(options, processes).all();
  } finally {
    await processes.close();
  }
});
