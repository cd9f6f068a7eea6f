import { runInNewContext } from 'node:vm';
import * as assert from 'uvu/assert';
import * as lf from '../../src/index.ts';
import { readFixture } from '../support/expected.ts';
import { float64, holds, int32, refuses, suiteOnCpu, uint32 } from './on-cpu.ts';

const test = suiteOnCpu('types of data and of numbers');
const { DTypeError } = lf;

test('data gives the type', () => {
  holds(lf.tensor(3), 3, 'float64');
  holds(lf.tensor([true, false]), [true, false], 'bool');
  holds(lf.tensor([true, 2]), [1, 2], 'float64');
  holds(lf.tensor([[], []]), [[], []], 'float64');
  holds(lf.tensor(Uint8Array.of(255)), [255], 'int32');
  holds(lf.tensor(Uint32Array.of(2 ** 32 - 1)), [2 ** 32 - 1], 'uint32');
  holds(lf.tensor(BigInt64Array.of(-5n)), [-5], 'int64');
  holds(lf.tensor([Float64Array.of(0.1), Float64Array.of(0.2)]), [[0.1], [0.2]], 'float64');
  holds(lf.tensor(runInNewContext('Float64Array.of(0.1)') as Float64Array), [0.1], 'float64');
  holds(lf.arange(2), [0, 1], 'int64');
  holds(lf.arange(0, 1, 0.5), [0, 0.5], 'float64');
  holds(lf.full([1], true), [true], 'bool');
});

test('a wanted type cuts fractions and refuses what it cannot hold', () => {
  holds(int32([1.9, -1.9, 2 ** 31 - 1]), [1, -1, 2 ** 31 - 1]);
  holds(lf.tensor([0, 0.5, NaN], { dtype: 'bool' }), [false, true, true]);
  holds(float64(BigInt64Array.of(2n ** 40n)), [2 ** 40]);
  refuses(() => int32(BigInt64Array.of(2n ** 40n)), DTypeError, /^tensor: 1099511627776 does not fit in int32/);
  refuses(() => int32([NaN]), DTypeError, /NaN does not fit/);
  refuses(() => uint32([-1]), DTypeError, /-1 does not fit in uint32/);
  refuses(
    () => lf.arange(2 ** 31 - 1, 2 ** 31 + 1, { dtype: 'int32' }),
    DTypeError,
    /^arange: 2147483648 does not fit/,
  );
});

test('bool is read as booleans and as bytes', () => {
  const flags = lf.tensor([0, 2]).gt(1);
  assert.equal(flags.data(), Uint8Array.of(0, 1));
  assert.is(flags.get(-1), true);
  assert.is(flags.all().item(), false);
  assert.is(JSON.stringify({ flags }), '{"flags":[false,true]}');
});

test('a number takes the type of the tensor beside it', () => {
  holds(int32([16777217]).mul(2), [33554434], 'int32');
  holds(int32([16777217]).add([2]), [16777219], 'int32');
  holds(lf.sub(5, uint32([1])), [4], 'uint32');
  holds(int32([3]).mul(0.5), [1.5], 'float64');
  holds(lf.tensor([true]).add(1), [2], 'int64');
  holds(lf.add(1, 2), 3, 'float64');
  holds(lf.shiftLeft(1, 30), 2 ** 30, 'int64');
  holds(int32([1]).mad(2 ** 40, 0.5), [2 ** 40 + 0.5], 'float64');
  holds(lf.where([0.5, 0], int32(7), 1), [7, 1], 'int32');
  holds(lf.concat([int32([1]), [2]]), [1, 2], 'int32');
  holds(int32([1, 2]).dot([3, 4]), 11, 'int32');
});

test('beside float64 a number keeps all its digits', () => {
  const zero = float64([0]);
  const tenths = [
    zero.add(0.1),
    zero.add([0.1]),
    zero.clamp(0.1, 1),
    lf.where(false, zero, 0.1),
    zero.clone().assign(0.1),
  ];
  for (const tenth of [...tenths, lf.full([1], 0.1, { dtype: 'float64' })]) holds(tenth, [0.1], 'float64');
  holds(zero.pad([1, 0], { value: 0.1 }), [0.1, 0]);
  holds(lf.astype(0.1, 'float64'), 0.1);
});

test('a whole number out of range is refused in arithmetic, and right in comparisons and divisions', () => {
  const ends = int32([-(2 ** 31), 2 ** 31 - 1]);
  refuses(() => ends.add(2 ** 31), DTypeError, /^add: 2147483648 does not fit in int32/);
  refuses(() => uint32([1]).mul([-1]), DTypeError, /^mul: -1 does not fit in uint32/);
  holds(ends.lt(2 ** 31), [true, true]);
  holds(ends.eq(2 ** 31), [false, false]);
  holds(lf.lt(-(2 ** 31) - 1, ends), [true, true]);
  holds(ends.ge([-(2 ** 31) + 1, 2 ** 31]), [false, false]);
  holds(uint32([0]).gt(-1), [true]);
  holds(int32([1]).div(2 ** 40), [2 ** -40], 'float64');
  holds(int32([1]).and(2 ** 32), [true]);
});

const numpy = readFixture<Record<'tensors' | 'numbers' | 'sums', Record<lf.DType, string>>>('promotion.json');
const numpyTypes = Object.keys(numpy.tensors) as lf.DType[];
const one = (dtype: lf.DType): lf.Tensor => lf.ones([1], { dtype });

test("two tensors meet in NumPy's type, except that an integer takes the float beside it", () => {
  const [isInteger, isInexact] = [/int/, /float|complex/].map((kind) => (dtype: string) => kind.test(dtype));
  for (const a of numpyTypes) {
    const expected = numpy.tensors[a].split(' ').map((dtype, i) => {
      const pair = [a, numpyTypes[i]];
      return (pair.some(isInteger) && pair.find(isInexact)) || dtype;
    });
    assert.equal(
      numpyTypes.map((b) => one(a).mul(one(b)).dtype),
      expected,
      a,
    );
  }
});

test("numbers beside each type, and its sums, have NumPy's type", () => {
  for (const dtype of numpyTypes) {
    assert.is([1, 0.5].map((number) => one(dtype).mul(number).dtype).join(' '), numpy.numbers[dtype], dtype);
    assert.is(one(dtype).sum().dtype, numpy.sums[dtype], dtype);
  }
});

test('bfloat16 is a float like float16, and the two meet in float32', () => {
  const others = ['bool', 'int64', 'float16', 'float32', 'float64', 'complex64'] as const;
  assert.is(
    others.map((dtype) => one('bfloat16').add(one(dtype)).dtype).join(' '),
    'bfloat16 bfloat16 float32 float32 float64 complex64',
  );
});

test('narrow typed arrays widen to 32 bits, unless their own type is asked for', () => {
  holds(lf.tensor(Uint8Array.of(10)).sub(20), [-10], 'int32');
  holds(lf.tensor(Uint8Array.of(10), { dtype: 'stored' }).sub(20), [246], 'uint8');
});

test('types that do not meet are refused', () => {
  refuses(() => int32([2]).pow(-1), DTypeError, /^pow: an integer has no negative power/);
  refuses(() => int32([2]).pow([1, -1]), DTypeError, /^pow: /);
  refuses(() => lf.ones([1]).bitAnd(1), DTypeError, /^bitAnd: it takes integers/);
  refuses(() => int32([1]).pad(1, { value: 0.5 }), DTypeError, /^pad: 0.5 would be narrowed to int32/);
});

test.run();
