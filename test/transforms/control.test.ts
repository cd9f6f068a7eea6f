// scan, whileLoop, cond and checkpoint on each back end. Expected values are closed forms, or loops in JavaScript.
import * as assert from 'uvu/assert';
import { onEachBackend } from '../support/each-backend.ts';
import * as lf from '../support/float32.ts';
import { assertHolds, assertRaises, int32 } from './lanes.ts';

type T = lf.Tensor;

onEachBackend('loops and branches', ({ test }) => {
  test('scan carries a state and stacks its outputs, in either direction', async () => {
    const step = (sum: T, row: T): [T, T] => [sum.add(row), sum.mul(2)];
    const rows = lf.tensor([
      [1, 2],
      [3, 4],
      [5, 6],
    ]);
    const results = [...lf.scan(step, 0, rows), ...lf.scan(step, 0, rows, { reverse: true })];
    assert.ok(results.every(({ dtype }) => dtype === 'float32'));
    await assertHolds(results, [
      [9, 12],
      [
        [0, 0],
        [2, 4],
        [8, 12],
      ],
      [9, 12],
      [
        [16, 20],
        [10, 12],
        [0, 0],
      ],
    ]);
  });

  test('parts of the state may change places, repeat, or come from outside', async () => {
    const seven = int32(7);
    const start = { a: int32(0), b: int32(1), c: int32(0), d: int32(0) };
    const [{ a, b, c, d }, seen] = lf.scan((s) => [{ a: s.b, b: s.a.add(s.b), c: s.b, d: seven }, s.a], start, null, {
      length: 8,
    });
    await assertHolds([a, b, c, d, seen, start.b], [21, 34, 21, 7, [0, 1, 1, 2, 3, 5, 8, 13], 1]);
  });

  test('an assignment to the state leaves its start alone', async () => {
    const start = lf.tensor(new Float32Array(40).fill(1));
    const [last] = lf.scan((u) => [u.at(0).addAssign(u.slice(1)).at(1).mulAssign(2)], start, null, { length: 5 });
    await assertHolds(
      [last.slice(':3'), start.slice(':3')],
      [
        [32, 32, 1],
        [1, 1, 1],
      ],
    );
  });

  test('whileLoop runs while its condition holds, and no more than maxIterations', async () => {
    const collatz = (from: number, maxIterations?: number): T[] =>
      lf.whileLoop(
        ([n]) => n.gt(1),
        ([n, steps]) => [lf.where(n.bitAnd(1).eq(0), n.shiftRight(1), n.mul(3).add(1)), steps.add(1)],
        [int32(from), int32(0)],
        { maxIterations },
      );
    await assertHolds([...collatz(7), ...collatz(1), ...collatz(7, 2)], [1, 16, 1, 0, 11, 2]);
  });

  test('cond runs one branch, and the other raises nothing', async () => {
    const x = lf.tensor([1, 2, 3]);
    const pick = (i: T): T =>
      lf.cond(
        i.lt(3),
        (j) => x.take(j),
        () => -1,
        i,
      );
    await assertHolds([pick(int32([1, 9]).slice(0).add(0)), pick(int32([1, 9]).slice(1).add(0))], [2, -1]);
    await assertRaises(pick(int32([-9, 1]).slice(0).add(0)), 'IndexError');
  });

  test('a bad index in any turn raises, and ends a whileLoop', async () => {
    const x = lf.tensor([1, 2, 3]);
    await assertRaises(lf.scan((sum, i) => [sum.add(x.take(i))], 0, int32([0, 5, 1]))[0], 'IndexError');
    await assertRaises(
      lf.whileLoop(
        (i) => x.take(i).gt(0),
        (i) => i.add(1),
        int32(0),
      ),
      'IndexError',
    );
  });

  test('reverse mode goes through a scan, by its start, its rows and what it captures', async () => {
    // Horner's rule: s x^3 + c0 x^2 + c1 x + c2.
    const horner = (s: T, c: T, x: T): T => lf.scan((value, next) => [value.mul(x).add(next)], s, c)[0];
    const slopes = lf.grad(horner, { argnums: [0, 1, 2] })(lf.tensor(1), lf.tensor([2, 3, 4]), lf.tensor(2));
    await assertHolds(slopes, [8, [4, 2, 1], 23]);
  });

  test('derivatives go through whileLoop and cond', async () => {
    const power = (x: T, maxIterations?: number): T =>
      lf.whileLoop(
        (y) => y.lt(20),
        (y) => y.mul(x),
        x,
        { maxIterations },
      );
    const guarded = (x: T): T =>
      lf.cond(
        x.gt(0),
        (y) => y.sqrt(),
        (y) => y.mul(3),
        x,
      );
    const three = lf.tensor(3);
    const slopes = [
      lf.grad((x: T) => power(x, 6))(three),
      lf.jvp((x: T) => power(x), [three], [1])[1],
      lf.grad(guarded)(three.neg()),
    ];
    await assertHolds(slopes, [27, 27, 3]);
  });
});
