// Each template's validity check, and the look-up of parameters that pass it.
import type { Device, DeviceLimits } from '../../backends/device.ts';
import { type DType, bytesPerRegister } from '../../core/dtype.ts';
import { type Found, lookup } from '../../database/lookup.ts';
import type { ParametersOf, SizeClass, TemplateName } from '../../database/row.ts';
import { stateBytes } from './team.ts';

/** Says why parameters do not suit, if they do not. Without limits it judges what holds on every device. */
type Check<Template extends TemplateName> = (
  parameters: ParametersOf<Template>,
  dtype: DType,
  limits?: DeviceLimits,
) => string | undefined;

function powerOfTwo(name: string, value: number, least: number, most: number): string | undefined {
  const fits = value >= least && value <= most && Number.isInteger(Math.log2(value));
  if (fits) return undefined;
  return `${name} must be ${least === most ? least : `a power of two from ${least} to ${most}`}, not ${value}`;
}

function within(name: string, value: number, least: number, most: number): string | undefined {
  return value >= least && value <= most ? undefined : `${name} must be from ${least} to ${most}, not ${value}`;
}

function groupSizeFits(groupSize: number, limits?: DeviceLimits): string | undefined {
  return powerOfTwo('groupSize', groupSize, 1, limits?.maxGroupSize ?? 1024);
}

function vectorWidthFits(vectorWidth: number, limits?: DeviceLimits): string | undefined {
  return powerOfTwo(
    'vectorWidth',
    vectorWidth,
    limits?.model === 'map' ? 4 : 1,
    !limits || limits.model === 'scatter' ? 16 : 4,
  );
}

const elementwise: Check<'elementwise'> = ({ vectorWidth, groupSize, itemsPerThread }, _, limits) =>
  vectorWidthFits(vectorWidth, limits) ??
  groupSizeFits(groupSize, limits) ??
  within('itemsPerThread', itemsPerThread, 1, { map: 1, group: 16, scatter: 2 ** 16 }[limits?.model ?? 'scatter']);

const reduce: Check<'reduce'> = ({ vectorWidth, groupSize, itemsPerThread, unroll, threads }, _, limits) =>
  vectorWidthFits(vectorWidth, limits) ??
  groupSizeFits(groupSize, limits) ??
  within('itemsPerThread', itemsPerThread, 1, 2 ** 16) ??
  powerOfTwo('unroll', unroll, 1, 16) ??
  within('threads', threads, 1, 2 ** 24) ??
  within(
    'the local bytes of a group',
    groupSize * stateBytes,
    0,
    limits?.model === 'group' ? limits.localBytes : Infinity,
  );

const rows: Check<'rows'> = (parameters, dtype, limits) =>
  reduce(parameters, dtype, limits) ??
  (limits?.model === 'group' ? within('itemsPerThread', parameters.itemsPerThread, 1, 16) : undefined);

/** It lays out the elementwise work or the reduction that a product is fused into, and so must suit both. */
const sparse: Check<'sparse'> = (parameters, dtype, limits) =>
  within('vectorWidth', parameters.vectorWidth, 1, 8) ?? rows(parameters, dtype, limits);

const transpose: Check<'transpose'> = ({ tile, groupSize }, _, limits) =>
  powerOfTwo('tile', tile, 1, 256) ??
  groupSizeFits(groupSize, limits) ??
  (limits?.model === 'group'
    ? (within('groupSize', groupSize, Math.max(tile, (tile * tile) / 32), tile * tile) ??
      within('the local bytes of a tile', tile * (tile + 1) * bytesPerRegister('float64'), 0, limits.localBytes))
    : undefined);

/** Spare elements after each row of a tile in local memory, which keep its columns out of each other's banks. */
export const tilePadding = 4;

function multipleOf(name: string, value: number, factorName: string, factor: number): string | undefined {
  return value % factor === 0
    ? undefined
    : `${name} must be a multiple of ${factorName}, and ${value} is none of ${factor}`;
}

