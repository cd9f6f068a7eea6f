// Random programs on each back end, against the reference interpreter. PROPERTY_GRAPHS sets how many mixed ones each
// back end runs (the other styles follow), and PROPERTY_SEED the first seed. `long-run.ts` runs many more.
import { test as hostTest } from 'uvu';
import * as assert from 'uvu/assert';
import { dtypes } from '../../src/core/dtype.ts';
import { onEachBackend } from '../support/each-backend.ts';
import { assertNone } from '../support/expected.ts';
import { checkSeed } from './check.ts';
import { checkExactSeed } from './exact.ts';
import { type Style, generate, styles } from './generate.ts';
import { type Program, faultOf, predictAll, print } from './program.ts';
import { shrink } from './shrink.ts';

const firstSeed = Number(process.env.PROPERTY_SEED ?? 1);
const mostFailures = 3;

onEachBackend('random graphs', ({ test, backend, software, slowest }) => {
  const graphs = Number(process.env.PROPERTY_GRAPHS ?? (slowest ? 8 : software ? 20 : 100));
  const counts = {
    mixed: Math.max(graphs, dtypes.length),
    updating: Math.ceil(graphs / 8),
    primitives: Math.ceil(graphs / 3),
    integers: Math.ceil(graphs / 4),
    complex: Math.ceil(graphs / (software ? 16 : 4)),
    bodies: Math.floor(graphs / (backend === 'cpu' ? 5 : 10)),
    long: Math.floor(graphs / 100),
  };
  assert.ok(graphs >= 1 && Number.isInteger(firstSeed), 'PROPERTY_GRAPHS and PROPERTY_SEED are whole numbers');
  const holds = (count: number, property: string, check: (seed: number) => Promise<string | undefined>): void => {
    const run = async (): Promise<void> => {
      const failures: string[] = [];
      for (let seed = firstSeed; seed < firstSeed + count && failures.length < mostFailures; seed++) {
        const failure = await check(seed);
        if (failure) failures.push(`PROPERTY_SEED=${seed}: ${failure}\n`);
      }
      assertNone(failures);
    };
    if (count > 0) test(`${count} ${property}`, run, 'float64', 'scatter');
  };
  for (const style of Object.keys(styles) as Style[]) {
    holds(counts[style], `${style} programs agree with the reference`, (seed) => checkSeed(seed, style, backend));
  }
  const exact = Math.ceil(graphs / (software ? 4 : 2));
  holds(exact, 'programs on fractions give each tensor one value', (seed) => checkExactSeed(seed, backend));
});

const sample: Program = [
  { kind: 'define', name: 't0', code: 'lf.tensor([1, 2, 3])' },
  { kind: 'define', name: 't1', code: 't0.neg()' },
  { kind: 'define', name: 't2', code: 't1.flip(0)' },
  { kind: 'define', name: 't3', code: 't2.add(t0)' },
  { kind: 'read', names: ['t1', 't3'] },
];

hostTest('the mixed programs that every back end runs draw all 15 types', () => {
  const drafts = dtypes.map((_, i) => generate(i + 1, 'mixed'));
  const drawn = drafts.flatMap(({ states }) =>
    states.flatMap((state) => [...state.values()].map(({ dtype }) => dtype)),
  );
  assert.equal([new Set(drawn).size, [...new Set(drawn)].sort()], [15, dtypes.toSorted()]);
});

hostTest('a wrong imaginary part is noticed', async () => {
  const taking = (code: string): Program => [
    { kind: 'define', name: 't0', code: 'lf.complex([3], [4])' },
    { kind: 'define', name: 't1', code },
    { kind: 'read', names: ['t1'] },
  ];
  const states = predictAll(taking('t0.sqrt()')) ?? [];
  assert.is(await faultOf(taking('lf.complex([2], [1])'), states), undefined);
  assert.match(
    (await faultOf(taking('lf.complex([2], [1 + 1e-12])'), states)) ?? '',
    /^t1.data\(\)\[1\] is 1.000000000001/,
  );
});

hostTest('a wrong element is noticed', async () => {
  const states = predictAll(sample.with(2, { kind: 'define', name: 't2', code: 't1.clone()' })) ?? [];
  assert.is(await faultOf(sample, states), 't3.data()[0] is -2, for 0 ± 0');
});

hostTest('a program whose answer a rounding could flip is refused', () => {
  const withLast = (code: string): Program => [sample[0], { kind: 'define', name: 't1', code }];
  assert.ok(predictAll(withLast('t0.mul(0.5).floor()')));
  assert.not.ok(predictAll(withLast('t0.log().exp().floor()')));
  assert.not.ok(predictAll(withLast('t0.mul(20).sigmoid().pow(NaN)')));
  assert.not.ok(predictAll(withLast('t0.div(3).mul(3).eq(t0)')));
});

hostTest('shrinking keeps only what a fault needs', async () => {
  const flips = async (program: Program): Promise<string | undefined> => /flip/.exec(print(program, 'cpu'))?.[0];
  const { program } = await shrink({ program: sample, states: predictAll(sample) ?? [], fault: 'flip' }, flips);
  assert.is(program.length, 2);
  assert.equal(program[1], sample[2]);
});

hostTest.run();
