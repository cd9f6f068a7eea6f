// Triangular systems.
import { refuseSurplus } from '../core/surplus.ts';
import { flagArgument, optionsArgument } from '../tensor/operands/checks.ts';
import { realNodes } from '../tensor/operands/operand.ts';
import type { Common, Floating, TensorLike } from '../tensor/operands/types.ts';
import { type TensorPrimitive, call } from '../tensor/primitive.ts';
import type { Tensor } from '../tensor/tensor.ts';
import { transposed } from './arguments.ts';
import { byColumns, byRows } from './elimination/blocks.ts';
import { substitute } from './elimination/substitution.ts';
import { type Caller, type CheckOptions, derivative, guarded } from './failures.ts';
import { type Method, batchRuleOf, solveEach } from './right-sides.ts';
import { isSmallSystem } from './small/matrix.ts';
import { smallSubstitution } from './small/triangular.ts';
import { nonFinite } from './status.ts';

/** The options of `solveTriangular`. */
export interface TriangularOptions extends CheckOptions {
  /** Whether the lower triangle of the matrix is read. By default the upper one is. */
  lower?: boolean;
  /** Whether the diagonal is taken to be ones, and not read. */
  unitDiagonal?: boolean;
  /** Whether to solve `a.T @ x = b`. `lower` still names the triangle of `a`. */
  transpose?: boolean;
}

type Form = Readonly<Required<Omit<TriangularOptions, 'check'>>>;

/**
 * The `x` with `a @ x = b`, of whose matrix only one triangle is read. `b` is as for `solve`. A 0 on the diagonal, NaN or
 * an infinity raises a `LinAlgError`.
 */
export function solveTriangular<A extends TensorLike, B extends TensorLike>(
  a: A,
  b: B,
  options?: TriangularOptions,
): Tensor<Floating<Common<A, B>>>;
export function solveTriangular(a: TensorLike, b: TensorLike, options?: TriangularOptions): Tensor {
  refuseSurplus('solveTriangular', arguments, 3);
  const operation = 'solveTriangular';
  const given = optionsArgument(operation, options, ['lower', 'unitDiagonal', 'transpose', 'check']);
  const flag = (name: keyof Form): boolean => given[name] !== undefined && flagArgument(operation, name, given[name]);
  const form = { lower: flag('lower'), unitDiagonal: flag('unitDiagonal'), transpose: flag('transpose') };
  return solveEach(operation, substitution(form), realNodes(operation, [a, b]), given);
}

function substitution(form: Form): Method {
  return {
    variant: `${form.lower} ${form.unitDiagonal} ${form.transpose}`,
    costs: [0, 1],
    solver: (matrices, sides, caller) => solutions(matrices, sides, form, caller),
  };
}

/** The elements that are read, with zeros for the others. */
function triangleOf(matrices: Tensor, { lower, unitDiagonal }: Form): Tensor {
  return lower ? matrices.tril(unitDiagonal ? -1 : 0) : matrices.triu(unitDiagonal ? 1 : 0);
}

/** Each right side and each solution is a row. */
function solutions(matrices: Tensor, sides: Tensor, form: Form, caller: Caller): Tensor {
  const { lower, unitDiagonal, transpose } = form;
  const primitive: TensorPrimitive = {
    name: 'solveTriangular',
    variant: JSON.stringify([caller, form]),
    outputs: [{ shape: sides.shape, dtype: sides.dtype }],
    work: sides.size * matrices.shape[1],
    refusesEmulation: true,
    body: {
      kind: 'tensors',
      expand: ([a, b], target) => {
        const triangle = { lower: lower !== transpose, unit: unitDiagonal };
        const x = isSmallSystem(a, b)
          ? smallSubstitution(transpose ? transposed(a) : a, b, triangle)
          : substitute(transpose ? byColumns(a) : byRows(a), byColumns(b), triangle, target).stored;
        const pivots = unitDiagonal ? undefined : ([a.diagonal(0, 1, 2).eq(0), 'triangle'] as const);
        return guarded(caller, { nonFinite: nonFinite(triangleOf(a, form)), pivots }, [x]);
      },
    },
    batch: batchRuleOf((a, b, all) => solutions(a, b, form, all), caller),
    backward: ([a], [x], [cotangent], wanted) => {
      const ofSides = solutions(a, cotangent as Tensor, { ...form, transpose: !transpose }, derivative);
      const [left, right] = transpose ? [x, ofSides] : [ofSides, x];
      return [wanted[0] ? triangleOf(transposed(left).matmul(right).neg(), form) : undefined, ofSides];
    },
  };
  return call(primitive, [matrices, sides])[0];
}
