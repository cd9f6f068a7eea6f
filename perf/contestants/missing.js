import { existsSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join, resolve } from 'node:path';

/** A contestant that is not installed, as opposed to one that went wrong. */
export class Missing extends Error {}

const require = createRequire(new URL('../peers/package.json', import.meta.url));

/** Loads a package of perf/peers, or of the folder that perf/bundle-peers.js made if PERF_PEERS names one. */
export function requirePeer(name) {
  if (process.env.PERF_PEERS) {
    const bundle = join(resolve(process.env.PERF_PEERS), 'peers.cjs');
    if (!existsSync(bundle)) throw new Missing(`PERF_PEERS: there is no ${bundle}`);
    return require(bundle)[name]();
  }
  try {
    require.resolve(name);
  } catch {
    throw new Missing('run "npm run perf:peers"');
  }
  return require(name);
}
