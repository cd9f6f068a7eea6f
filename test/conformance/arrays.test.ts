// Views, gathers, assignments, reductions, generators and products of small arrays, against NumPy.
import * as assert from 'uvu/assert';
import { test as hostTest } from 'uvu';
import { dtypes } from '../../src/core/dtype.ts';
import * as lf from '../support/float32.ts';
import { type Need, onEachBackend } from '../support/each-backend.ts';
import {
  type Tolerance,
  assertNone,
  decode,
  differences,
  expectAll,
  numbersIn,
  readFixture,
  tensorOf,
} from '../support/expected.ts';
import { interpret } from '../support/reference.ts';
import { runCode } from '../support/run-code.ts';

interface Case {
  readonly code: string;
  readonly answer: string;
  /** The answer is not exact in its type. */
  readonly rounded?: true;
}

const fixture = readFixture<{ inputs: Record<string, string>; topics: Record<string, Case[]> }>('arrays.json');

/** Each case has its own inputs, since some assign to them. */
function build(code: string): lf.Tensor {
  const inputs = Object.entries(fixture.inputs).map(([name, text]) => [name, tensorOf(decode(text))] as const);
  return runCode(`(${code})`, inputs);
}

/** A rounded answer passes through a short sum and at most two functions. */
const toleranceOf = ({ rounded }: Case): Tolerance => ({ ulps: rounded ? 16 : 0 });

/** The same tensors, computed by one kernel where they can be: as the parts of one long vector. */
async function joined(tensors: readonly lf.Tensor[]): Promise<lf.Tensor[]> {
  const whole = await lf.concat(tensors.map((tensor) => tensor.flatten())).toHost();
  const values = Array.from(numbersIn(whole));
  return tensors.map(({ dtype, shape, size }) => tensorOf({ dtype, shape, values: values.splice(0, size) }));
}

/** Lists of at most `length` cases whose answers have one type. */
function batchesOf(cases: readonly Case[], length: number): Case[][] {
  return dtypes.flatMap((dtype) => {
    const alike = cases.filter(({ answer }) => decode(answer).dtype === dtype);
    return alike.flatMap((_, i) => (i % length === 0 ? [alike.slice(i, i + length)] : []));
  });
}

onEachBackend('arrays', ({ test, slowest }) => {
  for (const [topic, cases] of Object.entries(fixture.topics)) {
    for (const batch of batchesOf(cases, slowest ? 8 : 1)) {
      const check = async (): Promise<void> => {
        const built = batch.map(({ code }) => build(code));
        const results = batch.length > 1 ? await joined(built) : built;
        const checks = batch.map((item, i) => {
          return { name: item.code, actual: results[i], expected: decode(item.answer), tolerance: toleranceOf(item) };
        });
        await expectAll(checks);
      };
      const needs: Need[] = topic === 'assignment through indices' ? ['scatter'] : [];
      test(batch.length > 1 ? topic : batch[0].code, check, decode(batch[0].answer).dtype, ...needs);
    }
  }
});

hostTest('the reference interpreter agrees with NumPy', () => {
  const lazy = Object.values(fixture.topics).flatMap((cases) => cases.filter(({ code }) => !code.includes('evaluate')));
  assert.ok(lazy.length > 0);
  const faults = lazy.flatMap((item) => {
    const { dtype, values } = decode(item.answer);
    const interpreted = interpret(build(item.code).node).map(({ value }) => value);
    const rounded = dtype === 'float32' ? interpreted.map(Math.fround) : interpreted;
    return differences(dtype, rounded, values, toleranceOf(item)).map((text) => `${item.code}: ${text}`);
  });
  assertNone(faults);
});

hostTest.run();
