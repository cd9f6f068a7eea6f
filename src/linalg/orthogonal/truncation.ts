// What dropping singular values that are not 0 adds to the derivative of a pseudo-inverse P. The kept vectors turn towards
// the dropped ones. With R the dropped part of the matrix, a cotangent C becomes the X with X = C + Pᵀ Xᵀ R + R Xᵀ Pᵀ.
import { arange } from '../../tensor/functions/making.ts';
import { where } from '../../tensor/functions/ternary.ts';
import { type Target, type TensorPrimitive, call, overEntries } from '../../tensor/primitive.ts';
import type { Tensor } from '../../tensor/tensor.ts';
import { withoutGradient } from '../arguments.ts';
import { swapped } from './reflectors.ts';
import { exponentOver, scaledDown } from './scaling.ts';
import { singularTriplets } from './spectral.ts';

/** The cotangent of `a`, from that of its part of rank `rank`, whose pseudo-inverse is `inverse`. */
export function throughTruncation(cotangent: Tensor, a: Tensor, inverse: Tensor, rank: Tensor): Tensor {
  const [, rows, columns] = a.shape;
  const kept = rows >= columns ? a.matmul(inverse.matmul(a)) : a.matmul(inverse).matmul(a);
  return coupled([cotangent, inverse, a.sub(kept), withoutGradient(a), rank]);
}

/** The equation is solved with the SVD of `a`, and differentiated by P and R, which holds at repeated values too. */
function coupled(inputs: readonly Tensor[]): Tensor {
  const [{ shape, dtype, size }] = inputs;
  const primitive: TensorPrimitive = {
    name: 'truncation',
    outputs: [{ shape, dtype }],
    work: 12 * size * Math.min(shape[1], shape[2]),
    body: { kind: 'tensors', expand: ([c, , , a, rank], target) => [solveCoupling(c, a, rank, target)] },
    batch: overEntries((all) => [coupled(all)]),
    backward: (given, [x], [cotangent]) => {
      const [, p, r] = given;
      const y = coupled(given.with(0, cotangent as Tensor));
      const both = (term: (first: Tensor, second: Tensor) => Tensor): Tensor => term(x, y).add(term(y, x));
      return [
        y,
        both((first, second) => swapped(first).matmul(r).matmul(swapped(second))),
        both((first, second) => first.matmul(p.matmul(second))),
      ];
    },
  };
  return call(primitive, inputs)[0];
}

function solveCoupling(c: Tensor, a: Tensor, rank: Tensor, target: Target): Tensor {
  const { values, vectors } = singularTriplets(scaledDown(a, exponentOver(a, [1, 2])), 'thin', target);
  const [ut, vt] = vectors;
  const kept = arange(values.shape[1], { dtype: 'int32' }).lt(rank.expandDims(1));
  const crossing = kept.expandDims(2).and(kept.not().expandDims(1));
  const above = where(crossing, values.expandDims(1).div(values.expandDims(2)), 0);
  const ratios = above.add(swapped(above));
  const inner = ut.matmul(c).matmul(swapped(vt));
  const change = inner.mad(ratios, swapped(inner)).mul(ratios).div(ratios.square().neg().add(1));
  return c.add(swapped(ut).matmul(change).matmul(vt));
}
