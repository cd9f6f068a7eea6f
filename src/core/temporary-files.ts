// The temporary file that a save writes first. Its name says whose it is, so that a later save can remove an abandoned one.
import { BoundedCache } from './bounded-cache.ts';
import { quietly } from './errors.ts';
import { isPermitted, nodeModule } from './platform.ts';

/** Release 0.1 wrote no machine and no process. */
const temporaryName = /^\.linfuse-(?:([0-9a-f]{12})-(\d+)-)?[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\.tmp$/;
/** Where it cannot be seen that the writer has ended, a file counts as abandoned this long after its last write. */
const abandonedAfterMilliseconds = 60 * 60 * 1000;
/** A larger folder is listed again only after a pause, so that filling it does not take quadratic time. */
const fewFiles = 256;
const pauseInListings = 50;

const listings = new BoundedCache<string, { notBefore: number }>(64);
let machine: string | undefined;

/** Stands for the processes whose ids this one can look up: those of one host and one namespace. */
function machineId(): string {
  const { createHash, randomUUID } = nodeModule('crypto');
  const known = isPermitted({ name: 'sys' }, { name: 'run' }, { name: 'read' });
  const namespace = (): string | undefined => quietly(() => nodeModule('fs').readlinkSync('/proc/self/ns/pid'));
  const identity = (): string => (known ? `${nodeModule('os').hostname()} ${namespace()}` : randomUUID());
  return (machine ??= createHash('sha256').update(identity()).digest('hex').slice(0, 12));
}

function hasEnded(pid: number): boolean {
  try {
    // Signal 0 only asks whether the process exists.
    return pid !== process.pid && !process.kill(pid, 0);
  } catch (thrown) {
    return (thrown as { code?: string }).code === 'ESRCH';
  }
}

function removeIfAbandoned(path: string, [, itsMachine, pid]: RegExpExecArray): void {
  const fs = nodeModule('fs');
  const ended = itsMachine === machineId() && hasEnded(Number(pid));
  if (ended || Date.now() - fs.lstatSync(path).mtimeMs > abandonedAfterMilliseconds) fs.unlinkSync(path);
}

function removeAbandoned(target: string): void {
  const folder = nodeModule('path').dirname(target);
  const listing = listings.obtain(folder, () => ({ notBefore: 0 }));
  const start = performance.now();
  if (start < listing.notBefore || !isPermitted({ name: 'read', path: folder })) return;
  const names = quietly(() => nodeModule('fs').readdirSync(folder)) ?? [];
  const end = performance.now();
  if (names.length > fewFiles) listing.notBefore = end + pauseInListings * (end - start);
  for (const name of names) {
    const match = temporaryName.exec(name);
    if (match) quietly(() => removeIfAbandoned(beside(target, name), match));
  }
}

/** Not `path.join`, which would cancel a `..` against a folder that is itself a link. */
export function beside(path: string, name: string): string {
  const { dirname, sep } = nodeModule('path');
  return dirname(path) + sep + name;
}

/** A new name in the folder of `target`. Temporary files there that ended saves left behind are removed first. */
export function temporaryBeside(target: string): string {
  removeAbandoned(target);
  return beside(target, `.linfuse-${machineId()}-${process.pid}-${nodeModule('crypto').randomUUID()}.tmp`);
}
