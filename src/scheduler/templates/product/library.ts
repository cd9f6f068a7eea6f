// Hands a matrix product to the vendor's library, where one is installed and the product is large enough to gain.
import type { DeviceLimits } from '../../../backends/device.ts';
import type { StridedMatrices } from '../../../backends/routines.ts';
import { bytesPerElement } from '../../../core/dtype.ts';
import { cachedBytes } from '../../fusion-rules.ts';
import { usesLibraries } from '../../settings.ts';
import { denseAddress, indexAlong, partsOf, strideAlong } from '../../terms/indexing.ts';
import { replaceTerms } from '../../terms/nest.ts';
import { substitution } from '../../terms/rewrite.ts';
import { type Axis, type Slot, type Term, extentOf } from '../../terms/term.ts';
import { contiguity, loadsUnder } from '../access.ts';
import type { Lowering } from '../lower.ts';
import { tuningFor } from '../parameters.ts';
import type { Factor, Product } from './product.ts';

/** On a CPU each matrix of a batch is a call, which costs as much as this many multiplications in a kernel. */
const callWork = 2 ** 13;

/**
 * A library fuses nothing. A pass of its own over a matrix is paid for only if each element takes this many products:
 * fewer on the CPU, where the library's vectors are two to four times as wide as a kernel's.
 */
function productsPerPass(bytes: number, { model }: DeviceLimits): number {
  return model !== 'scatter' ? 256 : bytes > cachedBytes ? 32 : 8;
}

/**
 * A library's result is kept for as long as a tensor may read it. On a CPU, fresh memory for that outweighs the gain of a shallow
 * product, unless it is this many times as large.
 */
function shallownessOf(inner: Axis, { model }: DeviceLimits): number {
  return model === 'scatter' && inner.extent < 32 ? 8 : 1;
}

interface Operand {
  readonly slot: Slot;
  readonly matrices: StridedMatrices;
  /** The plan's numbers that move its offset, as the start of a slice does. */
  readonly moves: readonly { readonly slot: number; readonly scale: number }[];
}

/** An array as BLAS can address it, if it can. */
function strided(slot: Slot, address: Term, [down, across, batch]: readonly Axis[]): Operand | undefined {
  const { offset, parts } = partsOf(address);
  if (
    parts.some(([atom, scale]) => !['axis', 'scalar'].includes(atom.form.kind) || scale < 0) ||
    offset < 0 ||
    address.high >= slot.size
  )
    return undefined;
  const [rowStride, columnStride, batchStride] = [down, across, batch].map(
    (axis) => (axis && strideAlong(address, axis)) ?? 0,
  );
  const apart = (columnStride === 1 && rowStride >= across.extent) || (rowStride === 1 && columnStride >= down.extent);
  const moves = parts.flatMap(([{ form }, scale]) => (form.kind === 'scalar' ? [{ slot: form.slot, scale }] : []));
  return apart ? { slot, matrices: { offset, rowStride, columnStride, batchStride }, moves } : undefined;
}

function loaded({ form, operands }: Term, axes: readonly Axis[]): Operand | undefined {
  return form.kind === 'load' ? strided(form.slot, operands[0], axes) : undefined;
}

