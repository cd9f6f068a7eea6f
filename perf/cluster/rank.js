// node rank.js TASK SIDE [FILE]: one rank of a measurement. Rank 0 prints the figures as a line of JSON.
import * as lf from 'linfuse';
import { init } from 'linfuse/cluster';

const { sparse } = lf;
const dtype = 'float64';
const [task, side, file] = [process.argv[2], Number(process.argv[3]), process.argv[4]];
const world = init();
lf.configure({ threads: 1 });

/** This rank's rows of the five-point Laplacian. */
function laplacian(length) {
  const { start, stop } = world.range(length ** 2);
  const indptr = new Int32Array(stop - start + 1);
  const [indices, values] = [new Int32Array(5 * (stop - start)), new Float64Array(5 * (stop - start))];
  let count = 0;
  const put = (present, column, value) => {
    if (!present) return;
    indices[count] = column;
    values[count++] = value;
  };
  for (let row = start; row < stop; row++) {
    put(row >= length, row - length, -1);
    put(row % length > 0, row - 1, -1);
    put(true, row, 4);
    put(row % length < length - 1, row + 1, -1);
    put(row + length < length ** 2, row + length, -1);
    indptr[row - start + 1] = count;
  }
  const shape = [stop - start, length ** 2];
  return sparse.fromCsr(indptr, indices.subarray(0, count), values.subarray(0, count), { shape });
}

/** The slowest rank's seconds, by the clock and on the processor, and what this rank sent. */
async function timed(work) {
  world.barrier();
  const [start, used, sent] = [performance.now(), process.cpuUsage(), world.traffic()];
  await work();
  await lf.synchronize();
  const [seconds, { user, system }, now] = [(performance.now() - start) / 1e3, process.cpuUsage(used), world.traffic()];
  const traffic = Object.fromEntries(Object.keys(now).map((name) => [name, now[name] - sent[name]]));
  return { seconds: world.allReduce(seconds, 'max'), cpu: world.allReduce((user + system) / 1e6, 'max'), ...traffic };
}

/** The least of each figure over some runs, after one to warm up. */
async function best(runs, work) {
  await work();
  const results = [];
  for (let run = 0; run < runs; run++) results.push(await timed(work));
  return Object.fromEntries(
    Object.keys(results[0]).map((name) => [name, Math.min(...results.map((one) => one[name]))]),
  );
}

/** A long solve less a short one, so that the start and the true residual drop out. */
async function iteration(A, b) {
  const solve = (maxIterations) => async () =>
    (await sparse.cg(A, b, { maxIterations, tolerance: 0, check: false })).x.dispose();
  const [short, long] = [await best(3, solve(32)), await best(3, solve(160))];
  return Object.fromEntries(Object.keys(long).map((name) => [name, (long[name] - short[name]) / 128]));
}

/** Bytes a second of all ranks together, for a triad on arrays that take as much room as the iteration's do. */
async function bandwidth() {
  const length = 3 * side ** 2;
  const [a, b] = [1, 2].map((seed) => world.random.uniform([length], { seed, dtype }));
  lf.evaluate(a, b);
  const repeats = 20;
  const { seconds } = await best(5, () => {
    for (let i = 0; i < repeats; i++) lf.scope(() => lf.evaluate(b.mad(3, a)));
  });
  return (repeats * 3 * 8 * length) / seconds;
}

const rightSide = (length) => world.random.uniform([length ** 2], { seed: 1, dtype });
const peakBytes = () => 1024 * process.resourceUsage().maxRSS;

/** Each rank's peak, and the part of it that the same work on a tiny input had not reached. */
async function peaks(tiny, real) {
  await tiny();
  const floor = peakBytes();
  await real();
  const peak = peakBytes();
  return { peaks: world.gather(peak).toArray(), above: world.gather(peak - floor).toArray() };
}

const solveOn = (length) => () =>
  sparse.cg(world.shard(laplacian(length)), rightSide(length), { maxIterations: 40, tolerance: 0, check: false });

const tasks = {
  plain: () => iteration(laplacian(side), rightSide(side).local),
  async speed() {
    const figures = await iteration(world.shard(laplacian(side)), rightSide(side));
    const barriers = await best(3, () => Array.from({ length: 1000 }, () => world.barrier()));
    return { ...figures, bandwidth: await bandwidth(), reduction: barriers.seconds / 1000, library: world.library };
  },
  write() {
    for (const [length, path] of [
      [16, `${file}.tiny`],
      [side, file],
    ]) {
      world.saveMatrixMarket(`${path}.mtx`, world.shard(laplacian(length)));
      world.saveNpy(`${path}.npy`, world.random.uniform([length ** 2, 32], { seed: 1, dtype }));
    }
    return {};
  },
  cg: () => peaks(solveOn(64), solveOn(side)),
  npy: () => peaks(...[`${file}.tiny`, file].map((path) => () => world.loadNpy(`${path}.npy`).sum().item())),
  mtx: () => peaks(...[`${file}.tiny`, file].map((path) => () => world.loadMatrixMarket(`${path}.mtx`))),
};

const figures = await tasks[task]();
if (world.rank === 0) console.log(JSON.stringify(figures));
