import { inspect } from 'node:util';
import * as assert from 'uvu/assert';
import * as lf from '../support/float32.ts';
import { counting, float64, suiteOnCpu } from './on-cpu.ts';

const test = suiteOnCpu('printing');

const elementsOf = (x: lf.Tensor): string => String(x).replace(/^tensor\(|, shape=.*$/g, '');

test('text has the elements, the shape and the type', () => {
  const x = lf.tensor([1, 2]);
  for (const text of [String(x), `${x}`, inspect(x)]) assert.is(text, 'tensor([1, 2], shape=[2], dtype=float32)');
  assert.is(String(lf.tensor(true)), 'tensor(true, shape=[], dtype=bool)');
  assert.is(String(lf.zeros([0, 3])), 'tensor([], shape=[0, 3], dtype=float32)');
});

test('floats have the digits that their type needs, up to eight decimals', () => {
  assert.is(elementsOf(lf.tensor([0.1, 1 / 3])), '[0.1       , 0.33333334]');
  assert.is(elementsOf(float64(Math.PI)), '3.14159265');
  assert.is(elementsOf(lf.tensor(0.0001)), '0.0001');
  assert.is(elementsOf(lf.tensor([1.5e-7, -2e20, 0])), '[ 1.5e-07, -2.0e+20,  0.0e+00]');
  assert.is(elementsOf(lf.tensor([NaN, -Infinity, -0])), '[      NaN, -Infinity,        -0]');
});

test('columns align at the decimal point, and a blank line parts matrices', () => {
  assert.is(
    elementsOf(
      lf.tensor([
        [1.25, -10],
        [100, 0.5],
      ]),
    ),
    '[[  1.25, -10   ],\n        [100   ,   0.5 ]]',
  );
  assert.is(elementsOf(counting(2, 1, 2)), '[[[0, 1]],\n\n        [[2, 3]]]');
});

test('a long row wraps', () => {
  const lines = elementsOf(counting(100)).split('\n');
  assert.ok(lines.length > 1 && lines.every(({ length }) => length <= 80));
  assert.equal(JSON.parse(lines.join('')), [...Array(100).keys()]);
});

test('a large tensor shows its edges, whether it is stored or pending', () => {
  const expected = `tensor([[   0,    1,    2, ...,   97,   98,   99],
        [ 100,  101,  102, ...,  197,  198,  199],
        [ 200,  201,  202, ...,  297,  298,  299],
        ...,
        [9700, 9701, 9702, ..., 9797, 9798, 9799],
        [9800, 9801, 9802, ..., 9897, 9898, 9899],
        [9900, 9901, 9902, ..., 9997, 9998, 9999]], shape=[100, 100], dtype=int32)`;
  const x = counting(100, 100);
  assert.is(String(x), expected);
  lf.evaluate(x);
  assert.is(String(x), expected);
  assert.ok(String(lf.zeros([5, 5, 5, 5, 5, 5, 5, 5])).length < 10_000);
});

test('only what is shown is computed', () => {
  const { liveBytes } = lf.stats();
  const x = lf.arange(2e9);
  assert.match(String(x), /^tensor\(\[ +0, +1, +2, \.\.\., 1999999997, 1999999998,\s+1999999999\]/);
  assert.ok(lf.stats().liveBytes < liveBytes + 2 ** 20);
});

test('inspecting says why there are no values, and never throws', () => {
  const x = lf.ones([2]);
  const seen: string[] = [];
  lf.jit((argument) => void seen.push(inspect(argument), inspect(x)))(x);
  assert.equal(seen, Array(2).fill('tensor(<traced by jit>, shape=[2], dtype=float32)'));
  x.dispose();
  assert.is(inspect(x), 'tensor(<disposed>, shape=[2], dtype=float32)');
});

test.run();
