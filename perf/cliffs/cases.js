// What the hunt for cliffs times. A case has its `inputs` for about so many values, a linfuse function, and the same as
// a Python expression of a, b and c, or one for NumPy and one for PyTorch. perf/python/cliffs_peer.py has the names in scope.

const odd = (length) => Math.max(1, Math.round(length)) | 1;

/** The lengths are all odd. A -1 among `lengths` takes what is left of the size, and several share it. */
function shapeOf(lengths, size) {
  const free = lengths.filter((length) => length < 0).length;
  const rest = size / lengths.reduce((product, length) => product * Math.abs(length), 1);
  return lengths.map((length) => (length < 0 ? odd(rest ** (1 / free)) : length));
}

const ranges = {
  signed: [-1, 2],
  positive: [1, 4],
  whole: [1, 1024],
  bits: [0, 16],
  nearOne: [1 - 2 ** -13, 2 ** -12],
};
const isInteger = (dtype) => dtype === 'int32' || dtype === 'uint32';

function operand(lengths, dtype = 'float32', range = isInteger(dtype) ? 'whole' : 'signed') {
  const [low, span] = ranges[range];
  return (size) => ({ shape: shapeOf(lengths, size), dtype, low, span });
}

/** Into an axis of `length`, which by default is that of a vector of the same size. */
const indices = (lengths, length) => (size) => ({
  shape: shapeOf(lengths, size),
  dtype: 'int32',
  low: 0,
  span: 2 ** Math.floor(Math.log2(length ?? size)),
});

const vector = [-1];
const square = [-1, -1];
const cube = [-1, -1, -1];
const layouts = { vector, square, tall: [-1, 3], wide: [3, -1], narrow: [-1, 33], cube };

export const cases = [];

/** `order` is how the work grows with the number of values. */
function add(group, name, inputs, linfuse, python, order = (size) => size) {
  const [numpy, torch = numpy] = [python].flat();
  cases.push({ group, name, inputs, linfuse, python: { numpy, torch }, order });
}

const words = (text) => text.trim().split(/\s+/);
const sameName = (text) => Object.fromEntries(words(text).map((name) => [name, `xp.${name.toLowerCase()}`]));

const unary = {
  ...sameName('abs sign square sqrt reciprocal exp exp2 expm1 log log2 log10 log1p sin cos tan sinh cosh tanh'),
  ...sameName('floor ceil round trunc isNaN isFinite'),
  ...Object.fromEntries(words('sin cos tan sinh cosh tanh').map((name) => [`a${name}`, `xp.arc${name}`])),
  neg: 'xp.negative',
  erf: 'special.erf',
  erfc: 'special.erfc',
  sigmoid: 'special.expit',
};
const composed = {
  rsqrt: ['1 / xp.sqrt(a)', 'a.rsqrt()'],
  cbrt: ['xp.cbrt(a)', 'a ** (1 / 3)'],
  relu: ['xp.maximum(a, 0)', 'a.relu()'],
  softplus: ['xp.log1p(xp.exp(a))', 'xp.nn.functional.softplus(a)'],
  gelu: ['a * special.ndtr(a)', 'xp.nn.functional.gelu(a)'],
};
const binary = {
  ...Object.fromEntries(
    Object.entries({ add: '+', sub: '-', mul: '*', div: '/', floorDiv: '//', mod: '%', eq: '==', lt: '<' }).map(
      ([name, symbol]) => [name, `a ${symbol} b`],
    ),
  ),
  minimum: 'xp.minimum(a, b)',
  maximum: 'xp.maximum(a, b)',
};
const floatBinary = {
  pow: 'a ** b',
  atan2: 'xp.arctan2(a, b)',
  hypot: 'xp.hypot(a, b)',
  copySign: 'xp.copysign(a, b)',
};
const bitwise = { bitAnd: 'a & b', bitOr: 'a | b', bitXor: 'a ^ b', shiftLeft: 'a << b', shiftRight: 'a >> b' };
const needsPositive = words('sqrt rsqrt cbrt reciprocal log log2 log10 log1p acosh');

