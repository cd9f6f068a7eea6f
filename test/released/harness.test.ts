import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { inProject, programOf, runTogether } from '../support/programs.ts';
import { upgraded } from './release.ts';
import { matchesTranscript } from './transcript.ts';

test('a transcript leaves open only what it marks', () => {
  const expected = 'a (1.5) in {*} ms\n{...}\nx {0.25±0.01} {<1e-8}';
  const output = 'a (1.5) in   3 ms\nb\nc\nx 0.255   9.9e-9  \n';
  assert.ok(matchesTranscript(output, expected));
  for (const [from, to] of [
    ['1.5', '1x5'],
    ['0.255', '0.27'],
    ['0.255', 'NaN'],
    ['e-9', 'e-8'],
    ['e-9', 'e-9\nmore'],
    ['3 ms', '3\nms'],
  ]) {
    assert.not(matchesTranscript(output.replace(from, to), expected), to);
  }
});

test('an upgrade needs its step in the changelog, and one place to change', () => {
  const files = new Map([['a.js', 'solve(A); solve(B);']]);
  const apply = (step: string, from: string): string | undefined =>
    upgraded(files, [{ step, edits: [{ file: 'a.js', from, to: '(A, options)' }] }], () => 'Pass\noptions.').get(
      'a.js',
    );
  assert.is(apply('Pass options', '(A)'), 'solve(A, options); solve(B);');
  assert.throws(() => apply('Pass flags', '(A)'), /no step/);
  for (const from of ['solve', '(C)']) assert.throws(() => apply('Pass options', from), /exactly once/);
});

test('of programs that share a process, each has its own output and its own failure', () => {
  const sources = [
    'console.log(1)',
    "throw new Error('on purpose')",
    'process.exitCode = 3',
    'console.log(2)',
    'process.exit(4)',
  ];
  const outputs = inProject((project) => runTogether(sources.map((source) => programOf(project, source))));
  assert.equal([outputs[0](), outputs[3]()], ['1\n', '2\n']);
  assert.throws(outputs[1], /on purpose/);
  assert.throws(outputs[2], /exit code 3/);
  assert.throws(outputs[4], /ended with 4/);
});

test.run();
