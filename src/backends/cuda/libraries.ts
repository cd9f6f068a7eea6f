// The routines of one GPU. Each library is loaded when a routine first needs it.
import type { DType } from '../../core/dtype.ts';
import {
  type LapackName,
  type Real,
  batchStrides,
  isFiniteMatrix,
  iterates,
  notFinite,
} from '../native/lapack-layout.ts';
import type { Pointer } from '../native/library.ts';
import type { Matrices, Routine, RoutineCalls, RoutineName } from '../routines.ts';
import { Batch, Toolkit } from './batches.ts';
import type { Context } from './context.ts';
import { type Cublas, findCublas, forcesTf32 } from './cublas.ts';
import { type Cusolver, findCusolver } from './cusolver.ts';
import { geqrf, getrf, orgqr, potrf, trsm } from './factorisations.ts';
import { gesvd, syevd } from './spectra.ts';
import type { Version } from './target.ts';
import { Workspace } from './workspace.ts';

type SolverName = Exclude<LapackName, 'trsm' | 'geev'>;

const solvers: {
  [Name in SolverName]: (toolkit: Toolkit, solver: Cusolver, batch: Batch, call: RoutineCalls[Name]) => void;
} = { getrf, potrf, geqrf, orgqr, syevd, gesvd };

export class Libraries {
  private readonly context: Context;
  private readonly driver: Version;
  private readonly workspace: Workspace;
  /** Each is null once it has been sought in vain. */
  private cublas: Record<Real, Cublas> | null | undefined;
  private cusolver: Record<Real, Cusolver> | null | undefined;

  constructor(context: Context, driver: Version) {
    this.context = context;
    this.driver = driver;
    this.workspace = new Workspace(context);
  }

  routine(name: RoutineName, dtype: DType): Routine<RoutineName, Pointer> | undefined {
    // cuSOLVER's geev does its iteration on the host, so the CPU's own serves as well.
    if ((dtype !== 'float32' && dtype !== 'float64') || name === 'geev') return undefined;
    if (this.cublas === undefined) this.cublas = findCublas(this.context, this.driver) ?? null;
    if (!this.cublas) return undefined;
    if (name === 'gemm') return this.cublas[dtype].gemm;
    const toolkit = new Toolkit(this.context, this.workspace, this.cublas[dtype], dtype);
    if (name === 'trsm') return routineOf(toolkit, 'cuBLAS', name, (batch, call) => trsm(toolkit, batch, call));
    // Unlike cuBLAS, cuSOLVER has no mode that keeps its products from TF32.
    if (dtype === 'float32' && forcesTf32()) return undefined;
    if (this.cusolver === undefined)
      this.cusolver = findCusolver(this.context, this.driver, (found) => trial(toolkit, found[dtype])) ?? null;
    return this.cusolver ? solverRoutine(toolkit, this.cusolver[dtype], name) : undefined;
  }
}

function solverRoutine<Name extends SolverName>(
  toolkit: Toolkit,
  solver: Cusolver,
  name: Name,
): Routine<Name, Pointer> {
  return routineOf(toolkit, 'cuSOLVER', name, (batch, call) => solvers[name](toolkit, solver, batch, call));
}

function trial(toolkit: Toolkit, solver: Cusolver): void {
  const a = toolkit.workspace.table(toolkit.reals(4).fill(1));
  const outputs = (['left', 'right', 'info'] as const).map((region) =>
    toolkit.workspace.take(region, 4 * toolkit.real),
  );
  solverRoutine(toolkit, solver, 'getrf').run([a, ...outputs], { batch: 1, rows: 2, columns: 2 });
  toolkit.context.synchronize();
}

function routineOf<Name extends LapackName>(
  toolkit: Toolkit,
  library: string,
  name: Name,
  solve: (batch: Batch, call: RoutineCalls[Name]) => void,
): Routine<Name, Pointer> {
  const run = (buffers: readonly Pointer[], call: RoutineCalls[Name]): void => {
    if (call.batch === 0) return;
    const batch = new Batch(buffers, batchStrides[name](call, toolkit.real), call.batch);
    const hasInfo = iterates(name) || name === 'getrf' || name === 'potrf';
    toolkit.context.enter();
    try {
      if (call.rows * call.columns > 0)
        for (const some of iterates(name) ? finiteStretches(toolkit, batch, call) : [batch]) solve(some, call);
      else if (hasInfo) toolkit.fillIntegers(buffers.at(-1)!, 0, call.batch);
    } finally {
      toolkit.workspace.trim();
    }
  };
  return { library, run };
}

/** The stretches of a batch that are finite. Each other matrix gets its `info`. */
function finiteStretches(toolkit: Toolkit, batch: Batch, call: Matrices): Batch[] {
  const size = call.rows * call.columns;
  const sum = toolkit.reals(1);
  toolkit.blas.call('asum', batch.count * size, batch.parts[0], 1, sum);
  if (Number.isFinite(sum[0])) return [batch];
  // The sum may only have overflowed, or have met a triangle that is not read.
  const data = toolkit.read(toolkit.reals(batch.count * size), batch.parts[0]);
  toolkit.fillIntegers(batch.parts.at(-1)!, notFinite, batch.count);
  const stretches: Batch[] = [];
  for (let first = 0, end = 0; first < batch.count; first = ++end) {
    while (end < batch.count && isFiniteMatrix(data, end * size, call)) end++;
    if (end > first) stretches.push(batch.slice(first, end - first));
  }
  return stretches;
}