function addBinary(table, dtype, left, right) {
  const inputs = [operand(vector, dtype, left), operand(vector, dtype, right)];
  for (const [name, python] of Object.entries(table))
    add('operators', `${name} ${dtype}`, inputs, (a, b) => a[name](b), python);
}

for (const dtype of ['float32', 'float64']) {
  const calls = Object.entries(unary).map(([name, callee]) => [name, `${callee}(a)`]);
  for (const [name, python] of [...calls, ...Object.entries(composed)]) {
    const input = operand(vector, dtype, needsPositive.includes(name) ? 'positive' : 'signed');
    add('operators', `${name} ${dtype}`, [input], (a) => a[name](), python);
  }
  addBinary({ ...binary, ...floatBinary }, dtype, 'positive', 'positive');
}
addBinary(binary, 'int32');
addBinary(bitwise, 'int32', 'whole', 'bits');
addBinary({ and: 'a & b', xor: 'a ^ b' }, 'bool');

const x = operand(vector);
const mask = operand(vector, 'bool');
add('operators', 'not bool', [mask], (a) => a.not(), '~a');
add('operators', 'pow 3', [x], (a) => a.pow(3), 'a ** 3');
add('operators', 'where', [mask, x, x], (a, b, c) => a.where(b, c), 'xp.where(a, b, c)');
add('operators', 'clamp', [x], (a) => a.clamp(-0.5, 0.5), 'a.clip(-0.5, 0.5)');
add('operators', 'lerp', [x, x, x], (a, b, c) => a.lerp(b, c), ['a + (b - a) * c', 'a.lerp(b, c)']);

const dtypes = words('float32 float64 int32 bool');
for (const from of dtypes) {
  for (const to of dtypes.filter((other) => other !== from)) {
    const input = operand(vector, from, from === 'bool' ? 'signed' : 'whole');
    add('types', `${from} to ${to}`, [input], (a) => a.astype(to), [`a.astype('${to}')`, `a.to(xp.${to})`]);
  }
}
add('types', 'float32 plus float64', [x, operand(vector, 'float64')], (a, b) => a.add(b), 'a + b');
add('types', 'float32 times bool', [x, mask], (a, b) => a.mul(b), 'a * b');

