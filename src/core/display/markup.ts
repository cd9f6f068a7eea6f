// What all HTML and SVG output shares. It has no style sheet and no colour of its own for text or background: it takes
// the host's, and so suits any theme and changes nothing else on the page.

/** Colours that stand out against white and against near black. */
// prettier-ignore
export const palette: readonly string[] = [
  '#3b82d6', '#e07b18', '#2f9e5b', '#dc4b53', '#9670d8', '#17a2ad', '#cf62ab', '#a08f1c', '#a5714e', '#7f8a99',
];

export function colorOf(index: number): string {
  return palette[index % palette.length];
}

export const rule = '1px solid #88888866';
export const monospace = 'font-family:ui-monospace,Menlo,Consolas,monospace';
export const faint = 'opacity:.72';

/** Text as it must be written in an element or a quoted attribute. What XML cannot hold becomes U+FFFD. */
export function escapeText(text: string): string {
  return text
    .replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`)
    .replace(/[^\P{Cc}\t\n\r]|[\p{Cs}\ufffe\uffff]/gu, '\ufffd');
}

/** The outermost element of an output. Its classes keep a notebook from reading text between dollar signs as TeX. */
export function outputBlock(kind: string, content: string): string {
  const style = 'font:13px/1.5 system-ui,sans-serif;max-width:100%;overflow-x:auto;text-align:left';
  return `<div class="linfuse-${kind} tex2jax_ignore mathjax_ignore" style="${style}">${content}</div>`;
}

/** The line above an output: what it is, and some facts. */
export function heading(name: string, facts: string): string {
  return `<div style="margin-bottom:4px"><b>${escapeText(name)}</b> <span style="${faint}">${escapeText(facts)}</span></div>`;
}

/** `1 entry`, `12,000 entries`. */
export function counted(count: number, one: string, many: string = `${one}s`): string {
  return `${String(count).replace(/\B(?=(\d{3})+$)/g, ',')} ${count === 1 ? one : many}`;
}
