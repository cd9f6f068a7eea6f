// Marks that are too many for SVG elements go into a PNG with a palette, whose size depends only on the figure's.
import { zlibSync } from 'fflate';
import { crc32 } from '../../io/zip/crc32.ts';
import { channelsOf } from './colors.ts';

export interface Raster {
  readonly width: number;
  readonly height: number;
  /** Row by row from the top: 0 is transparent, and `i + 1` is colour `i`. */
  readonly cells: Uint8Array;
}

export function createRaster(width: number, height: number): Raster {
  return { width, height, cells: new Uint8Array(width * height) };
}

const bigEndian = (value: number): number[] => [24, 16, 8, 0].map((shift) => (value >>> shift) & 255);

function chunk(type: string, data: readonly number[]): number[] {
  const body = Array.from(type, (letter) => letter.charCodeAt(0)).concat(data);
  return bigEndian(data.length).concat(body, bigEndian(crc32([Uint8Array.from(body)])));
}

function encodePng({ width, height, cells }: Raster, colors: readonly string[]): number[] {
  const palette = ['#00000000', ...colors].map(channelsOf);
  // Each line starts with its filter, 0 for none.
  const lines = new Uint8Array((width + 1) * height);
  for (let row = 0; row < height; row++)
    lines.set(cells.subarray(row * width, (row + 1) * width), row * (width + 1) + 1);
  return [0x89, 0x50, 0x4e, 0x47, 13, 10, 26, 10].concat(
    chunk('IHDR', [...bigEndian(width), ...bigEndian(height), 8, 3, 0, 0, 0]),
    chunk(
      'PLTE',
      palette.flatMap((color) => color.slice(0, 3)),
    ),
    chunk(
      'tRNS',
      palette.map((color) => color[3] ?? 255),
    ),
    chunk('IDAT', [...zlibSync(lines)]),
    chunk('IEND', []),
  );
}

/** The raster stretched over a box at the origin. `sharp` keeps the edges of enlarged cells. */
export function imageOf(
  raster: Raster,
  colors: readonly string[],
  box: { width: number; height: number },
  sharp: boolean,
): string {
  const text = encodePng(raster, colors)
    .map((byte) => String.fromCharCode(byte))
    .join('');
  const rendering = sharp ? ' image-rendering="optimizeSpeed" style="image-rendering:pixelated"' : '';
  return `<image width="${box.width}" height="${box.height}" preserveAspectRatio="none"${rendering} href="data:image/png;base64,${btoa(text)}"/>`;
}