const reductions = {
  sum: (axis) => `a.sum(${axis})`,
  max: (axis) => `xp.amax(a, ${axis})`,
  argmax: (axis) => `a.argmax(${axis})`,
  variance: (axis) => [`a.var(${axis})`, `a.var(${axis}, correction=0)`],
  logSumExp: (axis) => [
    `xp.log(xp.exp(a - a.max(${axis}, keepdims=True)).sum(${axis})) + a.max(${axis})`,
    `a.logsumexp(${axis})`,
  ],
  softmax: (axis) => [
    `(e := xp.exp(a - a.max(${axis}, keepdims=True))) / e.sum(${axis}, keepdims=True)`,
    `a.softmax(${axis})`,
  ],
};
const comparisons = (size) => size * Math.log(size);
const orders = {
  cumsum: (axis) => `a.cumsum(${axis})`,
  sort: (axis) => [`xp.sort(a, ${axis})`, `a.sort(${axis}).values`],
  argsort: (axis) => [`a.argsort(${axis}, kind='stable')`, `a.argsort(dim=${axis}, stable=True)`],
  median: (axis) => [`xp.median(a, ${axis})`, `a.median(${axis}).values`],
};
for (const [layout, lengths] of Object.entries(layouts)) {
  for (const axis of lengths.keys()) {
    const along = (group, name, python, order) =>
      add(
        group,
        `${name} ${layout} axis ${axis}`,
        [operand(lengths, 'float32', 'positive')],
        (a) => a[name](axis),
        python(axis),
        order,
      );
    for (const [name, python] of Object.entries(reductions)) along('reductions', name, python);
    if (lengths === cube && axis !== 1) continue;
    for (const [name, python] of Object.entries(orders))
      along('order', name, python, name === 'cumsum' ? undefined : comparisons);
  }
}
for (const [layout, lengths, axis] of [
  ['vector', vector, 0],
  ['square', square, 0],
  ['square', square, 1],
]) {
  const along = (name, dtype, python, range) =>
    add(
      'reductions',
      `${name} ${dtype} ${layout} axis ${axis}`,
      [operand(lengths, dtype, range)],
      (a) => a[name](axis),
      python,
    );
  for (const name of ['sum', 'max', 'argmax']) {
    along(name, 'float64', reductions[name](axis));
    along(name, 'int32', reductions[name](axis), 'bits');
  }
  for (const name of ['sum', 'any', 'all']) along(name, 'bool', `a.${name}(${axis})`);
  along('mean', 'float32', `a.mean(${axis})`, 'positive');
  along('prod', 'float64', `a.prod(${axis})`, 'nearOne');
  along('norm', 'float32', [`xp.linalg.norm(a, axis=${axis})`, `a.norm(dim=${axis})`]);
}
add('reductions', 'sum cube axes 0 and 2', [operand(cube)], (a) => a.sum([0, 2]), 'a.sum((0, 2))');
add('reductions', 'sum of a transpose', [operand(square)], (a) => a.T.sum(1), 'a.T.sum(1)');
add('reductions', 'sum of every second', [x], (a) => a.slice('::2').sum(), 'a[::2].sum()');
add('reductions', 'dot', [x, x], (a, b) => a.dot(b), 'a @ b');

for (const dtype of ['float64', 'int32']) {
  const input = [operand(vector, dtype, 'bits')];
  add('order', `cumsum ${dtype}`, input, (a) => a.cumsum(0), orders.cumsum(0));
  for (const name of ['sort', 'argsort'])
    add('order', `${name} ${dtype}`, input, (a) => a[name](0), orders[name](0), comparisons);
}
add('order', 'cumprod', [operand(vector, 'float64', 'nearOne')], (a) => a.cumprod(0), 'a.cumprod(0)');
for (const [layout, k] of [
  ['vector', 15],
  ['vector', 999],
  ['square', 15],
  ['narrow', 3],
]) {
  add('order', `topK ${k} ${layout}`, [operand(layouts[layout])], (a) => a.topK(k).values, [
    `xp.sort(xp.partition(a, -${k})[..., -${k}:])[..., ::-1]`,
    `a.topk(${k}).values`,
  ]);
}
// torch.quantile refuses more than 2^24 values.
add(
  'order',
  'quantile',
  [x],
  (a) => a.quantile(0.25),
  ['xp.quantile(a, 0.25)', 'a.sort().values[len(a) // 4]'],
  comparisons,
);
for (const bins of [4, 1024, undefined]) {
  const places = indices(vector, bins);
  const name = `${bins ?? 'many'} bins`;
  add('order', `bincount ${name}`, [places], (a) => a.bincount(), 'xp.bincount(a)');
  add(
    'order',
    `scatterAdd ${name}`,
    [operand(bins ? [bins] : vector), places, operand(vector, 'float32', 'positive')],
    (a, b, c) => a.scatterAdd(b, c),
    ['a + xp.bincount(b, c, len(a))', 'a.index_add(0, b, c)'],
  );
}
add('order', 'histogram', [x], (a) => a.histogram({ bins: 64, range: [-1, 1] }).counts, [
  'xp.histogram(a, 64, (-1, 1))[0]',
  'a.histc(64, -1, 1)',
]);
add('order', 'nonzero', [mask], (a) => a.nonzero()[0], ['a.nonzero()[0]', 'a.nonzero()']);
add('order', 'compress', [x, mask], (a, b) => a.compress(b), ['a.compress(b)', 'a[b]']);

