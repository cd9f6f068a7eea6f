// Every elementwise operator, in every type, at edge values, against NumPy.
import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { type DType, nativeTypes as dtypes } from '../../src/core/dtype.ts';
import { operators } from '../../src/expr/operators.ts';
import * as lf from '../support/float32.ts';
import { onEachBackend } from '../support/each-backend.ts';
import type { Check, Expected, Tolerance } from '../support/expected.ts';
import { assertNone, decode, differences, expect, expectAll, readFixture, show } from '../support/expected.ts';
import { tabulate, tensorOf, vector } from '../support/expected.ts';
import { mathsFunctions } from '../support/maths-reference.ts';
import { interpret } from '../support/reference.ts';

/** Both are keyed by type and arity. The answer is null where the type is refused. */
const fixture = readFixture<{
  operands: Record<string, string>;
  answers: Record<string, Record<string, string | null>>;
}>('operators.json');

type Operand = lf.Tensor | number;
const call = (name: string, operands: readonly Operand[]): lf.Tensor =>
  (lf as unknown as Record<string, (...operands: Operand[]) => lf.Tensor>)[name](...operands);

const exact =
  're im conj positive nextAfter neg abs sign square floor ceil round trunc relu add sub mul mod minimum maximum copySign mad where clamp';
const correctlyRounded = ['sqrt', 'div', 'reciprocal', 'floorDiv'];
const eitherZero = ['minimum', 'maximum', 'relu', 'clamp'];

/** On GPUs, functions get the loosest bound that OpenCL gives any, and a quotient or root the loosest of WGSL. */
function toleranceOf(name: string, backend: string, flushes: boolean): Tolerance {
  const [basic, functions] = backend === 'cpu' ? [0, 4] : [flushes ? 5 : 0, 16];
  const ulps = exact.split(' ').includes(name) ? 0 : correctlyRounded.includes(name) ? basic : functions;
  return { ulps, signedZero: !eitherZero.includes(name), flushes };
}

/** Every combination of the type's edge values, one column an operand, and NumPy's answers for them. */
function tableOf(dtype: DType, arity: number) {
  const { values } = decode(fixture.operands[`${dtype} ${arity}`]);
  const columns = Array.from({ length: arity }, (_, operand) => {
    const stride = values.length ** (arity - 1 - operand);
    return tabulate(dtype, [values.length ** arity], (i) => values[Math.floor(i / stride) % values.length]);
  });
  const entries = Object.entries(fixture.answers[`${dtype} ${arity}`]);
  return {
    columns,
    answers: entries.flatMap(([name, answer]) => (answer === null ? [] : [{ name, expected: decode(answer) }])),
    refused: entries.filter(([, answer]) => answer === null).map(([name]) => name),
    place: (i: number): string => `(${columns.map((column) => show(column.values[i])).join(', ')})`,
  };
}

const tables = dtypes.flatMap((dtype) => [1, 2, 3].map((arity) => ({ dtype, arity, ...tableOf(dtype, arity) })));

/** The answers in which the second operand is the constant at `column`, and the first operands that go with it. */
function withConstant({ columns, answers }: ReturnType<typeof tableOf>, constant: number) {
  const rows = Array.from(columns[1].values).flatMap((value, i) => (Object.is(value, constant) ? [i] : []));
  const pick = ({ dtype, values }: Expected): Expected => tabulate(dtype, [rows.length], (i) => values[rows[i]]);
  return { left: pick(columns[0]), answers: answers.map(({ name, expected }) => ({ name, expected: pick(expected) })) };
}

