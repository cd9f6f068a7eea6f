// What the tuner works on, and in which order.
import { type Device, emulates } from '../backends/device.ts';
import { type FloatType, isDouble } from '../core/dtype.ts';
import type { SizeClass, TemplateName } from '../database/row.ts';

export type TunedTemplate = Exclude<TemplateName, 'placement'>;
export type Parameters = Readonly<Record<string, number>>;

/** What one row is for. */
export interface Case {
  readonly template: TunedTemplate;
  readonly dtype: FloatType;
  readonly size: SizeClass;
}

/** Parameters matter most to products, and a kernel that is limited by memory has little to gain. */
const templateWeights: Readonly<Record<TunedTemplate, number>> = {
  matmul: 10,
  reduce: 1,
  rows: 1,
  columns: 1,
  elementwise: 1,
  sparse: 1,
  transpose: 0.5,
};
const sizeWeights: Readonly<Record<SizeClass, number>> = { large: 1, medium: 0.25, small: 0.04 };

export const tunedTemplates = Object.keys(templateWeights) as TunedTemplate[];

/** A case's claim on the time. */
export function weightOf({ template, dtype, size }: Case): number {
  return templateWeights[template] * sizeWeights[size] * (isDouble(dtype) ? 0.2 : 1);
}

/** The cases that a device has, the weightiest first. */
export function casesOf(
  { limits }: Device,
  templates: readonly TunedTemplate[],
  dtypes: readonly FloatType[],
  sizes: readonly SizeClass[],
): Case[] {
  // Where an item gives one texel, only loops leave a choice.
  const hasChoices = (template: TunedTemplate): boolean =>
    limits.model !== 'map' || ['matmul', 'reduce', 'columns', 'sparse'].includes(template);
  const types = dtypes.filter((dtype) => limits.dtypes.includes(dtype) && !emulates(limits, dtype));
  return templates
    .filter(hasChoices)
    .flatMap((template) => types.flatMap((dtype) => sizes.map((size) => ({ template, dtype, size }))))
    .sort((a, b) => weightOf(b) - weightOf(a));
}
