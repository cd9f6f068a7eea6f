// The names of the preconditioners, and the options of each.
import type { FloatType } from '../../core/dtype.ts';
import { LinfuseError, describeValue } from '../../core/errors.ts';
import {
  finiteArgument,
  flagArgument,
  floatTypeArgument,
  optionsArgument,
  wholeArgument,
} from '../../tensor/operands/checks.ts';

/** The options of `sparse.preconditioner`. Each but `dtype` belongs to the preconditioners that its comment names. */
export interface PreconditionerOptions {
  /** The type in which it is stored and applied. By default that of the matrix. */
  dtype?: FloatType;
  /** `ilu0`, `ilut`, `ichol`, `chowPatel`, `spai`: whether a bad pivot is shifted, the default, or is an error. */
  shift?: boolean;
  /** `rowScaling`: the norm of a row, from 1 to Infinity. 2 by default. */
  ord?: number;
  /** `ilut`: entries up to this share of their row's largest are dropped. 1e-4 by default. */
  dropTolerance?: number;
  /** `ilut`, `spai`: the most entries that a row of a factor keeps. 20 by default. */
  entriesPerRow?: number;
  /** `chowPatel`: the fixed-point sweeps of the factorisation. 3 by default. */
  sweeps?: number;
  /** `chowPatel`: the Jacobi iterations that stand for each triangular solve. 3 by default. */
  jacobiIterations?: number;
  /** `amg`: a connection is strong above this share of the geometric mean of its two diagonal entries. 0.08 by default. */
  strength?: number;
  /** `amg`: a level of at most this many rows is solved exactly. 100 by default. */
  coarseSize?: number;
  /** `amg`: the degree of the smoother before and after each coarse correction. 2 by default. */
  smoothingSteps?: number;
}

export const optionsByName = {
  jacobi: [],
  rowScaling: ['ord'],
  ilu0: ['shift'],
  ilut: ['shift', 'dropTolerance', 'entriesPerRow'],
  ichol: ['shift'],
  chowPatel: ['shift', 'sweeps', 'jacobiIterations'],
  spai: ['shift', 'entriesPerRow'],
  amg: ['strength', 'coarseSize', 'smoothingSteps'],
} as const;

/** The preconditioners that `sparse.preconditioner` builds. */
export type PreconditionerName = keyof typeof optionsByName;

export const isDiagonal = (name: PreconditionerName): boolean => name === 'jacobi' || name === 'rowScaling';

export function nameArgument(operation: string, given: unknown): PreconditionerName {
  if (typeof given === 'string' && Object.hasOwn(optionsByName, given)) return given as PreconditionerName;
  const names = Object.keys(optionsByName).join(', ');
  throw new LinfuseError(`${operation}: there is no preconditioner ${describeValue(given)}: use one of ${names}`);
}

/** The dense inverse of the coarsest level takes cubic time. */
const largestCoarseSize = 2000;

export function checkedOptions(
  operation: string,
  name: PreconditionerName,
  options: PreconditionerOptions | undefined,
  natural: FloatType,
): Required<PreconditionerOptions> {
  const given = optionsArgument(operation, options, ['dtype', ...optionsByName[name]]);
  const within = (what: string, value: number, least: number, most: number): number => {
    if (value >= least && value <= most) return value;
    throw new LinfuseError(`${operation}: ${what} is from ${least} to ${most}, not ${value}`);
  };
  const share = (what: 'dropTolerance' | 'strength', usual: number): number =>
    within(what, finiteArgument(operation, what, given[what] ?? usual), 0, 1);
  const count = (what: keyof PreconditionerOptions, usual: number, least: number): number =>
    wholeArgument(operation, what, given[what] ?? usual, least);
  return {
    dtype: floatTypeArgument(operation, given.dtype ?? natural),
    shift: flagArgument(operation, 'shift', given.shift ?? true),
    ord:
      given.ord === Infinity ? Infinity : within('ord', finiteArgument(operation, 'ord', given.ord ?? 2), 1, Infinity),
    dropTolerance: share('dropTolerance', 1e-4),
    entriesPerRow: count('entriesPerRow', 20, 1),
    sweeps: count('sweeps', 3, 0),
    jacobiIterations: count('jacobiIterations', 3, 1),
    strength: share('strength', 0.08),
    coarseSize: within('coarseSize', count('coarseSize', 100, 1), 1, largestCoarseSize),
    smoothingSteps: count('smoothingSteps', 2, 1),
  };
}
