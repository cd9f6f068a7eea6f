import { printable } from './failure.ts';

/** Rows as lines whose cells are aligned. The last cell of a row may be of any length. */
export function formatTable(rows: readonly (readonly string[])[]): string {
  const widthOf = (column: number): number => Math.max(...rows.map((row) => row.slice(0, -1)[column]?.length ?? 0));
  const lines = rows.map((row) => row.map((cell, column) => cell.padEnd(widthOf(column))).join('  '));
  return printable(lines.map((line) => `${line.trimEnd()}\n`).join(''));
}
