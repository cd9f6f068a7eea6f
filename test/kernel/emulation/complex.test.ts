import { readFileSync } from 'node:fs';
import { test } from 'uvu';
import { type FloatType, roundTo } from '../../../src/core/dtype.ts';
import * as functions from '../../../src/kernel/emulation/complex-functions.ts';
import * as complex from '../../../src/kernel/emulation/complex.ts';
import { testDevices } from '../../support/backends.ts';
import { isShader } from '../../support/maths-accuracy.ts';
import { floatLimits } from '../../support/maths-arguments.ts';
import { bool, type Check, check, complexOf, float32, float64, type Pair, verify } from './lanewise.ts';
import { pairsOf, rowsOf } from './operands.ts';

const operations = { ...complex, ...functions };
type Unary = Exclude<keyof typeof functions, 'pow'> | 'sqrt' | 'sign';

interface Table {
  readonly arguments: string;
  readonly functions: Record<Unary, string>;
}
interface Fixture extends Record<FloatType, Table & Record<'div' | 'pow', string[]>> {
  readonly special: Table & { readonly pow: string[] };
  readonly pairs: {
    readonly operands: string;
    readonly operations: Record<'mul' | 'div' | 'minimum' | 'maximum', string>;
    readonly comparisons: Record<'eq' | 'ne' | 'lt' | 'le', string>;
  };
}
const fixture: Fixture = JSON.parse(readFileSync(new URL('fixtures/complex.json', import.meta.url), 'utf8'));

const entriesOf = <Name extends string>(table: Record<Name, string>) => Object.entries(table) as [Name, string][];
const codecs = { float32: complexOf(float32), float64: complexOf(float64) };

function parse(text: string, dtype: FloatType): Pair[] {
  const parts = text.split(' ').map((word) => roundTo(dtype, Number(word)));
  return Array.from({ length: parts.length / 2 }, (_, i) => [parts[2 * i], parts[2 * i + 1]]);
}

/** To the fixture's four digits, with zeros, infinities and NaN exact. */
function matches(actual: Pair, expected: Pair, signsCount: boolean): boolean {
  return expected.every((part, i) => {
    if (part !== 0 && Number.isFinite(part)) return Math.abs(actual[i] / part - 1) < 1e-3;
    return signsCount ? Object.is(actual[i], part) : Object.is(Math.abs(actual[i]), Math.abs(part));
  });
}

/** The standards leave a sign open only where it would come from a NaN or from the sine of an infinity. */
function hasOpenSign(name: Unary, [re, im]: Pair): boolean {
  if (['exp', 'exp2', 'expm1', 'sinh', 'cosh', 'tanh'].includes(name) && !Number.isFinite(im)) return true;
  if (['sin', 'cos', 'tan'].includes(name) && !Number.isFinite(re)) return true;
  return Number.isNaN(re) || Number.isNaN(im);
}

/** The Array API standard gives tanh(∞ + iy) a zero with the sign of y, and C one with that of sin 2y. */
function standardValue(name: Unary, [re, im]: Pair, numpy: Pair): Pair {
  if (name === 'tanh' && Math.abs(re) === Infinity && Number.isFinite(im)) return [numpy[0], im / Infinity];
  if (name === 'tan' && Math.abs(im) === Infinity && Number.isFinite(re)) return [re / Infinity, numpy[1]];
  return numpy;
}

function specialValues(dtype: FloatType): Check[] {
  const codec = codecs[dtype];
  const rows = rowsOf(parse(fixture.special.arguments, dtype));
  const [bases, exponents, powers] = fixture.special.pow.map((text) => parse(text, dtype));
  const pairs = pairsOf(parse(fixture.pairs.operands, dtype));
  return [
    ...entriesOf(fixture.special.functions).map(([name, text]) => {
      const numpy = parse(text, dtype);
      return check(name, {
        takes: [codec],
        gives: codec,
        rows,
        compute: operations[name],
        expected: ([z], row) => standardValue(name, z, numpy[row]),
        accepts: (actual, expected, [z]) => matches(actual, expected, !hasOpenSign(name, z)),
      });
    }),
    ...entriesOf(fixture.pairs.operations).map(([name, text]) => {
      const numpy = parse(text, dtype);
      return check(name, {
        takes: [codec, codec],
        gives: codec,
        rows: pairs,
        compute: operations[name],
        expected: (_, row) => numpy[row],
        accepts: (actual, expected) => matches(actual, expected, true),
      });
    }),
    ...entriesOf(fixture.pairs.comparisons).map(([name, bits]) =>
      check(name, {
        takes: [codec, codec],
        gives: bool,
        rows: pairs,
        compute: operations[name],
        expected: (_, row) => bits[row] === '1',
      }),
    ),
    check('pow', {
      takes: [codec, codec],
      gives: codec,
      rows: bases.map((z, i): [Pair, Pair] => [z, exponents[i]]),
      compute: functions.pow,
      expected: (_, row) => powers[row],
      accepts: (actual, expected) => matches(actual, expected, false),
    }),
    check('isNaN', {
      takes: [codec],
      gives: bool,
      rows,
      compute: complex.isNaN,
      expected: ([z]) => z.some(Number.isNaN),
    }),
  ];
}

