// Packs the installed JavaScript peers into a few megabytes, for a machine with no network.
import { copyFileSync, readFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { UsageError, readFlags, runCommand } from './command.js';

const usage = `node perf/bundle-peers.js FOLDER

Then, wherever the folder is copied to: PERF_PEERS=FOLDER npm run perf`;

await runCommand(async (args) => {
  const { help, files } = readFlags(args, usage, { files: true });
  if (help) return console.log(usage);
  if (files.length !== 1) throw new UsageError(`give one folder\n\n${usage}`);
  const peers = fileURLToPath(new URL('peers', import.meta.url));
  const names = Object.keys(JSON.parse(readFileSync(join(peers, 'package.json'), 'utf8')).dependencies);
  const loaders = names.map((name) => `exports['${name}'] = () => require('${name}');`);
  await build({
    stdin: { contents: loaders.join('\n'), resolveDir: peers },
    outfile: join(files[0], 'peers.cjs'),
    bundle: true,
    platform: 'node',
    minifyWhitespace: true,
    logLevel: 'silent',
  }).catch(({ errors }) => {
    throw new UsageError(`${errors[0].text}: the peers install with "npm run perf:peers"`);
  });
  // tfjs looks for these beside its code.
  const binaries = join(peers, 'node_modules/@tensorflow/tfjs-backend-wasm/dist');
  for (const name of readdirSync(binaries).filter((file) => file.endsWith('.wasm'))) {
    copyFileSync(join(binaries, name), join(files[0], name));
  }
});
