// Joins a program's sources into one text, and remembers where each line came from.
import type { ProgramSource } from '../../backends/program.ts';
import { LinfuseError, describeValue } from '../../core/errors.ts';
import { checkOptions } from '../../core/options.ts';

/** A source's text, alone or with the name by which errors and `#include` know it. */
export type Source = string | NamedSource;

export interface NamedSource {
  readonly name: string;
  readonly text: string;
}

interface Line {
  readonly name: string;
  readonly line: number;
  readonly text: string;
}

const inclusion = /^\s*#\s*include\s*["<]([^">]+)[">]/;
const once = /^\s*#\s*pragma\s+once\b/;

export function sourcesArgument(given: unknown): NamedSource[] {
  const list: unknown[] = Array.isArray(given) ? Array.from(given) : [given];
  if (list.length === 0) throw new LinfuseError('defineProgram: sources is empty');
  const sources = list.map((source, index) => {
    const fields =
      typeof source === 'object' && source !== null && !ArrayBuffer.isView(source) ? source : { text: source };
    const { name = `sources[${index}]`, text } = checkOptions('defineProgram', fields as NamedSource, ['name', 'text']);
    if (typeof name !== 'string' || typeof text !== 'string')
      throw new LinfuseError(`defineProgram: a source is a text or { name, text }, not ${describeValue(source)}`);
    // A C compiler would end the text there.
    if (text.includes('\0')) throw new LinfuseError(`defineProgram: ${name} holds a zero byte: read it as text`);
    return { name, text: text.replace(/^\uFEFF/, '') };
  });
  const repeated = sources.find(({ name }, index) => sources.findIndex((other) => other.name === name) < index);
  if (repeated) throw new LinfuseError(`defineProgram: two sources have the name ${describeValue(repeated.name)}`);
  return sources;
}

/** A source that another includes stands where it is included. The others follow one another. */
export function joinSources(sources: readonly NamedSource[], options: readonly string[]): ProgramSource {
  const files = new Map(
    sources.map(({ name, text }) => [
      name,
      text.split(/\r\n?|\n/).map((line, i): Line => ({ name, line: i + 1, text: line })),
    ]),
  );
  const includedBy = ({ text }: Line): string => inclusion.exec(text)?.[1] ?? '';
  const expand = (name: string, open: readonly string[]): Line[] => {
    if (open.includes(name)) return [];
    const own = files.get(name)!;
    const lines = own.flatMap((line) =>
      files.has(includedBy(line)) ? expand(includedBy(line), [...open, name]) : once.test(line.text) ? [] : [line],
    );
    if (!own.some(({ text }) => once.test(text))) return lines;
    const guard = `LINFUSE_INCLUDED_${[...files.keys()].indexOf(name)}`;
    const directive = (text: string): Line => ({ ...own[0], text });
    return [directive(`#ifndef ${guard}`), directive(`#define ${guard}`), ...lines, directive('#endif')];
  };
  const included = new Set([...files.values()].flat().map(includedBy));
  const outermost = [...files.keys()].filter((name) => !included.has(name));
  const lines = (outermost.length > 0 ? outermost : [sources[0].name]).flatMap((name) => expand(name, []));
  return {
    text: lines.map(({ text }) => text).join('\n'),
    options,
    origin: (line) => lines[line - 1] ?? { name: '(after the sources)', line: line - lines.length },
  };
}
