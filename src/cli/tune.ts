// `linfuse tune`: faster kernel parameters for a device, saved for later processes.
import type { Command } from 'commander';
import { sizeClasses } from '../database/row.ts';
import { tunedTemplates } from '../tuner/case.ts';
import type { TuneReport } from '../tuner/report.ts';
import { type TuneOptions, tune } from '../tuner/tune.ts';
import { OutputError } from './failure.ts';
import { jsonOf } from './formats.ts';
import { type CommonOptions, addDeviceOption, list, openDevice, positive } from './options.ts';
import { print } from './output.ts';
import { ProgressBar } from './progress.ts';
import { tidyingOnSignals } from './signals.ts';
import { formatTable } from './table.ts';

type Options = CommonOptions & Pick<TuneOptions, 'templates' | 'dtypes' | 'sizes' | 'seconds' | 'save'>;

const afterword = `
Run it on an idle machine. After Ctrl-C, the rows of finished cases stay.

Examples:
  linfuse tune
  linfuse tune --device cuda --templates matmul --seconds 300`;

export function addTune(program: Command): void {
  const command = program
    .command('tune')
    .description('measure faster kernel parameters for a device, and save them')
    .option('--seconds <number>', 'the time for everything (60)', positive)
    .option('--templates <list>', `some of ${tunedTemplates.join(', ')}`, list)
    .option('--dtypes <list>', 'some of float32, float64', list)
    .option('--sizes <list>', `some of ${sizeClasses.join(', ')}`, list)
    .option('--no-save', 'only report')
    .option('--json', 'print the whole report as JSON')
    .addHelpText('after', afterword)
    .action(run);
  addDeviceOption(command);
}

function formatReport({ device, cases, file, seconds }: TuneReport): string {
  const rows = cases.map(({ template, dtype, size, outcome, speedup, tried, reason }) => [
    template,
    dtype,
    size,
    outcome,
    reason ?? `${speedup.toFixed(2)}x, of ${tried} tried`,
  ]);
  const saved = file ? `Saved to ${file}` : 'Nothing was saved';
  return `${formatTable([[`${device.name}, ${seconds.toFixed(1)} s`], ...rows])}${saved}\n`;
}

async function run(options: Options): Promise<void> {
  const { templates, dtypes, sizes, seconds, save } = options;
  await openDevice(options);
  const bar = new ProgressBar();
  const onProgress: TuneOptions['onProgress'] = ({ fraction, template, dtype, size }) =>
    bar.update(fraction, `${template} ${dtype} ${size}`);
  // A signal waits for the next turn, and so never falls between the taking and the freeing of the file's lock.
  const report = await tidyingOnSignals(
    () => bar.clear(),
    () => tune({ templates, dtypes, sizes, seconds, save, onProgress }).finally(() => bar.clear()),
  );
  await print(options.json ? `${jsonOf(report)}\n` : formatReport(report));
  if (report.notSaved) throw new OutputError(`the new rows were not saved: ${report.notSaved}`);
}
