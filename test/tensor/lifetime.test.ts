import * as assert from 'uvu/assert';
import * as lf from '../support/float32.ts';
import { fromHostArray, toHostArray } from '../../src/tensor/host.ts';
import { holds, refuses, suiteOnCpu, wrong } from './on-cpu.ts';

const test = suiteOnCpu('dispose and scope');
const { LinfuseError } = lf;

const isDisposed = (x: lf.Tensor): void => refuses(() => x.add(1), LinfuseError, /^add: the tensor was disposed/);

test('a disposed tensor throws, and what was built from it works', () => {
  const x = lf.tensor([1, 2]);
  const [doubled, snapshot] = [x.mul(2), x.clone()];
  x.dispose();
  x.dispose();
  isDisposed(x);
  refuses(() => x.toArray(), LinfuseError, /^toArray: .*disposed/);
  refuses(() => x.assign(1), LinfuseError, /^assign: .*disposed/);
  holds(doubled, [2, 4]);
  holds(snapshot, [1, 2]);
});

test('using disposes at the end of its block', () => {
  const x = lf.tensor([1]);
  {
    using held = x;
    holds(held, [1]);
  }
  isDisposed(x);
});

test('a scope keeps what its result holds, and assignments to outer tensors', () => {
  const total = lf.tensor([1]);
  let temporary = total;
  const result = lf.scope(() => {
    temporary = lf.tensor([2]);
    total.addAssign(temporary);
    const kept = {
      list: [temporary.neg(), { deep: temporary.add(1) }] as const,
      map: new Map([[0, temporary.square()]]),
    };
    return Object.assign(kept, { itself: kept });
  });
  isDisposed(temporary);
  holds(total, [3]);
  holds(result.list[0], [-2]);
  holds(result.list[1].deep, [3]);
  holds(result.map.get(0) as lf.Tensor, [4]);
});

test("an inner scope's result belongs to the outer one", () => {
  let inner = lf.tensor(0);
  lf.scope(() => holds((inner = lf.scope(() => lf.tensor([1]).add(1))), [2]));
  isDisposed(inner);
});

test('a scope that throws still disposes, and is closed', () => {
  let made = lf.tensor(0);
  refuses(() => lf.scope(() => (made = lf.ones([2])).add([1, 2, 3])), lf.ShapeError, /^add: /);
  isDisposed(made);
  const later = lf.tensor([5]);
  lf.scope(() => undefined);
  holds(later, [5]);
});

test('a scope refuses asynchronous work', () => {
  let ran = false;
  refuses(() => lf.scope(async () => (ran = true)), LinfuseError, /^scope: .*async/);
  assert.not(ran);
  refuses(() => lf.scope(() => lf.ones([1]).toHost()), LinfuseError, /promise/);
  refuses(() => lf.scope(wrong(1)), LinfuseError, /^scope: it takes a function/);
});

test('a scope gives its memory back', () => {
  const { liveBytes } = lf.stats();
  lf.scope(() => {
    const x = lf.tensor(new Float32Array(2 ** 16)).add(1);
    lf.evaluate(x);
    assert.ok(lf.stats().liveBytes >= liveBytes + 2 ** 18);
  });
  assert.ok(lf.stats().liveBytes <= liveBytes);
});

test('evaluate and toHost take tensors in arrays and records, which may be disposed meanwhile', async () => {
  const x = lf.tensor([1, 2]);
  const [a, b] = [x.add(1), x.mul(2)];
  lf.evaluate([a, { b }], []);
  const gone = x.neg();
  const waiting = lf.toHost(a, gone);
  gone.dispose();
  await waiting;
  holds(await b.toHost(), [2, 4]);
});

test('host arrays go in and come out', () => {
  const array = { dtype: 'bool', shape: [2, 1], data: Uint8Array.of(1, 0) } as const;
  assert.equal(toHostArray('save', fromHostArray(array).not()), { ...array, data: Uint8Array.of(0, 1) });
  assert.equal(toHostArray('save', [[true], [false]]), array);
  refuses(() => toHostArray('save', wrong('x')), lf.DTypeError, /^save: /);
});

test.run();
