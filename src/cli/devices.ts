// `linfuse devices`: what is here, and how to add what is not.
import type { Command } from 'commander';
import { currentDevice, devices } from '../backends/choice.ts';
import { findBlas } from '../backends/cpu/blas-library.ts';
import { DeviceError } from '../core/errors.ts';
import { report } from './failure.ts';
import { jsonOf } from './formats.ts';
import { type CommonOptions, openDevice } from './options.ts';
import { print } from './output.ts';
import { formatTable } from './table.ts';

const afterword = `
A * marks the device for large work. LINFUSE_DEVICE or --device chooses another.

Examples:
  linfuse devices
  linfuse devices --json`;

export function addDevices(program: Command): void {
  program
    .command('devices')
    .description('list the devices, and how to add those that are missing')
    .option('--json', 'print the list as JSON')
    .addHelpText('after', afterword)
    .action(run);
}

/** A wrong LINFUSE_DEVICE is reported, and the list that helps to mend it still comes. */
async function chosenId(): Promise<string | undefined> {
  try {
    await openDevice({});
    return currentDevice().id;
  } catch (thrown) {
    if (!(thrown instanceof DeviceError)) throw thrown;
    process.exitCode = report(thrown);
    return undefined;
  }
}

function blasRow(): string[] {
  const command = process.platform === 'linux' ? 'apt install libopenblas0-pthread' : 'conda install libopenblas';
  const blas = findBlas();
  return blas
    ? [' ', 'blas', 'library', blas.name]
    : [' ', 'blas', 'missing', `large products and factorisations on the CPU are faster after "${command}"`];
}

async function run({ json }: CommonOptions): Promise<void> {
  const chosen = await chosenId();
  const found = (await devices()).map((device) => ({ ...device, current: device.id === chosen }));
  if (json) return print(`${jsonOf(found)}\n`);
  const rows = found.map(({ id, backend, name, type, software, available, reason = '', current }) =>
    available
      ? [current ? '*' : ' ', id, software ? 'software' : type, name]
      : [' ', name ? id : backend, 'missing', reason.replace(`${backend}: `, '')],
  );
  await print(formatTable([...rows, blasRow()]));
}
