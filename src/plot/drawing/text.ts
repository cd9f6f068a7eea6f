// Text in SVG. There is no font to measure, so widths are generous guesses.
import { escapeText } from '../../core/display/markup.ts';

function widthOfCharacter(character: string): number {
  if (character > '\u2e7f') return 13;
  if ("iljtfrI.,:;'|!() ".includes(character)) return 4.3;
  return 'mwMW@%'.includes(character) ? 11.5 : /[A-Z−+=<>&]/.test(character) ? 9 : 7.5;
}

/** In pixels, at the figure's font size. */
export function widthOf(text: string): number {
  let width = 0;
  for (const character of text) width += widthOfCharacter(character);
  return width;
}

export function widest(texts: readonly string[]): number {
  return texts.reduce((most, text) => Math.max(most, widthOf(text)), 0);
}

/** A coordinate, to a tenth of a pixel. */
export function pixels(value: number): number {
  return Math.round(value * 10) / 10;
}

/** Text that is wider than `room` is cut, and whole in its tooltip. */
export function textAt(x: number, y: number, text: string, attributes: string = '', room: number = Infinity): string {
  let content = escapeText(text);
  if (widthOf(text) > room) {
    let start = '';
    for (const character of text) {
      if (widthOf(start + character) > room - 12) break;
      start += character;
    }
    content = `${escapeText(start)}…<title>${content}</title>`;
  }
  return `<text x="${pixels(x)}" y="${pixels(y)}"${attributes && ` ${attributes}`}>${content}</text>`;
}
