import { nodeModule } from '../../core/platform.ts';
import { concatBytes } from '../input/bytes.ts';
import { crc32 } from './crc32.ts';
import { flag, method, seeZip64, signature, zip64ExtraId } from './format.ts';

/** 1 January 1980, the earliest date there is, so that the same arrays always give the same file. */
const dosDate = (1 << 5) | 1;
/** The versions of ZIP that brought DEFLATE and ZIP64. */
const version = { plain: 20, zip64: 45 } as const;
const bytesPerDeflate = 2 ** 26;

export interface ZipMember {
  readonly name: string;
  /** The content, in pieces. */
  readonly parts: readonly Uint8Array[];
}

/** The pieces of an archive, one member at a time. ZIP64 fields appear only where a value needs them. */
export function* writeZip(members: Iterable<ZipMember>, compressed: boolean): Generator<Uint8Array> {
  const directory: Uint8Array[] = [];
  let offset = 0;
  for (const member of members) {
    const name = new TextEncoder().encode(member.name);
    const packed = compressed ? deflate(member.parts) : member.parts;
    const sizes = [lengthOf(member.parts), lengthOf(packed)];
    const wide = Math.max(offset, ...sizes) >= seeZip64;
    const localExtra = wide ? zip64Extra(sizes) : new Uint8Array(0);
    const centralExtra = wide ? zip64Extra([...sizes, offset]) : localExtra;
    const needs = wide ? version.zip64 : version.plain;
    const common = [
      fields(2, needs, flag.utf8, compressed ? method.deflated : method.stored, 0, dosDate),
      fields(4, crc32(member.parts), wide ? seeZip64 : sizes[1], wide ? seeZip64 : sizes[0]),
      fields(2, name.length),
    ];
    const local = concatBytes([fields(4, signature.local), ...common, fields(2, localExtra.length), name, localExtra]);
    directory.push(
      concatBytes([
        fields(4, signature.central),
        fields(2, needs),
        ...common,
        fields(2, centralExtra.length, 0, 0, 0),
        fields(4, 0, wide ? seeZip64 : offset),
        name,
        centralExtra,
      ]),
    );
    yield local;
    yield* packed;
    offset += local.length + sizes[1];
  }
  yield concatBytes(directory);
  yield endRecords(directory.length, lengthOf(directory), offset);
}

function endRecords(count: number, size: number, start: number): Uint8Array {
  const narrowCount = Math.min(count, 0xffff);
  const end = [
    fields(4, signature.end),
    fields(2, 0, 0, narrowCount, narrowCount),
    fields(4, Math.min(size, seeZip64), Math.min(start, seeZip64)),
    fields(2, 0),
  ];
  if (count < 0xffff && Math.max(size, start) < seeZip64) return concatBytes(end);
  const end64 = [
    fields(4, signature.end64),
    fields(8, 44),
    fields(2, version.zip64, version.zip64),
    fields(4, 0, 0),
    fields(8, count, count, size, start),
  ];
  const locator = [fields(4, signature.locator64, 0), fields(8, start + size), fields(4, 1)];
  return concatBytes([...end64, ...locator, ...end]);
}

function zip64Extra(values: number[]): Uint8Array {
  return concatBytes([fields(2, zip64ExtraId, 8 * values.length), fields(8, ...values)]);
}

/** Streams that end on a flush join into one, so the content is never copied whole. An empty stream closes it. */
export function deflate(parts: readonly Uint8Array[]): Uint8Array[] {
  const { deflateRawSync, constants } = nodeModule('zlib');
  const packed: Uint8Array[] = [];
  for (const part of parts) {
    for (let start = 0; start < part.length; start += bytesPerDeflate) {
      const chunk = part.subarray(start, start + bytesPerDeflate);
      packed.push(deflateRawSync(chunk, { finishFlush: constants.Z_SYNC_FLUSH }));
    }
  }
  return [...packed, deflateRawSync(new Uint8Array(0))];
}

/** Little-endian whole numbers of `width` bytes each. */
export function fields(width: number, ...values: number[]): Uint8Array {
  const bytes = new Uint8Array(width * values.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = Math.floor(values[Math.floor(i / width)] / 256 ** (i % width));
  return bytes;
}

export function lengthOf(parts: readonly Uint8Array[]): number {
  return parts.reduce((length, part) => length + part.length, 0);
}
