// mpirun -n 4 node examples/cluster/kmeans.js [FILE.npy] [k]: the k-means of ../kmeans/fluent.js, on sharded rows.
import { fileURLToPath } from 'node:url';
import * as lf from 'linfuse';
import { init } from 'linfuse/cluster';
import { kmeans } from '../kmeans/fluent.js';
import { readTable } from '../kmeans/table.js';

const world = init();
const [file, k = '3', ...rest] = process.argv.slice(2);
if (rest.length > 0 || !/^[1-9]\d*$/.test(k)) {
  console.error('usage: node examples/cluster/kmeans.js [FILE.npy] [k], to find k clusters among the rows of a matrix');
  process.exit(1);
}

/** The bundled table is small, so every rank reads it all and keeps its share. */
async function penguins() {
  const { points, rows, features } = await readTable(fileURLToPath(new URL('../kmeans/penguins.csv', import.meta.url)));
  return world.shard(lf.tensor(points, { shape: [rows.length, features.length] }).slice(world.range(rows.length)));
}

const points = file === undefined ? await penguins() : world.loadNpy(file, { dtype: 'float32' });
const [height, width] = points.shape;
const start = Array.from({ length: Number(k) }, (_, cluster) => Math.floor(((cluster + 0.5) * height) / Number(k)));

const { labels, centres, steps, converged } = await kmeans(points, start, 300);

const sizes = lf.oneHot(labels, start.length, { dtype: 'int32' }).sum(0).toArray();
if (world.rank === 0) {
  console.log(`${height} rows of ${width} columns on ${world.size} ${world.size === 1 ? 'rank' : 'ranks'}`);
  console.log(
    `${converged ? 'Settled' : 'Still moving'} after ${steps} steps, with clusters of ${sizes.join(', ')} rows`,
  );
  console.log(String(centres));
}
