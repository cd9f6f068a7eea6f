// What the checks share. Every rank runs each check, and compares with what one process finds for the whole.
import assert from 'node:assert/strict';
import * as lf from 'linfuse';
import { Sharded, init } from 'linfuse/cluster';

export const [folder, data, pieceBytes] = process.argv.slice(2);
export const world = init({ maxMessageBytes: Number(pieceBytes) });

export async function check(name, work) {
  const start = performance.now();
  await work();
  if (world.rank === 0) console.log(`passed: ${name} (${Math.round(performance.now() - start)} ms)`);
}

/** Uneven cuts: the second of two ranks has a third of the rows, and the second of three has none. */
export function unevenRange(rows) {
  const cut = Math.floor((2 * rows) / 3);
  const offsets = [
    [0, rows],
    [0, cut, rows],
    [0, cut, cut, rows],
  ][world.size - 1];
  return { start: offsets[world.rank], stop: offsets[world.rank + 1] };
}

export const unevenly = (whole) => world.shard(whole.slice(unevenRange(whole.shape[0])));

export function unevenMatrix(whole) {
  const { start, stop } = unevenRange(whole.shape[0]);
  return world.shard(whole.take(lf.arange(start, stop)));
}

/** The same shape and type, and elements within a share of the largest. */
export function assertSame(found, expected, tolerance = 0, what = 'the result') {
  const whole = found instanceof Sharded ? found.gather() : found;
  assert.deepEqual([found.shape, whole.shape, whole.dtype], [expected.shape, expected.shape, expected.dtype], what);
  const [values, wanted] = [whole.data(), expected.data()];
  const bound =
    tolerance * wanted.reduce((most, value) => (Number.isFinite(value) ? Math.max(most, Math.abs(value)) : most), 0);
  const at = wanted.findIndex(
    (value, i) => !Object.is(value, values[i]) && !(Math.abs(Number(value - values[i])) <= bound),
  );
  assert.equal(at, -1, `${what}: element ${at} is ${values[at]}, not ${wanted[at]}`);
}

export function assertRefuses(work, kind, message) {
  assert.throws(work, (error) => {
    assert.ok(error instanceof kind, error.stack);
    assert.match(error.message, message);
    return true;
  });
}

/** What this rank sends during some work. */
export async function trafficOf(work) {
  const before = world.traffic();
  await work();
  return Object.fromEntries(Object.entries(world.traffic()).map(([name, count]) => [name, count - before[name]]));
}