/** In norm. A part that overflows must do so exactly, and the other is then judged alone. */
function isWithin(ulps: number, dtype: FloatType, actual: Pair, expected: Pair, floor: number): boolean {
  const size = Math.max(...expected.filter(Number.isFinite).map(Math.abs));
  const allowed = Math.max(ulps * (size * 2 ** (1 - floatLimits[dtype].precision)), floor);
  return expected.every((part, i) => actual[i] === part || Math.abs(actual[i] - part) <= allowed);
}

function accuracy(dtype: FloatType, shader: boolean): Check[] {
  const [codec, table] = [codecs[dtype], fixture[dtype]];
  const { least, leastNormal } = floatLimits[dtype];
  const floor = shader ? leastNormal : 2 * least;
  const isFlushed = (z: Pair): boolean => shader && z.some((part) => part !== 0 && Math.abs(part) < leastNormal);
  const unary = entriesOf(table.functions).map(([name, text]) => {
    const exact = parse(text, dtype);
    // The angle of exp2 is a rounded product.
    const ulps = ([, im]: Pair): number => 4 + (name === 'exp2' ? Math.abs(im) : 0);
    const kept = parse(table.arguments, dtype)
      .map((z, i) => [z, exact[i]])
      .filter(([z]) => !isFlushed(z) && ulps(z) < 1000);
    return check(name, {
      takes: [codec],
      gives: codec,
      rows: rowsOf(kept.map(([z]) => z)),
      compute: operations[name],
      expected: (_, row) => kept[row][1],
      accepts: (actual, expected, [z]) => isWithin(ulps(z), dtype, actual, expected, floor),
    });
  });
  const binary = (['div', 'pow'] as const).map((name) => {
    const [first, second, exact] = table[name].map((text) => parse(text, dtype));
    const kept = first.map((z, i) => [z, second[i], exact[i]]).filter((row) => !row.some(isFlushed));
    const ulps = (z: Pair, w: Pair): number =>
      name === 'div' ? 2 : 4 + 2 * Math.hypot(...w) * Math.hypot(Math.log(Math.hypot(...z)), Math.atan2(z[1], z[0]));
    return check(name, {
      takes: [codec, codec],
      gives: codec,
      rows: kept.map(([z, w]): [Pair, Pair] => [z, w]),
      compute: operations[name],
      expected: (_, row) => kept[row][2],
      accepts: (actual, expected, [z, w]) => isWithin(ulps(z, w), dtype, actual, expected, floor),
    });
  });
  return [...unary, ...binary];
}

/** On small whole parts, where nothing rounds. */
function exactResults(dtype: FloatType): Check[] {
  const codec = codecs[dtype];
  const times = ([a, b]: Pair, [c, d]: Pair): Pair => [a * c - b * d, a * d + b * c];
  const power = (z: Pair, n: number): Pair => (n === 0 ? [1, 0] : times(power(z, n - 1), z));
  const accepts = (actual: Pair, expected: Pair): boolean => actual[0] === expected[0] && actual[1] === expected[1];
  const pairs = pairsOf<Pair>([
    [3, 4],
    [-5, 12],
    [0, -7],
    [2, 0],
  ]);
  const binary = (name: string, compute: typeof complex.add, f: (a: Pair, b: Pair) => Pair) =>
    check(name, { takes: [codec, codec], gives: codec, rows: pairs, compute, expected: ([a, b]) => f(a, b), accepts });
  const huge = 2 ** (dtype === 'float32' ? 100 : 900);
  const powers: [Pair, number, Pair][] = [
    ...Array.from({ length: 100 }, (_, n): [Pair, number, Pair] => [[1, 1], n, power([1, 1], n)]),
    ...Array.from({ length: 100 }, (_, n): [Pair, number, Pair] => [[1, 1], -n, power([0.5, -0.5], n)]),
    [[2, -3], 9, power([2, -3], 9)],
    [[huge, 0], 4, [Infinity, 0]],
    [[huge, huge], -4, [0, 0]],
    [[1 / huge, 0], -2, [Infinity, 0]],
    [[Infinity, 0], 1, [Infinity, 0]],
  ];
  return [
    binary('add', complex.add, (a, b) => [a[0] + b[0], a[1] + b[1]]),
    binary('sub', complex.sub, (a, b) => [a[0] - b[0], a[1] - b[1]]),
    binary('mul', complex.mul, times),
    binary('fusedMul', complex.fusedMul, times),
    binary(
      'mad',
      (a, b) => complex.mad(a, b, complex.conj(a)),
      (a, b) => times(a, b).map((x, i) => x + (i ? -a[1] : a[0])) as Pair,
    ),
    binary(
      'neg times abs',
      (a, b) => complex.scale(complex.neg(a), complex.abs(b)),
      (a, b) => times(a, [-Math.hypot(...b), 0]),
    ),
    check('pow', {
      takes: [codec, codec],
      gives: codec,
      rows: powers.map(([z, n]): [Pair, Pair] => [z, [n, 0]]),
      compute: functions.pow,
      expected: (_, row) => powers[row][2],
      accepts,
    }),
  ];
}

for (const { backend, device } of testDevices) {
  const shader = isShader(device);
  for (const dtype of shader ? (['float32'] as const) : (['float32', 'float64'] as const)) {
    test(`complex numbers of ${dtype} have the standard special values on ${backend}`, () =>
      verify(device, specialValues(dtype)));
    test(`complex numbers of ${dtype} are accurate on ${backend}`, () =>
      verify(device, [...accuracy(dtype, shader), ...exactResults(dtype)]));
  }
}

test.run();
