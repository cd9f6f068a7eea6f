// Solutions and determinants of small matrices, each in one piece of code with its scaling and its tests.
import type { FloatType } from '../../core/dtype.ts';
import type { Value } from '../../kernel/value.ts';
import { type RegistersScope, call } from '../../tensor/primitive.ts';
import type { Tensor } from '../../tensor/tensor.ts';
import { rounds } from '../elimination/condition.ts';
import { type Determinant, emptyProduct, partsOfProduct, timesPivot } from '../elimination/determinant.ts';
import { statuses } from '../failures.ts';
import { factor, pivotsOf, solved } from './lu.ts';
import { type Matrix, anyOf, identityOf, rarely, rowsOf } from './matrix.ts';
import { needsNoScaling, normOf, scaledSystem } from './scaling.ts';
import { doubtOf, mayBeSuspect, probe } from './singularity.ts';

/** With the code that seldom runs. */
function sizeOfCode(n: number, sides: number, probed: boolean): { instructions: number; iterations: number } {
  return {
    instructions: n ** 3 + n * n * (10 + 2 * sides + (probed ? 14 : 0)) + 40 * n,
    iterations: probed ? rounds : 0,
  };
}

/** Up to this order, the scaling and the tests cost as much as the elimination, and a second copy of that is short. */
const largestOptimistic = 4;

/** The solutions, and then the status. */
function solveWithCare(scope: RegistersScope, rows: Matrix, sides: Matrix, probed: boolean): Value[][] {
  const system = scaledSystem(scope, rows, sides);
  const factors = factor(system.rows);
  const doubt = probed ? doubtOf(scope, system, factors) : scope.k.literal('int32', 0);
  const status = pivotsOf(factors).reduceRight((later, pivot, i) => pivot.eq(0).select(i + 1, later), doubt);
  const x = system.sides.flatMap((side, i) => solved(factors, side).map((value) => value.mul(system.undo[i])));
  return [x, [system.nonFinite.select(statuses.notFinite, status)]];
}

/** The same. It solves the system as it stands, and starts again only if that turns out to need care. */
function solveOptimistically(scope: RegistersScope, rows: Matrix, sides: Matrix, { probed, inverts }: Task): Value[][] {
  const [factors, norms] = [factor(rows, false), rows.map(normOf)];
  const x = sides.map((side) => solved(factors, side));
  // A pivot of 0 leaves no solution finite, and so fails either test.
  const isDoubtful = !probed
    ? anyOf(pivotsOf(factors).map((pivot) => pivot.eq(0)))
    : inverts
      ? mayBeSuspect(norms, x)
      : probe(norms, factors).isSuspect;
  const needsCare = isDoubtful.or(needsNoScaling(rows, inverts ? [] : sides).not());
  return rarely(scope, needsCare, [x.flat(), [scope.k.literal('int32', 0)]], () =>
    solveWithCare(scope, rows, sides, probed),
  );
}

interface Task {
  /** Whether to find the matrices that are singular to working precision. */
  readonly probed: boolean;
  /** Whether the right sides are the identity, and need not be read. */
  readonly inverts: boolean;
}

/** The solutions `[count, sides, rows]` for right sides of that shape, and one of the `statuses` for each matrix. */
export function solveSmall(matrices: Tensor, sides: Tensor, task: Task): Record<'solutions' | 'status', Tensor> {
  const [{ shape, dtype }, [count, given, n], { probed, inverts }] = [sides, sides.shape, task];
  const compute = (scope: RegistersScope, [a, b]: Matrix): Value[][] => {
    const [rows, right] = [rowsOf(a, n), inverts ? identityOf(scope, dtype, n) : rowsOf(b, n)];
    return n <= largestOptimistic
      ? solveOptimistically(scope, rows, right, task)
      : solveWithCare(scope, rows, right, probed);
  };
  const outputs = [
    { shape, dtype },
    { shape: [count], dtype: 'int32' },
  ] as const;
  const body = { kind: 'registers', ...sizeOfCode(n, given, probed), compute } as const;
  const primitive = {
    name: 'small solve',
    variant: JSON.stringify(task),
    outputs,
    work: count * n * n * (n + given),
    body,
  };
  const [solutions, status] = call(primitive, inverts ? [matrices] : [matrices, sides]);
  return { solutions, status };
}

/** With `probed`, the significand is 0 for a matrix that is singular to working precision. */
export function smallDeterminant(matrices: Tensor, probed: boolean): Determinant & { nonFinite: Tensor<'bool'> } {
  const [{ dtype }, [count, n]] = [matrices, matrices.shape];
  const compute = (scope: RegistersScope, [a]: Matrix): Value[][] => {
    const system = scaledSystem(scope, rowsOf(a, n), []);
    const factors = factor(system.rows);
    const no = scope.k.literal('bool', 0);
    const product = pivotsOf(factors).reduce(
      (before, pivot, i) => timesPivot(before, pivot, system.shifts[i], anyOf([no, ...factors.swaps[i]])),
      emptyProduct(scope.k, dtype as FloatType),
    );
    const [significand, exponent] = partsOfProduct(product);
    const kept = probed ? doubtOf(scope, system, factors).eq(0).select(significand, 0) : significand;
    return [[kept], [exponent], [system.nonFinite]];
  };
  const outputs = ([dtype, dtype, 'bool'] as const).map((type) => ({ shape: [count], dtype: type }));
  const body = { kind: 'registers', ...sizeOfCode(n, 2, probed), compute } as const;
  const primitive = { name: 'small determinant', variant: String(probed), outputs, work: count * n ** 3, body };
  const [significand, exponent, nonFinite] = call(primitive, [matrices]);
  return { significand, exponent, nonFinite: nonFinite as Tensor<'bool'> };
}
