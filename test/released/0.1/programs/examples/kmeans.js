// npm start -- [FILE] [k]: clusters the rows of a CSV file. The k-means itself is kmeans/fluent.js.
import { relative, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import * as lf from 'linfuse';
import { kmeans, step } from './kmeans/fluent.js';
import { plainKmeans } from './kmeans/plain.js';
import { describeAgreement, describeClusters, describeTable, describeTimes } from './kmeans/report.js';
import { InputError, readTable, startingRows } from './kmeans/table.js';

const usage = 'usage: npm start -- [FILE] [k], to find k clusters (3 by default) among the rows of a CSV file';
const maxSteps = 300;

function parseArguments([file, k = '3', ...rest]) {
  if (rest.length > 0 || file?.startsWith('--')) throw new InputError(usage);
  if (!/^0*[1-9]\d*$/.test(k)) throw new InputError(`k is a whole number from 1 up, not "${k}"`);
  // npm moves to the package's folder, and says where the user was.
  const folder = (process.env.npm_lifecycle_event === 'start' && process.env.INIT_CWD) || '.';
  const penguins = fileURLToPath(new URL('kmeans/penguins.csv', import.meta.url));
  return { path: file === undefined ? relative('.', penguins) : resolve(folder, file), k: Number(k) };
}

/** Runs once cold, then warm for a third of a second, and at least once. */
async function timed(run) {
  const times = [];
  let result;
  for (let warmTotal = 0; warmTotal < 300;) {
    const start = performance.now();
    result = await run();
    times.push(performance.now() - start);
    if (times.length > 1) warmTotal += times.at(-1);
  }
  const [first, ...later] = times;
  return { result, first, warm: later.reduce((least, time) => Math.min(least, time)) };
}

/** No device is pinned here: linfuse chooses for each step, so the plan of one more step tells where the runs ended up. */
function describeDevice(plan) {
  const backends = [...new Set(plan.kernels.map(({ backend }) => backend))];
  const names = backends.map((backend) => (backend === 'cpu' ? backend : `${backend} (${lf.currentDevice().name})`));
  return `Device: ${names.join(' and ')}\nFallbacks to the CPU: ${lf.stats().fallbacks}`;
}

async function main(args) {
  if (args.includes('--help')) return console.log(usage);
  const { path, k } = parseArguments(args);
  const table = await readTable(path);
  const start = startingRows(table, k);
  console.log(describeTable(path, table));

  const columns = table.features.length;
  const points = lf.tensor(table.points, { shape: [table.rows.length, columns] });
  const fluent = await timed(() => kmeans(points, start, maxSteps));
  const { centres, labels } = fluent.result;
  const plan = lf.explain(step(points, centres, labels));
  console.log(`\n${describeDevice(plan)}\n\nOne step: ${plan}`);
  console.log(`\n${describeClusters(table, { ...fluent.result, centres: centres.toArray(), labels: labels.data() })}`);

  const plain = await timed(() => plainKmeans(table.points, columns, start, maxSteps));
  console.log(`\n${describeTimes(fluent, plain)}\n\n${describeAgreement(labels.data(), plain.result.labels)}`);
}

try {
  await main(process.argv.slice(2));
} catch (error) {
  if (!(error instanceof InputError || error instanceof lf.LinfuseError)) throw error;
  const namesOption = error instanceof lf.ParseError && /\{ \w+: /.test(error.message);
  console.error(`kmeans: ${error.message}${namesOption ? ' (options go to loadCsv in examples/kmeans/table.js)' : ''}`);
  process.exitCode = 1;
}
