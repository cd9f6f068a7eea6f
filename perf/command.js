// What the commands of this folder share: their flags, their files and their exit.
import { renameSync, rmSync, writeFileSync } from 'node:fs';
import { parseArgs } from 'node:util';

export class UsageError extends Error {}

/** `texts` name the flags that take a value. With `files`, what follows no flag comes back under that name. */
export function readFlags(args, usage, { texts = [], switches = [], files = false }) {
  const typed = (type, names) => names.map((name) => [name, { type }]);
  const options = Object.fromEntries([...typed('string', texts), ...typed('boolean', [...switches, 'help'])]);
  try {
    const { values, positionals } = parseArgs({ args, options, allowPositionals: files });
    return { ...values, files: positionals };
  } catch (error) {
    throw new UsageError(`${error.message}\n\n${usage}`);
  }
}

export function listed(option, text, known, nameOf = (name) => name) {
  const names = text?.split(',');
  const unknown = names?.find((name) => !known.includes(nameOf(name)));
  if (unknown !== undefined) throw new UsageError(`--${option}: "${unknown}" is not one of ${known.join(', ')}`);
  return names;
}

export function positive(option, text, { whole = false } = {}) {
  if (text === undefined) return undefined;
  const value = Number(text);
  if (value > 0 && (whole ? Number.isInteger(value) : Number.isFinite(value))) return value;
  throw new UsageError(`--${option}: "${text}" is not a positive ${whole ? 'whole number' : 'number'}`);
}

/** Does nothing if the option gave no path. */
export function saveWhole(option, path, makeText) {
  if (path === undefined) return;
  const text = makeText();
  try {
    writeFileSync(`${path}.part`, text);
    renameSync(`${path}.part`, path);
  } catch (error) {
    if (error.syscall !== 'open') rmSync(`${path}.part`, { force: true });
    throw new UsageError(`--${option}: cannot write ${path} (${error.code})`);
  }
}

export async function runCommand(main) {
  try {
    await main(process.argv.slice(2));
  } catch (error) {
    if (!(error instanceof UsageError)) throw error;
    console.error(`perf: ${error.message}`);
    process.exitCode = 2;
  }
}
