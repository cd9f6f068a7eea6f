// The manual's examples, run as a user would run them: against the built package, in a process of their own.
import * as fs from 'node:fs';
import { join } from 'node:path';
import { buildSync } from 'esbuild';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { blocksOf, checkClaims, recordingClaims } from './support/claims.ts';
import { inProject, programOf, root, runTogether } from './support/programs.ts';

/** What a module prints. */
const run = (source: string): string => inProject((project) => runTogether([programOf(project, source)])[0]());
const checkExample = (source: string): void => checkClaims(source, run(recordingClaims(source)));

const docs = fs.readdirSync(join(root, 'docs')).map((name) => `docs/${name}`);
for (const page of [...fs.readdirSync(root), ...docs].filter((path) => /^(README|docs\/.*)\.md$/.test(path))) {
  for (const { source, line } of blocksOf(fs.readFileSync(join(root, page), 'utf8'))) {
    test(`the example at ${page} line ${line}`, () => checkExample(source));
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
