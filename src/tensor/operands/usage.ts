// Finding out which tensors a user's function never uses.

interface Observer {
  readonly unused: Set<object>;
  /** Whether asking for the shape or the type is a use. */
  readonly countsShapes: boolean;
}

/** Innermost last. */
export const observers: Observer[] = [];

/** Runs a function, and takes out of `unused` each tensor that it uses. */
export function observe<T>(observer: Observer, run: () => T): T {
  observers.push(observer);
  try {
    return run();
  } finally {
    observers.pop();
  }
}

export function noteValueUse(tensor: object): void {
  for (const { unused } of observers) unused.delete(tensor);
}

export function noteShapeUse(tensor: object): void {
  for (const { unused, countsShapes } of observers) if (countsShapes) unused.delete(tensor);
}
