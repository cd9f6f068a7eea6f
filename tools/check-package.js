// Installs the package as users do, outside the checkout and with no compiler, and tries it there. It needs dist, git and
// the npm registry. Arguments keep the checks whose name holds one of them.
import assert from 'node:assert/strict';
import { execFile, spawnSync } from 'node:child_process';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { entries, root } from '../scripts/entries.js';

const { version } = JSON.parse(fs.readFileSync(join(root, 'package.json'), 'utf8'));
const scratch = fs.mkdtempSync(join(tmpdir(), 'linfuse-package-'));
process.on('exit', () => fs.rmSync(scratch, { recursive: true, force: true }));

// What `npm run` adds would lead back to the checkout, or silence npm.
const env = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !/^(npm_config_(loglevel|local_prefix)|LINFUSE_.*)$/.test(name)),
);
Object.assign(env, { CC: 'false', CXX: 'false', LINFUSE_CONFIG_DIR: scratch });

/** Gives `{ stdout, stderr }`, or throws with both. */
function run(cwd, command, args, timeout = 600_000) {
  return promisify(execFile)(command, args, { cwd, env, timeout, maxBuffer: 2 ** 26 }).catch((error) => {
    throw new Error(
      `${command} ${args.join(' ')} ended with ${error.signal ?? error.code}\n${error.stdout}${error.stderr}`,
    );
  });
}

const tool = (cwd, name, args) => run(cwd, join(root, 'tools/node_modules/.bin', name), args);

async function install(name, spec, timeout) {
  const project = join(scratch, name);
  fs.mkdirSync(project);
  fs.writeFileSync(join(project, 'package.json'), '{}');
  const { stdout, stderr } = await run(project, 'npm', ['install', '--prefer-offline', '--no-audit', spec], timeout);
  return { project, output: stdout + stderr };
}

async function runScript(project, file, source) {
  fs.writeFileSync(join(project, file), source);
  const { stdout, stderr } = await run(project, process.execPath, [file]);
  assert.equal(stderr, '');
  return stdout;
}

async function tryAsNewUser(project) {
  const [, example] = /^```js\n([^]*?)^```$/m.exec(fs.readFileSync(join(root, 'README.md'), 'utf8'));
  const claims = Array.from(example.matchAll(/\/\/ => (.*)$/gm), ([, claim]) => claim);
  const printed = (await runScript(project, 'readme.mjs', example)).split('\n');
  assert.ok(claims.length > 0, "the README's first example claims no output");
  for (const claim of claims) assert.ok(printed.includes(claim), `it printed ${printed.join('\n')}, without ${claim}`);
  const linfuse = async (...args) => (await run(project, 'npx', ['--no', '--', 'linfuse', ...args])).stdout;
  assert.equal(await linfuse('--version'), `${version}\n`);
  assert.equal(await linfuse('eval', 'A @ x', 'A=[[1,2],[3,4]]', 'x=[1,1]'), '3\n7\n');
}

const packed = run(root, 'npm', ['pack', '--ignore-scripts', '--json', '--pack-destination', scratch]).then(
  ({ stdout }) => {
    const [{ filename, files }] = Object.values(JSON.parse(stdout));
    return { tarball: join(scratch, filename), paths: files.map(({ path }) => path) };
  },
);
const installed = packed.then(({ tarball }) => install('from-tarball', tarball, 60_000));

