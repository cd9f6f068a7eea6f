import type { Value } from '../value.ts';

/** A variable of a type that is several registers, such as two words or two parts. */
export function variableOf<Name extends string>(
  initial: Readonly<Record<Name, Value>>,
): { get(): Record<Name, Value>; set(value: Readonly<Record<Name, Value>>): void } {
  const names = Object.keys(initial) as Name[];
  const variables = names.map((name) => initial[name].builder.variable(initial[name]));
  return {
    get: () => Object.fromEntries(names.map((name, i) => [name, variables[i].get()])) as Record<Name, Value>,
    set: (value) => names.forEach((name, i) => variables[i].set(value[name])),
  };
}
