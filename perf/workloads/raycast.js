// The first hits of rays that start at random inside a bumpy ball and go in random directions, so that no two neighbours
// take the same way through the tree. The tree is built before the timing.
import { input } from '../inputs.js';

/** Closed, with 2 · 224² = 100,352 triangles, from 0.75 to 1.25 away from its centre. */
export function bumpyBall(side = 224) {
  const vertices = new Float32Array(3 * (side + 1) * side);
  const faces = new Uint32Array(6 * side * side);
  for (let i = 0; i <= side; i++) {
    for (let j = 0; j < side; j++) {
      const [down, turn] = [(Math.PI * i) / side, (2 * Math.PI * j) / side];
      const radius = 1 + 0.25 * Math.sin(down) * Math.sin(9 * down) * Math.cos(7 * turn);
      const ring = i % side && radius * Math.sin(down);
      const [a, b] = [i * side + j, i * side + ((j + 1) % side)];
      vertices.set([ring * Math.cos(turn), ring * Math.sin(turn), radius * Math.cos(down)], 3 * a);
      if (i < side) faces.set([a, a + side, b, b, a + side, b + side], 6 * a);
    }
  }
  return { vertices, faces };
}

export const raycast = {
  name: 'raycast',
  sizes: { gpu: 10 ** 6, cpu: 2 ** 17, tiny: 2 ** 8 },
  inputs: (rays) => [input([rays, 3], -0.25, 0.5), input([rays, 3])],
  resultSize: (rays) => rays,
  mesh: bumpyBall,

  linfuse(lf) {
    const tree = new lf.geometry.Octree(bumpyBall());
    return (origins, directions) => tree.raycast(origins, directions).distance;
  },
};
