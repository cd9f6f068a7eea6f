// einsum, kron, cross and convolve, against NumPy and SciPy, and long convolutions against their definition.
import { test as hostTest } from 'uvu';
import * as lf from '../support/float32.ts';
import { onEachBackend } from '../support/each-backend.ts';
import { assertNone, decode, differences, expect, readFixture, tabulate, tensorOf } from '../support/expected.ts';
import { interpret } from '../support/reference.ts';
import { seeded } from '../support/seeded.ts';

interface Case {
  readonly code: string;
  readonly operands: readonly string[];
  readonly answer: string;
}

const cases = Object.values(readFixture<{ topics: Record<string, Case[]> }>('products.json').topics).flat();

function build({ code, operands }: Case): lf.Tensor {
  const all = operands.map((text) => tensorOf(decode(text)));
  return new Function('lf', 'all', 'a', 'b', `return ${code};`)(lf, all, ...all) as lf.Tensor;
}

const nameOf = ({ code, operands }: Case): string =>
  `${code} of ${operands.map((text) => text.split(' ', 2).join(''))}`;

onEachBackend('einsum, kron, cross and convolve', ({ test, slowest }) => {
  // Each case is a kernel of its own, so where compiling is slowest every fourth stands for its neighbours.
  for (const item of cases.filter((_, i) => !slowest || i % 4 === 0)) {
    const answer = decode(item.answer);
    test(nameOf(item), () => expect(build(item), answer), answer.dtype);
  }

  for (const [height, width, rows, columns] of [
    [1, 40_001, 1, 67],
    [301, 298, 5, 4],
  ]) {
    test(`${height} by ${width} convolved with ${rows} by ${columns}, with work before and after`, () => {
      const random = seeded(width);
      const [x, kernel] = [
        [height, width],
        [rows, columns],
      ].map((shape) => tabulate('float32', shape, () => Math.floor(9 * random()) - 4));
      const span = width + columns - 1;
      const sums = new Float64Array((height + rows - 1) * span);
      for (let i = 0; i < x.values.length; i++)
        for (let j = 0; j < kernel.values.length; j++) {
          const row = Math.floor(i / width) + Math.floor(j / columns);
          sums[row * span + (i % width) + (j % columns)] += (x.values[i] + 1) * kernel.values[j];
        }
      const expected = tabulate('float32', [height + rows - 1, span], (i) => sums[i] - 2);
      return expect(tensorOf(x).add(1).convolve(tensorOf(kernel)).sub(2), expected);
    });
  }
});

hostTest('the reference interpreter agrees with NumPy and SciPy on products', () => {
  const faults = cases.flatMap((item) => {
    const { dtype, values } = decode(item.answer);
    const interpreted = interpret(build(item).node).map(({ value }) => value);
    return differences(dtype, interpreted, values).map((text) => `${nameOf(item)}: ${text}`);
  });
  assertNone(faults);
});

hostTest.run();
