// Tensors from and to files. The formats live in the folders below, which know arrays in JS memory and no tensors.
export { loadCsv, parseCsv, saveCsv } from './csv-files.ts';
export type { CsvTable, TableLike } from './table.ts';
export type { DateKind } from './input/dates.ts';
export type { CsvOptions, SaveCsvOptions } from './csv/options.ts';
export type { Bytes } from './input/bytes.ts';
export { loadNpy, loadNpz, parseNpy, parseNpz, saveNpy, saveNpz } from './numpy-files.ts';
export type { NpyOptions, NpzOptions, SaveNpzOptions } from './numpy-files.ts';
export { type ObjOptions, loadObj, parseObj, saveObj } from './obj-files.ts';
export type { FilePath } from './path.ts';
export { loadMatrixMarket, parseMatrixMarket, saveMatrixMarket } from './matrix-market-files.ts';
export type { MatrixMarketOptions, SaveMatrixMarketOptions } from './matrix-market-files.ts';
export { type SparseNpzOptions, loadSparseNpz, parseSparseNpz, saveSparseNpz } from './sparse-npz-files.ts';
