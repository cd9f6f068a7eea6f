// One call of a user's kernel as the body of a primitive: whether a device can run it, and its launches.
import type { DeviceLimits } from '../../backends/device.ts';
import { powerOfTwoAbove } from '../../core/counts.ts';
import { bytesPerRegister, dtypes, isInexact, isLong } from '../../core/dtype.ts';
import { type Shape, sizeOf } from '../../core/shape.ts';
import { type Kernel, contains } from '../../kernel/ir.ts';
import { uses } from '../../kernel/legalize/index.ts';
import type { KernelsBody } from '../../scheduler/primitives/body.ts';
import type { Launcher } from '../../tensor/primitive.ts';
import type { Traced } from '../trace.ts';
import type { Footprint } from './footprint.ts';
import { type Form, type Layout, clearingForm, elementForm, elementsPerItem, itemForm } from './forms.ts';

/** All that the launches of a call depend on. */
export interface Invocation {
  readonly traced: Traced;
  readonly layout: Layout;
  readonly range: Shape;
  /** Of the traced kernel's buffers. */
  readonly shapes: readonly Shape[];
  /** The unknowns that are passed as plain numbers, in order. */
  readonly numbers: readonly string[];
  /** By name, the ranges and sizes that a kernel may ask for. */
  readonly sizes: Readonly<Record<string, number>>;
  readonly footprint: Footprint;
}

/** OpenCL on a CPU keeps the private arrays of a whole group on one thread's stack. */
const maxPrivateBytesPerGroup = 2 ** 20;
/** A device that allows this many turns has no limit but that of its counters. */
const countableTurns = 2 ** 31 - 1;
const usualGroupSize = 128;
const lockstepItems = 8;

/** Each is padded to a vector, as devices do. */
function bytesOf(arrays: Kernel['locals']): number {
  return arrays.reduce((sum, { dtype, length }) => sum + 16 * Math.ceil((length * bytesPerRegister(dtype)) / 16), 0);
}

function freeGroupSize({ kernel }: Traced, { maxGroupSize, model }: DeviceLimits): number {
  // A device with no groups of its own takes the items of one through its vector lanes.
  if (model === 'scatter') return lockstepItems;
  return Math.min(
    maxGroupSize,
    bytesOf(kernel.privates) * usualGroupSize > maxPrivateBytesPerGroup ? 32 : usualGroupSize,
  );
}

/** The turns of one item of the element form, rounded up so that few calls differ in it. */
export function elementIterations({ iterations }: Footprint): number {
  return powerOfTwoAbove(elementsPerItem * (iterations + 2));
}

function formsOf({ traced, layout, footprint }: Invocation, limits: DeviceLimits): Form[] {
  if (limits.model !== 'map') return [itemForm(traced, layout, freeGroupSize(traced, limits))];
  return footprint.outputs.map((_, i) => elementForm(traced, layout, traced.signature.inputs.length + i));
}

function lackOfElementForm({ traced: { kernel, hasBarrier, sites }, footprint }: Invocation): string | undefined {
  if (hasBarrier || kernel.locals.length > 0) return 'has no groups, for local arrays and barriers';
  if (sites || contains(kernel.body, 'atomic')) return 'has no atomics';
  if (footprint.outputs.every(({ strides }) => strides)) return undefined;
  return 'has no scattered writes, and cannot read an output: an item must write elements of its own, found from its global id';
}

function lackFor({ kernel }: Form, limits: DeviceLimits): string | undefined {
  // Every device computes indices and conditions, even one that cannot hold them in memory.
  const lacking = dtypes.find(
    (dtype) =>
      (isInexact(dtype) || isLong(dtype)) && !limits.dtypes.includes(dtype) && uses(kernel, (used) => used === dtype),
  );
  if (lacking) return `has no ${lacking}`;
  const { buffers, scalars, groupSize, locals, privates } = kernel;
  const needs: [string, number, number][] = [
    ['arrays in a kernel', buffers.length, limits.maxBuffers],
    ['outputs in a kernel', buffers.filter(({ written }) => written).length, limits.maxWrittenBuffers],
    ['scalars and sizes in a kernel', scalars.length, limits.maxScalars],
    ['items in a group', groupSize, limits.maxGroupSize],
    // A renderer may add a word of its own, by which a group agrees on a condition.
    ['bytes of local memory', locals.length > 0 ? bytesOf(locals) + 16 : 0, limits.localBytes],
    ['bytes of private memory in a group', bytesOf(privates) * groupSize, maxPrivateBytesPerGroup],
  ];
  const [what, needed, most] = needs.find(([, count, limit]) => count > limit) ?? [];
  return what && `has at most ${most} ${what}, not ${needed}`;
}

function lackOf(invocation: Invocation, limits: DeviceLimits): string | undefined {
  const { footprint } = invocation;
  const lack = limits.model === 'map' ? lackOfElementForm(invocation) : undefined;
  if (lack) return lack;
  if (Math.min(elementIterations(footprint), countableTurns) > limits.maxIterations)
    return 'cuts long loops short, and these are not known to be short';
  return formsOf(invocation, limits)
    .map((form) => lackFor(form, limits))
    .find(Boolean);
}

function emit(invocation: Invocation, launcher: Launcher): void {
  const { traced, layout, range, shapes, numbers, sizes, footprint } = invocation;
  const { limits, inputs, outputs } = launcher;
  const count = traced.signature.inputs.length;
  const items = sizeOf(range);
  const args = Object.fromEntries([
    ...Object.entries(sizes),
    ...[...inputs.slice(0, count), ...outputs].map((slot, position) => [`array${position}`, slot]),
    ...layout.stored.map((name, i) => [name, inputs[count + i]]),
    ...numbers.map((name, i) => [name, launcher.numbers[i]]),
  ]);
  const byElement = limits.model === 'map';
  const forms = formsOf(invocation, limits);
  const iterations = elementIterations(footprint);
  outputs.forEach((array, i) => {
    const size = sizeOf(shapes[count + i]);
    const vectors = Math.ceil(size / elementsPerItem);
    const { strides = [], covered = false } = footprint.outputs[i] ?? {};
    if (byElement && items > 0) {
      const along = Object.fromEntries(strides.map((stride, axis) => [`stride${axis}`, stride]));
      launcher.launch(forms[i], { ...args, ...along }, { groups: vectors, work: size * footprint.work, iterations });
    } else if (!covered) {
      const groupSize = Math.min(limits.maxGroupSize, usualGroupSize);
      launcher.launch(
        clearingForm(array.dtype, groupSize),
        { array, size },
        { groups: Math.ceil(vectors / groupSize), work: vectors },
      );
    }
  });
  if (byElement) return;
  const [form] = forms;
  const groups = traced.signature.groupSize
    ? sizeOf(range.map((_, axis) => sizes[`groups${axis}`]))
    : Math.ceil(items / form.kernel.groupSize);
  // With no work to share, one thread runs the items in order, and so the fault that is reported is always the same.
  launcher.launch(form, args, { groups, work: traced.sites ? 0 : items * footprint.work, iterations });
}

export function kernelBodyOf(invocation: Invocation): KernelsBody {
  return {
    kind: 'kernels',
    numbers: invocation.numbers.length,
    refuses({ limits }) {
      const lack = lackOf(invocation, limits);
      return lack && `unsupported kernel: the device ${lack}`;
    },
    emit: (launcher) => emit(invocation, launcher),
  };
}
