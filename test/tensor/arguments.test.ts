import { deepStrictEqual, notDeepStrictEqual } from 'node:assert';
import * as assert from 'uvu/assert';
import * as lf from '../support/float32.ts';
import { counting, holds, refuses, suiteOnCpu, wrong } from './on-cpu.ts';

const test = suiteOnCpu('arguments');
const { DTypeError, LinfuseError, ShapeError } = lf;

test('data that is no array of numbers is refused, with its place', () => {
  const holed = [1, 2, 3];
  delete holed[1];
  const cyclic: unknown[] = [];
  cyclic.push(cyclic);
  refuses(() => lf.tensor([[1, 2], [3]]), ShapeError, /^tensor: .*ragged.* 2 elements.* \[1\] has 1/);
  refuses(() => lf.tensor([[1], 2]), ShapeError, /ragged/);
  refuses(() => lf.tensor([1, [2]]), ShapeError, /\[1\] is an array.*ragged/);
  refuses(() => lf.tensor([[], [1]]), ShapeError, /ragged/);
  refuses(() => lf.tensor(holed), DTypeError, /at \[1\] is missing/);
  refuses(() => lf.tensor(wrong([[1, '2']])), DTypeError, /at \[0, 1\] is "2", not a number/);
  refuses(() => lf.tensor(wrong([[1], null])), DTypeError, /at \[1\] is null/);
  refuses(() => lf.tensor(wrong([null])), DTypeError, /is null/);
  refuses(() => lf.neg(wrong([lf.ones([1])])), DTypeError, /stack or concat/);
  refuses(() => lf.tensor(wrong(cyclic)), ShapeError, /limit of 8/);
  refuses(() => lf.tensor(wrong(new DataView(new ArrayBuffer(4)))), DTypeError, /DataView/);
  refuses(() => new lf.Tensor(wrong([1, 2])), LinfuseError, /tensor\(data\)/);
});

test('every operation is a method and a function, and names itself when its operand is text', () => {
  const notOperations = /^(constructor|item|get|to[A-Z].*|data|clone|at|dispose|assign|.*Assign|shape|size|ndim|m?T)$/;
  const names = Object.getOwnPropertyNames(lf.Tensor.prototype).filter((name) => !notOperations.test(name));
  assert.ok(names.length > 100);
  const functions = lf as unknown as Record<string, (...args: unknown[]) => unknown>;
  const optionsFirst = 'diff trapezoid cov corrcoef isClose allClose arrayEqual isIn unravelIndex'.split(' ');
  for (const name of names) {
    const args = optionsFirst.includes(name) ? ['1', 1] : ['1', 'int32', 1].slice(0, functions[name].length);
    refuses(() => functions[name](...args), DTypeError, new RegExp(`^${name}: .*"1"`));
  }
});

test('a missing operand is an error', () => {
  refuses(() => lf.ones([2]).add(wrong(undefined)), DTypeError, /^add: .*not undefined/);
  refuses(() => lf.ones([2]).lerp(0, wrong(null)), DTypeError, /^lerp: .*not null/);
  refuses(() => lf.full([2], wrong(undefined)), DTypeError, /^full: /);
  refuses(
    () =>
      lf.fromFunction(
        [2],
        wrong(() => {}),
      ),
    DTypeError,
    /^fromFunction: /,
  );
  refuses(() => lf.evaluate(wrong([1, 2])), DTypeError, /^evaluate: it takes tensors/);
  refuses(() => lf.concat(wrong(lf.ones([2]))), DTypeError, /^concat: it takes an array/);
});

test('an option that does not exist, or has a bad value, is an error', () => {
  const x = lf.ones([2, 2]);
  refuses(() => lf.tensor(1, wrong({ type: 'int32' })), LinfuseError, /^tensor: there is no option "type"/);
  refuses(() => lf.zeros(2, wrong(3)), LinfuseError, /^zeros: options are an object/);
  refuses(() => lf.arange(3, wrong({ step: 2 })), LinfuseError, /^arange: there is no option/);
  refuses(() => x.sum(wrong({ keepdims: true })), LinfuseError, /^sum: there is no option "keepdims"/);
  refuses(() => x.mean(0, wrong({ ddof: 1 })), LinfuseError, /^mean: there is no option/);
  refuses(() => x.max(0, wrong({ keepDims: 1 })), LinfuseError, /^max: keepDims is true or false/);
  refuses(() => x.std({ ddof: NaN }), DTypeError, /^std: ddof/);
  refuses(() => x.pad(1, wrong({ mode: 'mirror' })), LinfuseError, /^pad: mode is one of/);
  refuses(() => x.pad(1, { mode: 'edge', value: 1 }), LinfuseError, /^pad: value goes with/);
  refuses(() => x.norm({ ord: 2 }), LinfuseError, /^norm: .*singular values/);
  refuses(() => x.norm(0, { ord: 'fro' }), LinfuseError, /^norm: the ord of a vector/);
  refuses(() => x.astype(wrong('float8')), DTypeError, /^astype: "float8" is not a type/);
});

