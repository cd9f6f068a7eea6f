// Running programs as a user would: against the built package, outside the process of the tests.
import { type SpawnSyncReturns, execFileSync, spawnSync } from 'node:child_process';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';

export const root = fileURLToPath(new URL('../..', import.meta.url));

type Variables = Readonly<Record<string, string>>;

/** `script` is relative to the repository. */
export function runScript(
  script: string,
  args: readonly string[] = [],
  variables?: Variables,
): SpawnSyncReturns<string> {
  const env = { ...process.env, ...variables };
  return spawnSync(process.execPath, [resolve(root, script), ...args], { env, encoding: 'utf8', timeout: 300_000 });
}

/** What a script prints, which must succeed. */
export function outputOf(script: string, args?: readonly string[], variables?: Variables): string {
  const { status, signal, stdout, stderr } = runScript(script, args, variables);
  if (status !== 0) throw new Error(`${script} ended with ${signal ?? status}:\n${stderr}`);
  return stdout;
}

/** Gives `work` the folder of a project in which linfuse is installed. */
export function inProject<T>(work: (project: string) => T): T {
  if (!fs.existsSync(join(root, 'dist/index.js'))) execFileSync(process.execPath, ['scripts/build.js'], { cwd: root });
  const project = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'linfuse-project-')));
  try {
    fs.mkdirSync(join(project, 'node_modules'));
    fs.symlinkSync(root, join(project, 'node_modules/linfuse'), 'junction');
    fs.writeFileSync(join(project, 'package.json'), '{ "type": "module" }');
    return work(project);
  } finally {
    fs.rmSync(project, { recursive: true, force: true });
  }
}

export interface Program {
  readonly path: string;
  readonly args?: readonly string[];
  readonly cwd: string;
}

/** Saves a module in a project, with an empty folder to run in. */
export function programOf(project: string, source: string): Program {
  const cwd = fs.mkdtempSync(join(project, 'program-'));
  fs.writeFileSync(`${cwd}.js`, source);
  return { path: `${cwd}.js`, cwd };
}

const separator = '\u001d';

/** Runs programs one after another in one process. For each it gives a function that returns its output, or throws its error. */
export function runTogether(programs: readonly Program[], variables?: Variables): (() => string)[] {
  const result = runScript('test/support/run-programs.js', [separator, JSON.stringify(programs)], variables);
  const parts = result.stdout.split(new RegExp(`${separator}(.*)\n`));
  const ending = `the process ended with ${result.signal ?? result.status}`;
  return programs.map((_, i) => () => {
    const [output, failure = JSON.stringify(ending)] = parts.slice(2 * i, 2 * i + 2);
    if (failure !== 'null') throw new Error(`${JSON.parse(failure)}\n${result.stderr}`);
    if (result.status !== 0 && i === programs.length - 1) throw new Error(`${ending}:\n${result.stderr}`);
    return output;
  });
}
