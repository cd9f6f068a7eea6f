// Hands out the wasm memory: segregated free lists, with neighbours merged as they are freed.
import { roundUp } from '../../core/counts.ts';
import { OutOfMemoryError } from '../../core/errors.ts';
import { bufferGranularity } from '../device.ts';
import { maxPages, pageBytes } from './assembler.ts';
import { heapStart } from './layout.ts';

/** A stretch of the memory. The extents tile the heap, and no two free ones are neighbours. */
export interface Extent {
  readonly address: number;
  bytes: number;
  /** Its place in its free list, or -1 while it is in use. */
  position: number;
  below: Extent | undefined;
  above: Extent | undefined;
}

/** A vector load may reach past the last buffer. */
const endSlack = bufferGranularity;
export const heapCapacity = maxPages * pageBytes - heapStart - endSlack;

/** Pages that are never touched cost nothing, and each growth is slow, so the memory doubles up to this step. */
const largestStepPages = 4096;
/** Entries of a free list that are tried before a larger extent is split. */
const recentCount = 8;
const mostSpare = 16;

function sizeClass(bytes: number): number {
  return 31 - Math.clz32(bytes);
}

export class Heap {
  private readonly memory: WebAssembly.Memory;
  private readonly onGrowth: () => void;
  /** By `sizeClass`, with the most recently freed, which is likely still cached, at the end. */
  private readonly freeLists: Extent[][] = Array.from({ length: 32 }, () => []);
  /** Freed extents of the least size, which small work wants again at once. They merge before any large request. */
  private readonly spare: Extent[] = [];
  private top: Extent;
  private used = 0;

  constructor(memory: WebAssembly.Memory, onGrowth: () => void) {
    this.memory = memory;
    this.onGrowth = onGrowth;
    const bytes = memory.buffer.byteLength - heapStart - endSlack;
    this.top = { address: heapStart, bytes, position: -1, below: undefined, above: undefined };
    this.list(this.top);
  }

  /** Addresses are multiples of `bufferGranularity`. */
  allocate(requested: number): Extent {
    const bytes = roundUp(requested, bufferGranularity);
    const spare = bytes === bufferGranularity ? this.spare.pop() : undefined;
    if (spare) {
      this.used += bytes;
      return spare;
    }
    if (bytes >= pageBytes) for (const small of this.spare.splice(0)) this.reclaim(small);
    const extent = this.find(bytes) ?? this.grow(bytes);
    this.unlist(extent);
    if (extent.bytes > bytes) this.list(this.split(extent, bytes));
    this.used += bytes;
    return extent;
  }

  free(extent: Extent): void {
    this.used -= extent.bytes;
    if (extent.bytes === bufferGranularity && this.spare.length < mostSpare) this.spare.push(extent);
    else this.reclaim(extent);
  }

  private find(bytes: number): Extent | undefined {
    if (bytes > heapCapacity) return undefined;
    const own = this.freeLists[sizeClass(bytes)];
    for (let i = own.length - 1; i >= 0 && i >= own.length - recentCount; i--) {
      if (own[i].bytes >= bytes) return own[i];
    }
    for (let larger = sizeClass(bytes) + 1; larger < this.freeLists.length; larger++) {
      if (this.freeLists[larger].length > 0) return this.freeLists[larger].at(-1);
    }
    return own.findLast((extent) => extent.bytes >= bytes);
  }

  /** Makes the top extent a free one of at least `bytes`. */
  private grow(bytes: number): Extent {
    const pages = this.memory.buffer.byteLength / pageBytes;
    const needed = Math.ceil((bytes - (this.top.position < 0 ? 0 : this.top.bytes)) / pageBytes);
    const generous = Math.max(needed, Math.min(pages, largestStepPages, maxPages - pages));
    const fits = pages + needed <= maxPages;
    const added = fits ? [generous, needed].find((count) => this.tryGrowth(count)) : undefined;
    if (added === undefined) {
      const cause = fits ? 'the system gives no more memory' : 'WebAssembly memory ends at 4 GiB';
      throw new OutOfMemoryError(
        `cpu: no room for ${bytes} bytes beside the ${this.used} in use, as ${cause}: keep fewer or smaller tensors`,
      );
    }
    const kept = this.top.bytes;
    this.reclaim(this.insertAbove(this.top, this.top.address + kept, added * pageBytes));
    this.onGrowth();
    return this.top;
  }

  private tryGrowth(pages: number): boolean {
    try {
      this.memory.grow(pages);
      return true;
    } catch {
      return false;
    }
  }

  /** Cuts `extent` down to `bytes`, and returns the rest. */
  private split(extent: Extent, bytes: number): Extent {
    const rest = this.insertAbove(extent, extent.address + bytes, extent.bytes - bytes);
    extent.bytes = bytes;
    return rest;
  }

  private insertAbove(below: Extent, address: number, bytes: number): Extent {
    const extent: Extent = { address, bytes, position: -1, below, above: below.above };
    if (below.above) below.above.below = extent;
    else this.top = extent;
    below.above = extent;
    return extent;
  }

  private reclaim(extent: Extent): void {
    const { below, above } = extent;
    if (above && above.position >= 0) {
      this.unlist(above);
      this.absorb(extent, above);
    }
    if (below && below.position >= 0) {
      this.unlist(below);
      this.absorb(below, extent);
      this.list(below);
    } else {
      this.list(extent);
    }
  }

  private absorb(lower: Extent, upper: Extent): void {
    lower.bytes += upper.bytes;
    lower.above = upper.above;
    if (upper.above) upper.above.below = lower;
    else this.top = lower;
  }

  private list(extent: Extent): void {
    extent.position = this.freeLists[sizeClass(extent.bytes)].push(extent) - 1;
  }

  private unlist(extent: Extent): void {
    const list = this.freeLists[sizeClass(extent.bytes)];
    const last = list.pop()!;
    if (last !== extent) {
      list[extent.position] = last;
      last.position = extent.position;
    }
    extent.position = -1;
  }
}
