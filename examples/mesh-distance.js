// node examples/mesh-distance.js [A.obj B.obj]: how far each of two surfaces lies from the other. By default they are
// spheres of radius 1 and 1.5, whose centres are 0.25 apart.
import * as lf from 'linfuse';

const { Octree, boundingBox, poissonSample } = lf.geometry;

function sphere(radius, height, rings = 48) {
  const [vertices, faces, around] = [[], [], 2 * rings];
  for (let i = 0; i <= rings; i++) {
    for (let j = 0; j < around; j++) {
      const [down, turn] = [(Math.PI * i) / rings, (Math.PI * j) / rings];
      const ring = radius * Math.sin(down);
      vertices.push([ring * Math.cos(turn), ring * Math.sin(turn), height + radius * Math.cos(down)]);
      const [a, b] = [i * around + j, i * around + ((j + 1) % around)];
      if (i < rings) faces.push([a, a + around, b], [b, a + around, b + around]);
    }
  }
  return { vertices: lf.tensor(vertices, { dtype: 'float32' }), faces: lf.tensor(faces, { dtype: 'int32' }) };
}

/** Even samples give the mean. The extremes often lie at corners, so those are tried too. */
async function distances(from, to) {
  // A vertex that no face uses is not on the surface, so one that is takes its place.
  const used = from.faces.flatten().bincount({ length: from.vertices.shape[0] }).gt(0);
  const corners = used.expandDims(1).where(from.vertices, from.vertices.take(from.faces.slice(0, 0)));
  const { min, max } = boundingBox(corners);
  const diagonal = await max.sub(min).norm().toHost();
  const { points } = await poissonSample(from, diagonal.item() / 60, { seed: 1 });
  const { distance } = new Octree(to).nearest(lf.concat([points, corners]));
  const summary = lf.stack([distance.min(), distance.slice({ stop: points.shape[0] }).mean(), distance.max()]);
  return (await summary.toHost()).toArray();
}

try {
  const paths = process.argv.slice(2);
  if (paths.length !== 0 && paths.length !== 2) throw new Error('usage: node examples/mesh-distance.js [A.obj B.obj]');
  const [a, b] = paths.length > 0 ? paths.map((path) => lf.loadObj(path)) : [sphere(1, 0.25), sphere(1.5, 0)];
  const empty = [a, b].findIndex(({ faces }) => faces.size === 0);
  if (empty >= 0) throw new Error(`${paths[empty]} has no faces`);
  const both = { 'A to B': await distances(a, b), 'B to A': await distances(b, a) };
  for (const [way, figures] of Object.entries(both)) {
    const [least, mean, greatest] = figures.map((figure) => figure.toPrecision(4));
    console.log(`${way}: least ${least}, mean ${mean}, greatest ${greatest}`);
  }
  console.log(`Hausdorff distance: ${Math.max(...Object.values(both).flat()).toPrecision(4)}`);
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
}