const checks = {
  async 'from a git URL, it runs the README and the command'() {
    // A repository of the working tree, so that what is not committed yet is checked too.
    const repository = join(scratch, 'linfuse.git');
    const git = (...args) => run(root, 'git', ['--git-dir', repository, '--work-tree', root, ...args]);
    await run(scratch, 'git', ['init', '--quiet', '--bare', repository]);
    const { stdout } = await run(root, 'git', ['ls-files', '-z', '--cached', '--others', '--exclude-standard']);
    const present = stdout.split('\0').filter((path) => path && fs.existsSync(join(root, path)));
    fs.writeFileSync(join(scratch, 'paths'), present.join('\0'));
    await git('add', '--pathspec-file-nul', '--pathspec-from-file', join(scratch, 'paths'));
    await git('-c', 'user.name=check', '-c', 'user.email=check@localhost', 'commit', '--no-gpg-sign', '-qm', 'Copy');
    await tryAsNewUser((await install('from-git', `git+${pathToFileURL(repository)}`)).project);
  },

  async 'the tarball holds no cache, installs quietly, and runs the README and the command'() {
    const strays = (await packed).paths.filter(
      (path) => !/^(dist(\/[^./][^/]*)+|README.md|CHANGELOG.md|LICENSE|package.json)$/.test(path),
    );
    assert.deepEqual(strays, []);
    const { project, output } = await installed;
    // npm 11 lists every package that has an install script. koffi's only checks that its prebuilt binary loads.
    const notice = /^npm warn install-scripts( 1 package .*| +koffi@.*| Run .*|)$/gm;
    assert.doesNotMatch(output.replaceAll(notice, ''), /warn|error|gyp|deprecated/i);
    await tryAsNewUser(project);
  },

  async 'devices names each optional package with the command that adds it'() {
    const { stdout } = await run((await installed).project, 'npx', ['--no', '--', 'linfuse', 'devices']);
    assert.match(stdout, /webgpu +missing .*npm install webgpu/);
    assert.match(stdout, /webgl +missing .*npm install gl@/);
  },

  async 'import and require give one library'() {
    const source = `
      const lf = require('linfuse');
      const same = ${JSON.stringify(entries.map(({ specifier }) => specifier))}.map(async (name) =>
        Object.entries(await import(name)).every(([key, value]) => value !== undefined && require(name)[key] === value));
      Promise.all(same).then((all) => console.log(lf.tensor([3, 4]).norm().item(), all.every(Boolean)));`;
    assert.equal(await runScript((await installed).project, 'both.cjs', source), '5 true\n');
  },

  async 'running it writes nothing into the package'() {
    const { project } = await installed;
    const folder = join(project, 'node_modules/linfuse');
    await runScript(project, 'work.mjs', "import * as lf from 'linfuse'; lf.linalg.det(lf.eye(40)).item();");
    const files = fs
      .readdirSync(folder, { recursive: true })
      .filter((path) => fs.statSync(join(folder, path)).isFile());
    assert.deepEqual(files.sort(), (await packed).paths.toSorted());
  },

  async 'Jest and Vitest load it with their default settings, and compare tensors by value'() {
    const { project } = await installed;
    const suite = fs.readFileSync(join(root, 'tools/runner-suite.js'), 'utf8');
    const required = "const lf = require('linfuse');\nconst cluster = require('linfuse/cluster');";
    const imported = "import * as lf from 'linfuse';\nimport * as cluster from 'linfuse/cluster';";
    const count = suite.match(/^test\(/gm).length;
    for (const [runner, file, head, ...args] of [
      ['jest', 'jest.test.js', required, '--json'],
      ['vitest', 'vitest.test.mjs', imported, 'run', '--globals', '--reporter=json'],
    ]) {
      fs.writeFileSync(join(project, file), `${head}\n${suite}`);
      const { stdout } = await tool(project, runner, [...args, file]);
      assert.equal(JSON.parse(stdout).numPassedTests, count, stdout);
    }
  },

  async 'types resolve under node16 and bundler'() {
    const { project } = await installed;
    const source = `
      ${entries.map(({ specifier }) => `import '${specifier}';`).join('\n')}
      import * as lf from 'linfuse';
      export const x: lf.Tensor<'float64'> = lf.tensor([1, 2]).mul(2);
      // @ts-expect-error: it would pass if the types were lost
      export const y: lf.Tensor<'int32'> = x.sqrt();`;
    for (const file of ['user.mts', 'user.cts']) fs.writeFileSync(join(project, file), source);
    const strict = ['--noEmit', '--strict', '--skipDefaultLibCheck', '--target', 'es2022'];
    await tool(project, 'tsc', [...strict, '--module', 'node16', 'user.mts', 'user.cts']);
    await tool(project, 'tsc', [
      ...strict,
      '--skipLibCheck',
      '--module',
      'esnext',
      '--moduleResolution',
      'bundler',
      'user.mts',
    ]);
  },

  async publint() {
    await tool(scratch, 'publint', ['--strict', (await packed).tarball]);
  },

  async attw() {
    await tool(scratch, 'attw', ['--no-definitely-typed', (await packed).tarball]);
  },
};

/** Other work only ever adds time, so the best runs are compared, and more are made while the bound is not met. */
async function checkStartUp() {
  const { project: cwd } = await installed;
  fs.copyFileSync(join(root, 'perf/first-result.js'), join(cwd, 'first-result.mjs'));
  const timeOf = (...args) => {
    const start = performance.now();
    // Extra certificates slow every start of Node, and would flatter the ratio.
    assert.equal(spawnSync(process.execPath, args, { cwd, env: { ...env, NODE_EXTRA_CA_CERTS: undefined } }).status, 0);
    return performance.now() - start;
  };
  let [bare, first] = [Infinity, Infinity];
  for (let round = 0; round < 100 && (round < 10 || first > 4 * bare); round++) {
    bare = Math.min(bare, timeOf('-e', '0'));
    first = Math.min(first, timeOf('first-result.mjs'));
  }
  const figures = `${first.toFixed(0)} ms against ${bare.toFixed(0)} ms`;
  assert.ok(first <= 4 * bare, figures);
  return figures;
}

async function perform([name, check]) {
  const filters = process.argv.slice(2);
  if (filters.length > 0 && !filters.some((filter) => name.includes(filter))) return;
  try {
    const figures = await check();
    console.log(`ok    ${name}${figures ? `: ${figures}` : ''}`);
  } catch (error) {
    console.error(`FAIL  ${name}\n${error.message}`);
    process.exitCode = 1;
  }
}

// The install has a time limit, so it runs alone. The checks that need it report its failure.
await installed.catch(() => undefined);
await Promise.all(Object.entries(checks).map(perform));
await perform(['a first result takes at most 4 times the start of Node', checkStartUp]);
