// On a GPU, an item of a stencil takes a strip of rows in whole vectors, and loads each element of it once.
import { strideAlong, misalignment } from '../terms/indexing.ts';
import { type Nest, rootsOf } from '../terms/nest.ts';
import { type Axis, type Term, inlinedUnder } from '../terms/term.ts';
import { addressesOf, inWholeVectors, loadsUnder } from './access.ts';
import type { Walk } from './walks.ts';

/** The axis along which a nest reads neighbouring rows of one array, if it does. */
export function stencilAxis(nest: Nest, along: Axis): Axis | undefined {
  const axis = nest.axes.at(-2);
  if (!axis || axis === along || axis.extent < 64) return undefined;
  const moving = loadsUnder(rootsOf(nest)).filter(({ free }) => free.includes(axis) && free.includes(along));
  return new Set(moving.map(({ form }) => 'slot' in form && form.slot)).size < moving.length ? axis : undefined;
}

/** The walk with up to `wanted` lanes, if stores then fill whole vectors and each load starts at a fixed place in one. */
export function straddling(walk: Walk, wanted: number, nest: Nest): Walk {
  const { axis } = walk;
  const roots = rootsOf(nest);
  if (walk.lanes > 1 || nest.stores.some(({ when, raises }) => when || raises) || inlinedUnder(roots).length > 0)
    return walk;
  const stored = nest.stores.map(({ address }) => address);
  const loaded = addressesOf(loadsUnder(roots)).filter(({ free }) => free.includes(axis));
  for (let lanes = wanted; lanes > 1; lanes /= 2) {
    const steady = (address: Term): boolean =>
      strideAlong(address, axis) === 1 && misalignment(address, axis, lanes) !== undefined;
    if (axis.extent % lanes === 0 && inWholeVectors(stored, axis, lanes) && loaded.every(steady))
      return { ...walk, lanes, straddles: true };
  }
  return walk;
}
