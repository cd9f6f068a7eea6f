import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { type FloatType, roundTo } from '../../src/core/dtype.ts';
import { type Expression, forEachStatement, type KernelFunction, type MathsFunction } from '../../src/kernel/ir.ts';
import { mathsFunction } from '../../src/kernel/maths/index.ts';
import { testDevices } from '../support/backends.ts';
import { applyMaths, floatTypesOf, isShader, takesTurn, ulpError } from '../support/maths-accuracy.ts';
import { floatLimits } from '../support/maths-arguments.ts';
import { mathsFunctions, truth } from '../support/maths-reference.ts';

const variants = [
  ['float32', true],
  ['float64', true],
  ['float32', false],
] as const;

const everyFunction = (): KernelFunction[] =>
  mathsFunctions.flatMap((name) => variants.map(([dtype, float64]) => mathsFunction(name, dtype, { float64 })));

function definitionsOf({ body }: KernelFunction): { dtype: string; kind: Expression['kind'] }[] {
  const found: ReturnType<typeof definitionsOf> = [];
  forEachStatement(body, (statement) => {
    if (statement.kind === 'define') found.push({ dtype: statement.result.dtype, kind: statement.expression.kind });
  });
  return found;
}

test('each function is built once, under an identifier that no other on its device has', () => {
  const [first, second] = [everyFunction(), everyFunction()];
  first.forEach((built, i) => assert.is(built, second[i]));
  for (const { name } of first) assert.match(name, /^[a-z][a-z0-9]*_[a-z0-9]+$/);
  const names = mathsFunctions.flatMap((name) =>
    (['float32', 'float64'] as const).map((dtype) => mathsFunction(name, dtype, { float64: true }).name),
  );
  assert.is(new Set(names).size, names.length);
});

test('no function calls another', () => {
  for (const built of everyFunction())
    assert.not.ok(
      definitionsOf(built).some(({ kind }) => kind === 'maths'),
      built.name,
    );
});

test('a device without float64 is given none', () => {
  for (const name of mathsFunctions) {
    const definitions = definitionsOf(mathsFunction(name, 'float32', { float64: false }));
    assert.not.ok(
      definitions.some(({ dtype }) => dtype === 'float64'),
      name,
    );
  }
});

test('the reference and the measure of error give known values', () => {
  // From mpmath, for the functions whose series are furthest from anything that JS has.
  assert.is(truth('erf', 'float64', [0.5]).value, 0.5204998778130465);
  assert.is(truth('erfc', 'float64', [26]).value, 5.663192408856143e-296);
  assert.is(truth('sin', 'float64', [1e22]).value, -0.8522008497671888);
  assert.is(ulpError('float32', 1 + 3 * 2 ** -23, { value: 1, excess: 0 }), 3);
  assert.is(ulpError('float64', 1, { value: 1, excess: 2 ** -54 }), 0.25);
  assert.is(ulpError('float32', 0, { value: -0, excess: 0 }), Infinity);
});

const range = (first: number, last: number): number[] => Array.from({ length: last - first + 1 }, (_, i) => first + i);

/** Rows of operands, each followed by the result that must come out exactly. */
function exactCases(dtype: FloatType, subnormals: boolean): Partial<Record<MathsFunction, number[][]>> {
  const { precision, least, leastNormal, greatest } = floatLimits[dtype];
  const exponents = range(Math.log2(subnormals ? least : leastNormal), Math.round(Math.log2(greatest)) - 1);
  const decades = range(Math.ceil(Math.log10(leastNormal)), Math.floor(Math.log10(greatest)));
  const powers = range(-40, 40)
    .flatMap((base) => range(0, precision).map((n) => [base, n, Number(BigInt(base) ** BigInt(n))]))
    .filter(([, , power]) => Math.abs(power) < 2 ** precision);
  const triples = range(1, 40).flatMap((m) => range(1, m - 1).map((n) => [m * m - n * n, 2 * m * n, m * m + n * n]));
  // prettier-ignore
  return {
    exp: [[0, 1], [-0, 1]],
    exp2: exponents.map((n) => [n, 2 ** n]),
    log: [[1, 0]],
    log2: exponents.map((n) => [2 ** n, n]),
    log10: decades.map((n) => [Number(`1e${n}`), n]),
    cos: [[0, 1], [1e-9, 1]],
    acos: [[1, 0], [0, Math.PI / 2], [-1, Math.PI]],
    asin: [[1, Math.PI / 2], [-1, -Math.PI / 2]],
    atan: [[1, Math.PI / 4], [Infinity, Math.PI / 2]],
    atan2: [[1, 1, Math.PI / 4], [0, -1, Math.PI], [-0, -0, -Math.PI], [-1, 0, -Math.PI / 2]],
    cosh: [[0, 1]],
    tanh: [[-1000, -1], [89, 1], [1000, 1], [Infinity, 1]],
    erf: [[6, 1], [-1e30, -1], [Infinity, 1]],
    erfc: [[0, 1], [-6, 2], [30, 0]],
    pow: [
      ...powers,
      ...exponents.map((n) => [2, n, 2 ** n]),
      ...range(1, 200).flatMap((n) => [[n * n, 0.5, n], [n / 7, 1, n / 7]]),
      [-1.5, 1, -1.5], [-4, 1.5, NaN], [1, NaN, 1], [NaN, 0, 1],
    ],
    cbrt: range(-255, 255).flatMap((n) => [[n ** 3, n], [n ** 3 * 2 ** -60, n * 2 ** -20]]),
    hypot: [...triples, [3 * 2 ** 120, 4 * 2 ** 120, 5 * 2 ** 120], [Infinity, NaN, Infinity]],
    fmod: [[91, 7, 0], [6, 6, 0], [-6, 3, -0], [2 ** 127, 3, 2]],
  };
}

// A driver's own functions promise a bound and no more.
for (const { backend, device } of testDevices.filter((open) => open.backend === 'cpu' || isShader(open.device))) {
  for (const dtype of floatTypesOf(device)) {
    for (const [name, cases] of Object.entries(exactCases(dtype, !isShader(device) || dtype === 'float64'))) {
      if (!takesTurn(device, name, dtype, 1)) continue;
      test(`${backend}: ${dtype} ${name} is exact where the result is a round number`, async () => {
        const rows = cases.map((row) => row.slice(0, -1));
        const results = await applyMaths(device, name as MathsFunction, dtype, rows);
        const wrong = cases.findIndex((row, i) => !Object.is(results[i], roundTo(dtype, row.at(-1)!)));
        assert.is(wrong, -1, `${name}(${rows[wrong]}) is ${results[wrong]}`);
      });
    }

    test(`${backend}: ${dtype} sin, cos, tanh and erf never pass 1`, async () => {
      const rows = range(-20_000, 20_000).map((n) => [n / 1000]);
      for (const name of ['sin', 'cos', 'tanh', 'erf'] as const) {
        const results = await applyMaths(device, name, dtype, rows);
        assert.ok(
          results.every((result) => Math.abs(result) <= 1),
          name,
        );
      }
    });
  }
}

test.run();
