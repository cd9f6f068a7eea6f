// Builds dist/: one bundle, because a single file imports several times faster than a hundred modules.
import { execFileSync } from 'node:child_process';
import { readFileSync, rmSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { build } from 'esbuild';
import { buildBrowser } from './build-browser.js';

const require = createRequire(import.meta.url);

rmSync('dist/types', { recursive: true, force: true });
await build({
  entryPoints: ['src/index.ts'],
  outdir: 'dist',
  bundle: true,
  packages: 'external',
  external: ['./gpu-js.js'],
  format: 'esm',
  platform: 'neutral',
  target: 'es2022',
  logLevel: 'warning',
});

// gpu.js's own dependencies are too heavy to install, so its browser build ships here, as a file that loads on demand.
const licences = ['gpu.js', 'acorn', 'gpu-mock.js'].map(
  (name) => `${name}\n\n${readFileSync(join('node_modules', name, 'LICENSE'), 'utf8')}`,
);
await build({
  entryPoints: ['src/backends/webgl/gpu-js.ts'],
  outdir: 'dist',
  bundle: true,
  format: 'esm',
  banner: { js: `/*! This file holds gpu.js and the two packages that it bundles.\n\n${licences.join('\n')}*/` },
  // Given either of these, gpu.js would take the global name GPU from WebGPU.
  define: { window: 'undefined', self: 'undefined' },
  logLevel: 'warning',
});

await buildBrowser();

const tsc = join(dirname(require.resolve('typescript/package.json')), 'bin', 'tsc');
execFileSync(process.execPath, [tsc, '--noCheck'], { stdio: 'inherit' });
