// Shapes and views that fit no vector or tile, each limited by memory.
const side = (size) => Math.sqrt(size);

function shape(name, inputs, expression, numpy, torch = numpy) {
  return { name, inputs, streams: true, peers: ['numpy', 'torch', 'cupy'], linfuse: () => expression, numpy, torch };
}

const vector = (size) => [[size]];
const tall = (size) => [[size / 4, 3]];
const wide = (size) => [[3, size / 4]];
const square = (size) => [[side(size), side(size)]];

// prettier-ignore
export const shapes = [
  shape('tall-sum0', tall, (x) => x.sum(0), 'lambda x: x.sum(0)'),
  shape('tall-sum1', tall, (x) => x.sum(1), 'lambda x: x.sum(1)'),
  shape('wide-sum0', wide, (x) => x.sum(0), 'lambda x: x.sum(0)'),
  shape('wide-sum1', wide, (x) => x.sum(1), 'lambda x: x.sum(1)'),
  shape('column-sums', square, (x) => x.sum(0), 'lambda x: x.sum(0)'),
  shape('odd-length', (size) => [[size - 3]], (x) => x.add(1), 'lambda x: x + 1'),
  shape('strided', vector, (x) => x.slice('::2').add(1), 'lambda x: x[::2] + 1'),
  shape('reversed', vector, (x) => x.flip(), 'lambda x: x[::-1].copy()', 'lambda x: x.flip(0)'),
  shape('transpose', square, (x) => x.T, 'lambda x: x.T.copy()', 'lambda x: x.T.contiguous()'),
  shape('matvec', (size) => [...square(size), [side(size)]], (a, x) => a.matmul(x), 'lambda a, x: a @ x'),
];
