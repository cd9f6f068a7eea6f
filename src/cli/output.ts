// Where results go: standard output, or a file that is replaced whole or not at all.
import { FileError, LinfuseError, messageOf } from '../core/errors.ts';
import { nodeModule } from '../core/platform.ts';
import { writeInSteps, writeWhole } from '../core/whole-file.ts';
import { gzip } from '../io/zip/gzip.ts';
import { OutputError } from './failure.ts';
import { type Format, type Result, encode, encodeJson, formats, jsonOf } from './formats.ts';
import { nextTurn, tidyingOnSignals } from './signals.ts';

export interface OutputOptions {
  readonly out?: string;
  readonly format?: Format;
  readonly json?: boolean;
}

/** Writes to standard output. A reader that has left, as `head` does, is no failure. */
export async function print(content: string | Iterable<Uint8Array>): Promise<void> {
  for (const piece of typeof content === 'string' ? [content] : content) {
    const error = await new Promise<NodeJS.ErrnoException | null | undefined>((done) =>
      process.stdout.write(piece, done),
    );
    if (error?.code === 'EPIPE') return;
    if (error) throw new OutputError(`cannot write to standard output: ${error.message}`);
  }
}

async function save(path: string, pieces: Iterable<Uint8Array>): Promise<void> {
  const fs = nodeModule('fs');
  // A write to a pipe may wait for ever, and must not hold a signal back. It leaves nothing to tidy.
  if (fs.existsSync(path) && !fs.statSync(path).isFile()) return writeWhole(path, pieces);
  const steps = writeInSteps(path, pieces);
  await tidyingOnSignals(
    () => steps.return(),
    async () => {
      while (!steps.next().done) await nextTurn();
    },
  );
}

/** The destination of a command's result. It is checked when it is made, so that no long work ends in a slip of the pen. */
export class Destination {
  private readonly path: string | undefined;
  private readonly format: Format;
  private readonly json: boolean;

  constructor({ out, format, json = false }: OutputOptions) {
    const path = (this.path = out === '-' ? undefined : out);
    this.json = json;
    if (path === undefined) {
      this.format = format ?? 'csv';
      if (json && format && format !== 'json') throw new LinfuseError(`--json with --format ${format} needs --out`);
      if (format === 'npy' && process.stdout.isTTY) throw new LinfuseError('npy is binary: use --out, or a pipe');
      return;
    }
    const extension = /\.(\w+)(\.gz)?$/i.exec(path)?.[1].toLowerCase();
    const named = format ?? formats.find((known) => known === (extension === 'txt' ? 'csv' : extension));
    if (!named) throw new LinfuseError(`--out ${path}: end the name in .${formats.join(', .')}, or give --format`);
    this.format = named;
    const folder = nodeModule('path').dirname(path);
    if (!nodeModule('fs').existsSync(folder)) throw new LinfuseError(`--out ${path}: there is no folder ${folder}`);
  }

  /** With `--json`, standard output gets `facts`, and the array under `key` unless that went to a file. */
  async deliver(result: Result, facts: object, key: string): Promise<void> {
    const { path } = this;
    const { array, columns } = result;
    const fields = { shape: array.shape, dtype: array.dtype, columns, ...facts };
    if (path === undefined) return print(this.json ? encodeJson(fields, key, array) : encode(this.format, result));
    const pieces = encode(this.format, result);
    try {
      await save(path, /\.gz$/i.test(path) ? gzip(pieces) : pieces);
    } catch (thrown) {
      if (!(thrown instanceof FileError)) throw thrown;
      if (thrown.code !== 'EPIPE') throw new OutputError(messageOf(thrown));
    }
    if (this.json) await print(`${jsonOf({ ...fields, file: path })}\n`);
  }
}
