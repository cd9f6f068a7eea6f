// From a file to points that can be clustered.
import * as lf from 'linfuse';

/** A file or an argument that the example cannot use. */
export class InputError extends Error {}

/** The mean and standard deviation of a column's finite values, in units of the largest, so that no square overflows. */
function summarise(values) {
  const finite = values.filter(Number.isFinite);
  if (finite.every((value) => value === finite[0])) return undefined;
  const unit = finite.reduce((largest, value) => Math.max(largest, Math.abs(value)), 0);
  const mean = finite.reduce((sum, value) => sum + value / unit, 0) / finite.length;
  const variance = finite.reduce((sum, value) => sum + (value / unit - mean) ** 2, 0) / finite.length;
  return { unit, mean, deviation: Math.sqrt(variance) };
}

/**
 * Reads the numeric columns that vary, each scaled to mean 0 and deviation 1, as float32 rows. A missing or infinite
 * cell takes its column's mean, and a row with nothing else is left out.
 */
export async function readTable(path) {
  const table = lf.loadCsv(path, { categorical: 'auto' });
  await table.data.toHost();
  const cells = table.data.data();
  const [height, width] = table.data.shape;
  const features = [];
  const text = [];
  const constant = [];
  table.columns.forEach((name, position) => {
    const values = new Float64Array(height).map((_, row) => cells[row * width + position]);
    if (Object.hasOwn(table.categories, name)) return text.push({ name, values, labels: table.categories[name] });
    const summary = summarise(values);
    return summary ? features.push({ name, values, ...summary }) : constant.push(name);
  });
  if (features.length === 0)
    throw new InputError(`${path} has no column of numbers that vary, so there is nothing to cluster`);

  const rows = [...Array(height).keys()].filter((row) => features.some(({ values }) => Number.isFinite(values[row])));
  const points = new Float32Array(rows.length * features.length);
  let filled = 0;
  features.forEach(({ values, unit, mean, deviation }, column) => {
    rows.forEach((row, i) => {
      if (Number.isFinite(values[row])) points[i * features.length + column] = (values[row] / unit - mean) / deviation;
      else filled++;
    });
  });
  return { points, rows, features, text, constant, filled, emptyRows: height - rows.length };
}

/** `k` rows that differ, spread evenly through the table: a start that is the same on every run and every device. */
export function startingRows({ points, rows, features }, k) {
  const keyOf = (row) => points.subarray(row * features.length, (row + 1) * features.length).join();
  const chosen = new Map();
  for (let cluster = 0; cluster < k; cluster++) {
    const first = Math.floor(((cluster + 0.5) * rows.length) / k);
    for (let i = 0; i < rows.length && chosen.size === cluster; i++) {
      const row = (first + i) % rows.length;
      if (!chosen.has(keyOf(row))) chosen.set(keyOf(row), row);
    }
    if (chosen.size === cluster) {
      throw new InputError(`${k} clusters need ${k} different rows, and the table has ${cluster}: give a smaller k`);
    }
  }
  return [...chosen.values()];
}
