// Fresh memory takes fewer faults on huge pages. Linux often gives those only on request, which NumPy makes too.
import { inNode } from '../../core/platform.ts';
import { type Bound, addressOf, bind, processLibrary } from './library.ts';

const prototypes = { madvise: 'int madvise(void *start, size_t bytes, int advice)' } as const;
/** `MADV_HUGEPAGE`. */
const hugePages = 14;
const pageBytes = 2 ** 21;
/** Less memory does not repay loading koffi. */
const leastBytes = 2 ** 25;

let system: Bound<typeof prototypes> | null | undefined;

/** Only a hint, so without koffi, or where the system declines it, nothing happens. */
export function askForHugePages<Holder extends { readonly buffer: ArrayBufferLike }>(holder: Holder): Holder {
  const { byteLength } = holder.buffer;
  const repays = byteLength >= (system ? 2 * pageBytes : leastBytes);
  if (!repays || system === null || !inNode || process.platform !== 'linux') return holder;
  try {
    system ??= bind(processLibrary(), prototypes);
    const start = Number(addressOf(new Uint8Array(holder.buffer, 0, 1)));
    const skipped = (pageBytes - (start % pageBytes)) % pageBytes;
    system.madvise(BigInt(start + skipped), byteLength - skipped, hugePages);
  } catch {
    system = null;
  }
  return holder;
}
