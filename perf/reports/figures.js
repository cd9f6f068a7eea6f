// Numbers and outcomes in the words that every kind of report uses.
export const rounded = (value) => (value >= 1000 ? value.toFixed(0) : value.toPrecision(3).replace('1.00e+3', '1000'));

export function duration(seconds) {
  const [scale, unit] = seconds >= 1 ? [1, 's'] : seconds >= 1e-3 ? [1e3, 'ms'] : [1e6, 'µs'];
  return `${rounded(seconds * scale)} ${unit}`;
}

export const megabytes = (bytes) => `${bytes >= 1e7 ? (bytes / 1e6).toFixed(0) : (bytes / 1e6).toFixed(1)}`;

/** In the first call, then in any. */
export function memoryText({ firstBytes, peakBytes, bytesAtLeast }) {
  if (typeof firstBytes !== 'number') return '';
  return `${bytesAtLeast ? '≥ ' : ''}${megabytes(firstBytes)} / ${megabytes(peakBytes)} MB`;
}

export function ratioText({ median, least, greatest }) {
  return `${rounded(median)}×${least === undefined ? '' : ` (${rounded(least)}–${rounded(greatest)})`}`;
}

export function rateText({ flopsPerSecond, bytesPerSecond }) {
  const rate = flopsPerSecond ?? bytesPerSecond;
  return rate ? `${rounded(rate / 1e9)} ${flopsPerSecond ? 'GFLOP/s' : 'GB/s'}` : '';
}

export function shareText({ share, flopsPerSecond }) {
  return share ? `${(share * 100).toFixed(share < 0.01 ? 1 : 0)}% of ${flopsPerSecond ? 'peak' : 'copy'}` : '';
}

export const goalText = ({ ratio, over }) => `≥ ${Number(ratio.toPrecision(2))}× ${over}`;
export const outcomeText = ({ met }) => (met === undefined ? 'not measured' : met ? 'met' : 'missed');

/** Which peer was the best, and which were absent. */
export const remarkText = ({ peer, over, why }) => [peer !== over && peer, why].filter(Boolean).join('; ');

export function tallyText(verdicts) {
  const count = (met) => verdicts.filter((one) => one.met === met).length;
  return `${count(true)} met, ${count(false)} missed, ${count(undefined)} not measured`;
}

export function operandsText({ dtype, shapes, size, steps, iterations }) {
  const operands = [...new Set(shapes.map((shape) => `[${shape.join(', ')}]`))].join(' ');
  const what = operands ? `${dtype} ${operands}` : size ? `size ${size}` : '';
  if (steps) return `${what}, ${steps} steps`;
  return iterations ? `${what}, one of ${iterations} iterations` : what;
}

export const isUnchecked = ({ checked, size, entries }) => !checked && size > 0 && entries[0].status === 'timed';

export const threadsText = ({ threads }) => `${threads} ${threads === 1 ? 'thread' : 'threads'}`;

export function deviceText({ unavailable, name, software, backend, threads, ceilings = {} }) {
  if (unavailable) return `did not open: ${unavailable.split('\n').at(-1).trim()}`;
  const ceilingText = ([kind, { by, rate }]) =>
    kind === 'copy'
      ? `a copy by ${by === 'loop' ? 'one thread' : by} moves ${rateText({ bytesPerSecond: rate })}`
      : `a ${kind} product by ${by} peaks at ${rateText({ flopsPerSecond: rate })}`;
  const facts = [
    name,
    software && 'software, so at the CPU sizes',
    backend === 'cpu' && threadsText({ threads }),
    ...Object.entries(ceilings)
      .filter(([, ceiling]) => ceiling)
      .map(ceilingText),
  ];
  return facts.filter(Boolean).join('; ');
}

/** For HTML and SVG. A driver's message may hold anything. */
export function escapeMarkup(text) {
  return text.replaceAll(/[&<>"]/g, (character) => `&#${character.charCodeAt(0)};`).replaceAll(/\p{Cc}/gu, ' ');
}
