// The options that several commands share, and the parsers of their values.
import { type Command, InvalidArgumentError, Option } from 'commander';
import { type DeviceChoice, pinOpening, useDevice } from '../backends/choice.ts';
import { backendNames } from '../database/identity.ts';
import type { WantedType } from '../io/input/convert.ts';
import { formats } from './formats.ts';

/** Undefined for text that is no plain decimal number. */
export function numberOf(text: string): number | undefined {
  return /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i.test(text.trim()) ? Number(text) : undefined;
}

function numberParser(expected: string, accepts: (value: number) => boolean): (text: string) => number {
  return (text) => {
    const value = numberOf(text);
    if (value !== undefined && accepts(value)) return value;
    throw new InvalidArgumentError(`It takes ${expected}.`);
  };
}

export const positive = numberParser('a number above 0', (value) => value > 0 && value < Infinity);
export const count = numberParser('a whole number from 0 up', (value) => Number.isInteger(value) && value >= 0);

export function list(text: string): string[] {
  return text === '' ? [] : text.split(',').map((item) => item.trim());
}

/** A whole number is a column's position. */
export function columnOf(text: string): string | number {
  return /^-?\d+$/.test(text) ? Number(text) : text;
}

function deviceNames(text: string): string[] {
  const names = list(text.toLowerCase());
  if (names.length > 0 && names.every((name) => new RegExp(`^(auto|(${backendNames.join('|')})(:\\d+)?)$`).test(name)))
    return names;
  throw new InvalidArgumentError(`It takes ${backendNames.join(', ')}, auto, or a name from "linfuse devices".`);
}

export interface CommonOptions {
  readonly device?: DeviceChoice[];
  readonly json?: boolean;
}

export function addDeviceOption(command: Command): Command {
  return command.option('--device <name>', 'cpu, cuda, cuda:1 ..., or the first that opens of a list', deviceNames);
}

export async function openDevice({ device }: CommonOptions): Promise<void> {
  await (device ? useDevice(device) : pinOpening());
}

export function addFileOptions(command: Command, types: readonly WantedType[]): Command {
  const delimiter = (text: string): string => (['tab', '\\t'].includes(text) ? '\t' : text === 'space' ? ' ' : text);
  return command
    .option('--out <file>', 'write the result there, whole or not at all, in the format of its extension')
    .addOption(new Option('--format <name>', 'the format of the result, by default csv').choices(formats))
    .addOption(new Option('--dtype <type>', 'convert every input to this type').choices(types))
    .option('--max-bytes <n>', 'the most that a file may unpack to, or a sparse one be made dense in (1 GiB)', positive)
    .optionsGroup('Reading CSV (each is detected where the file leaves no doubt):')
    .option('--header', 'the first row is names')
    .option('--no-header', 'the first row is data')
    .option('--delimiter <character>', 'what splits cells; also "tab" or "space"', delimiter)
    .addOption(new Option('--decimal <mark>', 'the decimal mark').choices(['.', ',']))
    .option('--encoding <name>', 'such as shift_jis')
    .option('--skip-rows <n>', 'lines to pass over at the top', count)
    .option('--ignore-lines <list>', 'other lines to pass over, from 1', (text) => list(text).map(count))
    .option('--comment <text>', 'what starts a comment')
    .option('--no-comment', 'nothing starts a comment')
    .option('--missing <list>', 'more words or numbers that mean NaN', list)
    .option('--categorical <list>', 'columns of text to read as codes, or "auto"', (text) =>
      text === 'auto' ? text : list(text).map(columnOf),
    )
    .option('--dates', 'read ISO dates as milliseconds since 1970 beside --categorical auto too')
    .option('--row-names', 'the first cell of each row is its name, and is left out')
    .option('--no-row-names', 'it is data')
    .optionsGroup('Options:');
}
