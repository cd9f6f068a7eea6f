#!/usr/bin/env node
// The `linfuse` command.
import { Command, CommanderError } from 'commander';
import { requirePackage } from '../core/platform.ts';
import { addDevices } from './devices.ts';
import { addEval, shieldFormulas } from './eval.ts';
import { exitCodes, report } from './failure.ts';
import { addSolve } from './solve.ts';
import { addTune } from './tune.ts';

const afterword = `
Examples:
  linfuse eval "A @ x + b" A=a.csv x=x.npy b=1.5 --out y.npy
  linfuse solve A.mtx b.mtx --preconditioner ichol --out x.mtx
  linfuse devices
  linfuse tune --seconds 30

Exit codes:
  0  done
  1  a device, the memory or the output failed
  2  bad input: an argument, a formula, a file or a singular matrix
  3  no convergence`;

const program = new Command('linfuse')
  .description('Array maths on files, fused into one kernel on a GPU or the CPU')
  .version(requirePackage<{ version: string }>('linfuse/package.json').version, '-V, --version', 'print the version')
  .addHelpText('after', afterword)
  .configureOutput({
    outputError: (text, write) => write(`${text.trim().replace('error: ', 'linfuse: ').replaceAll('\n', ' ')}\n`),
  })
  .exitOverride();
for (const add of [addEval, addSolve, addDevices, addTune]) add(program);

// A write that fails is reported to its own callback. With no listener, it would also be thrown.
for (const stream of [process.stdout, process.stderr]) stream.on('error', () => undefined);

try {
  await program.parseAsync(shieldFormulas(program, process.argv.slice(2)), { from: 'user' });
} catch (thrown) {
  if (thrown instanceof CommanderError) process.exitCode = thrown.exitCode === 0 ? 0 : exitCodes.badInput;
  else process.exitCode = report(thrown);
}
