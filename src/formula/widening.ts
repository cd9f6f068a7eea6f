// In a formula that works in float64, the lists and the makers written in it must not round to float32 on the way.
import { operators } from '../expr/operators.ts';
import { tensor } from '../tensor/functions/making.ts';
import { isRecord } from '../tensor/operands/structure.ts';
import { Tensor, type TensorLike } from '../tensor/tensor.ts';
import { isOperator } from './partials.ts';

const floatMakers = ['zeros', 'ones', 'eye', 'linspace', 'oneHot'];

const holdsNumbers = (value: unknown): boolean =>
  Array.isArray(value) ? value.every(holdsNumbers) : typeof value === 'number';

/** A list of numbers as a float64 tensor. Anything else stays. */
export function widenedList(value: unknown): unknown {
  return Array.isArray(value) && holdsNumbers(value) ? tensor(value as TensorLike, { dtype: 'float64' }) : value;
}

function makesFloats(name: string, args: readonly unknown[]): boolean {
  if (name === 'arange') return args.some((value) => typeof value === 'number' && !Number.isInteger(value));
  if (name === 'tensor' || name === 'full') return holdsNumbers(args[name === 'full' ? 1 : 0]);
  return floatMakers.includes(name);
}

/** The arguments of a call, changed so that it gives float64 where no tensor or option would decide its type. */
export function widenedArguments(name: string, args: readonly unknown[]): unknown[] {
  if (makesFloats(name, args)) {
    const options = args.at(-1);
    return isRecord(options) ? args.with(-1, { dtype: 'float64', ...options }) : [...args, { dtype: 'float64' }];
  }
  // The condition of `where` decides nothing.
  const operands = args.slice(name === 'where' ? 1 : 0).flat();
  const takesIntegers = isOperator(name) ? ['bits', 'integer'].includes(operators[name].typing) : name === 'bincount';
  if (takesIntegers || name === 'full' || operands.some((value) => value instanceof Tensor)) return [...args];
  if (isOperator(name) || name === 'einsum')
    return args.map((value, i) => (name === 'where' && i === 0 ? value : widenedList(value)));
  // Later lists are shapes, axes or indices, or operands that take the type of the first.
  const joins = (name === 'concat' || name === 'stack') && Array.isArray(args[0]);
  return args.map((value, i) => (i > 0 ? value : joins ? (value as unknown[]).map(widenedList) : widenedList(value)));
}
