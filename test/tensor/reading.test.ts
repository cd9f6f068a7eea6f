import * as assert from 'uvu/assert';
import * as lf from '../../src/index.ts';
import { holds, refuses, suiteOnCpu, wrong } from './on-cpu.ts';

const test = suiteOnCpu('elements in and out');
const { DTypeError } = lf;
const id = 1234567890123456789n;

test('narrow typed arrays widen, unless they are asked for as stored', () => {
  const bytes = Uint8Array.of(10, 20);
  holds(lf.tensor(bytes).sub(20), [-10, 0], 'int32');
  for (const dtype of ['stored', 'uint8'] as const) holds(lf.tensor(bytes, { dtype }).sub(20), [246, 0], 'uint8');
  holds(lf.tensor([Int16Array.of(-1), Int16Array.of(2)], { dtype: 'stored' }), [[-1], [2]], 'int16');
  refuses(() => lf.tensor(Int16Array.of(128), { dtype: 'int8' }), DTypeError, /128 does not fit in int8/);
});

test('data is the typed array of the type', () => {
  const arrays = { int8: Int8Array, uint16: Uint16Array, float16: Float32Array, bfloat16: Float32Array } as const;
  for (const [dtype, Type] of Object.entries(arrays)) {
    assert.equal(lf.tensor([1, 2], { dtype: dtype as lf.DType }).data(), Type.of(1, 2));
    assert.equal(lf.full([2], 3, { dtype: dtype as lf.DType }).data(), Type.of(3, 3));
  }
  assert.equal(lf.full([2], -3, { dtype: 'int64' }).data(), BigInt64Array.of(-3n, -3n));
  assert.equal(lf.tensor(BigUint64Array.of(2n ** 64n - 1n)).data(), BigUint64Array.of(2n ** 64n - 1n));
});

test('data converts, and fills an array that is given', () => {
  const x = lf.tensor([1n, 2n ** 31n]);
  const out = new Float64Array(2);
  assert.is(x.data({ dtype: 'float64', out }), out);
  assert.equal(out, Float64Array.of(1, 2 ** 31));
  assert.equal(x.slice(':1').data({ dtype: 'int32' }), Int32Array.of(1));
  refuses(() => x.data({ dtype: 'int32' }), DTypeError, /^data: a value does not fit in int32/);
  refuses(() => x.data({ out }), DTypeError, /must be a BigInt64Array of 2, not a Float64Array of 2/);
  refuses(() => x.data(wrong(out)), lf.LinfuseError, /data\(\{ out \}\)/);
});

test('a 64-bit integer keeps every digit, or says that a number cannot', () => {
  const ids = lf.tensor([id, -(2n ** 53n), 7]);
  assert.is(ids.dtype, 'int64');
  assert.equal(ids.toArray({ bigint: true }), [id, -(2n ** 53n), 7n]);
  assert.is(ids.get(1), -(2 ** 53));
  assert.is(ids.add(1n).get(0, { bigint: true }), id + 1n);
  assert.is(
    lf
      .tensor(id)
      .sub(id - 5n)
      .item(),
    5,
  );
  assert.match(String(ids), '1234567890123456789');
  assert.match(ids.toHtml(), '1234567890123456789');
  refuses(() => ids.toArray(), DTypeError, /^toArray: 1234567890123456789 is beyond 2\^53.*bigint: true/);
  refuses(() => lf.tensor([2n ** 64n]), DTypeError, /does not fit in uint64/);
  refuses(() => lf.tensor([2n ** 63n], { dtype: 'int64' }), DTypeError, /does not fit in int64/);
  refuses(() => lf.ones([1]).item({ bigint: true }), DTypeError, /only integers/);
});

test('constants of 64 bits wrap and saturate as stored values do', () => {
  const exact = (x: lf.Tensor): bigint => x.item({ bigint: true });
  assert.is(exact(lf.tensor(-2n).astype('uint64')), 2n ** 64n - 2n);
  assert.is(exact(lf.tensor(0, { dtype: 'uint64' }).sub(2)), 2n ** 64n - 2n);
  assert.is(exact(lf.tensor(1, { dtype: 'uint64' }).add(2n ** 60n)), 2n ** 60n + 1n);
  assert.is(exact(lf.tensor(2n ** 40n + 1n).square()), BigInt.asIntN(64, (2n ** 40n + 1n) ** 2n));
  assert.is(exact(lf.astype(1e30, 'int64')), 2n ** 63n - 1n);
  assert.is(exact(lf.astype(1e30, 'int64').astype('int32')), -1n);
  assert.is(exact(lf.tensor(1, { dtype: 'float64' }).bitcast('int64')), 0x3ff0000000000000n);
  refuses(() => lf.tensor(1n).bitcast('int32'), DTypeError, /of one size, not int64 and int32/);
});

test('a trace serves only numbers that fit the same types', () => {
  const add = lf.jit((x: lf.Tensor, n: number) => x.add(n));
  const bytes = lf.tensor([1], { dtype: 'int8' });
  holds(add(bytes, 100), [101], 'int8');
  refuses(() => add(bytes, 200), DTypeError, /200 does not fit in int8/);
});

test('integers are drawn in every type', () => {
  const small = lf.random.integers([2000], { low: -128, high: 128, seed: 1, dtype: 'int8' });
  assert.equal([small.min().item(), small.max().item()], [-128, 127]);
  const wide = lf.random
    .integers([2000], { low: -(2 ** 52), high: 2 ** 52, seed: 1, dtype: 'int64' })
    .toArray<number[]>();
  const share = (test: (value: number) => boolean): number => wide.filter(test).length / wide.length;
  assert.is(
    share((value) => Math.abs(value) <= 2 ** 52),
    1,
  );
  for (const half of [
    share((value) => value < 0),
    share((value) => value % 2 === 0),
    share((value) => Math.abs(value) < 2 ** 51),
  ])
    assert.ok(Math.abs(half - 0.5) < 0.05);
});

test('withDType changes the default float of the makers, and nothing else', () => {
  const { tensor, full, zeros, ones, eye, arange, linspace, oneHot, random } = lf.withDType('float16');
  const made = [
    tensor([1]),
    full([1], 2),
    zeros(1),
    ones(1),
    eye(1),
    arange(0, 1, 0.5),
    linspace(0, 1, 2),
    oneHot([0], 1),
    random.uniform(1),
    random.normal(1, { seed: 1 }),
  ];
  assert.equal(new Set(made.map(({ dtype }) => dtype)), new Set(['float16']));
  const others = [tensor([true]), tensor(Float64Array.of(1)), zeros(1, { dtype: 'int8' }), arange(2)];
  assert.equal(
    others.map(({ dtype }) => dtype),
    ['bool', 'float64', 'int8', lf.arange(2).dtype],
  );
  refuses(() => lf.withDType(wrong('int32')), DTypeError, /^withDType: it makes floats/);
  refuses(() => zeros(1, wrong({ type: 1 })), lf.LinfuseError, /^zeros/);
});

test.run();
