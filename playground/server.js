// A server for this machine alone. It answers from a table of files, so no request ever names a path on the disk.
import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { extname, join, relative, sep } from 'node:path';

const mediaTypes = {
  '.html': 'text/html; charset=utf-8',
  '.css': 'text/css; charset=utf-8',
  '.js': 'text/javascript; charset=utf-8',
  '.svg': 'image/svg+xml',
};

/** The web files under a folder, as [address, path], with addresses that start with `prefix`. Links are left out. */
export function filesUnder(folder, prefix = '/') {
  return readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile() && extname(entry.name) in mediaTypes)
    .map((entry) => join(entry.parentPath, entry.name))
    .map((path) => [prefix + relative(folder, path).replaceAll(sep, '/'), path]);
}

async function answer(files, { method, url, headers }) {
  // Another site can point a name of its own at this machine, and would then be let in by the browser.
  if (!/^(localhost|127\.0\.0\.1)(:\d+)?$/i.test(headers.host ?? '')) return [403, 'Open this page as localhost.'];
  if (method !== 'GET' && method !== 'HEAD') return [405, 'Only GET and HEAD are served.', { allow: 'GET, HEAD' }];
  const path = files.get(url.split('?')[0].replace(/\/$/, '/index.html'));
  const content = path && (await readFile(path).catch(() => undefined));
  return content ? [200, content, { 'content-type': mediaTypes[extname(path)] }] : [404, 'There is no such file.'];
}

/** Serves [address, path] pairs on a port of 127.0.0.1, or on a free one for 0. */
export async function serve(entries, port = 0) {
  const files = new Map(entries);
  const server = createServer(async (request, response) => {
    const [status, body, headers] = await answer(files, request);
    const common = { 'content-type': 'text/plain', 'cache-control': 'no-cache', 'x-content-type-options': 'nosniff' };
    response.writeHead(status, { ...common, ...headers }).end(body);
  });
  await once(server.listen(port, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    close() {
      server.close().closeAllConnections();
    },
  };
}
