// Memory on the GPU that NVIDIA's libraries work in, kept from one call to the next.
import type { Pointer } from '../native/library.ts';
import type { Context } from './context.ts';

/** A call that needed more than this gives it all back. */
export const keptBytes = 256 * 2 ** 20;
const leastBytes = 2 ** 16;

/** What is held at one time: the library's own space, a copy that it destroys, results in its form, and small tables. */
type Region = 'library' | 'copy' | 'left' | 'right' | 'table' | 'info';

export class Workspace {
  private readonly context: Context;
  private readonly regions = new Map<Region, { address: Pointer; bytes: number }>();
  private host = new Uint8Array(leastBytes);

  constructor(context: Context) {
    this.context = context;
  }

  /** Valid until this region is taken again. All work is on one stream, so no call overtakes the last one's use. */
  take(region: Region, bytes: number): Pointer {
    const held = this.regions.get(region);
    if (held && held.bytes >= bytes) return held.address;
    this.release(region);
    const [address, size] = [new BigUint64Array(1), Math.max(bytes, leastBytes)];
    this.context.check(`cuMemAlloc of ${size} bytes`, this.context.enter().memAlloc(address, size));
    this.regions.set(region, { address: address[0], bytes: size });
    return address[0];
  }

  takeOnHost(bytes: number): Uint8Array {
    if (bytes > this.host.length) {
      this.context.synchronize();
      this.host = new Uint8Array(bytes);
    }
    return this.host;
  }

  /** The data, on the GPU. */
  table(data: ArrayBufferView): Pointer {
    const address = this.take('table', data.byteLength);
    this.context.check('cuMemcpyHtoD', this.context.driver.memcpyHtoD(address, data, data.byteLength));
    return address;
  }

  trim(): void {
    const total = [...this.regions.values()].reduce((sum, { bytes }) => sum + bytes, this.host.length);
    if (total <= keptBytes || this.context.lost) return;
    for (const region of this.regions.keys()) this.release(region);
    this.host = new Uint8Array(leastBytes);
  }

  private release(region: Region): void {
    const held = this.regions.get(region);
    if (!held) return;
    this.context.synchronize();
    this.regions.delete(region);
    this.context.check('cuMemFree', this.context.driver.memFree(held.address));
  }
}
