import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import type { Stats } from '../../src/index.ts';
import { testDevices } from '../support/backends.ts';
import { outputOf, runScript } from '../support/programs.ts';
import { sharedData } from '../support/shared-data.ts';

interface Clusters {
  labels: number[];
  centres: number[][];
  plain: number[];
  stats: Stats;
}

const test = suite('k-means example');
const pathOf = (relative: string) => fileURLToPath(new URL(relative, import.meta.url));
const penguins = pathOf('../../examples/kmeans/penguins.csv');
const backends = testDevices.map(({ backend }) => backend);
let folder = '';

test.before(() => void (folder = mkdtempSync(join(tmpdir(), 'linfuse-kmeans-'))));
test.after(() => rmSync(folder, { recursive: true }));

function example(args: string[], variables?: Record<string, string>): string {
  return outputOf('examples/kmeans.js', args, { LINFUSE_DEVICE: 'auto', ...variables });
}

function clusters(backend: string, ...args: string[]): Clusters {
  return JSON.parse(outputOf('test/examples/kmeans-labels.js', args, { LINFUSE_DEVICE: backend }));
}

function file(name: string, content: string | Uint8Array): string {
  writeFileSync(join(folder, name), content);
  return join(folder, name);
}

/** `sizes` are those of SciPy's `kmeans2` in float64, from the same start. */
function checkClusters(backend: string, path: string, sizes: number[]): void {
  const { labels, plain, stats } = clusters(backend, path, `${sizes.length}`);
  assert.equal(
    sizes.map((_, cluster) => labels.filter((label) => label === cluster).length),
    sizes,
  );
  assert.equal(labels, plain);
  assert.is(stats.fallbacks, 0);
  assert.is(stats.bytesUploaded > 0, backend !== 'cpu');
}

for (const backend of backends) {
  test(`${backend} gives the penguins the plain loop's clusters, with no fallback`, () => {
    checkClusters(backend, penguins, [132, 123, 87]);
  });
}

const data = sharedData('csv');
for (const backend of backends.filter((name) => data && (name === 'cpu' || name === 'webgl'))) {
  test(`${backend} gives the digits the plain loop's clusters, with no fallback`, () => {
    checkClusters(backend, join(data!, 'digits.csv'), [400, 251, 179, 189, 158, 1, 233, 178, 32, 176]);
  });
}

test('the algorithm is under 40 lines', () => {
  assert.ok(readFileSync(pathOf('../../examples/kmeans/fluent.js'), 'utf8').split('\n').length < 40);
});

test('with no argument it reports the device, the kernels, the clusters and the times', () => {
  const output = example([]);
  assert.match(output, /^Device: cpu\nFallbacks to the CPU: 0$/m);
  assert.match(output, /^One step: \d kernels\n1\. \w+ on cpu/m);
  assert.match(output, /1 +123 +47\.5 +14\.98 +217\.2 +5076 +Gentoo \(123\)/);
  assert.match(output, /first run +warm\n +linfuse .* ms\n +plain JS loop .* ms/);
  assert.match(output, 'Both give the same clusters.');
});

if (backends.includes('webgpu')) {
  test('the report reads its results on webgpu too, and names it', () => {
    assert.match(example([], { LINFUSE_DEVICE: 'webgpu' }), /Device: webgpu \(.*Gentoo \(123\).*the same clusters/s);
  });
}

test('an empty cluster keeps its centre', () => {
  const { labels, centres } = clusters('cpu', file('line.csv', 'x\n-1\n-1\n1\n1\n'), '3', '[0, 1, 2]');
  assert.equal(labels, [0, 0, 2, 2]);
  assert.equal(centres, [[-1], [-1], [1]]);
});

test('text, constant and missing cells are dealt with and reported, at any magnitude', () => {
  file('messy.csv', 'name;same;x;y\na;7;1e300;0\na;7;2e300;\nc;7;;\nb;7;8e300;4\nb;7;9e300;4\nb;7;inf;4\n');
  const output = example(['messy.csv', '2'], { npm_lifecycle_event: 'start', INIT_CWD: folder });
  assert.match(output, 'left out as text: name');
  assert.match(output, 'left out as constant or empty: same');
  assert.match(output, /Result: 2 clusters, settled/);
  assert.match(output, /filled with the column's mean: 2 missing/);
  assert.match(output, /left out for having no numbers: 1 row/);
  assert.match(output, /5 rows of 2 columns/);
  assert.match(output, 'Both give the same clusters.');
});

test('what cannot be clustered gets one message and a failing exit code', () => {
  const cases: [string[], RegExp][] = [
    [[join(folder, 'absent.csv')], /absent\.csv/],
    [[file('binary.csv', Uint8Array.of(0x50, 0x4b, 3, 4, 0, 0, 0, 1))], /binary\.csv/],
    [[file('ragged.csv', 'x,y\n1,2\n3,4\n5\n6,7\n')], /line 4/],
    [[file('constant.csv', 'x,y\n1,2\n1,2\n')], /no column of numbers that vary/],
    [[file('few.csv', 'x\n1\n2\n2\n2\n')], /3 clusters need 3 different rows, and the table has 2/],
    [[penguins, '2.5'], /k is a whole number from 1 up, not "2\.5"/],
  ];
  for (const [args, message] of cases) {
    const { status, stdout, stderr } = runScript('examples/kmeans.js', args, { LINFUSE_DEVICE: 'auto' });
    assert.equal([status, stdout], [1, '']);
    assert.match(stderr, /^kmeans: .*\n$/);
    assert.match(stderr, message);
  }
});

test.run();
