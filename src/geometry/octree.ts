import type { FloatType } from '../core/dtype.ts';
import { broadcastShapes, sizeOf } from '../core/shape.ts';
import { refuseSurplusInMethods } from '../core/surplus.ts';
import { arange } from '../tensor/functions/making.ts';
import { evaluate } from '../tensor/functions/running.ts';
import { optionsArgument } from '../tensor/operands/checks.ts';
import { tensorFields } from '../tensor/operands/structure.ts';
import { scope } from '../tensor/scope.ts';
import { type Tensor, type TensorLike, disposeSymbol } from '../tensor/tensor.ts';
import { type MeshLike, checkLastAxes, distanceArgument, floatArguments, meshArgument } from './arguments.ts';
import { nearestKernel } from './nearest.ts';
import { raycastKernel } from './raycast.ts';
import { type Tree, buildTree } from './tree.ts';
import { trianglesOf } from './triangles.ts';

/** What each ray or point found, as lazy tensors. */
export type Hits = {
  /** Infinity for a miss, and NaN for a query that is not finite. */
  distance: Tensor<FloatType>;
  /** A row of the mesh's faces, or -1. */
  face: Tensor<'int32'>;
  /** The point on that face, [..., 3], or NaN. */
  point: Tensor<FloatType>;
};

/** The options of `Octree.nearest`. */
export interface NearestOptions {
  /** Anything farther is a miss. By default Infinity. */
  readonly maxDistance?: number | Tensor;
}

/** The options of `Octree.raycast`. */
export interface RaycastOptions extends NearestOptions {
  /** Anything nearer is passed through, such as the surface that a ray starts from. By default 0. */
  readonly minDistance?: number | Tensor;
}

/** An index of a mesh's triangles, built and searched on the device. It keeps the mesh as it was when it was built. */
export class Octree {
  static {
    refuseSurplusInMethods(this.prototype);
  }

  private readonly tree: Tree;

  /** A face with a corner that is not finite is left out, and so is one whose tensor names a vertex that is not there. */
  constructor(mesh: MeshLike) {
    this.tree = scope(() => buildTree(trianglesOf(meshArgument('Octree', mesh))));
    evaluate(this.tree);
  }

  /**
   * The first triangle that each ray meets, from either side. Origins and directions are [..., 3] and broadcast together.
   * A direction may have any length: the distance is in the mesh's units.
   */
  raycast(origins: TensorLike, directions: TensorLike, options?: RaycastOptions): Hits {
    const name = 'raycast';
    const { minDistance = 0, maxDistance = Infinity } = optionsArgument(name, options, ['minDistance', 'maxDistance']);
    return scope(() => {
      const [from, along] = floatArguments(name, [origins, directions], this.tree.bounds.dtype);
      checkLastAxes(name, 'origins', from, 3);
      checkLastAxes(name, 'directions', along, 3);
      const { dtype } = from;
      const shape = broadcastShapes(name, from.shape, along.shape);
      const batch = shape.slice(0, -1);
      // A read past the end gives the last vector, so one origin or direction for all rays needs no copies.
      const [starts, ways] = [from, along].map((given) => (given.size === 3 ? given : given.broadcastTo(shape)));
      const { distances, faces } = raycastKernel(dtype)(
        {
          ...this.treeIn(dtype),
          origins: starts,
          directions: ways,
          minDistance: distanceArgument(name, 'minDistance', minDistance, dtype),
          maxDistance: distanceArgument(name, 'maxDistance', maxDistance, dtype),
        },
        { range: sizeOf(batch), shapes: { distances: batch, faces: batch } },
      );
      const scaled = along.div(along.abs().max(-1, { keepDims: true }));
      const reached = scaled
        .div(scaled.square().sum(-1, { keepDims: true }).sqrt())
        .mad(distances.expandDims(-1), from);
      return { distance: distances, face: faces, point: faces.ge(0).expandDims(-1).where(reached, NaN) };
    });
  }

  /** The nearest point of the surface to each of `points`, which are [..., 3]. */
  nearest(points: TensorLike, options?: NearestOptions): Hits {
    const name = 'nearest';
    const { maxDistance = Infinity } = optionsArgument(name, options, ['maxDistance']);
    return scope(() => {
      const [given] = floatArguments(name, [points], this.tree.bounds.dtype);
      checkLastAxes(name, 'points', given, 3);
      const { dtype, shape } = given;
      const batch = shape.slice(0, -1);
      const { distances, faces, feet } = nearestKernel(dtype)(
        {
          ...this.treeIn(dtype),
          points: given,
          maxDistance: distanceArgument(name, 'maxDistance', maxDistance, dtype),
        },
        { range: sizeOf(batch), shapes: { distances: batch, faces: batch, feet: shape } },
      );
      return { distance: distances, face: faces, point: feet };
    });
  }

  /** Frees its memory now. Results that it has given stay valid. */
  dispose(): void {
    for (const part of Object.values(this.tree)) part.dispose();
  }

  /** Frees it at the end of a `using` block. */
  [disposeSymbol](): void {
    this.dispose();
  }

  /** @internal So that it can be an argument or a result of a `jit` function. */
  get [tensorFields](): readonly string[] {
    return ['tree'];
  }

  /** For wider queries the boxes still hold, and the normals are computed again to the new precision. */
  private treeIn(dtype: FloatType): Tree {
    const { triangles, children, bounds } = this.tree;
    if (dtype === bounds.dtype) return this.tree;
    const vertices = triangles.slice(':, :, :3').reshape([-1, 3]).astype(dtype);
    const faces = arange(vertices.shape[0], { dtype: 'int32' }).reshape([-1, 3]);
    return { triangles: trianglesOf({ vertices, faces }).triangles, children, bounds: bounds.astype(dtype) };
  }
}
