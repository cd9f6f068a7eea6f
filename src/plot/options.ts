// The options that several kinds of plot share, and the check of every option.
import { LinfuseError, describeValue } from '../core/errors.ts';
import { checkOptions } from '../core/options.ts';

/** What every plot takes. */
export interface FigureOptions {
  title?: string;
  xLabel?: string;
  yLabel?: string;
  /** In CSS pixels, from 200 to 4000. The default is 640 by 400. */
  width?: number;
  height?: number;
}

/** What a plot with two numeric axes takes. */
export interface AxesOptions extends FigureOptions {
  /** A logarithmic axis, which leaves out values that are not above 0. */
  logX?: boolean;
  logY?: boolean;
  /** An axis of milliseconds since 1970, labelled with dates in UTC. A table's column of dates gets one by default. */
  dateX?: boolean;
  dateY?: boolean;
  /** The ends of an axis. By default it holds all the data. */
  xRange?: readonly [number, number];
  yRange?: readonly [number, number];
  /** A name for each series, for the legend. */
  labels?: readonly string[];
}

/** What an option must be, in words and as a test. */
export type Rule = readonly [wanted: string, test: (value: unknown) => boolean];
export type Rules<Options> = { readonly [Name in keyof Options]-?: Rule };

export const textRule: Rule = ['text', (value) => typeof value === 'string'];
export const flagRule: Rule = ['true or false', (value) => typeof value === 'boolean'];
export const namesRule: Rule = ['an array of texts', (value) => Array.isArray(value) && value.every(textRule[1])];
export const rangeRule: Rule = [
  '[low, high], two finite numbers that rise',
  (value) => Array.isArray(value) && value.length === 2 && value.every(Number.isFinite) && value[0] < value[1],
];
/** Data is checked when it is read. */
export const dataRule: Rule = ['data', () => true];
const sizeRule: Rule = [
  'a number of pixels from 200 to 4000',
  (value) => typeof value === 'number' && value >= 200 && value <= 4000,
];

export const figureRules: Rules<FigureOptions> = {
  title: textRule,
  xLabel: textRule,
  yLabel: textRule,
  width: sizeRule,
  height: sizeRule,
};

export const axesRules: Rules<AxesOptions> = {
  ...figureRules,
  logX: flagRule,
  logY: flagRule,
  dateX: flagRule,
  dateY: flagRule,
  xRange: rangeRule,
  yRange: rangeRule,
  labels: namesRule,
};

const logarithmicRanges = [
  ['logX', 'xRange'],
  ['logY', 'yRange'],
  ['logX', 'range'],
  ['logColor', 'range'],
];

/** Gives a copy, since a figure may be drawn later. */
export function checkPlotOptions<Options extends object>(
  operation: string,
  given: unknown,
  rules: Rules<Options>,
): Options {
  const options: Record<string, unknown> = {
    ...checkOptions(operation, given as Record<string, unknown>, Object.keys(rules)),
  };
  for (const [name, [wanted, test]] of Object.entries<Rule>(rules)) {
    const value = options[name];
    if (value !== undefined && !test(value)) {
      throw new LinfuseError(`${operation}: ${name} is ${wanted}, not ${describeValue(value)}`);
    }
    if (Array.isArray(value)) options[name] = value.slice();
  }
  for (const [flag, name] of logarithmicRanges) {
    const range = options[name] as number[] | undefined;
    if (options[flag] && range && range[0] <= 0) {
      throw new LinfuseError(
        `${operation}: with ${flag}, ${name} must lie above 0, and ${describeValue(range)} does not`,
      );
    }
  }
  for (const axis of ['X', 'Y']) {
    if (!options[`log${axis}`] || !options[`date${axis}`]) continue;
    throw new LinfuseError(`${operation}: an axis of dates cannot be logarithmic: leave out log${axis} or date${axis}`);
  }
  return options as Options;
}
