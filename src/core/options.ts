// Checks of options that every layer shares. Those that know of tensors are in `tensor/operands/checks.ts`.
import { LinfuseError, describeValue } from './errors.ts';

/** Refuses anything but a plain object of known options, so that a misspelt one is never ignored. */
export function checkOptions<T extends object>(
  operation: string,
  options: T | undefined,
  known: readonly (keyof T & string)[],
): Partial<T> {
  if (options === undefined) return {};
  if (typeof options !== 'object' || options === null || Array.isArray(options)) {
    throw new LinfuseError(`${operation}: options are an object of ${known.join(', ')}, not ${describeValue(options)}`);
  }
  for (const name of Object.keys(options)) {
    if (!(known as readonly string[]).includes(name)) {
      throw new LinfuseError(`${operation}: there is no option ${describeValue(name)}: it takes ${known.join(', ')}`);
    }
  }
  return options;
}

export function checkChoice<Choice>(
  operation: string,
  field: string,
  given: unknown,
  choices: readonly Choice[],
): Choice {
  if (choices.includes(given as Choice)) return given as Choice;
  throw new LinfuseError(`${operation}: ${field} is one of ${choices.join(', ')}, not ${describeValue(given)}`);
}

export function checkSignal(operation: string, given: AbortSignal | undefined): void {
  if (given === undefined || typeof given?.throwIfAborted === 'function') return;
  throw new LinfuseError(`${operation}: signal is an AbortSignal, not ${describeValue(given)}`);
}
