// The parts of an error that help to mend a formula.
import { countUpTo } from '../../core/counts.ts';

const shownAround = 40;

/** The line of the text that holds a place, cut short, with a caret under the place. */
export function caretAt(text: string, at: number): string {
  const start = at === 0 ? 0 : text.lastIndexOf('\n', at - 1) + 1;
  const end = text.includes('\n', at) ? text.indexOf('\n', at) : text.length;
  const visible = (part: string): string[] => Array.from(part.replaceAll(/[\p{C}\s]/gu, ' '));
  const [before, after] = [visible(text.slice(start, at)), visible(text.slice(at, end))];
  const left = before.length > shownAround ? ['…', ...before.slice(-shownAround)] : before;
  const right = after.length > shownAround ? [...after.slice(0, shownAround), '…'] : after;
  return `\n  ${[...left, ...right].join('').trimEnd()}\n  ${' '.repeat(left.length)}^`;
}

/** Edits from one word to another, a swap of neighbours counting as one. */
function distance(a: string, b: string): number {
  const rows = [countUpTo(b.length + 1)];
  for (let i = 1; i <= a.length; i++) {
    const row = [i];
    for (let j = 1; j <= b.length; j++) {
      const swapped = i > 1 && j > 1 && a[i - 1] === b[j - 2] && a[i - 2] === b[j - 1];
      const changed = rows[i - 1][j - 1] + Number(a[i - 1] !== b[j - 1]);
      row.push(Math.min(changed, rows[i - 1][j] + 1, row[j - 1] + 1, swapped ? rows[i - 2][j - 2] + 1 : Infinity));
    }
    rows.push(row);
  }
  return rows[a.length][b.length];
}

/** `: did you mean …?` with the nearest of some names, or nothing if none is near. */
export function suggestion(name: string, candidates: Iterable<string>): string {
  if (name.length > 64) return '';
  let best = { name: '', distance: Math.max(1, Math.floor(name.length / 3)) + 1 };
  for (const candidate of candidates) {
    if (Math.abs(candidate.length - name.length) >= best.distance) continue;
    const edits = distance(name.toLowerCase(), candidate.toLowerCase());
    if (edits < best.distance) best = { name: candidate, distance: edits };
  }
  return best.name ? `: did you mean ${best.name}?` : '';
}
