import { LinfuseError, ShapeError, describeValue } from '../../core/errors.ts';
import { formatShape } from '../../core/shape.ts';
import { apply, convert } from '../../expr/elementwise.ts';
import { constant } from '../../expr/leaves.ts';
import type { Node } from '../../expr/node.ts';
import { reduce } from '../../expr/reductions.ts';
import { refuseTensor } from '../operands/checks.ts';
import { type ReduceOptions, asFloat, checkNotEmpty, countOver, flatAtZero, reductionOf } from './reductions.ts';

/** The options of `norm`. */
export interface NormOptions extends ReduceOptions {
  /** Any number for one axis; `'fro'`, 1, -1, Infinity or -Infinity for two. The default is the root of the squares' sum. */
  ord?: number | 'fro';
}

function euclidean(values: Node, axes: readonly number[]): Node {
  const sum = reduce('sum', apply('square', values), axes);
  return flatAtZero(sum, apply('sqrt', sum));
}

/** The greatest magnitude for a positive order, which is 0 among none, and the least for a negative one. */
function extreme(magnitudes: Node, axis: number, ord: number): Node {
  if (ord < 0) checkNotEmpty('norm', magnitudes, [axis]);
  if (countOver(magnitudes, [axis]) === 0) return reduce('sum', magnitudes, [axis]);
  return reduce(ord > 0 ? 'max' : 'min', magnitudes, [axis]);
}

function vectorNorm(values: Node, axis: number, ord: unknown): Node {
  if (typeof ord !== 'number' || Number.isNaN(ord)) {
    throw new LinfuseError(`norm: the ord of a vector is a number, not ${describeValue(ord)}`);
  }
  const { dtype } = values;
  if (ord === 2) return euclidean(values, [axis]);
  if (ord === 0) return convert(reduce('sum', convert(values, 'bool'), [axis]), dtype);
  const magnitudes = apply('abs', values);
  if (!Number.isFinite(ord)) return extreme(magnitudes, axis, ord);
  const sum = reduce('sum', apply('pow', magnitudes, constant(ord, dtype)), [axis]);
  return flatAtZero(sum, apply('pow', sum, constant(1 / ord, dtype)));
}

function matrixNorm(values: Node, [rows, columns]: readonly number[], ord: unknown): Node {
  if (ord === 'fro') return euclidean(values, [rows, columns]);
  if (ord === 1 || ord === -1) return extreme(reduce('sum', apply('abs', values), [rows]), columns, ord);
  if (ord === Infinity || ord === -Infinity) return extreme(reduce('sum', apply('abs', values), [columns]), rows, ord);
  const cause =
    ord === 2 || ord === -2 || ord === 'nuc'
      ? 'needs singular values: use linalg.norm'
      : "is no norm: use 'fro', 1, -1, Infinity or -Infinity, or give one axis";
  throw new LinfuseError(`norm: for a matrix, ord ${describeValue(ord)} ${cause}`);
}

export function normOf(...given: unknown[]): Node {
  const { source, axes, options, finish } = reductionOf<NormOptions>('norm', given, ['ord']);
  const values = asFloat(source);
  refuseTensor('norm', 'ord', options.ord);
  if (options.ord === undefined) return finish(euclidean(values, axes));
  if (axes.length === 1) return finish(vectorNorm(values, axes[0], options.ord));
  if (axes.length === 2) return finish(matrixNorm(values, axes, options.ord));
  throw new ShapeError(`norm: with ord it takes one axis or two, not ${axes.length} of ${formatShape(source.shape)}`);
}
