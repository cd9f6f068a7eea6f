import { checkReal } from '../core/dtype.ts';
import { ShapeError } from '../core/errors.ts';
import { formatShape } from '../core/shape.ts';
import { refuseSurplus } from '../core/surplus.ts';
import { tensor } from '../tensor/functions/making.ts';
import type { Tensor, TensorLike } from '../tensor/tensor.ts';
import { type MeshLike, meshArgument } from './arguments.ts';

/** The least and the greatest coordinate along each axis. */
export type Box = { min: Tensor; max: Tensor };

/** The box of points [..., d], or of a mesh's vertices. As with `min` and `max`, a NaN wins and there must be a point. */
export function boundingBox(points: TensorLike | MeshLike): Box {
  refuseSurplus('boundingBox', arguments, 1);
  const isMesh = typeof points === 'object' && points !== null && 'vertices' in points;
  const all: Tensor = isMesh ? meshArgument('boundingBox', points).vertices : tensor(points);
  checkReal('boundingBox', all.dtype);
  if (all.ndim === 0 || all.size === 0) {
    throw new ShapeError(
      `boundingBox: it takes at least one point, as [n, d], not the shape ${formatShape(all.shape)}`,
    );
  }
  const rows = all.reshape([-1, all.shape.at(-1)!]);
  return { min: rows.min(0), max: rows.max(0) };
}
