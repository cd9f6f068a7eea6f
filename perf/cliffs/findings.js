// What counts as a cliff.
import { duration, rounded } from '../reports/figures.js';

const leastRatio = 0.5;
/** Leaving a cache slows every library, so growth counts only if it also outruns the peer's. */
const mostGrowth = { ofOrder: 2, ofPeer: 1.5 };

/** `runs` has the measurements at the usual size and at ten times it. Gives a phrase for each fault. */
export function findings(runs, order) {
  const [usual, large] = runs;
  const growth = large.seconds / usual.seconds;
  const expected = order(large.values) / order(usual.values);
  const peerGrowth = large.peerSeconds / usual.peerSeconds;
  return [
    runs.some(({ agrees }) => !agrees) && 'results differ',
    runs.some(({ seconds, peerSeconds }) => peerSeconds / seconds < leastRatio) && `under ${leastRatio}×`,
    growth > mostGrowth.ofOrder * expected &&
      growth > mostGrowth.ofPeer * peerGrowth &&
      `grows ${rounded(growth)}-fold for ${rounded(expected)} times the work`,
  ].filter(Boolean);
}

export function caseLine({ name, runs = [], found }) {
  const cells = runs.map(
    ({ shape, seconds, peerSeconds }) =>
      `[${shape}]`.padStart(14) + duration(seconds).padStart(9) + ` ${rounded(peerSeconds / seconds)}×`.padStart(8),
  );
  return [name.padEnd(30), ...cells, found.join('; ')].join('  ').trimEnd();
}
