// What a user's WGSL declares at its top level. WebGPU has no reflection, so this reads the text.

export interface Resource {
  readonly group: number;
  readonly binding: number;
  readonly space: GPUBufferBindingType;
  readonly type: string;
}

export type Members = readonly (readonly [name: string, type: string])[];

export interface Declarations {
  /** By the name of the variable. */
  readonly resources: ReadonlyMap<string, Resource>;
  /** The type of each `var<workgroup>`. */
  readonly locals: ReadonlyMap<string, string>;
  /** The names and types of each struct's members, in order. One that has an attribute is of no known type. */
  readonly structs: ReadonlyMap<string, Members>;
  /** The key by which a pipeline sets each `override`. */
  readonly overrides: ReadonlyMap<string, string>;
  /** The `@workgroup_size` of each entry point: NaN for what is neither a number nor a name for one. */
  readonly entries: ReadonlyMap<string, readonly number[]>;
}

const attributes = String.raw`((?:@\s*\w+\s*(?:\((?:[^()]|\([^()]*\))*\)\s*)?)*)`;
const identifier = String.raw`([\p{XID_Start}_]\p{XID_Continue}*)`;

/** Block comments nest. */
function withoutComments(text: string): string {
  let [kept, depth, from] = ['', 0, 0];
  const token = /\/\*|\*\/|\/\//g;
  for (let match = token.exec(text); match; match = token.exec(text)) {
    if (depth === 0 && match[0] !== '*/') kept += `${text.slice(from, match.index)} `;
    if (match[0] === '/*') depth++;
    else if (match[0] === '*/' && depth > 0) [depth, from] = [depth - 1, token.lastIndex];
    else if (match[0] === '//' && depth === 0) from = token.lastIndex = `${text}\n`.indexOf('\n', match.index);
  }
  return depth === 0 ? kept + text.slice(from) : kept;
}

/** `settings` are values that replace those of `override` declarations. */
export function readDeclarations(source: string, settings: ReadonlyMap<string, string>): Declarations {
  const text = withoutComments(source);
  const all = (pattern: string, within = text): string[][] =>
    Array.from(within.matchAll(new RegExp(pattern, 'gu')), (match) => match.slice(1));
  const attribute = (list: string, name: string): string | undefined =>
    all(String.raw`@\s*${name}\s*\(((?:[^()]|\([^()]*\))*)\)`, list)[0]?.[0];

  const named = all(String.raw`${attributes}\b(const|override|alias)\s+${identifier}\s*(?::[^=;]*)?(?:=([^;]*))?;`);
  const meanings = new Map([...named.map(([, , name, value = '']) => [name, value.trim()] as const), ...settings]);
  const resolved = (given: string): string => {
    let word = given.replace(/\s/g, '');
    for (let steps = meanings.size; steps > 0 && meanings.has(word); steps--) word = meanings.get(word)!;
    return word.replace(/\s/g, '');
  };
  const numberOf = (given: string = ''): number => Number(resolved(given).replace(/[iu]?,?$/, '') || NaN);

  const variables = all(String.raw`${attributes}\bvar\s*<([^>]*)>\s*${identifier}\s*:([^;=]*);`);
  const resources = variables.flatMap(([list, space, name, type]): [string, Resource][] => {
    const [group, binding] = ['group', 'binding'].map((which) => numberOf(attribute(list, which)));
    if (Number.isNaN(group + binding)) return [];
    const kind = space.includes('uniform') ? 'uniform' : space.includes('read_write') ? 'storage' : 'read-only-storage';
    return [[name, { group, binding, space: kind, type: resolved(type) }]];
  });
  const members = (body: string): [string, string][] =>
    all(String.raw`${attributes}${identifier}\s*:\s*(\w+(?:\s*<[^:]*>)?)`, body).map(([list, name, type]) => [
      name,
      list ? '' : resolved(type),
    ]);
  const entries = all(String.raw`${attributes}\bfn\s+${identifier}`).flatMap(([list, name]): [string, number[]][] => {
    const sizes = attribute(list, 'workgroup_size')?.replace(/,\s*$/, '').split(',');
    return sizes ? [[name, [0, 1, 2].map((axis) => numberOf(sizes[axis] ?? '1'))]] : [];
  });
  return {
    resources: new Map(resources),
    locals: new Map(
      variables.filter(([, space]) => space.includes('workgroup')).map(([, , name, type]) => [name, resolved(type)]),
    ),
    structs: new Map(
      all(String.raw`\bstruct\s+${identifier}\s*\{([^}]*)\}`).map(([name, body]) => [name, members(body)]),
    ),
    overrides: new Map(
      named
        .filter(([, kind]) => kind === 'override')
        .map(([list, , name]) => [name, attribute(list, 'id')?.trim() ?? name]),
    ),
    entries: new Map(entries),
  };
}
