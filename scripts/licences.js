import * as fs from 'node:fs';
import { join } from 'node:path';
import { root } from './entries.js';

/** The packages that these files belong to. */
export function packagesOf(paths) {
  return [...new Set(paths.flatMap((path) => /.*node_modules\/((?:@[^/]+\/)?[^/]+)/.exec(path)?.[1] ?? []))];
}

/** The licences of the packages whose code a bundle holds. */
export function licencesOf(packages) {
  const texts = packages.map((name) => {
    const folder = join(root, 'node_modules', name);
    const file = fs.readdirSync(folder).find((entry) => /^licen[cs]e/i.test(entry));
    if (!file) throw new Error(`${name} is bundled, and has no licence file`);
    return `${name}\n\n${fs.readFileSync(join(folder, file), 'utf8')}`;
  });
  return texts.join('\n');
}
