// How an operand of a class from a layer above, such as a sharded tensor, takes over one of the library's functions.

/** The key of a record, by the names of the functions that the operand serves. The others refuse it. */
export const overloads: unique symbol = Symbol('overloads');

export interface Overloading {
  readonly [overloads]: Readonly<Record<string, ((...given: never[]) => unknown) | undefined>>;
}

export function hasOverloads(value: unknown): value is Overloading {
  return typeof value === 'object' && value !== null && (value as Partial<Overloading>)[overloads] !== undefined;
}

/** The result of the first argument that serves the function, or undefined if none does. */
export function overloaded<Result>(name: string, ...given: unknown[]): Result | undefined {
  return given.find(hasOverloads)?.[overloads][name]?.(...(given as never[])) as Result | undefined;
}
