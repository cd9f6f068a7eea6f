// The public functions with complex operands, against NumPy, and their derivatives against differences.
import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import * as lf from '../../src/index.ts';
import { onEachBackend } from '../support/each-backend.ts';
import { type Check, type Expected, assertNone, decode, expectAll, readFixture } from '../support/expected.ts';
import { numbersIn, tensorOf } from '../support/expected.ts';
import { runCode } from '../support/run-code.ts';

interface Case {
  readonly code: string;
  readonly answers: readonly string[];
  /** Its shape depends on values. */
  readonly reads?: true;
}

type Precision = 'single' | 'double';

const fixture = readFixture<{ inputs: Record<string, string>; topics: Record<string, Case[]> }>('complex.json');
const names = Object.keys(fixture.inputs);
const singles: Partial<Record<lf.DType, lf.DType>> = { float64: 'float32', complex128: 'complex64' };

function decodeIn(precision: Precision, text: string): Expected {
  const array = decode(text);
  return precision === 'double' ? array : { ...array, dtype: singles[array.dtype] ?? array.dtype };
}

const inputsIn = (precision: Precision): lf.Tensor[] =>
  names.map((name) => tensorOf(decodeIn(precision, fixture.inputs[name])));

const functionOf =
  (code: string) =>
  (...inputs: lf.Tensor[]): lf.Tensor[] =>
    [runCode(code, new Map(inputs.map((input, i) => [names[i], input])))].flat();

function checksOf({ code, answers }: Case, precision: Precision, traced = false): Check[] {
  const results = (traced ? lf.jit(functionOf(code)) : functionOf(code))(...inputsIn(precision));
  assert.is(results.length, answers.length, code);
  return results.map((actual, i) => {
    const expected = decodeIn(precision, answers[i]);
    // A part may cancel, so errors are counted at the size of the largest.
    const scale = Math.max(...Array.from(expected.values, Math.abs));
    return { name: code, actual, expected, tolerance: { ulps: 16, scale } };
  });
}

/** The faults of all the cases, so that one which throws hides no other. */
async function checkEach(cases: readonly Case[], check: (item: Case) => void | Promise<void>): Promise<void> {
  const faults: string[] = [];
  for (const item of cases) {
    await (async () => check(item))().catch((error: Error) => faults.push(`${item.code}: ${error.message}`));
  }
  assertNone(faults);
}

/** The QR iteration of `eig` runs on the CPU. */
const takesEig = ({ code }: Case): boolean => code.includes('.eig(');

onEachBackend('complex operands', ({ test, backend, software, slowest }) => {
  // A software GPU takes long to compile, so it gets a sample.
  const stride = slowest ? 24 : software ? 8 : 1;
  for (const [topic, all] of Object.entries(fixture.topics)) {
    const cases = all.filter((_, i) => i % stride === 0);
    const single = (some: readonly Case[]) => () => checkEach(some, (item) => expectAll(checksOf(item, 'single')));
    const usual = cases.filter((item) => !takesEig(item));
    test(`${topic}: ${usual.length} of ${all.length} cases in complex64`, single(usual), 'scatter');
    if (all.some(takesEig)) test(`${topic}: eig in complex64`, single(all.filter(takesEig)), 'serial');
    if (backend !== 'cpu') continue;
    test(`${topic} in complex128, under jit`, () =>
      checkEach(all, (item) => expectAll(checksOf(item, 'double', !item.reads))));
  }
});

const test = suite('complex operands');
const isInexact = ({ dtype }: lf.Tensor): boolean => lf.isDType(dtype, ['real floating', 'complex floating']);

/** Of the same type and shape, with parts that differ. */
function patternLike(like: lf.Tensor, seed: number): lf.Tensor {
  const values = Array.from(numbersIn(like), (_, i) => Math.sin(i * i + seed));
  return tensorOf({ dtype: like.dtype, shape: like.shape, values });
}

