// Files that all ranks open at once, each to write its own stretches.
import { nodeModule } from '../../core/platform.ts';
import { temporaryBeside } from '../../core/temporary-files.ts';
import { checkWritable, followLinks } from '../../core/whole-file.ts';
import { attempt, bytesPerCall } from '../../io/input/open-file.ts';
import { broadcastValue, gatherNumbers, together } from '../agreement.ts';
import { type Communicator, offsetsOf } from '../mpi/communicator.ts';

/** Makes the empty file that will take the place of `path`. */
function startReplacement(operation: string, path: string): { target: string; temporary: string; mode?: number } {
  const fs = nodeModule('fs');
  return attempt(operation, 'write', path, () => {
    const existing = fs.statSync(path, { throwIfNoEntry: false });
    if (existing && !existing.isFile()) throw new Error('it is not a plain file');
    if (existing) checkWritable(path);
    const target = followLinks(path);
    const temporary = temporaryBeside(target);
    fs.closeSync(fs.openSync(temporary, 'wx', existing ? 0o600 : 0o666));
    return { target, temporary, mode: existing && existing.mode & 0o777 };
  });
}

function writeSections(temporary: string, sections: readonly Uint8Array[][], starts: readonly number[]): void {
  const fs = nodeModule('fs');
  if (!fs.existsSync(temporary)) throw new Error('this rank does not see what rank 0 made: use a shared file system');
  const file = fs.openSync(temporary, 'r+');
  try {
    sections.forEach((pieces, section) => {
      let position = starts[section];
      for (const piece of pieces) {
        for (let done = 0; done < piece.length;) {
          done += fs.writeSync(file, piece, done, Math.min(piece.length - done, bytesPerCall), position + done);
        }
        position += piece.length;
      }
    });
    fs.fsyncSync(file);
  } finally {
    fs.closeSync(file);
  }
}

/**
 * Replaces a file, whole or not at all, by every rank's first section, then every rank's second, and so on. The ranks
 * write into one temporary file, which rank 0 renames once all have succeeded.
 */
export function writeTogether(
  ranks: Communicator,
  operation: string,
  path: string,
  encode: () => readonly Uint8Array[][],
): void {
  const fs = nodeModule('fs');
  const { rank, size } = ranks;
  const sections = together(ranks, operation, encode, ({ length }) => `${length} sections to ${path}`);
  const own = sections.map((pieces) => pieces.reduce((sum, { length }) => sum + length, 0));
  const lengths = gatherNumbers(ranks, own);
  const offsets = offsetsOf(lengths.map((_, i) => lengths[(i % size) * own.length + Math.floor(i / size)]));
  const starts = own.map((_, section) => offsets[section * size + rank]);

  const started = together(ranks, operation, () => (rank === 0 ? startReplacement(operation, path) : undefined));
  const writing = (action: () => void): void =>
    together(ranks, operation, () => attempt(operation, 'write', path, action));
  try {
    const temporary = broadcastValue(ranks, started?.temporary);
    writing(() => writeSections(temporary, sections, starts));
    writing(() => {
      if (started?.mode !== undefined) fs.chmodSync(temporary, started.mode);
      if (started) fs.renameSync(temporary, started.target);
    });
  } finally {
    if (started) fs.rmSync(started.temporary, { force: true });
  }
}
