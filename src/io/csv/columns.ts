// The names of a table's columns, which of them are read, and which hold labels.
import { ShapeError, describeValue } from '../../core/errors.ts';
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
  const cells = options.columns?.map((wanted) => findColumn(source, names, wanted)) ?? [...names.keys()];
  const chosen = new Set<number>();
  for (const cell of cells) {
    if (chosen.has(cell)) throw new ShapeError(`${source}: { columns } lists ${describeValue(names[cell])} twice`);
    chosen.add(cell);
  }
  const { categorical = false } = options;
  const isListed = typeof categorical === 'object';
  const labelled = isListed
    ? new Set(categorical.map((wanted) => findColumn(source, names, wanted)))
    : detectLabels(file, layout, categorical ? cells : []);
  const labels = isListed ? 'listed' : 'detected';
  return cells.map((cell) => ({ name: names[cell], cell, labels: labelled.has(cell) ? labels : undefined }));
}

/** A column without a name is called by its position, and a name that repeats gains .1, .2 and so on. */
function namesOf(file: CsvFile, { header, width }: Layout): string[] {
  const given: string[] = [];
  if (header) {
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

/** Those of the columns whose first value is text. A number further down is then refused, as text among numbers is. */
function detectLabels(file: CsvFile, layout: Layout, cells: readonly number[]): Set<number> {
  const labelled = new Set<number>();
  if (layout.rows.length === 0) return labelled;
  const open = new Set(cells);
  const scanner = new RowScanner(file.bytes, file.dialect, layout.rows[0]);
  while (open.size > 0 && scanner.next() && scanner.count >= layout.width) {
    for (const cell of open) {
      const text = trimCell(scanner.text(cell, maxSpelledLength));
      const kind = kindOf(text, file.missing);
      if (kind === 'empty' || kind === 'missing') continue;
      open.delete(cell);
      if (kind !== 'number' && !isAmount(text) && !layout.numeric[cell]) labelled.add(cell);
    }
  }
  return labelled;
}