/** The inner product of two lists of tensors, with each complex number as two real ones. */
const inner = (a: readonly lf.Tensor[], b: readonly lf.Tensor[]): lf.Tensor =>
  a.reduce((sum, x, i) => sum.add(x.conj().mul(b[i]).re.sum()), lf.tensor(0) as lf.Tensor);

function checkDerivatives({ code }: Case): void {
  const inputs = inputsIn('double');
  const point = inputs.filter(isInexact);
  const outputs = (moved: lf.Tensor[]): lf.Tensor[] =>
    functionOf(code)(...moved, ...inputs.slice(moved.length)).filter(isInexact);
  const weights = outputs(point).map(patternLike);
  if (weights.length === 0) return;
  const direction = point.map(patternLike);
  const loss = (moved: lf.Tensor[]): lf.Tensor => inner(weights, outputs(moved));
  const along = (step: number): number => loss(point.map((x, i) => x.add(direction[i].mul(step)))).item() as number;
  const slope = (along(1e-6) - along(-1e-6)) / 2e-6;
  const found = {
    reverse: inner(lf.grad(loss)(point), direction),
    forward: lf.jvp(loss, [point], [direction])[1],
  };
  for (const [mode, value] of Object.entries(found)) {
    const error = Math.abs((value.item() as number) - slope);
    assert.ok(error < 1e-6 * (1 + Math.abs(slope)), `${mode} mode gives ${value.item()} for ${slope}`);
  }
}

for (const [topic, cases] of Object.entries(fixture.topics)) {
  const lazy = cases.filter(({ reads }) => !reads);
  test(`derivatives of ${topic}`, () => checkEach(lazy, checkDerivatives));
}

test('what has no complex form is refused, and no imaginary part is dropped', async () => {
  const calls = (names: string, call: (name: string) => string): string[] => names.split(' ').map(call);
  const refused = [
    ...calls(
      'cbrt floor ceil trunc erf erfc relu gelu silu sigmoid softplus softmax logSoftmax signBit histogram',
      (f) => `z.${f}()`,
    ),
    ...calls('atan2 hypot mod floorDiv copySign nextAfter logAddExp bitAnd shiftLeft', (f) => `x.${f}(z)`),
    ...calls(
      'cholesky cond det eig eigh eigvals eigvalsh expm lu pinv qr rank slogdet svd svdvals',
      (f) => `lf.linalg.${f}(A)`,
    ),
    ...calls('lstsq solveTriangular', (f) => `lf.linalg.${f}(R, A)`),
    ...calls('cg gmres bicgstab', (f) => `lf.sparse.${f}(lf.linalg.toeplitz(A.row(0)), x.row(0))`),
    ...calls('line histogram heatmap spy', (f) => `lf.plot.${f}(z)`),
    ...calls('abs sign angle norm', (f) => `lf.formula('${f}(a * b)').derivative('a')({ a: x, b: z })`),
    "lf.formula('abs(complex(a, 1))').derivative('a')",
    'lf.linalg.norm(A, { ord: 2 })',
    'lf.geometry.boundingBox(z.T)',
    'lf.optimize.adam(x.clone()).step(z)',
    'lf.grad((u) => u.sum())(z)',
    'lf.fft.rfft(z)',
    'z.quantile(0.25)',
    "z.sum({ dtype: 'float64' })",
    "z.data({ dtype: 'float64' })",
    "lf.tensor(z, { dtype: 'float64' })",
    'x.clone().assign(z)',
    'x.scatterAdd(at, z)',
    'x.pad(1, { value: { re: 0, im: 1 } })',
  ];
  for (const code of refused) {
    const attempt = async (): Promise<unknown> => Promise.all(functionOf(code)(...inputsIn('double')));
    assert.match(await attempt().then(() => `${code}: no error`, String), /^DTypeError: .*complex/, code);
  }
});

test.run();
