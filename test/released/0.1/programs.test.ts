// Release 0.1's programs still run: the `js` blocks of its README and manual, its examples, and its notebooks.
import * as fs from 'node:fs';
import { dirname, join } from 'node:path';
import { transformSync } from 'esbuild';
import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { blocksOf, checkClaims, recordingClaims } from '../../support/claims.ts';
import { type Program, inProject, programOf, root, runTogether } from '../../support/programs.ts';
import { digestOf, filesIn, readText, upgraded } from '../release.ts';
import { matchesTranscript, sectionsOf } from '../transcript.ts';
import { upgrades } from './upgrades.ts';

const test = suite('the programs of release 0.1');
const released = filesIn(join(root, 'test/released/0.1/programs'));
const files = upgraded(released, upgrades, () => readText(join(root, 'CHANGELOG.md')));
const onCpu = { LINFUSE_DEVICE: 'cpu' };

test('they are as they were released: a change belongs in upgrades.ts', () => {
  assert.is(digestOf(released), '95413df604a14fde7fa19168dc27dc252cc2e70ac05f0d3e5128413f447ad9ba');
});

const blocks = [...files]
  .filter(([path]) => path.startsWith('manual/'))
  .flatMap(([path, text]) => blocksOf(text).map((block) => ({ path, ...block })));
// The counts of `stats` run from the start of the process, so a program that reads them has one to itself.
const alone = blocks.filter(({ source }) => source.includes('stats()'));
const groups = [blocks.filter((block) => !alone.includes(block)), ...alone.map((block) => [block])];

for (const group of groups) {
  let outputs: (() => string)[] | undefined;
  for (const [i, { path, line, source }] of group.entries()) {
    test(`${path} line ${line}`, () => {
      outputs ??= inProject((project) =>
        runTogether(
          group.map((block) => programOf(project, recordingClaims(block.source))),
          onCpu,
        ),
      );
      checkClaims(source, outputs[i]());
    });
  }
}

/** A module that prints the last line of each cell, as a notebook shows it. */
function scriptOf(notebook: string): string {
  const { cells } = JSON.parse(notebook) as { cells: { cell_type: string; source: string[] }[] };
  const code = cells
    .filter(({ cell_type }) => cell_type === 'code')
    .flatMap(({ source }) => [...source.slice(0, -1), `console.log(String(${source.at(-1)}));\n`]);
  return transformSync(code.join(''), { loader: 'ts' }).code;
}

function exampleOf(project: string, command: string): Program {
  const [file, ...args] = command.split(' ');
  const path = join(project, file);
  const program = file.endsWith('.ipynb') ? programOf(project, scriptOf(readText(path))) : { path, args };
  return { ...program, cwd: dirname(path) };
}

const examples = sectionsOf(files.get('examples.txt') as string);
let exampleOutputs: (() => string)[] | undefined;

for (const [i, { command, expected }] of examples.entries()) {
  test(command, () => {
    exampleOutputs ??= inProject((project) => {
      for (const [path, text] of files) {
        fs.mkdirSync(dirname(join(project, path)), { recursive: true });
        fs.writeFileSync(join(project, path), text);
      }
      return runTogether(
        examples.map((example) => exampleOf(project, example.command)),
        onCpu,
      );
    });
    const output = exampleOutputs[i]();
    if (!matchesTranscript(output, expected)) assert.fixture(output, expected);
  });
}

test.run();
