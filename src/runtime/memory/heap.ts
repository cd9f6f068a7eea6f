// One device's memory: a pool of free buffers, sweeps that find dead values, and spilling when that is not enough.
import { type Device, bufferGranularity, isCpu } from '../../backends/device.ts';
import { powerOfTwoBelow, roundUp } from '../../core/counts.ts';
import { OutOfMemoryError } from '../../core/errors.ts';
import { inNode } from '../../core/platform.ts';
import { capacityOf, memoryLimit } from '../../scheduler/settings.ts';
import { counters } from '../stats.ts';
import { collectGarbage, releaseWeakTargets } from './collector.ts';
import { Copy, type Home, type Stored } from './stored.ts';
import { mayForce, noteAllocation } from './synchronous-work.ts';
import { readPart } from './transfer.ts';
import {
  bookkeepingBytes,
  forget,
  listNursery,
  nurseryIsDue,
  nurseryIsStale,
  ownerOf,
  sweepNursery,
} from './weak-holds.ts';

const mebibyte = 2 ** 20;
/** Rough rates, to weigh a sweep against the work between sweeps, and against a spill. */
const hostBytesPerMillisecond = 2 * mebibyte;
const gpuBytesPerMillisecond = 512 * mebibyte;
const evaluationMilliseconds = 0.02;
/** A request sets the pace of sweeps for at least this many more. */
const requestsRemembered = 2048;
/** Sweeps take this many times as long as the allocations that make them rarer. */
const sweepsPerGrowth = 8;

const leastRoom = 64 * mebibyte;
/** The first use of the CPU's memory can take longer than a sweep does, so the room for garbage grows only as sweeps recur. */
const garbagePerFreshByte = 16;

const heaps = new Map<Device, Heap>();
let clock = 0;
let recentSweeps: number[] = [];
let sweepMilliseconds = 10;

/** The estimate moves only when the cost has clearly changed, so that noise does not make the use of memory wander. */
function noteSweep(milliseconds: number): void {
  recentSweeps = [...recentSweeps.slice(-2), milliseconds];
  if (recentSweeps.length < 3) return;
  const least = Math.min(...recentSweeps);
  if (least > 4 * sweepMilliseconds || Math.max(...recentSweeps) < sweepMilliseconds / 2) sweepMilliseconds = least;
}

export function heapOf(device: Device): Heap {
  const heap = heaps.get(device) ?? new Heap(device);
  heaps.set(device, heap);
  return heap;
}

export function touch(copy: Copy): void {
  copy.lastUse = ++clock;
}

/** A sweep forces a collection, except in a web page, where it cannot. `more` is what is about to be allocated. */
function maySweep(more: number = 0): boolean {
  return !inNode || mayForce('major', more);
}

export class Heap implements Home {
  readonly device: Device;
  /** The CPU's allocator merges free blocks itself, and gains nothing from a pool. */
  private readonly pools: boolean;
  /** Each knows its `place` here. */
  private readonly live: Copy[] = [];
  private readonly pool = new Map<number, { buffers: unknown[]; lastFree: number }>();
  private liveBytes = 0;
  private pooledBytes = 0;
  /** The least that has been in use since the last sweep, and when that ended. */
  private survivors = 0;
  private sweptAt = performance.now();
  /** The largest request in this run of `requestsRemembered`, and in the run before. */
  private largest = [0, 0];
  private requests = 0;
  private requestsWhenSwept = 0;
  /**
   * What stays on the device where garbage cannot be told from live values, as in a web page. It grows by each spilled
   * value that comes back, so that a large working set is not moved to and fro.
   */
  private workingSet = 256 * mebibyte;
  /** The milliseconds to spend on sweeping the nursery before the pool grows again. A large buffer can cost twenty sweeps. */
  private growthDebt = 0;
  /** The bytes of all the values that were freed after they had left the nursery. */
  private oldGarbage = 0;
  private readonly spilled = new WeakSet<Stored>();

  constructor(device: Device) {
    this.device = device;
    this.pools = !isCpu(device);
  }

