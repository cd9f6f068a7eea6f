// Starting scripts as ranks on this machine, under each MPI that is installed. They talk through shared memory alone.
import { type SpawnSyncReturns, spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { findLaunchers } from '../../scripts/mpi-launchers.js';

export interface Launcher {
  readonly name: string;
  /** The command that starts so many ranks of what follows it. */
  command(ranks: number): string[];
}

export const alone: Launcher = { name: 'no launcher', command: () => [] };

const found: Record<string, Launcher | undefined> = findLaunchers();

/** Absent ones are skipped, with a notice, unless REQUIRE_MPI is set. */
export const launchers: Launcher[] = Object.entries(found).flatMap(([name, launcher]) => {
  if (launcher) return [launcher];
  if (process.env.REQUIRE_MPI) throw new Error(`REQUIRE_MPI is set, and ${name} is not installed`);
  console.log(`skipped: the tests under ${name}, whose mpirun is not installed`);
  return [];
});

/** `script` is relative to this folder. A job that hangs is stopped, and has no status. */
export function launch(
  launcher: Launcher,
  ranks: number,
  [script, ...args]: readonly string[],
  variables: Record<string, string> = {},
): SpawnSyncReturns<string> {
  const path = fileURLToPath(new URL(script, import.meta.url));
  const [program, ...rest] = [...launcher.command(ranks), process.execPath, path, ...args];
  const env = { ...process.env, LINFUSE_DEVICE: 'cpu', ...variables };
  const result = spawnSync(program, rest, { env, encoding: 'utf8', timeout: 120_000 });
  return result.error ? { ...result, status: null, stderr: `${result.error.message}\n${result.stderr}` } : result;
}
