// Measures and judges the claims about memory and growth, on one device.
import * as lf from 'linfuse';
import { UsageError, listed, positive, readFlags, runCommand, saveWhole } from '../command.js';
import { describe } from '../contestants/linfuse.js';
import { deviceHeading } from '../reports/text.js';
import { findWorkloads } from '../workloads/index.js';
import { allocation, size } from './calls.js';
import { planning } from './graphs.js';
import { loop } from './loops.js';

/** In this order, since the loops leave dead values that would blur the counts of a call. */
const checks = { allocation, size, loop, planning };

const usage = `npm run perf:growth -- [options]

  --device name    cpu by default
  --check a,b      ${Object.keys(checks).join(' ')}; by default all
  --threads n      CPU threads
  --scale          tiny sizes, to see that everything runs
  --json FILE      also write the tables there`;

const line = (name, cells, outcome = '') =>
  `  ${name.padEnd(22)}${cells.map((cell) => `${cell}`.padStart(14)).join('')}  ${outcome}`.trimEnd();

async function judge(flags) {
  const chosen = listed('check', flags.check, Object.keys(checks)) ?? Object.keys(checks);
  const threads = positive('threads', flags.threads, { whole: true });
  const device = await describe({ device: flags.device ?? 'cpu', threads }).catch((error) => {
    throw new UsageError(`--device: ${error.message}`);
  });
  const setting = { device, workloads: await findWorkloads(), tiny: flags.scale ?? false };
  const tables = [];
  console.log(deviceHeading(device).trimStart());
  for (const [check, { claim, columns, rows }] of Object.entries(checks)) {
    if (!chosen.includes(check)) continue;
    console.log(`\n${claim}\n${line('', columns)}`);
    tables.push({ check, claim, columns, rows: [] });
    for await (const row of rows(setting)) {
      console.log(line(row.name, row.cells, row.met ? 'met' : 'MISSED'));
      tables.at(-1).rows.push(row);
    }
  }
  const all = tables.flatMap(({ rows }) => rows);
  const missed = all.filter(({ met }) => !met).length;
  const { fallbacks } = lf.stats();
  console.log(
    `\n== ${all.length - missed} met, ${missed} missed${fallbacks > 0 ? '; some work FELL BACK to the CPU' : ''}`,
  );
  saveWhole('json', flags.json, () => `${JSON.stringify({ date: new Date().toISOString(), device, tables })}\n`);
}

await runCommand(async (args) => {
  const flags = readFlags(args, usage, { texts: ['device', 'check', 'threads', 'json'], switches: ['scale'] });
  if (flags.help) console.log(usage);
  else await judge(flags);
});
