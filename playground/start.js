// Serves the playground: npm run playground [-- --port 8080]
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { buildBrowser } from '../scripts/build-browser.js';
import { filesUnder, serve } from './server.js';

const usualPort = 8130;
const page = fileURLToPath(new URL('page', import.meta.url));

async function start() {
  const { port } = parseArgs({ options: { port: { type: 'string' } } }).values;
  if (port !== undefined && !(/^\d+$/.test(port) && Number(port) < 2 ** 16)) {
    throw new Error(`--port is a number from 0 to 65535, not "${port}"`);
  }
  // A build of its own: another would remove the GPU parts that an open page has yet to fetch.
  const library = mkdtempSync(join(tmpdir(), 'linfuse-playground-'));
  process.on('exit', () => rmSync(library, { recursive: true, force: true }));
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => process.exit());
  await buildBrowser(library);
  const files = [...filesUnder(page), ...filesUnder(library, '/linfuse/')];
  return serve(files, Number(port ?? usualPort)).catch((error) => {
    if (error.code !== 'EADDRINUSE') throw error;
    if (port !== undefined) throw new Error(`port ${port} is in use: name another, or 0 for any`);
    return serve(files);
  });
}

try {
  console.log(`The playground is at ${(await start()).url}/ (Ctrl-C stops it)`);
} catch (error) {
  console.error(`playground: ${error.message}`);
  process.exitCode = 1;
}
