// The algorithm of fluent.js as loops over typed arrays. JavaScript does its arithmetic in float64.

function nearestCentre(points, offset, centres, columns) {
  let nearest = 0;
  let least = Infinity;
  for (let cluster = 0, next = 0; next < centres.length; cluster++) {
    let distance = 0;
    for (let column = 0; column < columns; column++) {
      const difference = points[offset + column] - centres[next++];
      distance += difference * difference;
    }
    if (distance < least) {
      least = distance;
      nearest = cluster;
    }
  }
  return nearest;
}

function step(points, columns, centres, labels) {
  const sums = new Float64Array(centres.length);
  const counts = new Int32Array(centres.length / columns);
  let moved = false;
  for (let row = 0; row < labels.length; row++) {
    const label = nearestCentre(points, row * columns, centres, columns);
    moved ||= label !== labels[row];
    labels[row] = label;
    counts[label]++;
    for (let column = 0; column < columns; column++) sums[label * columns + column] += points[row * columns + column];
  }
  for (let i = 0; i < centres.length; i++) {
    const count = counts[Math.floor(i / columns)];
    if (count > 0) centres[i] = sums[i] / count;
  }
  return moved;
}

/** `points` holds rows of `columns` values, one after another. */
export function plainKmeans(points, columns, start, maxSteps) {
  const centres = Float32Array.from(start.flatMap((row) => [...points.subarray(row * columns, (row + 1) * columns)]));
  const labels = new Int32Array(points.length / columns).fill(-1);
  let steps = 0;
  for (let moved = true; moved && steps < maxSteps; steps++) moved = step(points, columns, centres, labels);
  return { labels, centres, steps };
}
