import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { outputOf } from '../support/programs.ts';
import { sharedData } from '../support/shared-data.ts';

const test = suite('principal components and regression examples');
const nist = sharedData('nist/lls');

const example = (name: string, ...args: string[]): string =>
  outputOf(`examples/${name}.js`, args, { LINFUSE_DEVICE: 'auto' });

test("the penguins' components are those of NumPy's eigenvectors of their correlations", () => {
  const output = example('pca');
  assert.match(output, '342 of 344 rows are complete');
  assert.match(
    output,
    'PC1, 68.8% of the variance: 0.455 bill_length_mm, -0.400 bill_depth_mm, 0.576 flipper_length_mm',
  );
  assert.equal(output.match(/[\d.]+%/g), ['68.8%', '19.3%', '9.1%', '2.7%']);
});

test('a table is given by argument, and its constant column has no weight', () => {
  const folder = mkdtempSync(join(tmpdir(), 'linfuse-pca-'));
  try {
    writeFileSync(join(folder, 'line.csv'), 'a,b,c\n1,20,0.1\n2,40,0.1\n4,80,0.1\n');
    assert.match(example('pca', join(folder, 'line.csv')), /PC1, 100\.0% .*: 0\.707 a, 0\.707 b, -?0\.000 c/);
  } finally {
    rmSync(folder, { recursive: true });
  }
});

test("the regression prints Wampler1's six ones", () => {
  assert.is(example('regression').match(/^B\d = 1\.000000000000\d\de\+0|^B\d = 9\.99999999999\d+e-1/gm)?.length, 6);
});

if (nist) {
  test("it reads one of NIST's files", () => {
    assert.match(
      example('regression', join(nist, 'Longley.dat')),
      /B0 = -3\.482258634\d+e\+6, certified -3\.48225863459582e\+6/,
    );
  });
}

test.run();
