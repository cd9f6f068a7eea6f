// Arrays, records and instances of classes that hold tensors.
import { LinfuseError } from '../../core/errors.ts';
import { Handle } from './handle.ts';

const maxDepth = 64;

/** An object literal, from this realm or another. */
export function isRecord(value: unknown): value is Record<string, unknown> {
  if (typeof value !== 'object' || value === null) return false;
  const prototype: unknown = Object.getPrototypeOf(value);
  return prototype === null || Object.getPrototypeOf(prototype) === null;
}

/**
 * A class whose instances are taken apart and put together like records names, under this key, the fields that hold its
 * tensors. Its other own fields are static: `jit` compares them and copies keep them. Copies skip the constructor, so the
 * class has no `#private` fields.
 */
export const tensorFields: unique symbol = Symbol('tensorFields');

interface Composite {
  readonly [tensorFields]: readonly string[];
  readonly [field: string]: unknown;
}

export function isComposite(value: unknown): value is Composite {
  return typeof value === 'object' && value !== null && tensorFields in value;
}

/** The fields of a record or a composite that may hold tensors. */
export function fieldsOf(value: object): readonly string[] {
  return isComposite(value) ? value[tensorFields] : Object.keys(value);
}

/** The key that marks a class of the library whose fields are caches or never change. `jit` does not look inside it. */
export const opaque: unique symbol = Symbol('opaque');

/**
 * Some of the host's objects are opaque too. A stream's fields follow its input and output, which must be neither taken back
 * nor repeated. A module or the global object is `this` only by the way in which a function is called.
 */
export function isOpaque(value: object): boolean {
  const isNamespace = value === globalThis || tagOf(value) === 'Module';
  return opaque in value || isNamespace || ('pipe' in value && 'emit' in value);
}

/** It tells the kind of a built-in object from any realm, as in a notebook, where `instanceof` fails. */
export function tagOf(value: object): unknown {
  return (value as { [Symbol.toStringTag]?: unknown })[Symbol.toStringTag];
}

/** Of an array, a record or a composite. */
export function shallowCopy(value: object): Record<string, unknown> {
  if (Array.isArray(value)) return value.slice() as never;
  return isComposite(value) ? Object.setPrototypeOf({ ...value }, Object.getPrototypeOf(value)) : { ...value };
}

export function checkDepth(operation: string, depth: number): void {
  if (depth > maxDepth) {
    throw new LinfuseError(
      `${operation}: arrays and records nest past the limit of ${maxDepth}: does one hold itself?`,
    );
  }
}

/** A copy of nested arrays, records and composites, with everything else replaced. */
export function mapLeaves(operation: string, value: unknown, replace: (leaf: unknown) => unknown, depth = 0): unknown {
  checkDepth(operation, depth);
  if (Array.isArray(value)) return value.map((item) => mapLeaves(operation, item, replace, depth + 1));
  if (!isRecord(value) && !isComposite(value)) return replace(value);
  const copy = shallowCopy(value);
  for (const key of fieldsOf(copy)) copy[key] = mapLeaves(operation, copy[key], replace, depth + 1);
  return copy;
}

/** The tensors that a value is or holds, in arrays, maps, sets and the fields of any object. */
export function handlesIn(value: unknown): Set<Handle> {
  const handles = new Set<Handle>();
  const reached = new Set<unknown>([value]);
  for (const item of reached) {
    if (item instanceof Handle) handles.add(item);
    else if (typeof item === 'object' && item !== null && !ArrayBuffer.isView(item)) {
      const members = item instanceof Map || item instanceof Set ? item.values() : Object.values(item);
      for (const member of members) if (typeof member === 'object') reached.add(member);
    }
  }
  return handles;
}
