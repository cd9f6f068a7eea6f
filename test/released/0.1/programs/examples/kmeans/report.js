// The text that the example prints.
const shownColumns = 6;

const count = (number, noun) => `${number} ${noun}${number === 1 ? '' : 's'}`;
/** Names come from the file, and must not steer the terminal. */
const printable = (name) => name.replaceAll(/\p{Cc}/gu, ' ');
const some = (names) => [...names.slice(0, 8).map(printable), ...(names.length > 8 ? ['...'] : [])].join(', ');

function aligned(lines) {
  const widths = lines[0].map((_, column) => lines.reduce((width, cells) => Math.max(width, cells[column].length), 0));
  return lines.map((cells) => `  ${cells.map((cell, column) => cell.padStart(widths[column])).join('  ')}`).join('\n');
}

export function describeTable(path, { rows, features, text, constant, filled, emptyRows }) {
  return [
    `Table: ${path}, ${count(rows.length, 'row')} of ${count(features.length, 'column')}, standardised, in float32`,
    text.length > 0 && `  left out as text: ${some(text.map(({ name }) => name))}`,
    constant.length > 0 && `  left out as constant or empty: ${some(constant)}`,
    emptyRows > 0 && `  left out for having no numbers: ${count(emptyRows, 'row')}`,
    filled > 0 && `  filled with the column's mean: ${count(filled, 'missing or infinite cell')}`,
  ]
    .filter(Boolean)
    .join('\n');
}

/** Rounded to a hundredth of the column's deviation or finer, which hides float32's rounding. */
function inOwnUnits(value, { unit, mean, deviation }) {
  const original = (value * deviation + mean) * unit;
  const digits = Math.floor(Math.log10(Math.abs(original))) - Math.floor(Math.log10(deviation * unit)) + 3;
  return digits >= 1 ? `${Number(original.toPrecision(Math.min(digits, 17)))}` : '0';
}

function commonestLabel({ values, labels }, members) {
  const tally = new Int32Array(labels.length);
  for (const row of members) tally[values[row]]++;
  const most = tally.reduce((best, number, code) => (number > tally[best] ? code : best), 0);
  return tally[most] > 0 ? `${printable(labels[most])} (${tally[most]})` : '';
}

/** The size and centre of each cluster, in the table's own units, and its commonest label in the first column of text. */
export function describeClusters({ rows, features, text }, { labels, centres, steps, converged }) {
  const shown = features.slice(0, shownColumns);
  const named = text.slice(0, 1);
  const members = centres.map(() => []);
  labels.forEach((label, i) => members[label].push(rows[i]));
  const lines = centres.map((centre, cluster) => [
    `${cluster}`,
    `${members[cluster].length}`,
    ...shown.map((feature, i) => inOwnUnits(centre[i], feature)),
    ...named.map((column) => commonestLabel(column, members[cluster])),
  ]);
  const heading = [
    'cluster',
    'rows',
    ...shown.map(({ name }) => name),
    ...named.map(({ name }) => `commonest ${name}`),
  ];
  const ending = `${converged ? 'settled' : 'still moving'} after ${count(steps, 'step')}`;
  const cut = features.length > shown.length ? `; the first ${shown.length} columns of each centre` : '';
  return `Result: ${count(centres.length, 'cluster')}, ${ending}${cut}\n${aligned([heading.map(printable), ...lines])}`;
}

export function describeTimes(fluent, plain) {
  const line = (name, { first, warm }) => [name, ...[first, warm].map((time) => `${time.toFixed(2)} ms`)];
  return [
    'Time of the whole clustering:',
    aligned([['', 'first run', 'warm'], line('linfuse', fluent), line('plain JS loop', plain)]),
    '  The first run includes compiling, and opening a GPU where that was needed. Warm is the fastest later run.',
  ].join('\n');
}

export function describeAgreement(labels, plainLabels) {
  const differing = labels.filter((label, row) => label !== plainLabels[row]).length;
  if (differing === 0) return 'Both give the same clusters.';
  return `The two differ in ${differing} of ${labels.length} rows. Rounding can decide for a point that lies between two centres, and the loop computes in float64.`;
}
