// Scans, sorting and counting.
export { type BincountOptions, type HistogramOptions, bincount, histogram } from './counting.ts';
export { type CumulativeOptions, cumulative } from './cumulative.ts';
export { type QuantileOptions, median, quantile } from './quantiles.ts';
export { type ScatterOptions, scatterAdd } from './scatter-add.ts';
export { type SearchOptions, searchSorted } from './search.ts';
export { compress, nonzero, unravelIndex } from './selection.ts';
export { type SortOptions, type TopKOptions, sorted, topK } from './sorting.ts';
