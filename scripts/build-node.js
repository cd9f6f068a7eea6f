// Builds dist/commonjs, which Node runs, and dist/node, its entries for `import`. Node takes longer to parse the whole
// library than to start, so the GPU back ends and the libraries are parts that load at their first use.
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { build, transform } from 'esbuild';
import { entries, root } from './entries.js';
import { libraries } from './layers.js';

const src = join(root, 'src');

/** Stands for backends/registry.ts. */
const deferredRegistry = `
  import { cpuBackend } from './backends/cpu/backend.ts';
  export const backends = new Proxy({ cpu: cpuBackend }, { get: (own, name) => own[name] ?? loadPart('./gpu.js').all[name] });`;

/** Each part takes in the one before it. That makes one shared file of each, and not one for each set of importers. */
async function sourcesOfParts() {
  const { code } = await transform(readFileSync(join(src, 'index.ts'), 'utf8'), { loader: 'ts' });
  const statements = Array.from(code.matchAll(/^export [^;]* from "\.\/(\w+)[^"]*";/gm));
  const exportsOf = (deferred) =>
    statements.flatMap(([text, folder]) => (libraries.includes(folder) === deferred ? text : [])).join('\n');
  const others = entries.filter(({ name }) => name !== 'index');
  const after = (part, text) => `export * as before from 'part:${part}';\n${text}`;
  return {
    core: exportsOf(false),
    gpu: after('core', `export { backends as all } from './backends/registry.ts';`),
    libraries: after('gpu', exportsOf(true)),
    ...Object.fromEntries(others.map(({ name }) => [name, after('libraries', `export * from './${name}/index.ts';`)])),
  };
}

function partsPlugin(sources) {
  return {
    name: 'parts',
    setup(builder) {
      builder.onResolve({ filter: /^part:/ }, ({ path }) => ({ path: path.slice('part:'.length), namespace: 'part' }));
      builder.onResolve({ filter: /registry\.ts$/, namespace: 'file' }, ({ path, resolveDir }) =>
        join(resolveDir, path) === join(src, 'backends/registry.ts')
          ? { path: 'registry', namespace: 'part' }
          : undefined,
      );
      builder.onResolve({ filter: /^\.\/gpu-js\.js$/ }, () => ({ path: '../../gpu-js.js', external: true }));
      builder.onLoad({ filter: /./, namespace: 'part' }, ({ path }) => ({ contents: sources[path], resolveDir: src }));
    },
  };
}

/** Parts find each other through this, and not through `require`, whose cache a test runner may clear between two. */
function loaderOf(files) {
  return `'use strict';
const factories = {
${files.map((file) => `  '${file}': () => require('${file}'),`).join('\n')}
};
const loaded = {};
const libraryPath = typeof __dirname === 'string' ? __dirname + '/../../library.js' : undefined;
module.exports = function load(file) {
  return (loaded[file] ??= factories[file]()({}, load, libraryPath));
};
`;
}

/** Gives the names that the core exports. esbuild splits only ES modules, so it does that and then converts each file. */
async function buildParts(bundling, folder) {
  const sources = await sourcesOfParts();
  const { outputFiles, metafile } = await build({
    ...bundling,
    external: [],
    entryPoints: Object.keys(sources).map((name) => ({ in: `part:${name}`, out: name })),
    outdir: 'parts',
    splitting: true,
    define: { 'import.meta.url': 'libraryPath' },
    plugins: [partsPlugin({ ...sources, registry: deferredRegistry })],
    metafile: true,
    write: false,
  });
  mkdirSync(folder, { recursive: true });
  for (const { path, text } of outputFiles) {
    const { code } = await transform(text, {
      format: 'cjs',
      // The parentheses make V8 compile the function at once, and so parse it only once.
      banner: `'use strict';\nmodule.exports = (function (module, require, libraryPath) {\nconst loadPart = require;`,
      footer: 'return module.exports;\n});',
      // Names stay, for stack traces, and lines are short, since Node prints the one that threw.
      minifyWhitespace: true,
      lineLimit: 120,
    });
    writeFileSync(join(folder, basename(path)), code);
  }
  writeFileSync(join(folder, 'load.js'), loaderOf(outputFiles.map(({ path }) => `./${basename(path)}`)));
  return metafile.outputs['parts/core.js'].exports;
}

/** What stands for an export of the libraries, and loads them when it is used. */
function standIn(name, value) {
  const real = `load('./libraries.js').${name}`;
  if (typeof value === 'object') {
    const getters = Object.keys(value).map((member) => `  get ${member}() { return ${real}.${member}; },`);
    return `{\n${getters.join('\n')}\n}`;
  }
  if (/^class\b/.test(String(value)) || Object.keys(value).length > 0) {
    throw new Error(`${name} cannot load on demand: export it from a namespace, as sparse.SparseMatrix is`);
  }
  return `function ${name}(...args) { return ${real}(...args); }`;
}

/** `modules` has what each entry exports, by the entry's name. */
export async function buildNode(staging, bundling, modules) {
  const [commonjs, node] = ['commonjs', 'node'].map((name) => join(staging, name));
  const inCore = await buildParts(bundling, join(commonjs, 'parts'));
  writeFileSync(join(commonjs, 'package.json'), '{ "type": "commonjs" }\n');
  mkdirSync(node);
  for (const [entry, exported] of Object.entries(modules)) {
    const isMain = entry === 'index';
    const valueOf = (name) => (isMain && !inCore.includes(name) ? standIn(name, exported[name]) : `part.${name}`);
    const names = Object.keys(exported);
    const lines = [
      `'use strict';`,
      `const load = require('./parts/load.js');`,
      `const part = load('./${isMain ? 'core' : entry}.js');`,
      ...names.map((name) => `exports.${name} = ${valueOf(name)};`),
    ];
    writeFileSync(join(commonjs, `${entry}.js`), `${lines.join('\n')}\n`);
    // An `import` of CommonJS would first load Node's lexer of exports.
    const required = `createRequire(import.meta.url)('../commonjs/${entry}.js')`;
    const wrapper = `import { createRequire } from 'node:module';\nexport const { ${names.join(', ')} } = ${required};\n`;
    writeFileSync(join(node, `${entry}.js`), wrapper);
  }
}
