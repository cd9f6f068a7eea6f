// Results stay in their processes. What is compared is their size, some of their values, and their mean magnitude.
import { fraction } from './inputs.js';

/** Tight enough to catch TF32 in place of float32, or float32 in place of float64. */
const tolerances = { float32: 1e-4, float64: 1e-11 };

/** perf/python/serving.py has the same. */
export function samplePositions(size) {
  return [0, size - 1, ...Array.from({ length: 254 }, (_, i) => Math.floor(fraction(i, 7) * size))];
}

export function digestOf(data) {
  let sum = 0;
  for (let i = 0; i < data.length; i++) sum += Math.abs(data[i]);
  const samples = samplePositions(data.length).map((position) => data[position]);
  return { size: data.length, samples, magnitude: sum / data.length };
}

function differenceOfOne(ours, theirs, dtype) {
  if (ours.size !== theirs.size) return `${theirs.size} values against linfuse's ${ours.size}`;
  const near = (a, b, scale) =>
    Number.isFinite(a) && Number.isFinite(b) && Math.abs(a - b) <= tolerances[dtype] * scale;
  const largest = Math.max(...theirs.samples.map(Math.abs));
  const at = ours.samples.findIndex((value, i) => !near(value, theirs.samples[i], largest));
  if (at >= 0) {
    return `${theirs.samples[at]} against linfuse's ${ours.samples[at]} at position ${samplePositions(ours.size)[at]}`;
  }
  if (near(ours.magnitude, theirs.magnitude, theirs.magnitude)) return undefined;
  return `a mean magnitude of ${theirs.magnitude} against linfuse's ${ours.magnitude}`;
}

/** How a peer's digest differs from ours, or undefined if they agree. Several results have a list of digests. */
export function difference(ours, theirs, dtype) {
  const [own, others] = [[ours].flat(), [theirs].flat()];
  if (own.length !== others.length) return `${others.length} results against linfuse's ${own.length}`;
  const reasons = own.map((digest, i) => differenceOfOne(digest, others[i], dtype));
  const at = reasons.findIndex(Boolean);
  return at >= 0 && own.length > 1 ? `in result ${at}, ${reasons[at]}` : reasons[at];
}
