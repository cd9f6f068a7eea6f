import { ParseError, describeValue, messageOf } from '../../core/errors.ts';
import { describeFormat, startsWith, viewOf } from '../input/bytes.ts';
import { decodeText, toUtf8 } from '../input/encoding.ts';
import { crc32 } from './crc32.ts';
import { flag, method, seeZip64, signature, zip64ExtraId } from './format.ts';
import { inflate, maxRatio } from './inflate.ts';

/** A member of an archive, still packed. */
export interface ZipEntry {
  readonly name: string;
  /** The size that it declares. `unpack` holds it to that. */
  readonly size: number;
  readonly packed: Uint8Array;
  readonly method: number;
  readonly encrypted: boolean;
  readonly crc: number;
}

/** Little-endian fields that are checked to lie inside the archive. */
class Fields {
  private readonly source: string;
  private readonly view: DataView;

  constructor(source: string, bytes: Uint8Array) {
    this.source = source;
    this.view = viewOf(bytes);
  }

  require(condition: boolean, cause: string): void {
    if (!condition) throw new ParseError(`${this.source}: the archive is damaged: ${cause}`);
  }

  inside(position: number, length: number): number {
    this.require(position >= 0 && position + length <= this.view.byteLength, 'it claims more than the file holds');
    return position;
  }

  uint16(position: number): number {
    return this.view.getUint16(this.inside(position, 2), true);
  }

  uint32(position: number): number {
    return this.view.getUint32(this.inside(position, 4), true);
  }

  uint64(position: number): number {
    return this.uint32(position) + this.uint32(position + 4) * 2 ** 32;
  }
}

/** The members of an archive, from its central directory. */
export function listZip(source: string, bytes: Uint8Array): ZipEntry[] {
  const fields = new Fields(source, bytes);
  const directory = findDirectory(source, bytes, fields);
  const nameAt = (start: number, end: number): string => {
    const name = toUtf8(source, bytes.subarray(start, end));
    return decodeText(name, 0, name.length);
  };
  const entries: ZipEntry[] = [];
  let packedTotal = 0;
  let position = directory.start;
  while (position < directory.start + directory.size) {
    fields.require(fields.uint32(position) === signature.central, 'its directory is out of place');
    const nameLength = fields.uint16(position + 28);
    const extra = fields.inside(position + 46, nameLength) + nameLength;
    const extraEnd = extra + fields.uint16(position + 30);
    const name = nameAt(position + 46, extra);
    const narrow = [24, 20, 42].map((offset) => fields.uint32(position + offset));
    const [size, packedSize, local] = widen(fields, narrow, extra, extraEnd);

    fields.require(fields.uint32(local) === signature.local, `${describeValue(name)} is out of place`);
    const localNameEnd = local + 30 + fields.uint16(local + 26);
    const start = fields.inside(localNameEnd + fields.uint16(local + 28), packedSize);
    fields.require(nameAt(local + 30, localNameEnd) === name, `${describeValue(name)} has two names`);
    // Members that share their bytes would unpack to any size at all.
    packedTotal += start - local + packedSize;
    fields.require(packedTotal <= bytes.length, 'its members overlap');
    entries.push({
      name,
      size,
      packed: bytes.subarray(start, start + packedSize),
      method: fields.uint16(position + 10),
      encrypted: (fields.uint16(position + 8) & flag.encrypted) !== 0,
      crc: fields.uint32(position + 16),
    });
    position = extraEnd + fields.uint16(position + 32);
  }
  fields.require(entries.length === directory.count, `it lists ${entries.length} of ${directory.count} members`);
  return entries;
}

function findDirectory(source: string, bytes: Uint8Array, fields: Fields): Record<'start' | 'size' | 'count', number> {
  // The end record has 22 bytes, and a comment of up to 65535 may follow it.
  for (let end = bytes.length - 22; end >= Math.max(0, bytes.length - 22 - 0xffff); end--) {
    if (fields.uint32(end) !== signature.end) continue;
    if (end < 20 || fields.uint32(end - 20) !== signature.locator64) {
      return { count: fields.uint16(end + 10), size: fields.uint32(end + 12), start: fields.uint32(end + 16) };
    }
    const end64 = fields.uint64(end - 12);
    fields.require(fields.uint32(end64) === signature.end64, 'its ZIP64 record is out of place');
    return { count: fields.uint64(end64 + 32), size: fields.uint64(end64 + 40), start: fields.uint64(end64 + 48) };
  }
  fields.require(!startsWith(bytes, 'PK'), 'it is cut short');
  const format = describeFormat(bytes);
  throw new ParseError(`${source}: this is not a ZIP archive${format ? ` but ${format}` : ', as a .npz file is'}`);
}

/** The ZIP64 extra field holds, in order, just those values that did not fit in 32 bits. */
function widen(fields: Fields, narrow: number[], extra: number, extraEnd: number): number[] {
  for (let position = extra; position + 4 <= extraEnd; position += 4 + fields.uint16(position + 2)) {
    if (fields.uint16(position) !== zip64ExtraId) continue;
    let taken = 0;
    return narrow.map((value) => (value === seeZip64 ? fields.uint64(position + 4 + 8 * taken++) : value));
  }
  return narrow;
}

/** The content of a member, checked against its declared size and checksum. */
export function unpack(source: string, entry: ZipEntry): Uint8Array {
  const damaged = (cause: string): ParseError => new ParseError(`${source}: the archive is damaged: ${cause}`);
  if (entry.encrypted) throw new ParseError(`${source}: it is encrypted: unpack the archive first`);
  let bytes: Uint8Array | undefined = entry.packed;
  if (entry.method === method.deflated) {
    if (entry.size > bytes.length * maxRatio) {
      throw damaged(`it claims ${entry.size} bytes, which ${bytes.length} packed ones cannot hold`);
    }
    try {
      bytes = inflate(bytes, entry.size);
    } catch (thrown) {
      throw damaged(messageOf(thrown));
    }
    if (!bytes) throw damaged('it unpacks to more than the size that it declares');
  } else if (entry.method !== method.stored) {
    throw new ParseError(`${source}: it is packed by ZIP method ${entry.method}: only stored and deflated are read`);
  }
  if (bytes.length !== entry.size) throw damaged(`it claims ${entry.size} bytes and holds ${bytes.length}`);
  if (crc32([bytes]) !== entry.crc) throw damaged('the CRC-32 does not match');
  return bytes;
}
