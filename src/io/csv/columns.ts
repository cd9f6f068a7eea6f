// The names of a table's columns, which of them are read, and which hold labels.
import { ShapeError, describeValue } from '../../core/errors.ts';
import { isDate } from '../input/dates.ts';
import { isAmount, kindOf, maxSpelledLength, trimCell } from './cell.ts';
import { unguardFormulas } from './formula-guard.ts';
import type { CsvFile, Layout } from './layout.ts';
import { RowScanner } from './scanner.ts';

export interface Column {
  readonly name: string;
  /** Its position in the file's rows. */
  readonly cell: number;
  /** Whether it holds labels, and on whose word. Labels that were detected may not be numbers. */
  readonly labels: 'listed' | 'detected' | undefined;
  readonly isDated: boolean;
}

/** The position of a column that a user gave by name or by position. Letter case counts only where it tells names apart. */
export function findColumn(operation: string, names: readonly string[], wanted: unknown): number {
  let index = -1;
  if (Number.isInteger(wanted)) {
    const position = wanted as number;
    index = position < 0 ? position + names.length : position;
  } else if (typeof wanted === 'string') {
    const comparable = (name: string): string => trimCell(name).normalize();
    index = names.indexOf(wanted);
    if (index < 0) index = names.map(comparable).indexOf(comparable(wanted));
    const folded = names.map((name) => comparable(name).toLowerCase());
    const key = comparable(wanted).toLowerCase();
    if (index < 0 && folded.indexOf(key) === folded.lastIndexOf(key)) index = folded.indexOf(key);
  }
  if (index >= 0 && index < names.length) return index;
  const shown = names.slice(0, 20).map(describeValue).join(', ') + (names.length > 20 ? ', …' : '');
  throw new ShapeError(`${operation}: there is no column ${describeValue(wanted)}: the ${names.length} are ${shown}`);
}

/** The columns to read, in the order of the result. */
export function chooseColumns(file: CsvFile, layout: Layout): Column[] {
  const { source, options } = file;
  const names = namesOf(file, layout);
  const first = Number(layout.rowNames);
  const cellOf = (wanted: string | number): number => first + findColumn(source, names.slice(first), wanted);
  const cells = options.columns?.map(cellOf) ?? [...names.keys()].slice(first);
  const chosen = new Set<number>();
  for (const cell of cells) {
    if (chosen.has(cell)) throw new ShapeError(`${source}: { columns } lists ${describeValue(names[cell])} twice`);
    chosen.add(cell);
  }
  const { categorical = false } = options;
  const isListed = typeof categorical === 'object';
  const listed = new Set(isListed ? categorical.map(cellOf) : []);
  const detects = !isListed && categorical !== false;
  const words = firstWords(file, layout, cells);
  return cells.map((cell) => {
    const word = listed.has(cell) ? undefined : words.get(cell);
    const isDated = (options.dates ?? !detects) && word !== undefined && isDate(word);
    const isDetected = detects && word !== undefined && !isDated;
    return {
      name: names[cell],
      cell,
      isDated,
      labels: listed.has(cell) ? 'listed' : isDetected ? 'detected' : undefined,
    };
  });
}

/** A column without a name is called by its position, and a name that repeats gains .1, .2 and so on. */
function namesOf(file: CsvFile, { header, width, rowNames }: Layout): string[] {
  const given: string[] = [];
  if (header) {
    if (rowNames && header.cells.length < width) given.push('');
    // The names may be a comment whose mark is the first of them.
    const comment = header.cells[0].startsWith(file.dialect.comment || '#') ? false : file.dialect.comment;
    const scanner = new RowScanner(file.bytes, { ...file.dialect, comment }, header);
    scanner.next();
    for (let cell = 0; cell < scanner.count; cell++) {
      given.push(unguardFormulas(scanner.isQuoted(cell) ? scanner.text(cell) : trimCell(scanner.text(cell))));
    }
  }
  const reserved = new Set(given);
  const repeats = new Map<string, number>();
  return Array.from({ length: width }, (_, cell) => {
    const stem = given[cell] || String(cell);
    let repeat = repeats.get(stem) ?? (!given[cell] && reserved.has(stem) ? 1 : 0);
    while (repeat > 0 && reserved.has(`${stem}.${repeat}`)) repeat++;
    if (given[cell] || repeat === 0) repeats.set(stem, repeat + 1);
    const name = repeat === 0 ? stem : `${stem}.${repeat}`;
    reserved.add(name);
    return name;
  });
}

/** The first value of each column that starts with text. A number further down is then refused, as text among numbers is. */
function firstWords(file: CsvFile, layout: Layout, cells: readonly number[]): Map<number, string> {
  const words = new Map<number, string>();
  if (layout.rows.length === 0) return words;
  const open = new Set(cells.filter((cell) => !layout.numeric[cell]));
  const scanner = new RowScanner(file.bytes, file.dialect, layout.rows[0]);
  while (open.size > 0 && scanner.next() && scanner.count >= layout.width) {
    for (const cell of open) {
      if (scanner.starts[cell] === scanner.ends[cell]) continue;
      const text = trimCell(scanner.text(cell, maxSpelledLength));
      const kind = kindOf(text, file.missing);
      if (kind === 'empty' || kind === 'missing') continue;
      open.delete(cell);
      if (kind !== 'number' && !isAmount(text)) words.set(cell, text);
    }
  }
  return words;
}
