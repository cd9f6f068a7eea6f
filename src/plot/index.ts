// The `plot` namespace.
export { Figure, type SvgOptions } from './figure.ts';
export { type HeatmapOptions, heatmap } from './heatmap.ts';
export { type HistogramOptions, histogram } from './histogram.ts';
export { type LineOptions, line } from './line.ts';
export type { AxesOptions, FigureOptions } from './options.ts';
export { type ScatterOptions, scatter } from './scatter.ts';
export type { Series } from './series.ts';
export { spy } from './spy.ts';
