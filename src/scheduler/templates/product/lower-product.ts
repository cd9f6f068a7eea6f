// Chooses the form of a matrix product's kernel, and the copies and splits that go before it.
import { powerOfTwoAbove, roundUp } from '../../../core/counts.ts';
import { bytesPerElement } from '../../../core/dtype.ts';
import { maxSize } from '../../../core/shape.ts';
import { isAligned, affine, indexAlong, strideAlong } from '../../terms/indexing.ts';
import { type Nest, denseNest, replaceTerms } from '../../terms/nest.ts';
import { substitution } from '../../terms/rewrite.ts';
import type { Cut } from '../../terms/order.ts';
import { type Axis, type Slot, type Term, extentOf, forcedPass, lengthOf } from '../../terms/term.ts';
import { shortExtent } from '../access.ts';
import { cellsOf } from '../grid.ts';
import type { Emitted } from '../launch.ts';
import type { Lowering } from '../lower.ts';
import { texelLanes } from '../map.ts';
import type { TuningOf } from '../parameters.ts';
import { cutInto, splitReductions } from '../split.ts';
import { lowerToLibrary } from './library.ts';
import { localProductKernel } from './local-tiles.ts';
import { type Factor, type Parameters, type Product, findProduct, tilesOf } from './product.ts';
import { type Panels, blockedProductKernel, directProductKernel, texelProductKernel } from './register-tiles.ts';

/** A factor is worth copying into a better order if each of its elements is then read this many times. */
const reuseToPack = 96;
/** No sum runs longer than this in one register, nor for long outside the CPU's cache. */
export const longestRun = 2 ** 16;
const cachedBytes = 2 ** 18;
/** The greatest `depth` of a GPU's tiles. */
export const longestSlab = 64;

/** Lowers a nest that holds a matrix product large enough for tiles, or gives false. */
export function lowerProduct(nest: Nest, lowering: Lowering): boolean {
  const product = findProduct(nest);
  if (!product) return false;
  const { model } = lowering.device.limits;
  const [rows, columns] = [product.rows.axis.extent, product.columns.axis.extent];
  // Products with a short side are reductions that are limited by memory, and many tiny ones fill no tile.
  if (model === 'group' ? Math.min(rows, columns) < shortExtent : Math.max(rows, columns) < 4 || columns < 4)
    return false;
  if (model === 'map' && product.columns.axis !== nest.axes.at(-1)) return false;
  if (!canFollow(product, lowering)) return false;

  // The library's copies of the factors come first on a CPU, since staging would fix their order.
  if (model === 'scatter' && product.sum.height === 1 && lowerToLibrary(product, lowering)) return true;
  const staged =
    lowering.staged(nest, { loops: [nest.axes], only: product.sum }) ??
    (model === 'map' && inTexels(product, lowering));
  if (staged) lowering.lower(staged);
  else if (!lowerToLibrary(product, lowering)) lowerTiled(product, lowering);
  return true;
}

/** Parts of the inner axis are a multiple of this long, so that they hold whole slabs and aligned vectors. */
function granuleOf({ depth }: Parameters): number {
  return Math.min(depth, longestSlab);
}

/** Whether tiles can keep the order that a product is forced to have, if it has one. Only the CPU's add in blocks. */
function canFollow({ sum, nest }: Product, lowering: Lowering): boolean {
  const forced = forcedPass(sum);
  if (!forced || lowering.device.limits.model === 'scatter') return true;
  const granule = granuleOf(lowering.tuning('matmul', nest).parameters);
  return forced.loops.blocks[0] === 0 && (forced.cut?.length ?? 0) % granule === 0;
}

/** Tiles shrink to fit a small matrix, so that few items work on padding. */
function fitted(parameters: Parameters, { rows, columns }: Product): Parameters {
  const fit = (tile: number, perThread: number, extent: number): [number, number] => {
    const smaller = Math.min(tile, Math.max(powerOfTwoAbove(extent), parameters.vectorWidth));
    const items = Math.max(Math.min(tile / perThread, smaller / parameters.vectorWidth), 1);
    return smaller < tile ? [smaller, smaller / items] : [tile, perThread];
  };
  const [tileRows, rowsPerThread] = fit(parameters.tileRows, parameters.rowsPerThread, rows.axis.extent);
  const [tileColumns, columnsPerThread] = fit(parameters.tileColumns, parameters.columnsPerThread, columns.axis.extent);
  return { ...parameters, tileRows, rowsPerThread, tileColumns, columnsPerThread };
}

