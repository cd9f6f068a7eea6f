// node examples/pca.js [FILE]: the principal components of the numeric columns of a CSV table.
import { fileURLToPath } from 'node:url';
import * as lf from 'linfuse';

const path = process.argv[2] ?? fileURLToPath(new URL('kmeans/penguins.csv', import.meta.url));
const table = lf.loadCsv(path, { categorical: 'auto' });
const names = table.columns.filter((name) => !Object.hasOwn(table.categories, name));
if (names.length === 0) fail('has no column of numbers');
const cells = lf.stack(
  names.map((name) => table.column(name)),
  1,
);
const x = cells.compress(await cells.isFinite().all(1).toHost(), 0);
if (x.shape[0] < 2) fail('has fewer than two rows with no number missing');

const standardised = lf.where(x.max(0).gt(x.min(0)), x.sub(x.mean(0)).div(x.std(0)), 0);
const { s, vt } = lf.linalg.svd(standardised);
const shares = s.square().div(s.square().sum());
// A component's sign is free, so its largest weight is made positive.
const components = vt.mul(vt.takeAlongAxis(vt.abs().argmax(1, { keepDims: true }), 1).sign());

await lf.toHost(shares, components);
console.log(`${x.shape[0]} of ${cells.shape[0]} rows are complete`);
components.toArray().forEach((weights, i) => {
  const terms = weights.map((weight, j) => `${weight.toFixed(3)} ${names[j]}`);
  console.log(`PC${i + 1}, ${(100 * shares.get(i)).toFixed(1)}% of the variance: ${terms.join(', ')}`);
});

function fail(problem) {
  console.error(`pca: ${path} ${problem}`);
  process.exit(1);
}
