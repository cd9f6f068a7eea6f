// What the tests of files share: temporary folders, and .npy and ZIP bytes put together from the formats' descriptions.
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { crc32, deflateRawSync } from 'node:zlib';
import * as assert from 'uvu/assert';

export function inTemporaryFolder(action: (folder: string) => void): void {
  const folder = mkdtempSync(join(tmpdir(), 'linfuse-'));
  try {
    action(folder);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

/** The bytes that `save` writes to a path. */
export function savedBy(save: (path: string) => void): Buffer {
  let bytes = Buffer.alloc(0);
  inTemporaryFolder((folder) => {
    save(join(folder, 'saved'));
    bytes = readFileSync(join(folder, 'saved'));
  });
  return bytes;
}

/** Asserts that `action` throws an error of the named class, whose message has each of the parts. */
export function refuses(action: () => unknown, name: string, ...parts: string[]): void {
  let thrown: Error | undefined;
  try {
    action();
  } catch (error) {
    thrown = error as Error;
  }
  assert.ok(thrown, `expected a ${name} with ${parts.join(' … ')}`);
  assert.is(thrown.name, name, thrown.stack);
  for (const part of parts) assert.ok(thrown.message.includes(part), `no "${part}" in: ${thrown.message}`);
}

export function npyWithHeader(dictionary: string, elements: Uint8Array, major = 1): Buffer {
  const length = Buffer.alloc(major === 1 ? 2 : 4);
  length.writeUInt16LE(dictionary.length + 1);
  return Buffer.concat([
    Buffer.from('\x93NUMPY', 'latin1'),
    Buffer.of(major, 0),
    length,
    Buffer.from(`${dictionary}\n`),
    elements,
  ]);
}

export function npy(descr: string, shape: string, hex: string, order = 'False'): Buffer {
  const dictionary = `{'descr': '${descr}', 'fortran_order': ${order}, 'shape': ${shape}, }`;
  return npyWithHeader(dictionary, Buffer.from(hex.replaceAll(' ', ''), 'hex'));
}

export interface Member {
  name: string;
  content: Uint8Array;
  method?: number;
  flags?: number;
  /** False claims, in place of the true values. */
  size?: number;
  crc?: number;
  /** How many times the directory lists it. */
  listed?: number;
}

function little(width: number, ...values: number[]): Buffer {
  const wide = Buffer.from(BigUint64Array.from(values, BigInt).buffer);
  return Buffer.concat(values.map((_, i) => wide.subarray(8 * i, 8 * i + width)));
}

export function zip(members: Member[], zip64 = false): Buffer {
  let body = Buffer.alloc(0);
  const directory: Buffer[] = [];
  for (const {
    name,
    content,
    method = 8,
    flags = 0,
    size = content.length,
    crc = crc32(content),
    listed = 1,
  } of members) {
    const packed = method === 8 ? deflateRawSync(content) : content;
    const sizes = zip64 ? [0xffffffff, 0xffffffff] : [packed.length, size];
    const extra = zip64
      ? Buffer.concat([little(2, 1, 24), little(8, size, packed.length, body.length)])
      : Buffer.alloc(0);
    const common = Buffer.concat([
      little(2, 45, flags, method, 0, 33),
      little(4, crc, ...sizes),
      little(2, name.length, extra.length),
    ]);
    const tail = Buffer.concat([Buffer.from(name), extra]);
    const place = little(4, 0, zip64 ? 0xffffffff : body.length);
    for (let i = 0; i < listed; i++) {
      directory.push(Buffer.concat([little(4, 0x02014b50), little(2, 45), common, little(2, 0, 0, 0), place, tail]));
    }
    body = Buffer.concat([body, little(4, 0x04034b50), common, tail, packed]);
  }
  const count = directory.length;
  const list = Buffer.concat(directory);
  const end = zip64
    ? [
        ...[little(4, 0x06064b50), little(8, 44), little(2, 45, 45), little(4, 0, 0)],
        little(8, count, count, list.length, body.length),
        ...[little(4, 0x07064b50, 0), little(8, body.length + list.length), little(4, 1)],
        ...[little(4, 0x06054b50, 0, 0xffffffff, 0xffffffff, 0xffffffff), little(2, 0)],
      ]
    : [little(4, 0x06054b50, 0), little(2, count, count), little(4, list.length, body.length), little(2, 0)];
  return Buffer.concat([body, list, ...end]);
}