test('shapes that do not fit are refused as the expression is built', () => {
  const x = lf.ones([3, 4]);
  refuses(() => x.add([1, 2, 3]), ShapeError, /^add: \[3, 4\] and \[3\] do not broadcast/);
  refuses(
    () => x.matmul(lf.ones([5, 2])),
    ShapeError,
    /^matmul: \[3, 4\] and \[5, 2\] do not fit: 4 columns against 5 rows$/,
  );
  refuses(() => x.matmul([1, 2]), ShapeError, /^matmul: \[3, 4\] and \[2\]/);
  refuses(() => x.matmul(2), ShapeError, /use mul/);
  refuses(() => lf.dot([1], [1, 2]), ShapeError, /^dot: \[1\] and \[2\]/);
  refuses(() => x.reshape([5, -1]), ShapeError, /^reshape: \[3, 4\] has 12 elements.*\[5, -1\]/);
  refuses(() => x.reshape([-1, -1]), ShapeError, /only one/);
  refuses(() => lf.zeros([0]).reshape([0, -1]), ShapeError, /^reshape: /);
  refuses(() => lf.tensor([1, 2, 3], { shape: [2, 2] }), ShapeError, /^tensor: /);
  refuses(() => x.transpose([0]), ShapeError, /^transpose: list every axis/);
  refuses(() => x.sum([0, -2]), ShapeError, /^sum: an axis comes twice/);
  refuses(() => x.softmax(2), ShapeError, /^softmax: axis 2 is out of range/);
  refuses(() => x.squeeze(0), ShapeError, /^squeeze: axis 0/);
  refuses(() => x.broadcastTo([4]), ShapeError, /^broadcastTo: /);
  refuses(() => x.dynamicSlice(0, 4), ShapeError, /^dynamicSlice: 4 elements do not fit/);
  refuses(() => x.pad(-1), ShapeError, /^pad: a width/);
  refuses(() => x.pad([1, 2, 3]), ShapeError, /^pad: widths/);
  refuses(() => x.roll([1, 2, 3], [0, 1]), ShapeError, /^roll: /);
  refuses(() => lf.stack([x, x.T]), ShapeError, /^stack: \[3, 4\] and \[4, 3\]/);
  refuses(() => lf.trace([1, 2]), ShapeError, /^trace: /);
  refuses(() => lf.zeros([0]).max(), ShapeError, /^max: /);
  refuses(() => lf.zeros([0]).norm({ ord: -Infinity }), ShapeError, /^norm: /);
  refuses(() => lf.zeros([2.5]), ShapeError, /^zeros: /);
  refuses(() => lf.arange(0, 1, 0), ShapeError, /^arange: step/);
  refuses(() => x.item(), ShapeError, /^item: \[3, 4\]/);
  refuses(() => x.get(0), ShapeError, /^get: /);
});

test('a size past a limit is refused before anything is allocated', () => {
  const long = lf.zeros([2 ** 20]);
  const rows = Array.from({ length: 2 ** 16 }).fill(new Float32Array(2 ** 16));
  refuses(() => lf.tensor(wrong(rows)), ShapeError, /^tensor: .*2\^31/);
  const table = lf
    .arange(2 ** 16)
    .expandDims(1)
    .sub(lf.arange(2 ** 15))
    .abs();
  refuses(() => lf.evaluate(table), ShapeError, /^evaluate: \[65536, 32768\] .*2\^31/);
  refuses(() => table.argmin(), ShapeError, /^argmin: .*2\^31/);
  assert.is(table.min(1).sum().item(), 2 ** 14 * (2 ** 15 + 1));
  refuses(() => lf.eye(2 ** 16), ShapeError, /^eye: .*2\^31/);
  refuses(() => lf.arange(1e10), ShapeError, /^arange: .*2\^31/);
  refuses(() => lf.random.permutation(2 ** 31), ShapeError, /^random.permutation: .*2\^31/);
  refuses(() => long.outer(long), ShapeError, /^outer: .*2\^31/);
  refuses(() => long.tile(2 ** 11), ShapeError, /^tile: .*2\^31/);
  refuses(() => lf.diag(long), ShapeError, /^diag: .*2\^31/);
  refuses(() => lf.zeros([1, 1, 1, 1, 1, 1, 1, 1]).expandDims(0), ShapeError, /^expandDims: 9 axes/);
  holds(counting(1, 1, 1, 1, 1, 1, 2, 2).tile([2, 2]).slice('0, 0, 0, 0, 0, 0, 3'), [2, 3, 2, 3]);
});

