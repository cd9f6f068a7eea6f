// What the strides of a nest's loads say about which axis to walk fastest.
import type { DeviceLimits } from '../../backends/device.ts';
import { powerOfTwoBelow } from '../../core/counts.ts';
import { isAligned, strideAlong } from '../terms/indexing.ts';
import { type Axis, type ReduceTerm, type Term, extentOf, isReduction, termsUnder } from '../terms/term.ts';

/** An axis shorter than this fills no vector and no cache line, and is better written out. */
export const shortExtent = 8;

export function loadsUnder(roots: readonly Term[]): Term[] {
  return termsUnder(roots).filter(({ form }) => form.kind === 'load');
}

/** The reductions that no other reduction encloses. */
export function outerReductions(roots: readonly Term[]): ReduceTerm[] {
  return termsUnder(roots, (term) => !isReduction(term)).filter(isReduction);
}

export function dependsOn(term: Term, axes: readonly Axis[]): boolean {
  return term.free.some((axis) => axes.includes(axis));
}

/** The reductions that run once for each element that this one takes in. */
export function nestedReductions({ form, operands }: ReduceTerm): ReduceTerm[] {
  return outerReductions(operands).filter((inner) => dependsOn(inner, form.axes));
}

/** The elements that are read consecutively along an axis, less those that are read with gaps. */
export function contiguity(loads: readonly Term[], axis: Axis): number {
  return loads.reduce((score, { operands: [address], free }) => {
    const stride = strideAlong(address, axis);
    return stride === 0 ? score : score + (Math.abs(stride ?? 2) === 1 ? 1 : -1) * extentOf(free);
  }, 0);
}

/** The most contiguous of the axes that are not short, the innermost of equals; else the longest. */
export function fastestAxis(loads: readonly Term[], axes: readonly Axis[]): Axis {
  const long = axes.filter((axis) => axis.extent >= shortExtent);
  const score = (axis: Axis): number => (long.length > 0 ? contiguity(loads, axis) : axis.extent);
  return (long.length > 0 ? long : axes).reduce((best, axis) => (score(axis) >= score(best) ? axis : best));
}

/**
 * How many lanes to use along an axis. Where items run side by side, neighbours should read neighbouring elements, so
 * vectors pay only if the accesses that matter are whole, aligned vectors.
 */
export function usableWidth(wanted: number, axis: Axis, addresses: readonly Term[], limits: DeviceLimits): number {
  if (limits.model !== 'group') {
    const fitting = Math.min(wanted, powerOfTwoBelow(axis.extent));
    return fitting < Math.min(wanted, 4) ? 1 : fitting;
  }
  return inWholeVectors(addresses, axis, wanted) ? wanted : 1;
}

/** Whether every address that moves along an axis does so in consecutive, aligned vectors. */
export function inWholeVectors(addresses: readonly Term[], axis: Axis, lanes: number): boolean {
  const moving = addresses.filter((address) => address.free.includes(axis));
  return moving.every((address) => strideAlong(address, axis) === 1 && isAligned(address, axis, lanes));
}

export function addressesOf(loads: readonly Term[]): Term[] {
  return loads.map(({ operands }) => operands[0]);
}
