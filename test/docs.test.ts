// The manual's examples, run as a user would run them: against the built package, in a process of their own.
import { execFileSync, spawnSync } from 'node:child_process';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { buildSync } from 'esbuild';
import { test } from 'uvu';
import * as assert from 'uvu/assert';

const root = fileURLToPath(new URL('..', import.meta.url));
const claim = /\/\/ => ?(.*)$/;
/** Starts a line of output that records what a `console.log` with a claim printed. */
const marker = '\u001e';

/** Gives `work` a project in which linfuse is installed, and an empty folder inside it. */
function inProject<T>(work: (project: string, empty: string) => T): T {
  if (!fs.existsSync(join(root, 'dist/index.js'))) execFileSync(process.execPath, ['scripts/build.js'], { cwd: root });
  const project = fs.mkdtempSync(join(tmpdir(), 'linfuse-docs-'));
  try {
    for (const folder of ['node_modules', 'empty']) fs.mkdirSync(join(project, folder));
    fs.symlinkSync(root, join(project, 'node_modules/linfuse'), 'junction');
    return work(project, join(project, 'empty'));
  } finally {
    fs.rmSync(project, { recursive: true, force: true });
  }
}

/** What a module prints. */
function run(source: string): string {
  return inProject((project, cwd) => {
    const path = join(project, 'example.mjs');
    fs.writeFileSync(path, source);
    const result = spawnSync(process.execPath, [path], { cwd, encoding: 'utf8', timeout: 120_000 });
    if (result.status !== 0)
      throw new Error(`the example ended with ${result.signal ?? result.status}:\n${result.stderr}`);
    return result.stdout;
  });
}

/** Runs an example, and holds each `console.log(...); // => text` to its text. */
function checkExample(source: string): void {
  const lines = source.split('\n');
  const recording = [...lines];
  for (const [i, line] of lines.entries()) {
    if (!claim.test(line)) continue;
    // The formatter may have spread the call over several lines.
    const start = lines.findLastIndex((earlier, j) => j <= i && earlier.includes('console.log('));
    recording[start] = lines[start].replace('console.log(', `logAt(${i}, `);
  }
  const recorder = `function logAt(line, ...values) {
    const text = process.getBuiltinModule('util').format(...values);
    console.log('\\n${marker}' + JSON.stringify({ line, text }));
  }`;
  const records = run([...recording, recorder].join('\n'))
    .split('\n')
    .filter((line) => line.startsWith(marker))
    .map((line) => JSON.parse(line.slice(1)) as { line: number; text: string });
  for (const [i, line] of lines.entries()) {
    const claimed = claim.exec(line)?.[1];
    if (claimed === undefined) continue;
    const printed = records.filter((record) => record.line === i).map(({ text }) => text);
    if (printed.length === 0) throw new Error(`this line printed nothing: ${line.trim()}`);
    for (const text of printed) if (text !== claimed) throw new Error(`${line.trim()} printed ${text}`);
  }
}

const docs = fs.readdirSync(join(root, 'docs')).map((name) => `docs/${name}`);
for (const page of [...fs.readdirSync(root), ...docs].filter((path) => /^(README|docs\/.*)\.md$/.test(path))) {
  const text = fs.readFileSync(join(root, page), 'utf8').replaceAll('\r\n', '\n');
  for (const { 2: source, index } of text.matchAll(/^( *)```js\n([^]*?)^\1```$/gm)) {
    test(`the example at ${page} line ${text.slice(0, index).split('\n').length}`, () => checkExample(source));
  }
}

test('an example that throws, or prints other than it claims, is caught', () => {
  checkExample("console.log([1, 2], 'a'); // => [ 1, 2 ] a");
  assert.throws(() => checkExample('console.log(1 + 1); // => 3'), /printed 2/);
  assert.throws(() => checkExample('if (false) console.log(1); // => 1'), /printed nothing/);
  assert.throws(() => checkExample("throw new Error('on purpose');"), /on purpose/);
});

test('an example gives the same values when it is bundled and minified with the library', () => {
  const source = `
    import * as lf from 'linfuse';
    const points = lf.tensor([[0, 0], [3, 4], [6, 8]]);
    const distances = lf.jit((from, scale) => from.mul(scale).square().sum(1).sqrt());
    const table = lf.fromFunction([2, 3], (row, column) => row.mul(10).add(column));
    console.log(JSON.stringify([distances(points, 2).toArray(), table.matmul(points).toArray()]));
    console.log(lf.ones([1024, 1024]).add(lf.arange(1024)).max(1).sum().item());
    try {
      points.matmul(points);
    } catch (error) {
      console.log(error.name, error instanceof lf.ShapeError);
    }`;
  const { outputFiles } = inProject((project) =>
    buildSync({
      stdin: { contents: source, resolveDir: project },
      bundle: true,
      minify: true,
      format: 'esm',
      platform: 'node',
      write: false,
    }),
  );
  const expected = '[[0,10,20],[[15,20],[105,140]]]\n1048576\nShapeError true\n';
  assert.is(run(source), expected);
  assert.is(run(outputFiles[0].text), expected);
});

test.run();
