// A buffer as an RGBA32F texture: four 32-bit words a texel, in rows whose length is a power of two.
import type { StorageArray } from '../../core/dtype.ts';
import { bytesIn } from '../device.ts';
import { inWholeWords, isWholeWords, wordsAround } from '../shader/whole-words.ts';
import type { TextureArgument } from './gpu-js.ts';

export const bytesPerTexel = 16;

/** Rows of 1024 texels are long enough to stream at full speed, and waste at most 16 KiB in the last one. */
const usualRowShift = 10;

export class Texture implements TextureArgument {
  readonly texture: WebGLTexture;
  readonly size: readonly [width: number, height: number];
  readonly dimensions: readonly number[];
  /** log2 of the width. It depends on the size alone, so a kernel's written buffers agree on it. */
  readonly rowShift: number;
  readonly context: WebGL2RenderingContext;

  /** Only a plane has fewer than four `channels`. */
  constructor(gl: WebGL2RenderingContext, texels: number, maxSide: number, channels: number = 4) {
    // Pixels are shaded in squares, so a small buffer is a square too: a single row would idle most lanes.
    const squareShift = Math.ceil(Math.log2(texels) / 2);
    this.rowShift = Math.max(Math.min(squareShift, usualRowShift), Math.ceil(Math.log2(texels / maxSide)));
    this.size = [2 ** this.rowShift, Math.ceil(texels / 2 ** this.rowShift)];
    this.dimensions = [...this.size, 1];
    this.context = gl;
    this.texture = gl.createTexture();
    gl.bindTexture(gl.TEXTURE_2D, this.texture);
    gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_MIN_FILTER, gl.NEAREST);
    gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_MAG_FILTER, gl.NEAREST);
    gl.texStorage2D(gl.TEXTURE_2D, 1, channels === 4 ? gl.RGBA32F : channels === 2 ? gl.RG32F : gl.R32F, ...this.size);
  }

  /** Fills the first texels. What `data` leaves of its last texel becomes zero. */
  write(data: StorageArray): void {
    const gl = this.context;
    gl.bindTexture(gl.TEXTURE_2D, this.texture);
    this.forEachPart(inWholeWords(data), 0, (x, y, width, height, part, skipped) => {
      const texels = paddedFor(part, width * height);
      if (texels !== part) bitsOf(texels).set(bitsOf(part), skipped);
      gl.texSubImage2D(gl.TEXTURE_2D, 0, x, y, width, height, gl.RGBA, gl.FLOAT, texels);
    });
  }

  /** Reads only the texels that hold the range. This texture must be the framebuffer's first attachment. */
  read(target: StorageArray, byteOffset: number): void {
    const gl = this.context;
    if (!isWholeWords(target) || byteOffset % 4 !== 0) {
      const { start, bytes, skipped } = wordsAround(byteOffset, target.byteLength);
      const words = new Uint8Array(bytes);
      this.read(words, start);
      return bytesIn(target).set(words.subarray(skipped, skipped + target.byteLength));
    }
    this.forEachPart(target, byteOffset / 4, (x, y, width, height, part, skipped) => {
      const texels = paddedFor(part, width * height);
      gl.readPixels(x, y, width, height, gl.RGBA, gl.FLOAT, texels);
      if (texels !== part) bitsOf(part).set(bitsOf(texels).subarray(skipped, skipped + part.length));
    });
  }

  /** Cuts the words from `firstWord` on into at most three rectangles: the end of a row, whole rows, the start of a row. */
  private forEachPart(
    array: StorageArray,
    firstWord: number,
    visit: (x: number, y: number, width: number, height: number, part: Float32Array, skipped: number) => void,
  ): void {
    const words = new Float32Array(array.buffer, array.byteOffset, array.byteLength / 4);
    const rowWords = 4 * this.size[0];
    for (let done = 0; done < words.length;) {
      const column = (firstWord + done) % rowWords;
      const left = words.length - done;
      const rows = column === 0 ? Math.floor(left / rowWords) : 0;
      const count = rows > 0 ? rows * rowWords : Math.min(left, rowWords - column);
      const width = rows > 0 ? this.size[0] : Math.ceil(((column % 4) + count) / 4);
      const row = Math.floor((firstWord + done) / rowWords);
      visit(column >> 2, row, width, Math.max(rows, 1), words.subarray(done, done + count), column % 4);
      done += count;
    }
  }
}

function paddedFor(part: Float32Array, texels: number): Float32Array {
  return part.length === 4 * texels ? part : new Float32Array(4 * texels);
}

/** A copy between float arrays may change the payload of a NaN. */
function bitsOf(floats: Float32Array): Uint32Array {
  return new Uint32Array(floats.buffer, floats.byteOffset, floats.length);
}