onEachBackend('operators', ({ test, backend, shader, software, slowDoubles }) => {
  // A function of integers is a conversion and the function of float64, so a slow compiler is spared most.
  const isTested = (dtype: DType, { name, expected }: { name: string; expected: Expected }): boolean =>
    !software || dtype === 'float64' || expected.dtype !== 'float64' || (!shader && correctlyRounded.includes(name));

  for (const { dtype, arity, columns, answers, place } of tables) {
    // Emulated, each takes long to compile. The maths functions have tests of their own, and the rest are shared out.
    const isSpared = (name: string, i: number): boolean =>
      slowDoubles &&
      dtype === 'float64' &&
      (mathsFunctions.some((other) => other === name) || (arity < 3 && (i % 4 === 0) !== (backend === 'webgl')));
    const check = (): Promise<void> => {
      const operands = columns.map(tensorOf);
      const checks = answers
        .filter((answer, i) => isTested(dtype, answer) && !isSpared(answer.name, i))
        .map(({ name, expected }): Check => {
          const tolerance = toleranceOf(name, backend, shader && expected.dtype !== 'float64');
          return { name, actual: call(name, operands), expected, tolerance, place };
        });
      return expectAll(checks);
    };
    test(
      `of ${arity} ${dtype} operands`,
      check,
      dtype,
      ...(software || dtype === 'float32' ? [] : ['float64' as const]),
    );
  }

  // A number takes another way into a kernel than an array does, and some are simplified.
  for (const table of tables.filter(({ arity, dtype }) => arity === 2 && dtype !== 'bool')) {
    if (software && table.dtype !== 'float32') continue;
    const check = async (): Promise<void> => {
      for (const constant of decode(fixture.operands[`${table.dtype} 2`]).values as number[]) {
        if (software && !(Number.isNaN(constant) || constant === -1)) continue;
        const { left, answers } = withConstant(table, constant);
        const x = tensorOf(left);
        // A negative number as an integer's exponent is refused, as in NumPy.
        const taken = answers.filter(({ name }) => !(name === 'pow' && table.dtype === 'int32' && constant < 0));
        const checks = taken.map(({ name, expected }): Check => {
          const place = (i: number): string => `(${show(left.values[i])}, ${show(constant)})`;
          const tolerance = toleranceOf(name, backend, shader);
          return { name, actual: call(name, [x, constant]), expected, tolerance, place };
        });
        await expectAll(checks);
      }
    };
    test(`of a ${table.dtype} tensor and a number`, check, table.dtype === 'float32' ? 'float32' : 'float64');
  }

  for (const dtype of ['float32', 'float64'] as const) {
    const check = async (): Promise<void> => {
      const [a, b] = [vector(dtype, [0.1, -3, 1e10, 2, NaN]), vector(dtype, [0.7, 1e-9, -1, 10, 0])];
      const t = tensorOf(vector(dtype, [0, 1, 1, 0.25, 0.5]));
      const [x, y] = [tensorOf(a), tensorOf(b)];
      await expect(lf.lerp(x, y, t), vector(dtype, [0.1, 1e-9, -1, 4, NaN]));
      const u = tensorOf(vector(dtype, [1, 0, 0, -2, 0]));
      await expect(lf.lerp(x, y, u), vector(dtype, [0.7, -3, 1e10, -14, NaN]));
    };
    test(`lerp in ${dtype} gives its ends exactly, and goes past them`, check, dtype);
  }

  test(
    'lerp of integers is float64',
    async () => {
      await expect(lf.lerp(tensorOf(vector('int32', [1, -8])), 3, 0.25), vector('float64', [1.5, -5.25]));
    },
    'float64',
  );

  test('small constant powers have the special values of pow', async () => {
    const bases = [NaN, -Infinity, -4, -0, 0, 0.25, 4, Infinity];
    const x = tensorOf(vector('float32', bases));
    const powers: [number, number[]][] = [
      [0, [1, 1, 1, 1, 1, 1, 1, 1]],
      [0.5, [NaN, Infinity, NaN, 0, 0, 0.5, 2, Infinity]],
      [2, [NaN, Infinity, 16, 0, 0, 0.0625, 16, Infinity]],
      [3, [NaN, -Infinity, -64, -0, 0, 0.015625, 64, Infinity]],
      [4, [NaN, Infinity, 256, 0, 0, 0.00390625, 256, Infinity]],
      [-1, [NaN, -0, -0.25, -Infinity, Infinity, 4, 0.25, 0]],
    ];
    const tolerance = toleranceOf('pow', backend, shader);
    await expectAll(
      powers.map(([p, values]) => ({ name: `${p}`, actual: x.pow(p), expected: vector('float32', values), tolerance })),
    );
  });
});

const host = suite('operators on the host');

host('the fixture has every operator of the table', () => {
  const covered = new Set([
    ...tables.flatMap(({ answers }) => answers.map(({ name }) => name)),
    'lerp',
    'complex',
    ...'randomBits chain chainOver sech oneLessSquare cosine significand exponent powerOfTwo smallScaledUp largeScaledDown'.split(
      ' ',
    ),
  ]);
  assert.equal([...covered].sort(), Object.keys(operators).sort());
});

host('a type that an operator does not take is a DTypeError that names it', () => {
  for (const { columns, refused } of tables) {
    for (const name of refused) {
      const isRefusal = (error: Error): boolean => error instanceof lf.DTypeError && error.message.startsWith(name);
      assert.throws(() => call(name, columns.map(tensorOf)), isRefusal, `${name} of ${columns[0].dtype}`);
    }
  }
});

host('constants fold to the same answers', async () => {
  await lf.useDevice('cpu');
  try {
    const faults = tables.flatMap(({ dtype, columns, answers, place }) =>
      answers.flatMap(({ name, expected }) => {
        const folded = Array.from(expected.values, (_, i) => {
          if (name === 'pow' && dtype === 'int32' && columns[1].values[i] < 0) return expected.values[i];
          const constants = columns.map(({ values }) => lf.full([], values[i], { dtype }));
          return Number(call(name, constants).item());
        });
        const found = differences(expected.dtype, folded, expected.values, toleranceOf(name, 'cpu', false), place);
        return found.map((text) => `${dtype} ${name}${text}`);
      }),
    );
    assertNone(faults);
  } finally {
    await lf.useDevice('auto');
  }
});

host('the reference interpreter agrees with NumPy', () => {
  const faults = tables.flatMap(({ dtype, columns, answers, place }) =>
    answers.flatMap(({ name, expected }) => {
      const round = expected.dtype === 'float32' ? Math.fround : Number;
      const values = interpret(call(name, columns.map(tensorOf)).node).map(({ value }) => round(value));
      // The interpreter allows for the digits that its gelu loses in the tail.
      const ulps = name === 'gelu' ? 420 : name === 'floorDiv' ? 1 : 8;
      return differences(expected.dtype, values, expected.values, { ulps }, place).map((at) => `${dtype} ${name}${at}`);
    }),
  );
  assertNone(faults);
});

host.run();
