// Files are read whole, and written whole or not at all.
import { FileError, messageOf } from './errors.ts';
import { inNode, isPermitted, nodeModule } from './platform.ts';
import { beside, temporaryBeside } from './temporary-files.ts';

/** Node refuses to move 2 GiB or more in one call. */
const bytesPerCall = 2 ** 30;
const maxLinks = 40;

const causes: Readonly<Record<string, string>> = {
  EACCES: 'permission is denied',
  EISDIR: 'it is a folder',
  ELOOP: 'its symbolic links go round in a loop',
  ENAMETOOLONG: 'the name is too long',
  ENOENT: 'there is no such file or folder',
  ENOSPC: 'the disk is full',
  ENOTDIR: 'a part of the path is not a folder',
  EPERM: 'permission is denied',
  EROFS: 'the disk is read-only',
};

export function fileError(verb: string, path: string, thrown: unknown): FileError {
  const cause = causes[(thrown as { code?: string }).code ?? ''] ?? messageOf(thrown);
  return new FileError(`cannot ${verb} ${path}: ${cause}`, path, thrown);
}

/** All the bytes of a file. `prepare` sees their memory before it is filled. Throws a `FileError`. */
export function readWhole(path: string, prepare?: (bytes: Uint8Array) => void): Uint8Array {
  if (!inNode) throw new FileError(`cannot read ${path}: files need Node: fetch the bytes and parse them`, path);
  const fs = nodeModule('fs');
  let file: number | undefined;
  try {
    file = fs.openSync(path, 'r');
    const status = fs.fstatSync(file);
    if (!status.isFile() || status.size === 0) return fs.readFileSync(file);
    const bytes = new Uint8Array(status.size);
    prepare?.(bytes);
    let filled = 0;
    while (filled < bytes.length) {
      const count = fs.readSync(file, bytes, filled, Math.min(bytes.length - filled, bytesPerCall), null);
      if (count === 0) break;
      filled += count;
    }
    return bytes.subarray(0, filled);
  } catch (thrown) {
    throw fileError('read', path, thrown);
  } finally {
    if (file !== undefined) fs.closeSync(file);
  }
}

interface WriteOptions {
  readonly mode?: number;
  /** With `false` it does not wait for the disk, so a loss of power may leave the file torn. */
  readonly durable?: boolean;
}

/**
 * Replaces a file in one step, through a temporary file beside it. An existing file keeps its mode unless one is
 * given, a symbolic link is followed, and a failure leaves things as they were. Throws a `FileError`, or
 * whatever the iterable throws.
 */
export function writeWhole(path: string, bytes: Uint8Array | Iterable<Uint8Array>, options?: WriteOptions): void {
  const steps = writeInSteps(path, bytes, options);
  while (!steps.next().done);
}

/** As `writeWhole`, pausing after each piece. Ended early by `return`, it leaves things as they were. */
export function* writeInSteps(
  path: string,
  bytes: Uint8Array | Iterable<Uint8Array>,
  { mode, durable = true }: WriteOptions = {},
): Generator<void, void> {
  if (!inNode) throw new FileError(`cannot write ${path}: files need Node`, path);
  const fs = nodeModule('fs');
  const attempt = <T>(action: () => T): T => {
    try {
      return action();
    } catch (thrown) {
      throw fileError('write', path, thrown);
    }
  };
  function* fill(file: number): Generator<void, void> {
    for (const chunk of ArrayBuffer.isView(bytes) ? [bytes] : bytes) {
      for (let done = 0; done < chunk.length;) {
        done += attempt(() => fs.writeSync(file, chunk, done, Math.min(chunk.length - done, bytesPerCall)));
      }
      yield;
    }
  }

  const existing = attempt(() => fs.statSync(path, { throwIfNoEntry: false }));
  if (existing && !existing.isFile()) {
    // A pipe or a device is written to, never replaced. A folder fails to open.
    const file = attempt(() => fs.openSync(path, 'w'));
    try {
      return yield* fill(file);
    } finally {
      fs.closeSync(file);
    }
  }
  if (existing) attempt(() => checkWritable(path));

  const target = attempt(() => followLinks(path));
  const temporary = temporaryBeside(target);
  const finalMode = mode ?? (existing && existing.mode & 0o777);
  const file = attempt(() => fs.openSync(temporary, 'wx', finalMode !== undefined ? 0o600 : 0o666));
  let replaced = false;
  try {
    try {
      yield* fill(file);
      if (finalMode !== undefined) attempt(() => fs.fchmodSync(file, finalMode));
      if (durable) attempt(() => fs.fsyncSync(file));
    } finally {
      attempt(() => fs.closeSync(file));
    }
    attempt(() => fs.renameSync(temporary, target));
    replaced = true;
  } finally {
    if (!replaced) fs.rmSync(temporary, { force: true });
  }
}

/** A rename would replace a read-only file without complaint. Deno's `access` needs leave to look up the user. */
export function checkWritable(path: string): void {
  const fs = nodeModule('fs');
  if (isPermitted({ name: 'sys' })) fs.accessSync(path, fs.constants.W_OK);
  else fs.closeSync(fs.openSync(path, fs.constants.O_WRONLY));
}

/** The end of a chain of symbolic links, which need not exist yet. */
export function followLinks(path: string): string {
  const fs = nodeModule('fs');
  let target = path;
  for (let links = 0; links < maxLinks && fs.lstatSync(target, { throwIfNoEntry: false })?.isSymbolicLink(); links++) {
    const link = fs.readlinkSync(target);
    target = nodeModule('path').isAbsolute(link) ? link : beside(target, link);
  }
  return target;
}
