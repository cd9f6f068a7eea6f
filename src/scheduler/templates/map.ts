// The kernel for a dense nest on a device whose items each give four consecutive elements.
import type { DeviceLimits } from '../../backends/device.ts';
import type { Value } from '../../kernel/value.ts';
import { type Nest, rootsOf } from '../terms/nest.ts';
import { extentOf } from '../terms/term.ts';
import { Emitter } from './emitter.ts';
import type { Frame } from './frame.ts';
import { frameAt, locate, pointsOf } from './grid.ts';
import { repeatsInlined } from './inlining.ts';
import type { Emitted } from './launch.ts';

export const texelLanes = 4;

/**
 * Whether an item's four elements always differ along the innermost axis alone, and are worth computing as a vector. Four
 * copies of an inlined call's loops are not: they take some drivers minutes to compile.
 */
export function fillsTexels(nest: Nest): boolean {
  const { axes } = nest;
  if (axes.length > 0 && repeatsInlined(rootsOf(nest), axes[axes.length - 1], texelLanes)) return false;
  return axes.length === 1 || (axes.length > 1 && axes[axes.length - 1].extent % texelLanes === 0);
}

/**
 * `together` computes the four elements as a vector, and needs `fillsTexels`. Otherwise they come one by one. `reduce`
 * writes the nest's loops at a frame.
 */
export function mapKernel(
  nest: Nest,
  together: boolean,
  reduce: (emitter: Emitter, frame: Frame) => void,
  limits: DeviceLimits,
): Emitted {
  const emitter = new Emitter(limits);
  const { k } = emitter;
  const { axes, stores } = nest;
  const size = extentOf(axes);
  const first = k.id('global').mul(texelLanes);
  const last = emitter.size('last element', size - 1);
  const valuesAt = (frame: Frame): Value[] => {
    reduce(emitter, frame);
    return stores.map(({ value }) => emitter.value(value, frame));
  };

  let vectors: Value[];
  if (together) {
    const inner = axes[axes.length - 1];
    const pieces = locate(emitter, first.minimum(last.bitAnd(-texelLanes)), pointsOf(axes));
    const binding = { base: pieces.get(inner) as Value, lanes: texelLanes, aligned: true, ragged: axes.length === 1 };
    vectors = valuesAt(frameAt(pieces, axes.slice(0, -1)).bind(inner, binding));
  } else if (axes.length === 0) {
    vectors = valuesAt(frameAt(new Map(), axes));
  } else {
    const texels = stores.map(({ target }) => k.variable(k.literal(target.dtype, 0, texelLanes)));
    k.for(
      0,
      last
        .sub(first)
        .minimum(texelLanes - 1)
        .add(1),
      1,
      (lane) => {
        const here = emitter.laneNumbers(texelLanes).eq(lane);
        const values = valuesAt(frameAt(locate(emitter, first.add(lane), pointsOf(axes)), axes));
        values.forEach((value, i) => texels[i].set(here.select(value, texels[i].get())));
      },
    );
    vectors = texels.map((texel) => texel.get());
  }
  stores.forEach(({ target }, i) => k.store(emitter.memory(target, true), first, vectors[i].splat(texelLanes), true));
  return emitter.finish(1, Math.ceil(size / texelLanes));
}
