// The tables of docs/performance.md. Losses and missed targets are in bold.
import { verdicts } from '../targets.js';
import { tallyText } from './figures.js';
import { ratiosTable, sectionsOf, targetsTable } from './tables.js';

const escaped = (text) => text.replaceAll(/\s+/g, ' ').replaceAll(/[\\|*_`<]/g, '\\$&');
const cellText = (cell) => (cell.loss ? `**${escaped(cell.text)}**` : escaped(cell.text ?? cell));

function table({ head, rows, numeric }) {
  const lines = [head, ...rows].map((cells) => cells.map(cellText));
  const widths = head.map((_, column) => Math.max(3, ...lines.map((cells) => cells[column].length)));
  const line = (cells) =>
    `| ${cells.map((text, i) => (numeric.includes(i) ? text.padStart(widths[i]) : text.padEnd(widths[i]))).join(' | ')} |`;
  const rule = widths.map((width, i) => '-'.repeat(width - 1) + (numeric.includes(i) ? ':' : '-'));
  return [lines[0], rule, ...lines.slice(1)].map(line).join('\n');
}

export function markdownReport(report) {
  const targets =
    report.goals.length > 0 ? ['## Targets', `${tallyText(verdicts(report))}.`, table(targetsTable(report))] : [];
  const devices = sectionsOf(report).flatMap(({ device, description, chief }) => [
    `## ${escaped(device.id)}`,
    `${escaped(description)}.`,
    table(ratiosTable(chief)),
  ]);
  return `${[...targets, ...devices].join('\n\n')}\n`;
}
