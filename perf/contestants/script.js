// A whole Node process, from its start to its exit.
import { execFileSync } from 'node:child_process';

export function prepare(workload, _task, name) {
  const env = { ...process.env, LINFUSE_DEVICE: undefined };
  const args = name === 'linfuse' ? workload.linfuse : workload.scripts[name];
  return {
    batch(calls) {
      for (let i = 0; i < calls; i++) execFileSync(process.execPath, args, { env, stdio: 'pipe' });
    },
  };
}
