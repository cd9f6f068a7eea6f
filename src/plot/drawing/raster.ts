// Marks that are too many for SVG elements go into a PNG with a palette, whose size depends only on the figure's.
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

/** A zlib stream (RFC 1950) of one block with the fixed codes (RFC 1951), whose only matches are runs of one byte. */
function compress(bytes: Uint8Array): number[] {
  const stream = [0x78, 0x01];
  let [pending, pendingCount] = [0, 0];
  const putBits = (value: number, count: number): void => {
    pending |= value << pendingCount;
    for (pendingCount += count; pendingCount >= 8; pendingCount -= 8, pending >>= 8) stream.push(pending & 255);
  };
  const putSymbol = (symbol: number): void => {
    const [code, length] =
      symbol < 144
        ? [symbol + 48, 8]
        : symbol < 256
          ? [symbol + 256, 9]
          : symbol < 280
            ? [symbol - 256, 7]
            : [symbol - 88, 8];
    for (let bit = length - 1; bit >= 0; bit--) putBits((code >> bit) & 1, 1);
  };
  putBits(0b011, 3);
  for (let at = 0; at < bytes.length;) {
    let run = 0;
    while (at > 0 && run < 257 && bytes[at + run] === bytes[at - 1]) run++;
    if (run < 3) {
      putSymbol(bytes[at++]);
      continue;
    }
    const extraBits = Math.max(29 - Math.clz32(run - 3), 0);
    putSymbol(257 + 4 * extraBits + ((run - 3) >> extraBits));
    putBits((run - 3) & ((1 << extraBits) - 1), extraBits);
    putBits(0, 5);
    at += run;
  }
  putSymbol(256);
  putBits(0, 7);
  let [sum, sumOfSums] = [1, 0];
  for (const byte of bytes) {
    sum = (sum + byte) % 65521;
    sumOfSums = (sumOfSums + sum) % 65521;
  }
  return stream.concat(bigEndian((sumOfSums << 16) | sum));
}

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
    chunk('IDAT', compress(lines)),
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