  /** Gives a value a buffer here, with undefined contents. */
  place(value: Stored): Copy {
    const bytes = this.sizeClass(value.bytes);
    if (++this.requests % requestsRemembered === 0) this.largest = [0, this.largest[0]];
    if (bytes > this.largest[0]) this.largest[0] = bytes;
    const crowded = (): boolean => this.load - this.survivors > this.roomForGarbage();
    const urgent = (): boolean => this.growthDebt > 0 || crowded();
    if (
      nurseryIsDue(this.device, this.roomForYoung(bytes), urgent) &&
      (!this.pool.get(bytes)?.buffers.length || crowded())
    ) {
      const start = performance.now();
      sweepNursery();
      this.growthDebt -= performance.now() - start;
      this.requestsWhenSwept = this.requests;
    } else if (nurseryIsStale(this.device)) {
      listNursery();
    }
    if (value.host && this.spilled.delete(value)) this.workingSet += bytes;
    if (maySweep() && crowded() && !this.sweep()) {
      const kept = Math.min(capacityOf(this.device) / 4, Math.max(this.workingSet, 8 * this.recentRequest));
      this.spill(this.liveBytes * (1 - kept / this.load));
    }
    const copy = new Copy(this, this.obtain(bytes), bytes, value);
    touch(copy);
    copy.place = this.live.push(copy) - 1;
    this.liveBytes += bytes;
    counters.liveBytes += bytes;
    value.copies = value.copies.length === 0 ? [copy] : [...value.copies, copy];
    return copy;
  }

  private get load(): number {
    return this.liveBytes + this.live.length * bookkeepingBytes;
  }

  /** A step's small scratch must not make the large result beside it look like a heap of garbage. */
  private get recentRequest(): number {
    return Math.max(this.largest[0], this.largest[1]);
  }

  /** Sizes within a sixteenth of each other share a class, so that a pooled buffer serves a changing length. */
  private sizeClass(bytes: number): number {
    const step = Math.max(bufferGranularity, this.pools ? powerOfTwoBelow(bytes / 16) : 0);
    const rounded = roundUp(bytes, step);
    return Math.min(rounded, Math.max(this.device.limits.maxBufferBytes, roundUp(bytes, bufferGranularity)));
  }

  /** The cheap sweep must come before the dear one is due, also on a device that has room for few such buffers. */
  private roomForYoung(bytes: number): number {
    const unswept = this.requests - this.requestsWhenSwept;
    // On WebGPU a new buffer, however small, also needs bind groups, and its first launches are submitted alone.
    if (this.device.asynchronous && unswept > 512) return 0;
    // Large work that is over must not let small garbage pile up.
    const request = unswept > 128 ? bytes : this.recentRequest;
    return Math.max(16 * mebibyte, this.pools ? Math.min(16 * request, this.roomForGarbage() / 2) : 0);
  }

  /**
   * Enough that making the garbage, in buffers of the recent size, takes a few times as long as sweeping it up. Small buffers
   * get a fixed most, so that slow sweeps cost time and not ever more memory.
   */
  roomForGarbage(): number {
    const request = this.recentRequest;
    const { description, limits } = this.device;
    const fast = description.type === 'gpu' && !description.software;
    const milliseconds = evaluationMilliseconds + request / (fast ? gpuBytesPerMillisecond : hostBytesPerMillisecond);
    const paced = Math.min(
      ((3 * sweepMilliseconds) / milliseconds) * (request + bookkeepingBytes),
      Math.max(512 * mebibyte, 256 * request),
    );
    const earned = this.pools || !inNode ? Infinity : leastRoom + 2 * request + this.oldGarbage / garbagePerFreshByte;
    const wanted = Math.max(this.survivors / 2, Math.min(Math.max(24 * request, paced), earned));
    return Math.max(leastRoom, Math.min(wanted, limits.memoryBytes / 4));
  }

  free(copy: Copy): void {
    if (this.live[copy.place] !== copy) return;
    const last = this.live.pop() as Copy;
    if (last !== copy) this.live[(last.place = copy.place)] = last;
    const buffer = copy.detach();
    forget(copy);
    if (copy.owner instanceof WeakRef) this.oldGarbage += copy.bytes;
    this.liveBytes -= copy.bytes;
    counters.liveBytes -= copy.bytes;
    this.survivors = Math.min(this.survivors, this.load);
    if (!this.pools) return this.device.free(buffer);
    this.device.discard?.(buffer);
    let shelf = this.pool.get(copy.bytes);
    if (!shelf) this.pool.set(copy.bytes, (shelf = { buffers: [], lastFree: 0 }));
    shelf.buffers.push(buffer);
    shelf.lastFree = ++clock;
    this.pooledBytes += copy.bytes;
  }

