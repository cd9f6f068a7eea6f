// The fields of a structured array, as flat columns.
import { ParseError, describeValue } from '../../core/errors.ts';
import { maxRank, sizeOf } from '../../core/shape.ts';
import { elementTypeOf } from './element-type.ts';
import { isShape } from './header.ts';

const mostColumns = 2 ** 16;

export interface Field {
  readonly name: string;
  readonly descr: string;
  /** Its bytes within a record. */
  readonly offset: number;
  readonly size: number;
}

function sizeOfType(source: string, descr: string): number {
  const [, kind, count] = /^[<>|=]?([SUVM])(\d+)/.exec(descr) ?? [];
  return kind ? Number(count) * (kind === 'U' ? 4 : 1) : elementTypeOf(source, descr).size;
}

/** A field of fields gives the columns `a.x` and `a.y`, and one with a shape `a.0` and `a.1`. */
export function flattenFields(source: string, described: readonly unknown[]): { fields: Field[]; size: number } {
  const fields: Field[] = [];
  let [offset, visited] = [0, 0];
  const add = (list: readonly unknown[], path: readonly string[]): void => {
    for (const entry of list) {
      const [label, type, shape = []] = Array.isArray(entry) ? entry : [];
      // A name may come after a title.
      const name: unknown = Array.isArray(label) ? label[1] : label;
      if (typeof name !== 'string' || !(typeof type === 'string' || Array.isArray(type)) || !isShape(shape)) {
        throw new ParseError(`${source}: a field of records is a name and a type, not ${describeValue(entry)}`);
      }
      visited += 1 + sizeOf(shape);
      if (!(visited <= 2 * mostColumns) || path.length === maxRank) {
        throw new ParseError(`${source}: its records are past the limit of ${mostColumns} fields, ${maxRank} deep`);
      }
      for (let i = 0; i < sizeOf(shape); i++) {
        const own = [...path, shape.length > 0 ? `${name}.${i}` : name];
        if (typeof type !== 'string') add(type, own);
        else {
          const size = sizeOfType(`${source}, field ${describeValue(own.join('.'))}`, type);
          // Bytes with no name are padding.
          if (name !== '') fields.push({ name: own.join('.'), descr: type, offset, size });
          offset += size;
        }
      }
    }
  };
  add(described, []);
  if (fields.every(({ size }) => size === 0)) throw new ParseError(`${source}: its records have no fields`);
  return { fields, size: offset };
}