const groupProduct = (parameters: ParametersOf<'matmul'>, dtype: DType, limits: DeviceLimits): string | undefined => {
  const { tileRows, tileColumns, depth, rowsPerThread, columnsPerThread, vectorWidth, localMemory, prefetch } =
    parameters;
  const groupSize = (tileRows / rowsPerThread) * (tileColumns / columnsPerThread);
  const localElements = depth * (tileRows + tileColumns + 2 * tilePadding) * (prefetch === 2 ? 2 : 1);
  return (
    powerOfTwo('tileRows', tileRows, 1, 256) ??
    powerOfTwo('tileColumns', tileColumns, 1, 256) ??
    powerOfTwo('depth', depth, vectorWidth, 64) ??
    within('the items of a group', groupSize, 1, limits.maxGroupSize) ??
    // A group has 2^16 registers on current GPUs, and results may take half of them.
    within('the bytes of results in a tile', tileRows * tileColumns * bytesPerRegister(dtype), 0, 2 ** 17) ??
    (localMemory
      ? (multipleOf('rowsPerThread', rowsPerThread, 'vectorWidth', vectorWidth) ??
        within('the local bytes of a group', localElements * bytesPerRegister(dtype), 0, limits.localBytes))
      : undefined)
  );
};

const matmul: Check<'matmul'> = (parameters, dtype, limits) => {
  const { tileRows, tileColumns, depth, rowsPerThread, columnsPerThread, vectorWidth } = parameters;
  const texel = limits?.model === 'map';
  return (
    vectorWidthFits(vectorWidth, limits) ??
    within('rowsPerThread', rowsPerThread, 1, texel ? 1 : 16) ??
    within('columnsPerThread', columnsPerThread, 1, texel ? 4 : 32) ??
    within('tileRows', tileRows, 1, 4096) ??
    within('tileColumns', tileColumns, 1, 4096) ??
    (texel ? powerOfTwo('depth', depth, 4, 32) : powerOfTwo('depth', depth, 1, 4096)) ??
    multipleOf('columnsPerThread', columnsPerThread, 'vectorWidth', vectorWidth) ??
    multipleOf('tileRows', tileRows, 'rowsPerThread', rowsPerThread) ??
    multipleOf('tileColumns', tileColumns, 'columnsPerThread', columnsPerThread) ??
    within('localMemory', parameters.localMemory, 0, 1) ??
    within('prefetch', parameters.prefetch, 0, 2) ??
    within('threads', parameters.threads, 1, 2 ** 24) ??
    (limits?.model === 'group' ? groupProduct(parameters, dtype, limits) : undefined)
  );
};

const checks: { readonly [Template in TemplateName]: Check<Template> } = {
  elementwise,
  reduce,
  columns: (parameters, dtype, limits) => reduce(parameters, dtype, limits),
  rows,
  transpose,
  matmul,
  sparse,
  placement: () => undefined,
};

export function objectionTo<Template extends TemplateName>(
  template: Template,
  parameters: ParametersOf<Template>,
  dtype: DType,
  limits?: DeviceLimits,
): string | undefined {
  return checks[template](parameters, dtype, limits);
}

/** The parameters that a launch was written with. */
export interface Tuning {
  readonly template: string;
  readonly parameters: Readonly<Record<string, number>>;
  readonly from: string;
}

export type TuningOf<Template extends TemplateName> = Found<Template> & { readonly template: Template };

export function tuningFor<Template extends TemplateName>(
  template: Template,
  { description, limits }: Pick<Device, 'description' | 'limits'>,
  dtype: DType,
  size: SizeClass,
): TuningOf<Template> {
  const objection = (parameters: ParametersOf<Template>): string | undefined =>
    objectionTo(template, parameters, dtype, limits);
  return { template, ...lookup({ template, device: description, dtype, size }, objection) };
}
