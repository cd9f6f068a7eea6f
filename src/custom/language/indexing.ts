// From a user's indices to an element. Out of range, a read is clamped along each axis and a write is dropped.
import { type DType, type StorageArray, isInteger, kindOf } from '../../core/dtype.ts';
import { DTypeError, ShapeError } from '../../core/errors.ts';
import { type Shape, formatShape, maxRank, sizeOf } from '../../core/shape.ts';
import type { Memory } from '../../kernel/ir.ts';
import type { Value } from '../../kernel/value.ts';
import { anyInteger, fitsIndex, indexType } from './intervals.ts';
import { type ArrayUse, type Region, type Tracing, fault } from './tracing.ts';
import { KernelValue, typedValue } from './value.ts';

/** An array of a kernel. */
export interface Storage {
  readonly tracing: Tracing;
  readonly region: Region;
  /** What messages call it. */
  readonly label: string;
  readonly dtype: DType;
  /** Where it lies, or the elements of a constant array. */
  readonly memory: Memory | StorageArray;
  readonly writable: boolean;
  /** Fixed when the kernel is defined, or given by each call for the input or output at this position. */
  readonly shape: Shape | number;
  readonly use?: ArrayUse;
}

interface Axis {
  readonly index: KernelValue<'int32'>;
  readonly length: Value;
}

export function sizeOfStorage({ tracing, shape }: Storage): Value {
  return typeof shape === 'number' ? tracing.unknown(`size${shape}`) : tracing.k.literal('int32', sizeOf(shape));
}

export function lengthAlong({ tracing, shape }: Storage, axis: number): Value {
  return typeof shape === 'number' ? tracing.unknown(`size${shape}.${axis}`) : tracing.k.literal('int32', shape[axis]);
}

/** `width` consecutive elements: one by its indices, or run number `indices[0]` of an array of such runs. */
export class Access {
  readonly axes: readonly Axis[];
  private readonly storage: Storage;
  private readonly width: number;

  constructor(storage: Storage, action: 'reads' | 'writes', indices: readonly unknown[], width: number) {
    const { tracing, label, shape } = storage;
    tracing.enter(label, storage.region);
    this.storage = storage;
    this.width = width;
    this.axes = this.lengths(indices.length).map((length, axis) => ({
      index: indexOf(storage, indices[axis]),
      length,
    }));
    this.axes.forEach(({ length }, axis) => {
      const index = indices[axis];
      if (typeof index !== 'number' || typeof shape === 'number' || (index >= 0 && index < length.known!)) return;
      throw tracing.error(`${label} has no index ${index}: its shape is ${formatShape(shape)}`, ShapeError);
    });
    if (tracing.faults) this.report(action);
  }

  /** The first element, which is in range only if `inRange` holds. */
  get first(): Value {
    return this.flat(this.axes.map(({ index }) => index.value));
  }

  get clamped(): Value {
    const { tracing } = this.storage;
    return this.flat(
      this.axes.map(({ index: { value, interval }, length }) => {
        const raised = interval[0] < 0 ? value.maximum(0) : value;
        if (length.known !== undefined) return interval[1] < length.known ? raised : raised.minimum(length.known - 1);
        // An empty array has room for one run, whatever its other axes are.
        return raised.minimum(tracing.once(() => sizeOfStorage(this.storage).eq(0).select(0, length.sub(1))));
      }),
    );
  }

  /** Undefined if it is known to hold. */
  get inRange(): Value | undefined {
    const tests = this.axes
      .filter(({ index: { interval }, length }) => interval[0] < 0 || interval[1] >= (length.known ?? 0))
      .map(({ index, length }) => index.value.bitcast('uint32').lt(length.bitcast('uint32')));
    return tests.length > 0 ? tests.reduce((a, b) => a.and(b)) : undefined;
  }

  private flat(indices: readonly Value[]): Value {
    return indices.reduce((sum, index, axis) => sum.mul(this.axes[axis].length).add(index)).mul(this.width);
  }

  private lengths(count: number): Value[] {
    const { storage, width } = this;
    const { tracing, label, shape, use } = storage;
    const fixed = typeof shape === 'number' ? undefined : shape;
    if (count === 0 || count > maxRank || (count > 1 && (width > 1 || (fixed && fixed.length !== count)))) {
      const wanted = width > 1 ? `one index for a run of ${width}` : 'one index, or one for each axis';
      throw tracing.error(`${label} takes ${wanted}, and got ${count}`, ShapeError);
    }
    if (count > 1) {
      use?.ranks.add(count);
      return Array.from({ length: count }, (_, axis) => lengthAlong(storage, axis));
    }
    if (fixed) {
      if (sizeOf(fixed) % width === 0) return [tracing.k.literal('int32', sizeOf(fixed) / width)];
      throw tracing.error(
        `${label} has ${sizeOf(fixed)} elements, which do not divide into runs of ${width}`,
        ShapeError,
      );
    }
    use?.widths.add(width);
    const size = sizeOfStorage(storage);
    return [width === 1 ? size : tracing.once(() => size.bitcast('uint32').quotient(width).bitcast('int32'))];
  }

  private report(action: string): void {
    const { tracing, label, shape } = this.storage;
    const { k, sites, faults } = tracing;
    const { inRange, axes, width } = this;
    if (!inRange || !faults) return;
    const site = sites.push({ action, label, shape, indices: axes.length, width }) - 1;
    const record = (): void => {
      faults.set(fault.site, site);
      for (const axis of [0, 1, 2]) faults.set(fault.item + axis, tracing.unknown(`global${axis}`));
      axes.forEach(({ index }, axis) => faults.set(fault.index + axis, index.value));
    };
    k.if(inRange.not(), () => k.if(faults.atomic('exchange', fault.found, 1).eq(0), record));
  }
}

function indexOf({ tracing, label }: Storage, given: unknown): KernelValue<'int32'> {
  const operation = `an index of ${label}`;
  if (!(given instanceof KernelValue) || given.dtype === indexType)
    return typedValue(tracing, operation, given, indexType);
  const { dtype } = given;
  if (!isInteger(dtype)) {
    throw tracing.error(
      `${operation} is ${dtype}, not an integer: use floorDiv for div, or astype('int32')`,
      DTypeError,
    );
  }
  // A wider index that is out of range must not wrap back into it.
  const raised = fitsIndex(dtype) || kindOf(dtype) === 'unsigned' ? given : given.maximum(anyInteger[0]);
  const held = fitsIndex(dtype) ? given : raised.minimum(anyInteger[1]);
  return typedValue(tracing, operation, held.astype(indexType), indexType);
}