test('indices that the host holds are checked at the call', () => {
  const x = lf.tensor([10, 20, 30]);
  refuses(() => x.take([0, 3]), lf.IndexError, /^take: index 3 is out of range for axis 0 of \[3\]/);
  refuses(() => x.take(Int32Array.of(-4)), lf.IndexError, /^take: index -4/);
  refuses(() => x.take([0.5]), ShapeError, /^take: an index is a whole number/);
  refuses(() => x.take([true]), DTypeError, /^take: /);
  refuses(() => x.take(lf.tensor([0])), DTypeError, /^take: indices are integers, not float32/);
  refuses(() => x.get(3), lf.IndexError, /^get: index 3/);
  refuses(() => lf.oneHot([3], 3), lf.IndexError, /^oneHot: index 3/);
  refuses(() => x.dynamicSlice(-1, 2), lf.IndexError, /^dynamicSlice: index -1/);
});

test('a tensor is not a number', () => {
  const x = lf.tensor(1);
  refuses(() => wrong(x) + 1, DTypeError, /x\.add\(1\)/);
  refuses(() => Math.sqrt(wrong(x)), DTypeError, /item\(\)/);
  refuses(() => wrong(lf.ones([2]).at(0)) > 0, DTypeError, /^at: .*x\.get\(i\)/);
});

test('deep equality compares the type, the shape and the values, computed or not', () => {
  const x = lf.tensor([1, 2, NaN]);
  deepStrictEqual({ x }, { x: lf.tensor([0, 1, NaN]).add(1) });
  for (const other of [x.neg(), x.reshape([1, 3]), x.astype('int32')]) notDeepStrictEqual(x, other);
  assert.throws(
    () => deepStrictEqual(x, x.neg()),
    (error: Error) => error.name === 'AssertionError',
  );
});

test('a tensor is not a list', () => {
  for (const x of [lf.tensor([1, 2]), lf.complex([1, 2])]) {
    refuses(() => Array.from(wrong(x)), DTypeError, /not a list: use toArray\(\)/);
    refuses(() => new Float32Array(wrong(x)), DTypeError, /not a list/);
  }
});

test('a sparse or structured matrix in the place of a tensor points to the way out', () => {
  refuses(() => lf.ones([2]).matmul(wrong(lf.sparse.eye(2))), DTypeError, /^matmul: .*toDense\(\).*A\.matmul/);
  refuses(() => lf.linalg.inv(wrong(lf.linalg.toeplitz([2, 1]))), DTypeError, /^inv: .*toDense\(\)/);
});

test('an argument that NumPy or Math would use is never dropped', () => {
  const x = counting(1, 1, 2);
  const calls = {
    reshape: [-1, 1],
    broadcastTo: [2, 2],
    tile: [2, 3],
    flip: [0, 2],
    squeeze: [0, 1],
    expandDims: [0, 1],
    flatten: ['F'],
    round: [2],
    take: [[0], 0, {}, 'wrap'],
    diag: [0, { dtype: 'int32' }],
    fftshift: [0, 2],
    ifftshift: [0, 2],
  };
  type Callables = Record<string, ((...args: unknown[]) => unknown) | undefined>;
  const functions: Callables = wrong({ ...lf, ...lf.fft });
  const receivers: Callables[] = wrong([x, lf.complex(x)]);
  for (const [name, args] of Object.entries(calls)) {
    const message = new RegExp(`^${name}: .* is an argument too many: `);
    refuses(() => functions[name]?.(x, ...args), LinfuseError, message);
    for (const each of receivers) if (name in each) refuses(() => each[name]?.(...args), LinfuseError, message);
  }
  for (const name of ['add', 'mul', 'hypot', 'minimum', 'maximum', 'and', 'or', 'matmul']) {
    refuses(() => functions[name]?.([3], [4], [12]), LinfuseError, /too many: it takes two operands/);
  }
  holds([3, 4, 12].map((side): lf.Tensor => lf.tensor(side)).reduce(lf.hypot), 13);
  refuses(() => lf.math`reshape(${x}, -1, 1)`, LinfuseError, /one array/);
  holds(lf.stack([[[0.4]], [[1.6]]].map(lf.round).map(lf.flatten)), [[0], [2]]);
});

test('matrices that are no tensors refuse the same slips', () => {
  const [square, options] = [lf.eye(2), { dtype: 'float64' }];
  const calls: [(...args: never[]) => unknown, ...unknown[]][] = [
    [lf.linalg.eig, square, {}, square],
    [lf.linalg.eigvals, square, {}, square],
    [lf.linalg.svdvals, square, {}, options],
    [lf.linalg.circulant, [1, 2], options],
    [lf.sparse.kron, square, square, options],
    [lf.saveNpy, 'never-written.npy', square, options],
  ];
  for (const [call, ...args] of calls) refuses(() => call(...(args as never[])), LinfuseError, /an argument too many/);
  for (const matrix of [lf.sparse.eye(2), lf.linalg.circulant([1, 2])]) {
    refuses(() => wrong(matrix) * 2, lf.DTypeError, /matrix is not a number/);
    refuses(() => Array.from(wrong(matrix)), lf.DTypeError, /matrix is not a list/);
    assert.is(`${matrix}`, matrix.toString());
  }
});

test.run();
