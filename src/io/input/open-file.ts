// A plain file that is read in parts.
import { FileError } from '../../core/errors.ts';
import { nodeModule } from '../../core/platform.ts';
import { fileError } from '../../core/whole-file.ts';

/** Node refuses to move 2 GiB or more in one call. */
export const bytesPerCall = 2 ** 30;

export interface OpenFile {
  readonly size: number;
  /** Fills the target, or as much of it as the file has, and gives what it filled. */
  read(position: number, target: Uint8Array): Uint8Array;
}

export function attempt<T>(operation: string, verb: string, path: string, action: () => T): T {
  try {
    return action();
  } catch (thrown) {
    throw new FileError(`${operation}: ${fileError(verb, path, thrown).message}`, path, thrown);
  }
}

/** 0 for anything else, and for what cannot be reached: reading it whole then tells why. */
export function plainFileSize(path: string): number {
  try {
    const status = nodeModule('fs').statSync(path);
    return status.isFile() ? status.size : 0;
  } catch {
    return 0;
  }
}

export function withFile<T>(operation: string, path: string, work: (file: OpenFile) => T): T {
  const fs = nodeModule('fs');
  const reading = <Result>(action: () => Result): Result => attempt(operation, 'read', path, action);
  const status = reading(() => fs.statSync(path));
  if (!status.isFile()) throw new FileError(`${operation}: cannot read ${path} in parts: it is not a plain file`, path);
  const file = reading(() => fs.openSync(path, 'r'));
  const read = (position: number, target: Uint8Array): Uint8Array => {
    let filled = 0;
    for (let count = 1; count > 0 && filled < target.length; filled += count) {
      const length = Math.min(target.length - filled, bytesPerCall);
      count = reading(() => fs.readSync(file, target, filled, length, position + filled));
    }
    return target.subarray(0, filled);
  };
  try {
    return work({ size: status.size, read });
  } finally {
    fs.closeSync(file);
  }
}
