// `inAxes` and `outAxes`: arrays and records that mirror the top of a value, and give an axis to all that lies beneath.
import { LinfuseError, describeValue } from '../../core/errors.ts';
import { checkDepth, fieldsOf, isComposite, isRecord, shallowCopy } from '../../tensor/operands/structure.ts';
import { flatten, withGaps } from '../trees.ts';

/** An axis, `null` for none, or arrays and records of them. */
export type MappedAxes = number | null | readonly MappedAxes[] | { readonly [key: string]: MappedAxes };

type Option = 'inAxes' | 'outAxes';

interface Leaf {
  readonly value: unknown;
  readonly axis: number | null;
  /** As an error names it. */
  readonly path: string;
}

/** The tensors of a value that are mapped, or for `outAxes` all of them. */
export interface Selection {
  readonly leaves: readonly Leaf[];
  /** The value with others in their places. */
  rebuilt(leaves: readonly unknown[]): unknown;
}

export function checkAxes(option: Option, axes: unknown, depth: number = 0): void {
  checkDepth('vmap', depth);
  if (Array.isArray(axes) || isRecord(axes)) {
    for (const part of Array.isArray(axes) ? axes : Object.values(axes)) checkAxes(option, part, depth + 1);
  } else if (axes !== null && !Number.isInteger(axes)) {
    throw new LinfuseError(`vmap: ${option} holds whole numbers and null, not ${describeValue(axes)}`);
  }
}

function nameOf(option: Option, path: readonly string[]): string {
  const [whole, rest] = option === 'inAxes' ? [`argument ${path[0]}`, path.slice(1)] : ['the result', path];
  const inner = rest.filter(Boolean).join('.');
  return inner ? `${whole} at ${inner}` : whole;
}

/** The keys of a value that some arrays or records of axes must mirror. */
function keysOf(option: Option, axes: object, value: unknown, path: readonly string[]): string[] {
  const keys = Object.keys(axes);
  const isAlike = Array.isArray(axes) ? Array.isArray(value) : isRecord(value) || isComposite(value);
  const own = isAlike ? fieldsOf(value as object) : undefined;
  if (own?.length === keys.length && keys.every((key) => own.includes(key))) return keys;
  if (option === 'inAxes' && path.length === 0)
    throw new LinfuseError(`vmap: inAxes has ${keys.length} entries, for ${own?.length} arguments`);
  throw new LinfuseError(
    `vmap: ${option} has ${describeValue(axes)} for ${nameOf(option, path)}, which is ${describeValue(value)}: mirror it, or give one axis`,
  );
}

/** For `inAxes`, the value is the list of arguments. */
export function select(option: Option, allAxes: MappedAxes, whole: unknown): Selection {
  const leaves: Leaf[] = [];
  const visit = (axes: MappedAxes, value: unknown, path: readonly string[]): Selection['rebuilt'] => {
    if (axes !== null && typeof axes === 'object') {
      const keys = keysOf(option, axes, value, path);
      const parts = keys.map((key) =>
        visit((axes as Record<string, MappedAxes>)[key], (value as Record<string, unknown>)[key], [...path, key]),
      );
      return (others) =>
        Object.assign(shallowCopy(value as object), Object.fromEntries(keys.map((key, i) => [key, parts[i](others)])));
    }
    if (axes === null && option === 'inAxes') return () => value;
    const flat = flatten(`vmap: ${nameOf(option, path)}`, value, withGaps);
    const first = leaves.length;
    flat.leaves.forEach((leaf, i) =>
      leaves.push({ value: leaf, axis: axes, path: nameOf(option, [...path, flat.paths[i]]) }),
    );
    return (others) => flat.rebuilt(others.slice(first, first + flat.leaves.length));
  };
  const forEachArgument = option === 'inAxes' && !Array.isArray(allAxes);
  const rebuilt = visit(forEachArgument ? (whole as unknown[]).map(() => allAxes) : allAxes, whole, []);
  return { leaves, rebuilt };
}
