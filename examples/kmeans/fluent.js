// Lloyd's k-means in linfuse.
import * as lf from 'linfuse';

/** One step, as an expression: each point's nearest centre, and the mean of each cluster. */
export function step(points, centres, previousLabels) {
  const labels = points.expandDims(1).sub(centres).square().sum(2).argmin(1);
  const members = lf.oneHot(labels, centres.shape[0], { dtype: points.dtype }).T;
  const counts = members.sum(1, { keepDims: true });
  const means = members.matmul(points).div(counts);
  // A cluster that has lost all its points keeps its centre, and may win some back.
  return { labels, centres: lf.where(counts.gt(0), means, centres), moved: labels.ne(previousLabels).any() };
}

/** Clusters the rows of `points`, from the rows that `start` lists, until no point changes its cluster. */
export async function kmeans(points, start, maxSteps) {
  let state = { centres: points.take(start), labels: lf.full([points.shape[0]], -1, { dtype: 'int32' }) };
  let steps = 0;
  do {
    state = step(points, state.centres, state.labels);
    lf.evaluate(state);
    await state.moved.toHost();
    steps++;
  } while (state.moved.item() && steps < maxSteps);
  await lf.toHost(state);
  return { labels: state.labels, centres: state.centres, steps, converged: !state.moved.item() };
}
