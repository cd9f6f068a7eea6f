// Matches the declared parameters of a kernel with the variables of its WGSL, by name.
import { type DType, partOf } from '../../core/dtype.ts';
import { LinfuseError } from '../../core/errors.ts';
import { type Parameter, misdeclared } from '../program.ts';
import type { Declarations, Members, Resource } from './declarations.ts';

/** A variable, and the places among the parameters of its array, or of its scalars in their order. */
export interface Binding extends Resource {
  readonly parameters: readonly number[];
}

interface Bindings {
  readonly variables: readonly Binding[];
  /** For each local array, the `override` that is its length, and its place among the parameters. */
  readonly lengths: readonly (readonly [override: string, parameter: number])[];
}

const typeNames: Partial<Record<DType, string>> = { float32: 'f32', int32: 'i32', uint32: 'u32' };

/** The type of the numbers in a type, unless they are in a struct. */
function elementOf(type: string): string | undefined {
  const [, letter, suffix] = /\b([fiu])32\b|\b(?:vec\d|mat\dx\d)([fiu])\b/.exec(type) ?? [];
  return (letter ?? suffix) && `${letter ?? suffix}32`;
}

export function bindingsOf(kernel: string, parameters: readonly Parameter[], declared: Declarations): Bindings {
  const variables = new Map<string, Binding>();
  const lengths: [string, number][] = [];
  parameters.forEach((parameter, index) => {
    const { name, kind } = parameter;
    const refuse = (found: string): LinfuseError => misdeclared(kernel, parameter, found);
    const isStored = kind !== 'scalar' && kind !== 'local';
    if (!isStored && !typeNames[parameter.type]) throw refuse(`WGSL has no ${kind} of ${parameter.type}`);
    // An array of a type that WGSL lacks is its words.
    const expected = typeNames[partOf(parameter.type)] ?? 'u32';
    const checkType = (type: string, element = elementOf(type) ?? expected): void => {
      if (element !== expected) throw refuse(`the source makes it ${type}`);
    };

    if (kind === 'local') {
      const type = declared.locals.get(name) ?? '';
      const [, override = ''] = /,([^,<>]+),?>$/.exec(type) ?? [];
      if (!declared.overrides.has(override))
        throw refuse(`the source has no var<workgroup> ${name} whose length is an override`);
      if (/vec|mat/.test(type)) throw refuse(`the source makes it ${type}`);
      checkType(type);
      lengths.push([override, index]);
    } else if (kind === 'scalar') {
      const [variable, resource, members] = uniformWith(name, declared) ?? [];
      if (!variable || !resource || !members)
        throw refuse(`no var<uniform> of the source, nor a member of one, has this name`);
      const places = members.map(([member, type]) => {
        if (member === name) checkType(type, type);
        const place = parameters.findIndex((other) => other.name === member && other.kind === 'scalar');
        if (place >= 0) return place;
        throw new LinfuseError(
          `${kernel}: ${member} is in the uniform ${variable} too, but is not declared as a scalar`,
        );
      });
      variables.set(variable, { ...resource, parameters: places });
    } else {
      const resource = declared.resources.get(name);
      if (!resource || resource.space === 'uniform') throw refuse('no var<storage> of the source has this name');
      if (kind !== 'in' && resource.space !== 'storage') throw refuse('the source does not make it read_write');
      checkType(resource.type);
      variables.set(name, { ...resource, parameters: [index] });
    }
  });
  return { variables: [...variables.values()], lengths };
}

/** The uniform that is this scalar or has it as a member, and all its scalars. */
function uniformWith(name: string, { resources, structs }: Declarations): [string, Resource, Members] | undefined {
  for (const [variable, resource] of resources) {
    const members = structs.get(resource.type) ?? [[variable, resource.type] as const];
    if (resource.space === 'uniform' && members.some(([member]) => member === name))
      return [variable, resource, members];
  }
  return undefined;
}
