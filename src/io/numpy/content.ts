// What a .npy file holds: an array, or records.
import type { HostArray } from '../../core/host-array.ts';
import type { HostTable, TableToWrite } from '../host-table.ts';
import type { WantedType } from '../input/convert.ts';
import { readHeader } from './header.ts';
import { decodeNpy, encodeNpy } from './npy.ts';
import { decodeRecords, encodeRecords } from './records.ts';

export type NpyContent = HostArray | HostTable;
export type NpyContentToWrite = HostArray | Required<TableToWrite>;

export function decodeContent(source: string, bytes: Uint8Array, wanted?: WantedType): NpyContent {
  const header = readHeader(source, bytes);
  return header.fields ? decodeRecords(source, header, bytes, wanted) : decodeNpy(source, bytes, wanted);
}

export function encodeContent(operation: string, content: NpyContentToWrite): Uint8Array[] {
  return 'columns' in content ? encodeRecords(operation, content) : encodeNpy(content);
}
