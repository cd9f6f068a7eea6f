import { LinfuseError, ShapeError, describeValue } from '../../core/errors.ts';
import { formatShape } from '../../core/shape.ts';
import { squaredMagnitude } from '../../expr/complex.ts';
import { apply } from '../../expr/elementwise.ts';
import type { Node } from '../../expr/node.ts';
import { reduce } from '../../expr/reductions.ts';
import { refuseTensor } from '../operands/checks.ts';
import { filled } from './missing.ts';
import { type ReduceOptions, checkNotEmpty, countOver, reducingOver, reductionOf } from './reductions.ts';
import { asRootOf } from './squared-roots.ts';
import { asFloat, powerNorm, rootOfSquares } from './statistics.ts';

/** The options of `norm`. */
export interface NormOptions extends ReduceOptions {
  /** Any number for one axis; `'fro'`, 1, -1, Infinity or -Infinity for two. The default is the root of the squares' sum. */
  ord?: number | 'fro';
}

/** The greatest magnitude for a positive order, which is 0 among none, and the least for a negative one. */
function extreme(magnitudes: Node, axis: number, ord: number): Node {
  if (ord < 0) checkNotEmpty('norm', magnitudes, [axis]);
  if (countOver(magnitudes, [axis]) === 0) return reduce('sum', magnitudes, [axis]);
  return reduce(ord > 0 ? 'max' : 'min', magnitudes, [axis]);
}

export function isEuclidean(ord: unknown, axes: readonly number[]): boolean {
  return ord === undefined || (ord === 2 && axes.length === 1) || (ord === 'fro' && axes.length === 2);
}

export function vectorOrder(ord: unknown): number {
  if (typeof ord === 'number' && !Number.isNaN(ord)) return ord;
  throw new LinfuseError(`norm: the ord of a vector is a number, not ${describeValue(ord)}`);
}

function vectorNorm(values: Node, axis: number, ord: number): Node {
  if (Number.isFinite(ord)) return powerNorm(values, reducingOver(values, [axis]), ord);
  return extreme(apply('abs', values), axis, ord);
}

function matrixNorm(values: Node, [rows, columns]: readonly number[], ord: unknown): Node {
  if (ord === 1 || ord === -1) return extreme(reduce('sum', apply('abs', values), [rows]), columns, ord);
  if (ord === Infinity || ord === -Infinity) return extreme(reduce('sum', apply('abs', values), [columns]), rows, ord);
  const cause =
    ord === 2 || ord === -2 || ord === 'nuc'
      ? 'needs singular values: use linalg.norm'
      : "is no norm: use 'fro', 1, -1, Infinity or -Infinity, or give one axis";
  throw new LinfuseError(`norm: for a matrix, ord ${describeValue(ord)} ${cause}`);
}

export function normOf(...given: unknown[]): Node {
  const { source, axes, options, missing, finish } = reductionOf<NormOptions>('norm', given, ['ord']);
  refuseTensor('norm', 'ord', options.ord);
  // Under a negative order it is an infinity that adds nothing.
  const values = asFloat(
    missing && axes.length === 1 && Number(options.ord) < 0 ? filled(source, missing, Infinity) : source,
  );
  if (isEuclidean(options.ord, axes)) {
    const root = finish(rootOfSquares(values, reducingOver(values, axes)));
    return asRootOf(root, () => reduce('sum', squaredMagnitude(values), axes));
  }
  if (axes.length === 1) return finish(vectorNorm(values, axes[0], vectorOrder(options.ord)));
  if (axes.length === 2) return finish(matrixNorm(values, axes, options.ord));
  throw new ShapeError(`norm: with ord it takes one axis or two, not ${axes.length} of ${formatShape(source.shape)}`);
}
