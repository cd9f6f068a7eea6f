import * as assert from 'uvu/assert';
import { apply } from '../../../src/expr/elementwise.ts';
import { constant } from '../../../src/expr/leaves.ts';
import { type OperatorName, operators } from '../../../src/expr/operators.ts';
import { nodeOf } from '../../../src/tensor/operands/handle.ts';
import * as lf from '../../support/float32.ts';
import { seeded } from '../../support/seeded.ts';
import { suiteOnCpu } from '../../tensor/on-cpu.ts';
import { checkDerivatives, drawn } from './differences.ts';

const test = suiteOnCpu('derivatives');

const domains = { acosh: [1.2, 3], asin: [-0.9, 0.9], acos: [-0.9, 0.9], atanh: [-0.9, 0.9], log1p: [-0.5, 2] };
const positive = new Set(['sqrt', 'rsqrt', 'log', 'log2', 'log10', 'pow', 'reciprocal', 'cbrt', 'div', 'mod']);

function givesFloats(name: OperatorName): boolean {
  try {
    return (
      apply(name, ...Array.from({ length: operators[name].arity }, () => constant(1, 'float64'))).dtype === 'float64'
    );
  } catch (error) {
    assert.instance(error, lf.DTypeError);
    return false;
  }
}

/** They serve only inside `norm` and `std`, which have rules of their own. */
const neverDifferentiated = new Set(['smallScaledUp', 'largeScaledDown']);

for (const [name, { arity, derivative, conditional }] of Object.entries(operators)) {
  if (neverDifferentiated.has(name)) continue;
  test(`the row of ${name}`, () => {
    assert.is(derivative.length, givesFloats(name as OperatorName) ? arity : 0);
    if (derivative.length === 0) return;
    const [low, high] = domains[name] ?? (positive.has(name) ? [0.4, 2.5] : [-2.5, 2.5]);
    const args = [[3, 4], [4], [3, 1]].slice(0, arity).map((shape, i) => drawn(shape, i + 1, low, high));
    const fn = (...given) => {
      const operands = conditional ? given.with(0, given[0].gt(0)) : given;
      return new lf.Tensor(apply(name as OperatorName, ...operands.map((operand) => nodeOf(name, operand))));
    };
    checkDerivatives(name, fn, args);
  });
}

const ints = (values) => lf.tensor(values, { dtype: 'int32' });
const changed = (x, change) => {
  const copy = x.clone();
  change(copy);
  return copy;
};
const matrix = lf.sparse.fromTriplets([0, 0, 1, 2, 2], [0, 3, 1, 0, 2], Float64Array.of(1, 2, 3, 4, 5), {
  shape: [3, 4],
});
const definite = (a) => a.matmul(a.T).add(lf.eye(3));

