// What must compile, and what must not, around loops and batches. It is checked by tsc, and never run.
import * as lf from '../../src/index.ts';

const x = lf.ones([2, 2]);

lf.vmap((a, b) => lf.linalg.solve(a, b))(x, [
  [1, 2],
  [3, 4],
]).sum();
lf.checkpoint((y) => y.exp())(x).sum();
lf.vmap((p: { w: lf.Tensor }, name: 'sum') => ({ total: p.w[name](), one: 1 }), { inAxes: [0, null] })(
  { w: x },
  'sum',
).one.neg();

const [state, rows] = lf.scan(
  ({ sum, seen }, [row]) => [{ sum: sum.add(row), seen: seen.or(row.gt(0)) }, { row }],
  { sum: 0, seen: false },
  [x] as const,
);
state.seen.not().add(rows.row);
lf.scan((none, row) => [none, row.neg()], null, x)[1].sum();
lf.whileLoop(
  ({ i }) => i.lt(3),
  ({ i }) => ({ i: i.add(1) }),
  { i: 0n },
).i.neg();
lf.cond(
  true,
  (y) => [y, y.neg()],
  () => [0, 1],
  x,
)[1].sum();

const [slopes, aux] = lf.grad((p: { w: lf.Tensor }) => [p.w.sum(), { name: 'loss' }], { hasAux: true })({ w: x });
slopes.w.add(aux.name.length);

// @ts-expect-error: the next state lacks a field.
lf.whileLoop(
  ({ i }) => i.lt(3),
  ({ i }) => ({ i }),
  { i: 0, j: 0 },
);
// @ts-expect-error: an axis is a number or null.
lf.vmap((y) => y, { inAxes: 'first' });
// @ts-expect-error: with hasAux the function returns a pair.
lf.grad((y: lf.Tensor) => y.sum(), { hasAux: true });
