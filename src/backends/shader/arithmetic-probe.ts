// Arithmetic that a shader's compiler could get wrong: on NaN and the infinities, and where it might contract or regroup.
import { countUpTo } from '../../core/counts.ts';
import { Builder } from '../../kernel/builder.ts';
import type { Kernel } from '../../kernel/ir.ts';
import type { Value } from '../../kernel/value.ts';

const { fround } = Math;
const truth = (condition: Value): Value => condition.convert('float32');

/** Each expression in the IR and in JavaScript. The operands make every quotient and root exact, or not finite. */
const expressions: readonly (readonly [
  (a: Value, b: Value, c: Value) => Value,
  (a: number, b: number, c: number) => number,
])[] = [
  [(a, b) => a.add(b), (a, b) => a + b],
  [(a) => a.sub(a), (a) => a - a],
  [(a) => a.mul(0), (a) => (Number.isFinite(a) ? 0 : NaN)],
  [(a, b, c) => a.mul(b).add(c), (a, b, c) => fround(a * b) + c],
  [(a, _, c) => a.add(c).sub(a), (a, _, c) => fround(a + c) - a],
  [(a, b) => a.div(b), (a, b) => a / b],
  [(a, b) => a.sub(b).sqrt(), (a, b) => Math.sqrt(a - b)],
  [(a, b) => a.minimum(b), (a, b) => Math.min(a, b)],
  [(a, b) => a.maximum(b), (a, b) => Math.max(a, b)],
  [(a, b) => truth(a.le(b)), (a, b) => Number(a <= b)],
  [(a, b) => truth(a.ne(b)), (a, b) => Number(a !== b)],
  [(a, b) => truth(a.mul(b).isNaN()), (a, b) => Number(Number.isNaN(a * b))],
];

// prettier-ignore
const cases = [
  [NaN, 1, 1], [1, NaN, 1], [Infinity, Infinity, 1], [Infinity, -Infinity, 1], [Infinity, 0, 1], [-Infinity, 2, Infinity],
  [1, Infinity, 1], [0, 0, 1], [4, 0, -Infinity], [1, 2, NaN], [2 ** 100, 2 ** 100, 1],
  // Rounded once, a * b + c would be 2^-24.
  [1 + 2 ** -12, 1 + 2 ** -12, -1 - 2 ** -11],
];

export const resultsPerCase = expressions.length;
/** Four elements for each case. */
export const arithmeticOperands = Float32Array.from(cases.flatMap((operands) => [...operands, 0]));

/** Each thread gives four results of one case. */
export function arithmeticKernel(): Kernel {
  const k = new Builder();
  const [input, output] = [k.buffer('float32', false), k.buffer('float32', true)];
  const thread = k.id('global').bitcast('uint32');
  const threadsPerCase = resultsPerCase / 4;
  const operands = k.load(input, thread.quotient(threadsPerCase).bitcast('int32').mul(4), 4, true);
  const results = expressions.map(([compute]) => compute(operands.lane(0), operands.lane(1), operands.lane(2)));
  const own = countUpTo(threadsPerCase)
    .map((part) => k.pack(results.slice(4 * part, 4 * part + 4)))
    .reduce((chosen, vector, part) => thread.remainder(threadsPerCase).eq(part).select(vector, chosen));
  k.store(output, k.id('global').mul(4), own, true);
  return k.finish(1);
}

/** The signs of zeros are left out. */
export function isRightArithmetic(results: Float32Array): boolean {
  return cases
    .flatMap(([a, b, c]) => expressions.map(([, compute]) => fround(compute(a, b, c))))
    .every((wanted, i) => results[i] === wanted || Object.is(results[i], wanted));
}