/** How to split the inner axis, if at all. */
function cutFor(
  product: Product,
  parameters: Parameters,
  { device: { limits }, maxIterations }: Lowering,
): Cut | undefined {
  const { inner, rows, columns, nest, sum } = product;
  const { tileRows, tileColumns, rowsPerThread, columnsPerThread, depth, threads } = parameters;
  const itemsPerTile = limits.model === 'scatter' ? 1 : (tileRows / rowsPerThread) * (tileColumns / columnsPerThread);
  const idle = threads / (cellsOf(tilesOf(product, parameters)) * itemsPerTile);
  const forParallelism = Math.min(idle, inner.extent / (limits.model === 'scatter' ? 1024 : 256));
  const bytesPerStep = (rows.axis.extent + columns.axis.extent) * bytesPerElement(sum.dtype);
  const thin = limits.model === 'scatter' && Math.max(rows.axis.extent, columns.axis.extent) < reuseToPack;
  const run = Math.min(longestRun, (depth * maxIterations) / 2, thin ? cachedBytes / bytesPerStep : Infinity);
  const wanted = Math.max(forParallelism >= 2 ? Math.floor(forParallelism) : 1, Math.ceil(inner.extent / run));
  const parts = Math.min(wanted, Math.floor(maxSize / 2 / extentOf(nest.axes)));
  const granule = granuleOf(parameters);
  return parts > 1 && inner.extent > granule ? cutInto(parts, [inner], inner, granule) : undefined;
}

function lowerTiled(product: Product, lowering: Lowering): void {
  const { terms, device } = lowering;
  const found = lowering.tuning('matmul', product.nest);
  const parameters = device.limits.model === 'group' ? fitted(found.parameters, product) : found.parameters;
  const tuning = { ...found, parameters };
  lowering.tiled.push(product.sum.form);
  const forced = forcedPass(product.sum);
  const cut = forced ? forced.cut : cutFor(product, parameters, lowering);
  if (!cut) return addKernel(product, tuning, lowering);
  const cutting = { cut, partsOutermost: true };
  const { partial, finished } = splitReductions(terms, [product.sum], product.nest.axes, cutting, lowering.scratch);
  addKernel(findProduct(partial) as Product, tuning, lowering);
  lowering.lower(replaceTerms(terms, product.nest, finished));
}

function addKernel(product: Product, tuning: TuningOf<'matmul'>, lowering: Lowering): void {
  const { limits } = lowering.device;
  const { parameters } = tuning;
  const panels = limits.model === 'scatter' && parameters.localMemory ? packed(product, parameters, lowering) : {};
  lowering.add(product.nest, tuning, (nest): Emitted => {
    const part = { ...product, nest };
    const iterations = Math.ceil(lengthOf(product.sum.form) / parameters.depth) + parameters.depth;
    if (limits.model === 'map') return { ...texelProductKernel(part, parameters, limits), iterations };
    if (limits.model === 'scatter') return blockedProductKernel(part, parameters, panels, limits);
    return (parameters.localMemory ? localProductKernel : directProductKernel)(part, parameters, limits);
  });
}

function batchOf({ batch }: Product, { term }: Factor): Axis[] {
  return batch.filter((axis) => term.free.includes(axis));
}

/** Copies each factor that is read often enough into panels, which the innermost loop then reads in order. */
function packed(product: Product, { rowsPerThread, columnsPerThread }: Parameters, lowering: Lowering): Panels {
  const { terms } = lowering;
  const pack = (factor: Factor, width: number, reuse: number): Slot | undefined => {
    const panels = Math.ceil(factor.axis.extent / width);
    const size = extentOf(batchOf(product, factor)) * panels * width * product.inner.extent;
    if (reuse < reuseToPack || panels < 2 || width < 2 || size > maxSize) return undefined;
    const [panel, within] = [terms.axis(panels), terms.axis(width)];
    const point = affine(terms, 0, [
      [indexAlong(terms, panel), width],
      [indexAlong(terms, within), 1],
    ]);
    const value = substitution(terms, new Map([[factor.axis, point]]))(factor.term);
    const slot = lowering.scratch(value.dtype, size);
    lowering.lower(denseNest(terms, [...batchOf(product, factor), panel, product.inner, within], [[slot, value]]));
    return slot;
  };
  const { rows, columns } = product;
  return {
    rows: pack(rows, rowsPerThread, columns.axis.extent),
    columns: pack(columns, columnsPerThread, rows.axis.extent),
  };
}

/**
 * The nest with its product's rows, and those of its right factor, made whole texels, or undefined if they are.
 * What the padding holds is never read back.
 */
function inTexels(product: Product, lowering: Lowering): Nest | undefined {
  const { terms } = lowering;
  const { nest, sum, inner, rows, columns } = product;
  const { axis, term } = columns;
  if (axis.extent % texelLanes !== 0) {
    const wider = terms.axis(roundUp(axis.extent, texelLanes));
    const widened = substitution(terms, new Map([[axis, indexAlong(terms, wider)]]))(sum);
    const [stored] = lowering.store(nest.axes.with(-1, wider), [widened]);
    return replaceTerms(
      terms,
      nest,
      new Map([[sum, substitution(terms, new Map([[wider, indexAlong(terms, axis)]]))(stored)]]),
    );
  }
  const address: Term | undefined = term.form.kind === 'load' ? term.operands[0] : undefined;
  const whole = address && strideAlong(address, axis) === 1 && isAligned(address, axis, texelLanes);
  if (whole || rows.axis.extent < shortExtent) return undefined;
  const axes = [...batchOf(product, columns), inner, axis];
  const [copy] = lowering.store(axes, [term]);
  return replaceTerms(terms, nest, new Map([[sum.operands[0], terms.summand(rows.term, copy)]]));
}
