// Scans, sorting and counting on small arrays, against NumPy: ties, zeros' signs, non-finite values and empty input.
import * as lf from '../support/float32.ts';
import { type Need, onEachBackend } from '../support/each-backend.ts';
import { decode, expect, readFixture, tensorOf } from '../support/expected.ts';

interface Case {
  readonly code: string;
  readonly operands: readonly string[];
  readonly answer: string;
  readonly ulps?: number;
}

const { topics } = readFixture<{ topics: Record<string, Case[]> }>('order.json');

function needsOf(topic: string, { operands, answer }: Case): Need[] {
  const needs: Need[] = [...operands, answer].map((text) => decode(text).dtype);
  if (topic !== 'scan' && topic !== 'search' && topic !== 'select') needs.push('scatter');
  // The CPU gives what is read at once where the device cannot be waited for.
  if (topic === 'select' || topic === 'count') needs.push('waiting');
  return needs;
}

onEachBackend('scans, sorting and counting', ({ test, software, slowest, shader }) => {
  // The long arrays' tests run the same kernels where compiling is slowest.
  if (slowest) return;
  const every = software ? 5 : 1;
  for (const [topic, cases] of Object.entries(topics)) {
    // Most cases are kernels of their own, so where compiling is slow a few stand for their neighbours.
    for (const item of cases.filter((_, i) => i % every === 0)) {
      const { code, operands, answer, ulps } = item;
      const check = (): Promise<void> => {
        const tensors = operands.map((text) => tensorOf(decode(text)));
        const result = new Function('lf', 'a', 'b', 'c', `return ${code};`)(lf, ...tensors) as lf.Tensor;
        // A shader compiler may drop the sign of a zero in arithmetic, though not in a sort.
        const signedZero = topic === 'sort' || (!shader && topic !== 'quantile');
        return expect(result, decode(answer), { ulps, scale: ulps && topic === 'quantile' ? 4 : 0, signedZero });
      };
      test(`${code} of ${operands.map((text) => text.split(' ', 2).join(''))}`, check, ...needsOf(topic, item));
    }
  }
});
