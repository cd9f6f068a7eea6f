// The user's file of tuned rows. What cannot be understood is never used, and never overwritten.
import { FileError, messageOf } from '../core/errors.ts';
import { environment, inNode, isPermitted, nodeModule } from '../core/platform.ts';
import { readWhole, writeWhole } from '../core/whole-file.ts';
import { type DatabaseRow, checkRow, sameCase } from './row.ts';

const formatVersion = 1;
/** A writer holds the lock for milliseconds, so one of this age was left by a process that died. */
const staleLockMilliseconds = 5000;

/** The place of the file, by the convention of the platform. */
export function tunedFilePath(platform: NodeJS.Platform = process.platform): string {
  const { isAbsolute, join, resolve } = nodeModule('path');
  const chosen = environment('LINFUSE_CONFIG_DIR');
  if (chosen) return resolve(chosen, 'tuned.json');
  const inHome = (...names: string[]): string => join(nodeModule('os').homedir(), ...names);
  const under = (folder: string): string => join(folder, 'linfuse', 'tuned.json');
  if (platform === 'win32') return under(environment('APPDATA') ?? inHome('AppData', 'Roaming'));
  // The XDG specification says to ignore a relative path.
  const xdg = environment('XDG_CONFIG_HOME');
  if (xdg && isAbsolute(xdg)) return under(xdg);
  return under(platform === 'darwin' ? inHome('Library', 'Application Support') : inHome('.config'));
}

function rowsIn(path: string): DatabaseRow[] {
  if (!nodeModule('fs').existsSync(path)) return [];
  const text = new TextDecoder().decode(readWhole(path));
  let version: unknown;
  try {
    const content = JSON.parse(text) as { version?: unknown; rows?: unknown } | null;
    version = content?.version;
    if (version !== formatVersion || !Array.isArray(content?.rows)) {
      throw new TypeError(`it needs "version": ${formatVersion} and a list of "rows"`);
    }
    return content.rows.map((row: DatabaseRow, i) => checkRow(`row ${i + 1}`, row));
  } catch (thrown) {
    throw new FileError(
      typeof version === 'number' && version > formatVersion
        ? `${path} is from a newer linfuse (format ${version}): upgrade, or set LINFUSE_CONFIG_DIR to another folder`
        : `${path} is damaged (${messageOf(thrown)}): mend it or delete it`,
      path,
    );
  }
}

/** The file's rows. If it is there and cannot be used, there are none, and this warns. */
export function readTunedRows(): DatabaseRow[] {
  if (!inNode) return [];
  try {
    if (!environment('LINFUSE_CONFIG_DIR') && !isPermitted({ name: 'sys' })) return [];
    const path = tunedFilePath();
    return isPermitted({ name: 'read', path }) ? rowsIn(path) : [];
  } catch (thrown) {
    // Any other error means that there is no home folder, or no leave to look in it, and so no file.
    if (thrown instanceof FileError) {
      process.emitWarning(`${thrown.message}. The built-in rows are used.`, 'LinfuseWarning');
    }
    return [];
  }
}

/** Making a folder either succeeds or finds it there, in one step, on every platform. */
async function takeLock(lock: string, path: string): Promise<void> {
  const fs = nodeModule('fs');
  try {
    fs.mkdirSync(nodeModule('path').dirname(path), { recursive: true });
    for (;;) {
      try {
        return fs.mkdirSync(lock);
      } catch (thrown) {
        if ((thrown as { code?: string }).code !== 'EEXIST') throw thrown;
      }
      const age = Date.now() - (fs.statSync(lock, { throwIfNoEntry: false })?.mtimeMs ?? Date.now());
      if (Math.abs(age) > staleLockMilliseconds) fs.rmSync(lock, { recursive: true, force: true });
      await new Promise((resolve) => setTimeout(resolve, 10));
    }
  } catch (thrown) {
    throw new FileError(`cannot write ${path}: ${messageOf(thrown)}`, path, thrown);
  }
}

/** Puts a row first in the file, in place of any for the same case, and gives the file's path. Throws a `FileError`. */
export async function saveTunedRow(row: DatabaseRow): Promise<string> {
  const path = tunedFilePath();
  const lock = `${path}.lock`;
  await takeLock(lock, path);
  try {
    const rows = [row, ...rowsIn(path).filter((other) => !sameCase(row, other))];
    writeWhole(path, new TextEncoder().encode(`${JSON.stringify({ version: formatVersion, rows }, null, 2)}\n`));
    return path;
  } finally {
    nodeModule('fs').rmSync(lock, { recursive: true, force: true });
  }
}
