// Each operation of the robustness suite in the body of each transform, against plain JavaScript loops on the CPU.
import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import * as lf from '../../src/index.ts';
import { lightOperations, operandsOf, operations } from '../robustness/operations.ts';
import { assertAlike, inAxesOf, laneByLane } from './lanes.ts';

type T = lf.Tensor;
const test = suite('operations in traced bodies');
test.before(async () => void (await lf.useDevice('cpu')));
test.after(async () => void (await lf.useDevice('auto')));

/** Their shapes or their steps depend on values, so no trace can hold them. */
const reading = ['compress', 'index', 'nonzero', 'unique', 'repeat by a tensor'];
const asynchronous = ['nmf', 'cg', 'bicgstab', 'gmres', 'eigsh', 'leastSquares'];
/** Their kernels were given no derivative. */
const notDifferentiable = ['a new kernel', 'a new kernel with checks', 'octree'];

/** With `TEST_BODIES=all`, the heavy operations are nested and differentiated too. */
const thorough = process.env.TEST_BODIES === 'all';
const n = 5;
const tolerance = 2e-5;
const base = operandsOf(n);

/** Three lanes of `x`, `A` and `indices`. */
function batches(): [T, T, T] {
  const { x, A, indices } = base;
  return [
    lf.stack([x, x.flip(0).mul(0.75), x.add(0.3125)]),
    lf.stack([A, A.add(lf.diag(x.abs())), A.mul(0.5).flip()]),
    lf.stack([indices, indices.flip(0), indices.add(2).mod(n)]),
  ];
}

const args = batches();

for (const [name, operation] of Object.entries(operations)) {
  if (asynchronous.includes(name)) continue;
  const fn = (x: T, A: T, indices: T): T => operation({ n, S: base.S, x, A, indices }) as T;
  if (reading.includes(name)) {
    test(`${name} says that it cannot be traced`, () => {
      assert.throws(() => lf.vmap(fn)(...args), /vmap/);
    });
    continue;
  }

  const inScan =
    (body: typeof fn) =>
    (...rows: [T, T, T]): T =>
      lf.scan((state, row) => [state, body(...row)], 0, rows)[1];

  test(`${name} under vmap`, async () => {
    for (const mapped of [
      [true, true, true],
      [true, false, false],
    ]) {
      const given = args.map((all, i) => (mapped[i] ? all : all.slice(0))) as [T, T, T];
      await assertAlike(
        lf.vmap(fn, { inAxes: inAxesOf(mapped) })(...given),
        laneByLane(fn, given, mapped),
        tolerance,
        String(mapped),
      );
    }
  });

  if (!thorough && !(name in lightOperations)) continue;

  test(`${name} in cond, under scan and under two of vmap`, async () => {
    const expected = laneByLane(fn, args);
    const guarded = (x: T, A: T, i: T): T =>
      lf.cond(x.sum().isFinite(), fn, () => lf.zerosLike(expected.slice(0)), x, A, i);
    await assertAlike(inScan(guarded)(...args), expected, tolerance, 'scan');
    const twice = args.map((all) => lf.stack([all, all.flip(0)])) as [T, T, T];
    await assertAlike(lf.vmap(lf.vmap(guarded))(...twice), lf.stack([expected, expected.flip(0)]), tolerance, 'vmap');
  });

  if (notDifferentiable.includes(name)) continue;
  test(`the gradient of ${name} through vmap and scan`, async () => {
    const [xs, As, indices] = args;
    const slopesOf = (over: typeof fn): T => {
      const loss = (x: T, A: T): T => over(x, A, indices).astype('float32').sin().sum().add(x.sum());
      return lf.concat(
        lf
          .grad(loss, { argnums: [0, 1] })(xs, As)
          .map((slope) => slope.flatten()),
      );
    };
    const expected = slopesOf(inScan(fn));
    await assertAlike(slopesOf(lf.vmap(fn)), expected, 10 * tolerance, 'vmap');
    if (thorough)
      await assertAlike(
        slopesOf((...all) => laneByLane(fn, all)),
        expected,
        10 * tolerance,
        'a plain loop',
      );
  });
}

test.run();
