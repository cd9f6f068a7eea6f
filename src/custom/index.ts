// Operators and kernels that users write.
export { type Kernel, defineKernel } from './kernel.ts';
export type { KernelIndex, ReadableArray, WritableArray } from './language/arrays.ts';
export type { KernelComplex } from './language/complex.ts';
export type { KernelMatrix } from './language/matrix.ts';
export type { KernelQuaternion } from './language/quaternion.ts';
export type { KernelScope } from './language/scope.ts';
export type { KernelOperand, KernelValue } from './language/value.ts';
export type { KernelVariable } from './language/variable.ts';
export type { KernelVector } from './language/vector.ts';
export { type Operator, defineOperator } from './operator.ts';
export type { KernelArguments, KernelDefinition, KernelOptions, KernelParameters } from './signature.ts';
export type { Language } from '../backends/program.ts';
export type { ParameterType, ProgramCallOptions, ProgramKernelOptions } from './program/declaration.ts';
export { type Program, type ProgramFunction, type ProgramOptions, defineProgram } from './program/define-program.ts';
