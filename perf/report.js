// The lines that a run prints.
export const rounded = (value) => (value >= 1000 ? value.toFixed(0) : value.toPrecision(3).replace('1.00e+3', '1000'));

export function duration(seconds) {
  const [scale, unit] = seconds >= 1 ? [1, 's '] : seconds >= 1e-3 ? [1e3, 'ms'] : [1e6, 'µs'];
  return `${rounded(seconds * scale)} ${unit}`;
}

export function deviceHeading({ id, unavailable, name, software, backend, threads, copy }) {
  if (unavailable) return `\n== ${id} did not open: ${unavailable.split('\n').at(-1).trim()}`;
  const facts = [
    name,
    software && 'software, so at the CPU sizes',
    backend === 'cpu' && `${threads} ${threads === 1 ? 'thread' : 'threads'}`,
    copy && `a copy by ${copy.by} moves ${rounded(copy.bytesPerSecond / 1e9)} GB/s`,
  ];
  return `\n== ${id}: ${facts.filter(Boolean).join('; ')}`;
}

function entryLine({ name, status, reason, note, seconds, ratio, flopsPerSecond, bytesPerSecond, shareOfCopy }) {
  const start = `  ${name.padEnd(15)}`;
  if (status !== 'timed') return `${start}${status}: ${reason.replaceAll(/\s+/g, ' ').slice(0, 700)}`;
  const rate = flopsPerSecond ?? bytesPerSecond;
  const cells = [
    duration(seconds).padStart(9),
    (ratio ? `${rounded(ratio.median)}× (${rounded(ratio.least)}–${rounded(ratio.greatest)})` : '').padEnd(21),
    rate && `${rounded(rate / 1e9).padStart(6)} ${flopsPerSecond ? 'GFLOP/s' : 'GB/s'}`,
    shareOfCopy && `${(shareOfCopy * 100).toFixed(0).padStart(3)}% of copy`,
    note,
  ];
  return `${start}${cells.filter(Boolean).join('  ')}`.trimEnd();
}

export function rowLines({ workload, dtype, shapes, iterations, checked, entries }) {
  const operands = [...new Set(shapes.map((shape) => `[${shape.join(', ')}]`))].join(' ');
  const unchecked = !checked && shapes.length > 0 && entries[0].status === 'timed';
  const each = iterations ? `, one of ${iterations} iterations` : '';
  const heading = `${workload}${operands && `, ${dtype} ${operands}`}${each}${unchecked ? ', checked against no peer' : ''}`;
  return [heading, ...entries.map(entryLine)];
}
