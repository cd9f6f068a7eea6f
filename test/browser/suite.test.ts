// The tests that Node runs, bundled as they are and run in a page. BROWSER_TESTS=all runs every file that can be on every
// back end, and BROWSER_TESTS=fft,linalg those whose path holds one of these words.
import { readFileSync, readdirSync, writeFileSync } from 'node:fs';
import { join, sep } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { type Plugin, build } from 'esbuild';
import * as assert from 'uvu/assert';
import { filesUnder, serve } from '../../playground/server.js';
import { browserSources } from '../../scripts/build-browser.js';
import { sharedData } from '../support/shared-data.ts';
import { inChromium, pageBackends, root, withPage } from './chromium.ts';

const folders = /^test\/(conformance|transforms|custom|fft|formula|geometry|linalg|property|sparse|tensor)\//;
/** These start processes, write files or test Node's own printing, streams and realms. */
const needNode = /\/(custom\/program|tensor\/(complex|jit-arguments|printing|promotion|typings))\.test/;
/** What a GPU runs by default, since SwiftShader is slow to compile each kernel. */
const gpuShare = ['products', 'random', 'types'].map((name) => `conformance/${name}.`);
/** The CPU runs the same kernels as in Node, so it leaves out the tests of long arrays and of single functions. */
const cpuShare = [
  ...gpuShare,
  ...['arrays', 'defaults', 'halves', 'index', 'index-errors', 'one-value', 'order', 'pitfalls'].map(
    (name) => `conformance/${name}.`,
  ),
];

const inTests = readdirSync(join(root, 'test'), { recursive: true, encoding: 'utf8' })
  .map((path) => `test/${path.replaceAll(sep, '/')}`)
  .sort();
const portable = inTests.filter((path) => path.endsWith('.test.ts') && folders.test(path) && !needNode.test(path));

function filesFor(backend: string): string[] {
  const asked = process.env.BROWSER_TESTS;
  const words = asked ? asked.split(',') : backend === 'cpu' ? cpuShare : gpuShare;
  // On SwiftShader's WebGL, though not on llvmpipe, a kernel in each of these stalls Chromium's GPU process for minutes.
  const able = portable.filter((path) => backend !== 'webgl' || !/\/(geometry\/|sparse\/product\.)/.test(path));
  return able.filter((path) => asked === 'all' || words.some((word) => path.includes(word)));
}

/** The fixtures and the data that tests read as text, by the path that the page will ask for. */
function fixtureTexts(): Record<string, string> {
  const fixtures = inTests.filter((path) => path.endsWith('.json')).map((path) => join(root, path));
  const data = ['nist/univariate', 'nist/lls']
    .flatMap((name) => sharedData(name) ?? [])
    .flatMap((folder) => readdirSync(folder).map((name) => join(folder, name)));
  const asked = (path: string): string => decodeURIComponent(pathToFileURL(path).pathname);
  return Object.fromEntries([...fixtures, ...data].map((path) => [asked(path), readFileSync(path, 'utf8')]));
}

const nodeStandIns: Plugin = {
  name: 'stand-ins for Node',
  setup(builder) {
    const path = fileURLToPath(new URL('node-stand-ins.cjs', import.meta.url));
    builder.onResolve({ filter: /^node:/ }, () => ({ path }));
    builder.onResolve({ filter: /^fixture-texts$/ }, (found) => ({ path: found.path, namespace: 'fixtures' }));
    builder.onLoad({ filter: /./, namespace: 'fixtures' }, () => ({
      contents: JSON.stringify(fixtureTexts()),
      loader: 'json',
    }));
    builder.onLoad({ filter: /[\\/]test[\\/].*\.ts$/ }, (file) => ({
      contents: readFileSync(file.path, 'utf8')
        .replaceAll('import.meta.url', JSON.stringify(pathToFileURL(file.path)))
        .replaceAll('process.env', 'globalThis.testEnvironment'),
      loader: 'ts',
    }));
  },
};

/** Runs in the page. uvu queues a function for each suite, which gives what failed as text, and its counts. */
const runFile = `async ([path, backend]) => {
  const suites = [];
  Object.assign(globalThis, { UVU_DEFER: 1, UVU_QUEUE: [suites], testEnvironment: { TEST_BACKENDS: backend } });
  const { absentBackends } = await import('/support/backends.js');
  const outcome = { passed: 0, total: 0, failures: absentBackends.map(({ reason }) => reason) };
  await import(path);
  for (const suite of suites) {
    const [errors, passed, , total] = await suite();
    outcome.passed += passed;
    outcome.total += total;
    if (errors !== true) outcome.failures.push(errors);
  }
  return outcome;
}`;

inChromium('in Chromium', (test, scratch) => {
  test.before(async () => {
    await build({
      absWorkingDir: root,
      entryPoints: [...new Set(pageBackends.flatMap(filesFor)), 'test/support/backends.ts'],
      outbase: 'test',
      outdir: scratch,
      bundle: true,
      splitting: true,
      format: 'esm',
      target: 'es2022',
      plugins: [browserSources, nodeStandIns],
      logLevel: 'error',
    });
    writeFileSync(join(scratch, 'index.html'), '<!doctype html>');
  });

  for (const backend of pageBackends) {
    test(`the shared tests pass on ${backend}`, async () => {
      const server = await serve(filesUnder(scratch));
      const failures: string[] = [];
      await withPage(async ({ page, complaints }) => {
        await page.goto(server.url);
        let count = 0;
        for (const file of filesFor(backend)) {
          const start = performance.now();
          const given = JSON.stringify([file.replace(/^test(.*)ts$/, '$1js'), backend]);
          const outcome = await page
            .evaluate<{ passed: number; total: number; failures: string[] }>(`(${runFile})(${given})`)
            .catch((error: Error) => ({ passed: 0, total: 0, failures: [`${file}: ${error.message}`] }));
          const seconds = ((performance.now() - start) / 1000).toFixed(1);
          console.log(`    ${backend}: ${file}: ${outcome.passed} of ${outcome.total} in ${seconds} s`);
          if (outcome.passed < outcome.total) failures.push(`${file} has failures`);
          for (const text of [...outcome.failures, ...complaints.splice(0)]) {
            console.log(text);
            failures.push(`${file}: ${text.trim().split('\n')[0]}`);
          }
          count += outcome.passed;
        }
        if (count === 0) failures.push('no test ran');
      }).finally(server.close);
      assert.is(failures.join('\n'), '');
    });
  }
});
