// The programs of a release, which are never edited, and the upgrade steps that are applied to a copy of them.
import { createHash } from 'node:crypto';
import * as fs from 'node:fs';
import { join, sep } from 'node:path';

/** What one upgrade step of the changelog does to the programs. */
export interface Upgrade {
  /** The step's own words, which CHANGELOG.md must hold. */
  readonly step: string;
  /** Each replaces a text that its file holds exactly once. */
  readonly edits: readonly { readonly file: string; readonly from: string; readonly to: string }[];
}

/** The texts of files, by their paths with forward slashes. */
export type Files = ReadonlyMap<string, string>;

export function readText(path: string): string {
  return fs.readFileSync(path, 'utf8').replaceAll('\r\n', '\n');
}

export function filesIn(folder: string): Files {
  const paths = (fs.readdirSync(folder, { recursive: true }) as string[]).map((path) => path.replaceAll(sep, '/'));
  const files = paths.filter((path) => fs.statSync(join(folder, path)).isFile()).sort();
  return new Map(files.map((path) => [path, readText(join(folder, path))]));
}

export function digestOf(files: Files): string {
  return createHash('sha256')
    .update(JSON.stringify([...files]))
    .digest('hex');
}

/** The formatter wraps prose and pads tables. */
const words = (text: string): string => text.replaceAll(/\s+/g, ' ');

export function upgraded(files: Files, upgrades: readonly Upgrade[], changelog: () => string): Files {
  const changed = new Map(files);
  for (const { step, edits } of upgrades) {
    if (!words(changelog()).includes(words(step))) throw new Error(`the changelog has no step "${step}"`);
    for (const { file, from, to } of edits) {
      const parts = changed.get(file)?.split(from);
      if (parts?.length !== 2) throw new Error(`${file} does not hold "${from}" exactly once`);
      changed.set(file, parts.join(to));
    }
  }
  return changed;
}