  /** The sizes that were freed last are trimmed last. */
  private trimPool(keep: number): void {
    if (this.pooledBytes <= keep) return;
    for (const [bytes, { buffers }] of [...this.pool].sort(([, a], [, b]) => a.lastFree - b.lastFree)) {
      while (this.pooledBytes > keep && buffers.length > 0) {
        this.pooledBytes -= bytes;
        this.device.free(buffers.pop());
      }
      if (buffers.length > 0) return;
      this.pool.delete(bytes);
    }
  }

  private obtain(bytes: number): unknown {
    const capacity = capacityOf(this.device);
    const excess = (): number => this.liveBytes + bytes - capacity;
    if (excess() > 0) sweepNursery();
    if (excess() > 0 && bytes <= capacity) {
      const spillIsCheaper =
        !this.device.asynchronous &&
        performance.now() - this.sweptAt < 4 * sweepMilliseconds &&
        this.liveBytes < sweepMilliseconds * hostBytesPerMillisecond;
      // Some room to spare, so that the next few buffers need neither a sweep nor a spill.
      const wanted = (): number => excess() + capacity / 8;
      const sweeps = !spillIsCheaper && maySweep(wanted());
      if (sweeps) this.sweep();
      this.spill(wanted());
      // Any program is better stopped for a collection than refused.
      if (!sweeps && excess() > 0 && this.sweep()) this.spill(wanted());
    }
    if (excess() > 0) {
      const { backend } = this.device.description;
      const cause = capacity === memoryLimit() ? 'memoryLimit allows' : 'the device has room for';
      throw new OutOfMemoryError(
        `${backend}: ${bytes} bytes are needed beside ${this.liveBytes} in use, and ${cause} ${Math.floor(capacity)}`,
      );
    }
    const pooled = this.pool.get(bytes)?.buffers;
    if (pooled?.length) {
      this.pooledBytes -= bytes;
      return pooled.pop();
    }
    this.trimPool(Math.min(-excess(), this.roomForGarbage()));

    // Other programs may have taken the device's memory, so a refusal gets the same remedies, the cheapest first.
    for (const remedy of [() => this.sweep(), () => this.spill(bytes), () => this.spill(Infinity)]) {
      try {
        return this.allocate(bytes);
      } catch (error) {
        if (!(error instanceof OutOfMemoryError)) throw error;
        remedy();
        this.trimPool(0);
      }
    }
    return this.allocate(bytes);
  }

  private allocate(bytes: number): unknown {
    if (!this.pools) return this.device.allocate(bytes);
    const start = performance.now();
    const buffer = this.device.allocate(bytes);
    this.growthDebt = sweepsPerGrowth * (performance.now() - start);
    return buffer;
  }

  /** Frees the buffers of dead values on every device. Gives false if it could find only those that had been collected. */
  private sweep(): boolean {
    sweepNursery(true);
    const start = performance.now();
    const collected = collectGarbage();
    for (const heap of heaps.values()) {
      for (const copy of heap.live.slice()) if (!ownerOf(copy)) heap.free(copy);
      heap.survivors = heap.load;
    }
    releaseWeakTargets();
    this.sweptAt = performance.now();
    noteSweep(this.sweptAt - start);
    return collected;
  }

  /** Takes at least `bytes` off the device if it can, the least recently used first. What is only here goes to the host. */
  private spill(bytes: number): void {
    if (bytes <= 0) return;
    const goal = this.liveBytes - bytes;
    sweepNursery(true);
    for (const copy of this.live.toSorted((a, b) => a.lastUse - b.lastUse)) {
      if (this.liveBytes <= goal) break;
      const value = ownerOf(copy);
      if (!value) {
        this.free(copy);
      } else if (value !== 'nursery' && value.pins === 0 && value.readable) {
        // A copy on another GPU does not count: it may not be readable at once, and may be lost.
        const onCpuToo = value.copies.some((other) => other !== copy && isCpu(other.device));
        if (!onCpuToo) value.host ??= readPart(value, 0, value.size);
        noteAllocation(value.bytes);
        value.drop(copy);
        this.spilled.add(value);
      }
    }
    if (mayForce('major')) releaseWeakTargets();
  }
}
