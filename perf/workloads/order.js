// Scans, sorting and sums by index. Each library uses its quickest sort, which need not be stable.
import { input } from '../inputs.js';
import { target } from '../targets.js';

const bins = 1024;

const common = {
  sizes: { gpu: 2 ** 24, cpu: 2 ** 22, tiny: 2 ** 13 },
  inputs: (size) => [[size]],
  peers: ['numpy', 'torch', 'cupy'],
};

const sort = {
  ...common,
  linfuse: () => (x) => x.sort(),
  numpy: 'lambda x: xp.sort(x)',
  torch: 'lambda x: x.sort().values',
};

export const orders = [
  {
    ...common,
    name: 'cumsum',
    sizes: { ...common.sizes, gpu: 2 ** 26 },
    streams: true,
    targets: target('cuda', 0.6, 'torch'),
    linfuse: () => (x) => x.cumsum(),
    python: 'lambda x: x.cumsum(0)',
  },
  { ...sort, name: 'sort', targets: target('cuda', 0.4, 'torch') },
  { ...sort, name: 'sort-rows', inputs: (size) => [[size / 256, 256]] },
  {
    ...common,
    name: 'top-k',
    linfuse: () => (x) => x.topK(16).values,
    numpy: 'lambda x: xp.sort(xp.partition(x, -16)[-16:])[::-1]',
    torch: 'lambda x: x.topk(16).values',
  },
  {
    ...common,
    name: 'scatter-add',
    inputs: (size) => [[size], input([size], 0, bins)],
    linfuse: (lf) => (values, places) =>
      lf.zeros([bins], { dtype: values.dtype }).scatterAdd(places.astype('int32'), values),
    torch: `lambda values, places: values.new_zeros(${bins}).index_add_(0, places.int(), values)`,
    numpy: `
      def run(values, places):
          sums = xp.zeros(${bins}, values.dtype)
          xp.add.at(sums, places.astype(xp.intp), values)
          return sums`,
  },
];
