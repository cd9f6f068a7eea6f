// Running sums and products, and their derivatives.
import { type DType, type FloatType, leastNormalOf, partOf } from '../../../core/dtype.ts';
import { conjugate } from '../../../expr/complex.ts';
import { apply, convert } from '../../../expr/elementwise.ts';
import { constant } from '../../../expr/leaves.ts';
import type { Node } from '../../../expr/node.ts';
import { summable } from '../../../expr/reductions.ts';
import { detached } from '../../../expr/tape.ts';
import { concat, slice } from '../../../expr/views.ts';
import { flagArgument, optionsArgument } from '../../operands/checks.ts';
import { nodeFrom } from '../../operands/operand.ts';
import { isRecord } from '../../operands/structure.ts';
import { withDerivativesOf } from '../custom-derivative.ts';
import { wholeAxis } from '../indexing.ts';
import { skipping } from '../missing.ts';
import { asSummands, totalled, widenedHalf } from '../reductions.ts';
import { sliceAxis } from '../views.ts';
import { alongOrFlat } from './lines.ts';
import { type ScanCall, scanAlong } from './scan.ts';

/** The options of `cumsum` and `cumprod`. */
export interface CumulativeOptions<D extends DType = DType> {
  /** The type of the result, to which the elements are converted first. Integers and `bool` have 64 bits by default. */
  dtype?: D;
  /** Leaves each element out of its own result, so that a line starts with 0 for a sum and 1 for a product. */
  exclusive?: boolean;
  /** Starts each line with 0 for a sum and 1 for a product, so that it is longer by one. */
  includeInitial?: boolean;
  /** Counts each NaN as 0 in a sum, and as 1 in a product. */
  skipNaN?: boolean;
}

export function reversed(source: Node, axis: number): Node {
  const count = source.shape[axis];
  return slice(source, source.shape.map(wholeAxis).with(axis, { start: count - 1, step: -1, count }));
}

/** Each element's predecessor along the axis, and 0 for the first. */
function delayed(source: Node, axis: number): Node {
  const zero = constant(0, source.dtype, source.shape.with(axis, 1));
  return concat('cumprod', [zero, sliceAxis(source, axis, 0, source.shape[axis] - 1)], axis);
}

/** The running sum of a node. `bool` counts in `int32`. */
export function cumulativeSum(source: Node, axis: number, exclusive = false): Node {
  const backward: ScanCall['backward'] = (_inputs, _outputs, [cotangent]) => [
    cotangent && reversed(cumulativeSum(reversed(cotangent, axis), axis, exclusive), axis),
  ];
  const again: ScanCall['again'] = ([given], along) => cumulativeSum(given, along, exclusive);
  return scanAlong({ name: 'cumsum', scan: 'sum', axis, exclusive, backward, again }, [summable(source)]);
}

/** y[i] = factors[i] * y[i - 1] + terms[i]. */
function recurrence(factors: Node, terms: Node, axis: number): Node {
  const backward: ScanCall['backward'] = ([given], [result], [cotangent]) => {
    const adjoint = cotangent && recurrenceFromEnd(conjugate(given), cotangent, axis);
    return [adjoint && apply('mul', adjoint, delayed(conjugate(result), axis)), adjoint];
  };
  const again: ScanCall['again'] = (given, along) => recurrence(given[0], given[1], along);
  return scanAlong({ name: 'cumprod', scan: 'recurrence', axis, exclusive: false, backward, again }, [factors, terms]);
}

/** y[i] = factors[i + 1] * y[i + 1] + terms[i]. */
function recurrenceFromEnd(factors: Node, terms: Node, axis: number): Node {
  return reversed(recurrence(delayed(reversed(factors, axis), axis), reversed(terms, axis), axis), axis);
}

function isNormal(values: Node): Node {
  const real = partOf(values.dtype) as FloatType;
  const least = constant(leastNormalOf(real), real);
  return apply('and', apply('isFinite', values), apply('ge', apply('abs', values), least));
}

/** Its derivative is a recurrence, so zeros need no case of their own, at any order. */
export function cumulativeProduct(source: Node, axis: number, exclusive: boolean): Node {
  const backward: ScanCall['backward'] = ([given], [result], [cotangent]) => {
    if (!cotangent) return [undefined];
    const [factors, products] = [given, result].map(conjugate);
    const terms = exclusive ? reversed(delayed(reversed(cotangent, axis), axis), axis) : cotangent;
    const before = exclusive ? products : cumulativeProduct(factors, axis, true);
    const after = recurrenceFromEnd(factors, terms, axis);
    const zero = constant(0, factors.dtype);
    // What follows a zero may overflow alone.
    const counts = apply('or', apply('ne', before, zero), apply('isFinite', after));
    const slopes = apply('mul', before, apply('where', counts, after, zero));
    // Where the product before an element is out of range, the results after it may have come back.
    const weighed = apply('chain', detached(cotangent), detached(products));
    const total = reversed(cumulativeSum(reversed(weighed, axis), axis, exclusive), axis);
    const divides = apply('and', apply('not', isNormal(before)), isNormal(total));
    const mended = apply('where', divides, apply('div', total, detached(factors)), detached(slopes));
    return [withDerivativesOf(slopes, mended)];
  };
  const again: ScanCall['again'] = ([given], along) => cumulativeProduct(given, along, exclusive);
  return scanAlong({ name: 'cumprod', scan: 'product', axis, exclusive, backward, again }, [summable(source)]);
}

/** Reads the arguments `(x, axis?, options?)` or `(x, options)`. */
export function cumulative(operation: 'cumsum' | 'cumprod', x: unknown, second?: unknown, third?: unknown): Node {
  const [givenAxis, given] = isRecord(second) && third === undefined ? [undefined, second] : [second, third];
  const [source, axis] = alongOrFlat(operation, nodeFrom(operation, x), givenAxis);
  const options = optionsArgument(operation, given as CumulativeOptions | undefined, [
    'exclusive',
    'dtype',
    'includeInitial',
    'skipNaN',
  ]);
  const extended = flagArgument(operation, 'includeInitial', options.includeInitial ?? false);
  const exclusive = flagArgument(operation, 'exclusive', options.exclusive ?? false) || extended;
  const { values } = skipping(operation, source, options.skipNaN);
  // An exclusive scan never reads its last element.
  const lines = extended
    ? concat(operation, [values, constant(0, values.dtype, values.shape.with(axis, 1))], axis)
    : values;
  const { source: terms, restore } = widenedHalf(totalled(operation, lines, options.dtype));
  if (operation === 'cumprod') return restore(cumulativeProduct(terms, axis, exclusive));
  return restore(convert(cumulativeSum(asSummands(terms, [axis]), axis, exclusive), terms.dtype));
}
