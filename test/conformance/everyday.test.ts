// The everyday functions on small arrays, against NumPy: as they are written, and under `jit`.
import * as lf from '../../src/index.ts';
import { onEachBackend } from '../support/each-backend.ts';
import { type Check, assertNone, decode, expectAll, readFixture, tensorOf } from '../support/expected.ts';
import { runCode } from '../support/run-code.ts';

interface Case {
  readonly code: string;
  readonly answers: readonly string[];
  /** For an answer that is rounded, the size at which its error is counted. */
  readonly scale?: number;
  /** Its shape depends on values. */
  readonly reads?: true;
}

const fixture = readFixture<{ inputs: Record<string, string>; topics: Record<string, Case[]> }>('everyday.json');
const names = Object.keys(fixture.inputs);

function checksOf({ code, answers, scale }: Case, traced: boolean): Check[] {
  const run = (...inputs: lf.Tensor[]): lf.Tensor =>
    runCode(
      code,
      inputs.map((input, i) => [names[i], input]),
    );
  const results = [(traced ? lf.jit(run) : run)(...names.map((name) => tensorOf(decode(fixture.inputs[name]))))].flat();
  assertNone(results.length === answers.length ? [] : [`${code}: ${results.length} tensors for ${answers.length}`]);
  const tolerance = { ulps: scale ? 8 : 0, scale };
  return results.map((actual, i) => ({ name: code, actual, expected: decode(answers[i]), tolerance }));
}

onEachBackend('everyday functions', ({ test, backend, software, slowest }) => {
  // A software GPU takes long to compile, so it gets a sample.
  const stride = slowest ? 16 : software ? 5 : 1;
  for (const [topic, all] of Object.entries(fixture.topics)) {
    const cases = all.filter((_, i) => i % stride === 0);
    const check = async (): Promise<void> => {
      for (const item of cases) await expectAll(checksOf(item, false));
    };
    test(`${topic}: ${cases.length} of ${all.length} cases`, check, 'waiting', 'scatter');
    const lazy = cases.filter(({ reads }) => !reads);
    if (backend !== 'cpu' || lazy.length === 0) continue;
    test(`${topic} under jit`, () => expectAll(lazy.flatMap((item) => checksOf(item, true))));
  }
});
