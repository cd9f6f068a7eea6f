// node examples/solve.js [FILE.mtx]: solves a sparse system with each preconditioner that fits it.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import * as lf from 'linfuse';

const { sparse } = lf;
const usage = 'usage: node examples/solve.js [FILE.mtx], for a real square matrix in Matrix Market form';
const names = ['jacobi', 'rowScaling', 'ilu0', 'ilut', 'ichol', 'chowPatel', 'spai', 'amg'];
const maxIterations = 5000;

/** Heat flow through a plate of `side`² cells, whose faces conduct from 0.01 to 100: Gᵀ C G, for the differences G. */
function plate(side) {
  const dtype = 'float64';
  const differences = sparse.diags([-1, 1], [-1, 0], { shape: [side + 1, side], dtype });
  const identity = sparse.eye(side, { dtype });
  const [across, down] = [sparse.kron(identity, differences), sparse.kron(differences, identity)].map((G, seed) => {
    const conductances = lf.fromFunction([G.shape[0]], (face) =>
      face.astype(dtype).add(seed).div(97).sin().mul(4.6).exp(),
    );
    return G.T.matmul(G.mul(conductances.expandDims(1)));
  });
  return across.add(down);
}

/** With no file given, the example writes one of its own, and loads that. */
function load(path) {
  if (path) return lf.loadMatrixMarket(path);
  const folder = mkdtempSync(join(tmpdir(), 'linfuse-'));
  try {
    lf.saveMatrixMarket(join(folder, 'plate.mtx'), plate(64));
    return lf.loadMatrixMarket(join(folder, 'plate.mtx'));
  } finally {
    rmSync(folder, { recursive: true });
  }
}

/** Symmetric with a positive diagonal, as a positive definite matrix is. */
function looksDefinite(A) {
  const [asymmetry, size] = [A.sub(A.T), A].map((matrix) => matrix.abs().sum().item());
  return (
    asymmetry <= 1e-12 * size &&
    A.diagonal()
      .data()
      .every((value) => value > 0)
  );
}

async function timed(work) {
  const start = performance.now();
  const result = await work();
  return [result, `${(performance.now() - start).toFixed(1)} ms`];
}

function printRow(name, ...cells) {
  console.log(name.padEnd(16) + cells.map((cell) => String(cell).padStart(12)).join(''));
}

async function solveWith(name, solver, A, b) {
  try {
    const [preconditioner, setUp] = name ? await timed(() => sparse.preconditioner(A, name)) : [undefined, ''];
    // A few iterations first, so that the time is not that of compiling.
    await solver(A, b, { preconditioner, maxIterations: 24 });
    const [{ iterations, residual, converged, reason }, time] = await timed(() =>
      solver(A, b, { preconditioner, maxIterations }),
    );
    const notes = [!converged && reason, preconditioner?.shiftedRows.length > 0 && 'pivots shifted'].filter(Boolean);
    printRow(name ?? 'none', setUp, iterations, time, residual.toExponential(1), ...notes.map((note) => `  ${note}`));
  } catch (error) {
    if (!(error instanceof lf.LinAlgError)) throw error;
    printRow(name, `does not fit: ${error.message.split(': ')[2]}`);
  }
}

async function main([path, ...rest]) {
  if (path === '--help') return console.log(usage);
  if (rest.length > 0) throw new lf.LinfuseError(usage);
  const A = load(path);
  const [rows, columns] = A.shape;
  if (!(A instanceof sparse.SparseMatrix) || rows !== columns) throw new lf.LinfuseError(usage);
  const b = A.matmul(lf.ones([rows], { dtype: 'float64' }));
  console.log(`${path ?? 'A plate of uneven conductivity'}: ${rows} rows, ${A.nnz} entries; b = A @ ones`);

  for (const method of looksDefinite(A) ? ['cg'] : ['bicgstab', 'gmres']) {
    console.log();
    printRow(method, 'set-up', 'iterations', 'solve', 'residual');
    for (const name of [undefined, ...names]) await solveWith(name, sparse[method], A, b);
  }
}

try {
  await main(process.argv.slice(2));
} catch (error) {
  if (!(error instanceof lf.LinfuseError)) throw error;
  console.error(`solve: ${error.message}`);
  process.exitCode = 1;
}
