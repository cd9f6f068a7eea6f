// Trains a small network on a CSV table whose last column is the class: node examples/train.js [table.csv] [class column]
import { fileURLToPath } from 'node:url';
import * as lf from 'linfuse';

const penguins = [fileURLToPath(new URL('kmeans/penguins.csv', import.meta.url)), 'species'];
const [path, classColumn] = process.argv.length > 2 ? process.argv.slice(2) : penguins;
const table = lf.loadCsv(path, { categorical: 'auto', dtype: 'float32' });
const column = classColumn ?? table.columns.at(-1);
const target = table.column(column);
const features = table.data.compress(
  table.columns.map((name) => name !== column),
  1,
);

// Rows with no class are left out. A fifth of the rest is never trained on, nor used for scaling.
const known = target.isFinite();
const names = target.compress(known);
const classes = [...new Set((await names.toHost()).data())].sort((a, b) => a - b);
const labels = names.expandDims(1).eq(classes).astype('float32');
const order = lf.random.permutation(names.size, { seed: 1 });
const cut = Math.ceil(names.size / 5);
const [unseen, seen] = [order.slice({ stop: cut }), order.slice({ start: cut })];

const raw = features.compress(known, 0);
const meanOf = (x) => lf.where(x.isFinite(), x, 0).sum(0).div(x.isFinite().sum(0));
const centred = raw.sub(meanOf(raw.take(seen)));
const scaled = centred.div(meanOf(centred.take(seen).square()).sqrt());
const rows = lf.where(scaled.isFinite(), scaled, 0);

const { random, zeros } = lf.withDType('float32');
const layer = (from, to, seed) => ({ w: random.normal([from, to], { std: from ** -0.5, seed }), b: zeros([to]) });
const network = [layer(rows.shape[1], 64, 2), layer(64, classes.length, 3)];
const predict = ([first, second], x) => lf.math`relu(${x} @ ${first.w} + ${first.b}) @ ${second.w} + ${second.b}`;
const loss = (layers, x, y) => predict(layers, x).logSoftmax().mul(y).sum(1).mean().neg();

const adam = lf.optimize.adam(network, { rate: 0.003 });
const step = lf.jit(() => {
  const batch = seen.take(lf.random.integers([64], { high: seen.size }));
  const [value, gradient] = lf.valueAndGrad(loss)(network, rows.take(batch), labels.take(batch));
  adam.step(gradient);
  return value;
});

lf.random.seed(4);
for (let i = 1; i <= 2000; i++) {
  const value = step();
  if (i % 500 === 0) console.log(`step ${i}: loss ${(await value.toHost()).item().toFixed(4)}`);
}
const right = await predict(network, rows.take(unseen)).argmax(1).eq(labels.take(unseen).argmax(1)).sum().toHost();
console.log(`right on ${((100 * right.item()) / cut).toFixed(1)}% of ${cut} rows that it never saw`);
