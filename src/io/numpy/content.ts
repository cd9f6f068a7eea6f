// What a .npy file holds: an array, or records.
import type { HostTable, TableToWrite } from '../host-table.ts';
import type { WantedType } from '../input/convert.ts';
import { type NpyArray, decodeArray, encodeArray } from './complex-npy.ts';
import { readHeader } from './header.ts';
import { decodeRecords, encodeRecords } from './records.ts';

export type NpyContent = NpyArray | HostTable;
export type NpyContentToWrite = NpyArray | Required<TableToWrite>;

export function decodeContent(source: string, bytes: Uint8Array, wanted?: WantedType): NpyContent {
  const header = readHeader(source, bytes);
  return header.fields ? decodeRecords(source, header, bytes, wanted) : decodeArray(source, bytes, wanted);
}

export function encodeContent(operation: string, content: NpyContentToWrite): Uint8Array[] {
  return 'columns' in content ? encodeRecords(operation, content) : encodeArray(operation, content);
}
