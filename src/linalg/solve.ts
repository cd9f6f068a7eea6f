// Square systems and inverses, by LU.
import { isComplex } from '../core/dtype.ts';
import { refuseSurplus } from '../core/surplus.ts';
import { complex } from '../tensor/functions/complex.ts';
import { eye } from '../tensor/functions/making.ts';
import { concat } from '../tensor/functions/views.ts';
import { optionsArgument } from '../tensor/operands/checks.ts';
import { inexactNodes, realNodes } from '../tensor/operands/operand.ts';
import type { Common, Field, KindOf, TensorLike } from '../tensor/operands/types.ts';
import { type TensorPrimitive, call } from '../tensor/primitive.ts';
import { Tensor } from '../tensor/tensor.ts';
import { squareBatchOf, transposed } from './arguments.ts';
import { factorScaled, pivotsOf, scaledSides, substituteScaled } from './elimination/scaled-lu.ts';
import { substituteProbed } from './elimination/singularity.ts';
import { type Caller, type CheckOptions, derivative, guarded, guardedBy } from './failures.ts';
import { type Method, batchRuleOf, checkRows, solveEach } from './right-sides.ts';
import { isSmallSystem } from './small/matrix.ts';
import { solveSmall } from './small/solve.ts';
import { type SquareFunction, applySquare } from './square-functions.ts';

/**
 * The `x` with `a @ x = b`, by LU with partial pivoting. `b` is a vector, or a matrix with a right side in each column,
 * and leading axes broadcast. Either may be complex.
 * A matrix that is singular to working precision, NaN or an infinity raises a `LinAlgError`.
 */
export function solve<A extends TensorLike, B extends TensorLike>(
  a: A,
  b: B,
  options?: CheckOptions,
): Tensor<Field<Common<A, B>>>;
export function solve(a: TensorLike, b: TensorLike, options?: CheckOptions): Tensor {
  refuseSurplus('solve', arguments, 3);
  return solveInParts('solve', a, b, optionsArgument('solve', options, ['check']));
}

/** The inverse of a real or complex matrix. It raises a `LinAlgError` as `solve` does, which is faster and more accurate. */
export function inv<A extends TensorLike>(a: A, options?: CheckOptions): Tensor<Field<KindOf<A>>>;
export function inv(a: TensorLike, options?: CheckOptions): Tensor {
  refuseSurplus('inv', arguments, 2);
  return inverse('inv', a, optionsArgument('inv', options, ['check']));
}

const inversion: SquareFunction = {
  variant: '',
  instead: 'use pinv',
  ranks: [2],
  cost: 8 / 3,
  compute: ({ matrices }, caller) => [transposed(inverseTransposed(matrices, caller))],
};

const elimination: Method = { variant: '', costs: [2 / 3, 2], solver: solutions };

export function inverse(operation: string, given: TensorLike, options: CheckOptions): Tensor {
  const [node] = inexactNodes(operation, [given]);
  if (!isComplex(node.dtype)) return applySquare(operation, inversion, node, options)[0];
  const a = new Tensor(node);
  const { rows, dtype } = squareBatchOf(operation, a.re, inversion.instead);
  return solveInParts(operation, a, eye(rows, { dtype }), options);
}

/** A complex system is the real one of twice the order: [[re, -im], [im, re]] times the parts of x gives those of b. */
function solveInParts(operation: string, givenA: TensorLike, givenB: TensorLike, options: CheckOptions): Tensor {
  const nodes = inexactNodes(operation, [givenA, givenB]);
  if (!nodes.some(({ dtype }) => isComplex(dtype))) return solveEach(operation, elimination, nodes, options);
  const [a, b] = nodes.map((node) => new Tensor(node));
  const solvePart = (...parts: Tensor[]): Tensor =>
    solveEach(operation, elimination, realNodes(operation, parts), options);
  if (!isComplex(a.dtype)) return complex(solvePart(a, b.re), solvePart(a, b.im));
  const { re, im } = a;
  const { rows } = squareBatchOf(operation, re, 'use lstsq');
  checkRows(operation, a.shape, b.shape);
  const axis = b.ndim === 1 ? -1 : -2;
  const x = solvePart(concat([concat([re, im.neg()], -1), concat([im, re], -1)], -2), concat([b.re, b.im], axis));
  const [upper, lower] = x.split([rows], axis);
  return complex(upper, lower);
}

export function inverseTransposed(matrices: Tensor, caller: Caller): Tensor {
  const identity = eye(matrices.shape[1], { dtype: matrices.dtype }).broadcastTo(matrices.shape);
  return solutions(matrices, identity, caller, true);
}

/** Each right side and each solution is a row. `inverts` tells that the sides are the identity. */
function solutions(matrices: Tensor, sides: Tensor, caller: Caller, inverts: boolean = false): Tensor {
  const rows = matrices.shape[1];
  const primitive: TensorPrimitive = {
    name: 'solve',
    variant: JSON.stringify([caller, inverts]),
    outputs: [{ shape: sides.shape, dtype: sides.dtype }],
    work: (matrices.size / 1.5 + 2 * sides.size) * rows,
    refusesEmulation: true,
    body: {
      kind: 'tensors',
      expand: ([a, b], target) => {
        if (isSmallSystem(a, b)) {
          const { solutions: x, status } = solveSmall(a, b, { probed: caller.check, inverts });
          return guardedBy(caller, status, 'singular', [x]);
        }
        const lu = factorScaled(a, target);
        const { scaled, undo } = scaledSides(lu, b);
        const probed = caller.check ? substituteProbed(lu, scaled, target) : undefined;
        const x = probed?.solutions ?? substituteScaled(lu, scaled, target);
        const pivots = [pivotsOf(lu).eq(0), 'singular'] as const;
        return guarded(caller, { nonFinite: lu.nonFinite, pivots, reliability: probed }, [x.mul(undo)]);
      },
    },
    batch: batchRuleOf(solutions, caller),
    backward: ([a], [x], [cotangent], wanted) => {
      const ofSides = solutions(transposed(a), cotangent as Tensor, derivative);
      return [wanted[0] ? transposed(ofSides).matmul(x).neg() : undefined, ofSides];
    },
  };
  return call(primitive, [matrices, sides])[0];
}
