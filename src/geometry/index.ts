// The `geometry` namespace. It computes with nothing but the public tensor functions and `defineKernel`.
export type { Mesh, MeshLike } from './arguments.ts';
export { type Box, boundingBox } from './bounding-box.ts';
export { type Hits, type NearestOptions, Octree, type RaycastOptions } from './octree.ts';
export { type PoissonOptions, type Samples, poissonSample } from './poisson.ts';
/** Rotations as tensors whose last axis holds a quaternion. */
export * as quaternion from './quaternion.ts';