// prettier-ignore
const cases: [fn: (...args) => lf.Tensor, ...shapes: number[][]][] = [
  [(x) => x.transpose([2, 0, 1]).reshape([4, 6]).slice('::-2, 1:5:3'), [2, 3, 4]],
  [(x) => x.diagonal(1).add(x.row(1).sum()).add(x.col(2).slice(':3')), [3, 4]],
  [(x) => lf.diag(x).broadcastTo([2, 3, 3]).add(x.slice(0)), [3]],
  [(x) => x.roll(1, 0).tile([2, 1]).tril().flip(), [2, 3]],
  [(x, y) => x.pad(2, { value: y }).add(x.pad(2, { mode: 'reflect' })), [3], []],
  [(x, y) => lf.concat([x, y, x], 1).add(lf.stack([y, y]).sum(0)), [2, 3], [2, 1]],
  [(x) => x.take(ints([2, 0, 2, -1, 9, -9]), 1, { mode: 'clip' }), [2, 3]],
  [(x) => x.take(ints([2, 0, 2, -1, 9, -9]), 1, { mode: 'drop' }), [2, 3]],
  [(x) => x.takeAlongAxis(ints([[1, 1], [0, 2]]), 1).add(x.dynamicSlice(ints(1), 2, 1)), [2, 3]],
  [(x, y) => changed(x, (z) => z.at('1:, ::2').mulAssign(y)), [3, 4], [2]],
  [(x, y) => changed(x, (z) => z.at(ints([2, 0, 2, 7]), { mode: 'drop' }).assign(y)), [3, 2], [4, 2]],
  [(x, y) => changed(x, (z) => z.at(x.gt(0)).assign(y)), [5], []],
  [(x) => x.sum(0).add(x.mean()).add(x.max(0)).add(x.min([0, 1])), [3, 4]],
  [(x) => x.prod([0, 2]), [2, 3, 2]],
  [(x) => x.mul([1, 0, 1]).add(x.sub(lf.stopGradient(x)).mul(0)).prod(), [3]],
  [(x) => x.variance(1).add(x.std(1, { ddof: 1 })).add(x.norm(1, { ord: 3 })).add(x.norm()), [3, 4]],
  [(x) => x.softmax().add(x.logSoftmax(0)).add(x.logSumExp()).add(x.trace()), [3, 3]],
  [(x) => x.cumsum(1).add(x.cumprod(0)), [3, 4]],
  [(x) => x.sort().add(x.topK(2).values.sum()).add(x.median()), [3, 5]],
  [(x, y) => x.scatterAdd(ints([1, 1, 0]), y), [2, 2], [3, 2]],
  [(a, b) => a.matmul(b), [2, 3, 4], [4, 5]],
  [(a, v) => a.matmul(v).dot(v.matmul(a)).add(v.outer(v)).add(v.cross(a.row(0))), [3, 3], [3]],
  [(a, b) => a.kron(b), [2, 2], [2, 3]],
  [(a, b) => lf.einsum('iij,jk,kl->li', a, b, b), [2, 2, 3], [3, 3]],
  [(a, b) => lf.concat(['full', 'same', 'valid'].map((mode) => a.convolve(b, { mode }))), [7], [3]],
  [(a, b) => a.convolve(b), [4, 2], [2, 3]],
  [(x, w) => lf.conv2d(x, w, { stride: [2, 1], padding: 1 }), [2, 2, 5, 4], [3, 2, 3, 2]],
  [(x) => lf.maxPool2d(x, 3, { stride: 2, padding: 1 }).add(lf.avgPool2d(x, 2)), [2, 4, 4]],
  [(x) => matrix.matmul(x), [4]],
  [(x) => matrix.matmul(x), [4, 2]],
  [(a, b) => lf.linalg.solve(a.add(lf.eye(3).mul(3)), b), [3, 3], [3, 2]],
  [(a, b) => lf.linalg.solveTriangular(a.add(lf.eye(3).mul(3)), b, { lower: true }), [3, 3], [3]],
  [(a) => lf.linalg.inv(definite(a)).add(lf.linalg.cholesky(definite(a))), [3, 3]],
  [(a) => lf.linalg.det(a).add(lf.linalg.slogdet(a.sub(lf.eye(3).mul(3))).logAbsDet), [3, 3]],
  [(x) => lf.fft.fft(x).abs().add(lf.complex(x, 1).exp().im), [6]],
];

for (const [fn, ...shapes] of cases) {
  const name = String(fn).replaceAll(/\s+/g, '');
  test(name, () =>
    checkDerivatives(
      name,
      fn,
      shapes.map((shape, i) => drawn(shape, i + 1)),
    ),
  );
}

test('to the fourth order', () => checkDerivatives('a quotient', (x) => x.tanh().div(x.norm()), [drawn([2], 1)], 4));

// prettier-ignore
const steps = [
  (a) => a.sin(), (a) => a.tanh(), (a) => a.softplus(), (a) => a.T, (a) => a.flip(0), (a) => a.softmax(0), (a) => a.roll(1, 1),
  (a) => a.sub(a.mean(1, { keepDims: true })), (a) => a.take([2, 2, 0]), (a) => a.cumsum(1), (a) => a.slice('1:').pad([[1, 0], [0, 0]]),
  (a, b) => a.add(b), (a, b) => a.mul(b.row(1)), (a, b) => a.matmul(b).mul(0.5), (a, b) => a.div(b.square().add(1)),
  (a, b) => lf.where(lf.eye(3), a, b), (a, b) => changed(a, (z) => z.at(1).addAssign(b.diagonal())),
  (a, b) => (lf.evaluate(a), a.sub(b)),
];

test('random graphs, evaluated along the way too', () => {
  for (let seed = 1; seed <= 40; seed++) {
    const fn = (...args) => {
      const next = seeded(seed);
      const pick = (list) => list[Math.floor(next() ** 0.5 * list.length)];
      for (let i = 0; i < 10; i++) args.push(steps[Math.floor(next() * steps.length)](pick(args), pick(args)));
      return args.at(-1).add(args.at(-2));
    };
    checkDerivatives(`seed ${seed}`, fn, [drawn([3, 3], seed), drawn([3, 3], -seed)], 1);
  }
});

test.run();
