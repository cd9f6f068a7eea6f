// A launch's arguments reach a shader as `words`, an array of vectors of four 32-bit integers, so none is ever rounded.
import type { NativeType } from '../../kernel/legalize/native.ts';

/** Places in the array. A back end may put words of its own after the kernel's scalars. */
export const zeroWord = 0;
export const groupsWord = 1;
export const firstScalarWord = 2;

/** The same text in GLSL and WGSL. */
export function wordAt(place: number): string {
  return `words[${place >> 2}].${'xyzw'[place & 3]}`;
}

export function vectorsFor(words: number): number {
  return Math.ceil(words / 4);
}

/** The host's copy of the words of one launch or more. */
export class Uniforms {
  readonly words: Int32Array<ArrayBuffer>;
  private readonly floats: Float32Array;

  constructor(length: number) {
    this.words = new Int32Array(length);
    this.floats = new Float32Array(this.words.buffer);
  }

  write(start: number, groups: number, types: readonly NativeType[], scalars: readonly number[]): void {
    this.words[start + zeroWord] = 0;
    this.words[start + groupsWord] = groups;
    for (let index = 0; index < types.length; index++) {
      const place = start + firstScalarWord + index;
      if (types[index] === 'float32') this.floats[place] = scalars[index];
      else this.words[place] = scalars[index];
    }
  }
}