const matrix = operand(square);
const tall = operand(layouts.tall);
const view = (name, inputs, linfuse, python) => add('views', name, inputs, linfuse, python);
for (const layout of ['square', 'tall', 'wide', 'narrow']) {
  const input = [operand(layouts[layout])];
  view(`transpose ${layout}`, input, (a) => a.T, 'dense(a.T)');
  view(`plus a row, ${layout}`, input, (a) => a.add(a.row(0)), 'a + a[0]');
  view(`plus a column, ${layout}`, input, (a) => a.add(a.slice(':, :1')), 'a + a[:, :1]');
  for (const axis of [0, 1]) {
    view(`flip ${layout} axis ${axis}`, input, (a) => a.flip(axis), [`dense(xp.flip(a, ${axis}))`, `a.flip(${axis})`]);
    view(`roll ${layout} axis ${axis}`, input, (a) => a.roll(1, axis), `xp.roll(a, 1, ${axis})`);
    view(
      `concat ${layout} axis ${axis}`,
      [...input, ...input],
      (a, b, lf) => lf.concat([a, b], axis),
      `xp.concatenate([a, b], ${axis})`,
    );
  }
}
for (const dtype of ['float64', 'bool']) view(`transpose ${dtype}`, [operand(square, dtype)], (a) => a.T, 'dense(a.T)');
for (const axes of ['0, 2, 1', '1, 0, 2', '2, 0, 1', '2, 1, 0']) {
  view(`transpose cube ${axes}`, [operand(cube)], (a) => a.transpose(JSON.parse(`[${axes}]`)), [
    `dense(a.transpose(${axes}))`,
    `dense(a.permute(${axes}))`,
  ]);
}
for (const index of ['1:-1, 1:-1', '::2', ':, ::2', '::3, 1::3'])
  view(`slice ${index}`, [matrix], (a) => a.slice(index).add(1), `a[${index}] + 1`);
view('a column of three', [tall], (a) => a.col(1).add(1), 'a[:, 1] + 1');
view('plus its transpose', [matrix], (a) => a.add(a.T), 'a + a.T');
view('flatten a transpose', [matrix], (a) => a.T.flatten(), 'a.T.flatten()');
view('flatten a slice', [matrix], (a) => a.slice(':, 1:').flatten(), 'a[:, 1:].flatten()');
view('outer', [matrix], (a) => a.row(0).outer(a.row(1)), 'xp.outer(a[0], a[1])');
view('stack last', [x, x], (a, b, lf) => lf.stack([a, b], -1), 'xp.stack([a, b], -1)');
view('tile', [matrix], (a) => a.tile([1, 2]), 'xp.tile(a, (1, 2))');
view('tril', [matrix], (a) => a.tril(), 'xp.tril(a)');
for (const [mode, torchMode] of [
  ['constant', 'constant'],
  ['reflect', 'reflect'],
  ['edge', 'replicate'],
  ['wrap', 'circular'],
]) {
  view(`pad ${mode}`, [matrix], (a) => a.pad(2, { mode }), [
    `xp.pad(a, 2, '${mode}')`,
    `xp.nn.functional.pad(a[None], (2, 2, 2, 2), '${torchMode}')`,
  ]);
}
view('take', [x, indices(vector)], (a, b) => a.take(b), ['a.take(b)', 'a.index_select(0, b)']);
view('take rows', [operand([1025, 33]), (size) => indices(vector, 1024)(size / 33)], (a, b) => a.take(b), [
  'a.take(b, 0)',
  'a.index_select(0, b)',
]);
view('take columns', [operand(layouts.narrow), indices([33], 32)], (a, b) => a.take(b, 1), [
  'a.take(b, 1)',
  'a.index_select(1, b)',
]);
view('takeAlongAxis', [operand(layouts.narrow), indices(layouts.narrow, 32)], (a, b) => a.takeAlongAxis(b, 1), [
  'xp.take_along_axis(a, b, 1)',
  'a.gather(1, b.long())',
]);
