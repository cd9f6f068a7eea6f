// The public surface.
export type { AnyFloat, ComplexType, DType, FloatType, HalfType, IntegerType } from './core/dtype.ts';
export type { ComplexNumber } from './core/elements.ts';
export {
  ConvergenceError,
  DTypeError,
  DeviceError,
  FileError,
  IndexError,
  LinAlgError,
  LinfuseError,
  OutOfMemoryError,
  ParseError,
  ShapeError,
} from './core/errors.ts';
export type { Shape } from './core/shape.ts';
export { type DeviceChoice, type DeviceInfo, currentDevice, devices, useDevice } from './backends/choice.ts';
export type { BackendName } from './database/identity.ts';
export type { DatabaseRow, SizeClass, TemplateName } from './database/row.ts';
export { type LookupOptions, database } from './scheduler/database.ts';
export type { Plan, PlannedKernel } from './runtime/index.ts';
export type { TreeRow } from './runtime/tree.ts';
export { type KernelTime, type LoopTime, type Profile, profile, synchronize } from './runtime/profile.ts';
export { type Settings, configure } from './scheduler/settings.ts';
export { type Stats, stats } from './runtime/stats.ts';

export { Tensor } from './tensor/tensor.ts';
export * from './tensor/functions/index.ts';
/** Counter-based random numbers: a seed gives the same draws on every device. */
export * as random from './tensor/functions/random.ts';
export * from './tensor/functions/types.ts';
export * from './tensor/functions/running.ts';
export * from './transforms/jit/jit.ts';
export * from './tensor/scope.ts';
export * from './tensor/with-dtype.ts';
export * from './custom/index.ts';
/** Dense linear algebra: solving, factorisations, eigenvalues and structured matrices. */
export * as linalg from './linalg/index.ts';
/** Sparse matrices, iterative solvers and preconditioners. */
export * as sparse from './sparse/index.ts';
/** Fourier transforms of any length. */
export * as fft from './fft/index.ts';
/** Figures that show themselves in notebooks, and give SVG. */
export * as plot from './plot/index.ts';
/** Meshes, ray casting, nearest points and rotations. */
export * as geometry from './geometry/index.ts';
export * from './tensor/functions/networks.ts';
export * from './transforms/index.ts';
/** Optimisers that follow gradients, and nonlinear least squares. */
export * as optimize from './optimize/index.ts';
export { type Formula, type FormulaValues, formula, math } from './formula/formula.ts';
export * from './io/index.ts';
export { type TuneOptions, type TuneProgress, tune } from './tuner/tune.ts';
export type { TuneReport, TunedCase, WorkloadTimes } from './tuner/report.ts';
export type { Axes, DTypeOptions } from './tensor/operands/checks.ts';
export type { Integral, Nested, TensorLike, TypedArray } from './tensor/operands/types.ts';
export type { AxisOptions, MeshgridOptions } from './tensor/operations/axes.ts';
export type { TensordotOptions } from './tensor/operations/contractions.ts';
export type { ConvolveOptions } from './tensor/operations/convolution.ts';
export type { IndexMode, IndexOptions } from './tensor/operations/index-ranges.ts';
export type { Index, Span } from './tensor/operations/indexing.ts';
export type { NormOptions } from './tensor/operations/norm.ts';
export type { PadOptions, PadWidths } from './tensor/operations/pad.ts';
export type { CrossOptions } from './tensor/operations/products.ts';
export type { DataOptions, ReadOptions } from './tensor/operations/reading.ts';
export type { ReduceOptions, TotalOptions, VarianceOptions } from './tensor/operations/reductions.ts';
export type { TriangleOptions } from './tensor/operations/repeat.ts';
export type { Part } from './tensor/part.ts';
