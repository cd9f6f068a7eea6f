// Scans, sorting and sums by index. perf/python/order.py has the same.
import { input } from '../inputs.js';

const large = { gpu: 2 ** 24, cpu: 2 ** 22, tiny: 2 ** 13 };
const bins = 1024;

function order(name, inputs, expression, more = {}) {
  return { name, sizes: large, inputs, peers: ['numpy', 'torch'], python: name, linfuse: expression, ...more };
}

const vector = (size) => [input([size])];
const rows = (size) => [input([size / 256, 256])];

export const orders = [
  order('cumsum', vector, () => (x) => x.cumsum(), { sizes: { ...large, gpu: 2 ** 26 }, streams: true }),
  order('sort', vector, () => (x) => x.sort()),
  order('sort-rows', rows, () => (x) => x.sort()),
  order('top-k', vector, () => (x) => x.topK(16).values, { resultSize: () => 16 }),
  order(
    'scatter-add',
    (size) => [input([size]), input([size], 0, bins)],
    (lf) => (values, places) => lf.zeros([bins]).scatterAdd(places.astype('int32'), values),
    { resultSize: () => bins },
  ),
];
