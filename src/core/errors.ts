/** The base of every error that linfuse throws on purpose. */
export class LinfuseError extends Error {
  override name = 'LinfuseError';
}

/** Shapes or axes that do not fit an operation, or a size past a stated limit. */
export class ShapeError extends LinfuseError {
  override name = 'ShapeError';
}

/** An index that is out of range. One held in a tensor raises when a result that depends on it is read. */
export class IndexError extends ShapeError {
  override name = 'IndexError';
}

/** Element types that an operation does not take, or a value that a type cannot hold. */
export class DTypeError extends LinfuseError {
  override name = 'DTypeError';
}

/** A device that cannot be opened, cannot compile a kernel, or was lost. */
export class DeviceError extends LinfuseError {
  override name = 'DeviceError';
}

/** A device is full even after unused values were freed and the rest moved off it. The library still works. */
export class OutOfMemoryError extends LinfuseError {
  override name = 'OutOfMemoryError';
}

/** A matrix that an algorithm cannot take: singular, not positive definite or not finite. */
export class LinAlgError extends LinfuseError {
  override name = 'LinAlgError';
}

/** An iteration that stopped short of its tolerance. `{ check: false }` returns the result instead. */
export class ConvergenceError<Result = unknown> extends LinAlgError {
  override name = 'ConvergenceError';
  /** What the call would have returned. It is undefined for a dense decomposition, which has no partial result. */
  declare readonly result: Result;

  constructor(message: string, result?: Result, options?: ErrorOptions) {
    super(message, options);
    // Not enumerable, so that printing the error reads no tensor.
    Object.defineProperty(this, 'result', { value: result });
  }
}

/** Text or bytes that cannot be read. The message gives the place and the cause. */
export class ParseError extends LinfuseError {
  override name = 'ParseError';
}

/** A file that cannot be read or written. */
export class FileError extends LinfuseError {
  override name = 'FileError';
  /** The path as the caller gave it. */
  readonly path: string;
  /** The system's name for the cause, such as `ENOENT`, where it gave one. */
  readonly code: string | undefined;

  constructor(message: string, path: string, cause?: unknown) {
    super(message, cause === undefined ? undefined : { cause });
    this.path = path;
    this.code = (cause as { code?: string } | undefined)?.code;
  }
}

/** The message of anything that was thrown. */
export function messageOf(thrown: unknown): string {
  return thrown instanceof Error ? thrown.message : String(thrown);
}

/** A user's value as an error message shows it: short, and never throwing. */
export function describeValue(value: unknown): string {
  if (typeof value === 'string') return JSON.stringify(value.length > 40 ? `${value.slice(0, 40)}…` : value);
  if (typeof value === 'function') return 'a function';
  if (typeof value === 'bigint') return `${value}n`;
  if (typeof value !== 'object' || value === null) return String(value);
  // A bundler puts an underscore before the name of a class that refers to itself.
  if (!Array.isArray(value)) return `an object (${String(value.constructor?.name ?? 'Object').replace(/^_/, '')})`;
  const plain = value.length <= 8 && value.every((item) => typeof item !== 'object');
  return plain ? `[${value.map(describeValue).join(', ')}]` : `an array of ${value.length}`;
}

/** For what may fail at no cost but speed, as a cache's files may. */
export function quietly<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch {
    return undefined;
  }
}
