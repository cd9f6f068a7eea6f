// One page that needs nothing else: the headline, the targets, and for each device its tables and its charts over size.
import * as lf from 'linfuse';
import { verdicts } from '../targets.js';
import { deviceText, escapeMarkup, tallyText } from './figures.js';
import { headlineSvg } from './headline.js';
import { detailsTable, sectionsOf, summaryTables, targetsTable } from './tables.js';
import { legend } from './text.js';

const style = `
  :root { color-scheme: light dark; font: 14px/1.5 system-ui, sans-serif }
  body { max-width: 1280px; margin: 2em auto; padding: 0 1em }
  h2 { margin-top: 2em }
  svg { max-width: 100%; height: auto }
  summary { cursor: pointer; padding: 0.2em 0 }
  table { border-collapse: collapse; font-variant-numeric: tabular-nums; margin: 0.5em 0 }
  th, td { padding: 0.15em 0.6em; border-bottom: 1px solid #8884; text-align: left }
  td:not(:last-child), .number { white-space: nowrap }
  .number { text-align: right }
  .loss { color: #dc4b53; font-weight: 600 }
  .scrolls { overflow-x: auto }
  .charts { display: flex; flex-wrap: wrap; gap: 1em }`;

const element = (tag, text) => `<${tag}>${escapeMarkup(text)}</${tag}>`;

function table({ head, rows, numeric }) {
  const line = (tag, cells) => {
    const cell = (content, column) => {
      const classes = [numeric.includes(column) && 'number', content.loss && 'loss'].filter(Boolean).join(' ');
      return `<${tag}${classes && ` class="${classes}"`}>${escapeMarkup(content.text ?? content)}</${tag}>`;
    };
    return `<tr>${cells.map(cell).join('')}</tr>`;
  };
  return `<div class="scrolls"><table>${line('th', head)}${rows.map((cells) => line('td', cells)).join('\n')}</table></div>`;
}

/** The time of a call for each contestant. One that was not timed at a size has a gap there. */
async function chartOverSize(rows) {
  const timed = rows.flatMap(({ entries }) => entries.filter(({ status }) => status === 'timed'));
  const labels = [...new Set(timed.map(({ name }) => name))];
  if (rows.length < 2 || labels.length === 0) return '';
  const series = labels.map((label) =>
    Float64Array.from(rows, ({ entries }) => 1e3 * entries.find(({ name }) => name === label)?.seconds),
  );
  const axes = { xLabel: 'size', yLabel: 'milliseconds', logX: true, logY: true, width: 600, height: 360 };
  const sizes = Float64Array.from(rows, ({ size }) => size);
  return (await lf.plot.line(sizes, series, { title: rows[0].workload, labels, ...axes }).toHost()).toHtml();
}

async function section({ device, description, byWorkload, chief }) {
  const charts = await Promise.all(byWorkload.map(chartOverSize));
  const details = byWorkload.map(
    (rows) => `<details>${element('summary', rows[0].workload)}${table(detailsTable(rows))}</details>`,
  );
  return [
    element('h2', device.id),
    element('p', `${description}.`),
    ...summaryTables(chief).map(table),
    `<div class="charts">${charts.join('')}</div>`,
    element('h3', 'Every contestant'),
    ...details,
  ].join('\n');
}

export async function htmlReport(report) {
  await lf.useDevice('cpu');
  const judged = report.rows.some(({ targets }) => targets.length > 0);
  const targets = [
    element('h2', 'Targets'),
    element('p', `${tallyText(verdicts(report))}.`),
    table(targetsTable(report)),
  ];
  const closed = report.devices.filter(({ unavailable }) => unavailable);
  return [
    '<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">',
    `${element('title', 'linfuse beside its peers')}<style>${style}</style>`,
    element('h1', 'linfuse beside its peers'),
    element('p', `${report.date.slice(0, 10)}, Node ${report.node}. ${legend}`),
    headlineSvg(report) ?? '',
    ...(judged ? targets : []),
    ...(await Promise.all(sectionsOf(report).map(section))),
    ...closed.map((device) => element('p', `${device.id} ${deviceText(device)}`)),
    '</html>\n',
  ].join('\n');
}
