// What programs print, as text with room for what differs between runs and machines:
//   {*} any text within a line    {...} any lines    {0.25±0.01} a number that near    {<1e-8} a number below that

/** The expected output under each `$ command` line. */
export function sectionsOf(transcript: string): { command: string; expected: string }[] {
  const [, ...parts] = transcript.split(/^\$ (.*)\n/m);
  return parts.flatMap((command, i) => (i % 2 === 0 ? [{ command, expected: parts[i + 1] }] : []));
}

const trimmed = (text: string): string => text.replaceAll(/ +$/gm, '').trimEnd();

function isWithin(value: number, bound: string): boolean {
  if (bound.startsWith('<')) return value < Number(bound.slice(1));
  const [centre, radius] = bound.split('±').map(Number);
  return Math.abs(value - centre) <= radius;
}

export function matchesTranscript(output: string, expected: string): boolean {
  const bounds: string[] = [];
  // Columns are padded, so the spaces around a gap belong to it.
  const pattern = trimmed(expected)
    .split(/ *\{(\*|\.\.\.|<[\d.e-]+|[\d.e+-]+±[\d.e-]+)\} */)
    .map((part, i) => {
      if (i % 2 === 0) return part.replaceAll(/[$()*+.?[\\\]^{|}]/g, '\\$&');
      if (part === '*' || part === '...') return part === '*' ? '.*' : '[^]*?';
      bounds.push(part);
      return ' *(-?\\d[\\d.]*(?:e[-+]?\\d+)?)(?![\\d.]\\d|\\d) *';
    });
  const found = new RegExp(`^${pattern.join('')}$`).exec(trimmed(output));
  return found !== null && bounds.every((bound, i) => isWithin(Number(found[i + 1]), bound));
}
