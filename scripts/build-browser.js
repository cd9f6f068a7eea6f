// Builds dist/browser: the library as a module, as a classic script, and as many small modules for bundlers.
// In each, the GPU parts are files of their own.
import { mkdirSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { build } from 'esbuild';
import { root } from './entries.js';
import { licencesOf, packagesOf } from './licences.js';

const gpuParts = ['webgl', 'webgpu'];
const shipped = {
  absWorkingDir: root,
  bundle: true,
  minify: true,
  target: 'es2022',
  logLevel: 'warning',
  write: false,
};
const fromSources = {
  ...shipped,
  format: 'esm',
  // A bundler's stand-in for `process` must not pass for Node.
  define: { 'globalThis.process': 'undefined', 'import.meta.url': 'undefined' },
};

const isNodeRegistry = (path, folder) => join(folder, path) === join(root, 'src/backends/registry.ts');

/** Gives the sources the browser's registry of back ends. */
export const browserSources = {
  name: 'browser sources',
  setup(builder) {
    builder.onResolve({ filter: /registry\.ts$/ }, ({ path, resolveDir }) =>
      isNodeRegistry(path, resolveDir) ? { path: join(root, 'src/backends/page/registry.ts') } : undefined,
    );
  },
};

/** The entry, the chunks that it shares with the GPU parts, and those parts. */
function buildModules(outdir) {
  return build({
    ...fromSources,
    entryPoints: { linfuse: 'src/index.ts' },
    outdir,
    splitting: true,
    chunkNames: '[name]-[hash]',
    plugins: [browserSources],
    metafile: true,
  });
}

/** Resolves the module build's files from memory, and leaves out those that `isExternal` picks. */
function fromMemory(texts, isExternal) {
  return {
    name: 'from memory',
    setup(builder) {
      builder.onResolve({ filter: /^\.\// }, ({ path }) =>
        isExternal(path) ? { path, external: true } : { path, namespace: 'memory' },
      );
      builder.onLoad({ filter: /./, namespace: 'memory' }, ({ path }) => ({ contents: texts.get(path) }));
    },
  };
}

const slotOf = (file) => `globalThis[Symbol.for(${file})]`;

/**
 * The classic script's stand-in for `import()`. A part leaves a CommonJS factory in a slot, and is given the chunks
 * that the script already holds, so that both have the same classes. A script tag also loads from file: and from other
 * origins, which `import()` in a classic script cannot; a worker has no tags.
 */
const partLoader = `
  const base = globalThis.document?.currentScript?.src;
  const runScript = (file) => new Promise((onload, fail) => {
    const src = new URL(file, base).href;
    const onerror = () => fail(new Error('no script came from ' + src));
    document.head.append(Object.assign(document.createElement('script'), { src, onload, onerror }));
  });
  export async function loadPart(path) {
    const file = path.replace(/\\.js$/, '.classic.js');
    await (base ? runScript(file) : import(file));
    const module = { exports: {} };
    ${slotOf('path')}(module, (chunk) => held[chunk]);
    delete ${slotOf('path')};
    return module.exports;
  }`;

async function buildClassic(texts, held) {
  const parts = [...texts.keys()].filter((path) => gpuParts.some((part) => path.startsWith(`./${part}-`)));
  const loader = `${held.map((path, i) => `import * as chunk${i} from '${path}';`).join('\n')}
    const held = { ${held.map((path, i) => `'${path}': chunk${i}`).join(', ')} };${partLoader}`;
  const entry = parts.reduce(
    (text, path) => text.replace(`import("${path}")`, `loadPart("${path}")`),
    `import { loadPart } from './loader.js';${texts.get('./linfuse.js')}`,
  );
  const sources = new Map([...texts, ['./loader.js', loader], ['./linfuse.js', entry]]);
  const bundle = async (path, isExternal, options) => {
    const plugins = [fromMemory(sources, isExternal)];
    const { outputFiles } = await build({ ...shipped, entryPoints: [path], plugins, ...options });
    return [path.replace(/\.js$/, '.classic.js'), outputFiles[0].text];
  };
  return Promise.all([
    bundle('./linfuse.js', () => false, { format: 'iife', globalName: 'linfuse', banner: { js: '"use strict";' } }),
    ...parts.map((path) =>
      bundle(path, (imported) => held.includes(imported), {
        format: 'cjs',
        banner: { js: `${slotOf(JSON.stringify(path))}=(module,require)=>{"use strict";` },
        footer: { js: '};' },
      }),
    ),
  ]);
}

/** Each source as a module of its own, with what it takes from packages inside. A bundler can then leave out whole files. */
async function buildForBundlers(sources, outdir) {
  const keepImports = {
    name: 'keep imports',
    setup(builder) {
      builder.onResolve({ filter: /^\..*\.ts$/ }, ({ path, resolveDir }) => ({
        path: (isNodeRegistry(path, resolveDir) ? path.replace('registry', 'page/registry') : path).replace(
          /ts$/,
          'js',
        ),
        external: true,
      }));
    },
  };
  const { outputFiles } = await build({
    ...fromSources,
    entryPoints: sources.map((path) => join(root, path)),
    outbase: 'src',
    outdir,
    plugins: [keepImports, browserSources],
  });
  return outputFiles.map(({ path, text }) => [path, text]);
}

/** Writes the browser's files into `outdir`. */
export async function buildBrowser(outdir) {
  const { outputFiles, metafile } = await buildModules(outdir);
  const local = (path) => `./${basename(path)}`;
  const texts = new Map(outputFiles.map(({ path, text }) => [local(path), text]));
  const [, { imports }] = Object.entries(metafile.outputs).find(([path]) => local(path) === './linfuse.js');
  const held = imports.filter(({ kind }) => kind === 'import-statement').map(({ path }) => local(path));
  const sources = Object.keys(metafile.inputs).filter((path) => /^src\/.*\.ts$/.test(path));
  const files = new Map([
    ...[...texts, ...(await buildClassic(texts, held))].map(([path, text]) => [join(outdir, path), text]),
    ...(await buildForBundlers(sources, join(outdir, 'modules'))),
    [join(outdir, 'LICENSES.txt'), licencesOf(packagesOf(Object.keys(metafile.inputs)))],
  ]);
  for (const [path, text] of files) {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text);
  }
}
