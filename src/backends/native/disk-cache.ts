// Compiled kernels, kept between runs. The cache is never needed: whatever goes wrong with it is a miss.
import type { Stats } from 'node:fs';
import { roundUp } from '../../core/counts.ts';
import { quietly } from '../../core/errors.ts';
import { environment, nodeModule } from '../../core/platform.ts';
import { writeWhole } from '../../core/whole-file.ts';

/** It is part of every key, so entries of another layout are misses, and are evicted in time. */
const formatVersion = 1;
const defaultBoundBytes = 256 * 2 ** 20;
/** Each shard has its share of the bound, so a write lists one small folder, and processes share no index. */
const shards = 64;
const checksumBytes = 32;
const diskBlockBytes = 4096;
/** Nothing but entries is evicted from the folder. */
const ownFile = /^[0-9a-f]{64}\.bin$/;

/** The user's cache folder for linfuse, by the convention of the platform. */
export function cacheFolder(platform: NodeJS.Platform = process.platform): string {
  const { isAbsolute, join, resolve } = nodeModule('path');
  const chosen = environment('LINFUSE_CACHE_DIR');
  if (chosen) return resolve(chosen);
  const inHome = (...names: string[]): string => join(nodeModule('os').homedir(), ...names);
  if (platform === 'win32') return join(environment('LOCALAPPDATA') ?? inHome('AppData', 'Local'), 'linfuse', 'Cache');
  // The XDG specification says to ignore a relative path.
  const xdg = environment('XDG_CACHE_HOME');
  if (xdg && isAbsolute(xdg)) return join(xdg, 'linfuse');
  return platform === 'darwin' ? inHome('Library', 'Caches', 'linfuse') : inHome('.cache', 'linfuse');
}

/** Entries are code that will run, so only the user may have written them. Windows has no such modes. */
function isPrivate({ uid, mode }: Stats): boolean {
  return process.platform === 'win32' || (uid === process.geteuid?.() && (mode & 0o022) === 0);
}

/** The check is on the open file, so nobody can put another in its place before the read. */
function readIfPrivate(path: string): Uint8Array | undefined {
  const fs = nodeModule('fs');
  const file = fs.openSync(path, fs.constants.O_RDONLY | fs.constants.O_NONBLOCK);
  try {
    return isPrivate(fs.fstatSync(file)) ? fs.readFileSync(file) : undefined;
  } finally {
    fs.closeSync(file);
  }
}

/** The place of one binary. Its file holds a checksum of the key and the binary, and then the binary. */
export class CacheEntry {
  private readonly digest: string;
  private readonly shardBytes: number;

  /** `key` lists all that the binary depends on: source, options, device, and versions of driver and compiler. */
  constructor(key: readonly (string | number)[], boundBytes: number = defaultBoundBytes) {
    this.digest = nodeModule('crypto')
      .createHash('sha256')
      .update(JSON.stringify([formatVersion, ...key]))
      .digest('hex');
    this.shardBytes = boundBytes / shards;
  }

  read(): Uint8Array | undefined {
    return quietly(() => {
      const path = this.path();
      const file = readIfPrivate(path);
      if (!file) return undefined;
      // A copy, since drivers want a binary aligned.
      const binary = new Uint8Array(file.subarray(checksumBytes));
      if (!this.checksum(binary).equals(file.subarray(0, checksumBytes))) return undefined;
      const now = new Date();
      quietly(() => nodeModule('fs').utimesSync(path, now, now));
      return binary;
    });
  }

  write(binary: Uint8Array): void {
    const room = this.shardBytes - onDisk(checksumBytes + binary.length);
    if (room < 0) return;
    quietly(() => {
      const path = this.path();
      const shard = nodeModule('path').dirname(path);
      nodeModule('fs').mkdirSync(shard, { recursive: true, mode: 0o700 });
      if (!isPrivate(nodeModule('fs').lstatSync(shard))) return;
      evict(shard, room);
      // A torn file fails its checksum, so a first call need not wait for the disk.
      writeWhole(path, [this.checksum(binary), binary], { mode: 0o600, durable: false });
    });
  }

  private path(): string {
    const shard = Number.parseInt(this.digest.slice(0, 2), 16) % shards;
    return nodeModule('path').join(cacheFolder(), 'kernels', `${shard}`, `${this.digest}.bin`);
  }

  private checksum(binary: Uint8Array): Buffer {
    return nodeModule('crypto').createHash('sha256').update(this.digest).update(binary).digest();
  }
}

/** Keeps the most recently used files of a folder that fit in `room`. Another process may be doing the same. */
function evict(folder: string, room: number): void {
  const fs = nodeModule('fs');
  const files = fs
    .readdirSync(folder)
    .filter((name) => ownFile.test(name))
    .flatMap((name) => {
      const path = nodeModule('path').join(folder, name);
      const status = fs.statSync(path, { throwIfNoEntry: false });
      return status ? [{ path, bytes: onDisk(status.size), used: status.mtimeMs }] : [];
    });
  let total = 0;
  for (const { path, bytes } of files.sort((a, b) => b.used - a.used)) {
    total += bytes;
    if (total > room) fs.rmSync(path, { force: true });
  }
}

function onDisk(bytes: number): number {
  return roundUp(bytes, diskBlockBytes);
}
