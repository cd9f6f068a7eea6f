// Colours for values.
import { type Extent, type Scale, scaleOf } from './scale.ts';

export type ColorMapName = 'viridis' | 'diverging' | 'gray';

/** Evenly spaced stops. Viridis is by Nathaniel Smith and Stéfan van der Walt, and in the public domain. */
// prettier-ignore
const stops: Readonly<Record<ColorMapName, readonly string[]>> = {
  viridis: ['#440154', '#482878', '#3e4a89', '#31688e', '#26828e', '#1f9e89', '#35b779', '#6dcd59', '#b4de2c', '#fde725'],
  diverging: ['#1d4f9c', '#6ba3d6', '#eeeeec', '#e58d6e', '#a81c2c'],
  gray: ['#000000', '#ffffff'],
};

export const isColorMapName = (name: unknown): boolean => typeof name === 'string' && Object.hasOwn(stops, name);

/** As many as an image's palette holds beside transparency. */
const levels = 255;

export interface ColorScale {
  readonly scale: Scale;
  /** From the lowest value to the highest. */
  readonly colors: readonly string[];
  /** The index of a value's colour, or -1 if it has none. Values beyond an end take that end's. */
  indexOf(value: number): number;
}

/** The bytes of `#rrggbb` or `#rrggbbaa`. */
export function channelsOf(color: string): number[] {
  return (color.match(/\w\w/g) ?? []).map((digits) => parseInt(digits, 16));
}

export const hexByte = (value: number): string => Math.round(value).toString(16).padStart(2, '0');

export function colorScaleOf(name: ColorMapName, extent: Extent | undefined, log?: boolean): ColorScale {
  const anchors = stops[name].map(channelsOf);
  const colors = Array.from({ length: levels }, (_, level) => {
    const place = (level / (levels - 1)) * (anchors.length - 1);
    const below = Math.min(Math.floor(place), anchors.length - 2);
    return `#${anchors[below].map((from, i) => hexByte(from + (anchors[below + 1][i] - from) * (place - below))).join('')}`;
  });
  const scale = scaleOf(extent, { log });
  const indexOf = (value: number): number =>
    Number.isNaN(value) || (log && value <= 0)
      ? -1
      : Math.round(Math.min(Math.max(scale.fractionOf(value), 0), 1) * (levels - 1));
  return { scale, colors, indexOf };
}

/** Black or white, whichever reads better on the colour. */
export function inkOn(color: string): string {
  const [red, green, blue] = channelsOf(color);
  return 0.299 * red + 0.587 * green + 0.114 * blue > 135 ? '#000' : '#fff';
}
