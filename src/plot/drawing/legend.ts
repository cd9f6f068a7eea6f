// The keys to a plot's colours: a legend of series above it, and a bar of values beside it.
import { colorOf, palette } from '../../core/display/markup.ts';
import type { ColorScale } from './colors.ts';
import { createRaster, imageOf } from './raster.ts';
import { pixels, textAt, widest, widthOf } from './text.ts';

export interface Legend {
  readonly names: readonly string[];
  readonly symbol: 'line' | 'dot' | 'bar';
}

export interface ColorBar extends ColorScale {
  readonly label: string | undefined;
}

const rowHeight = 18;
const widestName = 200;

/** The attributes of a series' line. When the colours run out, dashes tell series apart. */
export function strokeOf(series: number): string {
  const dashes = ['', '6 4', '1 4'][Math.floor(series / palette.length) % 3];
  return `stroke="${colorOf(series)}"${dashes && ` stroke-dasharray="${dashes}"`}`;
}

function symbolOf(symbol: Legend['symbol'], series: number, x: number, y: number): string {
  if (symbol === 'line') return `<path d="M${x} ${y}h16" stroke-width="2" ${strokeOf(series)}/>`;
  if (symbol === 'dot') return `<circle cx="${x + 11}" cy="${y}" r="4" fill="${colorOf(series)}"/>`;
  return `<rect x="${x + 5}" y="${y - 5}" width="11" height="11" fill="${colorOf(series)}"/>`;
}

/** Names in rows from the origin, as many as fit in `mostRows`. */
export function drawLegend(
  { names, symbol }: Legend,
  width: number,
  mostRows: number,
): { content: string; height: number } {
  const room = Math.min(widestName, width - 21);
  let [x, row, content] = [0, 0, ''];
  for (const [series, name] of names.entries()) {
    const span = Math.ceil(21 + Math.min(widthOf(name), room));
    if (x > 0 && x + span > width && row < mostRows - 1) [x, row] = [0, row + 1];
    const y = row * rowHeight + 8;
    const kept = series < names.length - 1 ? 70 : 0;
    if (row === mostRows - 1 && x + span + kept > width) {
      content += textAt(x, y + 4, `+${names.length - series} more`, 'opacity=".72"');
      break;
    }
    content += symbolOf(symbol, series, x, y) + textAt(x + 21, y + 4, name, '', room);
    x += span + 12;
  }
  return { content, height: names.length > 0 ? (row + 1) * rowHeight : 0 };
}

/** A bar whose top left corner is the origin. */
export function drawColorBar({ scale, colors, label }: ColorBar, height: number): { content: string; width: number } {
  const raster = createRaster(1, colors.length);
  colors.forEach((_, i) => (raster.cells[i] = colors.length - i));
  const { marks, offset } = scale.ticks(Math.max(height / 55, 2));
  let content = `${imageOf(raster, colors, { width: 12, height }, false)}<rect width="12" height="${height}" fill="none" stroke="currentColor" stroke-opacity=".3"/>`;
  for (const { value, label: text } of marks) {
    const y = pixels((1 - scale.fractionOf(value)) * height);
    content += `<path d="M12 ${y}h${text ? 4 : 2}" stroke="currentColor" stroke-opacity=".5"/>`;
    if (text) content += textAt(19, y + 4, text);
  }
  const width = Math.ceil(21 + widest(marks.map((mark) => mark.label ?? '')));
  const caption = [label, offset].filter(Boolean).join(' ');
  if (!caption) return { content, width };
  content += textAt(-height / 2, width + 14, caption, 'transform="rotate(-90)" text-anchor="middle"', height);
  return { content, width: width + 18 };
}
