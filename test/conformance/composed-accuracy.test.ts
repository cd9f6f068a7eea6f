// The operators that are composed of maths functions stay within 4 ulp on the CPU, like the functions themselves.
import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { type FloatType, roundTo } from '../../src/core/dtype.ts';
import * as lf from '../../src/index.ts';
import { testDevices } from '../support/backends.ts';
import { tensorOf, vector } from '../support/expected.ts';
import { FixedPoint } from '../support/fixed-point.ts';
import { ulpError } from '../support/maths-accuracy.ts';
import { argumentsOf, floatLimits } from '../support/maths-arguments.ts';
import { meaningOf } from '../support/reference-operators.ts';

interface Definition {
  readonly precise: (real: FixedPoint, x: bigint) => bigint;
  /** Past this size the plain double formula is right to the last bit. */
  readonly reach: number;
  /** Bits after the point that the argument and the result need. */
  readonly bits: (x: number) => number;
  readonly arguments: (dtype: FloatType) => number[];
}

const like = (name: 'log' | 'exp' | 'erfc', dtype: FloatType): number[] => argumentsOf(name, dtype, 500).flat();
const span = (x: number): number => 2 * Math.abs(Math.log2(Math.abs(x)));
const power = { reach: Infinity, bits: span, arguments: (dtype: FloatType) => like('log', dtype) };
const exponential = {
  reach: 760,
  bits: (x: number) => 1.5 * Math.abs(x),
  arguments: (dtype: FloatType) => like('exp', dtype),
};

const definitions = {
  rsqrt: { ...power, precise: (real, x) => real.div(real.one, real.root(x)) },
  reciprocal: { ...power, precise: (real, x) => real.div(real.one, x) },
  sigmoid: { ...exponential, precise: (real, x) => real.div(real.one, real.one + real.exp(-x)) },
  silu: {
    ...exponential,
    bits: (x) => span(x) + exponential.bits(x),
    precise: (real, x) => real.div(x, real.one + real.exp(-x)),
  },
  softplus: { ...exponential, precise: (real, x) => real.log(real.one + real.exp(x)) },
  gelu: {
    precise: (real, x) => real.mul(x, real.one + real.erf(real.div(x, real.root(2n * real.one)))) / 2n,
    reach: 40,
    bits: (x) => span(x) + 1.5 * x * x,
    arguments: (dtype) => {
      const fading = Array.from({ length: 40 }, (_, i) => (dtype === 'float32' ? -12.7 : -37.2) - i / 23);
      return [...like('erfc', dtype).map((x) => -Math.SQRT2 * x), ...fading].map((x) => roundTo(dtype, x));
    },
  },
} satisfies Record<string, Definition>;

const arithmetics = new Map<number, FixedPoint>();

/** In ulps, from the true value. */
function errorOf(name: keyof typeof definitions, dtype: FloatType, x: number, actual: number): number {
  const { precise, reach, bits: bitsFor } = definitions[name];
  const rough = Number(meaningOf(name, 'float64')(x, 0, 0));
  if (x === 0 || !(Math.abs(x) < reach) || ![roundTo(dtype, rough), actual].every(Number.isFinite)) {
    return ulpError(dtype, actual, { value: rough, excess: 0 });
  }
  const bits = 256 * Math.ceil((160 + bitsFor(x)) / 256);
  const real = arithmetics.get(bits) ?? new FixedPoint(bits);
  arithmetics.set(bits, real);
  const { precision, least } = floatLimits[dtype];
  const ulp = Math.max(least, 2 ** (Math.floor(Math.log2(Math.abs(rough))) + 1 - precision));
  return Math.abs(Number((1000n * (real.from(actual) - precise(real, real.from(x)))) / real.from(ulp))) / 1000;
}

const test = suite('composed operators on cpu');
test.before(async () => void (await lf.useDevice('cpu')));
test.after(async () => void (await lf.useDevice('auto')));

for (const name of Object.keys(definitions) as (keyof typeof definitions)[]) {
  for (const dtype of ['float32', 'float64'] as const) {
    test(`${name} is within 4 ulp in ${dtype}`, () => {
      const inputs = definitions[name].arguments(dtype);
      const results = tensorOf(vector(dtype, inputs))[name]().data();
      const errors = inputs.map((x, i) => errorOf(name, dtype, x, results[i]));
      const worst = errors.reduce((found, error, i) => (error <= errors[found] ? found : i), 0);
      assert.ok(errors[worst] <= 4, `${name}(${inputs[worst]}) is ${results[worst]}, off by ${errors[worst]} ulp`);
    });
  }
}

if (testDevices.some(({ backend }) => backend === 'cpu')) test.run();
