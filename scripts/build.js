// Builds dist/. Everything is written to a staging folder and then moved in file by file, so that builds and programs
// that use dist may run at the same time. A file that no step wrote to the staging folder is removed from dist.
import { execFile } from 'node:child_process';
import * as fs from 'node:fs';
import { createRequire } from 'node:module';
import { basename, dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { build } from 'esbuild';
import { buildBrowser } from './build-browser.js';
import { buildNode } from './build-node.js';
import { entries, root } from './entries.js';
import { licencesOf, packagesOf } from './licences.js';

const require = createRequire(import.meta.url);
const dist = join(root, 'dist');

/** One bundle, because a single file loads several times faster than hundreds of modules. */
const bundling = {
  absWorkingDir: root,
  bundle: true,
  external: ['./gpu-js.js'],
  format: 'esm',
  platform: 'neutral',
  mainFields: ['module', 'main'],
  target: 'es2022',
  logLevel: 'warning',
};

/** For each entry, its names and what the shared bundle calls them. */
async function namesOfEntries() {
  const entryPoints = Object.fromEntries(entries.map(({ name, source }) => [name, source]));
  const { metafile } = await build({ ...bundling, entryPoints, outdir: 'dist', metafile: true, write: false });
  return entries.map((entry) => {
    const own = metafile.outputs[`dist/${entry.name}.js`].exports;
    return { ...entry, names: own.map((name) => [name, entry.name === 'index' ? name : `${entry.name}$${name}`]) };
  });
}

/** All entries share one copy of the library: a module for bundlers and other runtimes, and CommonJS for Node. */
async function buildLibrary(staging) {
  const named = await namesOfEntries();
  const pairs = (names, separator) => names.map(([a, b]) => (a === b ? a : a + separator + b)).join(', ');
  const contents = named.map(({ source, names }) => `export { ${pairs(names, ' as ')} } from './${source}';`);
  const stdin = { contents: contents.join('\n'), resolveDir: root };
  const { metafile } = await build({ ...bundling, stdin, outfile: join(staging, 'library.js'), metafile: true });
  const packages = packagesOf(Object.keys(Object.values(metafile.outputs)[0].inputs));
  fs.writeFileSync(join(staging, 'LICENSES.txt'), licencesOf(packages));

  const modules = {};
  for (const { name, names } of named) {
    const back = names.map((pair) => pair.toReversed());
    const path = join(staging, `${name}.js`);
    fs.writeFileSync(path, `export { ${pairs(back, ' as ')} } from './library.js';\n`);
    modules[name] = await import(pathToFileURL(path).href);
  }
  await buildNode(staging, bundling, modules);
}

async function buildCommand(staging) {
  const outfile = join(staging, 'cli.js');
  const external = [...bundling.external, 'commander'];
  await build({ ...bundling, entryPoints: ['src/cli/main.ts'], outfile, external });
  fs.chmodSync(outfile, 0o755);
}

/** gpu.js's own dependencies are too heavy to install, so its WebGL2 kernel ships here, as a file that loads on demand. */
async function buildGpuJs(staging) {
  const licences = licencesOf(['gpu.js', 'acorn']);
  await build({
    absWorkingDir: root,
    entryPoints: ['src/backends/webgl/gpu-js.ts'],
    outdir: staging,
    bundle: true,
    format: 'esm',
    banner: { js: `/*! This file holds parts of gpu.js, and the parser that it uses.\n\n${licences}*/` },
    logLevel: 'warning',
  });
}

async function buildTypes(staging) {
  const tsc = join(dirname(require.resolve('typescript/package.json')), 'bin', 'tsc');
  const types = join(staging, 'types');
  await promisify(execFile)(process.execPath, [tsc, '--noCheck', '--outDir', types], { cwd: root }).catch((error) => {
    throw new Error(`tsc failed:\n${error.stdout}${error.stderr}`);
  });
  // Only the declarations that an entry leads to are shipped. A set also visits what is added to it on the way.
  const reached = new Set(entries.map((entry) => join(staging, entry.types)));
  for (const path of reached) {
    for (const [, stem] of fs.readFileSync(path, 'utf8').matchAll(/(?:from |import ?\(?)['"](\.[^'"]*)\.[jt]s['"]/g)) {
      reached.add(join(dirname(path), `${stem}.d.ts`));
    }
  }
  for (const path of filesOf(types)) if (!reached.has(join(types, path))) fs.rmSync(join(types, path));
  // Under node16, TypeScript lets CommonJS import only declarations that are CommonJS themselves.
  fs.cpSync(types, join(staging, 'commonjs/types'), { recursive: true });
}

/** Hidden files and folders are left out: they are other builds at work. */
function filesOf(folder, inside = '') {
  return fs
    .readdirSync(join(folder, inside), { withFileTypes: true })
    .filter(({ name }) => !name.startsWith('.'))
    .flatMap((entry) => (entry.isDirectory() ? filesOf(folder, join(inside, entry.name)) : join(inside, entry.name)));
}

function moveIn(staging) {
  const built = filesOf(staging);
  // An entry must not name what the bundle behind it does not have yet.
  const lateNames = ['load', ...entries.map(({ name }) => name)].map((name) => `${name}.js`);
  const lateness = (path) => lateNames.indexOf(basename(path));
  for (const path of built.sort((a, b) => lateness(a) - lateness(b))) {
    const [from, to] = [join(staging, path), join(dist, path)];
    if (fs.existsSync(to) && fs.readFileSync(to).equals(fs.readFileSync(from))) continue;
    fs.mkdirSync(dirname(to), { recursive: true });
    fs.renameSync(from, to);
  }
  for (const path of filesOf(dist)) if (!built.includes(path)) fs.rmSync(join(dist, path), { force: true });
}

fs.mkdirSync(dist, { recursive: true });
const staging = fs.mkdtempSync(join(dist, '.staging-'));
process.on('exit', () => fs.rmSync(staging, { recursive: true, force: true }));
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(1));

const steps = [buildTypes, buildLibrary, buildCommand, buildGpuJs, (folder) => buildBrowser(join(folder, 'browser'))];
// All steps end before a failure is thrown, so that none writes to the staging folder after it is gone.
for (const { reason } of await Promise.allSettled(steps.map((step) => step(staging)))) if (reason) throw reason;
moveIn(staging);
