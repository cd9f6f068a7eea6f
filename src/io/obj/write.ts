// A mesh as OBJ text that reads back exactly.
import { formatExactly, isFloat32Tie } from '../input/number.ts';

const rowsPerPiece = 2 ** 12;

/** A float32 needs at most nine digits, and one that came from text seldom more than seven. */
function formatNarrow(value: number): string {
  if (value === 0 || !Number.isFinite(value)) return formatExactly(value);
  const short = Number(value.toPrecision(7));
  return String(Math.fround(short) === value && !isFloat32Tie(short) ? short : Number(value.toPrecision(9)));
}

function* rows(keyword: string, values: ArrayLike<number>, format: (value: number) => string): Generator<Uint8Array> {
  const encoder = new TextEncoder();
  for (let start = 0; start < values.length; start += 3 * rowsPerPiece) {
    let text = '';
    for (let at = start; at < Math.min(start + 3 * rowsPerPiece, values.length); at += 3) {
      text += `${keyword} ${format(values[at])} ${format(values[at + 1])} ${format(values[at + 2])}\n`;
    }
    yield encoder.encode(text);
  }
}

export function* encodeObj(vertices: ArrayLike<number>, faces: ArrayLike<number>): Generator<Uint8Array> {
  yield new TextEncoder().encode(`# vertices: ${vertices.length / 3}, faces: ${faces.length / 3}\n`);
  yield* rows('v', vertices, vertices instanceof Float32Array ? formatNarrow : formatExactly);
  yield* rows('f', faces, (corner) => String(corner + 1));
}
