// A spreadsheet's row of totals would count everything twice, and nothing in it is malformed.
import { ParseError, describeValue } from '../../core/errors.ts';
import type { HostArray } from '../../core/host-array.ts';
import type { CsvFile } from './layout.ts';
import { sampleRow } from './sample.ts';
import { type Place, RowScanner } from './scanner.ts';

const totalLabel =
  /^((grand )?total(e|s|es)?|totaal|sum|summe|summa|suma|somme|gesamt(ergebnis)?|razem|итого|всего|合計|合计|总计|합계) ?:?$/i;

/**
 * Refuses a last row that is labelled as a total and holds the sum of a column. `ignoreLines`, even empty, settles it.
 * `cells` is negative for each column of labels or dates.
 */
export function checkTotals(file: CsvFile, last: Place, array: HostArray, cells: readonly number[]): void {
  const {
    shape: [height, width],
    data,
  } = array;
  if (height < 3 || file.options.ignoreLines) return;
  const scanner = new RowScanner(file.bytes, file.dialect, last);
  scanner.next();
  const label = sampleRow(scanner, file.missing).cells.find((text) => totalLabel.test(text));
  if (label === undefined) return;
  for (let column = 0; column < width; column++) {
    if (cells[column] < 0) continue;
    let sum = 0;
    for (let row = 0; row < height - 1; row++) sum += data[row * width + column] || 0;
    // A sheet adds up its values before it rounds them for show.
    if (sum === 0 || !(Math.abs(data[(height - 1) * width + column] - sum) <= 1e-2 * Math.abs(sum))) continue;
    throw new ParseError(
      `${file.source} line ${last.line}: the row ${describeValue(label)} holds the sums of those above: ` +
        `pass { ignoreLines: [${last.line}] } to leave it out, or { ignoreLines: [] } to keep it`,
    );
  }
}
