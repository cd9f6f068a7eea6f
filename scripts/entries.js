// The package's entries, as `exports` in package.json names them: "." is src/index.ts, and "./name" is src/name/index.ts.
import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

export const root = fileURLToPath(new URL('..', import.meta.url));

const manifest = JSON.parse(readFileSync(new URL('../package.json', import.meta.url), 'utf8'));

/** Each has its `name` in dist, the `specifier` that users import, its `source`, and its `types` under dist. */
export const entries = Object.entries(manifest.exports)
  .filter(([, conditions]) => conditions.import)
  .map(([path]) => {
    const name = path === '.' ? 'index' : path.slice(2);
    const stem = path === '.' ? name : `${name}/index`;
    return { name, specifier: manifest.name + path.slice(1), source: `src/${stem}.ts`, types: `types/${stem}.d.ts` };
  });
