// A .npz file is a ZIP archive of .npy files.
import { LinfuseError, ParseError, describeValue } from '../../core/errors.ts';
import type { WantedType } from '../input/convert.ts';
import { listZip, unpack, type ZipEntry } from '../zip/read.ts';
import { writeZip, type ZipMember } from '../zip/write.ts';
import { type NpyContent, type NpyContentToWrite, decodeContent, encodeContent } from './content.ts';
import { readHeader } from './header.ts';

const extension = '.npy';

interface NpzSelection {
  readonly dtype?: WantedType;
  readonly names?: readonly string[];
  readonly maxBytes?: number;
}

export function decodeNpz(source: string, bytes: Uint8Array, selection: NpzSelection = {}): Map<string, NpyContent> {
  const entries = listArrays(source, bytes);
  const { dtype, names = [...entries.keys()], maxBytes = 2 ** 32 } = selection;
  if (!selection.names && isSparseMatrix(source, entries)) {
    throw new ParseError(`${source}: this is a sparse matrix of SciPy's: use loadSparseNpz or parseSparseNpz`);
  }
  const chosen = names.map((name) => {
    const entry = entries.get(name);
    if (entry) return entry;
    const held = describeValue([...entries.keys()]);
    throw new ParseError(`${source}: there is no array ${describeValue(name)}: the names are ${held}`);
  });
  const total = chosen.reduce((sum, entry) => sum + entry.size, 0);
  if (total > maxBytes) {
    throw new ParseError(
      `${source}: it claims to unpack to ${total} bytes, past the limit of ${maxBytes}: ` +
        'choose fewer arrays with { names }, or raise { maxBytes }',
    );
  }
  return new Map(
    names.map((name, i) => {
      const member = `${source}, array ${describeValue(name)}`;
      return [name, decodeContent(member, unpack(member, chosen[i]), dtype)];
    }),
  );
}

export function isSparseMatrix(source: string, entries: ReadonlyMap<string, ZipEntry>): boolean {
  const format = entries.get('format');
  if (!format || format.size > 1024 || !entries.has('shape') || !entries.has('data')) return false;
  return /[SU]3$/.test(readHeader(source, unpack(source, format)).descr);
}

export function listArrays(source: string, bytes: Uint8Array): Map<string, ZipEntry> {
  const members = listZip(source, bytes);
  const arrays = new Map<string, ZipEntry>();
  for (const member of members) {
    // The Finder adds a file of attributes under the same name.
    if (!member.name.endsWith(extension) || member.name.startsWith('__MACOSX/')) continue;
    const name = member.name.slice(0, -extension.length);
    if (arrays.has(name)) throw new ParseError(`${source}: it has two arrays named ${describeValue(name)}`);
    arrays.set(name, member);
  }
  if (arrays.size === 0 && members.length > 0) {
    throw new ParseError(
      `${source}: this ZIP archive has no .npy files, only ones like ${describeValue(members[0].name)}`,
    );
  }
  return arrays;
}

/** The pieces of a .npz file. The names are checked at once, and the arrays are packed as the pieces are taken. */
export function encodeNpz(
  operation: string,
  arrays: ReadonlyMap<string, NpyContentToWrite>,
  compressed: boolean,
): Iterable<Uint8Array> {
  for (const name of arrays.keys()) {
    const fault = faultOfName(name, arrays);
    if (fault) throw new LinfuseError(`${operation}: ${describeValue(name)} cannot name an array: ${fault}`);
  }
  function* members(): Generator<ZipMember> {
    for (const [name, array] of arrays) yield { name: name + extension, parts: encodeContent(operation, array) };
  }
  return writeZip(members(), compressed);
}

function faultOfName(name: string, arrays: ReadonlyMap<string, NpyContentToWrite>): string | undefined {
  if (name.includes('\0') || /[\\\p{Surrogate}]/u.test(name)) return 'it has a NUL, a backslash or half a character';
  if (/^\/|(^|\/)\.\.\//.test(name)) return 'unpacking it would write outside the folder';
  if (name.startsWith('__MACOSX/')) return 'that folder is for the attributes of files';
  if (new TextEncoder().encode(name + extension).length > 0xffff) return 'ZIP allows a name 65535 bytes';
  const stem = name.slice(0, -extension.length);
  return name.endsWith(extension) && arrays.has(stem) ? `NumPy would take it for ${describeValue(stem)}` : undefined;
}
