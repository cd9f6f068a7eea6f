// The algebra of indices. Every index is an `affine` term, so strides and alignment can be read off it.
import { type Shape, stridesOf } from '../../core/shape.ts';
import type { Axis, Term, Terms } from './term.ts';

export type Scaled = readonly [term: Term, scale: number];

/** An index taken apart. */
export function partsOf(index: Term): { offset: number; parts: Scaled[] } {
  const { form, operands } = index;
  if (form.kind !== 'affine') return { offset: 0, parts: [[index, 1]] };
  return { offset: form.offset, parts: operands.map((operand, i) => [operand, form.scales[i]]) };
}

/** The same sum with one `quotient * divisor + remainder` replaced by its dividend, if it holds such a pair. */
function withoutDivision(parts: readonly Scaled[]): Scaled[] | undefined {
  for (const part of parts) {
    const [{ form, operands }, scale] = part;
    if (form.kind !== 'remainder' || operands[0].low < 0 || operands[0].high >= 2 ** 31) continue;
    const quotient = parts.find(
      ([other, times]) =>
        other.form.kind === 'quotient' &&
        other.form.divisor === form.divisor &&
        other.operands[0] === operands[0] &&
        times === scale * form.divisor,
    );
    if (quotient) return [...parts.filter((other) => other !== part && other !== quotient), [operands[0], scale]];
  }
  return undefined;
}

export function affine(terms: Terms, start: number, summands: readonly Scaled[] = []): Term {
  const scales = new Map<Term, number>();
  let offset = start;
  for (const [summand, factor] of summands) {
    const inner = partsOf(summand);
    offset += inner.offset * factor;
    for (const [atom, scale] of inner.parts) scales.set(atom, (scales.get(atom) ?? 0) + scale * factor);
  }
  const parts = [...scales].filter(([, scale]) => scale !== 0).sort(([a], [b]) => a.id - b.id);
  const joined = withoutDivision(parts);
  if (joined) return affine(terms, offset, joined);
  const atoms = parts.map(([atom]) => atom);
  return terms.make({ kind: 'affine', offset, scales: parts.map(([, scale]) => scale) }, 'int32', atoms);
}

export function indexAlong(terms: Terms, axis: Axis): Term {
  return affine(terms, 0, [[terms.make({ kind: 'axis', axis }, 'int32'), 1]]);
}

/** How far an index moves with each step along an axis, or undefined if it does not move evenly. */
export function strideAlong(index: Term, axis: Axis): number | undefined {
  let stride = 0;
  for (const [atom, scale] of partsOf(index).parts) {
    if (!atom.free.includes(axis)) continue;
    if (atom.form.kind !== 'axis') return undefined;
    stride = scale;
  }
  return stride;
}

/** The quotient and remainder of an index, with no division where its bounds settle them. */
export function divide(terms: Terms, index: Term, divisor: number): [quotient: Term, remainder: Term] {
  const { offset, parts } = partsOf(index);
  const multiples = parts
    .filter(([, scale]) => scale % divisor === 0)
    .map(([atom, scale]): Scaled => [atom, scale / divisor]);
  const others = affine(
    terms,
    offset,
    parts.filter(([, scale]) => scale % divisor !== 0),
  );
  const carried = Math.floor(others.low / divisor);
  const whole = affine(terms, carried, multiples);
  const rest = affine(terms, -carried * divisor, [[others, 1]]);
  if (rest.high < divisor) return [whole, rest];
  const [kept, divided] = rest.high < 2 ** 31 ? [whole, rest] : [affine(terms, 0), index];
  const part = (kind: 'quotient' | 'remainder'): Scaled => [terms.make({ kind, divisor }, 'int32', [divided]), 1];
  return [affine(terms, 0, [[kept, 1], part('quotient')]), affine(terms, 0, [part('remainder')])];
}

/** The row-major address of coordinates. */
export function flatten(terms: Terms, coordinates: readonly Term[], shape: Shape): Term {
  return affine(
    terms,
    0,
    stridesOf(shape).map((stride, axis) => [coordinates[axis], stride]),
  );
}

export function unflatten(terms: Terms, address: Term, shape: Shape): Term[] {
  const outermost = shape.findIndex((length) => length !== 1);
  const coordinates = shape.map(() => affine(terms, 0));
  let rest = address;
  for (let axis = shape.length - 1; axis > outermost; axis--) {
    if (shape[axis] !== 1) [rest, coordinates[axis]] = divide(terms, rest, shape[axis]);
  }
  if (outermost >= 0) coordinates[outermost] = rest;
  return coordinates;
}

/** The address of each point of some axes in an array that holds just those points. */
export function denseAddress(terms: Terms, axes: readonly Axis[]): Term {
  return flatten(
    terms,
    axes.map((axis) => indexAlong(terms, axis)),
    axes.map((axis) => axis.extent),
  );
}

/** By how much an address passes a multiple of `lanes` wherever `axis` is one, if that is the same everywhere. */
export function misalignment(address: Term, axis: Axis, lanes: number): number | undefined {
  const { offset, parts } = partsOf(address);
  const fits = ([{ form }, scale]: (typeof parts)[number]): boolean =>
    scale % lanes === 0 || (form.kind === 'axis' && form.axis === axis);
  return parts.every(fits) ? ((offset % lanes) + lanes) % lanes : undefined;
}

export function isAligned(address: Term, axis: Axis, lanes: number): boolean {
  return misalignment(address, axis, lanes) === 0;
}
