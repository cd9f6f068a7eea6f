// The JavaScript loops that vmap and scan stand for.
import * as assert from 'uvu/assert';
import * as lf from '../../src/index.ts';

type T = lf.Tensor;

/** `fn` of each row of the arguments whose entry in `mapped` is true, and of the whole of the others, stacked. */
export function laneByLane(
  fn: (...args: T[]) => T,
  args: readonly T[],
  mapped: readonly boolean[] = args.map(() => true),
): T {
  const [length] = args[mapped.indexOf(true)].shape;
  return lf.stack(
    Array.from({ length }, (_, lane) => fn(...args.map((x, i) => (mapped[i] ? x.slice(lane).clone() : x)))),
  );
}

export const inAxesOf = (mapped: readonly boolean[]): (0 | null)[] => mapped.map((isMapped) => (isMapped ? 0 : null));

/** The same type and shape, and the same elements but for `tolerance` times the largest. */
export async function assertAlike(found: T, expected: T, tolerance: number, what: string = ''): Promise<void> {
  assert.equal([what, found.dtype, found.shape], [what, expected.dtype, expected.shape]);
  await lf.toHost(found, expected);
  const [got, wanted] = [found, expected].map((x) => Array.from(x.data() as ArrayLike<number | bigint>, Number));
  const allowed =
    tolerance * wanted.reduce((most, value) => (Number.isFinite(value) ? Math.max(most, Math.abs(value)) : most), 1);
  const misfit = wanted.findIndex((value, i) => !Object.is(value, got[i]) && !(Math.abs(value - got[i]) <= allowed));
  assert.ok(misfit < 0, `${what}: element ${misfit} is ${got[misfit]}, for ${wanted[misfit]}`);
}

export const int32 = (data: lf.TensorLike): T => lf.tensor(data, { dtype: 'int32' });

export async function assertHolds(tensors: readonly T[], expected: readonly unknown[]): Promise<void> {
  await lf.toHost(tensors);
  assert.equal(
    tensors.map((x) => x.toArray()),
    expected,
  );
}

export async function assertRaises(x: T, name: string): Promise<void> {
  assert.is(
    await x.toHost().then(
      () => 'nothing',
      (error: Error) => error.name,
    ),
    name,
  );
}