export function lowerToLibrary(product: Product, lowering: Lowering): boolean {
  const { terms, device } = lowering;
  const { nest, sum, inner, rows, columns, batch } = product;
  const { origin } = sum.form;
  if (!device.routine || !usesLibraries() || batch.length > 1 || origin?.repeats || origin?.forced) return false;
  const multiplications = extentOf(nest.axes) * inner.extent;
  const { libraryWork, librarySide } = tuningFor('placement', device, sum.dtype, 'large').parameters;
  if (
    multiplications < libraryWork * shallownessOf(inner, device.limits) ||
    Math.min(rows.axis.extent, columns.axis.extent) < librarySide ||
    (device.limits.model === 'scatter' && multiplications < callWork * extentOf(batch))
  )
    return false;

  const [leftAxes, rightAxes, resultAxes] = [
    [rows.axis, inner],
    [inner, columns.axis],
    [rows.axis, columns.axis],
  ];
  const left = loaded(rows.term, [...leftAxes, ...batch]);
  const right = loaded(columns.term, [...rightAxes, ...batch]);
  const bare = nest.stores.find(({ value, when }) => value === sum && !when);
  const target = bare && strided(bare.target, bare.address, [...resultAxes, ...batch]);
  const direct = target?.matrices.columnStride === 1 ? target : undefined;
  const epilogue = { ...nest, stores: nest.stores.filter((store) => !direct || store !== bare) };
  const worthAPass = (operand: Operand | undefined, reuse: Axis): boolean =>
    operand !== undefined ||
    reuse.extent >= productsPerPass((multiplications / reuse.extent) * bytesPerElement(sum.dtype), device.limits);
  const result = epilogue.stores.length === 0 ? direct : undefined;
  if (!worthAPass(left, columns.axis) || !worthAPass(right, rows.axis) || !worthAPass(result, inner)) return false;
  const routine = device.routine('gemm', sum.dtype);
  if (!routine) return false;

  const copied = ({ term }: Factor, axes: readonly Axis[]): Operand => {
    // The library takes either order, so the copy transposes nothing.
    // Of two axes along which a CPU would gather, the longer may be a flattened one, with rows to load.
    const loads = loadsUnder([term]);
    const gathers = device.limits.model === 'scatter' && axes.every((axis) => contiguity(loads, axis) < 0);
    const rank = (axis: Axis): number => (gathers ? axis.extent : contiguity(loads, axis));
    const order = axes.toSorted((one, other) => rank(one) - rank(other));
    const [load] = lowering.store([...batch.filter((axis) => term.free.includes(axis)), ...order], [term]);
    return loaded(load, [...axes, ...batch]) as Operand;
  };
  const a = left ?? copied(rows, leftAxes);
  // One copy serves a factor and its transpose.
  const isMirrored = (): boolean =>
    rows.axis.extent === columns.axis.extent &&
    substitution(terms, new Map([[rows.axis, indexAlong(terms, columns.axis)]]))(rows.term) === columns.term;
  const { rowStride, columnStride } = a.matrices;
  const transposed = { ...a, matrices: { ...a.matrices, rowStride: columnStride, columnStride: rowStride } };
  const b = right ?? (isMirrored() ? transposed : copied(columns, rightAxes));
  const address = bare && direct ? bare.address : denseAddress(terms, [...batch, ...resultAxes]);
  const c =
    direct ??
    (strided(lowering.scratch(sum.dtype, extentOf(nest.axes)), address, [...resultAxes, ...batch]) as Operand);
  const sizes = { batch: extentOf(batch), rows: rows.axis.extent, columns: columns.axis.extent, depth: inner.extent };
  const moves = [a, b, c].flatMap((operand) => operand.moves);
  const moved = ({ matrices, moves: own }: Operand, scalars: readonly number[]): StridedMatrices => ({
    ...matrices,
    offset: own.reduce((offset, move) => offset + move.scale * scalars[moves.indexOf(move)], matrices.offset),
  });
  lowering.launches.push({
    library: routine.library,
    source: `// ${routine.library} gemm: ${sizes.batch} of [${sizes.rows}, ${sizes.depth}] by [${sizes.depth}, ${sizes.columns}]\n`,
    run: (buffers, scalars) =>
      routine.run(buffers, { ...sizes, a: moved(a, scalars), b: moved(b, scalars), c: moved(c, scalars) }),
    buffers: [a.slot, b.slot, c.slot],
    scalars: moves.map(({ slot }) => ({ slot, dtype: 'int32' })),
    key: `${routine.library} gemm ${sum.dtype}`,
    tuning: { template: 'matmul', parameters: {}, from: routine.library },
    work: 4 * multiplications,
  });
  lowering.byLibrary.push(sum.form);
  if (!result) lowering.lower(replaceTerms(terms, epilogue, new Map([[sum, terms.load(c.slot, address)]])));
  return true;
}
