// Whether the points of a nest that writes in place are independent, though it reads the array that it writes.
import { type Scaled, affine, partsOf, strideAlong } from './indexing.ts';
import type { Axis, Term, Terms } from './term.ts';

const gcd = (a: number, b: number): number => (b === 0 ? Math.abs(a) : gcd(b, a % b));

/**
 * Whether no point reads what another writes, at positive strides. The two addresses must be a fixed distance apart, as those of two rows or two
 * columns are, and no two points may be that far apart unless it is 0.
 */
export function isOwnOrOutside(terms: Terms, axes: readonly Axis[], read: Term, written: Term): boolean {
  const distance = affine(terms, 0, [
    [read, 1],
    [written, -1],
  ]);
  if (distance.free.length > 0) return false;
  const { offset, parts } = partsOf(distance);
  const unit = parts.reduce((common, [, scale]) => gcd(common, scale), Math.abs(offset));
  if (unit === 0) return true;
  // The axes with strides below the unit must not add up to it. The others must step over the greatest distance.
  let [reach, outerUnit] = [0, 0];
  for (const axis of axes) {
    const stride = strideAlong(written, axis) as number;
    if (stride < unit) reach += stride * (axis.extent - 1);
    else outerUnit = gcd(outerUnit, stride);
  }
  return reach < unit && (outerUnit === 0 || Math.max(-distance.low, distance.high) + reach < outerUnit);
}

/** The coordinates that a nest writes along one axis of an array: `count` of them, `step` apart. */
export interface Written {
  readonly first: Term;
  readonly step: number;
  readonly count: number;
}

/** Whether a coordinate lies before, after or between those that are written. */
function misses(terms: Terms, read: Term, { first, step, count }: Written): boolean {
  // One number of the plan is several terms where its readers know different bounds on it.
  const slotOf = ({ form }: Term): number | undefined => (form.kind === 'scalar' ? form.slot : undefined);
  const asRead = (atom: Term): Term => read.operands.find((other) => slotOf(other) === slotOf(atom)) ?? atom;
  const start = partsOf(first);
  const distance = affine(terms, -start.offset, [
    [read, 1],
    ...start.parts.map(([atom, scale]): Scaled => [asRead(atom), -scale]),
  ]);
  const { offset, parts } = partsOf(distance);
  const isBetween = offset % step !== 0 && parts.every(([, scale]) => scale % step === 0);
  return distance.high < 0 || distance.low > step * (count - 1) || isBetween;
}

/** Whether a load reads nothing of a box. `places` are all the coordinates that it stands for, where those are known. */
export function missesBox(
  terms: Terms,
  places: readonly (readonly Term[] | undefined)[],
  box: readonly Written[],
): boolean {
  return places.every((place) => place?.some((coordinate, axis) => misses(terms, coordinate, box[axis])));
}
