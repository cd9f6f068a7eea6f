// The elements of one entry, in row-major order, wherever they lie. In a batch on the CPU, each is a vector of entries.
import type { DeviceLimits } from '../../backends/device.ts';
import { countUpTo } from '../../core/counts.ts';
import { bytesPerElement, isFullFloat } from '../../core/dtype.ts';
import type { KernelArray } from '../../kernel/named.ts';
import type { Value } from '../../kernel/value.ts';
import { vectorBytes } from './limits.ts';

export interface Elements {
  at(index: number): Value;
  /** The elements that lie `choice` times `stride` further on. The choice is from 0 to `count` - 1. */
  shifted(choice: Value, count: number, stride: number): Elements;
}

export function valuesOf(elements: Elements, count: number): Value[] {
  return countUpTo(count).map((index) => elements.at(index));
}

/** Registers have no addresses, so an index that is not known chooses among them. */
function chosenFrom(at: Elements['at']): Elements {
  return {
    at,
    shifted: (choice, count, stride) =>
      chosenFrom((index) => {
        const options = countUpTo(count).map((option) => at(index + option * stride));
        return options.reduce((kept, value, option) => choice.eq(option).select(value, kept));
      }),
  };
}

export function inRegisters(values: readonly Value[]): Elements {
  return chosenFrom((index) => values[index]);
}

export function repeated(value: Value): Elements {
  const elements: Elements = { at: () => value, shifted: () => elements };
  return elements;
}

/** The consecutive entries that a thread works on, one in each lane. */
export interface Thread {
  readonly first: Value;
  readonly lanes: number;
  /** The size of the batch, as a number of the kernel. */
  readonly batch: () => Value;
  readonly limits: DeviceLimits;
}

interface Placement {
  /** The count of an entry's elements that are consecutive, or `Infinity` for an array without a batch. */
  readonly run: number;
  /** The index of element 0 of the first entry. It is a vector where each lane has been shifted by its own amount. */
  readonly start: Value;
  /** Elements of an entry are moved so many at a time, from a multiple of that. */
  readonly width: number;
}

/** The elements of an array that a thread reads or writes. */
export class InMemory implements Elements {
  private readonly array: KernelArray;
  private readonly thread: Thread;
  private readonly placement: Placement;
  private readonly lanes: number;

  private constructor(array: KernelArray, thread: Thread, placement: Placement) {
    this.array = array;
    this.thread = thread;
    this.placement = placement;
    this.lanes = placement.run === Infinity ? placement.start.lanes : thread.lanes;
  }

  static shared(array: KernelArray, thread: Thread): InMemory {
    return new InMemory(array, thread, { run: Infinity, start: array.builder.literal('int32', 0), width: 1 });
  }

  /** A CPU transposes a square of lanes by elements in registers. A GPU moves up to 16 aligned bytes at once. */
  static batched(array: KernelArray, thread: Thread, run: number): InMemory {
    const { first, lanes, limits } = thread;
    const widest = isFullFloat(array.dtype) ? vectorBytes / bytesPerElement(array.dtype) : 1;
    const width = Math.min(widest, limits.model === 'scatter' ? lanes : run & -run);
    return new InMemory(array, thread, { run, start: first.mul(run), width });
  }

  at(index: number): Value {
    const { array, lanes } = this;
    if (this.isOneVector) return array.get(this.address(0, index), lanes);
    const { first, width } = this.vectorAround(index);
    const inLane = (lane: number): Value =>
      array.get(this.address(lane, first), width, this.isAligned).lane(index - first);
    return array.builder.pack(countUpTo(lanes).map(inLane));
  }

  shifted(choice: Value, _: number, stride: number): InMemory {
    const { array, thread } = this;
    const { run, start, width } = this.placement;
    const step = choice.mul(stride < run ? stride : thread.batch().mul(stride));
    return new InMemory(array, thread, { run, start: start.add(step), width: stride < run ? 1 : width });
  }

  /** Writes the elements from 0 on. */
  store(values: readonly Value[]): void {
    const { array, lanes } = this;
    if (this.isOneVector)
      return values.forEach((value, index) => array.set(this.address(0, index), value.splat(lanes)));
    for (const lane of countUpTo(lanes)) {
      for (let index = 0; index < values.length;) {
        const { width } = this.vectorAround(index);
        const vector = array.builder.pack(values.slice(index, index + width).map((value) => value.lane(lane)));
        array.set(this.address(lane, index), vector, this.isAligned);
        index += width;
      }
    }
  }

  /** Whether the lanes of an element are neighbours in memory. */
  private get isOneVector(): boolean {
    return this.placement.run === 1 && this.placement.start.lanes === 1;
  }

  private get isAligned(): boolean {
    return this.placement.run % this.placement.width === 0;
  }

  /** The elements at the end of a run that fill no vector are moved one by one. */
  private vectorAround(index: number): { first: number; width: number } {
    const { run, width } = this.placement;
    const within = index % run;
    const skipped = within % width;
    return within - skipped + width <= run ? { first: index - skipped, width } : { first: index, width: 1 };
  }

  private address(lane: number, index: number): Value {
    const { run, start } = this.placement;
    const within = index % run;
    const base = index === within ? start.lane(lane) : start.lane(lane).add(this.thread.batch().mul(index - within));
    return base.add(run === Infinity ? within : lane * run + within);
  }
}
