// `linfuse solve`: a linear system from files.
import { type Command, Option } from 'commander';
import { computeTypeOf, dtypes, isDouble, isFullFloat, isSingle } from '../core/dtype.ts';
import { LinAlgError, LinfuseError, ShapeError } from '../core/errors.ts';
import { formatShape } from '../core/shape.ts';
import { solve as solveDense } from '../linalg/solve.ts';
import { fromDense } from '../sparse/making.ts';
import { SparseMatrix } from '../sparse/matrix.ts';
import { type PreconditionerName, optionsByName } from '../sparse/preconditioners/options.ts';
import { bicgstab, cg, gmres } from '../sparse/solvers/solve.ts';
import { ones } from '../tensor/functions/making.ts';
import { toHostArray } from '../tensor/host.ts';
import type { Tensor } from '../tensor/tensor.ts';
import { exitCodes, warn } from './failure.ts';
import { type InputOptions, Reader, realOf, sourceOf } from './input.ts';
import { type CommonOptions, addDeviceOption, addFileOptions, count, openDevice, positive } from './options.ts';
import { Destination, type OutputOptions } from './output.ts';
import { ProgressBar } from './progress.ts';

const iterative = { cg, bicgstab, gmres };
type Method = keyof typeof iterative | 'lu';
type Matrix = Tensor | SparseMatrix;

interface SolveOptions extends CommonOptions, InputOptions, OutputOptions {
  readonly method?: Method;
  readonly preconditioner?: PreconditionerName;
  readonly tolerance?: number;
  readonly maxIterations?: number;
  readonly restart?: number;
  readonly x0?: string;
}

interface Outcome {
  readonly x: Tensor;
  readonly converged: boolean;
  readonly iterations: number;
  readonly residual: number;
  readonly reason: string;
}

/** Up to here a dense factorisation takes about a second, and unlike gmres it cannot stall. */
const mostRowsForLu = 2000;

const advice: Readonly<Record<string, string>> = {
  maxIterations: 'raise --max-iterations, or try another --preconditioner',
  stagnation: 'it stopped gaining: try another --preconditioner or --method, or a wider --tolerance',
  breakdown: 'the matrix is singular, or does not suit this --method',
  notFinite: 'the numbers overflowed: scale the system, or try another --preconditioner',
  illConditioned: 'the matrix is close to singular',
};

const afterword = `
Files are Matrix Market, CSV, .npy or .npz, plain or in gzip; - is standard input.
With no --method, a sparse symmetric matrix with a positive diagonal takes cg. Any
other takes lu if it is dense or has up to ${mostRowsForLu} rows, and else gmres; an option
of the iterations rules lu out. Without convergence, x is still given, and the
exit code is ${exitCodes.notConverged}.

Examples:
  linfuse solve A.mtx b.mtx --out x.mtx
  linfuse solve A.mtx --method cg --preconditioner ichol --json
  gunzip -c A.mtx.gz | linfuse solve - loads.csv:force --tolerance 1e-10`;

export function addSolve(program: Command): void {
  const command = program
    .command('solve')
    .description('solve A x = b, sparse or dense')
    .argument('<A>', 'the square matrix')
    .argument('[b]', 'the right side, by default all ones')
    .addOption(
      new Option('--method <name>', 'by default chosen by the matrix').choices([...Object.keys(iterative), 'lu']),
    )
    .addOption(new Option('--preconditioner <name>', 'by default none').choices(Object.keys(optionsByName)))
    .option('--tolerance <number>', 'the bound on |b - A x| / |b| (1e-8; in float32 1e-5)', positive)
    .option('--max-iterations <n>', 'by default ten times the rows, and at least 1000', count)
    .option('--restart <n>', 'the steps of a cycle of gmres (30)', count)
    .option('--x0 <file>', 'where the iterations start, by default zeros')
    .option('--json', 'print x, the iterations and the residual as JSON')
    .addHelpText('after', afterword)
    .action(run);
  addFileOptions(addDeviceOption(command), dtypes.filter(isFullFloat));
}

async function looksDefinite(A: SparseMatrix): Promise<boolean> {
  const diagonal = (await A.diagonal().toHost()).data();
  return diagonal.every((value) => value > 0) && A.sub(A.T).csr.values.every((value) => value === 0);
}

async function methodFor(A: Matrix, b: Tensor, options: SolveOptions): Promise<Method> {
  const { method, preconditioner, maxIterations, restart, x0 } = options;
  const iterates = [preconditioner, maxIterations, restart, x0].some((value) => value !== undefined);
  if (method === 'lu' && iterates) {
    throw new LinfuseError('lu does not iterate: it takes no --preconditioner, --max-iterations, --restart or --x0');
  }
  if (restart !== undefined && (method ?? 'gmres') !== 'gmres') throw new LinfuseError('--restart is for gmres alone');
  if (method || restart !== undefined) return method ?? 'gmres';
  const isSparse = A instanceof SparseMatrix;
  if (!iterates && (!isSparse || (b.shape[1] ?? 1) > 1)) return 'lu';
  if (await looksDefinite(isSparse ? A : fromDense(await A.toHost()))) return 'cg';
  return !iterates && A.shape[0] <= mostRowsForLu ? 'lu' : 'gmres';
}

