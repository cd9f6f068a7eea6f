// The programs of a page of the manual, in which `console.log(...); // => text` claims what a line prints.

const claim = /\/\/ => ?(.*)$/;
/** Starts a line of output that records what a `console.log` with a claim printed. */
const marker = '\u001e';

/** The `js` blocks of a page, each with the number of its first line. */
export function blocksOf(page: string): { source: string; line: number }[] {
  const text = page.replaceAll('\r\n', '\n');
  return Array.from(text.matchAll(/^( *)```js\n([^]*?)^\1```$/gm), ({ 2: source, index }) => ({
    source,
    line: text.slice(0, index).split('\n').length,
  }));
}

/** The program, changed so that its output tells which claim each text belongs to. */
export function recordingClaims(source: string): string {
  const lines = source.split('\n');
  const recording = [...lines];
  for (const [i, line] of lines.entries()) {
    if (!claim.test(line)) continue;
    // The formatter may have spread the call over several lines.
    const start = lines.findLastIndex((earlier, j) => j <= i && earlier.includes('console.log('));
    recording[start] = lines[start].replace('console.log(', `logAt(${i}, `);
  }
  const recorder = `function logAt(line, ...values) {
    const text = process.getBuiltinModule('util').format(...values);
    console.log('\\n${marker}' + JSON.stringify({ line, text }));
  }`;
  return [...recording, recorder].join('\n');
}

/** Holds each claim of a program to the output of `recordingClaims(source)`. */
export function checkClaims(source: string, output: string): void {
  const records = output
    .split('\n')
    .filter((line) => line.startsWith(marker))
    .map((line) => JSON.parse(line.slice(1)) as { line: number; text: string });
  for (const [i, line] of source.split('\n').entries()) {
    const claimed = claim.exec(line)?.[1];
    if (claimed === undefined) continue;
    const printed = records.filter((record) => record.line === i).map(({ text }) => text);
    if (printed.length === 0) throw new Error(`this line printed nothing: ${line.trim()}`);
    for (const text of printed) if (text !== claimed) throw new Error(`${line.trim()} printed ${text}`);
  }
}
