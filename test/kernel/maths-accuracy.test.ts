import { test } from 'uvu';
import * as assert from 'uvu/assert';
import type { Device } from '../../src/backends/device.ts';
import type { FloatType } from '../../src/core/dtype.ts';
import type { MathsFunction } from '../../src/kernel/ir.ts';
import { testDevices } from '../support/backends.ts';
import { type Case, casesOf, floatTypesOf, takesTurn, ulpError, worstError } from '../support/maths-accuracy.ts';
import { mathsFunctions, truth } from '../support/maths-reference.ts';
import { sharedData } from '../support/shared-data.ts';
import { umathCases, umathFunctions } from '../support/umath.ts';

type Bounds = readonly [cpu: number, shader: number, opencl: number, cuda32: number, cuda64: number];

/**
 * Bounds in ulp. `cpu` and the shaders run the library's functions; for shaders the bound is one that was measured, and
 * leaves out the subnormals of float32. The others run the driver's, with the bounds of the OpenCL specification (full profile) and of
 * the CUDA programming guide.
 */
// prettier-ignore
const bounds: Record<MathsFunction, Bounds> = {
  exp:   [4, 4,  3, 2, 1],
  exp2:  [4, 4,  3, 2, 1],
  expm1: [4, 4,  3, 1, 1],
  log:   [4, 4,  3, 1, 1],
  log2:  [4, 4,  3, 1, 1],
  log10: [4, 4,  3, 2, 1],
  log1p: [4, 4,  2, 1, 1],
  sin:   [4, 4,  4, 2, 2],
  cos:   [4, 4,  4, 2, 2],
  tan:   [4, 4,  5, 4, 2],
  asin:  [4, 4,  4, 2, 2],
  acos:  [4, 4,  4, 2, 2],
  atan:  [4, 4,  5, 2, 2],
  atan2: [4, 4,  6, 3, 2],
  sinh:  [4, 4,  4, 3, 2],
  cosh:  [4, 4,  4, 2, 1],
  tanh:  [4, 4,  5, 2, 1],
  asinh: [4, 4,  4, 3, 3],
  acosh: [4, 4,  4, 4, 3],
  atanh: [4, 4,  5, 3, 2],
  erf:   [4, 4, 16, 2, 2],
  erfc:  [4, 4, 16, 4, 5],
  pow:   [4, 4, 16, 4, 2],
  cbrt:  [4, 4,  2, 1, 1],
  hypot: [4, 4,  4, 3, 2],
  fmod:  [0, 0,  0, 0, 0],
};

function boundOf(device: Device, name: MathsFunction, dtype: FloatType): number {
  const [cpu, shader, opencl, cuda32, cuda64] = bounds[name];
  // NVIDIA counts from the nearest float, which is itself up to half an ulp from the true value.
  const cuda = (dtype === 'float32' ? cuda32 : cuda64) + 0.5;
  return { cpu, webgl: shader, webgpu: shader, opencl, cuda }[device.description.backend];
}

/** PoCL's own float64 functions give infinity or NaN for the last millionth of the range below overflow. */
function isDriverFault({ description }: Device, name: MathsFunction, { expected }: Case): boolean {
  const size = Math.abs(expected.value);
  const nearOverflow = size > Number.MAX_VALUE * (1 - 2e-6) && size < Infinity;
  return description.backend === 'opencl' && description.software && /^(exp|sinh|cosh)$/.test(name) && nearOverflow;
}

const umath = sharedData('umath');
const samples = { float32: 3000, float64: 600 };

for (const name of mathsFunctions) {
  for (const dtype of ['float32', 'float64'] as const) {
    const published = umath && umathFunctions.includes(name) ? umathCases(umath, name, dtype) : [];
    let seededCases: Case[] | undefined;

    for (const { backend, device } of testDevices.filter((open) => floatTypesOf(open.device).includes(dtype))) {
      if (!takesTurn(device, name, dtype, 0)) continue;
      const check = async (cases: readonly Case[], bound: number): Promise<void> => {
        const fair = cases.filter((one) => !isDriverFault(device, name, one));
        const { ulps, call } = await worstError(device, name, dtype, fair);
        assert.ok(ulps <= bound, `${call}: ${ulps} ulp off, where ${bound} are allowed`);
      };
      const bound = boundOf(device, name, dtype);

      test(`${backend}: ${dtype} ${name} is within ${bound} ulp at its edges and over all exponents`, () =>
        check((seededCases ??= casesOf(name, dtype, samples[dtype])), bound));

      if (published.length === 0) continue;
      test(`${backend}: ${dtype} ${name} agrees with NumPy's validation set`, () => check(published, bound));
    }

    if (published.length === 0) continue;
    test(`the reference for ${dtype} ${name} agrees with NumPy's validation set`, () => {
      for (const { operands, expected } of published) {
        assert.ok(ulpError(dtype, expected.value, truth(name, dtype, operands)) < 1, `at ${operands}`);
      }
    });
  }
}

test.run();