async function factorise(A: Tensor, b: Tensor, tolerance: number): Promise<Outcome> {
  const x = await solveDense(A, b).toHost();
  const norms = [b.sub(A.matmul(x)), b].map((value) => value.flatten().norm());
  const [error, scale] = [(await norms[0].toHost()).item(), (await norms[1].toHost()).item()];
  const residual = error === 0 ? 0 : error / scale;
  const converged = residual <= tolerance;
  const failure = Number.isFinite(residual) ? 'illConditioned' : 'notFinite';
  return { x, converged, iterations: 0, residual, reason: converged ? 'converged' : failure };
}

/** The operands as floats of one type, in shapes that fit. */
async function readSystem(reader: Reader, matrixFile: string, rightFile?: string): Promise<[Matrix, Tensor]> {
  const read = realOf(matrixFile, await reader.read(matrixFile));
  const A = read instanceof SparseMatrix || read.size !== 1 ? read : read.reshape([1, 1]);
  const [rows, columns] = A.shape;
  if (A.shape.length !== 2 || rows !== columns) {
    throw new ShapeError(`${sourceOf(matrixFile)}: A must be square, not ${formatShape(A.shape)}`);
  }
  await checkFinite(matrixFile, A);
  const b = rightFile === undefined ? undefined : await readSide(reader, rightFile, rows);
  const dtype = [A, b ?? A].every((operand) => isSingle(computeTypeOf(operand.dtype))) ? 'float32' : 'float64';
  return [A.dtype === dtype ? A : A.astype(dtype), b?.astype(dtype) ?? ones([rows], { dtype })];
}

/** A right side, or a first guess. */
async function readSide(reader: Reader, place: string, rows: number): Promise<Tensor> {
  const value = realOf(place, await reader.read(place));
  if (value.shape[0] !== rows || value.shape.length > 2) {
    throw new ShapeError(`${sourceOf(place)}: it is ${formatShape(value.shape)}, and A has ${rows} rows`);
  }
  await checkFinite(place, value);
  return value instanceof SparseMatrix ? reader.dense(value, `${sourceOf(place)}: a right side`) : value;
}

/** An empty cell reads as NaN. That is bad input, and must not pass for a failure to converge. */
async function checkFinite(place: string, matrix: Matrix): Promise<void> {
  const isSparse = matrix instanceof SparseMatrix;
  const values = isSparse ? matrix.csr.values : (await matrix.toHost()).data();
  const at = values.findIndex((value) => !Number.isFinite(value));
  if (at < 0) return;
  const width = matrix.shape[1] ?? 1;
  const row = isSparse ? matrix.csr.indptr.findLastIndex((start) => start <= at) : Math.floor(at / width);
  const column = isSparse ? matrix.csr.indices[at] : at % width;
  const fault = Number.isNaN(values[at]) ? 'empty or NaN' : 'infinite';
  throw new LinAlgError(`${sourceOf(place)}: the value in row ${row + 1}, column ${column + 1} is ${fault}`);
}

async function run(matrixFile: string, rightFile: string | undefined, options: SolveOptions): Promise<void> {
  if (matrixFile === '-' && rightFile === '-') throw new LinfuseError('standard input can hold A or b, not both');
  const destination = new Destination(options);
  const reader = new Reader(options);
  await openDevice(options);
  const [A, b] = await readSystem(reader, matrixFile, rightFile);
  const method = await methodFor(A, b, options);
  const { preconditioner, maxIterations, restart, tolerance = isDouble(b.dtype) ? 1e-8 : 1e-5 } = options;

  let outcome: Outcome;
  if (method === 'lu') outcome = await factorise(A instanceof SparseMatrix ? reader.dense(A, 'lu') : A, b, tolerance);
  else {
    const bar = new ProgressBar();
    outcome = await iterative[method](A, b, {
      preconditioner,
      tolerance,
      maxIterations,
      check: false,
      x0: options.x0 === undefined ? undefined : await readSide(reader, options.x0, b.shape[0]),
      ...(restart !== undefined && { restart }),
      onProgress: ({ iterations, residual }) =>
        bar.update(
          Math.log(residual) / Math.log(tolerance),
          `${iterations} iterations, residual ${residual.toExponential(1)}`,
        ),
    }).finally(() => bar.clear());
  }

  const { x, ...facts } = outcome;
  await destination.deliver(
    { array: toHostArray('solve', await x.toHost()) },
    { method, preconditioner, ...facts },
    'x',
  );
  const steps = method === 'lu' ? '' : ` in ${facts.iterations} iteration${facts.iterations === 1 ? '' : 's'}`;
  const residual = `residual ${facts.residual.toExponential(1)}`;
  if (!facts.converged) {
    warn(`${method} did not reach the tolerance${steps}, ${residual}: ${advice[facts.reason]}`);
    process.exitCode = exitCodes.notConverged;
  } else if (!options.json) process.stderr.write(`${method} solved it${steps}, ${residual}\n`);
}
