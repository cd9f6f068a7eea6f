// A user's program as a C compiler gets it, and the compiler's log in the user's terms.
import type { ProgramSource } from '../program.ts';

const fileName = 'linfuse-program';

/** Each driver has its own name for the text, and some put lines before it. */
export function markedText({ text }: ProgramSource): string {
  return `#line 1 "${fileName}"\n${text}\n`;
}

/** Clang writes `file:line` and may number the lines that it quotes. NVRTC writes `file(line)`. */
export function relocatedLog(log: string, source: ProgramSource): string {
  const place = new RegExp(`(?:[^\\s"]*${fileName}|<kernel>|<source>)(?::(\\d+)|\\((\\d+)\\))`, 'g');
  return log
    .replace(place, (_, colon?: string, bracket?: string) => {
      const { name, line } = source.origin(Number(colon ?? bracket));
      return `${name}:${line}`;
    })
    .replace(/^ *\d+(?= \| )/gm, (number) => String(source.origin(Number(number)).line).padStart(number.length));
}
