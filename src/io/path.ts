import { askForHugePages } from '../backends/native/huge-pages.ts';
import { FileError, LinfuseError, describeValue, messageOf } from '../core/errors.ts';
import { nodeModule } from '../core/platform.ts';
import { readWhole, writeWhole } from '../core/whole-file.ts';

/** A file's path, or its `file:` URL. */
export type FilePath = string | URL;

export function checkPath(operation: string, path: unknown): string {
  if (typeof path === 'string' && path !== '') return path;
  if (!(path instanceof URL)) {
    throw new LinfuseError(`${operation}: a path is a string or a file: URL, not ${describeValue(path)}`);
  }
  try {
    return nodeModule('url').fileURLToPath(path);
  } catch (thrown) {
    throw new FileError(`${operation}: ${path.href} is not a file here: ${messageOf(thrown)}`, path.href, thrown);
  }
}

export function readFile(operation: string, path: string): Uint8Array {
  if (/^https?:\/\/|\n.*\n/.test(path)) {
    const twin = operation.replace('load', 'parse');
    throw new FileError(`${operation}: ${describeValue(path)} is not a path: give the content to ${twin}`, path);
  }
  return naming(operation, () => readWhole(path, askForHugePages));
}

export function writeFile(operation: string, path: string, pieces: Iterable<Uint8Array>): void {
  naming(operation, () => writeWhole(path, pieces));
}

/** Puts the operation's name before the message of a `FileError`. */
function naming<T>(operation: string, action: () => T): T {
  try {
    return action();
  } catch (thrown) {
    throw thrown instanceof FileError
      ? new FileError(`${operation}: ${thrown.message}`, thrown.path, thrown.cause)
      : thrown;
  }
}
