// node examples/poisson.js [SIDE]: solves −Δu = f on the unit square, with u = 0 on its edge. By default the grid has
// 1000² points: a million unknowns.
import * as lf from 'linfuse';

const { sparse } = lf;
const dtype = 'float64';
const side = Number(process.argv[2] ?? 1000);
if (!Number.isInteger(side) || side < 1 || process.argv.length > 3) {
  console.error('usage: node examples/poisson.js [SIDE], for a grid of SIDE by SIDE points');
  process.exit(1);
}

let last = performance.now();
function lap(text) {
  const now = performance.now();
  console.log(`${((now - last) / 1000).toFixed(2).padStart(6)} s  ${text}`);
  last = now;
}

const spacing = 1 / (side + 1);
const line = sparse.diags([-1, 2, -1], [-1, 0, 1], { shape: [side, side], dtype }).div(spacing ** 2);
const identity = sparse.eye(side, { dtype });
const A = sparse.kron(line, identity).add(sparse.kron(identity, line));
lap(`assembled ${A.shape[0]} unknowns, with ${A.nnz} entries`);

// The answer is chosen, u = g(x) g(y) with g(t) = t (1 − t) eᵗ, and f follows from −g″(t) = t (3 + t) eᵗ.
const t = lf.arange(1, side + 1, 1, { dtype }).mul(spacing);
const g = t.mul(t.neg().add(1)).mul(t.exp());
const bend = t.mul(t.add(3)).mul(t.exp());
const f = bend.outer(g).add(g.outer(bend)).flatten();

const preconditioner = sparse.preconditioner(A, 'amg');
lap('built the multigrid levels');

const { x, iterations, residual, reason } = await sparse.cg(A, f, { preconditioner });
lap(`cg: ${reason} in ${iterations} iterations, residual ${residual.toExponential(1)}`);

const error = await x.sub(g.outer(g).flatten()).abs().max().toHost();
console.log(
  `The largest error is ${error.item().toExponential(1)}; the spacing squared is ${(spacing ** 2).toExponential(1)}.`,
);
