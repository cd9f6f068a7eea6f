// The lines that a run prints.
import { verdicts } from '../targets.js';
import * as say from './figures.js';
import { padded, programTables, sectionsOf } from './tables.js';

export const legend = `A ratio is how many times as fast linfuse is: the median of the turns, then their least and greatest.
Memory is the most that was held beyond the inputs, in the first call / in any.`;

export const deviceHeading = (device) => `\n== ${device.id}: ${say.deviceText(device)}`;

function entryLine(entry) {
  const { name, status, reason, note = '', seconds, ratio, firstSeconds } = entry;
  const start = `  ${name.padEnd(15)}`;
  if (status !== 'timed') return `${start}${status}: ${reason.replaceAll(/\s+/g, ' ').slice(0, 700)}`;
  const cells = [
    say.duration(seconds).padStart(8),
    (ratio ? say.ratioText(ratio) : '').padEnd(21),
    say.rateText(entry) && `${say.rateText(entry).padStart(13)} ${say.shareText(entry).padStart(12)}`,
    `first ${say.duration(firstSeconds).padEnd(7)}`,
    say.memoryText(entry).padStart(16),
    note,
  ];
  return `${start}${cells.filter(Boolean).join('  ')}`.trimEnd();
}

function verdictText(verdict) {
  const outcome = verdict.met === false ? 'MISSED' : say.outcomeText(verdict);
  const measured = verdict.measured ? say.ratioText(verdict.measured) : '';
  return `${say.goalText(verdict).padEnd(24)} ${measured.padEnd(21)} ${outcome.padEnd(6)} ${say.remarkText(verdict)}`.trimEnd();
}

export function rowLines(row) {
  const heading = [row.workload, say.operandsText(row), say.isUnchecked(row) && 'checked against no peer'];
  const targets = row.targets.map((verdict) => `  target ${verdictText(verdict)}`);
  return [heading.filter(Boolean).join(', '), ...row.entries.map(entryLine), ...targets];
}

/** The tables of the whole programs, for each device that ran some. */
export function programLines(report) {
  const linesOf = (table) =>
    padded(table, (cell) => cell.text ?? cell).map((cells) => `  ${cells.join('  ')}`.trimEnd());
  return sectionsOf(report).flatMap(({ device, chief }) => {
    const tables = programTables(chief.filter(({ program }) => program));
    if (tables.length === 0) return [];
    return [`\n== whole programs on ${device.id}`, tables.map((table) => linesOf(table).join('\n')).join('\n\n')];
  });
}

/** Every target of the chosen workloads, by back end. */
export function verdictLines(report) {
  const all = verdicts(report).sort((a, b) => a.backend.localeCompare(b.backend));
  const lines = all.map((one) => `  ${one.backend.padEnd(7)}${one.workload.padEnd(21)}${verdictText(one)}`);
  return [`\n== targets: ${say.tallyText(all)}`, ...lines];
}
