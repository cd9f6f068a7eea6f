// The tables of docs/performance.md. Losses and missed targets are in bold.
import { verdicts } from '../targets.js';
import { tallyText } from './figures.js';
import { padded, sectionsOf, summaryTables, targetsTable } from './tables.js';

const escaped = (text) => text.replaceAll(/\s+/g, ' ').replaceAll(/[\\|*_`<]/g, '\\$&');
const cellText = (cell) => (cell.loss ? `**${escaped(cell.text)}**` : escaped(cell.text ?? cell));

function table(contents) {
  const [head, ...rows] = padded(contents, cellText);
  const rule = head.map(({ length }, i) => '-'.repeat(length - 1) + (contents.numeric.includes(i) ? ':' : '-'));
  return [head, rule, ...rows].map((cells) => `| ${cells.join(' | ')} |`).join('\n');
}

export function markdownReport(report) {
  const targets =
    report.goals.length > 0 ? ['## Targets', `${tallyText(verdicts(report))}.`, table(targetsTable(report))] : [];
  const devices = sectionsOf(report).flatMap(({ device, description, chief }) => [
    `## ${escaped(device.id)}`,
    `${escaped(description)}.`,
    ...summaryTables(chief).map(table),
  ]);
  return `${[...targets, ...devices].join('\n\n')}\n`;
}
