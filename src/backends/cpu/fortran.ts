// Calls in Fortran's convention: every argument by address, and the length of each text after the last one.
import { type Library, type Pointer, addressOf } from '../native/library.ts';

/** A letter, an integer, or the address of an array. */
type FortranArgument = string | number | Pointer;
export type Subroutine = (...parameters: FortranArgument[]) => void;

const slotBytes = 8;

/**
 * The first of these symbols that the library has. It takes `count` arguments, of which `letters` are texts. `wide` is
 * for integers of 64 bits.
 */
export function bindSubroutine(
  library: Library,
  symbols: readonly string[],
  count: number,
  letters: number,
  wide: boolean,
): Subroutine | undefined {
  const types = Array.from({ length: count + letters }, (_, i) => (i < count ? 'void *' : 'size_t'));
  for (const symbol of symbols) {
    try {
      return byAddress(library.func(symbol, 'void', types), count, letters, wide);
    } catch {
      continue;
    }
  }
  return undefined;
}

function byAddress(native: ReturnType<Library['func']>, count: number, letters: number, wide: boolean): Subroutine {
  const slots = new ArrayBuffer(count * slotBytes);
  const [bytes, int32, int64] = [new Uint8Array(slots), new Int32Array(slots), new BigInt64Array(slots)];
  const base = addressOf(slots);
  const addresses = Array.from({ length: count }, (_, i) => base + BigInt(i * slotBytes));
  const passed = Array.from<Pointer | number>({ length: count + letters }).fill(1);
  return (...parameters) => {
    for (let i = 0; i < count; i++) {
      const parameter = parameters[i];
      passed[i] = typeof parameter === 'bigint' ? parameter : addresses[i];
      if (typeof parameter === 'string') bytes[i * slotBytes] = parameter.charCodeAt(0);
      else if (typeof parameter !== 'number') continue;
      else if (wide) int64[i] = BigInt(parameter);
      else int32[2 * i] = parameter;
    }
    native(...passed);
  };
}
