// How a failure ends the command: one message in the command line's own terms, and an exit code.
import { ConvergenceError, DeviceError, LinfuseError, OutOfMemoryError, messageOf } from '../core/errors.ts';

export const exitCodes = { failed: 1, badInput: 2, notConverged: 3 } as const;

/** A result that could not be written. */
export class OutputError extends LinfuseError {}

const optionPattern =
  /\{ ((?:header|delimiter|decimal|encoding|skipRows|ignoreLines|comment|missing|categorical|dates|rowNames|columns|dtype|maxBytes)\b.*?) \}/g;

function flagFor(name: string, value?: string): string {
  if (name === 'columns') return 'FILE:COLUMN,COLUMN';
  const flag = name.replaceAll(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);
  if (value === 'false') return `--no-${flag}`;
  if (value === undefined || value === 'true') return `--${flag}`;
  if (value === '[]') return `--${flag} ""`;
  return `--${flag} ${value.replace(/^\[(.*)\]$/, '$1').replace(/^'(\w+)'$/, '$1')}`;
}

/** The readers name the option that settles a fault as `{ skipRows: 2 }`, which here is `--skip-rows 2`. */
export function inFlags(message: string): string {
  // No flag turns a check off.
  return message.replace(/(?:;|, and) \{ check: false \}.*/, '').replaceAll(optionPattern, (_, options: string) =>
    options
      .split(/, (?=[a-zA-Z]+: )/)
      .map((option) => flagFor(...(option.split(/: (.*)/) as [string, string?])))
      .join(' '),
  );
}

/** Text from files and drivers must not steer the terminal. */
export function printable(text: string): string {
  return text.replaceAll(/[^\P{Cc}\n]/gu, ' ');
}

export function warn(message: string): void {
  process.stderr.write(`linfuse: ${printable(message)}\n`);
}

/** Prints the message, and gives the exit code. */
export function report(thrown: unknown): number {
  if (thrown instanceof DeviceError) {
    warn(thrown.message.replace(/^useDevice:/, '--device:').replaceAll(/\s*\n\s*/g, '; '));
    return exitCodes.failed;
  }
  warn(inFlags(messageOf(thrown)));
  if (thrown instanceof ConvergenceError) return exitCodes.notConverged;
  const isBadInput =
    thrown instanceof LinfuseError && !(thrown instanceof OutOfMemoryError || thrown instanceof OutputError);
  return isBadInput ? exitCodes.badInput : exitCodes.failed;
}
